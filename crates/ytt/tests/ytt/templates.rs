//! YAML and text templates.

use bowline_ytt::{Content, File, Request, render};

use crate::{assert_error, assert_fails, assert_output, assert_renders, project};

#[test]
fn code_decides_which_items_there_are() {
    assert_renders(
        "
#@ def port(number):
name: #@ 'p{}'.format(number)
#@ if number == 80:
#@   return
#@ end
tls: true
#@ end
#@ for/end zone in ['a', 'b']:
---
zone: #@ zone
#@ if zone == 'a':
first: yes
#@ else:
ports:
#@ for/end number in [80, 443]:
- #@ port(number)
#@ end
extras:
  #@ if/end False:
  debug: true
",
        "
zone: a
first: true
extras: {}
---
zone: b
ports:
- name: p80
- name: p443
  tls: true
extras: {}
",
    );
}

#[test]
fn a_comment_belongs_to_the_item_beside_or_below_it() {
    let template = "
script: |  #@ not code
  #@ nor this
  - text
#@ if/end False:
gone: 'a #@ b' #! - remark
list:
-
  #@ if/end False:
  a: 1
- - #@ 1 + 1
- key: #@ 3
- [x
   #@ if/end False:
   , z]
";
    let expected = "script: |\n  #@ nor this\n  - text\nlist:\n- {}\n- - 2\n- key: 3\n- - x\n";
    assert_renders(template, expected);
    for saved in [template.replace('\n', "\r\n"), format!("\u{feff}{template}")] {
        assert_output(&Request { files: vec![File::new("t.yml", saved)], ..Request::default() }, expected);
    }
}

#[test]
fn scalars_are_read_and_written_as_ytt_does() {
    let long = "word ".repeat(30) + "end";
    assert_renders(
        &format!("z: [on, ~, 0x1F, 017, 1.0, 1e7, -.inf, 2001-01-01, '1:20', '', \"a\\nb\", !!binary /w==]\n1: {long}"),
        &format!(
            "z:\n- true\n- null\n- 31\n- 15\n- 1\n- 1e+07\n- -.inf\n- \"2001-01-01\"\n- \"1:20\"\n- \"\"\n\
             - |-\n  a\n  b\n- !!binary /w==\n1: {long}\n"
        ),
    );
    assert_renders("--- {}\n--- #@ {}\n--- #@ None\n--- text", "{}\n---\ntext\n");
}

#[test]
fn a_repeated_key_is_an_error_only_in_a_template() {
    let merged = "base: &base {a: 1, b: 2}\nmine:\n  <<: *base\n  a: 3\n";
    assert_renders(merged, "base:\n  a: 1\n  b: 2\nmine:\n  a: 3\n  b: 2\n");

    let overridden = "base:\n  a: 1\n  b: 2\nmine:\n  b: 2\n  a: 3\n";
    assert_renders(&merged.replace("  a: 3", "  #@yaml/map-key-override\n  a: 3"), overridden);
    let mut request = project(&format!("{merged}#@ x = 1"));
    assert_error(&request, "t.yml:4: the map has the key a already (t.yml:1)");
    request.options.implicit_map_key_overrides = true;
    assert_output(&request, overridden);
}

#[test]
fn replace_puts_items_in_the_place_of_one() {
    assert_renders(
        "
#@ load('@ytt:template', 'template')
#@ def more():
c: 3
#@ end
a: 1
_: #@ template.replace({'b': 2, 'a': 0})
_: #@ template.replace(more())
list:
- #@ template.replace([1, 2])
- #@ template.replace([])
--- #@ template.replace([more(), 'last'])
",
        "b: 2\na: 0\nc: 3\nlist:\n- 1\n- 2\n---\nc: 3\n---\nlast\n",
    );
}

#[test]
fn fragments_and_structs_are_values() {
    assert_renders(
        "
#@ load('@ytt:assert', 'assert')
#@ load('@ytt:struct', 'struct')
#@ load('@ytt:yaml', 'yaml')
#@ def some():
written: [1]
computed: #@ [2]
#@ end
#@ def broken():
a: #@ fail('no')
#@ end
#@ counter = struct.make_and_bind(struct.make(start=5), plus=lambda self, more: self.start + more)
types: #@ ' '.join([type(some()[key]) for key in some()])
encoded: #@ yaml.encode(some())
decoded: #@ struct.encode(yaml.decode('a: {b: c}')).a.b
caught: #@ assert.try_to(broken)[1]
bound: #@ counter.plus(2)
",
        "
types: yamlfragment list
encoded: |
  written:
  - 1
  computed:
  - 2
decoded: c
caught: 'fail: no'
bound: 7
",
    );
}

