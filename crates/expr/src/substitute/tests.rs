use super::*;

fn variables() -> BTreeMap<String, String> {
    let pairs = [
        ("host", "api.eu.Example.test"),
        ("path", "/srv/www/7"),
        ("empty", ""),
        ("word", "élan"),
        ("back", "-4"),
        ("raw", "${host}$$"),
    ];
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

#[test]
fn every_form_expands() {
    for (text, expected) in [
        ("https://${host}${path}${empty}", "https://api.eu.Example.test/srv/www/7"),
        ("$host $1 $ $(date) $$ $${host} $$${back} $", "$host $1 $ $(date) $ ${host} $-4 $"),
        ("${raw}", "${host}$$"),
        ("${#word} ${word^} ${word^^} ${host,,} ${word,}", "5 Élan ÉLAN api.eu.example.test élan"),
        ("${no=a} ${no:=b} ${no:-c} ${no:+d} ${no:?e} ${empty:=f} ${back:=g} <${no:=}>", "a b c d e f -4 <>"),
        ("${no:=x${back}y${no:=${word^}}}", "x-4yÉlan"),
        ("${host:15} ${host:4:2} ${host:15:99} <${host:99}> ${host:${back}} ${word:x}", "test eu test <> test élan"),
        ("${host#*.} ${host##*.} ${host%.*} ${host%%.*}", "eu.Example.test test api.eu.Example api"),
        ("${path#*/} ${path##*/} ${word#?} ${word#*} ${word#x*}", "srv/www/7 7 lan lan élan"),
        (
            r"${host#[a-c][^a-c]} ${host#[a} ${raw#\$} ${path%[0-9]}",
            "i.eu.Example.test api.eu.Example.test {host}$$ /srv/www/7",
        ),
        ("${host/./-} ${host//./-} ${host//./}", "api-eu.Example.test api-eu-Example-test apieuExampletest"),
        ("${word/#é/e} ${word/%an/} ${word/%an/f} ${word/#an/f}", "elan élan élf élan"),
        (r"${path//\//\\} ${path/www/${word}} ${path/7/$$}", r"\srv\www\7 /srv/élan/7 /srv/www/$"),
    ] {
        assert_eq!(substitute(text, &variables()).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn every_unset_name_is_reported() {
    let error = substitute("${b} ${1} ${host:=${a}} ${#c} ${b^} ${fine:=} $bare $${escaped}", &variables());
    assert_eq!(error.unwrap_err().to_string(), "variables are not set: 1, a, b, c");
}

#[test]
fn malformed_expressions_are_quoted() {
    for text in [
        "${}",
        "${host",
        "${host-x}",
        "${a.b}",
        "${a[0]}",
        "${host#}",
        "${host/a}",
        "${word:1}",
        "${host:1:-1}",
        "${a:=b",
    ] {
        let error = substitute(&format!("before {text}"), &variables()).unwrap_err();
        assert!(matches!(&error, SubstituteError::Malformed { excerpt, .. } if excerpt == text), "{text}: {error}");
    }
}

#[test]
fn depth_and_size_are_bounded() {
    let nested = "${a:=".repeat(100_000);
    assert!(substitute(&nested, &variables()).unwrap_err().to_string().contains("nest too deeply"));
    let large = BTreeMap::from([("a".to_owned(), "x".repeat(1 << 16))]);
    for text in ["${a}".repeat(300), "${a//x/${a}}".to_owned(), "${a#${a}}".to_owned()] {
        assert_eq!(substitute(&text, &large), Err(SubstituteError::TooLarge));
    }
}

#[test]
fn escaping_protects_any_text_and_no_text_panics() {
    let pieces = ["${", "}", "$", "word", "back", ":", "=", "#", "%", "/", "\\", "*", "[", "]", "-", "^", "é", "1"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let body: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let text = format!("${{word{body}}}");
        assert_ne!(substitute(&text, &variables()), Err(SubstituteError::TooLarge), "{text}");
        assert_eq!(substitute(&text.replace('$', "$$"), &variables()), Ok(text));
    }
}

#[test]
fn names_are_ascii_identifiers() {
    assert!(["a", "_", "A_1"].into_iter().all(is_variable_name));
    assert!(!["", "1a", "a-b", "ca.crt", "é"].into_iter().any(is_variable_name));
}
