//! Against files that real `sops` encrypts. The expected objects are those of the same source in plain text.

use bowline_plan::Redactor;
use bowline_secrets::{Decrypting, Keyring, Mac};
use bowline_testbed::{AgeKey, Sops};

use super::*;

const DECRYPTION: &str = "decryption: {provider: sops}\n";
const MARKER: &str = "hunter2marker";

fn secret(name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n{rest}\n")
}

fn deployment(spec: &str) -> String {
    format!("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec: {spec}\n")
}

impl World {
    fn decrypted(&self, sops: &Sops, fields: &str) -> Result<Vec<Value>, String> {
        let mut keys = Keyring::new("the test's keys");
        keys.add_age("keys.txt", sops.key.identity.as_bytes()).unwrap();
        let rendered =
            render("ops", &spec(&format!("{DECRYPTION}{fields}")), &Decrypting::new(self, keys, Mac::Ignore));
        let objects = rendered.map_err(|error| self.redact(&error.to_string()))?.objects;
        Ok(objects.into_iter().map(Object::into_json).collect())
    }

    fn plain(&self, fields: &str) -> Vec<Value> {
        self.render(fields).unwrap().objects.into_iter().map(Object::into_json).collect()
    }

    fn redact(&self, text: &str) -> String {
        let mut redactor = Redactor::default();
        self.secrets.borrow().iter().for_each(|value| redactor.add(value));
        redactor.redact(text)
    }
}

#[track_caller]
fn assert_fails(result: Result<Vec<Value>, String>, expected: &str) {
    let error = result.unwrap_err();
    assert!(error.contains(expected) && !error.contains(MARKER), "expected {expected:?} in: {error}");
}

#[test]
fn resources_patches_and_generators_give_the_objects_of_their_plaintext() {
    let sops = Sops::new(AgeKey::generate());
    let base = "resources: [secrets.yaml, web.yaml]\nsecretGenerator:\n- name: files\n  \
        files: [values.yaml, key.pem, .dockerconfigjson=auth.json, app.ini, open.txt]\n";
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n\
        secretGenerator: [{name: env, envs: [app.env]}]\npatches: [{path: patch.yaml}]\n";
    let top = "resources: [../base]\ncomponents: [../component]\nnamespace: prod\nnamePrefix: p-\n\
        labels: [{pairs: {team: a}}]\npatchesStrategicMerge: [legacy.yaml]\n";
    let pod = "{template: {spec: {containers: [{name: web, envFrom: [{secretRef: {name: env}}], args: [open]}]}}}";
    let secrets = [secret("a", "stringData: {user: '${USER}', port: '5432'}"), secret("b", "data: {token: YWJj}")];
    let patch = deployment(
        "\n  replicas: 3\n  template:\n    spec:\n      containers:\n      # Why\n      - {name: web, args: [hidden]}",
    );
    let only_data = &["--encrypted-regex=^(data|stringData)$"][..];
    let encrypted = [
        ("base/secrets.yaml", secrets.join("---\n"), only_data),
        ("base/values.yaml", "# Kept\ndb:\n    password: x\n".into(), &[]),
        ("base/key.pem", "line one\nline two\n".into(), &[]),
        ("base/auth.json", "{\n\t\"auths\": {}\n}\n".into(), &[]),
        ("base/app.ini", "[db]\npassword = x\n".into(), &[]),
        ("component/app.env", "# Dropped\nA=1\nB=two words\n".into(), &[]),
        ("component/patch.yaml", patch, &[]),
        ("top/legacy.yaml", secret("c", "stringData: {late: value}"), only_data),
    ];
    let world = |convert: &dyn Fn(&str, &str, &[&str]) -> String| {
        let converted = encrypted.each_ref().map(|(path, text, flags)| (*path, convert(path, text, flags)));
        let web = format!("{}---\n{}", deployment(pod), secret("c", ""));
        let mut files = vec![
            ("base/kustomization.yaml", base),
            ("base/web.yaml", &web),
            ("base/open.txt", "[sops] is only mentioned"),
            ("component/kustomization.yaml", component),
            ("top/kustomization.yaml", top),
        ];
        files.extend(converted.iter().map(|(path, text)| (*path, text.as_str())));
        World::new(&files)
    };
    let fields = "path: top\npostBuild: {substitute: {USER: admin}}\ncommonMetadata: {labels: {x: z}}";
    let expected = world(&|_, text, _| text.into()).plain(fields);
    let encrypt = |path: &str, text: &str, flags: &[&str]| sops.encrypt(path.split_once('/').unwrap().1, text, flags);
    assert_eq!(world(&encrypt).decrypted(&sops, fields).unwrap(), expected);
    assert_eq!((expected.len(), &expected[0]["data"]["user"]), (6, &json!("YWRtaW4=")));
}

