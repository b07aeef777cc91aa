//! What the engine offers its caller.

use std::cell::Cell;
use std::time::{Duration, UNIX_EPOCH};

use bowline_gotemplate::{
    Drawn, Element, Engine, ErrorKind, Field, Map, Method, MissingKey, Options, Param, Record, Str, Type, Value,
};

use crate::ours::{functions, options, render, render_with};

#[test]
fn an_error_names_each_template_line_column_and_path() {
    let functions = functions();
    let mut engine = Engine::new(&functions, options());
    engine.parse("_helpers.tpl", "{{ define \"tag\" }}\n  é {{ .image.tag | quote }}\n{{ end }}").unwrap();
    engine.parse("pod.yaml", "a: b\nc: {{ include \"tag\" . }}").unwrap();
    let error = engine.render("pod.yaml", &Map::new().into()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Execute);
    assert_eq!(
        error.to_string(),
        "_helpers.tpl:2:8: at <.image.tag>: nil pointer evaluating interface {}.tag\n  \
         called from pod.yaml:2:7: at <include \"tag\" .>"
    );
}

#[test]
fn errors_say_who_is_at_fault() {
    let cases = [
        ("a\n {{ if 1 }}", ErrorKind::Parse, "case.yaml:2:5: unexpected EOF: this if has no {{end}}"),
        ("{{ 1 | nope }}", ErrorKind::Parse, "case.yaml:1:8: function \"nope\" not defined"),
        ("{{ fail \"no\" }}", ErrorKind::Raised, "case.yaml:1:4: at <fail \"no\">: no"),
        ("{{ div 1 0 }}", ErrorKind::Execute, "case.yaml:1:4: at <div 1 0>: error calling div: integer divide by zero"),
    ];
    for (template, kind, text) in cases {
        let error = render(template).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (kind, text));
    }
}

#[test]
fn a_missing_key_can_be_an_error() {
    let strict = || Options { missing_key: MissingKey::Error, ..options() };
    assert_eq!(render_with(strict(), "{{ .m.nope }}").unwrap_err().message(), "map has no entry for key \"nope\"");
    assert_eq!(render_with(strict(), "{{ (.null).a }}").unwrap_err().message(), "nil data; no entry for key \"a\"");
    assert_eq!(render_with(strict(), "{{ .null }} {{ index .m \"nope\" }}").unwrap(), "<no value> <no value>".into());
}

