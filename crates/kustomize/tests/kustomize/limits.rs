//! Input that would grow without bound is refused.

use crate::{KUSTOMIZATION, POD, assert_fails, render};

fn chain(levels: usize, uses: usize) -> Vec<(String, String)> {
    let level = |n: usize| {
        (format!("{n}/kustomization.yaml"), format!("resources: [{}]", format!("../{},", n + 1).repeat(uses)))
    };
    let ends = [
        (KUSTOMIZATION.into(), "resources: [../0]".into()),
        (format!("{levels}/kustomization.yaml"), "resources: []".into()),
    ];
    (0..levels).map(level).chain(ends).collect()
}

#[test]
fn bases_are_limited_in_depth_and_number() {
    assert!(render(chain(99, 1)).is_ok());
    assert_fails(render(chain(100, 1)), "99/", "nested deeper than the limit of 100");
    assert_fails(render(chain(3, 100)), "0/", "more bases and components than the limit");
}

#[test]
fn objects_are_limited_in_number() {
    let objects: String = (0..1000).map(|n| format!("kind: A\nmetadata:\n  name: a{n}\n---\n")).collect();
    let uses: String = (0..101).map(|n| format!("../{n},")).collect();
    let mut files = vec![(KUSTOMIZATION.to_owned(), format!("resources: [{uses}]")), ("base/a.yaml".into(), objects)];
    files.push(("base/kustomization.yaml".into(), "resources: [a.yaml]".into()));
    files.extend(
        (0..101).map(|n| (format!("{n}/kustomization.yaml"), format!("resources: [../base]\nnamePrefix: p{n}-"))),
    );
    assert_fails(render(files), "100/", "more objects than the limit");
}

#[test]
fn the_size_of_all_uses_is_checked_before_anything_is_parsed() {
    for (filler, cause) in [(",", "more punctuation marks"), ("]", "more bytes")] {
        let mut files = chain(2, 100);
        files.push(("2/kustomization.yaml".into(), "resources: [invalid.yaml]".into()));
        files.push(("2/invalid.yaml".into(), filler.repeat(30_000)));
        assert_fails(render(files), "0/", cause);
    }
}

#[test]
fn what_transformers_add_is_limited() {
    let objects: String = (0..200).map(|n| format!("kind: A\nmetadata:\n  name: a{n}\n---\n")).collect();
    let kustomization = format!("resources: [a.yaml]\ncommonAnnotations: {{a: {}}}", "x".repeat(1 << 20));
    assert_fails(
        render([(KUSTOMIZATION, kustomization), ("app/a.yaml", objects)]),
        KUSTOMIZATION,
        "add more than the limit",
    );
}

#[test]
fn replacements_cannot_double_an_object_for_ever() {
    let doubling = "- {source: {fieldPath: spec}, targets: [{select: {}, fieldPaths: [spec.a, spec.b]}]}\n".repeat(40);
    let pod = format!("{POD}  a: {{x: {}}}\n  b: {{}}\n", "x".repeat(10_000));
    let files = [(KUSTOMIZATION, format!("resources: [pod.yaml]\nreplacements:\n{doubling}")), ("app/pod.yaml", pod)];
    assert_fails(render(files), KUSTOMIZATION, "copied values exceed the limit");
}
