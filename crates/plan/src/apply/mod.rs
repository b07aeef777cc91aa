//! The reasoning around one server-side apply: what to send, whether it changes anything, and who owns which field.

mod fields;
mod fights;
mod managers;
mod payload;
mod policy;
mod schema;
mod unknown;

pub use self::fights::{Contest, Fights};
pub use self::managers::{HandEdits, Managers, Taken, fingerprint};
pub use self::payload::{content, is_adoption, payload, scaled_workload, without_pointers};
pub use self::policy::{Arbiter, FieldDispute, Rebase, Ruling, Yielded};
pub use self::schema::check_against_definition;
pub use unknown::{unknown_fields, without_fields};
