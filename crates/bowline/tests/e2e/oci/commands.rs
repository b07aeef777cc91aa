use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use bowline_testbed::{Fields, Output, Registry, RegistryAuth, RegistrySettings, Tool, parse_yaml, scratch_folder};
use serde_json::{Value, json};

use crate::binary;

/// `bowline` with `home` as its home, working folder and path.
fn command(home: &Path, line: &str) -> Command {
    let mut command = Command::new(binary());
    command.current_dir(home).env_clear().envs([("HOME", home), ("PATH", home)]).args(line.split(' '));
    command
}

fn bowline(home: &Path, line: &str) -> Output {
    Output::of(&mut command(home, line))
}

fn write(home: &Path, files: &[(&str, &str)]) {
    for (path, content) in files {
        fs::create_dir_all(home.join(path).parent().unwrap()).unwrap();
        fs::write(home.join(path), content).unwrap();
    }
}

#[test]
fn oras_reads_what_is_pushed() {
    let (registry, home) = (Registry::start(), scratch_folder());
    let (home, url) = (home.path(), registry.url("app"));
    write(home, &[("app/a.yaml", "a"), ("app/sub/b.yaml", "b"), ("app/.git/HEAD", ""), ("app/c.md", ""), ("d", "d")]);
    symlink("../d", home.join("app/link")).unwrap();
    let push = |rest: &str| bowline(home, &format!("push artifact {url}:{rest} --source=here --revision=main@sha1:a"));
    let oras = |line: &str| Output::of(registry.command(Tool::Oras).current_dir(home).args(line.split(' '))).success();
    let contents = |tag: &str| {
        let manifest = oras(&format!("manifest fetch --plain-http {}/app:{tag}", registry.host()));
        let manifest: Value = serde_json::from_str(&manifest).unwrap();
        let layer = manifest.text("/layers/0/digest");
        oras(&format!("blob fetch --plain-http -o layer.tgz {}/app@{layer}", registry.host()));
        (manifest, Output::of(Command::new("tar").current_dir(home).args(["-tzf", "layer.tgz"])).success())
    };

    let flags = "-f app --add-ignore-paths=*.md -a note=a=b,c --reproducible -o json";
    let pushed = push(&format!("1.0.0 {flags}"));
    assert!(pushed.stderr.contains("app/link is left out"), "{pushed}");
    let pushed: Value = serde_json::from_str(&pushed.success()).unwrap();
    let (digest, repository) = (pushed.text("/digest"), format!("{}/app", registry.host()));
    assert_eq!(
        pushed,
        json!({"url": format!("{url}@{digest}"), "repository": repository, "tag": "1.0.0", "digest": digest})
    );
    assert_eq!(oras(&format!("resolve --plain-http {repository}:1.0.0")).trim(), digest);
    oras(&format!("copy --from-plain-http --to-oci-layout {repository}:1.0.0 layout"));
    let (manifest, names) = contents("1.0.0");
    assert_eq!(names, "a.yaml\nsub\nsub/b.yaml\n");
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.cncf.flux.config.v1+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.cncf.flux.content.v1.tar+gzip");
    assert_eq!(manifest["annotations"]["org.opencontainers.image.created"], "1970-01-01T00:00:00Z");
    assert_eq!(manifest["annotations"]["note"], "a=b,c");
    write(home, &[("app/a.yaml", "a")]);
    assert!(push(&format!("again {flags}")).success().contains(digest));

    push("2.0.0 -f app --ignore-paths=sub,*.md,.git --resolve-symlinks").success();
    assert_eq!(contents("2.0.0").1, "a.yaml\nlink\n");
    push("file -f app/sub/b.yaml").success();
    assert_eq!(contents("file").1, "b.yaml\n");
    let piped = &mut command(home, &format!("push artifact {url}:piped -f - --source=a --revision=b"));
    Output::with_input(piped, "a: b").success();
    assert_eq!(contents("piped").1, "stdin.yaml\n");
    assert!(push("empty -f app --ignore-paths=*").failure(1).contains("nothing was pushed"));
    assert!(push("cloud -f app --provider=aws").failure(2).contains("does not implement --provider=aws"));
    symlink("..", home.join("app/sub/up")).unwrap();
    assert!(push("loop -f app --resolve-symlinks").failure(1).contains("a folder that it lies in"));

    bowline(home, &format!("tag artifact {url}:1.0.0 --tag=1.0.1,stable")).success();
    let listed = bowline(home, &format!("list artifacts {url} --filter-semver=1.x")).success();
    let rows: Vec<Vec<_>> = listed.lines().skip(1).map(|row| row.split('\t').map(str::trim).collect()).collect();
    let names = ["1.0.1", "1.0.0"].map(|tag| format!("{repository}:{tag}"));
    assert_eq!(rows, names.each_ref().map(|name| [name, digest, "here", "main@sha1:a"]));
}

