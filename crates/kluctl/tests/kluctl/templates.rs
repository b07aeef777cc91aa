//! What Kluctl adds to Jinja2, and the places that errors and objects are traced to.

use bowline_manifest::{Tree, TreePath};

use crate::{World, assert_fails, config_map, names, render, text_of, text_project};

#[test]
fn filters_and_globals_work() {
    let cases = [
        ("{{ 'é' | b64encode }} {{ 'w6\nk=' | b64decode }} {{ 'a' | sha256(8) }}", "w6k= é ca978112"),
        ("{{ \"Fix/Größe: it's 1,000 &amp; more\" | slugify }}", "fix-grosse-it-s-1000-more"),
        ("{{ 'one two three' | slugify(max_length=9, word_boundary=true, separator='_') }}", "one_two"),
        (
            "{{ get_var('app.ports[0]', 1) }} {{ get_var(['a.b', 'app[\"name\"]']) }} {{ get_var('app.a.b') }}",
            "80 web None",
        ),
        ("{{ get_var('app.ports[?(@ > 1)]') }} {{ get_var('app.ports[-1]') }} {{ 'a😀b' | slugify }}", "80 80 ab"),
        ("{% for port in app.ports %}{{ get_var('port') }}{% endfor %}", "80"),
        (
            "{{ merge_dict({'a': {'b': 1}}, {'a': {'c': 2}}) }} {{ merge_dict(app, {'name': 1}).name }} {{ app.name }}",
            "{'a': {'b': 1, 'c': 2}} 1 web",
        ),
        (
            "{{ update_dict(app, {'name': 'db'}) }}{{ render('{{ app.name }}') }} {{ '{{ app.ports }}' | render }}",
            "db [80]",
        ),
        ("{% set own = 1 %}{{ load_template('shared.txt', app={'more': 2}) }}", "web 1 2"),
        ("{% include './near/a.txt' %} {% include '../far.txt' %} {{ load_base64('far.txt', 3) }}", "b far ZmF\ny"),
        ("{{ load_sha256('text', 4) }}", "7071"),
        ("{{ load_latest_git_commit('far.txt', 13) }}", "commit-of-far"),
        (
            "{{ time.now() }} {{ time.utcnow() - time.minute * 90 + 5 }}",
            "2023-11-14T22:13:20 2023-11-14T20:43:20.000005",
        ),
        (
            "{% set t = time.now().as_timezone('Asia/Tokyo') %}{{ t }} {{ t.weekday() }} {{ t.hour() }}",
            "2023-11-15T07:13:20+09:00 2 7",
        ),
        (
            "{{ time.parse_iso('2023-11-14') < time.now() }} {{ time.parse_iso('2022-10-01T10:00Z') }}",
            "True 2022-10-01T10:00:00+00:00",
        ),
    ];
    let files = [
        (".templateignore", "near/"),
        ("shared.txt", "{{ app.name }} {{ own }} {{ app.more }}\n"),
        ("far.txt", "far"),
        ("item/near/a.txt", "{% include './b.txt' %}"),
        ("item/near/b.txt", "b"),
    ];
    for (template, expected) in cases {
        let rendered = render(&text_project("- values: {app: {name: web, ports: [80]}}", template, &files));
        assert_eq!(text_of(&rendered), expected, "{template}");
        assert_eq!(rendered.is_volatile, template.contains("now()"), "{template}");
    }
    let rendered = render(&text_project("", "{{ debug_print([1]) }}{{ [7] | random }}", &[]));
    assert_eq!((text_of(&rendered), rendered.is_volatile), ("7".into(), true));
    assert_eq!(rendered.warnings[0].to_string(), "item/text: debug_print: [1]");
}

