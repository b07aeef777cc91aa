use bowline_manifest::yaml::{self, Node, Rules};
use serde_json::{Value, json};

use super::*;

fn node(text: &str) -> Node {
    yaml::parse("test", text.as_bytes(), Rules::V3).unwrap().remove(0)
}

fn merge_with(schemas: &Schemas, head: &str, target: &str, patch: &str) -> Result<Value, String> {
    let (target, patch) = (node(&format!("{head}\nspec:\n  {target}")), node(&format!("spec:\n  {patch}")));
    let merged = strategic_merge(target, &patch, schemas).map_err(|error| error.to_string())?;
    Ok(merged.unwrap().to_json().unwrap()["spec"].take())
}

fn merge_pod(target: &str, patch: &str) -> Result<Value, String> {
    merge_with(&Schemas::default(), "apiVersion: v1\nkind: Pod", target, patch)
}

fn patched(target: &str, operations: &str) -> Result<Value, String> {
    let mut target = node(target);
    JsonPatch::new(node(operations)).unwrap().apply(&mut target).map_err(|error| error.to_string())?;
    Ok(target.to_json().unwrap())
}

#[test]
fn keyed_lists_merge_with_the_patch_first_and_others_are_replaced() {
    let merged = merge_pod(
        "containers: [{name: a, args: [x]}, {name: b, args: [y], image: i}, {name: c}]",
        "containers: [{name: b, args: [z]}, {name: d}, {name: c, $patch: delete}]",
    );
    let expected = json!([{"name": "b", "args": ["z"], "image": "i"}, {"name": "d"}, {"name": "a", "args": ["x"]}]);
    assert_eq!(merged.unwrap()["containers"], expected);
}

#[test]
fn directives_and_null_replace_and_delete() {
    let merged = merge_pod(
        "{a: {x: 1}, b: {x: 1}, c: 1, volumes: [{name: old}]}",
        "{a: {$patch: replace, y: 2}, b: {$patch: delete}, c: null, volumes: [{$patch: replace}, {name: new}]}",
    );
    assert_eq!(merged.unwrap(), json!({"a": {"y": 2}, "volumes": [{"name": "new"}]}));
}

#[test]
fn a_value_takes_the_quotes_of_the_one_it_replaces() {
    assert_eq!(merge_pod("{a: '1', b: 1}", "{a: 2, b: '2'}").unwrap(), json!({"a": "2", "b": "2"}));
}

#[test]
fn a_mismatch_names_its_field() {
    let error = merge_pod("containers: [{name: a, args: [x]}]", "containers: [{name: a, args: x}]").unwrap_err();
    assert_eq!(error, "spec.containers.[name=a].args: the patch has a string where the object has a list");
}

#[test]
fn an_openapi_document_gives_merge_keys() {
    let list = json!({"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "id"});
    let schemas = Schemas::from_openapi(json!({"definitions": {
        "Spec": {"properties": {"parts": list}},
        "Loop": {"$ref": "#/definitions/Loop"},
        "Thing": {
            "properties": {"spec": {"$ref": "#/definitions/Spec"}, "kind": {"$ref": "#/definitions/Loop"}},
            "x-kubernetes-group-version-kind": [{"group": "x.io", "version": "v1", "kind": "Thing"}],
        },
    }}));
    let merged = merge_with(&schemas, "apiVersion: x.io/v1\nkind: Thing", "parts: [{id: 1}]", "parts: [{id: 2}]");
    assert_eq!(merged.unwrap(), json!({"parts": [{"id": 2}, {"id": 1}]}));
}

#[test]
fn a_write_to_a_shared_node_reaches_its_copies() {
    let mut root = node("{a: {}, b: {}, c: {k: old}}");
    for place in ["a", "b", "c"] {
        assign_field(root.get_mut(place).unwrap(), "k", share(Node::string("first"), 1));
    }
    assign_field(root.get_mut("a").unwrap(), "k", Node::string("second"));
    propagate(&mut root);
    assert_eq!(root.to_json().unwrap(), json!({"a": {"k": "second"}, "b": {"k": "second"}, "c": {"k": "first"}}));
}

#[test]
fn json_operations_apply_in_order() {
    let operations = "[{op: add, path: /l/-, value: 3}, {op: remove, path: /l/-3}, {op: replace, path: /new, value: 1},
        {op: move, from: /a~1b, path: /l/0}, {op: copy, from: /l, path: /m}, {op: test, path: /m/1, value: 2}]";
    assert_eq!(
        patched("{l: [1, 2], a/b: x}", operations).unwrap(),
        json!({"l": ["x", 2, 3], "m": ["x", 2, 3], "new": 1})
    );
}

#[test]
fn json_operations_that_do_not_apply_say_why() {
    let doubling = format!("[{}]", "{op: copy, from: /a, path: /a/-},".repeat(40));
    let cases = [
        ("[{op: add, path: /x/y, value: 1}]", "no mapping or list at \"x\""),
        ("[{op: remove, path: /x}]", "no key \"x\""),
        ("[{op: replace, path: /a/1, value: 1}]", "outside a list of 1"),
        ("[{op: test, path: /a/0, value: '1'}]", "different value"),
        ("[{op: merge, path: /a}]", "unknown operation"),
        (&doubling, "limit of 64 MiB"),
    ];
    for (operations, cause) in cases {
        let error = patched("a: [1]", operations).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
