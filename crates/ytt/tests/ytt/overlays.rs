//! Overlays, as documents and through `overlay.apply`.

use crate::{assert_fails, assert_renders};

/// `overlay` starts on line 2 of `o.yml`.
fn overlaid(base: &str, overlay: &str) -> String {
    format!("{base}\n== o.yml\n#@ load('@ytt:overlay', 'overlay')\n{}", overlay.trim_start())
}

/// `overlay` starts on line 4 of `o.yml`.
fn on_all(base: &str, overlay: &str) -> String {
    overlaid(base, &format!("#@overlay/match by=overlay.all\n---\n{}", overlay.trim_start()))
}

#[test]
fn map_items_are_merged_added_replaced_and_removed() {
    let overlay = "
a: {x: 9}
#@overlay/replace via=lambda left, right: left + right
b: 5
#@overlay/remove
c:
#@overlay/match-child-defaults missing_ok=True
d:
  new: {deep: 1}
#@overlay/match when=1
absent: 1
#@overlay/match by=lambda key, left, right: key == 'old'
#@overlay/replace
renamed: 1
#@overlay/assert via=lambda left, right: left > right
e: 0
";
    assert_renders(
        &on_all("{a: {x: 1, z: 2}, b: 2, c: 3, d: {}, old: 4, e: 5}", overlay),
        "a:\n  x: 9\n  z: 2\nb: 7\nd:\n  new:\n    deep: 1\nrenamed: 1\ne: 5\n",
    );
}

#[test]
fn array_items_are_matched_or_appended() {
    let overlay = "
#@overlay/match by='name'
- {name: b, size: 9}
#@overlay/match by=overlay.index(0)
#@overlay/insert before=True
- {name: first}
#@overlay/match by=overlay.or_op(overlay.subset({'name': 'a'}), overlay.subset({'name': 'c'})), expects='1+'
#@overlay/remove
-
#@overlay/match by=overlay.and_op(overlay.map_key('name'), overlay.not_op(overlay.all)), expects=[0, 5]
#@overlay/replace or_add=True
- {name: added}
- {name: last}
";
    assert_renders(
        &on_all("[{name: a}, {name: b, size: 1}, {name: c}]", overlay),
        "- name: first\n- name: b\n  size: 9\n- name: added\n- name: last\n",
    );
}

#[test]
fn documents_of_all_files_are_overlaid_in_order() {
    let overlay = "
#@overlay/match by=overlay.subset({'kind': 'A'})
#@overlay/insert after=True
---
kind: New
#@overlay/match by=overlay.subset({'kind': 'B'})
#@overlay/remove
---
#@overlay/match by=overlay.all, expects=lambda count: count == 3
---
#@overlay/match missing_ok=True
seen: true
#@overlay/match by=overlay.subset({'kind': 'None'}), missing_ok=True
---
never: added
== z.yml
kind: Z
";
    assert_renders(
        &overlaid("kind: A\n---\nkind: B", overlay),
        "kind: A\nseen: true\n---\nkind: New\nseen: true\n---\nkind: Z\nseen: true\n",
    );
}

#[test]
fn a_fragment_that_is_used_twice_changes_in_both_places() {
    let base = "#@ def labels():\napp: web\n#@ end\n#@ once = labels()\n---\na: #@ once\nb: #@ once\nc: #@ labels()";
    assert_renders(&on_all(base, "a: {app: db}"), "a:\n  app: db\nb:\n  app: db\nc:\n  app: web\n");
}

#[test]
fn apply_takes_fragments_and_plain_values() {
    assert_renders(
        "
#@ load('@ytt:overlay', 'overlay')
#@ def extra():
#@overlay/match missing_ok=True
b: [2]
#@ end
#@ result = overlay.apply({'a': 1}, extra(), {'a': 0, 'b': [3]})
result: #@ result
inner: #@ type(result['b'])
",
        "result:\n  a: 0\n  b:\n  - 2\n  - 3\ninner: yamlfragment\n",
    );
}

#[test]
fn an_overlay_that_does_not_fit_says_where() {
    for (overlay, expected) in [
        ("a:\n  typo: 1", "o.yml:5: there is no key typo to overlay; to add it, write #@overlay/match missing_ok=True"),
        ("a: [1]", "o.yml:4: an array cannot be merged into a map"),
        (
            "list:\n#@overlay/match by=overlay.all\n- 0",
            "o.yml:6: the overlay matches 2 items (t.yml:3, t.yml:4), but expects 1",
        ),
        ("list:\n#@overlay/match by='name'\n- name: x", "o.yml:6: only maps can be matched by their key name"),
        ("#@overlay/assert\na: {b: 2}", "o.yml:5: @overlay/assert fails for the matched item (t.yml:1)"),
        ("#@overlay/match missing=True\na: 1", "o.yml:4: @overlay/match has no argument missing"),
        ("#@overlay/match missing_ok=True, expects=1\na: 1", "o.yml:5: only one of"),
        ("#@overlay/remove\n#@overlay/replace\na: 1", "o.yml:5: @overlay/replace cannot be used together"),
        ("#@overlay/append\na: 1", "o.yml:4: @overlay/append is for array items and documents"),
        ("#@overlay/match by=lambda *_: False, expects=0\na: 1", "o.yml:5: the overlay gives the map a second key a"),
    ] {
        assert_fails(&on_all("a: {b: 1}\nlist:\n- 1\n- 2", overlay), expected);
    }
}
