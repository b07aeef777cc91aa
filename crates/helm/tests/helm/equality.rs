//! The output is that of `helm template`, byte for byte.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{agree, tree, with_file};

#[test]
fn objects_and_functions() {
    assert!(agree(&tree(include_str!("charts/functions.txt")), &[]));
}

#[test]
fn splitting_and_ordering_with_either_line_ending() {
    let chart = tree(include_str!("charts/manifests.txt"));
    assert!(agree(&chart, &[]));
    let windows = |content: &[u8]| format!("\u{feff}{}", str::from_utf8(content).unwrap().replace('\n', "\r\n")).into();
    assert!(agree(&chart.iter().map(|(path, content)| (path.clone(), windows(content))).collect(), &[]));
}

#[test]
fn a_block_scalar_that_ends_the_values_without_a_line_break() {
    assert!(agree(&tree("-- templates/a.yaml --\n# {{ toJson .Values }}\n-- values.yaml --\na: |\n  text"), &[]));
}

#[test]
fn subcharts() {
    let chart = tree(include_str!("charts/subcharts.txt"));
    for flag in [
        "--set=a=1",
        "--set=tags.data=true,replica.cache.enabled=true,replica.net=null,global.zone=null",
        "--set=tags.data=false,old.enabled=false",
        "--set=tags.data=false,db.enabled=text,global.db=true,db.cache.enabled=false,db.name=012,db.any=1",
        "--set=db.enabled=false,db.size=wrong,imported.net.port=1",
    ] {
        assert!(agree(&chart, &[flag]), "{flag}");
    }
    for flag in ["--set=db.size=0", "--set=db.size=null", "--set=db.name=a", "--set=db=off"] {
        assert!(!agree(&chart, &[flag]), "{flag}");
    }
}

#[test]
fn the_syntax_of_set() {
    let chart = tree("-- templates/a.yaml --\n# {{ printf \"%#v\" .Values.AsMap }}");
    let flags = [
        r#"--set-json={"j": {"a": 1}}"#,
        r#"--set-json=j.b= [1, {"c": null}] ,j.d=,k[1]="x,y""#,
        r"--set=a=1,b=01,c=-0,d=1.5,e=TRUE,f=Null,g=,h=+7,i=99999999999999999999,=lost,é=a=b",
        r"--set=x\.y=a\,b\\,list={1,a\},},empty={},m[2].n[0][1]=z,m[0]=1,m[0].o=2,last=",
        "--set-string=s=1,t={true,null}",
        r"--set-literal=l.m[1]=a,b\,{c}",
    ];
    assert!(agree(&chart, &flags));
    for wrong in ["a", "a=1,b", "a={1", "a[x]=1", "a[-1]=1", "a[70000]=1", "a[0]b=1", "a=1,a.b=2", "a=1,a[0]=2"] {
        assert!(!agree(&chart, &[&format!("--set={wrong}")]), "{wrong}");
    }
}

fn random_values(random: &mut Rng, keys: &[&str], depth: usize) -> Value {
    let value = |random: &mut Rng, key: &str| match (key, random.usize(..6)) {
        ("mid", _) => random_values(random, &["a", "global", "leaf"], 3),
        ("leaf", _) => random_values(random, &["a", "global"], 3),
        ("global", _) => random_values(random, &["a", "b"], 2),
        (_, 0) => Value::Null,
        (_, 1) => random.u8(..).into(),
        _ if depth == 0 => json!([random.u8(..)]),
        _ => random_values(random, &["a", "b"], depth - 1),
    };
    keys.iter().filter_map(|key| if random.usize(..5) > 0 { Some((*key, value(random, key))) } else { None }).collect()
}

#[test]
fn defaults_globals_and_nulls_at_three_levels() {
    let skeleton = tree(
        "-- Chart.yaml --\n{name: app, version: 1.0.0, dependencies: [{name: mid, version: '*', import-values: [{child: a, parent: b}]}]}\n\
         -- charts/mid/Chart.yaml --\n{name: mid, version: 1.0.0, dependencies: [{name: leaf, version: '*'}]}\n\
         -- charts/mid/charts/leaf/Chart.yaml --\n{name: leaf, version: 1.0.0}\n\
         -- templates/a.yaml --\n# {{ toJson .Values }}",
    );
    let keys = ["global", "a", "leaf", "mid", "b"];
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let mut chart = skeleton.clone();
        for (directory, known) in [("", 5), ("charts/mid/", 3), ("charts/mid/charts/leaf/", 2)] {
            let values = random_values(random, &keys[..known], 2).to_string();
            chart = with_file(&chart, &format!("{directory}values.yaml"), values);
        }
        assert!(agree(&chart, &[&format!("--set-json={}", random_values(random, &keys, 2))]), "seed {seed}");
    }
}

#[test]
fn random_values_are_written_as_helm_writes_them() {
    const PIECES: [&str; 30] = [
        " ",
        " ",
        "\n",
        "word",
        "0",
        "1",
        "9",
        ":",
        "#",
        "-",
        "'",
        "\"",
        "\\",
        "é",
        "\t",
        "no",
        ".",
        "---",
        "e",
        "{",
        "😀",
        "_",
        "\r",
        "\u{a0}",
        "\u{2028}",
        "~",
        "0x",
        "2001-01-02",
        "<",
        "A",
    ];
    fn value(random: &mut Rng, depth: usize) -> Value {
        let text = |random: &mut Rng| {
            let (length, choices) = (if random.usize(..4) > 0 { 5 } else { 70 }, random.usize(4..=PIECES.len()));
            (0..random.usize(..length)).map(|_| PIECES[random.usize(..choices)]).collect::<String>()
        };
        match random.usize(..if depth == 0 { 4 } else { 8 }) {
            0 => json!(f64::from(random.i8(..)) * 10_f64.powi(random.i32(-9..22))),
            1..4 => text(random).into(),
            4 | 5 => (0..random.usize(..4)).map(|_| value(random, depth - 1)).collect(),
            _ => (0..random.usize(..4)).map(|_| (text(random), value(random, depth - 1))).collect(),
        }
    }
    let random = &mut Rng::with_seed(1);
    let values: Value = (0..1000).map(|_| value(random, 3)).collect();
    // The last two lines differ from Helm's for U+2028, as the manual says.
    let chart = tree(
        "-- templates/a.yaml --\n{{ range .Files.Get \"all.json\" | fromJsonArray }}\n\
         # {{ toYaml . | printf \"%+q\" }}\n\
         # {{ toToml . | printf \"%+q\" }}{{ if toJson . | contains `u2028` }}{{ continue }}{{ end }}\n\
         # {{ toYamlPretty . | printf \"%+q\" }}\n\
         # {{ dict \"k\" . | toYaml | fromYaml | printf \"%+q\" }}{{ end }}",
    );
    assert!(agree(&with_file(&chart, "all.json", values.to_string()), &[]));
}
