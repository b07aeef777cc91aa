//! Templates, compared with real Jinja2 and PyYAML.

use std::io::Write;
use std::process::{Command, Stdio};

use bowline_kluctl::Options;
use bowline_testbed::{Tool, tool};
use serde_json::{Value, json};

use crate::{render_with, text_of, text_project};

const FILES: [(&str, &str); 5] = [
    ("part", "part of {{ name }}\n"),
    ("setter", "{% set name = 'inner' %}{{ name }}"),
    (
        "macros",
        "{% set port = 80 %}{% macro label(key, value='x') %}{{ key }}: {{ value }} in {{ name }}{% endmacro %}",
    ),
    ("base", "<{% block body %}base{% endblock %}>\n"),
    ("item-user", "{{ item }}"),
];

fn real(variables: &Value, templates: &[String]) -> Vec<Option<String>> {
    let mut python = Command::new(tool(Tool::Python));
    python.args(["-I", "-B", "-c", include_str!("real_jinja2.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut python = python.spawn().unwrap();
    let files: serde_json::Map<_, _> = FILES.iter().map(|(name, text)| (name.to_string(), json!(text))).collect();
    let request = json!({"variables": variables, "files": files, "templates": templates});
    python.stdin.take().unwrap().write_all(request.to_string().as_bytes()).unwrap();
    serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap()
}

/// Compares each template's output, and returns Jinja2's.
fn compare(variables: &Value, templates: &[String]) -> Vec<Option<String>> {
    let expected = real(variables, templates);
    let variables = variables.to_string();
    let files = [&FILES[..], &[("vars.json", &variables)]].concat();
    let differences = templates.iter().zip(&expected).filter_map(|(template, expected)| {
        let ours = render_with(&text_project("- file: vars.json", template, &files), &Options::default());
        let ours = ours.map(|rendered| text_of(&rendered)).map_err(|error| error.to_string());
        (ours.as_ref().ok() != expected.as_ref())
            .then(|| format!("{template:?}\n  real: {expected:?}\n  ours: {ours:?}"))
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    expected
}

#[test]
fn templates_render_as_in_jinja2() {
    let variables = json!({
        "name": "web", "count": 3, "ratio": 0.5, "enabled": true, "nothing": null, "empty": "",
        "hosts": ["b.example.com", "A.example.com", "c.example.com"],
        "labels": {"app": "web", "tier": "front", "example.com/team": "it's"},
        "ports": [{"name": "http", "port": 80, "open": true}, {"name": "admin", "port": 9000, "open": false}],
        "deep": {"a": {"b": [1, 2.5, null]}, "items": [], "text": "one\ntwo\n"},
    });
    let cases: Vec<_> =
        include_str!("jinja2.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let templates: Vec<_> = cases
        .iter()
        .map(|case| case.trim_start_matches('!').replace('¶', "\n").replace('␍', "\r").replace('⍽', "\u{a0}"))
        .collect();
    for (case, output) in cases.iter().zip(compare(&variables, &templates)) {
        assert_eq!(output.is_none(), case.starts_with('!'), "{case}");
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let pieces = [
        " ",
        " ",
        "  ",
        "\n",
        "\n",
        "word",
        "a-much-longer-word-than-most-others",
        "one two three four five six seven",
        ":",
        "#",
        "-",
        "?",
        "'",
        "\"",
        "\\",
        "1",
        "0.5",
        "08",
        "yes",
        "n",
        "~",
        "é",
        "\t",
        "😀",
        "[",
        ",",
        "---",
        "2020-01-02",
        "1e3",
        "=",
        "%",
    ];
    let (length, variety) =
        (random.choice([0, 1, 1, 2, 3, 6, 20]).unwrap(), random.choice([8, 12, pieces.len()]).unwrap());
    (0..length).map(|_| pieces[random.usize(..variety)]).collect()
}

fn random_value(random: &mut fastrand::Rng, depth: u32) -> Value {
    match random.u32(..if depth == 0 { 6 } else { 10 }) {
        0 => random.choice([json!(null), json!(true), json!(-7), json!(0.25), json!(1.5e-7), json!(1e22)]).unwrap(),
        1..6 => random_text(random).into(),
        6..8 => (0..random.u32(..4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => Value::Object(
            (0..random.u32(..4)).map(|_| (random_text(random), random_value(random, depth - 1))).collect(),
        ),
    }
}

#[test]
fn values_are_written_as_python_writes_them() {
    let mut random = fastrand::Rng::with_seed(1);
    let templates = (0..400).map(|_| {
        let value = random_value(&mut random, 3).to_string().replace("null", "none");
        format!("{{% set v = {value} %}}{{{{ v | to_yaml }}}}{{{{ v | to_json }}}}{{{{ v | tojson(2) }}}}{{{{ v | to_yaml | from_yaml == v }}}}")
    });
    assert!(compare(&json!({}), &templates.collect::<Vec<_>>()).iter().all(Option::is_some));
}
