//! Kluctl's global functions.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::{Diagnostic, Position, TreePath};
use minijinja::value::{ValueKind, merge_maps};
use minijinja::{Environment, Error, State, Value};

use super::call::{Arguments, bind, describe, failure, pairs, split_keywords, text_of};
use super::collections::{Dict, dict, items, list};
use super::link::Link;
use super::rewrite::rewrite;
use super::variables::CONTEXT;
use super::{INLINE, filters, json, normalized};
use crate::source::found;
use crate::{FieldPath, JsonPath, Key, images};

/// They hide variables of the same name.
pub(super) const GLOBALS: [&str; 12] = [
    "debug_print",
    "get_var",
    "images",
    "load_base64",
    "load_latest_git_commit",
    "load_sha256",
    "load_template",
    "merge_dict",
    "raise",
    "render",
    "time",
    "update_dict",
];

/// How deep `render`, `load_template` and `load_sha256` may nest.
const MAX_NESTING: usize = 20;
const NESTING: &str = "__nesting";
/// It is set while a file is rendered for its digest, so that a file can hold its own.
const HASHING: &str = "__calc_sha256__";

type Function = fn(&mut State, &Link, &[Value]) -> Result<Value, Error>;

pub(super) fn add_to(environment: &mut Environment<'_>, link: &Link) {
    let linked = |function: Function| {
        let link = link.clone();
        move |state: &mut State, all: Arguments| function(state, &link, &all.into_values())
    };
    let functions: [(&str, Function); 10] = [
        ("debug_print", debug_print),
        ("get_var", get_var),
        ("load_base64", load_base64),
        ("load_latest_git_commit", load_latest_git_commit),
        ("load_sha256", load_sha256),
        ("load_template", load_template),
        ("merge_dict", merge_dict),
        ("raise", raise),
        ("render", render),
        ("update_dict", update_dict),
    ];
    functions.into_iter().for_each(|(name, function)| environment.add_function(name, linked(function)));
    environment.add_filter("render", linked(render));
    environment.add_filter("random", linked(random));
    environment.add_global("images", Value::from_pairs([("get_image", Value::from_function(linked(get_image)))]));
}

fn get_image(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [image] = bind(state, "get_image", ["image"], arguments)?;
    Ok(images::placeholder(image.text()?).into())
}

fn raise(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [message] = bind(state, "raise", ["msg"], arguments)?;
    Err(failure(text_of(message.value()?)))
}

fn debug_print(state: &mut State, link: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [message] = bind(state, "debug_print", ["msg"], arguments)?;
    let at = (state.name() != INLINE).then(|| Position::whole_file(link.label(state.name())));
    let note = Diagnostic::new(format!("debug_print: {}", text_of(message.value()?))).at(at);
    link.tell(|jinja| jinja.note(note));
    Ok("".into())
}

fn random(state: &mut State, link: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [choices] = bind(state, "random", ["input"], arguments)?;
    link.tell(|jinja| jinja.is_volatile.set(true));
    Ok(fastrand::choice(items(state, choices.value()?)?).unwrap_or_default())
}

fn get_var(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [paths, default] = bind(state, "get_var", ["path", "default"], arguments)?;
    let paths = if paths.text().is_ok() { vec![paths.or_none()] } else { items(state, paths.value()?)? };
    for path in paths {
        let path = JsonPath::parse(&path.to_string()).map_err(|error| failure(error.message))?;
        if let Some(value) = look_up(state, &path)? {
            return Ok(value);
        }
    }
    Ok(default.or_none())
}

fn look_up(state: &mut State, path: &JsonPath) -> Result<Option<Value>, Error> {
    let name = path.first_field().ok_or_else(|| failure(format!("the path {path} does not start with a variable")))?;
    let Some(variable) = state.lookup(name) else { return Ok(None) };
    let root = Value::from_pairs([(name, variable)]);
    let follow = |keys: &[Key]| {
        let key = |key: &Key| match key {
            Key::Field(name) => Value::from(name),
            Key::Index(index) => Value::from(*index),
        };
        keys.iter()
            .try_fold(root.clone(), |value, next| value.get_item(&key(next)).ok().filter(|it| !it.is_undefined()))
    };
    if let Some(FieldPath(keys)) = path.as_field_path() {
        return Ok(follow(&keys));
    }
    let text = json::to_json(state, std::slice::from_ref(&root))?.to_string();
    match &path.locate(&serde_json::from_str(&text).map_err(|error| failure(error.to_string()))?)[..] {
        [] => Ok(None),
        [FieldPath(keys)] => Ok(follow(keys)),
        _ => Err(failure(format!("the path {path} matches more than one value"))),
    }
}

fn merge_dict(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [earlier, later, copies] = bind(state, "merge_dict", ["a", "b", "clone"], arguments)?;
    let merged = if copies.flag_or(true) { copy(state, earlier.value()?)? } else { earlier.value()?.clone() };
    merge(state, &merged, later.value()?)?;
    Ok(merged)
}

fn update_dict(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [earlier, later] = bind(state, "update_dict", ["a", "b"], arguments)?;
    merge(state, earlier.value()?, later.value()?).map(|()| "".into())
}

