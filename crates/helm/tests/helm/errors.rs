//! What a user is told.

use crate::{agree, assert_fails, ours, tree};

#[test]
fn helm_refuses_these_too_and_the_error_names_the_place() {
    for (files, position, cause) in [
        ("-- templates/a.yaml --\n\n{{ .Values.a.b.c }}", "app/templates/a.yaml:2: ", "<.Values.a.b.c>"),
        ("-- templates/a.yaml --\n\n\n{{ if }}", "app/templates/a.yaml:3: ", "missing value"),
        ("-- templates/a.yaml --\n{{ env \"HOME\" }}", "app/templates/a.yaml:1: ", "\"env\" not defined"),
        (
            "-- templates/_a --\n\n{{ define \"a\" }}{{ required \"give a host\" .Values.host }}{{ end }}\n\
             -- templates/b.yaml --\n{{ include \"a\" . }}",
            "app/templates/_a:2: ",
            ".Values.host>: give a host (called from app/templates/b.yaml:1)",
        ),
        (
            "-- templates/a.yaml --\n{{ tpl \"\\n{{ fail `stop` }}\" . }}",
            "app/templates/a.yaml:1: ",
            "line 2 of the text",
        ),
        ("-- templates/NOTES.txt --\n{{ fail \"stop\" }}", "app/templates/NOTES.txt:1: ", "stop"),
        (
            "-- templates/a.yaml --\na: 1\n---\nb: 1\nc: d: e\n",
            "app/templates/a.yaml: line 4 of the output",
            "invalid YAML",
        ),
        ("-- templates/a.yaml --\nwords", "app/templates/a.yaml: ", "must be a mapping"),
        ("-- templates/a.yaml --\nmetadata: {annotations: {a: [b]}}", "app/templates/a.yaml: ", "a is a list"),
        ("-- templates/a.yaml --\n{{ mustToYaml (float64 \"NaN\") }}", "app/templates/a.yaml:1: ", "NaN"),
        ("-- values.yaml --\n- a", "values.yaml:1: ", "not a mapping"),
        ("-- .helmignore --\n\n**/a", ".helmignore:2: ", "**"),
        ("-- Chart.yaml --\nname: app\nversion: one", "Chart.yaml: ", "\"one\" is not valid"),
        ("-- Chart.yaml --\nname: ../app\nversion: 1.0.0", "Chart.yaml: ", "name"),
        ("-- Chart.yaml --\nname: app\nversion: 1.0.0\nkeywords: a", "Chart.yaml:3: ", "keywords is a string"),
        ("-- Chart.yaml --\n{name: app, version: 1.0.0, type: library}", "app/Chart.yaml: ", "library"),
        ("-- Chart.yaml --\n{name: app, version: 1.0.0, kubeVersion: <1.20}", "app/Chart.yaml: ", "<1.20"),
        ("-- requirements.yaml --\ndependencies: [{name: db}]", "app/Chart.yaml: ", "missing from charts/: db"),
        ("-- charts/README.md --\n", "charts/README.md: ", "only charts"),
        ("-- charts/db/Chart.yaml --\nname: [db]", "charts/db/Chart.yaml:1: ", "name is a list"),
        ("-- values.schema.json --\n{", "app/values.schema.json: ", "line 1"),
    ] {
        assert_fails(ours(&tree(files), &[]), position, cause);
        assert!(!agree(&tree(files), &[]));
    }
}

#[test]
fn values_are_named_by_their_path_and_never_quoted() {
    let chart = tree(include_str!("charts/subcharts.txt"));
    let error = ours(&chart, &["--set=db.name=hunter2"]).unwrap_err().to_string();
    assert!(
        error.starts_with("app/charts/db/values.schema.json: ") && error.contains("at .Values.db.name:"),
        "{error}"
    );
    for flag in ["--set=db.name=hunter2", "--set=a=x,hunter2", "--set=a={hunter2", "--set-json=a=hunter2"] {
        assert!(!ours(&chart, &[flag]).unwrap_err().to_string().contains("hunter2"), "{flag}");
    }
}

#[test]
fn a_schema_may_refer_to_the_charts_files_and_to_nothing_else() {
    let chart = |reference: &str| {
        tree(&format!(
            "-- values.schema.json --\n{{\"$ref\": {reference:?}}}\n-- s/a.json --\n{{\"required\": [\"a\"]}}"
        ))
    };
    assert!(ours(&chart("s/a.json"), &["--set=a=1"]).is_ok());
    assert_fails(ours(&chart("s/a.json"), &[]), "app/values.schema.json", "\"a\" is a required property");
    for outside in ["https://schemas.invalid/a.json", "file:///absent.json"] {
        assert_fails(ours(&chart(outside), &[]), "app/values.schema.json", "only files of the chart");
    }
}

#[test]
fn runaway_charts_end_at_a_limit() {
    for template in [
        "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}",
        "{{ $_ := set . \"t\" \"{{ tpl .t . }}\" }}{{ tpl .t . }}",
        "{{ $_ := set .Values \"a\" .Values }}{{ toYaml .Values }}",
        "{{ $_ := set .Values \"a\" .Values }}{{ toToml .Values }}",
    ] {
        assert_fails(ours(&tree(&format!("-- templates/a --\n{template}")), &[]), "app/templates/a:1: ", "without end");
    }
    let aliases: Vec<String> = (0..20).map(|number| format!("{{name: a, version: '*', alias: a{number}}}")).collect();
    let level = |depth| {
        let dependencies = if depth < 4 { aliases.join(",") } else { String::new() };
        format!(
            "-- {}Chart.yaml --\n{{name: a, version: 1.0.0, dependencies: [{dependencies}]}}\n",
            "charts/a/".repeat(depth)
        )
    };
    assert_fails(ours(&tree(&(0..=4).map(level).collect::<String>()), &[]), "", "limit of 2000 subcharts");

    let aliases: Vec<String> = (0..1000).map(|number| format!("{{name: a, version: '*', alias: a{number}}}")).collect();
    let wide = format!(
        "-- Chart.yaml --\n{{name: app, version: 1.0.0, dependencies: [{}]}}\n-- values.yaml --\nglobal: {{a: {}}}\n\
         -- charts/a/Chart.yaml --\n{{name: a, version: 1.0.0}}",
        aliases.join(","),
        "x".repeat(1 << 20)
    );
    assert_fails(ours(&tree(&wide), &[]), "", "values exceed the limit");
}
