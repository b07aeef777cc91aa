//! `@ytt:library`, which evaluates private libraries with data values of their own.

use std::rc::Rc;

use bowline_starlark::{Args, Held, Result, Thread, Value, spend};

use crate::convert::{to_node, to_struct};
use crate::error::{fail, position_of};
use crate::fragment::Fragment;
use crate::node::{Item, Node};
use crate::overlay::annotate_as_plain;
use crate::structure::{function, module};
use crate::workspace::{Addressed, Given, Library, Name, Place};

pub(super) fn members(place: Place) -> Value {
    module("library", [function("library.get", move |_, args| get(&place, args))])
}

fn get(place: &Place, mut args: Args) -> Result<Value> {
    let mut options = place.scope.library.options;
    let mut flag = |name, inherited| args.take(name).map_or(Ok(inherited), |value| value.expect_bool());
    options.ignore_unknown_comments = flag("ignore_unknown_comments", options.ignore_unknown_comments)?;
    options.implicit_map_key_overrides = flag("implicit_map_key_overrides", options.implicit_map_key_overrides)?;
    options.strict = flag("strict", options.strict)?;
    options.skip_validation |= flag("dangerous_data_values_disable_validation", false)?;
    let alias = args.take("alias").map(|alias| alias.expect_str().map(ToString::to_string)).transpose()?;
    let path = args.exactly::<1>()?[0].expect_str()?.to_string();
    if path.starts_with('@') {
        return fail(format!("write the library {path} without the @"));
    }
    let library = Library { workspace: place.scope.library.workspace.clone(), root: place.library(&path)?, options };
    let name = Name { path, alias: alias.unwrap_or_default() };
    Instance { library, name, given: place.scope.forwarded.clone() }.into_value()
}

#[derive(Clone)]
struct Instance {
    library: Library,
    name: Name,
    given: Given,
}

/// A value as a document that was written where the running code is.
fn document(thread: &Thread, value: &Value) -> Result<Item> {
    let position = thread.position().as_ref().map(position_of);
    match to_node(value)? {
        Node::Documents(_) => fail("it takes one value, not a set of documents"),
        node => Ok(Item::new(node.settled(position.as_ref())?, position)),
    }
}

fn is_annotated(node: &Node) -> bool {
    node.items().iter().any(|item| item.annotations.is_some() || is_annotated(&item.value))
}

impl Instance {
    fn into_value(self) -> Result<Value> {
        let documents = self.given.values.len() + self.given.schemas.len();
        spend(documents)?;
        let instance = Rc::new((self, Held::new(size_of::<Self>() + documents * size_of::<Addressed>())));
        let method = |name, body: fn(&Self, &mut Thread, Args) -> Result<Value>| {
            let instance = instance.clone();
            function(name, move |thread, args| body(&instance.0, thread, args))
        };
        let members = [
            method("library.with_data_values", Self::with_data_values),
            method("library.with_data_values_schema", Self::with_schema),
            method("library.data_values", Self::data_values),
            method("library.eval", Self::eval),
            method("library.export", Self::export),
        ];
        Ok(module("library", members))
    }

    fn with_data_values(&self, thread: &mut Thread, mut args: Args) -> Result<Value> {
        let is_plain = args.take("plain").map_or(Ok(false), |plain| plain.expect_bool())?;
        let mut values = document(thread, &args.exactly::<1>()?[0])?;
        if is_plain && is_annotated(&values.value) {
            return fail("with plain=True the values cannot have annotations");
        } else if is_plain {
            annotate_as_plain(&mut values);
        }
        let mut next = self.clone();
        next.given.values.push(Addressed::direct(values));
        next.into_value()
    }

    fn with_schema(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        let mut next = self.clone();
        next.given.schemas.push(Addressed::direct(document(thread, &args.exactly::<1>()?[0])?));
        next.into_value()
    }

    fn data_values(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        let [] = args.exactly()?;
        to_struct(&self.library.values(thread, &self.given.enter(&self.name))?.0)
    }

    fn eval(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        let [] = args.exactly()?;
        let files = self.library.evaluate(thread, &self.given.enter(&self.name))?.documents;
        Ok(Fragment::value(Node::Documents(files.into_iter().flat_map(|(_, documents)| documents).collect())))
    }

    fn export(&self, thread: &mut Thread, mut args: Args) -> Result<Value> {
        let wanted = args.take("path").map(|path| path.expect_str().map(ToString::to_string)).transpose()?;
        let (symbol, library) = (args.exactly::<1>()?[0].expect_str()?.to_string(), &self.name);
        if symbol.starts_with('_') {
            return fail(format!("{symbol} is private, as it starts with _"));
        }
        let modules = self.library.evaluate(thread, &self.given.enter(library))?.modules;
        let (paths, mut values): (Vec<_>, Vec<_>) = modules
            .iter()
            .map(|(file, globals)| (self.library.workspace.path_from(self.library.root, *file), globals))
            .filter(|(path, _)| wanted.as_ref().is_none_or(|wanted| wanted.is_empty() || wanted == path))
            .filter_map(|(path, globals)| Some((path, globals.get(&symbol)?.clone())))
            .unzip();
        match values.pop() {
            Some(value) if values.is_empty() => Ok(value),
            Some(_) => {
                fail(format!("the library {library} defines {symbol} in {}; choose with path=", paths.join(" and ")))
            }
            None => fail(format!("no module of the library {library} defines {symbol}")),
        }
    }
}
