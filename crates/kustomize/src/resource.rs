//! An object under construction, and what it has been called.

use std::fmt;

use bowline_manifest::yaml::record::Pairs;
use bowline_manifest::yaml::{Field, JsonError, Node, Style, Text};
use bowline_manifest::{Diagnostic, Position, split_api_version};
use bowline_patch::Schemas;

use crate::Result;
use crate::config::Gvk;

/// The namespace that cluster-scoped objects count as being in.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// Kustomize keeps an object's history in its annotations, which shows: a JSON patch can add to them though the
/// author wrote none, and a patch that replaces them erases the history. This annotation stands in for all of those.
pub(crate) const HISTORY_MARKER: &str = "internal.config.kubernetes.io/previousNames";

/// Look-ups are indexed by each pair of earlier name and namespace, so their number must stay small.
const MAX_WRITTEN_IDS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Id {
    pub(crate) gvk: Gvk,
    pub(crate) name: Text,
    pub(crate) namespace: Text,
    pub(crate) cluster_scoped: bool,
}

impl Id {
    fn of(node: &Node, schemas: &Schemas) -> Self {
        let (api_version, kind) = (node.text_of("apiVersion"), node.text_of("kind"));
        let (group, version) = split_api_version(api_version);
        let metadata = |key| node.get("metadata").map_or("", |metadata| metadata.text_of(key)).into();
        Self {
            gvk: Gvk::new(group, version, kind),
            name: metadata("name"),
            namespace: metadata("namespace"),
            cluster_scoped: schemas.is_cluster_scoped(api_version, kind),
        }
    }

    /// The namespace for comparing: none means `default`.
    pub(crate) fn scope(&self) -> &str {
        if self.cluster_scoped { NO_NAMESPACE } else { or_default(&self.namespace) }
    }

    pub(crate) fn same(&self, other: &Self) -> bool {
        self.name == other.name && self.gvk == other.gvk && self.scope() == other.scope()
    }
}

pub(crate) fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.gvk.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.gvk.kind, self.name),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    /// Oldest first. Each holds its scope as its namespace, and the group and version that the object has now.
    pub(crate) ids: Vec<Id>,
    pub(crate) prefixes: Vec<Text>,
    pub(crate) suffixes: Vec<Text>,
    pub(crate) needs_hash: bool,
    /// Whether the annotations should hold [`HISTORY_MARKER`].
    pub(crate) marked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resource {
    pub(crate) node: Node,
    /// As of the last [`Self::settle`].
    pub(crate) id: Id,
    pub(crate) history: History,
    pub(crate) position: Position,
    /// The vars that take their value from this object.
    pub(crate) vars: Vec<Text>,
    /// The groups of shared nodes numbered so far; see [`bowline_patch::share`].
    pub(crate) shared_groups: usize,
}

impl Resource {
    pub(crate) fn new(node: Node, position: Position, schemas: &Schemas) -> Self {
        let id = Id::of(&node, schemas);
        let mut resource = Self { node, id, history: History::default(), position, vars: Vec::new(), shared_groups: 0 };
        resource.read_written_history();
        resource
    }

    /// Authors can write kustomize's own annotations, most often to get a hash on an object that is not generated.
    fn read_written_history(&mut self) {
        let fields = self.metadata("annotations").map_or(&[][..], Node::fields);
        let written = |name: &str| {
            let found =
                fields.iter().find(|field| field.key.strip_prefix("internal.config.kubernetes.io/") == Some(name));
            found.into_iter().flat_map(|field| field.value.text().split(','))
        };
        let id = |((name, namespace), kind): ((&str, &str), &str)| Id {
            gvk: Gvk { kind: kind.into(), ..self.id.gvk.clone() },
            name: name.into(),
            namespace: namespace.into(),
            cluster_scoped: false,
        };
        let ids = written("previousNames").zip(written("previousNamespaces")).zip(written("previousKinds"));
        let needs_hash = written("needsHashSuffix").eq(["enabled"]);
        self.history = History { ids: ids.take(MAX_WRITTEN_IDS).map(id).collect(), needs_hash, ..History::default() };
        if needs_hash || !self.history.ids.is_empty() {
            self.mark();
        }
    }

    /// Brings everything that follows from the tree up to date after an edit. Returns whether the id changed.
    pub(crate) fn settle(&mut self, schemas: &Schemas) -> bool {
        if self.shared_groups > 0 {
            bowline_patch::propagate(&mut self.node);
        }
        if self.history.marked && self.annotation(HISTORY_MARKER).is_none() {
            self.history = History::default();
        }
        let id = Id::of(&self.node, schemas);
        if id == self.id {
            return false;
        }
        for earlier in &mut self.history.ids {
            earlier.gvk = Gvk { kind: earlier.gvk.kind.clone(), ..id.gvk.clone() };
        }
        self.id = id;
        true
    }

