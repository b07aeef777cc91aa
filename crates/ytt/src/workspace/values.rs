//! Documents of data values and of schemas, on their way to the library that they are for.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use bowline_manifest::Position;
use bowline_starlark::Result;

use crate::error::{Locate, fail};
use crate::node::{Item, Node};
use crate::template::has_code;
use crate::{File, Values, ValuesSource, overlay, yaml};

pub(super) const VALUES: &str = "data/values";
pub(super) const SCHEMA: &str = "data/values-schema";

/// A library's path, its alias, or both.
#[derive(Clone, Default)]
pub(crate) struct Name {
    pub(crate) path: String,
    pub(crate) alias: String,
}

impl Name {
    fn refers_to(&self, library: &Self) -> bool {
        match (self.path.as_str(), self.alias.as_str()) {
            (path, "") => path == library.path,
            ("", alias) => alias == library.alias,
            (path, alias) => path == library.path && alias == library.alias,
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}{}{}", self.path, if self.alias.is_empty() { "" } else { "~" }, self.alias)
    }
}

fn parse_route(text: &str) -> Result<Vec<Name>> {
    let name = |step: &str| match step.split_once('~') {
        None => Some(Name { path: step.into(), alias: String::new() }),
        Some((_, alias)) if alias.is_empty() || alias.contains('~') => None,
        Some((path, alias)) => Some(Name { path: path.into(), alias: alias.into() }),
    };
    match text.strip_prefix('@').and_then(|steps| steps.split('@').map(name).collect()) {
        Some(route) => Ok(route),
        None => fail(format!("{text:?} does not name a library; write @path, @~alias or @path~alias")),
    }
}

#[derive(Clone)]
pub(crate) struct Addressed {
    pub(super) document: Item,
    /// The libraries to go through, the outermost first. Empty once the document has arrived.
    route: Vec<Name>,
    /// It is applied after the values that the library gets from `with_data_values`.
    comes_last: bool,
    is_used: Rc<Cell<bool>>,
}

impl Addressed {
    /// For the library that it is given to.
    pub(crate) fn direct(document: Item) -> Self {
        Self { document, route: Vec::new(), comes_last: false, is_used: Rc::default() }
    }

    /// For the library that its annotations name, if any.
    pub(super) fn annotated(document: &Item) -> Result<Self> {
        let mut addressed = Self::direct(document.clone());
        if let Some(annotation) = document.annotation("library/ref") {
            addressed.route = parse_route(&annotation.text()?.to_text()).located(annotation.position.as_ref())?;
        }
        if let Some(annotation) = document.annotation(VALUES) {
            let [comes_last] = annotation.keywords(["after_library_module"])?;
            if comes_last.is_some() && addressed.has_arrived() {
                return annotation.fail("takes after_library_module only together with @library/ref");
            }
            addressed.comes_last = annotation.boolean("after_library_module", comes_last)?;
        }
        Ok(addressed)
    }

    pub(super) fn has_arrived(&self) -> bool {
        self.route.is_empty()
    }

    fn enter(&self, library: &Name) -> Option<Self> {
        let route = match self.route.split_first() {
            Some((next, rest)) => next.refers_to(library).then(|| rest.to_vec())?,
            None => Vec::new(),
        };
        self.is_used.set(true);
        Some(Self { route, is_used: Rc::default(), ..self.clone() })
    }
}

/// What a library is given from outside, the weakest first.
#[derive(Clone, Default)]
pub(crate) struct Given {
    pub(crate) schemas: Vec<Addressed>,
    pub(crate) values: Vec<Addressed>,
}

impl Given {
    pub(crate) fn requested(all: &[Values], strict: bool) -> Result<Self> {
        let mut given = Self::default();
        for values in all {
            let route = values.library.as_deref().map(parse_route).transpose()?.unwrap_or_default();
            let documents = match &values.source {
                ValuesSource::File(file) => plain_documents(file, strict)?,
                ValuesSource::Text { key, value } => vec![single(key, |_| Ok(Node::Str((**value).into())))?],
                ValuesSource::Yaml { key, value } => vec![single(key, |source| {
                    let documents = yaml::read(source, value.as_bytes(), strict)?.documents;
                    Ok(documents.into_iter().next().unwrap_or_default().value)
                })?],
            };
            given
                .values
                .extend(documents.into_iter().map(|it| Addressed { route: route.clone(), ..Addressed::direct(it) }));
        }
        Ok(given)
    }

    /// The part that is for `library` or for the libraries inside it.
    pub(crate) fn enter(&self, library: &Name) -> Self {
        let enter = |all: &[Addressed]| all.iter().filter_map(|addressed| addressed.enter(library)).collect::<Vec<_>>();
        let mut values = enter(&self.values);
        values.sort_by_key(|addressed| addressed.has_arrived() && addressed.comes_last);
        Self { schemas: enter(&self.schemas), values }
    }

    pub(super) fn check_used(&self) -> Result<()> {
        let all = self.values.iter().map(|it| ("these data values are", it));
        match all.chain(self.schemas.iter().map(|it| ("this schema is", it))).find(|(_, it)| !it.is_used.get()) {
            Some((subject, unused)) => {
                let route: String = unused.route.iter().map(Name::to_string).collect();
                fail(format!("{subject} for the library {route}, which no template evaluates; check its name"))
                    .located(unused.document.at())
            }
            None => Ok(()),
        }
    }
}

fn plain_documents(file: &File, strict: bool) -> Result<Vec<Item>> {
    let mut parsed = yaml::read(&file.source, &file.content, strict)?;
    // Comments after the last item belong to no document that counts.
    let last_line = parsed.documents.iter().rfind(|document| !document.value.is_null()).map_or(0, last_line);
    if let Some(comment) = parsed.comments.iter().find(|comment| has_code(comment) && comment.line <= last_line) {
        return fail("a file of data values must be plain YAML; remove the #@ comments, or pass it as a template")
            .located(Some(&Position::new(file.source.clone(), comment.line)));
    }
    parsed.documents.retain(|document| !document.value.is_null());
    parsed.documents.iter_mut().for_each(overlay::annotate_as_plain);
    Ok(parsed.documents)
}

fn last_line(item: &Item) -> u32 {
    item.value.items().iter().map(last_line).fold(item.at().map_or(0, |position| position.line), u32::max)
}

/// The overlay that sets one key. `value` is told what to call its source.
fn single(key: &[String], value: impl FnOnce(&Arc<str>) -> Result<Node>) -> Result<Item> {
    let position = Position::whole_file(format!("(the value given for {})", key.join(".")));
    if key.len() > bowline_manifest::yaml::MAX_DEPTH {
        return fail("the key of a data value has too many parts");
    }
    let mut item = Item::new(value(&position.file)?, Some(position.clone()));
    item.annotations = Some(overlay::replace_or_add());
    for name in key.iter().rev() {
        let map = Node::Map(vec![Item { key: name.as_str().into(), ..item }].into());
        item = Item { annotations: Some(overlay::merge_or_add()), ..Item::new(map, Some(position.clone())) };
    }
    Ok(item)
}
