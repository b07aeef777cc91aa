//! Units that are deployed from the command line. They have no resource: their ledger is in the unit's namespace.

use crate::UnitId;

const GROUP: &str = "cli.bowline.dev";
pub const KAPP_APP: &str = "KappApp";
pub const KLUCTL_TARGET: &str = "KluctlTarget";
pub const KINDS: [&str; 2] = [KAPP_APP, KLUCTL_TARGET];

pub fn unit(kind: &str, namespace: &str, name: &str) -> UnitId {
    UnitId::new(GROUP, kind, namespace, name)
}

pub fn is_unit(id: &UnitId) -> bool {
    id.group == GROUP
}