#[test]
fn ignored_files_and_charts_are_not_templates() {
    let literal = |name: &str| config_map(name) + "data: {text: '{{ missing }}'}";
    let world = World::new(&[
        (".templateignore", "# comment\n*.yaml\n!again.yaml"),
        ("deployment.yaml", "deployments: [{path: a, recursive: true}, {path: b}]"),
        ("a/one.yaml", &literal("one")),
        ("a/again.yaml", &config_map("{{ 'two' }}")),
        ("a/deep/.templateignore", "/three.yml\r\n"),
        ("a/deep/three.yml", &literal("three")),
        ("b/chart/Chart.yaml", ""),
        ("b/chart/templates/a.tpl", "{{ .Values }}"),
    ]);
    assert_eq!(names(&render(&world)), ["two", "three", "one"]);

    let wide: Tree = [(TreePath::parse("a.yaml").unwrap(), b"\xff\xfe{\0{\0"[..].into())].into_iter().collect();
    assert_fails(&wide, "a.yaml: the file is not UTF-8");
}

#[test]
fn objects_are_traced_through_templates() {
    let template = format!(
        "{{# one\ntwo #}}\n{{% for n in ['a', 'b'] -%}}\n---\n{}{{% endfor %}}\n---\n{{% include 'part.txt' %}}\n---\n{}",
        config_map("{{ n }}"),
        config_map("d"),
    );
    let world = World::new(&[("all.yaml", &template), ("part.txt", &format!("# note\n{}", config_map("c")))]);
    let origins: Vec<_> = render(&world).objects().map(|object| object.origin().unwrap().to_string()).collect();
    assert_eq!(origins, ["all.yaml:5", "all.yaml:5", "part.txt:2", "all.yaml:13"]);
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    let cases = [
        ("\n{{ app.nme }}", "item/text:2: app.nme is undefined"),
        ("\n\n{{ [1 +\n2] }}{{ 'a' + app['nme'] }}", "item/text:4: app['nme'] is undefined"),
        ("{{ app.nme | to_yaml }}", "item/text:1: app.nme is undefined"),
        ("{% include 'bad.txt' %}", "bad.txt:2: missing is undefined"),
        ("{{ load_template('bad.txt') }}", "bad.txt:2: missing is undefined"),
        ("\n{{ render('\n\n{{ missing }}') }}", "item/text:2: missing is undefined"),
        ("\n{{ load_template('../../outside') }}", "item/text:2: the file ../../outside is not in this directory"),
        ("\n{{ raise('no ' ~ app.name) }}", "item/text:2: no web"),
        ("\n{{ .Values }}", "item/text:2: syntax error in the template: unexpected ."),
        ("{{ 1 | b64encode }}", "item/text:1: b64encode needs a string as input, not a number"),
        (
            "{% for a in [1] %}{% with %}\n{% break %}{% endwith %}{% endfor %}",
            "item/text: the break or continue in line 2",
        ),
        ("{% macro m() %}{% endmacro %}{{ render('{{ m() }}') }}", "item/text:1: a macro cannot be passed into render"),
        ("{% include 'text' %}", "item/text:1: includes and macros nest deeper than the limit"),
        (
            "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
            "item/text:1: includes and macros nest deeper than the limit",
        ),
        ("{{ load_template('text') }}", "item/text:1: render and load_template nest deeper than the limit of 20"),
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{{ 'x' * 999 }}{% endfor %}{% endfor %}",
            "item/text:1: the template exceeds the limit",
        ),
        ("{{ 'x'.ljust(10 ** 12) }}", "item/text:1: the template exceeds the limit"),
        ("{{ app.ports.append(app) }}", "item/text:1: a list or dict holds itself"),
        (
            "{% set n = namespace(a=[]) %}{% for _ in range(999) %}{% set n.a = [n.a] %}{% endfor %}",
            "item/text:1: a list or dict holds itself, or nests deeper",
        ),
    ];
    for (template, error) in cases {
        assert_fails(
            &text_project("- values: {app: {name: web, ports: []}}", template, &[("bad.txt", "\n{{ missing }}")]),
            error,
        );
    }
}
