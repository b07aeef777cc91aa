//! Kluctl's filters, and those of Jinja2 that minijinja lacks or has otherwise.

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, State, Value, filters};
use sha2::{Digest, Sha256};

use super::call::{Arguments, Parameter, bind, defined, failure, pairs, reserve, split_keywords, text_of};
use super::collections::{self, dict, entries, items, make_mutable};
use super::{json, methods, slug, yaml};

/// It checks what a loop is given.
pub(super) const ITERABLE: &str = "__iterable";

type Filter = fn(&mut State, &[Value]) -> Result<Value, Error>;

pub(super) fn add_to(environment: &mut Environment<'_>) {
    let filters: [(&str, Filter); 23] = [
        ("b64decode", b64decode),
        ("b64encode", b64encode),
        ("center", center),
        ("d", default),
        ("default", default),
        ("e", escape),
        ("escape", escape),
        ("float", float),
        ("from_yaml", yaml::from_yaml),
        ("indent", indent),
        ("int", int),
        ("join", join),
        ("list", list),
        ("sha256", sha256),
        ("slugify", slug::slugify),
        ("string", string),
        ("title", title),
        ("to_json", json::to_json),
        ("to_yaml", yaml::to_yaml),
        ("tojson", json::to_html_safe_json),
        ("truncate", truncate),
        ("urlencode", urlencode),
        ("wordcount", wordcount),
    ];
    for (name, filter) in filters {
        environment.add_filter(name, move |state: &mut State, all: Arguments| filter(state, &all.into_values()));
    }
    let by_keyword: [(_, _, &[_]); 6] = [
        ("dictsort", Value::from_function(filters::dictsort), &["case_sensitive", "by", "reverse"]),
        ("max", Value::from_function(filters::max), &["case_sensitive", "attribute"]),
        ("min", Value::from_function(filters::min), &["case_sensitive", "attribute"]),
        ("sort", Value::from_function(filters::sort), &["reverse", "case_sensitive", "attribute"]),
        ("unique", Value::from_function(filters::unique), &["case_sensitive", "attribute"]),
        (
            "wordwrap",
            Value::from_function(minijinja_contrib::filters::wordwrap),
            &["width", "break_long_words", "wrapstring", "break_on_hyphens"],
        ),
    ];
    for (name, filter, keywords) in by_keyword {
        environment.add_filter(name, move |state: &mut State, value: &Value, rest: Arguments| {
            let arguments = [defined(state, value)?.clone(), as_keywords(keywords, &rest.into_values())?];
            let result = filter.call(state, &arguments)?;
            if matches!(name, "dictsort" | "sort") { make_mutable(state, &result) } else { Ok(result) }
        });
    }
    let generators = [
        ("map", Value::from_function(filters::map)),
        ("reject", Value::from_function(filters::reject)),
        ("rejectattr", Value::from_function(filters::rejectattr)),
        ("select", Value::from_function(filters::select)),
        ("selectattr", Value::from_function(filters::selectattr)),
    ];
    for (name, filter) in generators {
        // In Python these have no length, and are true even when they are empty.
        environment.add_filter(name, move |state: &mut State, all: Arguments| {
            let found = filter.call(state, &all.into_values())?;
            Ok(Value::make_iterable(move || found.try_iter().into_iter().flatten().chain(std::iter::from_fn(|| None))))
        });
    }
    environment.add_filter(ITERABLE, |value: &Value| match value.is_none() {
        true => Err(failure("the loop is given None, which has no items")),
        false => Ok(value.clone()),
    });
    environment.remove_filter("pprint");
    environment.add_filter("filesizeformat", minijinja_contrib::filters::filesizeformat);
    environment.add_filter("striptags", minijinja_contrib::filters::striptags);
    environment.add_test("sequence", |value: &Value| {
        matches!(value.kind(), ValueKind::Seq | ValueKind::String | ValueKind::Map)
    });
    environment.add_test("iterable", |value: &Value| !value.is_none() && value.try_iter().is_ok());
    environment.add_function("dict", |state: &mut State, all: Arguments| dict(entries(state, &all.into_values())?));
    environment.add_function("cycler", |all: Arguments| minijinja_contrib::globals::cycler(all.into_values()));
    environment.add_function("joiner", minijinja_contrib::globals::joiner);
    environment.remove_global("debug");
}

/// minijinja takes by keyword alone what Jinja2 also takes by position.
fn as_keywords(names: &[&str], arguments: &[Value]) -> Result<Value, Error> {
    let (positional, keywords) = split_keywords(arguments);
    if positional.len() > names.len() {
        return Err(minijinja::ErrorKind::TooManyArguments.into());
    }
    let named = names.iter().map(|name| name.to_string()).zip(positional.iter().cloned());
    Ok(named.chain(keywords.into_iter().map(|(key, value)| (key.to_string(), value))).collect::<Kwargs>().into())
}

fn b64encode(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text] = bind(state, "b64encode", ["input"], arguments)?;
    Ok(STANDARD.encode(text.text()?).into())
}

/// Python passes over characters that are not of the alphabet.
fn b64decode(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text] = bind(state, "b64decode", ["input"], arguments)?;
    let text = text.text()?.replace(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c), "");
    let bytes =
        STANDARD_PAD_INDIFFERENT.decode(text).map_err(|_| failure("b64decode is given text that is not base64"))?;
    String::from_utf8(bytes).map(Value::from).map_err(|_| failure("what b64decode decoded is not UTF-8"))
}

fn sha256(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text, length] = bind(state, "sha256", ["input", "digest_len"], arguments)?;
    digest(text.text()?, &length)
}

