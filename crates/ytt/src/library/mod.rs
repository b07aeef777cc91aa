//! The modules that templates load as `@ytt:NAME`.

mod assert;
mod instance;
mod overlay;
mod pure;
mod structs;

use bowline_starlark::{Result, Value, spend};

use crate::convert::{to_node, to_plain, to_struct};
use crate::error::fail;
use crate::node::{Item, Node};
use crate::structure::{function, module};
use crate::workspace::Place;

/// The value that the module binds to its name, for the file at `place`.
pub(crate) fn load(name: &str, place: &Place) -> Result<Value> {
    let builder = place.scope.library.workspace.builder.clone();
    Ok(match name {
        "assert" => assert::members(builder),
        "data" => data(place)?,
        "library" => instance::members(place.clone()),
        "module" => structs::module_members(),
        "overlay" => overlay::members(),
        "struct" => structs::members(),
        "template" => {
            module(name, [function("template.replace", move |_, args| builder.replace(&args.exactly::<1>()?[0]))])
        }
        "yaml" => module(
            name,
            [
                function("yaml.encode", |_, args| Ok(encode(&args.exactly::<1>()?[0])?.into())),
                function("yaml.decode", |_, args| decode(args.exactly::<1>()?[0].expect_str()?)),
            ],
        ),
        _ => pure::data_module(name).ok_or_else(|| format!("there is no module @ytt:{name}"))?,
    })
}

fn data(place: &Place) -> Result<Value> {
    let (for_list, for_read) = (place.clone(), place.clone());
    let list = function("data.list", move |_, args| match args.bind([], ["path"])? {
        ([], [Some(path)]) => Ok(for_list.list(&path.expect_str()?.to_text())?.into()),
        ([], [None]) => Ok(for_list.list("")?.into()),
    });
    let read = function("data.read", move |_, args| {
        let content = for_read.read(&args.exactly::<1>()?[0].expect_str()?.to_text())?;
        spend(content.len() / 64)?;
        Ok(Value::bytes(&content))
    });
    Ok(module("data", [list, read, ("values", to_struct(&place.scope.values)?)]))
}

fn encode(value: &Value) -> Result<String> {
    match to_node(value)? {
        Node::Documents(documents) => crate::yaml::write_stream(&documents),
        node => crate::yaml::write_stream(&[Item::new(node, None)]),
    }
}

fn decode(text: &[u8]) -> Result<Value> {
    // The line in the text goes in the message, so that the error is placed at the call.
    let parsed = crate::yaml::read(&"the text".into(), text, false).or_else(|error| match error.frames().first() {
        Some(frame) => fail(format!("line {} of the text: {error}", frame.line)),
        None => Err(error),
    })?;
    match parsed.documents.as_slice() {
        [document] => to_plain(&document.value),
        documents => fail(format!("the text must have one document, but it has {}", documents.len())),
    }
}
