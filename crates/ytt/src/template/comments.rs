//! What a comment is, and which item it belongs to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bowline_manifest::Position;
use bowline_starlark::{Result, spend};

use crate::error::{Locate, fail};
use crate::node::{Item, Kind, Node};
use crate::yaml::{Comment, Parsed};

pub(super) enum Meaning<'a> {
    /// `#@ code` before an item.
    Code(&'a str),
    /// `#@ expression` after an item, on its line.
    Value(&'a str),
    /// `#@name arguments`
    Annotation(&'a str, &'a str),
    /// `#! text`
    Remark,
    Unknown,
}

pub(super) fn meaning(comment: &Comment, item_line: u32) -> Meaning<'_> {
    let Some(text) = comment.text.strip_prefix('@') else {
        return if comment.text.starts_with('!') { Meaning::Remark } else { Meaning::Unknown };
    };
    match text.split_once(' ').unwrap_or((text, "")) {
        ("", code) if comment.line == item_line => Meaning::Value(code),
        ("" | "template/code", code) => Meaning::Code(code),
        ("template/value", code) => Meaning::Value(code),
        ("comment", _) => Meaning::Remark,
        (name, arguments) => Meaning::Annotation(name, arguments),
    }
}

/// Whether a comment is code or an annotation.
pub(crate) fn has_code(comment: &Comment) -> bool {
    !matches!(meaning(comment, 0), Meaning::Remark | Meaning::Unknown)
}

/// A YAML file with each comment given to an item.
pub(crate) struct Commented {
    pub(super) file: Arc<str>,
    /// If comments follow the last item, a blank document at the end has them.
    pub(crate) documents: Vec<Item>,
    /// By the item's number in the order of the file.
    pub(super) comments: HashMap<usize, Vec<Comment>>,
    /// What each item is part of.
    kinds: Vec<Kind>,
}

impl Commented {
    /// A comment belongs to the last item on its own line, or else to the first on the next line that has any.
    pub(crate) fn new(file: Arc<str>, Parsed { mut documents, starts_unmarked, comments }: Parsed) -> Self {
        let (mut kinds, mut lines) = (Vec::new(), BTreeMap::new());
        if !comments.is_empty() {
            visit(&documents, Kind::Documents, &mut |item, kind| {
                let number = kinds.len();
                kinds.push(kind);
                if let Some(position) = item.at().filter(|_| number > 0 || !starts_unmarked) {
                    lines.entry(position.line).or_insert((number, number)).1 = number;
                }
            });
        }
        let mut owned: HashMap<_, Vec<_>> = HashMap::new();
        for comment in comments {
            let owner = match lines.range(comment.line..).next() {
                Some((&line, &(first, last))) => [first, last][usize::from(line == comment.line)],
                None => kinds.len(),
            };
            owned.entry(owner).or_default().push(comment);
        }
        if owned.contains_key(&kinds.len()) {
            kinds.push(Kind::Documents);
            documents.push(Item::new(Node::Null, Some(Position::whole_file(file.clone()))));
        }
        Self { file, documents, comments: owned, kinds }
    }

    pub(crate) fn is_template(&self) -> bool {
        self.comments.values().flatten().any(has_code)
    }

    /// Whether the file uses an annotation that only documents may have, once each.
    pub(crate) fn has_document_annotation(&self, wanted: &str) -> Result<bool> {
        spend(self.comments.values().map(Vec::len).sum())?;
        let is_wanted =
            |comment: &&Comment| matches!(meaning(comment, 0), Meaning::Annotation(name, _) if name == wanted);
        let uses =
            self.comments.iter().flat_map(|(&owner, all)| all.iter().filter(is_wanted).map(move |it| (it.line, owner)));
        let mut previous = None;
        for (line, owner) in uses.collect::<BTreeMap<_, _>>() {
            let problem = match self.kinds[owner] {
                Kind::Documents if previous.replace(owner) != Some(owner) => continue,
                Kind::Documents => format!("the document has @{wanted} twice"),
                kind => {
                    format!("@{wanted} is for documents, but here it is on {}; put --- after it", kind.describe_item())
                }
            };
            return fail(problem).located(Some(&Position::new(self.file.clone(), line)));
        }
        Ok(previous.is_some())
    }
}

fn visit(items: &[Item], kind: Kind, each: &mut impl FnMut(&Item, Kind)) {
    for item in items {
        each(item, kind);
        if let Some((kind, items)) = item.value.collection() {
            visit(items, kind, each);
        }
    }
}