pub(super) fn digest(text: &str, length: &Parameter) -> Result<Value, Error> {
    let mut digest = hex::encode(Sha256::digest(text));
    digest.truncate(length.size_or(usize::MAX)?);
    Ok(digest.into())
}

fn default(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let (value, rest) = arguments.split_first().ok_or_else(|| failure("default needs a value"))?;
    let renamed = rest.first().filter(|first| first.is_undefined()).map(|first| (first, &rest[1..]));
    let (fallback, if_false) = match renamed {
        Some((undefined, rest)) => (undefined.clone(), bind(state, "default", ["boolean"], rest)?[0].flag_or(false)),
        None => {
            let [fallback, if_false] = bind(state, "default", ["default_value", "boolean"], rest)?;
            (fallback.value().cloned().unwrap_or_else(|_| "".into()), if_false.flag_or(false))
        }
    };
    Ok(if value.is_undefined() || (if_false && !value.is_true()) { fallback } else { value.clone() })
}

fn list(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "list", ["input"], arguments)?;
    collections::list(items(state, value.value()?)?)
}

/// What is not a number gives the default.
fn int(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value, default, base] = bind(state, "int", ["input", "default", "base"], arguments)?;
    let arguments = [trimmed(value.value()?), default.value().cloned().unwrap_or(0.into()), base.or_none()];
    Value::from_function(filters::int).call(state, &arguments)
}

fn float(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value, default] = bind(state, "float", ["input", "default"], arguments)?;
    Value::from_function(filters::float)
        .call(state, &[trimmed(value.value()?), default.value().cloned().unwrap_or(0.0.into())])
}

fn trimmed(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| text.trim().into())
}

fn join(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [all, separator, attribute] = bind(state, "join", ["input", "d", "attribute"], arguments)?;
    let separator = separator.optional().map(text_of).unwrap_or_default();
    let path = attribute.optional().map(text_of);
    let mut parts = Vec::new();
    for mut item in items(state, all.value()?)? {
        for key in path.iter().flat_map(|path| path.split('.')) {
            item = item.get_item(&key.parse::<i64>().map_or_else(|_| key.into(), Value::from))?;
        }
        let part = text_of(defined(state, &item)?);
        reserve(state, part.len() + separator.len())?;
        parts.push(part);
    }
    Ok(parts.join(&separator).into())
}

fn escape(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "escape", ["input"], arguments)?;
    let value = value.value()?;
    let escapes = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")];
    let needed = escapes.iter().filter(|_| !value.is_safe());
    Ok(Value::from_safe_string(needed.fold(text_of(value), |text, (from, to)| text.replace(*from, to))))
}

fn urlencode(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "urlencode", ["input"], arguments)?;
    let value = value.value()?;
    let quote = |state: &mut State, value: &Value| {
        Value::from_function(filters::urlencode).call(state, &[text_of(value).into()])
    };
    let fields = match value.kind() {
        ValueKind::Map => pairs(value),
        ValueKind::Seq | ValueKind::Iterable => entries(state, std::slice::from_ref(value))?,
        _ => return quote(state, value),
    };
    let mut encode = |value| quote(state, value).map(|text| text.to_string().replace('/', "%2F").replace("%20", "+"));
    let fields = fields.iter().map(|(key, value)| Ok(format!("{}={}", encode(key)?, encode(value)?)));
    Ok(fields.collect::<Result<Vec<_>, Error>>()?.join("&").into())
}

fn string(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "string", ["input"], arguments)?;
    Ok(text_of(value.value()?).into())
}

fn title(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "title", ["input"], arguments)?;
    Ok(filters::title(text_of(value.value()?).into()).into())
}

fn center(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value, width] = bind(state, "center", ["input", "width"], arguments)?;
    methods::pad(state, &text_of(value.value()?), "center", width.size_or(80)?, " ").map(Value::from)
}

fn wordcount(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "wordcount", ["input"], arguments)?;
    let text = text_of(value.value()?);
    Ok(text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).count().into())
}

fn indent(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text, width, first, blank] = bind(state, "indent", ["input", "width", "first", "blank"], arguments)?;
    let margin = match width.text() {
        Ok(margin) => margin.to_owned(),
        Err(_) => methods::pad(state, "", "ljust", width.size_or(4)?, " ")?,
    };
    let text = text.text()?.replace("\r\n", "\n").replace('\r', "\n");
    reserve(state, margin.len().saturating_mul(text.matches('\n').count()))?;
    let indented = |(number, line): (usize, &str)| {
        let is_indented = if number == 0 { first.flag_or(false) } else { blank.flag_or(false) || !line.is_empty() };
        [if is_indented { &margin } else { "" }, line].concat()
    };
    Ok(text.split('\n').enumerate().map(indented).collect::<Vec<_>>().join("\n").into())
}

fn truncate(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [text, length, within_words, end, leeway] =
        bind(state, "truncate", ["input", "length", "killwords", "end", "leeway"], arguments)?;
    let (text, length, end) = (text.text()?, length.size_or(255)?, end.text_or("...")?);
    let room =
        length.checked_sub(end.chars().count()).ok_or_else(|| failure("truncate's length is less than its end"))?;
    if text.chars().count() <= length.saturating_add(leeway.size_or(5)?) {
        return Ok(text.into());
    }
    let start: String = text.chars().take(room).collect();
    let words = start.rsplit_once(' ').filter(|_| !within_words.flag_or(false));
    Ok([words.map_or(&*start, |(words, _)| words), end].concat().into())
}