fn copy(state: &mut State, value: &Value) -> Result<Value, Error> {
    state.consume_fuel(1)?;
    if value.downcast_object_ref::<Dict>().is_some() {
        dict(
            pairs(value)
                .into_iter()
                .map(|(key, value)| Ok((key, copy(state, &value)?)))
                .collect::<Result<Vec<_>, Error>>()?,
        )
    } else if value.kind() == ValueKind::Seq && !value.is_tuple() {
        list(items(state, value)?.iter().map(|item| copy(state, item)).collect::<Result<Vec<_>, _>>()?)
    } else {
        Ok(value.clone())
    }
}

fn merge(state: &State, earlier: &Value, later: &Value) -> Result<(), Error> {
    let is_dict = |value: &Value| value.downcast_object_ref::<Dict>().is_some();
    let Some(target) =
        earlier.downcast_object_ref::<Dict>().filter(|_| later.kind() == ValueKind::Map || later.is_none())
    else {
        return Err(failure(format!("only dicts can be merged, not {} and {}", describe(earlier), describe(later))));
    };
    pairs(later).into_iter().try_for_each(|(key, value)| {
        state.consume_fuel(1)?;
        match target.get(&key) {
            Some(present) if is_dict(&present) && is_dict(&value) => merge(state, &present, &value),
            _ => target.set(key, value),
        }
    })
}

/// What the running template sees, and `additions`.
fn context(state: &mut State, additions: Vec<(Value, Value)>) -> Result<Value, Error> {
    let nesting = state.lookup(NESTING).and_then(|nesting| nesting.as_usize()).unwrap_or(0) + 1;
    if nesting > MAX_NESTING {
        let message = format!("render and load_template nest deeper than the limit of {MAX_NESTING}; look for a cycle");
        return Err(failure(message));
    }
    let locals =
        state.known_variables().into_iter().filter_map(|name| Some((Value::from(&name), state.lookup(&name)?)));
    let mut locals: Vec<_> = locals.collect();
    for (name, value) in additions {
        let present = name.as_str().and_then(|name| state.lookup(name));
        let value = match present.filter(|present| present.kind() == ValueKind::Map && value.kind() == ValueKind::Map) {
            Some(present) => copy(state, &present).and_then(|merged| merge(state, &merged, &value).map(|()| merged))?,
            None => value,
        };
        locals.push((name, value));
    }
    locals.push((NESTING.into(), nesting.into()));
    Ok(merge_maps([state.lookup(CONTEXT).unwrap_or_default(), Value::from_pairs(locals)]))
}

/// Runs another template, at the cost of this one.
fn run(state: &State, template: &minijinja::Template<'_, '_>, context: Value) -> Result<Value, Error> {
    let rendered = template.render_captured(context)?;
    state.consume_fuel(rendered.state().fuel_levels().unwrap_or_default().0)?;
    Ok(rendered.into_output().into())
}

fn render(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [text] = bind(state, "render", ["string"], arguments)?;
    let context = context(state, Vec::new())?;
    let rendered = rewrite(INLINE, &normalized(text.text()?))
        .and_then(|source| run(state, &state.env().template_from_named_str(INLINE, &source)?, context));
    rendered.map_err(|error| failure("in render").with_source(error))
}

fn load(state: &mut State, name: &str, additions: Vec<(Value, Value)>) -> Result<Value, Error> {
    let context = context(state, additions)?;
    let template = state.get_template(name).map_err(|error| match error.kind() {
        minijinja::ErrorKind::TemplateNotFound => not_found(name),
        _ => error,
    })?;
    run(state, &template, context)
}

fn not_found(name: &str) -> Error {
    failure(format!("the file {name} is not in this directory, nor in that of an including project"))
}

fn load_template(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let (positional, keywords) = split_keywords(arguments);
    let [path] = bind(state, "load_template", ["path"], positional)?;
    load(state, path.text()?, keywords)
}

fn load_sha256(state: &mut State, _: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [path, length] = bind(state, "load_sha256", ["path", "digest_len"], arguments)?;
    if state.lookup(HASHING).is_some() {
        return Ok("__self_sha256__".into());
    }
    filters::digest(&load(state, path.text()?, vec![(HASHING.into(), true.into())])?.to_string(), &length)
}

/// Kluctl looks along the search path even for a name that starts with `./`.
fn find_file(state: &State, link: &Link, name: &str) -> Result<TreePath, Error> {
    link.find(name, INLINE).or_else(|| link.find(name, state.name())).ok_or_else(|| not_found(name))
}

fn load_base64(state: &mut State, link: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [path, width] = bind(state, "load_base64", ["path", "width"], arguments)?;
    let text = STANDARD.encode(link.read(find_file(state, link, path.text()?)?)?);
    let width = Some(width.size_or(0)?).filter(|width| *width > 0).unwrap_or(usize::MAX);
    Ok(text.as_bytes().chunks(width).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n").into())
}

fn load_latest_git_commit(state: &mut State, link: &Link, arguments: &[Value]) -> Result<Value, Error> {
    let [path, length] = bind(state, "load_latest_git_commit", ["path", "sha_len"], arguments)?;
    let file = find_file(state, link, path.text()?)?;
    let commit = link.ask(move |jinja, scope| {
        let failure = format!("load_latest_git_commit cannot find a commit of {}", scope.source.label(&file));
        match scope.source.remote() {
            Some(_) => Err(Diagnostic::new(format!("{failure}: it was fetched without its history"))),
            None => found(jinja.host.last_commit(&file), &failure),
        }
    })?;
    let length = Some(length.size_or(0)?).filter(|length| *length > 0).unwrap_or(usize::MAX);
    Ok(commit.chars().take(length).collect::<String>().into())
}
