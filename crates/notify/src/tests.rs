use bowline_api::notification::EventSeverity;
use serde_json::{Value, json};

use super::*;

const COMMIT: &str = "0123456789012345678901234567890123456789";

fn resource(spec: Value) -> Object {
    Object::new(json!({"kind": "Any", "metadata": {"name": "n", "namespace": "web", "uid": "ab12-cd"}, "spec": spec}))
        .unwrap()
}

fn secret(token: &str) -> SecretData {
    [("token".to_owned(), token.into())].into()
}

fn notice(message: &str) -> Notice {
    Notice {
        subject: ObjectId::new("kappctrl.k14s.io", "App", "web", "shop"),
        api_version: "kappctrl.k14s.io/v1alpha1".into(),
        uid: "u".into(),
        labels: [("team".to_owned(), "a".to_owned())].into(),
        severity: EventSeverity::Error,
        reason: "HealthCheckFailed".into(),
        message: message.into(),
        metadata: [("revision".to_owned(), "r1".to_owned())].into(),
        component: "kapp-controller",
        time: Timestamp::UNIX_EPOCH,
        commit: Some(COMMIT.into()),
    }
}

fn request(type_: &str, address: &str, message: &str) -> (Request, Value) {
    let provider = Provider::read(&resource(json!({"type": type_, "address": address, "channel": "-1:7"}))).unwrap();
    let request = provider.request(&secret("t0ken\n"), &notice(message)).unwrap();
    let body = serde_json::from_str(&request.body).unwrap();
    (request, body)
}

#[test]
fn text_stays_text_in_every_chat() {
    let body = |type_| request(type_, "https://chat.test/hook", "<!channel> @everyone [a](b) & *c*").1;
    assert_eq!(body("slack")["attachments"][0]["text"], "&lt;!channel&gt; @everyone [a](b) &amp; *c*");
    assert_eq!(body("discord")["embeds"][0]["description"], r"\<!channel\> \@everyone \[a\]\(b\) & \*c\*");
    assert_eq!(body("discord")["allowed_mentions"], json!({"parse": []}));
    assert_eq!(body("msteams")["attachments"][0]["content"]["body"][1]["inlines"][0]["type"], "TextRun");
    let telegram = body("telegram");
    assert_eq!(
        (&telegram["chat_id"], &telegram["message_thread_id"], &telegram["parse_mode"]),
        (&json!("-1"), &json!(7), &Value::Null)
    );
    assert_eq!(telegram["entities"][0]["offset"], "🚨 app/shop.web\n".encode_utf16().count());
}

#[test]
fn a_long_message_fits_the_strictest_limits() {
    let length = |value: &Value| value.as_str().unwrap().encode_utf16().count();
    let body = |type_| request(type_, "https://chat.test/hook", &"🚨*".repeat(9000)).1;
    assert!(length(&body("telegram")["text"]) <= 4096 && length(&body("discord")["embeds"][0]["description"]) <= 4096);
}

#[test]
fn a_commit_status_goes_to_each_hosts_endpoint() {
    for (type_, address, base, state) in [
        ("github", "git@github.com:o/r.git", "https://api.github.com/repos/o/r", "failure"),
        ("github", "https://git.test/o/r/", "https://git.test/api/v3/repos/o/r", "failure"),
        ("gitlab", "ssh://git@git.test:22/g/sub/r", "https://git.test/api/v4/projects/g%2Fsub%2Fr", "failed"),
        ("gitea", "http://git.test:3000/base/o/r.git", "http://git.test:3000/base/api/v1/repos/o/r", "failure"),
    ] {
        let (request, body) = request(type_, address, "m");
        assert_eq!(request.url.as_str(), format!("{base}/statuses/{COMMIT}"));
        assert!(request.headers[0].1.ends_with("t0ken"));
        assert_eq!((&body["state"], &body["description"]), (&json!(state), &json!("health check failed")));
        assert_eq!(body.get("context").unwrap_or(&body["name"]), "app/shop/ab12");
    }
}

#[test]
fn alertmanager_gets_the_labels_that_routes_for_flux_match() {
    let body = request("alertmanager", "https://am.test/api/v2/alerts", "m").1;
    assert_eq!(body[0]["labels"]["alertname"], "FluxAppHealthcheckfailed");
    assert_eq!((&body[0]["labels"]["revision"], &body[0]["annotations"]["message"]), (&json!("r1"), &json!("m")));
}

#[test]
fn an_alert_filters_by_source_severity_and_text() {
    let passes = |edit: fn(&mut Value)| {
        let mut spec = json!({"providerRef": {"name": "p"}, "eventSources": [{"kind": "App", "name": "*"}]});
        edit(&mut spec);
        let info = Notice { severity: EventSeverity::Info, ..notice("waiting for db") };
        Alert::read(&resource(spec), false).map(|alert| alert.pass(&info).is_some()).map_err(|error| error.to_string())
    };
    assert_eq!(passes(|it| it["eventSources"][0]["matchLabels"] = json!({"team": "a"})), Ok(true));
    assert_eq!(passes(|it| it["eventSources"][0]["matchLabels"] = json!({"team": "b"})), Ok(false));
    assert_eq!(passes(|it| it["eventSeverity"] = "error".into()), Ok(false));
    assert_eq!(passes(|it| it["inclusionList"] = json!(["x", "db$"])), Ok(true));
    assert_eq!(passes(|it| it["exclusionList"] = json!(["^waiting"])), Ok(false));
    assert!(passes(|it| it["exclusionList"] = json!(["("])).unwrap_err().starts_with("spec.exclusionList"));
    assert!(passes(|it| it["eventSources"][0]["namespace"] = "db".into()).unwrap_err().contains("another namespace"));
}

#[test]
fn each_sender_must_prove_that_it_has_the_token() {
    // The example in GitHub's guide to validating deliveries.
    let (token, signed) =
        ("It's a Secret to Everybody", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17");
    for (type_, name, proof) in [
        ("generic-hmac", "X-Signature", signed),
        ("github", "X-Hub-Signature-256", signed),
        ("bitbucket", "X-Hub-Signature", signed),
        ("gitlab", "X-Gitlab-Token", token),
        ("harbor", "Authorization", token),
    ] {
        let spec = json!({"type": type_, "secretRef": {"name": "s"}, "resources": []});
        let receiver = Receiver::read(&resource(spec), true).unwrap();
        let admit = |token, proof: Option<&'static str>| {
            receiver.admit(&secret(token), |it| proof.filter(|_| it == name).map(str::as_bytes), b"Hello, World!")
        };
        assert_eq!(admit(token, Some(proof)), Ok(Value::Null), "{type_}");
        assert_eq!(admit("another", Some(proof)), Err(Rejection::NotGenuine(name)), "{type_}");
        assert!(admit(token, None).is_err() && admit("", Some("")).is_err(), "{type_}");
    }
}