#[test]
fn what_oras_pushes_is_pulled_but_never_through_a_link() {
    let (registry, home) = (Registry::start(), scratch_folder());
    let home = home.path();
    let digest = registry.push("app:v1", &[("a.yaml", "new"), ("sub/b.yaml", "new")], &[]);
    let pull = |folder: &str| bowline(home, &format!("pull artifact {} -o {folder}", registry.url("app:v1")));
    let read = |path: &str| fs::read_to_string(home.join(path)).unwrap();
    write(home, &[("outside/b.yaml", "old"), ("out/kept", "old"), ("by-folder/a.yaml", "old"), ("by-file/sub/x", "")]);
    assert!(pull("missing").failure(1).contains("is not a folder"));

    fs::hard_link(home.join("outside/b.yaml"), home.join("out/a.yaml")).unwrap();
    assert!(pull("out").failure(0).contains(&digest));
    assert_eq!(["out/a.yaml", "out/sub/b.yaml", "out/kept"].map(read), ["new", "new", "old"]);

    symlink("../outside", home.join("by-folder/sub")).unwrap();
    symlink("../../outside/b.yaml", home.join("by-file/sub/b.yaml")).unwrap();
    for folder in ["by-folder", "by-file"] {
        assert!(pull(folder).failure(1).contains("it is a symbolic link, and in the way of sub/b.yaml"));
    }
    assert_eq!(read("by-folder/a.yaml"), "old");

    let mut tar = Command::new("tar");
    Output::of(tar.current_dir(home).args(["-czPf", "up.tgz", "--transform=s,.*,../outside/b.yaml,", "out/a.yaml"]))
        .success();
    let layer = registry.put_blob("app", "a/layer", &fs::read(home.join("up.tgz")).unwrap());
    registry.put_manifest("app", Some("v1"), json!({"layers": [layer]}));
    assert!(pull("out").failure(1).contains("../outside/b.yaml"));
    assert_eq!(read("outside/b.yaml"), "old");
}

#[test]
fn credentials_come_from_the_flag_or_from_docker() {
    let (registry, home) = (Registry::start(), scratch_folder());
    let (home, user, password) = (home.path(), Registry::USERNAME, Registry::PASSWORD);
    write(home, &[("a.yaml", "a")]);
    let push = |flags: &str| {
        bowline(home, format!("push artifact {} -f a.yaml --source=a --revision=b {flags}", registry.url("app")).trim())
    };
    registry.set(RegistrySettings { auth: RegistryAuth::PublicToken, ..Default::default() });
    assert!(push("").failure(1).contains("no credentials for 127.0.0.1"));
    write(home, &[(".docker/config.json", &registry.docker_config("hunter2"))]);
    let refusal = push("").failure(1);
    assert!(refusal.contains("may pull and push") && !refusal.contains("hunter2"), "{refusal}");
    push(&format!("--creds={user}:{password}")).success();
    registry.set(RegistrySettings { auth: RegistryAuth::Basic, ..Default::default() });
    write(home, &[(".docker/config.json", &registry.docker_config(password))]);
    push("").success();

    write(home, &[(".docker/config.json", r#"{"credsStore": "vault"}"#)]);
    assert!(push("").failure(1).contains("cannot run docker-credential-vault"));
    // The shell runs the file `get`. A script of the test's own could still be open in a child that is being spawned.
    let answer = json!({"Username": user, "Secret": password});
    write(home, &[("get", &format!("read -r server; [ \"$server\" = {} ] && echo '{answer}'", registry.host()))]);
    symlink("/bin/sh", home.join("docker-credential-vault")).unwrap();
    push("").success();

    let in_url = bowline(home, &format!("pull artifact oci://{user}:hunter2@{}/app -o .", registry.host())).failure(2);
    assert!(in_url.contains("it holds credentials") && !in_url.contains("hunter2"), "{in_url}");
}

#[test]
fn a_private_authority_is_named_in_the_environment() {
    let (registry, home) = (Registry::start_tls(), scratch_folder());
    registry.put_manifest("app", Some("v1"), json!({"layers": []}));
    write(home.path(), &[("own.pem", &registry.ca_pem()), ("other.pem", &Registry::start_tls().ca_pem())]);
    let list = |flags: &str, trusted: &str| {
        let line = format!("list artifacts {}{flags}", registry.url("app"));
        Output::of(command(home.path(), &line).env("SSL_CERT_FILE", trusted))
    };
    assert!(list("", "other.pem").failure(1).contains("name that in SSL_CERT_FILE"));
    assert!(list("", "own.pem").success().contains("app:v1"));
    assert!(list(" --insecure-registry", "other.pem").success().contains("app:v1"));
}

#[test]
fn every_flag_of_create_source_oci_reaches_the_spec() {
    let home = scratch_folder();
    let create =
        |flags: &str| bowline(home.path(), &format!("create source oci app --export --url=oci://r.invalid/a {flags}"));
    let exported = create(
        "--tag=v1 --secret-ref=s --service-account=sa --cert-ref=c --proxy-secret-ref=p --insecure --ignore-paths=a,b \
         --layer-selector=a/b:copy --verify-provider=cosign --verify-issuer=^i$ --verify-subject=^s$ --fetch-timeout=9s",
    );
    let spec = json!({
        "url": "oci://r.invalid/a",
        "ref": {"tag": "v1"},
        "interval": "1m0s",
        "timeout": "9s",
        "provider": "generic",
        "secretRef": {"name": "s"},
        "serviceAccountName": "sa",
        "certSecretRef": {"name": "c"},
        "proxySecretRef": {"name": "p"},
        "insecure": true,
        "ignore": "a\nb",
        "layerSelector": {"mediaType": "a/b", "operation": "copy"},
        "verify": {"provider": "cosign", "matchOIDCIdentity": [{"issuer": "^i$", "subject": "^s$"}]},
    });
    assert_eq!(parse_yaml(&exported.success())[0]["spec"], spec);
    for (flags, cause) in [
        ("--insecure", "--tag"),
        ("--digest=abc", "sha256:"),
        ("--tag=v1 --verify-secret-ref=k", "--verify-provider"),
        ("--tag=v1 --verify-provider=notation", "notation"),
        ("--tag=v1 --provider=gcp", "spec.provider: gcp"),
    ] {
        assert!(create(flags).failure(2).contains(cause), "{flags}");
    }
}
