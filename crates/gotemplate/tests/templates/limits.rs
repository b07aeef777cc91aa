//! Runaway templates end in an error.

use bowline_gotemplate::{ErrorKind, Limits, Options};

use crate::ours::{options, render, render_with};

const HUGE: &str = "9000000000000000000";
const CYCLE: &str = r#"{{ $a := dict }}{{ $_ := set $a "x" $a }}{{ $b := dict }}{{ $_ = set $b "x" $b }}"#;
/// Small in memory, but with 2^60 elements to whatever walks it.
const FOLDED: &str =
    "{{ $a := list }}{{ $b := list }}{{ range 60 }}{{ $a = list $a $a }}{{ $b = list $b $b }}{{ end }}";

/// On the stack that the default depth is documented to need.
fn on_render_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

fn small() -> Options {
    Options {
        limits: Limits { steps: 300_000, value_bytes: 1 << 20, memory_bytes: 4 << 20, ..Limits::default() },
        ..options()
    }
}

#[track_caller]
fn assert_stops(template: &str, reason: &str) {
    let error = render_with(small(), template).map(|output| output.len()).expect_err(template);
    assert_eq!(error.kind(), ErrorKind::Limit, "{template}: {error}");
    assert!(error.message().contains(reason) && !error.frames().is_empty(), "{template}: {error}");
    assert!(error.to_string().len() < 3000, "{error}");
}

#[test]
fn a_large_count_is_refused_before_anything_is_allocated() {
    let calls = [
        "until N",
        "untilStep -N N 1",
        "seq N",
        r#"repeat N "ab""#,
        r#"indent N "a\nb""#,
        r#"nindent N "a""#,
        "randAlpha N",
        "randBytes N",
    ];
    for call in calls {
        assert_stops(&format!("{{{{ {} }}}}", call.replace('N', HUGE)), "grows past");
    }
}

#[test]
fn one_call_cannot_square_its_input() {
    let calls = [
        r#"replace "a" $s $s"#,
        r#"replace "" $s $s"#,
        r#"join $s (splitList "" $s)"#,
        "wrapWith 1 $s $s",
        r#"regexReplaceAll "a" $s $s"#,
        r#"regexReplaceAll ".+" $s (repeat 9999 "$0")"#,
        r#"printf (repeat 9999 "%[1]s") $s"#,
        r#"printf "%999999d" (until 9999)"#,
    ];
    for call in calls {
        assert_stops(&format!(r#"{{{{ $s := repeat 20000 "a" }}}}{{{{ {call} }}}}"#), "grows past");
    }
}

#[test]
fn loops_end() {
    assert_stops(&format!("{{{{ range {HUGE} }}}}{{{{ end }}}}"), "steps");
    assert_stops(r#"{{ range 9999 }}{{ repeat 9999 "a" }}{{ end }}"#, "grows past");
    assert_stops(r#"{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}"#, "grows past");
    assert_stops("{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}", "grows past");
    assert_stops(r#"{{ $l := list }}{{ range 99 }}{{ $l = list $l (repeat 99999 "a") }}{{ end }}"#, "memory");
    assert_stops("{{ uniq (until 9999) }}", "steps");
    let released = r#"{{ range 60 }}{{ $_ := list (repeat 99999 "a") }}{{ end }}"#;
    assert!(render_with(small(), released).is_ok());
}

#[test]
fn recursion_ends() {
    on_render_stack(|| {
        let bodies = [
            r#"{{ template "a" . }}"#,
            r#"{{ include "a" . }}"#,
            r#"{{ tpl "{{ include `a` . }}" . }}"#,
            r#"{{ range 1 }}{{ with (and 1 (print (include "a" $))) }}{{ end }}{{ end }}"#,
        ];
        for body in bodies {
            assert_stops(
                &format!(r#"{{{{ define "a" }}}}{body}{{{{ end }}}}{{{{ template "a" . }}}}"#),
                "nest more than",
            );
        }
        let helms_deepest =
            r#"{{ define "a" }}{{ if . }}{{ print (include "a" (sub . 1)) }}{{ end }}{{ end }}{{ include "a" 1000 }}"#;
        assert_eq!(render(helms_deepest).unwrap(), "".into());
    });
}

#[test]
fn walking_a_cycle_or_a_folded_value_ends() {
    on_render_stack(|| {
        for call in
            ["$a", "quote $a", "toJson $a", "toPrettyJson $a", "deepCopy $a", "deepEqual $a $b", "has $a (list $b)"]
        {
            assert_stops(&format!("{CYCLE}{{{{ {call} }}}}"), "");
            assert_stops(&format!("{FOLDED}{{{{ {call} }}}}"), "");
        }
        assert_stops(&format!("{CYCLE}{{{{ merge $a $b }}}}"), "contains itself");
    });
}

#[test]
fn a_very_deep_value_is_dropped_without_recursion() {
    let template = r#"{{ $v := 1 }}{{ range 50000 }}{{ $v = list (dict "a" $v "b" $v) }}{{ end }}"#;
    assert_eq!(render(template).unwrap(), "".into());
}

#[test]
fn nesting_in_text_is_bounded() {
    on_render_stack(|| {
        for template in
            [format!("{{{{ {} }}}}", "(".repeat(99_999)), "{{ if 1 }}".repeat(99_999), "{{ block `a` 1 }}".repeat(999)]
        {
            assert!(render(&template).unwrap_err().message().contains("nest more than"));
        }
        let chain = format!("{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}", "{{ else if 0 }}".repeat(9999));
        assert_eq!(render(&chain).unwrap(), "a".into());
        assert!(render(r#"{{ mustFromJson (repeat 99999 "[") }}"#).unwrap_err().message().contains("too deep"));
        assert!(render(r#"{{ mustRegexMatch (print (repeat 5000 "(") (repeat 5000 ")")) "" }}"#).is_err());
    });
}
