//! `bowline create secret`

use bowline_testbed::{GitServer, parse_yaml, scratch_folder};
use serde_json::{Value, json};

use super::{assert_says, quiet_world, run};

#[test]
fn secrets_are_exported_as_flux_writes_them_and_updated_in_place() {
    let world = quiet_world();
    let exported = |line: &str| parse_yaml(&run(&world, &format!("create secret {line} --export")).success()).remove(0);
    let stored = |name: &str| parse_yaml(&world.kubectl(&["get", "secret", name, "-o=yaml"]).success()).remove(0);

    let pull = exported("oci pull --url registry.example:5000/team -u me -p hunter2 --label team=web");
    assert_eq!(pull["type"], "kubernetes.io/dockerconfigjson");
    assert_eq!(pull["metadata"]["labels"], json!({"team": "web"}));
    let config: Value = serde_json::from_str(pull["stringData"][".dockerconfigjson"].as_str().unwrap()).unwrap();
    let entry = json!({"username": "me", "password": "hunter2", "auth": "bWU6aHVudGVyMg=="});
    assert_eq!(config, json!({"auths": {"registry.example:5000/team": entry}}));
    run(&world, "create secret oci pull --url registry.example -u me -p hunter2").success();
    assert_eq!(stored("pull")["type"], pull["type"]);

    let proxy = exported("proxy via --address http://proxy.example:3128 -u me -p hunter2");
    let data = json!({"address": "http://proxy.example:3128", "username": "me", "password": "hunter2"});
    assert_eq!(proxy["stringData"], data);

    let folder = scratch_folder();
    let (ca, authority) = (folder.path().join("ca.crt"), GitServer::start_tls().ca_pem());
    std::fs::write(&ca, &authority).unwrap();
    let ca = ca.display();
    let trust = exported(&format!("tls trust --ca-crt-file {ca}"));
    assert_eq!((&trust["type"], &trust["stringData"]), (&json!("Opaque"), &json!({"ca.crt": authority})));

    let created = run(&world, &format!("create secret helm charts -u me -p one --ca-crt-file {ca}"));
    assert_says(&created.stderr, &["charts created"]);
    assert_eq!(stored("charts")["type"], "kubernetes.io/basic-auth");
    assert_says(&run(&world, "create secret helm charts -u me -p two").stderr, &["charts updated"]);
    assert_eq!(stored("charts")["data"], json!({"username": "bWU=", "password": "dHdv"}));

    for (line, status, named) in [
        ("tls a".to_owned(), 2, "--ca-crt-file"),
        ("helm a".to_owned(), 2, "--username"),
        (format!("tls a --tls-crt-file {ca}"), 2, "--tls-key-file"),
        (format!("tls a --tls-crt-file {ca} --tls-key-file {ca}"), 1, "private key"),
        ("tls a --ca-crt-file /no/such/file".to_owned(), 1, "/no/such/file"),
        ("oci a --url oci://registry.example -u me -p hunter2".to_owned(), 2, "without a scheme"),
        ("proxy a --address ftp://proxy.example -u me -p hunter2".to_owned(), 2, "--address"),
    ] {
        let message = run(&world, &format!("create secret {line}")).failure(status);
        assert_says(&message, &[named]);
        assert!(!message.contains("hunter2"), "{message}");
    }
}
