//! What a fetch saves by building on earlier ones.

use bowline_source::{ErrorKind, Fetcher, GitReference};
use bowline_testbed::{GitAuth, GitRequest, GitServer};

use crate::stub::{in_every_protocol, relay, serve};
use crate::support::*;

/// The size of each pack sent since the last call.
fn packs(server: &GitServer) -> Vec<usize> {
    server.take_requests().into_iter().filter(GitRequest::is_fetch).map(|request| request.answer_bytes).collect()
}

#[test]
fn a_new_commit_downloads_only_what_changed() {
    let server = GitServer::start();
    let repository = server.repository("app");
    let text = noise(400_000);
    let (still, edited) = text.split_at(200_000);
    for (round, url) in in_every_protocol(&server).iter().enumerate() {
        let fetcher = Fetcher::default();
        let cost = |reference: GitReference, content: &str| {
            let fetched = fetch_with(&fetcher, &source(url, reference)).unwrap();
            assert!(fetched == tree(&[("a/still", still), ("b/edited", content)]));
            packs(&server).iter().sum::<usize>()
        };
        let main = || GitReference::Branch("main".into());
        let first = repository.write("a/still", still).write("b/edited", edited).commit("First");
        assert!(cost(main(), edited) > 250_000);

        let (second, third) = (format!("{edited}2"), format!("3{edited}"));
        repository.write("b/edited", "between").commit("Never fetched");
        repository.write("b/edited", &second).commit("Second");
        assert!((1..2000).contains(&cost(main(), &second)), "{url}");

        repository.git(&["reset", "--hard", &first]);
        repository.write("b/edited", &third).commit("Instead");
        assert!((1..2000).contains(&cost(main(), &third)), "{url}");

        repository.git(&["reset", "--hard", &first]);
        repository.annotated_tag(&format!("v{round}"));
        assert!((1..2000).contains(&cost(GitReference::Tag(format!("v{round}")), edited)), "{url}");
    }
}

#[test]
fn a_server_that_takes_our_history_for_granted_is_asked_for_everything() {
    let server = GitServer::start();
    let repository = repository(&server);
    let first = repository.head();
    let second = repository.write("file", "two").commit("Two");
    let relay = relay(&server);
    let url = serve(move |mut request| {
        request.body = request.body.replace(&second, if request.body.contains("have ") { &first } else { &second });
        relay(&request)
    });
    let (fetcher, main) = (Fetcher::default(), main_of(&format!("{url}/app.git")));
    fetch_with(&fetcher, &main).unwrap();
    repository.write("file", "one").commit("Back");
    server.take_requests();
    assert_eq!(fetch_with(&fetcher, &main), Ok(one()));
    assert_eq!(packs(&server).len(), 2);
}

#[test]
fn equal_sources_share_one_download_and_other_credentials_share_nothing() {
    let server = GitServer::start();
    let repository = repository(&server);
    server.require(GitAuth::bearer("t0ken"));
    let (fetcher, main) = (Fetcher::default(), main_with(repository.url(), &[("bearerToken", "t0ken")]));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(fetch_with(&fetcher, &main), Ok(one())));
        }
    });
    assert_eq!(packs(&server).len(), 1);

    // A pinned commit needs no list of refs, so only the download stands between a stranger and the files.
    let pinned = GitReference::Commit { id: repository.head(), branch: None };
    for credentials in [secret(&[]), secret(&[("bearerToken", "wrong")])] {
        let stranger =
            bowline_source::GitSource { credentials: credentials.unwrap(), ..source(repository.url(), pinned.clone()) };
        assert_fails(fetch_with(&fetcher, &stranger), ErrorKind::Authentication, "401");
    }
    server.require(GitAuth::Anonymous);
    server.take_requests();
    assert_eq!(fetch_with(&fetcher, &main_of(repository.url())), Ok(one()));
    let fetches: Vec<_> = server.take_requests().into_iter().filter(GitRequest::is_fetch).collect();
    assert!(matches!(&fetches[..], [only] if !only.body.contains("have ")), "{fetches:?}");
}
