//! `@ytt:url`.

use std::collections::BTreeMap;
use std::rc::Rc;

use bowline_gostd::text::cut;
use bowline_gostd::url::{Url, User, escape_query, escape_segment, unescape, unescape_query};
use bowline_starlark::{Args, Buffer, Dict, Held, Result, Str, Thread, Value, spend};

use super::{Parsed, getter, string, unary};
use crate::convert::to_node;
use crate::node::Node;
use crate::structure::function;

pub(super) fn module() -> Value {
    let members = [
        unary("url.path_segment_encode", |text| string(&escape_segment(text))),
        unary("url.path_segment_decode", |text| string(&unescape(text)?)),
        unary("url.query_param_value_encode", |text| string(&escape_query(text))),
        unary("url.query_param_value_decode", |text| string(&unescape_query(text)?)),
        function("url.query_params_encode", encode_query),
        unary("url.query_params_decode", decode_query),
        // The text may hold a password, so the error does not repeat it.
        unary("url.parse", |text| parsed(Url::parse(text)?)),
    ];
    crate::structure::module("url", members)
}

fn encode_query(_: &mut Thread, args: Args) -> Result<Value> {
    const WANTED: &str = "want a map from strings to lists of strings";
    let [value] = args.exactly()?;
    let Node::Map(items) = to_node(&value)? else { return Err(WANTED.into()) };
    let parameters = items.iter().map(|item| match (&item.key, &item.value) {
        (Node::Str(name), Node::Array(values)) => Ok((name, values)),
        _ => Err(WANTED),
    });
    let (mut out, mut separator) = (Buffer::default(), "");
    for (name, values) in parameters.collect::<Result<BTreeMap<_, _>, _>>()? {
        for value in values.iter() {
            let Node::Str(value) = &value.value else { return Err(WANTED.into()) };
            spend((name.len() + value.len()) / 8)?;
            out.push([separator.as_bytes(), &escape_query(name), b"=", &escape_query(value)].concat())?;
            separator = "&";
        }
    }
    Ok(out.into())
}

fn decode_query(text: &Str) -> Result<Value> {
    let (mut parameters, mut held) = (BTreeMap::<_, Vec<_>>::new(), Held::default());
    for pair in text.split(|byte| b"&;".contains(byte)).filter(|pair| !pair.is_empty()) {
        held.add(8 * size_of::<Value>());
        spend(4)?;
        let (name, value) = cut(pair, b'=');
        let value = Value::bytes(&unescape_query(value.unwrap_or_default())?);
        parameters.entry(unescape_query(name)?).or_default().push(value);
    }
    let dict = Dict::new();
    parameters.into_iter().try_for_each(|(name, values)| dict.insert(Value::bytes(&name), values.into()))?;
    Ok(dict.into())
}

/// A method that gives a string which is made already.
fn constant(path: &'static str, text: &[u8]) -> Result<(&'static str, Value)> {
    let value = string(text)?;
    Ok(getter(path, move || Ok(value.clone())))
}

fn parsed(mut url: Url) -> Result<Value> {
    let text = url.to_bytes();
    spend(text.len() / 8)?;
    let (string, hostname) = (constant("url.value.string", &text)?, constant("url.value.hostname", url.hostname())?);
    let user = url.user.take().as_ref().map_or(Ok(Value::None), user)?;
    let bare = Rc::new((url, Held::new(size_of::<Url>() + 2 * text.len())));
    let without_user = getter("url.value.without_user", move || parsed(bare.0.clone()));
    Ok(Parsed::value("@ytt:url.value", [("user", user), without_user, string, hostname]))
}

fn user(user: &User) -> Result<Value> {
    let fields = [
        ("name", Value::bytes(&user.name)),
        ("password", user.password.as_deref().map_or(Value::None, Value::bytes)),
        constant("url.user.string", &user.to_bytes())?,
    ];
    Ok(Parsed::value("@ytt:url.user", fields))
}
