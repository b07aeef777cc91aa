//! YAML with code in its comments.

use std::collections::HashMap;

use bowline_manifest::Position;
use bowline_starlark::Result;

use super::comments::{Commented, Meaning, meaning};
use super::{ARGUMENTS, Code, ENTER, LEAVE, SET_VALUE, START_ITEM, Slot, Template, text};
use crate::Options;
use crate::error::{Locate, fail};
use crate::node::{Item, Items, Kind, Node};

/// With `/end` after it, such a keyword opens a block that holds just the next item.
const BLOCK_KEYWORDS: [&str; 5] = ["if", "elif", "else", "for", "def"];

impl Template {
    pub(crate) fn yaml(source: &Commented, options: Options) -> Result<Self> {
        let mut translator = Translator { source, options, code: Code::default(), items_seen: 0 };
        translator.code.parts.implicit_map_key_overrides = options.implicit_map_key_overrides;
        let file =
            Slot { item: Item::default(), kind: Kind::Documents, parent: 0, last: usize::MAX, annotations: vec![] };
        translator.code.parts.slots.push(file);
        for document in &source.documents {
            translator.item(document, Kind::Documents, 0, false)?;
        }
        translator.code.compile(&source.file)
    }
}

/// An item's comments, each with its line.
#[derive(Default)]
struct Directions<'a> {
    code: Vec<(u32, String)>,
    /// The code opened a block that ends with the item.
    needs_end: bool,
    annotations: Vec<(u32, &'a str, &'a str)>,
    value: Option<(u32, &'a str)>,
}

struct Translator<'a> {
    source: &'a Commented,
    options: Options,
    code: Code,
    items_seen: usize,
}

impl<'a> Translator<'a> {
    fn position(&self, line: u32) -> Position {
        Position::new(self.source.file.clone(), line)
    }

