use crate::{File, Request, render};

/// Each line is `EXPRESSION => REPR`, or `EXPRESSION !> PART OF THE ERROR`.
fn check(module: &str, table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (expression, wanted) = line.split_once(" => ").or(line.split_once(" !> ")).unwrap();
        let text = format!("load('@ytt:{module}', '{module}')\nprint(repr({expression}))");
        match render(&Request { files: vec![File::new("a.star", text)], ..Request::default() }) {
            Ok(output) => assert_eq!(format!("{expression} => {}", output.printed.concat()), line),
            Err(error) => assert!(line.contains(" !> ") && error.to_string().contains(wanted), "{line}: {error}"),
        }
    }
}

#[test]
fn base64_has_its_variants_and_keeps_any_bytes() {
    check(
        "base64",
        r#"
        [base64.encode("\xfb\xff"), base64.encode("\xfb\xff", url=True, raw=True)] => ["+/8=", "-_8"]
        [base64.decode("+/\n8="), base64.decode("YR=="), base64.decode("YQ", raw=True)] => ["\xfb\xff", "a", "a"]
        base64.decode("YR==", strict=True) !> illegal base64 data
        base64.decode("YQ") !> illegal base64 data
        base64.encode(1) !> base64.encode: got int, want string
        "#,
    );
}

#[test]
fn sums_are_hexadecimal() {
    check("md5", r#"md5.sum("abc") => "900150983cd24fb0d6963f7d28e17f72""#);
    check("sha256", r#"sha256.sum("abc") => "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad""#);
}

#[test]
fn regular_expressions_are_gos() {
    check(
        "regexp",
        r#"
        [regexp.match(r"^\w+$", "é"), regexp.match("a{", "xa{")] => [False, True]
        regexp.replace("(?P<k>a)(b)", "ab ab", "$2${k}$1x$$") => "ba$ ba$"
        regexp.replace("x*", "axb", "-") => "-a-b-"
        regexp.replace("[0-9]+", "a1b22", lambda n: str(int(n) * 2)) => "a2b44"
        regexp.replace("a", "a", lambda n: 1) !> got int, want string
        regexp.match("(?=a)", "") !> error parsing regexp
        regexp.replace("", "x" * 9999, "y" * 9999) !> limit
        "#,
    );
}

#[test]
fn json_sorts_keys_and_reads_floats() {
    check(
        "json",
        r#"
        json.encode({"b": [1, 2.5, None], "a": "<"}) => "{\"a\":\"\\u003c\",\"b\":[1,2.5,null]}"
        json.encode({"a": ["<"], "b": []}, indent=1, escape_html=False) => "{\n \"a\": [\n  \"<\"\n ],\n \"b\": []\n}"
        json.decode('{"b": 10000000, "a": [true, "\\u00e9"]}') => {"a": [True, "é"], "b": 1e+07}
        json.decode("[1,]") !> invalid character ']'
        json.decode("[" * 99999) !> too deep
        json.encode(1, indent=9) !> between 0 and 8
        "#,
    );
}

#[test]
fn toml_puts_tables_last() {
    check(
        "toml",
        r#"
        toml.encode({"a": {"b": {"c": 1.0}}, "n": None, "z y": ["é"]}) => "\"z y\" = [\"é\"]\n\n[a]\n  [a.b]\n    c = 1.0\n"
        toml.encode({"t": [{"a": 1}, {}]}, indent=4) => "[[t]]\n    a = 1\n\n[[t]]\n"
        toml.decode("b = 1\n[[a]]\nx = 1.5") => {"a": [{"x": 1.5}], "b": 1}
        toml.decode("a = 2020-01-01") !> in quotes
        toml.decode("a = 1\na = 2") !> line 2
        toml.encode({"a": [None]}) !> nil element
        "#,
    );
}

#[test]
fn urls_keep_what_was_written() {
    check(
        "url",
        r#"
        [url.path_segment_encode("a b/c&d"), url.query_param_value_encode("a b/c&d")] => ["a%20b%2Fc&d", "a+b%2Fc%26d"]
        [url.path_segment_decode("a+%2F"), url.query_param_value_decode("a+%2F")] => ["a+/", "a /"]
        url.query_params_encode({"b": ["1", " "], "a": ["x"], "c": []}) => "a=x&b=1&b=+"
        url.query_params_decode("b=1;a&b=%20") => {"a": [""], "b": ["1", " "]}
        url.parse("HTTP://u:p%40@[::1]:80/a%2Fb?#f g").without_user().string() => "http://[::1]:80/a%2Fb?#f%20g"
        [(u.hostname(), u.user.name, u.user.password) for u in [url.parse("//u:p%40@[::1]:80")]] => [("::1", "u", "p@")]
        [url.parse("file:/a").string(), url.parse("a").user, type(url.parse(""))] => ["file:/a", None, "@ytt:url.value"]
        url.parse("http://a:b/") !> invalid port
        url.path_segment_decode("%z") !> invalid URL escape
        "#,
    );
}

#[test]
fn addresses_are_canonical() {
    check(
        "ip",
        r#"
        [it.string() for it in ip.parse_cidr("10.1.2.3/12")] => ["10.1.2.3", "10.0.0.0/12"]
        [ip.parse_cidr(it)[1].string() for it in ("2001:DB8:0::1/0", "::ffff:1.2.3.4/120")] => ["::/0", "1.2.3.0/24"]
        [ip.parse_addr("::ffff:1.2.3.4").is_ipv4(), ip.parse_cidr("::1/64")[1].addr().is_ipv6()] => [True, True]
        ip.parse_addr("01.2.3.4") !> invalid IP address: 01.2.3.4
        ip.parse_cidr("1.2.3.4/33") !> invalid CIDR address
        "#,
    );
}

#[test]
fn math_gives_floats_but_for_ceil_and_floor() {
    check(
        "math",
        r#"
        [math.ceil(1.1), math.floor(-1e20), type(math.floor(2.5)), type(math.round(2.5))] => [2, -100000000000000000000, "int", "float"]
        [math.pow(2, 10), math.log(8, 2), math.mod(-7, 4), math.remainder(7, 4), math.gamma(5)] => [1024, 3, -3, -1, 24]
        [math.degrees(math.pi), math.sqrt(-1), math.round(-2.5)] => [180, NaN, -3]
        math.sin("1") !> got string, want float or int
        "#,
    );
}

#[test]
fn a_later_version_is_refused() {
    check(
        "version",
        r#"
        version.require_at_least("0.49.0+build") => None
        version.require_at_least("1.0.0") !> does not meet the minimum required version '1.0.0'
        version.require_at_least("0.40") !> must be a valid semver
        "#,
    );
}
