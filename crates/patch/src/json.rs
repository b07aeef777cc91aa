//! JSON patch (RFC 6902), with kustomize's allowances: negative indices count from the end, `replace` adds a key that
//! is absent, and a key that is absent reads as null.

use bowline_manifest::yaml::{Data, MAX_DEPTH, Node, Tag};

use crate::PatchError;

/// The [`Node::weight`] that `copy` may add in one application, since each copy can double the object.
const MAX_COPIED_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct JsonPatch {
    operations: Vec<Node>,
}

impl JsonPatch {
    /// Takes a list of operations. Each is checked only when it is applied, as in kustomize.
    pub fn new(list: Node) -> Result<Self, PatchError> {
        let error = |line, message: String| PatchError { line, ..PatchError::new(message) };
        let (line, found) = (list.line, list.describe());
        let Data::Sequence(mut operations) = list.data else {
            return Err(error(line, format!("a JSON patch is a list of operations, not {found}")));
        };
        for operation in &mut operations {
            let line = operation.line;
            if !operation.is_mapping() && !operation.is_null() {
                return Err(error(line, format!("an operation is a mapping, not {}", operation.describe())));
            }
            operation.normalize().map_err(|cause| error(cause.line, cause.message))?;
            operation.detach();
            operation.line = line;
        }
        Ok(Self { operations })
    }

    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// Applies each operation in turn to a tree that is [normalised](Node::normalize). Returns the weight copied.
    pub fn apply(&self, root: &mut Node) -> Result<usize, PatchError> {
        let mut budget = MAX_COPIED_BYTES;
        for operation in &self.operations {
            apply(operation, root, &mut budget).map_err(|message| {
                let message = format!("{} {}: {message}", operation.text_of("op"), operation.text_of("path"));
                PatchError { line: operation.line, ..PatchError::new(message.trim_start()) }
            })?;
        }
        widen_integers(root);
        Ok(MAX_COPIED_BYTES - budget)
    }
}

/// Kustomize reads the result back with every number as a float, which shows if a large one is later used as text.
fn widen_integers(node: &mut Node) {
    match &mut node.data {
        Data::Scalar(text) if node.tag == Tag::Int && text.trim_start_matches('-').len() > 6 => {
            let scientific = text.parse().map(|number: f64| format!("{number:e}")).unwrap_or_default();
            if let Some((digits, exponent)) = scientific.split_once('e') {
                (*text, node.tag) = (format!("{digits}e+{exponent:0>2}").into(), Tag::Float);
            }
        }
        Data::Scalar(_) => {}
        Data::Sequence(items) => items.iter_mut().for_each(widen_integers),
        Data::Mapping(fields) => fields.iter_mut().for_each(|field| widen_integers(&mut field.value)),
    }
}

fn apply(operation: &Node, root: &mut Node, budget: &mut usize) -> Result<(), String> {
    let text = |key: &str| {
        let found = operation.get(key).filter(|value| value.tag == Tag::Str);
        found.map(Node::text).ok_or_else(|| format!("the operation needs a string in {key:?}"))
    };
    let value = || operation.get("value").cloned().unwrap_or_else(Node::null);
    let (name, path) = (text("op")?, text("path")?);
    let placed = |value: Node| match path.matches('/').count() + value.depth() {
        ..=MAX_DEPTH => Ok(value),
        _ => Err(format!("values would be nested deeper than the limit of {MAX_DEPTH} levels")),
    };
    match name {
        "add" => Location::find(root, path)?.add(placed(value())?),
        "remove" => Location::find(root, path)?.remove().map(drop),
        "replace" if path.is_empty() => {
            *root = Some(value()).filter(Node::is_mapping).ok_or("the value must be a mapping")?;
            Ok(())
        }
        "replace" => Location::find(root, path)?.replace(placed(value())?),
        "move" => {
            let moved = Location::find(root, text("from")?)?.remove()?;
            Location::find(root, path)?.add(placed(moved)?)
        }
        "copy" => {
            let copy = Location::find(root, text("from")?)?.get()?;
            let too_much = || format!("copies add more than the limit of {} MiB", MAX_COPIED_BYTES >> 20);
            *budget = budget.checked_sub(copy.weight()).ok_or_else(too_much)?;
            Location::find(root, path)?.add(placed(copy)?)
        }
        "test" => {
            let found = if path.is_empty() { root.clone() } else { Location::find(root, path)?.get()? };
            if found.to_json() == value().to_json() { Ok(()) } else { Err("the object has a different value".into()) }
        }
        _ => Err("unknown operation; use add, remove, replace, move, copy or test".into()),
    }
}

/// A key or an index in a collection that exists.
struct Location<'a> {
    parent: &'a mut Node,
    key: String,
}

impl<'a> Location<'a> {
    fn find(root: &'a mut Node, pointer: &str) -> Result<Self, String> {
        let mut segments = pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"));
        let mut location = Self { parent: root, key: segments.next().ok_or("a path must start with /")? };
        for next in segments {
            let child = match location.parent.data {
                Data::Sequence(_) => {
                    let index = location.index(0)?;
                    location.parent.items_mut().and_then(|items| items.get_mut(index))
                }
                _ => location.parent.get_mut(&location.key),
            };
            let missing = || format!("the object has no mapping or list at {:?}; add that first", location.key);
            location = Self { parent: child.filter(|child| !child.is_scalar()).ok_or_else(missing)?, key: next };
        }
        Ok(location)
    }

    /// `spare` is 1 where the index may point just past the end.
    fn index(&self, spare: usize) -> Result<usize, String> {
        let length = self.parent.items().len();
        let index: isize = self.key.parse().map_err(|_| format!("{:?} is not an index into a list", self.key))?;
        let index = if index < 0 { (length + spare).checked_add_signed(index) } else { usize::try_from(index).ok() };
        index
            .filter(|&index| index < length + spare)
            .ok_or_else(|| format!("index {} is outside a list of {length}", self.key))
    }

    fn get(&self) -> Result<Node, String> {
        let found = if self.parent.is_sequence() {
            self.parent.items().get(self.index(0)?)
        } else {
            self.parent.get(&self.key)
        };
        Ok(found.cloned().unwrap_or_else(Node::null))
    }

    fn add(self, value: Node) -> Result<(), String> {
        let index = if self.key == "-" { Ok(self.parent.items().len()) } else { self.index(1) };
        match self.parent.items_mut() {
            Some(items) => items.insert(index?, value),
            None => self.parent.insert(&self.key, value),
        }
        Ok(())
    }

    fn replace(self, value: Node) -> Result<(), String> {
        let index = self.index(0);
        match self.parent.items_mut() {
            Some(items) => items[index?] = value,
            None => self.parent.insert(&self.key, value),
        }
        Ok(())
    }

    fn remove(self) -> Result<Node, String> {
        let index = self.index(0);
        match self.parent.items_mut() {
            Some(items) => Ok(items.remove(index?)),
            None => self.parent.remove(&self.key).ok_or_else(|| format!("the object has no key {:?}", self.key)),
        }
    }
}
