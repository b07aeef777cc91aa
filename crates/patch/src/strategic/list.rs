//! Lists that merge entry by entry.
//!
//! The patch's entries come first. Kustomize's handling of entries that lack a key is irregular, and is kept: an
//! empty value matches any entry when entries are removed, and an entry with no key at all displaces those before it.

use std::collections::HashSet;
use std::mem::replace;

use bowline_manifest::yaml::{Node, Text};

use super::{DIRECTIVE, Directive, Merger, Place};
use crate::PatchError;
use crate::schema::Schema;

/// Merging takes time in proportion to the square of this.
const MAX_ENTRIES: usize = 4000;

/// The value of each merge key in one entry; empty where it has none.
type Identity = Vec<Text>;

impl<'a> Merger<'a> {
    pub(super) fn merge_list(
        &self,
        mut target: Option<Node>,
        patch: Option<&Node>,
        keys: &[&str],
        schema: Option<Schema<'a>>,
        place: Place,
    ) -> Result<Option<Node>, PatchError> {
        let mut incoming = patch.map_or_else(Vec::new, |patch| patch.items().to_vec());
        // A directive is honoured only where there is a list for it to act on.
        if target.is_some() || place == Place::Patch {
            match take_directive(&mut incoming)? {
                Some(Directive::Delete) => return Ok(None),
                Some(Directive::Replace) => target = None,
                Some(Directive::Merge) | None => {}
            }
        }
        let place = if target.is_some() { Place::Target } else { Place::Patch };
        let existing = target.as_mut().and_then(Node::items_mut).map(std::mem::take).unwrap_or_default();
        if !keys.is_empty() && incoming.len() + existing.len() > MAX_ENTRIES {
            return Err(PatchError::new(format!("the list has more entries to merge than the limit of {MAX_ENTRIES}")));
        }
        let items = match keys {
            [] => merge_values(incoming, existing)?,
            _ => self.merge_entries(Entries::new(incoming, existing, place), keys, schema)?,
        };
        Ok(Some(Node::sequence(items)))
    }

    fn merge_entries(
        &self,
        mut entries: Entries,
        keys: &[&str],
        schema: Option<Schema<'a>>,
    ) -> Result<Vec<Node>, PatchError> {
        let (keys, identities) = identities(&entries.pool, keys);
        let mut merged = Vec::new();
        for identity in &identities {
            let result = self.merge_entry(&mut entries, &keys, identity, schema);
            match result.map_err(|error| error.within(&format!("[{}={}]", keys[0], identity[0])))? {
                Some(entry) => put(&entries.pool, &mut merged, &keys, identity, Some(entry))?,
                None => put(&entries.pool, &mut entries.base, &keys, identity, None)?,
            }
        }
        // The base list has the last word, so `$patch: replace` in an entry that exists changes nothing.
        for &entry in &entries.base {
            let node = &entries.pool[entry];
            if !node.is_mapping() && !node.is_null() {
                return Err(not_a_mapping(node));
            }
            let identity: Identity = keys.iter().filter_map(|key| Some(node.get(key)?.text().into())).collect();
            if identity.len() < keys.len() || keys.len() > 1 {
                put(&entries.pool, &mut merged, &keys, &identity, None)?;
            }
            put(&entries.pool, &mut merged, &keys, &identity, Some(entry).filter(|_| !node.is_null()))?;
        }
        Ok(merged.into_iter().map(|entry| entries.pool[entry].clone()).collect())
    }

    /// Merges the two entries with this identity and returns the result's place in the pool.
    fn merge_entry(
        &self,
        entries: &mut Entries,
        keys: &[&str],
        identity: &[Text],
        schema: Option<Schema<'a>>,
    ) -> Result<Option<usize>, PatchError> {
        let blank = identity.iter().all(Text::is_empty);
        let matches = |&entry: &usize| {
            let mut wanted = keys.iter().zip(identity).filter(|(_, value)| blank || !value.is_empty());
            wanted.all(|(key, value)| entries.pool[entry].get(key).is_some_and(|found| found.text() == value))
        };
        let base = entries.base.iter().copied().find(matches);
        let (target, patch) = match entries.place {
            Place::Target => (base, (0..entries.incoming).find(matches)),
            Place::Patch => (None, base),
        };
        let patch_node = patch.map(|entry| entries.pool[entry].clone());
        let directive = patch_node.as_ref().and_then(|node| Directive::of(node).ok().flatten());
        let kept = target.filter(|_| matches!(directive, None | Some(Directive::Merge)));
        let target_node = kept.map(|entry| replace(&mut entries.pool[entry], Node::null()));
        if let Some(entry) = patch.filter(|_| directive.is_some()) {
            entries.pool[entry].remove(DIRECTIVE);
        }
        let result = self.merge(target_node, patch_node.as_ref(), schema, entries.place)?;
        let (Some(result), Some(entry)) = (result, kept.or(patch)) else { return Ok(None) };
        let stays = !result.is_empty();
        entries.pool[entry] = result;
        Ok(stays.then_some(entry))
    }
}