#[test]
fn strings_and_text_files_are_templates() {
    let request = project(
        "
#@ load('greet.lib.txt', 'greet')
plain: (@= 1 @)
#@yaml/text-templated-strings
(@= 'k' * 2 @): |
  (@ for name in ['a', 'b']: -@)
  (@= greet(name) @)
  (@ end -@)
== greet.lib.txt
(@ def greet(name): @)hello (@= name @)(@ end @)
== notes.txt
(@ load('greet.lib.txt', 'greet') -@)
  (@-= greet('you') @)!
",
    );
    assert_output(&request, "plain: (@= 1 @)\nkk: |\n  hello a\n  hello b\n");
    let notes = &render(&request).unwrap().files[0];
    assert!(matches!(&notes.content, Content::Text(text) if text == b"hello you!\n"), "{notes:?}");
}

#[test]
fn unknown_comments_and_loose_scalars_are_refused_on_request() {
    assert_renders("# plain YAML may have any comment\na: 1", "a: 1\n");
    let mut request = project("a: #@ 1\n# note\nb: off");
    assert_error(&request, "t.yml:2: a comment in a template must start with #! or #@");
    request.options.ignore_unknown_comments = true;
    assert_output(&request, "a: 1\nb: false\n");
    request.options.strict = true;
    assert_error(&request, "t.yml:3: strict YAML refuses a bare value that could be a boolean");
    for (scalar, is_allowed) in [("-1.5e3", true), ("a-b", true), ("'x y'", true), ("x y", false), ("010", false)] {
        request.files = project(&format!("a: {scalar}")).files;
        assert_eq!(render(&request).is_ok(), is_allowed, "{scalar}");
    }
}

#[test]
fn errors_name_the_file_and_the_line() {
    for (text, expected) in [
        ("a: 1\nb: [", "t.yml:2: invalid YAML"),
        ("a: 1\nb: 2 #@ 3", "t.yml:2: the item has both a YAML value and a computed one"),
        ("a: 1\n#@ if True:\nb: 2", "t.yml:2: "),
        ("a:\n- #@ len", "t.yml:2: a value of type ... cannot be put in YAML; call it"),
        ("a: 1\n#@overlay/match by=nothing\nb: 2", "t.yml:2: undefined: nothing"),
        ("== a.txt\none\n(@= 2 @)", "a.txt:2: only a string can be put in text"),
        ("== a.txt\none\ntwo (@ x", "a.txt:2: this (@ is not closed"),
        ("#@ load('@ytt:yaml', 'yaml')\na: #@ yaml.decode('x: 1\\n y: 2')", "t.yml:2: yaml.decode: line 2 of the text"),
        ("#@ print('so far')\na: #@ fail('stop')", "t.yml:2: fail: stop\nprinted: so far"),
        (
            "#@ load('f.star', 'f')\na: #@ f()\n== f.star\ndef f():\n  return 1 + ''\nend",
            "f.star:2: ... (from t.yml:2)",
        ),
    ] {
        assert_fails(text, expected);
    }
}

#[test]
fn documents_know_where_they_come_from() {
    let request =
        project("a: 1\n#@ for/end i in range(2):\n---\nb: #@ {'z': 1.0, 'a': '<'}\n== other.yml\n\n---\nc: 1");
    let output = render(&request).unwrap();
    let places: Vec<_> = output.documents().map(|document| document.position.clone().unwrap().to_string()).collect();
    assert_eq!(places, ["t.yml:1", "t.yml:3", "t.yml:3", "other.yml:2"]);
    let second = output.documents().nth(1).unwrap();
    assert_eq!(second.json().unwrap(), serde_json::json!({"b": {"a": "<", "z": 1}}));
    assert_eq!(second.json_text().unwrap(), r#"{"b":{"a":"\u003c","z":1}}"#);
}
