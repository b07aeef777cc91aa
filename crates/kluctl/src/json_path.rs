//! The JSON paths with which Kluctl names fields.

use std::cmp::Ordering;
use std::fmt;

use bowline_manifest::Diagnostic;
use serde_json::{Map, Value};

use crate::Result;

const MAX_LENGTH: usize = 1024;
/// A path that is written to may make a list this long.
const MAX_NEW_INDEX: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Field(String),
    Index(usize),
}

/// The place of one value in a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Key>);

impl FieldPath {
    pub fn pointer(&self) -> String {
        let token = |key: &Key| match key {
            Key::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Key::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(token).collect()
    }

    /// A number is an index where `within` has a list.
    pub fn from_pointer(pointer: &str, mut within: &Value) -> Self {
        let key = |token: &str| {
            let name = token.replace("~1", "/").replace("~0", "~");
            let index = name.parse::<usize>().ok().filter(|_| within.is_array());
            within = index.map_or(&within[&name], |index| &within[index]);
            index.map_or(Key::Field(name), Key::Index)
        };
        Self(pointer.split('/').skip(1).map(key).collect())
    }

    fn child(&self, key: Key) -> Self {
        Self(self.0.iter().cloned().chain([key]).collect())
    }
}

/// As Kluctl spells it for regular expressions to match, where a name of one letter is put in brackets.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |name: &str| {
            name.len() > 1
                && !name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        for (number, key) in self.0.iter().enumerate() {
            let (dot, root) = if number == 0 { ("", "$") } else { (".", "") };
            match key {
                Key::Index(index) => write!(f, "[{index}]"),
                Key::Field(name) if is_bare(name) => write!(f, "{dot}{name}"),
                Key::Field(name) if name.contains('"') => write!(f, "{root}['{name}']"),
                Key::Field(name) => write!(f, "{root}[\"{name}\"]"),
            }?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct JsonPath {
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    Field(String),
    /// From the end if negative.
    Index(i64),
    Slice(Option<i64>, Option<i64>),
    Union(Vec<Step>),
    Children,
    /// The value itself and everything below it.
    Descendants,
    /// The children that pass all tests of any one group.
    Filter(Vec<Vec<Test>>),
}

#[derive(Clone, Debug)]
struct Test {
    field: Vec<Step>,
    /// The orderings that pass. Without it, the field need only exist.
    comparison: Option<(&'static [Option<Ordering>], Value)>,
}

type Found<'v> = (FieldPath, &'v Value);

impl JsonPath {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Diagnostic::new(format!("a JSON path is longer than the limit of {MAX_LENGTH} bytes")));
        }
        let mut parser = Parser(text.trim());
        match parser.path().filter(|_| parser.0.is_empty()) {
            Some(steps) => Ok(Self { text: text.into(), steps }),
            None => Err(Diagnostic::new(format!("the JSON path {text:?} cannot be read at {:?}", parser.0))
                .with_hint("write one such as spec.containers[0].image or metadata.labels[\"example.com/name\"]")),
        }
    }

    /// The fields of `value` that match.
    pub fn locate(&self, value: &Value) -> Vec<FieldPath> {
        follow(&self.steps, value).into_iter().map(|(path, _)| path).collect()
    }

    pub(crate) fn values<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        follow(&self.steps, value).into_iter().map(|(_, value)| value).collect()
    }

    pub(crate) fn first_field(&self) -> Option<&str> {
        if let Some(Step::Field(name)) = self.steps.first() { Some(name) } else { None }
    }

    /// The field that it names in any document.
    pub(crate) fn as_field_path(&self) -> Option<FieldPath> {
        let key = |step: &Step| match step {
            Step::Field(name) => Some(Key::Field(name.clone())),
            Step::Index(index) => usize::try_from(*index).ok().map(Key::Index),
            _ => None,
        };
        self.steps.iter().map(key).collect::<Option<_>>().map(FieldPath)
    }

    /// The smallest document that has `value` at this path.
    pub(crate) fn enclose(&self, value: Value) -> Result<Value> {
        let wrap = |inner, key: Key| match key {
            Key::Field(name) => Some(Value::Object(Map::from_iter([(name, inner)]))),
            Key::Index(index) => {
                (index < MAX_NEW_INDEX).then(|| (0..index).map(|_| Value::Null).chain([inner]).collect())
            }
        };
        let enclosed = self.as_field_path().and_then(|path| path.0.into_iter().try_rfold(value, wrap));
        enclosed.ok_or_else(|| Diagnostic::new(format!("the JSON path {:?} does not name one field", self.text)))
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn follow<'v>(steps: &[Step], value: &'v Value) -> Vec<Found<'v>> {
    steps.iter().fold(vec![(FieldPath::default(), value)], |found, step| {
        let mut next: Vec<_> = found.iter().flat_map(|found| step.take(found)).collect();
        next.sort_by(|a, b| a.0.cmp(&b.0));
        next.dedup_by(|a, b| a.0 == b.0);
        next
    })
}

fn children<'v>((path, value): &Found<'v>) -> Vec<Found<'v>> {
    match value {
        Value::Object(map) => map.iter().map(|(name, child)| (path.child(Key::Field(name.clone())), child)).collect(),
        Value::Array(items) => (0..).zip(items).map(|(index, child)| (path.child(Key::Index(index)), child)).collect(),
        _ => Vec::new(),
    }
}

