//! JSON paths and repository keys.

use bowline_kluctl::{FieldPath, JsonPath, RepoKey, RepoKind};
use serde_json::json;

#[test]
fn json_paths_locate_fields() {
    let object = json!({
        "metadata": {"labels": {"a/b": "1", "app-name": "2"}},
        "spec": {"ports": [{"name": "http", "port": 80}, {"name": "admin", "port": 9000, "off": true}]},
    });
    let cases = [
        ("spec.ports[0].name", "spec.ports[0].name"),
        ("$.spec.ports[-1]['name', \"port\"]", "spec.ports[1].name spec.ports[1].port"),
        ("metadata.labels.*", r#"metadata.labels["a/b"] metadata.labels["app-name"]"#),
        ("metadata.labels[\"a/b\"]", r#"metadata.labels["a/b"]"#),
        ("metadata.labels.app-name", r#"metadata.labels["app-name"]"#),
        ("..port", "spec.ports[0].port spec.ports[1].port"),
        ("spec.ports[*].off", "spec.ports[1].off"),
        ("spec.ports[1:]", "spec.ports[1]"),
        ("spec.ports[?(@.name == 'admin')].port", "spec.ports[1].port"),
        ("spec.ports[?(@.port < 100 || @.off && @.name != 'admin')]", "spec.ports[0]"),
        ("spec.ports[7].name", ""),
    ];
    for (path, expected) in cases {
        let found = JsonPath::parse(path).unwrap().locate(&object);
        assert_eq!(found.iter().map(FieldPath::to_string).collect::<Vec<_>>().join(" "), expected, "{path}");
        for field in found {
            assert!(object.pointer(&field.pointer()).is_some());
            assert_eq!(FieldPath::from_pointer(&field.pointer(), &object), field);
        }
    }
    for path in ["", "a.", "a[", "a['b]", "a[?(@.b ~ 1)]", "a b"] {
        assert!(JsonPath::parse(path).is_err(), "{path}");
    }
}

#[test]
fn a_repository_has_one_key_by_any_protocol() {
    let key = RepoKey::parse("example.com/team/apps", RepoKind::Git).unwrap();
    for url in [
        "https://user:word@Example.com:443/Team/apps.git",
        "git@example.com:team/apps",
        "ssh://example.com:22/team/apps/",
    ] {
        assert_eq!(RepoKey::of_url(url).unwrap(), key, "{url}");
    }
    assert_eq!(key.to_string(), "git://example.com/team/apps");
    assert_eq!(RepoKey::of_url("oci://localhost:5000/apps").unwrap().to_string(), "oci://localhost:5000/apps");
    let below = |group| key.below(&RepoKey::parse(group, RepoKind::Git).unwrap());
    assert_eq!(
        ["example.com/team", "example.com/tea", "oci://example.com/team"].map(below),
        [Some("apps"), None, None]
    );
    assert!(RepoKey::parse("apps", RepoKind::Git).is_err());
    assert!(RepoKey::of_url("file:///srv/apps").is_err());
}
