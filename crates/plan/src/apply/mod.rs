//! The reasoning around one server-side apply: what to send, whether it changes anything, and who owns which field.

mod fields;
mod fights;
mod managers;
mod payload;
mod schema;
mod unknown;

pub use self::fights::{Contest, Fights};
pub use self::managers::{HandEdits, Managers, fingerprint};
pub use self::payload::{content, payload, scaled_workload};
pub use self::schema::check_against_definition;
pub use unknown::{unknown_fields, without_fields};
