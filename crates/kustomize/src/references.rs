//! Makes fields that name an object follow it through its renames.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::{Data, Node, Tag, Text};

use crate::Result;
use crate::config::{Create, FieldSpec, Gvk, NameReference};
use crate::index::Buckets;
use crate::resource::{History, Id, NO_NAMESPACE, Resource};
use crate::set::ResourceSet;
use crate::transform::{assign_scalar, assign_scalar_field};

pub(crate) fn update(set: &mut ResourceSet, references: &[NameReference]) -> Result<()> {
    let referents = Referents::new(set, references);
    let mut rules: HashMap<Gvk, Vec<(Gvk, &FieldSpec)>> = HashMap::new();
    set.edit_all(|resource| {
        let rules = rules.entry(resource.original_id().gvk.clone()).or_insert_with_key(|gvk| {
            let all =
                references.iter().flat_map(|reference| reference.referrers.iter().map(move |spec| (reference, spec)));
            all.filter(|(_, spec)| spec.gvk.selects(gvk)).map(|(reference, spec)| (reference.target(), spec)).collect()
        });
        if rules.is_empty() {
            return Ok(());
        }
        let subject_namespaces = subject_namespaces(resource)?;
        for (target, spec) in rules {
            let role = spec.path.ends_with("roleRef/name").then(|| role_type(&resource.node)).flatten();
            let Resource { node, id, history, .. } = resource;
            let search =
                Search { referents: &referents, id, history, subject_namespaces: &subject_namespaces, target, role };
            spec.visit_any(node, Create::Nothing, &mut |field| match &mut field.data {
                Data::Sequence(items) => items.iter_mut().try_for_each(|item| search.update(item)),
                _ => search.update(field),
            })
            .map_err(|error| error.at(resource.position.clone()))?;
        }
        Ok(())
    })
}

/// The namespaces of a RoleBinding's service accounts, which it may refer to though they are not its own.
fn subject_namespaces(resource: &Resource) -> Result<Vec<Text>> {
    let subjects =
        resource.node.get("subjects").filter(|_| resource.id.gvk.kind == "RoleBinding").map_or(&[][..], Node::items);
    let namespaces = subjects
        .iter()
        .filter(|subject| subject.text_of("kind") == "ServiceAccount")
        .filter_map(|s| s.get("namespace"));
    let text = |namespace: &Node| match namespace.tag {
        Tag::Str | Tag::Open if namespace.is_scalar() => Ok(namespace.text().into()),
        _ => Err(Diagnostic::new(format!("the namespace of a subject is {}", namespace.describe()))
            .at(resource.position.clone())),
    };
    namespaces.map(text).collect()
}

fn role_type(binding: &Node) -> Option<Gvk> {
    let role = binding.get("roleRef")?;
    Some(Gvk::new(role.get("apiGroup")?.text(), "", role.get("kind")?.text()))
}

/// An object that may have been renamed.
struct Referent {
    id: Id,
    history: History,
}

/// The referents that had one name and kind, anywhere or in one namespace.
#[derive(Default)]
struct Group {
    members: Vec<usize>,
    /// For a large group: the members by the whole of their prefixes and suffixes, and by each shorter ending.
    by_affixes: OnceCell<Buckets>,
}

#[derive(Default)]
struct Referents {
    all: Vec<Referent>,
    /// By an earlier name, an earlier kind or none, and the present namespace or none.
    groups: HashMap<[Text; 3], Group>,
    /// For each namespace that some object started in: where such objects are now, as compared and as written.
    moves: HashMap<Text, [HashSet<Text>; 2]>,
}

fn affixes(history: &History) -> [&[Text]; 2] {
    [&history.prefixes, &history.suffixes]
}

impl Referents {
    fn new(set: &ResourceSet, references: &[NameReference]) -> Self {
        let kinds: HashSet<&str> = references.iter().map(|reference| reference.kind.as_str()).collect();
        let mut this = Self::default();
        for (_, resource) in set.iter() {
            let Resource { id, history, .. } = resource;
            let [scopes, written] = this.moves.entry(resource.original_id().scope().into()).or_default();
            scopes.insert(id.scope().into());
            written.insert(id.namespace.clone());

            let number = this.all.len();
            let mut wanted = false;
            for kind in history
                .ids
                .iter()
                .map(|earlier| earlier.gvk.kind.as_str())
                .chain([""])
                .filter(|kind| kinds.contains(kind))
            {
                for (earlier, scope) in history.ids.iter().flat_map(|earlier| [(earlier, ""), (earlier, id.scope())]) {
                    let members =
                        &mut this.groups.entry([earlier.name.clone(), kind.into(), scope.into()]).or_default().members;
                    members.extend((members.last() != Some(&number)).then_some(number));
                    wanted = true;
                }
            }
            this.all.extend(wanted.then(|| Referent { id: id.clone(), history: history.clone() }));
        }
        this
    }

    /// Some lists that between them hold each member whose affixes can agree with `own`.
    fn narrow<'a>(&self, group: &'a Group, own: &History, agreement: Agreement) -> Vec<&'a [usize]> {
        if group.members.len() <= 16 {
            return vec![&group.members];
        }
        let index = group.by_affixes.get_or_init(|| {
            let mut index = Buckets::default();
            for &member in &group.members {
                for (side, list) in affixes(&self.all[member].history).into_iter().enumerate() {
                    (0..=list.len()).for_each(|start| index.add((side, start == 0, &list[start..]), member));
                }
            }
            index
        });
        let by_side = affixes(own).into_iter().enumerate().map(|(side, list)| {
            let shorter_or_equal = (0..=list.len()).map(|start| index.get((side, true, &list[start..])));
            let longer = (agreement == Agreement::Loose || !list.is_empty()).then(|| index.get((side, false, list)));
            shorter_or_equal.chain(longer).collect::<Vec<_>>()
        });
        by_side.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>()).unwrap_or_default()
    }
}

