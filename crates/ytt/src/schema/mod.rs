//! The schema of data values, which follows from an example of them and its annotations.

mod conform;
mod openapi;
mod rule;
mod validation;

use bowline_manifest::Position;
use bowline_starlark::{Held, Result, Str, Value, spend};

pub(crate) use rule::Rule;
pub(crate) use validation::validate;

use crate::convert::to_node;
use crate::error::{Locate, fail};
use crate::node::{Annotation, Item, Kind, Node};
use validation::Validation;

const TYPE: &str = "schema/type";
const NULLABLE: &str = "schema/nullable";
const DEFAULT: &str = "schema/default";

/// What one value may be. The default allows anything.
#[derive(Default)]
pub(crate) struct Schema {
    shape: Shape,
    nullable: bool,
    default: Node,
    position: Option<Position>,
    validation: Option<Validation>,
    title: Option<Str>,
    description: Option<Str>,
    deprecated: bool,
    /// Each with its description.
    examples: Vec<(Str, Node)>,
    _held: Held,
}

#[derive(Default)]
enum Shape {
    #[default]
    Any,
    Bool,
    Int,
    Float,
    Str,
    Map(Vec<(Node, Schema)>),
    Array(Box<Schema>),
}

impl Schema {
    pub(crate) fn of_document(document: &Item) -> Result<Self> {
        Self::of(document, Kind::Documents)
    }

    pub(crate) fn defaults(&self) -> Item {
        Item::new(self.default.clone(), self.position.clone())
    }

    fn field(&self, key: &Node) -> Result<Option<&Self>> {
        let Shape::Map(fields) = &self.shape else { return Ok(None) };
        spend(fields.len() / 16)?;
        Ok(fields.iter().find(|(name, _)| name == key).map(|(_, field)| field))
    }

    fn of(item: &Item, kind: Kind) -> Result<Self> {
        spend(1)?;
        let nullable = item.annotation(NULLABLE).map(|annotation| annotation.keywords([])).transpose()?.is_some();
        let shape = if is_any(item)? { Shape::Any } else { Shape::of(item)? };
        let default = match &shape {
            _ if nullable => Node::Null,
            Shape::Map(fields) => {
                Node::Map(fields.iter().map(|(key, it)| Item { key: key.clone(), ..it.defaults() }).collect())
            }
            Shape::Array(_) => Node::Array(Default::default()),
            _ => item.value.clone(),
        };
        let text = |name| item.annotation(name).map(|annotation| annotation.text().cloned()).transpose();
        let mut schema = Self {
            shape,
            nullable,
            default,
            position: item.position.clone(),
            validation: item.annotation("schema/validation").map(Validation::of).transpose()?,
            title: text("schema/title")?,
            description: text("schema/desc")?,
            deprecated: text("schema/deprecated")?.is_some(),
            examples: Vec::new(),
            _held: Held::new(size_of::<Self>()),
        };
        if let Some(annotation) = item.annotation("schema/deprecated").filter(|_| kind == Kind::Documents) {
            return annotation.fail("is for single values, not for the whole document");
        }
        if let Some(annotation) = item.annotation("schema/examples") {
            schema.examples = schema.examples_in(annotation)?;
        }
        if let Some(annotation) = item.annotation(DEFAULT) {
            if kind == Kind::Array {
                return annotation.fail("cannot be on an array item; put it on the key that holds the array");
            }
            let mut default = given(annotation, annotation.argument()?)?;
            schema.conform(&mut default, "the default")?;
            schema.default = default.value;
        }
        Ok(schema)
    }

    fn examples_in(&self, annotation: &Annotation) -> Result<Vec<(Str, Node)>> {
        const USAGE: &str = "takes one or more tuples (description, example)";
        annotation.keywords([])?;
        if annotation.positional.is_empty() {
            return annotation.fail(USAGE);
        }
        let example = |argument: &Value| {
            let Value::Tuple(pair) = argument else { return annotation.fail(USAGE) };
            let [Value::Str(description), example] = &**pair else { return annotation.fail(USAGE) };
            let example = given(annotation, example)?;
            self.conform(&mut example.clone(), "the example")?;
            Ok((description.clone(), example.value))
        };
        annotation.positional.iter().map(example).collect()
    }
}

/// A value that is an annotation's argument.
fn given(annotation: &Annotation, value: &Value) -> Result<Item> {
    let position = annotation.position.as_ref();
    Ok(Item::new(to_node(value).located(position)?.settled(position)?, position.cloned()))
}

fn is_any(item: &Item) -> Result<bool> {
    let Some(annotation) = item.annotation(TYPE) else { return Ok(false) };
    let [any @ Some(_)] = annotation.keywords(["any"])? else { return annotation.fail("needs any=True or any=False") };
    let is_any = annotation.boolean("any", any)?;
    if is_any {
        refuse_types_in(&item.value)?;
    }
    Ok(is_any)
}

fn refuse_types_in(node: &Node) -> Result<()> {
    node.items().iter().try_for_each(|item| {
        match [TYPE, NULLABLE, DEFAULT].iter().find_map(|name| item.annotation(name)) {
            Some(annotation) => {
                annotation.fail("cannot be inside a value with @schema/type any=True; remove one of them")
            }
            None => refuse_types_in(&item.value),
        }
    })
}

impl Shape {
    fn of(item: &Item) -> Result<Self> {
        match &item.value {
            Node::Bool(_) => Ok(Self::Bool),
            Node::Int(_) => Ok(Self::Int),
            Node::Float(_) => Ok(Self::Float),
            Node::Str(_) => Ok(Self::Str),
            Node::Map(items) => {
                let fields = items.iter().map(|item| Ok((item.key.clone(), Schema::of(item, Kind::Map)?)));
                fields.collect::<Result<_>>().map(Self::Map)
            }
            Node::Array(items) => match &**items {
                [element] => Ok(Self::Array(Box::new(Schema::of(element, Kind::Array)?))),
                _ => fail(format!(
                    "an array in a schema has exactly one item, which shows the type of all, but this has {}; \
                     give its default with #@schema/default",
                    items.len()
                ))
                .located(item.at()),
            },
            Node::Null | Node::Documents(_) => fail(
                "null shows no type, so a schema cannot have it; \
                 write a value of the type under #@schema/nullable, or use #@schema/type any=True",
            )
            .located(item.at()),
        }
    }

    fn describe(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::Bool => "a boolean",
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::Str => "a string",
            Self::Map(_) => "a map",
            Self::Array(_) => "an array",
        }
    }
}
