use std::rc::Rc;

use bowline_starlark::{Globals, Limits, Thread, Value};

use crate::{outcome, run_on};

/// These fit the stack of a test's thread.
const SMALL: Limits =
    Limits { steps: 300_000, calls: 20, stack_bytes: 1 << 20, value_bytes: 1 << 16, memory_bytes: 1 << 20 };
const ROOMY: Limits = Limits { steps: 10_000_000, value_bytes: 1 << 24, memory_bytes: 1 << 28, ..SMALL };

fn assert_stops(limits: Limits, text: &str, wanted: &str) {
    let error = outcome(text, limits).expect_err(text);
    assert!(error.is_limit() && error.message().contains(wanted), "{text}: {error}");
    assert!(!error.frames().is_empty(), "{text}");
}

#[test]
fn endless_work_stops() {
    let doubled = "a, b = (), ()\nfor _ in range(99): a, b = (a, a), (b, b)\n";
    for text in [
        "while True:\nend",
        "for _ in range(2000000000):\nend",
        "max(range(2000000000))",
        "all(range(1, 2000000000))",
        &format!("{doubled}a == b"),
        &format!("{doubled}{{a: 1}}"),
        &format!("{doubled}a in {{}}"),
    ] {
        assert_stops(SMALL, text, "300000 steps");
    }
    assert_eq!(outcome(&format!("{doubled}result = 1"), SMALL).unwrap(), "1", "freezing visits a tuple once");
    assert_stops(SMALL, "def f(): f()\nf()", "more than 20 calls");
    assert_stops(Limits { calls: usize::MAX, ..ROOMY }, "def f(): sorted([1], key=lambda _: f())\nf()", "too deeply");
}

#[test]
fn no_value_grows_without_bound() {
    for text in [
        "'x' * 9000000000000000000",
        "[1, 2] * 9000000000000000000",
        "list(range(2000000000))",
        "zip(range(2000000000))",
        "set().union(range(2000000000))",
        "[x for x in range(2000000000)]",
        "s = 'x'\nwhile True: s += s",
        "l = [1]\nwhile True: l += l",
        "s = 'x' * 9999\ns.replace('', s)",
        "s = 'x' * 9999\ns.join([s] * 99)",
        "s = 'x' * 9999\n('{0}' * 99).format(s)",
        "(',' * 60000).split(',')",
        "a = []\nfor _ in range(99): a = [a, a]\nstr(a)",
    ] {
        assert_stops(SMALL, text, "limit of 65536 bytes");
    }
    assert_stops(SMALL, "n = 3\nwhile True: n *= n", "65536 bits");
}

#[test]
fn memory_counts_only_while_it_is_held() {
    for keep in ["x = (x, 'x' * 9999)", "x = [x] * 999", "x = lambda x=x: x", "print('x' * 9999)"] {
        assert_stops(SMALL, &format!("x = None\nwhile True: {keep}"), "bytes of memory");
    }
    let unpacking = format!("def f(): ([0][f()], {}) = range(2001)\nf()", "a, ".repeat(2000));
    assert_stops(SMALL, &unpacking, "bytes of memory");
    let names: Vec<String> = (0..1000).map(|index| format!("v{index}")).collect();
    let capturing = format!("def f():\n{0} = ()\nreturn {1}[{0}]\nend", names.join(","), "lambda: ".repeat(20));
    assert_stops(SMALL, &capturing, "bytes of memory");
    assert_eq!(outcome("for _ in range(500): x = {1: ['x' * 9999]}\nresult = 1", SMALL).unwrap(), "1");
}

#[test]
fn deep_values_do_not_overflow_the_stack() {
    let closure = "def wrap(x): return lambda: x\n";
    for wrap in ["[x]", "(x,)", "{1: x}", "[x].append", "lambda x=x: x", "wrap(x)"] {
        let text = format!("{closure}x = None\nfor _ in range(50000): x = {wrap}\nresult = 1");
        assert_eq!(outcome(&text, ROOMY).unwrap(), "1", "{wrap}");
    }
    for look in ["str(x)", "x == x", "x < (x,)", "{x: 1}", "l == l"] {
        assert_stops(
            ROOMY,
            &format!("l = []\nl.append(l)\nx = ()\nfor _ in range(50000): x = (x,)\n{look}"),
            "too deeply",
        );
    }
}

#[test]
fn nesting_is_limited_but_length_is_not() {
    for opening in ["(", "[", "-", "not ", "lambda: ", "f(", "1 if 1 else ", "if 1:\n"] {
        assert_stops(ROOMY, &opening.repeat(5000), "nested");
    }
    assert_stops(ROOMY, &format!("[1 for x in [1]{}]", " if 1".repeat(5000)), "nested");
    assert_eq!(outcome(&format!("result = 0{}", " + 1".repeat(20_000)), ROOMY).unwrap(), "20000");
    assert_eq!(outcome(&format!("result = 'a'{}", ".lower()".repeat(20_000)), ROOMY).unwrap(), "\"a\"");
}

#[test]
fn cycles_are_freed_with_the_thread() {
    for text in [
        "def f(): return witness",
        "def f():\n l = [witness]\n l.append(l)\nend\nf()",
        "def f():\n d = {1: witness}\n d[2] = (d.get,)\nend\nf()\nfail()",
        "def f(w):\n def g(): return (g, w)\nend\nf(witness)",
    ] {
        let (witness, mut thread) = (Rc::new(()), Thread::new(SMALL));
        let held = witness.clone();
        let builtin = Value::builtin("witness", move |_, _| Ok(Rc::strong_count(&held).into()));
        drop(run_on(&mut thread, text, &Globals::from([("witness".into(), builtin)])));
        assert_eq!(Rc::strong_count(&witness), 2, "{text}");
        drop(thread);
        assert_eq!(Rc::strong_count(&witness), 1, "{text}");
    }
}
