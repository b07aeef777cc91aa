//! Targets among enough objects that indexes are used to find them.

use crate::{KUSTOMIZATION, render};

#[test]
fn regular_expressions_and_annotations_find_every_object() {
    let object = |n| format!("kind: A\nmetadata: {{name: é{n}-web, annotations: {{id: n{n}}}}}\n---\n");
    let objects: String = (0..30).map(object).collect();
    let cases: [(&str, &[u32]); 8] = [
        ("name: 'é1[12]-.*'", &[11, 12]),
        ("name: 'p-é(3|25)-.+'", &[25, 3]),
        ("name: '.*7-web'", &[17, 27, 7]),
        ("name: '.*é4-.*'", &[4]),
        ("name: '(?i)É5-WEB'", &[5]),
        ("name: 'é6-web|.*28.*'", &[28, 6]),
        ("name: 'x)|(9-web'", &[19, 29, 9]),
        ("annotationSelector: id=n8", &[8]),
    ];
    for (target, expected) in cases {
        let patch = "'{kind: A, metadata: {name: any}, hit: true}'";
        let files = [
            (KUSTOMIZATION, format!("resources: [../base]\npatches: [{{target: {{{target}}}, patch: {patch}}}]")),
            ("base/kustomization.yaml", "resources: [a.yaml]\nnamePrefix: p-".into()),
            ("base/a.yaml", objects.clone()),
        ];
        let objects = render(files).unwrap().objects;
        let hit: Vec<_> =
            objects.iter().filter(|object| object.json()["hit"] == true).map(|object| object.name()).collect();
        assert_eq!(hit, expected.iter().map(|n| format!("p-é{n}-web")).collect::<Vec<_>>(), "{target}");
    }
}