/// The entries of both lists, the patch's first. Lists are made of indices into the pool.
struct Entries {
    pool: Vec<Node>,
    incoming: usize,
    /// The target's list, or the patch's if there is none.
    base: Vec<usize>,
    place: Place,
}

impl Entries {
    fn new(mut pool: Vec<Node>, existing: Vec<Node>, place: Place) -> Self {
        let incoming = pool.len();
        pool.extend(existing);
        let first = if place == Place::Target { incoming } else { 0 };
        Self { base: (first..pool.len()).collect(), pool, incoming, place }
    }
}

fn not_a_mapping(node: &Node) -> PatchError {
    PatchError::new(format!("an entry of the list is {}, not a mapping", node.describe()))
}

/// The directive of a list is an entry that holds nothing else.
fn take_directive(entries: &mut Vec<Node>) -> Result<Option<Directive>, PatchError> {
    let first = entries.iter().find(|entry| entry.get(DIRECTIVE).is_some());
    let Some(entry) = first.filter(|entry| entry.fields().len() == 1) else { return Ok(None) };
    let directive = Directive::of(entry)?;
    entries.retain(|entry| !entry.is_empty() && Directive::of(entry).ok() != Some(directive));
    Ok(directive)
}

fn merge_values(mut values: Vec<Node>, existing: Vec<Node>) -> Result<Vec<Node>, PatchError> {
    values.extend(existing);
    values.retain(|value| !value.is_empty());
    if let Some(value) = values.iter().find(|value| !value.is_scalar()) {
        return Err(PatchError::new(format!("the list merges by value, but an entry is {}", value.describe())));
    }
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(Text::from(value.text())));
    Ok(values)
}

/// The keys that some entry has, and each distinct identity. One that lacks a key borrows it from one that fits.
fn identities<'k>(pool: &[Node], keys: &[&'k str]) -> (Vec<&'k str>, Vec<Identity>) {
    let mut used: Vec<&str> =
        keys.iter().copied().filter(|key| pool.iter().any(|entry| !entry.text_of(key).is_empty())).collect();
    if used.is_empty() {
        used = keys.to_vec();
    }
    let mut seen = HashSet::new();
    let all = pool.iter().map(|entry| used.iter().map(|key| Text::from(entry.text_of(key))).collect::<Identity>());
    let mut identities: Vec<Identity> = all.filter(|identity| seen.insert(identity.clone())).collect();
    if keys.len() > 1 && identities.iter().flatten().any(Text::is_empty) {
        // A key that no entry has is equal in all of them.
        let unused_key = used.len() < keys.len();
        for first in 0..identities.len() {
            let own = identities[first].clone();
            for second in 0..identities.len() {
                let pairs = || own.iter().zip(&identities[second]);
                if (unused_key || pairs().any(|(a, b)| a == b))
                    && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty())
                {
                    identities[first] = pairs().map(|(a, b)| if a.is_empty() { b } else { a }.clone()).collect();
                    identities[second] = identities[first].clone();
                }
            }
        }
    }
    (used, identities)
}

/// Puts `entry` in place of each entry of `list` that fits `identity`, else at the end. `None` removes them.
fn put(
    pool: &[Node],
    list: &mut Vec<usize>,
    keys: &[&str],
    identity: &[Text],
    entry: Option<usize>,
) -> Result<(), PatchError> {
    list.retain(|&index| !identity.is_empty() && (pool[index].is_sequence() || !pool[index].is_empty()));
    if identity.first().is_some_and(Text::is_empty)
        && let Some(&index) = list.iter().find(|&&index| !pool[index].is_mapping())
    {
        return Err(not_a_mapping(&pool[index]));
    }
    let fits = |index: usize| {
        let has = |(key, value): (&&str, &Text)| {
            pool[index].get(key).is_some_and(|found| value.is_empty() || found.text() == value)
        };
        keys.iter().zip(identity).all(has)
    };
    let mut placed = false;
    list.retain_mut(|index| match (fits(*index), entry) {
        (false, _) => true,
        (true, Some(entry)) if !placed => {
            (*index, placed) = (entry, true);
            true
        }
        (true, _) => false,
    });
    list.extend(entry.filter(|_| !placed));
    Ok(())
}
