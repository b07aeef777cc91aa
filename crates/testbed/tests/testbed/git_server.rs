use bowline_testbed::{GitAuth, GitServer, Output, Repository, scratch_folder};

fn list_refs(repository: &Repository, options: &[&str]) -> Output {
    Output::of(repository.command().args(options).args(["ls-remote", repository.url()]))
}

#[test]
fn serves_commits_branches_and_tags_to_git() {
    let server = GitServer::start();
    let repository = server.repository("team/app");
    let first = repository.write("a/one.txt", "1").write("two.txt", "2").commit("First");
    repository.annotated_tag("v1.0.0").branch("next");
    let second = repository.rename("a/one.txt", "b/one.txt").remove("two.txt").commit("Second");

    let refs = list_refs(&repository, &[]).success();
    for line in [format!("{first}\trefs/heads/main"), format!("{first}\trefs/tags/v1.0.0^{{}}")] {
        assert!(refs.contains(&line), "{refs}");
    }
    assert!(refs.contains(&format!("{second}\trefs/heads/next")), "{refs}");
    assert!(!server.take_requests().iter().any(|request| request.is_fetch()));

    let clone = scratch_folder();
    repository.git(&["clone", "--depth=1", "--branch=next", repository.url(), clone.path().to_str().unwrap()]);
    assert!(clone.path().join("b/one.txt").exists() && !clone.path().join("two.txt").exists());
    assert!(server.requests().iter().any(|request| request.is_fetch()));
}

#[test]
fn demands_its_credentials_and_authority() {
    let server = GitServer::start_tls();
    let repository = server.repository("app");
    repository.write("ca.crt", server.ca_pem()).commit("First");
    let trust = format!("http.sslCAInfo={}", repository.path().join("ca.crt").display());
    let with_header = |value: &str| {
        list_refs(&repository, &["-c", &trust, "-c", &format!("http.extraHeader=Authorization: {value}")])
    };

    list_refs(&repository, &[]).failure(128);
    server.require(GitAuth::bearer("right"));
    with_header("Bearer wrong").failure(128);
    with_header("Bearer right").success();
    server.require(GitAuth::basic("user", "pass"));
    with_header("Bearer right").failure(128);
    with_header("Basic dXNlcjpwYXNz").success();
}

#[test]
fn comes_back_on_the_same_port() {
    let server = GitServer::start();
    let repository = server.repository("app");
    server.stop();
    let commit = repository.commit("While the server is down");
    list_refs(&repository, &[]).failure(128);
    server.restart();
    assert!(list_refs(&repository, &[]).success().contains(&commit));
}
