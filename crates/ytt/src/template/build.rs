//! Puts YAML and text together as the templates' programs run.

use std::cell::RefCell;
use std::rc::Rc;

use bowline_starlark::{Args, Error, Globals, Held, HostValue, Result, Thread, Value, reserve, spend};

use super::{ADD_STRING, ADD_TEXT, ARGUMENTS, ENTER, LEAVE, Parts, SET_VALUE, START_ITEM};
use crate::convert::to_node;
use crate::error::{Locate, aside, fail};
use crate::fragment::Fragment;
use crate::node::{Annotation, Item, Items, Kind, Node};

/// Has a product for each file, function and templated string that is running, the innermost last.
#[derive(Default)]
pub(crate) struct Builder(RefCell<Vec<Product>>);

#[derive(Default)]
enum Product {
    #[default]
    Nothing,
    Text(Vec<u8>, Held),
    Yaml(Tree),
}

struct Tree {
    parts: Rc<Parts>,
    /// The item that was started last and those around it. The first stands for the product as a whole.
    open: Vec<Open>,
}

struct Open {
    slot: usize,
    /// `None` once `template.replace` has put other items in its place.
    item: Option<Item>,
}

struct Arguments(Args);

impl HostValue for Arguments {
    fn type_name(&self) -> &'static str {
        "arguments"
    }
}

/// What `template.replace` returns.
struct Replaced;

impl HostValue for Replaced {
    fn type_name(&self) -> &'static str {
        "noop"
    }

    fn truth(&self) -> bool {
        false
    }
}

fn misuse() -> Error {
    Error::new("names that start with __ytt_ are reserved")
}

fn numbered<'a, T>(all: &'a [T], number: Option<&Value>) -> Result<(usize, &'a T)> {
    let number = usize::try_from(number.ok_or_else(misuse)?.expect_int()?).map_err(|_| misuse())?;
    Ok((number, all.get(number).ok_or_else(misuse)?))
}

impl Builder {
    /// Returns what `work` does and what it builds. The products of functions that fail are dropped.
    pub(crate) fn collect<T>(&self, work: impl FnOnce() -> T) -> (T, Result<Node>) {
        let depth = self.0.borrow().len();
        self.0.borrow_mut().push(Product::Nothing);
        let result = work();
        self.0.borrow_mut().truncate(depth + 1);
        (result, self.finish())
    }

    /// Drops the products of the functions that fail inside `work`, for a caller that carries on.
    pub(crate) fn recover<T>(&self, work: impl FnOnce() -> T) -> T {
        let depth = self.0.borrow().len();
        let result = work();
        self.0.borrow_mut().truncate(depth);
        result
    }

    /// The functions that a template's program calls.
    pub(super) fn calls(self: &Rc<Self>, parts: &Rc<Parts>) -> Globals {
        let call = |name: &str, body: fn(&Self, &Rc<Parts>, Args) -> Result<Value>| {
            let (builder, parts) = (self.clone(), parts.clone());
            (name.to_owned(), Value::builtin(name, move |_: &mut Thread, args| body(&builder, &parts, args)))
        };
        Globals::from_iter([
            call(START_ITEM, |builder, parts, args| builder.start_item(parts, args).map(|()| Value::None)),
            call(SET_VALUE, |builder, _, args| builder.set_value(&args.exactly::<1>()?[0]).map(|()| Value::None)),
            call(ARGUMENTS, |_, _, args| Ok(Value::object(Arguments(args)))),
            call(ADD_TEXT, |builder, parts, args| builder.add_text(numbered(&parts.texts, args.positional.first())?.1)),
            call(ADD_STRING, |builder, _, args| match args.exactly()? {
                [Value::Str(text)] => builder.add_text(&text),
                [other] => fail(format!("only a string can be put in text, not {}; use str()", other.type_name())),
            }),
            call(ENTER, |builder, _, _| {
                builder.0.borrow_mut().push(Product::Nothing);
                Ok(Value::None)
            }),
            call(LEAVE, |builder, _, mut args| {
                let built = builder.finish()?;
                Ok(args.positional.pop().unwrap_or_else(|| match built {
                    Node::Str(text) => text.into(),
                    node => Fragment::value(node),
                }))
            }),
        ])
    }

    fn finish(&self) -> Result<Node> {
        let product = self.0.borrow_mut().pop().ok_or_else(misuse)?;
        Ok(match product {
            Product::Nothing => Node::Null,
            Product::Text(text, _) => Node::Str(text.into()),
            Product::Yaml(mut tree) => {
                while tree.open.len() > 1 {
                    tree.close();
                }
                tree.open.pop().and_then(|root| root.item).unwrap_or_default().value
            }
        })
    }

    fn add_text(&self, more: &[u8]) -> Result<Value> {
        let mut products = self.0.borrow_mut();
        let product = products.last_mut().ok_or_else(misuse)?;
        if matches!(product, Product::Nothing) {
            *product = Product::Text(Vec::new(), Held::default());
        }
        let Product::Text(text, held) = product else { return fail("a block must end in the string where it starts") };
        reserve(text.len() + more.len())?;
        spend(more.len() / 64)?;
        held.add(more.len());
        text.extend_from_slice(more);
        Ok(Value::None)
    }

