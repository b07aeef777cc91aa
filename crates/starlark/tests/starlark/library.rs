use crate::check_expressions;

#[test]
fn integers_floor_and_grow_without_overflow() {
    check_expressions(
        r#"
        (7 // 2, -7 // 2, 7 // -2, -7 % 3, 7 % -3, 7 / 2) => (3, -4, -4, 2, -2, 3.5)
        9223372036854775807 + 1 => 9223372036854775808
        (-9223372036854775807 - 1) // -1 => 9223372036854775808
        -(-9223372036854775807 - 1) => 9223372036854775808
        (1 << 100) // (1 << 98) == 4 => True
        (~5, 6 & 3, 6 | 3, 6 ^ 3, -9 >> 1, -1 >> 4000) => (-6, 2, 7, 5, -5, -1)
        (0x1F, 0o17, 0b101, 00) => (31, 15, 5, 0)
        (int("-0x10", 16), int("z", 36), int("0b11", 0), int("007"), int(-2.9), int(True)) => (-16, 35, 3, 7, -2, 1)
        int(1e20) => 100000000000000000000
        int("1_0") !> invalid literal with base 10
        int("012", 0) !> invalid literal
        int(float("nan")) !> NaN
        1 << 512 !> shift count too large
        1 // 0 !> floored division by zero
        True + 1 !> unknown binary op: bool + int
        "#,
    );
}

#[test]
fn floats_print_six_digits_and_compare_exactly() {
    check_expressions(
        r#"
        (1.0, 1 / 3, 100000.0, 1000000.0, 1234567.0, 1e-5, -0.0) => (1, 0.333333, 100000, 1e+06, 1.23457e+06, 1e-05, -0)
        (float("inf"), float("-Inf"), float("nan"), float("0x1p-2"), .5e1) => (+Inf, -Inf, NaN, 0.25, 5)
        (-7.0 % 3, -7.0 // 2) => (-1, -4)
        (9007199254740993 > 9007199254740992.0, 1 == 1.0, -1.5 < -1) => (True, True, True)
        [float("nan") == float("nan"), float("nan") <= 1, float("nan") != 1.0] => [False, False, True]
        [1 < float("inf"), float("inf") > 1.0, float("inf") > 1] => [True, True, False]
        "%g" % 1180591620717411.25 => "1.1805916207174112e+15"
        {1: "a", 1 << 70: "b"}[1.0] + {1 << 70: "b"}[float(1 << 70)] => "ab"
        float("1e999") !> out of range
        1.0 / 0 !> real division by zero
        "#,
    );
}

#[test]
fn strings_are_bytes() {
    check_expressions(
        r#"
        (len("é"), "é"[0], "héllo"[::-1][:3], "abc"[-1], "abc"[5:]) => (2, "\xc3", "oll", "c", "")
        ("\x41\101\q\u00e9", r"\n\"", '''a'b''', "\t\0") => ("AA\\q\\u00e9", "\\n\\\"", "a'b", "\t\x00")
        (list("aé".codepoints()), list("aé".elem_ords()), "a".elems()) => (["a", "é"], [97, 195, 169], "a".elems())
        (ord("é"), chr(233), hash("hello")) => (233, "é", 99162322)
        ("hELLO wORLD".capitalize(), "it's a-b".title(), "Straße".upper()) => ("Hello world", "It'S A-B", "STRAßE")
        ["A1".isupper(), "1".islower(), "Ab Cd".istitle(), "".isdigit(), "é1".isalnum()] => [True, False, True, False, True]
        ("banana".find("an", 2), "banana".rfind("x"), "banana".rindex("a"), "é".count("")) => (3, -1, 5, 2)
        ("a b  c ".split(), " a b c ".split(None, 1), " a b c ".rsplit(None, 1)) => (["a", "b", "c"], ["a", "b c "], [" a b", "c"])
        ("a,b,c".rsplit(",", 1), "".split(","), "a\r\nb\n".splitlines()) => (["a,b", "c"], [""], ["a\r", "b"])
        ("a=b=c".rpartition("="), "a".partition("=")) => (("a=b", "=", "c"), ("a", "", ""))
        ("xxaxx".strip("x"), " a ".lstrip(), "ab".replace("", "-"), "aaa".replace("a", "b", 2)) => ("a", "a ", "-a-b-", "bba")
        ("ab".startswith(("x", "a")), "abc".endswith("b", 0, 2), "-".join(("a", "b")), "ab" * -1) => (True, True, "a-b", "")
        [c for c in "ab"] !> string value is not iterable
        ",".join([1]) !> join: in list, want string, got int
        "a".split("") !> empty separator
        "a"[1] !> string index 1 out of range [-1:0]
        "#,
    );
}

#[test]
fn formats_have_conversions_but_no_widths() {
    check_expressions(
        r#"
        "%s %r %d %x %X %o %c%c %%" % ("a", "a", 2.9, -255, 255, 8, 65, "é") => "a \"a\" 2 -ff FF 10 Aé %"
        "%e %f %g %G" % (1234.5, 2, 1 / 3, 1e21) => "1.234500e+03 2.000000 0.3333333333333333 1E+21"
        "%(a)s-%(b)d" % {"a": [1, "x"], "b": 2} => "[1, \"x\"]-2"
        "{}{{}}{!r}{name}".format("a", "b", name=None) + "{1}{0}".format(1, 2) => "a{}\"b\"None21"
        "%5d" % 1 !> unknown conversion %5
        "%s" % (1, 2) !> too many arguments
        "%s %s" % 1 !> not enough arguments
        "{:>3}".format(1) !> format spec features not supported
        "{}{0}".format(1) !> cannot switch
        "}".format() !> single '}'
        "#,
    );
}

#[test]
fn collections_keep_their_order() {
    check_expressions(
        r#"
        ([1, 2, 3][::-2], (1, 2, 3)[1:], [0] * 2 + [1], (1,)) => ([3, 1], (2, 3), [0, 0, 1], (1,))
        ([1, 2] < [1, 3], (1,) < (1, 0), {1: 2, 3: 4} == {3: 4, 1: 2}, [1] == (1,)) => (True, True, True, False)
        dict([("b", 1), ["a", 2]], b=3).items() => [("b", 3), ("a", 2)]
        (set([3, 1]) | set([2]), set([1, 2, 3]) & set([3, 1]), set([1, 2]) ^ set([2, 3])) => (set([3, 1, 2]), set([3, 1]), set([1, 3]))
        ([] in {1: 2}, 2 not in [1], 4 in range(0, 9, 2), "b" in "abc") => (False, True, True, True)
        (range(10)[::-3], list(range(5, 0, -2)), range(0) == range(3, 1)) => (range(9, -1, -3), [5, 3, 1], True)
        sorted(["bb", "a", "cc", "d"], key=len, reverse=True) => ["bb", "cc", "a", "d"]
        len(sorted([float("nan") if i % 3 else 1.0 * (i * 7 % 11) for i in range(99)])) => 99
        (max(1, 3, 2), min(["bb", "a"], key=len), any([0, 1]), all([1, 0])) => (3, "a", True, False)
        (zip([1, 2], range(9)), enumerate(["a"], 1), reversed((1, 2)), zip()) => ([(1, 0), (2, 1)], [(1, "a")], [2, 1], [])
        (dir(set()), hasattr([], "pop"), getattr(1, "x", 2), type(len)) => (["union"], True, 2, "builtin_function_or_method")
        (len, [].pop, lambda: 0) => (<built-in function len>, <built-in method pop of list value>, <function lambda>)
        {"a": 1, "a": 2} !> duplicate key: "a"
        {[]: 1} !> unhashable type: list
        {"a": 1}["b"] !> key "b" not in dict
        sorted([1, "a"]) !> not implemented
        [].apend !> list has no .apend field or method (did you mean .append?)
        fail("a", 1, sep="/") !> fail: a/1
        "#,
    );
}
