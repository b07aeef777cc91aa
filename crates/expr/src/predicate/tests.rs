use serde_json::json;

use super::*;

fn evaluate(source: &str, object: &Value) -> Result<bool, PredicateError> {
    Predicate::compile(source)?.evaluate_fields(object)
}

fn certificate(ready: &str) -> Value {
    json!({
        "metadata": {"name": "web-tls", "generation": 2, "labels": {"app/version": "1.4.0"}},
        "spec": {"replicas": 3, "ratio": 0.5, "hosts": ["a.test", "b.test"], "note": null},
        "status": {"conditions": [
            {"type": "Issuing", "status": "False"},
            {"type": "Ready", "status": ready, "observedGeneration": 2, "lastTransitionTime": "2026-01-02T03:04:05Z"},
        ]},
    })
}

#[test]
fn the_usual_health_expressions_follow_the_conditions() {
    for source in [
        "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')",
        "status.conditions.exists(e, e.observedGeneration == metadata.generation && e.status == 'True')",
        "has(status.conditions) && status.conditions.exists_one(c, c.status == 'True')",
        "status.?conditions.orValue([]).map(c, c.status).last() == optional.of('True')",
    ] {
        assert_eq!(evaluate(source, &certificate("True")), Ok(true), "{source}");
        assert_ne!(evaluate(source, &certificate("False")), Ok(true), "{source}");
    }
}

#[test]
fn the_extensions_of_flux_are_there() {
    for source in [
        "type(spec.replicas) == int && spec.replicas - 4 == -1 && spec.note == null",
        "spec.replicas > 2.5 && spec.ratio < 1 && spec.replicas == 3.0 && spec.replicas <= 3u",
        "metadata.?annotations.owner.orValue('none') == 'none' && !spec.hosts[?5].hasValue()",
        "spec.?replicas.optMap(n, n * 2).value() == 6 && spec.hosts.first().value() == 'a.test'",
        "[spec.?nothing, spec.?replicas].unwrapOpt() == [3] && optional.unwrap([optional.none()]) == []",
        "metadata.name.split('-')[0].upperAscii() == 'WEB' && metadata.name.indexOf('-') == 3",
        "spec.hosts.join(', ').replace('.test', '').replace('a', 'c', 1) == 'c, b' && spec.hosts.join() != ''",
        "'%s/%d'.format([metadata.name, spec.replicas]) == 'web-tls/3' && strings.quote('a') == '\"a\"'",
        "metadata.labels['app/version'].matches(r'^1\\.\\d+') && !matches(metadata.name, '^tls')",
        "sets.contains(spec.hosts, ['a.test']) && !sets.contains(spec.hosts, ['a.test', 'c'])",
        "sets.equivalent([1, 2, 2], [2.0, 1u]) && !sets.equivalent([1, 2], [1])",
        "sets.intersects(spec.hosts, ['x', 'b.test']) && !sets.intersects(spec.hosts, [])",
        "string(base64.decode(base64.encode(b'hi'))) == 'hi' && 'app/version' in metadata.labels",
        "timestamp(status.conditions[1].lastTransitionTime) + duration('1h') > timestamp('2026-01-02T04:00:00Z')",
        "spec.missing == 1 || {'a': [1]}.a[0] == 1",
    ] {
        assert_eq!(evaluate(source, &certificate("True")), Ok(true), "{source}");
    }
}

#[test]
fn named_variables_compare_two_objects() {
    let predicate = Predicate::compile("dep.metadata.generation == self.metadata.generation").unwrap();
    let (unit, older) = (certificate("True"), json!({"metadata": {"generation": 1}}));
    assert_eq!(predicate.evaluate(&[("self", &unit), ("dep", &unit)]), Ok(true));
    assert_eq!(predicate.evaluate(&[("self", &unit), ("dep", &older)]), Ok(false));
}

#[test]
fn errors_name_their_cause() {
    for (source, cause) in [
        ("spec.replicas ==", "not valid: line 1, column 17"),
        ("", "not valid"),
        ("spec.missing == 1", "missing"),
        ("data.key == 1", "data"),
        ("spec.replicas", "type int"),
        ("metadata.name.matches('(')", "matches"),
    ] {
        let message = evaluate(source, &certificate("True")).unwrap_err().to_string();
        assert!(message.contains(cause), "{source}: {message}");
    }
}

#[test]
fn long_and_deep_expressions_are_refused() {
    let wrapped = |open: &str, close: &str, count| format!("{}1{}", open.repeat(count), close.repeat(count));
    for source in [
        "true && ".repeat(2000) + "true",
        wrapped("(", ")", 4000),
        wrapped("[", "]", 4000),
        wrapped("{1:", "}", 2000),
        wrapped("f(", ")", 2700),
        wrapped("a?b:", "", 2000),
        wrapped("1+", "", 4000),
        format!("a{}", ".b".repeat(4000)),
        format!("a{}", "[0]".repeat(2700)),
        format!("a{}", ".f()".repeat(2000)),
    ] {
        assert!(matches!(Predicate::compile(&source), Err(PredicateError::Invalid(_))), "{}", &source[..20]);
    }
    assert_eq!(evaluate(&format!("{} == 1", wrapped("int(", ")", 40)), &json!({})), Ok(true));
}

#[test]
fn runaway_work_is_stopped() {
    let object = json!({"list": vec!["x".repeat(100); 1000], "text": "a".repeat(100_000)});
    for source in [
        "list.all(a, list.all(b, list.all(c, list.all(d, true)))) || true".to_owned(),
        format!("[text]{}.size() > 0", ".map(s, s + s + s + s)".repeat(20)),
        format!("optional.of(text){}.hasValue()", ".optMap(s, [s, s, s, s])".repeat(15)),
        format!("{}text{} != ''", "base64.encode(bytes(".repeat(30), "))".repeat(30)),
        "text.replace('a', text) != ''".to_owned(),
        "list.join(text) != ''".to_owned(),
        "text.indexOf(text + 'b') > 0".to_owned(),
        "list.exists(a, size(list) < 0)".to_owned(),
    ] {
        assert_eq!(evaluate(&source, &object), Err(PredicateError::TooCostly), "{source}");
    }
    assert_eq!(evaluate("list.filter(s, s.matches('^x+$')).map(s, s + 'y').size() == 1000", &object), Ok(true));
}