#[test]
fn a_later_definition_wins_unless_it_is_blank() {
    let functions = functions();
    let mut engine = Engine::new(&functions, options());
    engine.parse("one", r#"{{ define "a" }}a1{{ end }}{{ define "b" }}b1{{ end }}"#).unwrap();
    engine
        .parse("two", r#"{{ define "a" }}a2{{ end }}{{ define "b" }} {{ end }}{{ template "a" }}{{ template "b" }}"#)
        .unwrap();
    assert_eq!(engine.render("two", &Value::Nil).unwrap(), "a2b1".into());
}

#[test]
fn the_callers_types_and_functions_work_like_gos() {
    static FILES: Type = Type {
        element: Element::Bytes,
        methods: &[Method {
            name: "Has",
            params: &[Param::String],
            call: |_, this, args| Ok(this.as_map().unwrap().get(args.string(0)).is_some().into()),
        }],
        ..Type::named("engine.files")
    };
    static CHART: Type = Type {
        fields: &[Field::new("Name", "name"), Field::optional("Home", "home"), Field::new("Files", "files")],
        ..Type::named("*chart.Chart")
    };
    static VERSION: Type = Type {
        fields: &[Field::new("Major", "major")],
        methods: &[Method { name: "String", params: &[], call: |_, _, _| Ok("v1".into()) }],
        ..Type::named("common.KubeVersion")
    };
    let files = Map::new().with_type(&FILES);
    files.insert("a", Value::Bytes(Str::wrap(b"hi")));
    let chart = Record::new(&CHART, vec!["web".into(), "".into(), files.into()]).into();

    let calls = Cell::new(0);
    let mut functions = functions();
    functions.add("upper", &[], |_, _| Ok(Value::Int(calls.replace(calls.get() + 1))));
    let mut engine = Engine::new(&functions, options());
    let mut run = |text: &str| {
        engine.render_text("text", &text.into(), &chart).map_or_else(|it| it.message().into(), |it| it.to_string())
    };
    assert_eq!(run(r#"{{ .Files.Has "a" }} {{ "b" | .Files.Has }} {{ upper }}{{ upper }}"#), "true false 01");
    assert_eq!(run("{{ . }} {{ print . }} {{ kindOf . }}"), "{web  map[a:[104 105]]} &{web  map[a:[104 105]]} ptr");
    assert_eq!(run("{{ toJson . }} {{ toString .Files.a }}"), r#"{"name":"web","files":{"a":"aGk="}} hi"#);
    assert_eq!(run("{{ .Nope }}"), "can't evaluate field Nope in type *chart.Chart");
    assert_eq!(run("{{ keys .Files }}"), "wrong type for value; expected map[string]interface {}; got engine.files");
    let version = Record::new(&VERSION, vec!["1".into()]).into();
    assert_eq!(engine.render_text("text", &"{{ . }} {{ print . }}".into(), &version).unwrap(), "v1 {1}".into());
}

fn draw(template: &str, seed: u8) -> (String, Drawn) {
    let functions = functions();
    let now = UNIX_EPOCH + Duration::from_millis(1_700_000_000_500);
    let mut engine = Engine::new(&functions, Options { seed: [seed; 32], now, ..options() });
    let output = engine.render_text("text", &template.into(), &Value::Nil).unwrap();
    (output.to_string(), engine.drawn())
}

#[test]
fn a_seed_repeats_what_is_random() {
    let templates = [
        "{{ randAlphaNum 20 }}",
        "{{ randBytes 20 }}",
        "{{ randInt 0 1000000000 }}",
        "{{ uuidv4 }}",
        r#"{{ shuffle "abcdefghijklmnop" }}"#,
        #[cfg(feature = "crypto")]
        r#"{{ encryptAES "a" "b" }}{{ genPrivateKey "ecdsa" }}{{ genPrivateKey "ed25519" }}"#,
    ];
    for template in templates {
        let first = draw(template, 1);
        assert_eq!(first.1, Drawn { seed: true, ..Drawn::default() }, "{template}");
        assert_eq!(first, draw(template, 1), "{template}");
        assert_ne!(first, draw(template, 2), "{template}");
    }
    #[cfg(feature = "crypto")]
    assert_eq!(draw(r#"{{ genCA "a" 1 }}"#, 1).1, Drawn { clock: true, seed: true, entropy: true });
}

#[test]
fn the_clock_is_the_callers_and_its_use_is_reported() {
    let clock = Drawn { clock: true, ..Drawn::default() };
    assert_eq!(draw("{{ now }}", 1), ("2023-11-14 22:13:20.5 +0000 UTC".into(), clock));
    assert_eq!(draw("{{ ago 1699999939 }}", 1), ("1m2s".into(), clock));
    assert_eq!(draw("{{ htmlDate 1.5 }}", 1), ("2023-11-14".into(), clock));
    assert_eq!(draw("{{ htmlDate 1 }}", 1), ("1970-01-01".into(), Drawn::default()));
}

#[test]
fn dropping_the_engine_frees_cycles() {
    let (functions, root) = (functions(), Map::new());
    let mut engine = Engine::new(&functions, options());
    let cycles = r#"{{ $_ := set . "self" . }}{{ $_ = merge . (dict "list" (list .)) }}{{ $_ = set . "text" "a" }}"#;
    engine.render_text("text", &cycles.into(), &root.clone().into()).unwrap();
    assert_eq!(root.len(), 3);
    drop(engine);
    assert_eq!(root.entries().keys().collect::<Vec<_>>(), [&"text".into()]);
}
