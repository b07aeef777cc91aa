//! From change rules to an order.
//!
//! A rule joins two sets of changes through one gate, so the edges grow with their sum and not their product.

use std::collections::{BTreeMap, HashMap, HashSet};

use bowline_manifest::{Diagnostic, Object};

use super::config::Config;
use super::names::problem;
use super::rules::{self, Force, Op, Rule};

pub(super) struct Subject<'a> {
    pub(super) object: &'a Object,
    pub(super) op: Op,
    /// What does not change waits for nothing, though others wait for it.
    pub(super) changes: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Gate {
    /// Opens when its members are ready, or have gone.
    Rule(Rule),
    /// Opens when its members have gone.
    Gone,
    /// Opens when the requests for its members have been made.
    Sent,
}

/// The nodes are the subjects, and after them the gates. Each edge joins one of each.
pub(super) struct Order {
    subjects: usize,
    gates: Vec<Gate>,
    earlier: Vec<Vec<usize>>,
    later: Vec<Vec<usize>>,
    /// Every node, after those that it waits for.
    pub(super) sequence: Vec<usize>,
    /// The nodes that wait, however indirectly, because of a rule of the app's own.
    pub(super) deferred: HashSet<usize>,
}

impl Order {
    pub(super) fn of(subjects: &[Subject<'_>], config: &Config) -> Result<Self, Diagnostic> {
        let mut members = HashMap::<_, Vec<_>>::new();
        let mut holders = BTreeMap::<_, Vec<_>>::new();
        for (index, Subject { object, op, .. }) in subjects.iter().enumerate() {
            for group in rules::groups(object, config)? {
                members.entry((*op, group)).or_default().push(index);
            }
            for rule in rules::rules(object, config)?.into_iter().filter(|rule| rule.op == *op) {
                holders.entry(rule).or_default().push(index);
            }
        }
        let no_edges = vec![Vec::new(); subjects.len()];
        let mut order = Self {
            subjects: subjects.len(),
            gates: Vec::new(),
            earlier: no_edges.clone(),
            later: no_edges,
            sequence: Vec::new(),
            deferred: HashSet::new(),
        };
        for (rule, holders) in holders {
            let Some(members) = members.get(&rule.group) else { continue };
            let (first, then) = if rule.is_before { (&holders, members) } else { (members, &holders) };
            let then: Vec<_> = then.iter().copied().filter(|index| subjects[*index].changes).collect();
            match rule.force {
                Force::Required => order.join(first, &then, Gate::Rule(rule)),
                Force::Optional(_) => order.join_unless_cyclical(first, &then, &Gate::Rule(rule)),
            }
        }
        let is_own = |node: &usize| matches!(order.gate(*node), Some(Gate::Rule(rule)) if !rule.is_built_in);
        order.deferred = reach(&order.later, (0..order.later.len()).filter(is_own));
        order.add_safeguards(subjects);
        order.sort().map_err(|cycle| order.explain(&cycle, subjects))?;
        Ok(order)
    }

    pub(super) fn gate(&self, node: usize) -> Option<&Gate> {
        self.gates.get(node.checked_sub(self.subjects)?)
    }

    pub(super) fn waits_for(&self, node: usize) -> &[usize] {
        &self.earlier[node]
    }

    /// Orders what kapp leaves to chance, where no rule says otherwise.
    fn add_safeguards(&mut self, subjects: &[Subject<'_>]) {
        let pick = |op, test: &dyn Fn(usize, &Subject<'_>) -> bool| -> Vec<_> {
            let chosen = subjects.iter().enumerate().filter(|(index, it)| it.op == op && test(*index, it));
            chosen.map(|(index, _)| index).collect()
        };
        let is_definition = |it: &Subject<'_>| matches!(it.object.kind(), "Namespace" | "CustomResourceDefinition");
        let is_custom =
            |it: &Subject<'_>| it.object.id().group.contains('.') && !it.object.id().group.ends_with(".k8s.io");
        let is_credential = |it: &Subject<'_>| {
            let id = it.object.id();
            id.group == "rbac.authorization.k8s.io" || id.is("", "Secret") || id.is("", "ServiceAccount")
        };
        let is_namespace = |it: &Subject<'_>| it.object.id().is("", "Namespace");
        let links = [
            // What was deleted by hand is restored in order too.
            (
                pick(Op::Upsert, &|_, it| !it.changes && is_definition(it)),
                pick(Op::Upsert, &|_, it| !it.changes && !is_definition(it)),
                Gate::Sent,
            ),
            (pick(Op::Upsert, &|index, _| !self.deferred.contains(&index)), pick(Op::Delete, &|_, _| true), Gate::Sent),
            (pick(Op::Delete, &|_, it| is_custom(it)), pick(Op::Delete, &|_, it| is_credential(it)), Gate::Gone),
            (pick(Op::Delete, &|_, it| !is_namespace(it)), pick(Op::Delete, &|_, it| is_namespace(it)), Gate::Sent),
        ];
        for (first, then, gate) in links {
            self.join_unless_cyclical(&first, &then, &gate);
        }
    }

    fn join(&mut self, first: &[usize], then: &[usize], gate: Gate) {
        if first.is_empty() || then.is_empty() {
            return;
        }
        let node = self.earlier.len();
        first.iter().for_each(|index| self.later[*index].push(node));
        then.iter().for_each(|index| self.earlier[*index].push(node));
        self.earlier.push(first.to_vec());
        self.later.push(then.to_vec());
        self.gates.push(gate);
    }

    /// Each of `then` waits for those of `first` that do not wait for it.
    fn join_unless_cyclical(&mut self, first: &[usize], then: &[usize], gate: &Gate) {
        if then.is_empty() {
            return;
        }
        let awaited = reach(&self.earlier, first.iter().copied());
        let (entangled, free): (Vec<_>, Vec<_>) = then.iter().partition(|index| awaited.contains(*index));
        self.join(first, &free, gate.clone());
        // Those with the same gates after them can wait for the same changes, unless they are among `first`.
        let (among_first, mut alike) = (first.iter().collect::<HashSet<_>>(), BTreeMap::<_, Vec<_>>::new());
        for index in entangled {
            alike
                .entry((self.later[index].clone(), among_first.contains(&index).then_some(index)))
                .or_default()
                .push(index);
        }
        for then in alike.into_values() {
            let waiting = reach(&self.later, then.iter().copied());
            let first: Vec<_> = first.iter().copied().filter(|index| !waiting.contains(index)).collect();
            self.join(&first, &then, gate.clone());
        }
    }

    /// Fails with a cycle, in which each node waits for the next.
    fn sort(&mut self) -> Result<(), Vec<usize>> {
        let mut unmet: Vec<_> = self.earlier.iter().map(Vec::len).collect();
        self.sequence = (0..unmet.len()).filter(|node| unmet[*node] == 0).collect();
        let mut done = 0;
        while let Some(&node) = self.sequence.get(done) {
            for &next in &self.later[node] {
                unmet[next] -= 1;
                self.sequence.extend((unmet[next] == 0).then_some(next));
            }
            done += 1;
        }
        let (mut path, mut places) = (Vec::new(), HashMap::new());
        let mut blocked = unmet.iter().position(|count| *count > 0);
        while let Some(node) = blocked {
            if let Some(start) = places.insert(node, path.len()) {
                return Err(path.split_off(start));
            }
            path.push(node);
            blocked = self.earlier[node].iter().copied().find(|earlier| unmet[*earlier] > 0);
        }
        Ok(())
    }

    fn explain(&self, cycle: &[usize], subjects: &[Subject<'_>]) -> Diagnostic {
        let start = cycle.iter().position(|node| *node < self.subjects).unwrap_or(0);
        let mut text = "the change rules form a cycle: it".to_owned();
        for &node in cycle.iter().cycle().skip(start + 1).take(cycle.len()) {
            text += &match (subjects.get(node), self.gate(node)) {
                (Some(subject), _) if node == cycle[start] => format!(" for {}", subject.object.id()),
                (Some(subject), _) => format!(" for {}, which", subject.object.id()),
                (_, Some(Gate::Rule(rule))) => format!(" waits by \"{rule}\""),
                _ => " waits".to_owned(),
            };
        }
        problem(subjects[cycle[start]].object, text).with_hint("remove one of these rules")
    }
}

/// The starting nodes, and all that the edges lead to from them.
fn reach(edges: &[Vec<usize>], start: impl Iterator<Item = usize>) -> HashSet<usize> {
    let mut pending: Vec<_> = start.collect();
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    while let Some(node) = pending.pop() {
        pending.extend(edges[node].iter().filter(|next| seen.insert(**next)));
    }
    seen
}
