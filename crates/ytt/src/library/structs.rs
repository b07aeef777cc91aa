//! `@ytt:struct` and `@ytt:module`

use bowline_starlark::{Args, Result, Value};

use crate::convert::{to_node, to_plain, to_struct};
use crate::error::fail;
use crate::structure::{Module, Struct, function, module};

pub(super) fn members() -> Value {
    let members = [
        function("struct.make", |_, Args { positional, named }| match positional.is_empty() {
            true => Ok(Struct::value(named)),
            false => fail("it takes only keyword arguments"),
        }),
        function("struct.make_and_bind", |_, Args { positional, named }| {
            let receiver = Args::new(positional).exactly::<1>()?;
            let bind_function = |value: Value| if value.is_callable() { bind(value, receiver.to_vec()) } else { value };
            Ok(Struct::value(named.into_iter().map(|(name, value)| (name, bind_function(value)))))
        }),
        function("struct.bind", |_, args| match args.positional.as_slice() {
            [function, first @ ..] if !first.is_empty() => Ok(bind(function.clone(), first.to_vec())),
            _ => fail("it takes a function and at least one argument for it"),
        }),
        function("struct.encode", |_, args| to_struct(&to_node(&args.exactly::<1>()?[0])?)),
        function("struct.decode", |_, args| to_plain(&to_node(&args.exactly::<1>()?[0])?)),
    ];
    module("struct", members)
}

fn bind(function: Value, first: Vec<Value>) -> Value {
    let first = Value::tuple(first);
    Value::builtin("struct.bind_result", move |thread, Args { positional, named }| {
        thread.call(&function, Args { positional: [first.to_vec()?, positional].concat(), named })
    })
}

pub(super) fn module_members() -> Value {
    let make = function("module.make", |_, Args { positional, named }| -> Result<Value> {
        let [name] = Args::new(positional).exactly()?;
        Ok(Module::value(&name.expect_str()?.to_text(), named))
    });
    module("module", [make])
}