    fn directions(&self, item: &Item, line: u32) -> Result<Directions<'a>> {
        let mut directions = Directions::default();
        for comment in self.source.comments.get(&self.items_seen).into_iter().flatten() {
            let error = |message: &str| fail(message).located(Some(&self.position(comment.line)));
            match meaning(comment, line) {
                Meaning::Unknown if !self.options.ignore_unknown_comments => {
                    return error(
                        "a comment in a template must start with #! or #@; write #!, or ignore unknown comments",
                    );
                }
                Meaning::Remark | Meaning::Unknown => {}
                Meaning::Annotation(name, arguments) => directions.annotations.push((comment.line, name, arguments)),
                Meaning::Value(_) if !item.value.is_null() => {
                    return error("the item has both a YAML value and a computed one; remove one");
                }
                Meaning::Value(code) => directions.value = Some((comment.line, code)),
                Meaning::Code(_) if directions.needs_end => {
                    return error("only YAML may follow a block that is opened with /end; close that block with end");
                }
                Meaning::Code(code) => {
                    let short = code.trim_start().split_once("/end").filter(|(word, _)| BLOCK_KEYWORDS.contains(word));
                    directions.needs_end = short.is_some();
                    directions
                        .code
                        .push((comment.line, short.map_or(code.to_owned(), |(word, rest)| [word, rest].concat())));
                }
            }
        }
        Ok(directions)
    }

    /// Returns whether the item is always the same, and without annotations.
    fn item(&mut self, item: &Item, kind: Kind, parent: usize, mut strings_are_templates: bool) -> Result<bool> {
        let line = item.at().map_or(0, |position| position.line);
        let Directions { code, needs_end, annotations, value } = self.directions(item, line)?;
        self.items_seen += 1;
        strings_are_templates |= annotations.iter().any(|&(_, name, _)| name == "yaml/text-templated-strings");
        for (line, code) in &code {
            self.code.push(*line, code);
        }

        let number = self.code.parts.slots.len();
        let names = annotations.iter().map(|&(line, name, _)| (name.into(), self.position(line))).collect();
        self.code.parts.slots.push(Slot { item: item.clone(), kind, parent, last: number, annotations: names });
        let key_varies = strings_are_templates && self.string(&item.key, line)?;
        self.code.push(line, &format!("{START_ITEM}({number},"));
        for (line, _, arguments) in &annotations {
            self.code.push(*line, &format!("{ARGUMENTS}({arguments}),"));
        }
        self.code.push(line, &if key_varies { format!("key={LEAVE}())") } else { ")".to_owned() });

        let value_varies = if let Some((line, expression)) = value {
            self.code.push(line, &format!("{SET_VALUE}(({expression}))"));
            true
        } else if strings_are_templates && self.string(&item.value, line)? {
            self.code.push(line, &format!("{SET_VALUE}({LEAVE}())"));
            true
        } else {
            self.children(&item.value, number, strings_are_templates)?
        };
        if needs_end {
            self.code.push(line, "end");
        }
        Ok(code.is_empty() && annotations.is_empty() && !key_varies && !value_varies)
    }

    /// If `node` is a template, writes all of it but the call that gives the result.
    fn string(&mut self, node: &Node, line: u32) -> Result<bool> {
        let Node::Str(string) = node else { return Ok(false) };
        if !text::is_template(string) {
            return Ok(false);
        }
        self.code.push(line, &format!("{ENTER}()"));
        let start = self.position(line);
        text::translate(&mut self.code, string, &start)?;
        Ok(true)
    }

    /// Returns whether the items vary. If not, they stay in their parent's slot and need no code.
    fn children(&mut self, value: &Node, parent: usize, strings_are_templates: bool) -> Result<bool> {
        let Some((kind, items)) = value.collection() else { return Ok(false) };
        let (text_length, line_count) = (self.code.text.len(), self.code.lines.len());
        let mut varies = kind == Kind::Map && without_repeats(items).is_some();
        for item in items.iter() {
            varies |= !self.item(item, kind, parent, strings_are_templates)?;
        }
        let slots = &mut self.code.parts.slots;
        if varies {
            (slots[parent].last, slots[parent].item.value) = (slots.len() - 1, kind.of(Items::default()));
        } else {
            slots.truncate(parent + 1);
            self.code.text.truncate(text_length);
            self.code.lines.truncate(line_count);
        }
        Ok(varies)
    }
}

/// Plain YAML may repeat a key: the last value takes the place of the first.
pub(crate) fn without_repeated_keys(node: &mut Node) {
    let Some((kind, items)) = node.collection_mut() else { return };
    if let Some(unique) = (kind == Kind::Map).then(|| without_repeats(items)).flatten() {
        *items = unique;
    }
    items.as_mut_slice().iter_mut().for_each(|item| without_repeated_keys(&mut item.value));
}

/// `None` if no key is repeated.
#[expect(clippy::mutable_key_type, reason = "a key that was just read has no links")]
fn without_repeats(items: &Items) -> Option<Items> {
    let mut places = HashMap::with_capacity(items.len());
    let mut unique: Vec<&Item> = Vec::with_capacity(items.len());
    for item in items.iter() {
        let place = *places.entry(Key(&item.key)).or_insert(unique.len());
        match unique.get_mut(place) {
            Some(earlier) => *earlier = item,
            None => unique.push(item),
        }
    }
    (unique.len() < items.len()).then(|| unique.into_iter().cloned().collect())
}

#[derive(PartialEq)]
struct Key<'a>(&'a Node);

/// A key that is NaN equals no other, which is all that is asked here.
impl Eq for Key<'_> {}

impl std::hash::Hash for Key<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self.0 {
            Node::Str(text) => text.hash(state),
            Node::Int(integer) => integer.hash(state),
            Node::Float(float) => float.to_bits().hash(state),
            other => other.items().iter().for_each(|item| (Key(&item.key), Key(&item.value)).hash(state)),
        }
    }
}