    fn start_item(&self, parts: &Rc<Parts>, mut args: Args) -> Result<()> {
        let (number, slot) = numbered(&parts.slots, args.positional.first())?;
        let mut item = slot.item.clone();
        if let Some(key) = args.take("key") {
            item.key = to_node(&key)?;
        }
        if !slot.annotations.is_empty() {
            let annotations =
                slot.annotations.iter().zip(&args.positional[1..]).map(|((name, position), arguments)| {
                    let Arguments(Args { positional, named }) = arguments.downcast().ok_or_else(misuse)?;
                    Ok(Annotation::new(name.clone(), positional.clone(), named.clone(), Some(position.clone())))
                });
            item.annotations = Some(annotations.collect::<Result<_>>()?);
        }

        let mut products = self.0.borrow_mut();
        let product = products.last_mut().ok_or_else(misuse)?;
        if matches!(product, Product::Nothing) {
            let root = Open { slot: slot.parent, item: Some(Item::new(slot.kind.of(Items::default()), None)) };
            *product = Product::Yaml(Tree { parts: parts.clone(), open: vec![root] });
        }
        match product {
            Product::Yaml(tree) if Rc::ptr_eq(&tree.parts, parts) => tree.start(number, item),
            _ => fail("a block must end in the string where it starts"),
        }
    }

    /// Runs `change` on the tree whose last item is still open.
    fn with_tree(&self, change: impl FnOnce(&mut Tree) -> Result<()>) -> Result<()> {
        match self.0.borrow_mut().last_mut() {
            Some(Product::Yaml(tree)) if tree.open.len() > 1 => change(tree),
            _ => fail("there is no YAML item here to take the value"),
        }
    }

    fn set_value(&self, value: &Value) -> Result<()> {
        if value.downcast::<Replaced>().is_some() {
            return Ok(());
        }
        let node = to_node(value)?;
        if matches!(node, Node::Documents(_)) {
            return fail("a set of documents cannot be the value of an item; write --- #@ template.replace(...)");
        }
        self.with_tree(|tree| {
            if let Some(Open { item: Some(item), .. }) = tree.open.last_mut() {
                item.value = node;
            }
            Ok(())
        })
    }

    /// `template.replace`: the items of `value` take the place of the item that was started last.
    pub(crate) fn replace(&self, value: &Value) -> Result<Value> {
        let node = to_node(value)?;
        self.with_tree(|tree| tree.replace(&node))?;
        Ok(Value::object(Replaced))
    }
}

impl Tree {
    fn close(&mut self) {
        let item = self.open.pop().and_then(|open| open.item);
        if let (Some(item), Some((_, siblings))) = (item, Self::items_of(self.open.last_mut())) {
            siblings.push(item);
        }
    }

    fn items_of(open: Option<&mut Open>) -> Option<(Kind, &mut Items)> {
        open?.item.as_mut()?.value.collection_mut()
    }

    /// The item joins the nearest open one that holds it in the template: code may have skipped those between.
    fn start(&mut self, number: usize, item: Item) -> Result<()> {
        let parts = self.parts.clone();
        let is_inside = |open: &Open| open.slot < number && number <= parts.slots[open.slot].last;
        while self.open.len() > 1 && !self.open.last().is_some_and(is_inside) {
            self.close();
        }
        let kind = parts.slots[number].kind;
        match Self::items_of(self.open.last_mut().filter(|open| is_inside(open))) {
            Some((Kind::Map, siblings)) if kind == Kind::Map => {
                make_room(siblings, &item, parts.implicit_map_key_overrides)?;
            }
            Some((found, _)) if found == kind => {}
            _ => {
                return fail(format!(
                    "{} does not fit what was built before it; end each block at the level where it starts",
                    kind.describe_item()
                ));
            }
        }
        self.open.push(Open { slot: number, item: Some(item) });
        Ok(())
    }

    fn replace(&mut self, node: &Node) -> Result<()> {
        let [.., parent, last] = self.open.as_mut_slice() else { return Err(misuse()) };
        let (Some(replaced), Some((kind, siblings))) = (last.item.take(), Self::items_of(Some(parent))) else {
            return fail("the item was replaced already");
        };
        let (is_plain, node) = match node.collection() {
            Some((Kind::Array, items)) if items.is_plain() && kind == Kind::Documents => (true, node.clone()),
            Some((found, items)) if found == kind && items.is_plain() => (true, node.settled(replaced.at())?),
            Some((found, _)) if found == kind => (false, node.clone()),
            _ => {
                let (item, whole) = (kind.describe_item(), kind.describe());
                return fail(format!("{item} can be replaced only with {whole}, not with {}", node.describe()));
            }
        };
        for item in node.items() {
            if kind == Kind::Map {
                make_room(siblings, item, is_plain || self.parts.implicit_map_key_overrides).located(item.at())?;
            }
            siblings.push(Item { position: item.at().or(replaced.at()).cloned(), ..item.clone() });
        }
        Ok(())
    }
}

/// Removes the item with the same key, if `item` may override it.
fn make_room(map: &mut Items, item: &Item, may_override: bool) -> Result<()> {
    let Some(index) = map.find(&item.key)? else { return Ok(()) };
    if !may_override && item.annotation("yaml/map-key-override").is_none() {
        let (key, first) = (&item.key, aside(map[index].at()));
        return fail(format!(
            "the map has the key {key} already{first}; remove one, or put #@yaml/map-key-override on the second"
        ));
    }
    map.remove(index);
    Ok(())
}
