//! Who gets a field that another manager has set differently.

use bowline_kluctl::{ConflictAction, ConflictRule, FieldPath};
use bowline_manifest::Digest;
use bowline_plan::{Arbiter, FieldDispute, Ruling};

use super::deployment::Member;

/// People's edits are overwritten, and controllers' are not.
fn is_editor(manager: &str) -> bool {
    let is_program = |name: &str| manager.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('-'));
    is_program("kluctl") || is_program("kubectl") || ["rancher", "k9s"].contains(&manager)
}

impl Arbiter for Member {
    fn rule(&self, dispute: &FieldDispute<'_>) -> Ruling {
        let field = FieldPath::from_pointer(dispute.pointer, dispute.wanted.json());
        let spelling = field.to_string();
        let covers = |ConflictRule { fields, managers, .. }: &ConflictRule| {
            let mut located = fields.field_paths.iter().flat_map(|path| path.locate(dispute.wanted.json()));
            fields.applies_to(self.id())
                && (managers.iter().any(|manager| manager.is_match(dispute.manager))
                    || fields.field_path_regexes.iter().any(|pattern| pattern.is_match(&spelling))
                    || located.any(|located| located == field))
        };
        match self.rules.conflicts.iter().chain(&self.directives.conflicts).rfind(|rule| covers(rule)) {
            Some(ConflictRule { action: ConflictAction::ForceApply, .. }) => Ruling::Take,
            Some(ConflictRule { action: ConflictAction::Ignore, .. }) => Ruling::YieldQuietly,
            None if is_editor(dispute.manager) => Ruling::Take,
            None => Ruling::Yield,
        }
    }

    /// The object's own rules are part of the object.
    fn digest(&self) -> Digest {
        Digest::of(format!("{:?}", self.rules.conflicts))
    }
}
