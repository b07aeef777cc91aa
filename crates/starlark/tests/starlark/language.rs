use crate::{check_program, failure};

#[test]
fn blocks_close_with_end_whatever_the_indentation() {
    let text = "
        def kind(n):
    if n < 0:
            return 'negative'
      elif n == 0:
      else:
        if n > 9: return 'large'
        return 'small'
      end
    end
    result = [kind(n) for n in (-1, 0, 1, 10)]";
    check_program(text, r#"["negative", None, "small", "large"]"#);
}

#[test]
fn an_else_skips_an_if_of_one_line() {
    check_program("result = 0\nif False:\n if True: result = 1\nelse:\n result = 2\nend", "2");
}

#[test]
fn long_strings_lose_their_indentation() {
    check_program("result = '''a\n   b\\\n  c'''\r\n", r#""a\nb  c""#);
}

#[test]
fn loops_and_reassignment_work_at_the_top_level() {
    let text = "
        result, n = [], 0
        while True:
          n += 1
          if n % 2: continue
          if n > 4: break
          for key, (a, b) in {'k': (n, -n)}.items():
            result += (key, a, b)
          end
        end";
    check_program(text, r#"["k", 2, -2, "k", 4, -4]"#);
}

#[test]
fn operators_bind_as_in_python() {
    check_program(
        "result = (1 + 2 * 3 - 4, 0 and 1 or 2, 1 or 0 and 0, not 1 == 2, -2 * -3 | 1)",
        "(3, 2, 1, True, 7)",
    );
}

#[test]
fn functions_recurse_and_share_variables_with_their_makers() {
    let text = "
        def outer():
          def factorial(n):
            return n * factorial(n - 1) if n else later
          end
          get = lambda: lambda: factorial(25)
          later = 1
          return get()()
        end
        x = [1, 2]
        result = (outer(), [x for x in x], x, {a: b for a in x for b in x if a < b})";
    check_program(text, "(15511210043330985984000000, [1, 2], [1, 2], {1: 2})");
}

#[test]
fn a_global_hides_a_builtin_only_once_it_is_assigned() {
    check_program("len = len('ab')\nresult = len", "2");
}

#[test]
fn arguments_find_their_parameters() {
    let define = "def f(a, b=2, *rest, c, d=4, **more):\n return (a, b, rest, c, d, more)\nend\n";
    check_program(&format!("{define}result = f(1, c=3)"), "(1, 2, (), 3, 4, {})");
    check_program(&format!("{define}result = f(1, e=5, *[2, 9], **{{'c': 3}})"), r#"(1, 2, (9,), 3, 4, {"e": 5})"#);
    for (call, wanted) in [
        ("f()", "function f missing 2 arguments (a, c)"),
        ("f(1, a=1)", "function f got multiple values for parameter \"a\""),
        ("(lambda x: x)(1, 2)", "function lambda accepts 1 positional argument (2 given)"),
        ("(lambda x: x)(y=2)", "function lambda got an unexpected keyword argument \"y\""),
    ] {
        assert_eq!(failure(&format!("{define}{call}")).message(), wanted);
    }
}

#[test]
fn containers_change_in_place() {
    let text = "
        l = [1, 2, 3]; alias = l
        l += [4]; l.insert(-9, 0); l.remove(2); l[-1] *= 2; l.extend(l); l.pop(0)
        d = {'a': 1, 'b': 2, 'c': 3}
        d.pop('b'); d['b'] = 4; d.setdefault('a', 9); d.update(e=d.popitem())
        cycle = [{}]; cycle[0]['c'] = cycle
        result = (alias, d, cycle)";
    check_program(text, r#"([1, 3, 8, 0, 1, 3, 8], {"c": 3, "b": 4, "e": ("a", 1)}, [{"c": [...]}])"#);
}

#[test]
fn a_container_is_locked_only_while_a_loop_runs_over_it() {
    assert_eq!(
        failure("l = [1]\n[l.append(x) for x in l]").message(),
        "append: cannot append to list during iteration"
    );
    assert_eq!(failure("d = {1: 1}\nfor k in d: d[2] = 2").message(), "cannot insert into hash table during iteration");
    check_program("result = [1]\nfor x in result: break\nresult.append(2)", "[1, 2]");
}

#[test]
fn mistakes_are_reported_at_their_line() {
    for (text, line, wanted) in [
        ("x = 1\nif x:\n y = 2\n", 2, "never closed"),
        ("x = 1\nend", 2, "no block is open"),
        ("def f():\n pass\nend", 2, "reserved keyword 'pass'"),
        ("x = [\n1,\n2 3]", 3, "got int literal, want ']'"),
        ("x = '''\n\n'''\ny = 'a", 4, "unexpected end of file in string"),
        ("x = 0755", 1, "use 0o755"),
        ("x = 1 < 2 < 3", 1, "does not associate"),
        ("count = 1\nif False: x = cuont", 2, "undefined: cuont (did you mean count?)"),
        ("x = true", 1, "use 'True'"),
        ("f() = 1", 1, "can't assign"),
        ("return", 1, "not within a function"),
        ("for x in []:\n def f(): break\nend", 2, "break not in a loop"),
        ("def f(a, a): return", 1, "duplicate parameter"),
        ("load('m', '_a')", 1, "not exported"),
        ("x = 1\ndef f():\n x += 1\nend\nf()", 3, "local variable x referenced before assignment"),
        ("a, b = 1, 2, 3", 1, "too many values to unpack (got 3, want 2)"),
        ("x = (1 +\n 2 +\n 'a')", 2, "unknown binary op: int + string"),
    ] {
        let error = failure(text);
        assert!(error.message().contains(wanted), "{text}: {error}");
        assert_eq!(error.frames()[0].line, line, "{text}");
    }
}

#[test]
fn an_error_lists_the_open_calls() {
    let error = failure("def f(x):\n return 1 // x\nend\ndef g():\n return sorted([0], key=f)\nend\ng()");
    let frames: Vec<_> = error.frames().iter().map(|frame| (&*frame.file, &*frame.function, frame.line)).collect();
    assert_eq!(frames, [("main.star", "f", 2), ("main.star", "g", 5), ("main.star", "<toplevel>", 7)]);
    assert_eq!(error.message(), "floored division by zero");
}
