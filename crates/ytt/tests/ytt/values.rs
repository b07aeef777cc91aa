//! Data values, schemas and validations.

use bowline_ytt::{File, Request, Subject, Values, ValuesSource, inspect};

use crate::{assert_error, assert_fails, assert_output, assert_renders, project};

const PRINT: &str = "#@ load('@ytt:data', 'data')\n--- #@ data.values";

/// The schema's items start on line 3.
fn with_schema(schema: &str, values: &str) -> Request {
    let mut request = project(&format!("{PRINT}\n== s.yml\n#@data/values-schema\n---\n{}", schema.trim_start()));
    request.values.push(Values::file(File::new("v.yml", values.to_owned())));
    request
}

#[test]
fn later_values_override_earlier_ones() {
    let mut request = project(&format!(
        "{PRINT}
== 1.yml
#@data/values
---
db: {{host: a, port: 1}}
list: [1]
other: [1]
== 2.yml
#@data/values
---
db: {{port: 2}}
list: [2]"
    ));
    assert_output(&request, "db:\n  host: a\n  port: 2\nlist:\n- 1\n- 2\nother:\n- 1\n");

    let key = |text: &str| text.split('.').map(String::from).collect();
    let sources = [
        ValuesSource::File(File::new("v.yml", "# any comment\nlist: [3]\ndb: {user: u}\n---\n---\ndb: {port: 3}\n")),
        ValuesSource::Text { key: key("db.host"), value: "007".into() },
        ValuesSource::Yaml { key: key("other"), value: "{a: no}".into() },
    ];
    request.values = sources.map(|source| Values { library: None, source }).into();
    assert_output(&request, "db:\n  host: \"007\"\n  port: 3\n  user: u\nlist:\n- 3\nother:\n  a: false\n");
}

#[test]
fn values_are_kept_apart_from_templates() {
    assert_fails("#@data/values\na: 1", "t.yml:1: @data/values is for documents, but here it is on a map item");
    assert_fails(
        "#@data/values\n---\na: 1\n---\nb: 1",
        "t.yml:4: a file with @data/values cannot have other documents",
    );
    assert_error(&with_schema("a: 1", "#@data/values\n---\na: 2"), "v.yml:1: a file of data values must be plain YAML");
}

#[test]
fn a_schema_gives_defaults() {
    let schema = "
ratio: 0.5
#@schema/nullable
proxy: {host: '', port: 3128}
#@schema/nullable
unset: ''
servers:
- {name: '', port: 80}
#@schema/default ['a']
zones: ['']
#@schema/type any=True
free: {a: 1}
";
    assert_output(
        &with_schema(schema, "{ratio: 1, proxy: {host: p}, servers: [{port: 81}], free: {b: [2]}}"),
        "
ratio: 1
proxy:
  host: p
  port: 3128
unset: null
servers:
- port: 81
  name: \"\"
zones:
- a
free:
  a: 1
  b:
  - 2
",
    );
    assert_renders(
        &format!(
            "{PRINT}\n== 1.yml\n#@data/values-schema\n---\na: 1\n\
             == 2.yml\n#@data/values-schema\n---\n#@overlay/match missing_ok=True\nb: 2"
        ),
        "a: 1\nb: 2\n",
    );
}

#[test]
fn values_of_the_wrong_type_are_all_reported() {
    assert_error(
        &with_schema("port: 1\nhosts: ['']", "port: secret\nhosts: [a, 2]\nprot: 1"),
        "v.yml:1: the data value port is a string, but the schema (s.yml:3) asks for an integer\n\
         v.yml:2: the data value hosts[1] is an integer, but the schema (s.yml:4) asks for a string\n\
         v.yml:3: the data value prot is not in the schema (s.yml:2), which has port, hosts",
    );
    for (schema, expected) in [
        ("a:", "s.yml:3: null shows no type"),
        ("a: []", "s.yml:3: an array in a schema has exactly one item"),
        ("#@schema/default 'x'\na: 1", "s.yml:3: the default is a string"),
        ("#@schema/examples ('bad', [1])\na: 1", "s.yml:3: the example is an array"),
        ("#@schema/type any=True\na:\n  #@schema/nullable\n  b: 1", "s.yml:5: @schema/nullable cannot be inside"),
    ] {
        assert_error(&with_schema(schema, ""), expected);
    }
}

#[test]
fn validations_check_the_final_values() {
    for (rule, example, good, bad, found) in [
        ("min=1, max=3", "0", "3", "4", "a value <= 3 (s.yml:4); found: value > 3"),
        ("min_len=1", "''", "x", "''", "length >= 1 (s.yml:4); found: length = 0"),
        ("max_len=1", "[0]", "[1]", "[1, 2]", "length <= 1"),
        ("one_of=['a', 'b']", "''", "b", "c", "one of [\"a\", \"b\"]"),
        ("not_null=True", "''", "x", "null", "not null"),
        ("('even', lambda v: v % 2 == 0 or fail('odd'))", "0", "null", "1", "even (s.yml:4); found: odd"),
        ("min=5, when=lambda v, context: context.root['strict'] and v > 0", "0", "0", "1", "a value >= 5"),
        ("one_not_null=True", "{}", "null", "{}", "a map with exactly one"),
    ] {
        let schema = format!("#@schema/nullable\n#@schema/validation {rule}\nit: {example}\nstrict: true");
        bowline_ytt::render(&with_schema(&schema, &format!("it: {good}"))).unwrap();
        let mut request = with_schema(&schema, &format!("it: {bad}"));
        assert_error(&request, &format!("v.yml:1: the data value it must be: {found}"));
        request.options.skip_validation = true;
        bowline_ytt::render(&request).unwrap();
    }
    assert_fails(
        "#@ load('@ytt:assert', 'assert')\n#@data/values\n---\n#@assert/validate ('one', assert.one_not_null())\nit: {a: 1, b: 2}",
        "t.yml:5: the data value it must be: one (t.yml:4); found: ... [\"a\", \"b\"] are not null",
    );
}

#[test]
fn values_and_schemas_can_be_inspected() {
    let request = with_schema("#@schema/desc 'Where to'\n#@schema/nullable\nhosts: [1.5]", "hosts: [2]");
    assert_eq!(inspect(&request, Subject::Values).unwrap().yaml(), "hosts:\n- 2\n");
    assert_eq!(inspect(&request, Subject::Files).unwrap().yaml(), "- t.yml\n- s.yml\n");
    let schema = inspect(&request, Subject::Schema).unwrap().documents().next().unwrap().json().unwrap();
    assert_eq!(
        schema["components"]["schemas"]["dataValues"]["properties"]["hosts"],
        serde_json::json!({
            "type": "array", "nullable": true, "description": "Where to", "default": null,
            "items": {"type": "number", "format": "float", "default": 1.5},
        })
    );
}