/// Two lists of affixes agree if one ends with the other. Loosely, an empty one agrees with any.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Loose,
    Strict,
}

impl Agreement {
    fn holds(self, a: &History, b: &History) -> bool {
        affixes(a)
            .into_iter()
            .zip(affixes(b))
            .all(|(a, b)| (a.ends_with(b) || b.ends_with(a)) && (self == Self::Loose || a.is_empty() == b.is_empty()))
    }
}

/// Which namespace a reference names.
#[derive(Clone, Copy)]
enum Within<'a> {
    Any,
    Original(&'a str),
    Present(&'a str),
}

/// The references of one object to objects of one type.
struct Search<'a> {
    referents: &'a Referents,
    id: &'a Id,
    history: &'a History,
    subject_namespaces: &'a [Text],
    target: &'a Gvk,
    /// The type that a `roleRef` gives.
    role: Option<Gvk>,
}

impl Search<'_> {
    /// A reference is a name, or a mapping with a name and perhaps a namespace.
    fn update(&self, field: &mut Node) -> Result<()> {
        match &field.data {
            _ if field.is_null() => {}
            Data::Sequence(_) => return Err(Diagnostic::new("expected a name or a mapping, found a list")),
            Data::Scalar(name) => {
                if let Some(id) = self.choose(name, Within::Any, |a, b| a.name == b.name)?.filter(|id| id.name != *name)
                {
                    assign_scalar(field, &id.name, Tag::Open)?;
                }
            }
            Data::Mapping(_) => {
                let name = field.get("name").ok_or_else(|| Diagnostic::new("the reference has no name"))?.text();
                let within = field.get("namespace").map_or(Within::Any, |namespace| self.within(namespace.text()));
                if let Some(id) = self.choose(name, within, |a, b| a.name == b.name && a.namespace == b.namespace)? {
                    assign_scalar_field(field, "name", &id.name);
                    if !id.namespace.is_empty() {
                        assign_scalar_field(field, "namespace", &id.namespace);
                    }
                }
            }
        }
        Ok(())
    }

    /// A namespace is taken as an original one if any object in sight started there.
    fn within<'n>(&self, namespace: &'n str) -> Within<'n> {
        let in_sight = |[scopes, written]: &[HashSet<Text>; 2]| {
            self.id.cluster_scoped
                || scopes.contains(self.id.scope())
                || self.subject_namespaces.iter().any(|n| written.contains(n))
        };
        if self.referents.moves.get(namespace).is_some_and(in_sight) {
            Within::Original(namespace)
        } else {
            Within::Present(namespace)
        }
    }

    fn fits(&self, Referent { id, history }: &Referent, within: Within<'_>) -> bool {
        let was = |gvk: &Gvk| history.ids.iter().any(|earlier| gvk.selects(&earlier.gvk));
        let in_sight = self.id.cluster_scoped
            || id.cluster_scoped
            || id.scope() == self.id.scope()
            || (id.gvk.kind == "ServiceAccount" && self.subject_namespaces.contains(&id.namespace));
        let placed = match within {
            Within::Any => true,
            Within::Original(namespace) => history.ids.first().is_some_and(|first| first.scope() == namespace),
            Within::Present(namespace) => id.scope() == namespace,
        };
        in_sight && placed && was(self.target) && self.role.as_ref().is_none_or(was)
    }

    fn groups(&self, name: &str, within: Within<'_>) -> Vec<&Group> {
        let mut scopes = match within {
            Within::Present("") => Vec::new(),
            Within::Present(namespace) => vec![namespace],
            _ if self.id.cluster_scoped => vec![""],
            _ => self
                .subject_namespaces
                .iter()
                .map(|n| crate::resource::or_default(n))
                .chain([self.id.scope(), NO_NAMESPACE])
                .collect(),
        };
        scopes.sort_unstable();
        scopes.dedup();
        scopes
            .into_iter()
            .filter_map(|scope| self.referents.groups.get(&[name.into(), self.target.kind.clone(), scope.into()]))
            .collect()
    }

    /// Of several objects that had the name, the one meant went through the same prefixes and suffixes as the referrer.
    fn choose(&self, name: &str, within: Within<'_>, alike: fn(&Id, &Id) -> bool) -> Result<Option<&Id>> {
        let groups = self.groups(name, within);
        let candidates = |agreement: Option<Agreement>, limit: usize| -> Vec<&Id> {
            let lists = groups.iter().flat_map(|group| match agreement {
                None => vec![&group.members[..]],
                Some(agreement) => self.referents.narrow(group, self.history, agreement),
            });
            let all = lists
                .flatten()
                .map(|&member| &self.referents.all[member])
                .filter(|referent| self.fits(referent, within));
            let agreeing = all
                .filter(|referent| agreement.is_none_or(|agreement| agreement.holds(self.history, &referent.history)));
            agreeing.map(|referent| &referent.id).take(limit).collect()
        };
        for agreement in [None, Some(Agreement::Loose)] {
            if let found @ ([] | [_]) = candidates(agreement, 2).as_slice() {
                return Ok(found.first().copied());
            }
        }
        let found = candidates(Some(Agreement::Strict), usize::MAX);
        match found.first().and_then(|first| Some((first, found.iter().find(|other| !alike(first, other))?))) {
            None => Ok(found.first().copied()),
            Some((first, other)) => Err(Diagnostic::new(format!("{name} could mean {first} or {other}"))
                .with_hint("give them different names in their bases, or refer to one by its new name")),
        }
    }
}