impl Step {
    fn take<'v>(&self, found: &Found<'v>) -> Vec<Found<'v>> {
        let (path, value) = found;
        let length = value.as_array().map_or(0, Vec::len) as i64;
        let absolute = |index: i64| if index < 0 { index + length } else { index };
        let item = |index: i64| {
            let index = usize::try_from(index).ok()?;
            Some((path.child(Key::Index(index)), value.get(index)?))
        };
        match self {
            Self::Field(name) => {
                Vec::from_iter(value.get(name).map(|child| (path.child(Key::Field(name.clone())), child)))
            }
            &Self::Index(index) => Vec::from_iter(item(absolute(index))),
            Self::Slice(start, end) => {
                (start.map_or(0, absolute).max(0)..end.map_or(length, absolute).min(length)).filter_map(item).collect()
            }
            Self::Union(steps) => steps.iter().flat_map(|step| step.take(found)).collect(),
            Self::Children => children(found),
            Self::Descendants => {
                [found.clone()].into_iter().chain(children(found).iter().flat_map(|child| self.take(child))).collect()
            }
            Self::Filter(groups) => {
                let passes = |child: &Value| groups.iter().any(|tests| tests.iter().all(|test| test.passes(child)));
                children(found).into_iter().filter(|(_, child)| passes(child)).collect()
            }
        }
    }
}

impl Test {
    fn passes(&self, value: &Value) -> bool {
        let field = follow(&self.field, value).first().map(|(_, field)| *field);
        let Some((passing, other)) = &self.comparison else { return field.is_some() };
        passing.contains(&match (field.unwrap_or(&Value::Null), other) {
            (Value::Number(a), Value::Number(b)) => a.as_f64().partial_cmp(&b.as_f64()),
            (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
            (a, b) => (a == b).then_some(Ordering::Equal),
        })
    }
}

/// What is left to read.
struct Parser<'t>(&'t str);

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        let text = self.0.trim_start();
        let (run, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.0 = rest;
        run
    }

    fn path(&mut self) -> Option<Vec<Step>> {
        let is_rooted = self.eat("$") || self.eat("@") || self.0.starts_with(['.', '[']);
        let mut steps = if is_rooted { Vec::new() } else { vec![self.name()?] };
        loop {
            if self.eat("..") {
                steps.push(Step::Descendants);
                if !self.0.starts_with('[') {
                    steps.push(self.name()?);
                }
            } else if self.eat(".[") || self.eat("[") {
                steps.push(self.bracket().filter(|_| self.eat("]"))?);
            } else if self.eat(".") {
                steps.push(self.name()?);
            } else {
                return Some(steps);
            }
        }
    }

    fn name(&mut self) -> Option<Step> {
        if self.eat("*") {
            return Some(Step::Children);
        }
        let bare = |parser: &mut Self| {
            Some(parser.run(|c| c.is_alphanumeric() || "_-/".contains(c)).to_owned()).filter(|name| !name.is_empty())
        };
        self.quoted().or_else(|| bare(self)).map(Step::Field)
    }

    fn quoted(&mut self) -> Option<String> {
        let mut characters = self.0.trim_start().chars();
        let quote = characters.next().filter(|first| matches!(first, '"' | '\''))?;
        let mut text = String::new();
        loop {
            match characters.next()? {
                '\\' => text.push(characters.next()?),
                end if end == quote => break,
                other => text.push(other),
            }
        }
        self.0 = characters.as_str();
        Some(text)
    }

    fn integer(&mut self) -> Option<i64> {
        self.run(|c| c.is_ascii_digit() || c == '-').parse().ok()
    }

    fn bracket(&mut self) -> Option<Step> {
        if self.eat("*") {
            return Some(Step::Children);
        }
        if self.eat("?") {
            let is_enclosed = self.eat("(");
            let groups = self.separated("||", |parser| parser.separated("&&", Self::test))?;
            return (!is_enclosed || self.eat(")")).then_some(Step::Filter(groups));
        }
        let mut members = self.separated(",", |parser| match parser.quoted() {
            Some(name) => Some(Step::Field(name)),
            None => match (parser.integer(), parser.eat(":")) {
                (start, true) => Some(Step::Slice(start, parser.integer())),
                (index, false) => index.map(Step::Index),
            },
        })?;
        if members.len() == 1 { members.pop() } else { Some(Step::Union(members)) }
    }

    fn separated<T>(&mut self, separator: &str, part: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut parts = vec![part(self)?];
        while self.eat(separator) {
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn test(&mut self) -> Option<Test> {
        use Ordering::{Equal, Greater, Less};
        self.0 = self.0.trim_start();
        let field = self.path()?;
        let passing: &[_] = match self.run(|c| "=!<>".contains(c)) {
            "" => return Some(Test { field, comparison: None }),
            "==" | "=" => &[Some(Equal)],
            "!=" => &[Some(Less), Some(Greater), None],
            "<" => &[Some(Less)],
            "<=" => &[Some(Less), Some(Equal)],
            ">" => &[Some(Greater)],
            ">=" => &[Some(Greater), Some(Equal)],
            _ => return None,
        };
        let other = match self.quoted() {
            Some(text) => text.into(),
            None => self.run(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)).parse().ok()?,
        };
        Some(Test { field, comparison: Some((passing, other)) })
    }
}