#[test]
fn whole_objects_and_files_in_a_secrets_data_are_decrypted_after_the_build() {
    use base64::Engine as _;
    let encode = |text: &str| base64::engine::general_purpose::STANDARD.encode(text);
    let sops = Sops::new(AgeKey::generate());
    let data = |values: &str, token: &str| {
        secret("files", &format!("data: {{values.json: {}, token: {}}}", encode(values), encode(token)))
    };
    let custom = "apiVersion: example.test/v1\nkind: Database\nmetadata: {name: db}\nspec:\n  users:\n  # Who\n  - {id: 7, admin: true}\n";
    let twice = secret("twice", &format!("stringData: {}", json!({"a.env": sops.encrypt("a.env", "a=b\n", &[])})));
    let encrypted = World::new(&[
        ("a.yaml", &data(&sops.encrypt("values.yaml", "a: 1\n", &[]), &sops.encrypt("token", MARKER, &[]))),
        ("b.yaml", &sops.encrypt("b.yaml", custom, &[])),
        ("c.yaml", &sops.encrypt_data(&twice)),
    ]);
    let objects = encrypted.decrypted(&sops, "").unwrap();
    let plain = World::new(&[("a.yaml", &data("{\n\t\"a\": 1\n}\n", MARKER)), ("b.yaml", custom)]);
    assert_eq!((&objects[..2], objects.len()), (&plain.plain("")[..], 3));
    assert_eq!(encrypted.redact(&format!("Database/db: {MARKER} {}", encode(MARKER))), "Database/db: ***** *****");

    let trailing = World::new(&[("a.yaml", &sops.encrypt_data(&secret("a", "---")))]);
    assert_fails(trailing.decrypted(&sops, ""), "the document is empty but for SOPS metadata");
    let moved = "b.yaml:1: cannot decrypt the object: the value of metadata.namespace is not encrypted";
    assert_fails(encrypted.decrypted(&sops, "targetNamespace: prod"), moved);
    let locked = format!(
        "a.yaml:1: cannot decrypt Secret/files: data.token: no key opens the file, which is encrypted to age key {}",
        sops.key.recipient
    );
    assert_fails(encrypted.decrypted(&Sops::new(AgeKey::generate()), ""), &locked);
}

#[test]
fn ciphertext_is_refused_wherever_it_ends_up() {
    let sops = Sops::new(AgeKey::generate());
    let env = sops.encrypt("a.env", "A=1\n", &[]);
    let patch = sops.encrypt("p.yaml", deployment("{paused: true}"), &["--encrypted-regex=^spec$"]);
    let value = env.lines().next().unwrap().strip_prefix("A=").unwrap();
    let custom = |spec: &str| {
        format!("apiVersion: example.test/v1\nkind: App\nmetadata: {{name: a}}\nspec: {}\n", json!([spec]))
    };
    let world = |kustomization: &str| {
        World::new(&[
            ("kustomization.yaml", kustomization),
            ("a.env", &env),
            ("p.yaml", &patch),
            ("web.yaml", &deployment("{}")),
            ("value.yaml", &custom(value)),
            ("file.yaml", &custom(&env)),
        ])
    };
    let as_config = "configMapGenerator: [{name: a, envs: [a.env]}]";
    for (kustomization, expected) in [
        ("secretGenerator: [{name: a, envs: [a.env]}]", "holds SOPS ciphertext in .data.A; set spec.decryption"),
        ("secretGenerator: [{name: a, files: [a.env]}]", "holds SOPS ciphertext in .data.a.env"),
        (as_config, "holds SOPS ciphertext in .data.A"),
        ("resources: [web.yaml]\npatches: [{path: p.yaml}]", "Deployment/web is encrypted with SOPS"),
        ("resources: [value.yaml]", "App/a holds SOPS ciphertext in .spec[0]"),
    ] {
        world(kustomization).assert_refused("", expected);
    }
    assert_fails(world(as_config).decrypted(&sops, ""), "move it to one of those");
    assert_eq!(world("resources: [file.yaml]").only("")["spec"][0], env);

    let opted_out = "commonAnnotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}";
    assert_eq!(world(&format!("{as_config}\n{opted_out}")).decrypted(&sops, "").unwrap()[0]["data"]["A"], value);
    let kept = world(&format!("resources: [p.yaml]\n{opted_out}")).decrypted(&sops, "").unwrap();
    assert!(kept[0]["spec"]["paused"].as_str().unwrap().starts_with("ENC["));
}

#[test]
fn errors_name_the_field_and_quote_no_part_of_a_decrypted_value() {
    let sops = Sops::new(AgeKey::generate());
    let world = |value: &str| {
        World::new(&[(
            "a.yaml",
            &sops.encrypt_data(&secret("db", &format!("stringData: {}", json!({"password": value})))),
        )])
    };
    let variables = "postBuild: {substitute: {A: middle}}";
    for (value, cause) in [
        (format!("x${{{MARKER}}}y"), "uses a variable that is not set"),
        (format!("x${{{MARKER} y"), "has a ${...} that cannot be substituted"),
    ] {
        assert_fails(
            world(&value).decrypted(&sops, variables),
            &format!("the decrypted value of .stringData.password {cause}"),
        );
    }
    let substituted = world("start-${A}-$$end");
    substituted.decrypted(&sops, variables).unwrap();
    assert_eq!(substituted.redact("got start-middle-$end"), "got *****");

    for (file, patch, expected) in [
        ("p.txt", format!("- {{op: {MARKER}, path: /a}}\n- [\n"), "p.txt: the decrypted patch is not valid YAML"),
        ("p.txt", deployment(&format!("{{replicas: !!int {MARKER}}}")), "\"*****\" is not a number"),
        ("p.yaml", deployment(&format!("{{template: {{$patch: {MARKER}}}}}")), "*****"),
    ] {
        let kustomization = format!("resources: [web.yaml]\npatches: [{{path: {file}}}]");
        let (web, patch) = (deployment("{template: {}}"), sops.encrypt(file, patch, &[]));
        let world = World::new(&[("kustomization.yaml", &kustomization), ("web.yaml", &web), (file, &patch)]);
        assert_fails(world.decrypted(&sops, ""), expected);
    }
}