    pub(crate) fn original_id(&self) -> &Id {
        self.history.ids.first().unwrap_or(&self.id)
    }

    /// The current id and all earlier ones.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &Id> + Clone {
        std::iter::once(&self.id).chain(&self.history.ids)
    }

    /// To be called before a step that may rename the object, so that references to it can follow.
    pub(crate) fn remember_id(&mut self) {
        let id = Id { namespace: self.id.scope().into(), cluster_scoped: false, ..self.id.clone() };
        if self.history.ids.last() != Some(&id) {
            self.history.ids.push(id);
        }
        self.mark();
    }

    pub(crate) fn mark(&mut self) {
        self.history.marked = true;
        if self.annotation(HISTORY_MARKER).is_none()
            && let Some(fields) = self.annotations_mut()
        {
            fields.push(Field::new(Text::new_static(HISTORY_MARKER), Node::string("")));
        }
    }

    pub(crate) fn metadata(&self, key: &str) -> Option<&Node> {
        self.node.get("metadata")?.get(key)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata("annotations")?.get(key).map(Node::text)
    }

    pub(crate) fn annotate(&mut self, key: &str, value: Node) {
        if let Some(fields) = self.annotations_mut() {
            fields.retain(|field| field.key != key);
            fields.push(Field::new(key, value));
        }
    }

    /// `None` if they are a list with entries, which is reported at the end of the build.
    fn annotations_mut(&mut self) -> Option<&mut Vec<Field>> {
        let annotations = self.node.get_mut("metadata")?.get_or_insert_with("annotations", Node::null)?;
        if annotations.is_empty() || annotations.is_scalar() {
            *annotations = Node::mapping(Vec::new());
        }
        annotations.fields_mut()
    }

    /// The labels or annotations as they were written, whatever their types.
    pub(crate) fn pairs(&self, key: &str) -> Pairs {
        let fields = self.metadata(key).map_or(&[][..], Node::fields);
        fields.iter().map(|field| (field.key.clone(), field.value.text().into())).collect()
    }

    /// Replaces the labels or annotations; with no pairs, removes the field.
    pub(crate) fn set_pairs(&mut self, key: &str, pairs: Pairs) {
        if let Some(metadata) = self.node.get_mut("metadata") {
            metadata.remove(key);
            if !pairs.is_empty() {
                metadata.insert(key, string_map(pairs));
            }
        }
    }

    /// Turns the value of each label or annotation into a string, even null, as kustomize does in passing.
    pub(crate) fn stringify(&mut self, key: &str) {
        if self.metadata(key).is_some_and(|pairs| pairs.items().is_empty()) {
            self.set_pairs(key, self.pairs(key));
        }
    }

    /// Says which object `error` is about.
    pub(crate) fn blame(&self, error: Diagnostic) -> Diagnostic {
        Diagnostic { message: format!("{} ({}): {}", self.id, self.position, error.message), ..error }
    }

    /// A node with no line came from a patch or a replacement.
    pub(crate) fn json_error(&self, error: JsonError) -> Diagnostic {
        let line = if error.line == 0 { self.position.line } else { error.line };
        Diagnostic::new(error.message).at(Position { line, ..self.position.clone() })
    }
}

pub(crate) fn string_map(pairs: Pairs) -> Node {
    let field = |(key, text): (Text, Text)| {
        let style = if text.contains('\n') {
            Style::Literal
        } else if !text.is_empty() && Style::for_string(&text) == Style::DoubleQuoted {
            Style::DoubleQuoted
        } else {
            Style::Plain
        };
        Field::bare(key, Node { style, ..Node::string(text) })
    };
    Node::mapping(pairs.into_iter().map(field).collect())
}

/// Checks what kustomize asks of every object.
pub(crate) fn check_identity(node: &Node) -> Result<()> {
    let kind = node.text_of("kind");
    let name = node.get("metadata").map_or("", |metadata| metadata.text_of("name"));
    let problem = if !node.is_mapping() {
        format!("the document is {}, not a Kubernetes object", node.describe())
    } else if matches!(node.fields(), [only] if only.key == "sops") {
        let error = Diagnostic::new("the document is empty but for SOPS metadata, so it is not a Kubernetes object");
        return Err(error.with_hint("remove it, with the --- that began it"));
    } else if kind.is_empty() {
        "the document has no kind, so it is not a Kubernetes object".into()
    } else if name.is_empty() && !kind.ends_with("List") {
        format!("the {kind} has no metadata.name")
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(problem))
}
