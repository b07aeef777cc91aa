//! kapp-controller's `App`: what it fetches, its templates and its status. What becomes of its objects is `kapp`'s.

mod advice;
mod readiness;
mod report;
mod spec;
mod template;
mod workspace;

pub use readiness::{is_ready, is_stalled, is_usable};
pub use report::{Fetched, Pass, Ran, Step, Verdict, note_waits, refuse_package, report};
pub use spec::{Settings, deletion_options, dependencies, kapp_app, lineage, subscription};
pub use template::{Cipher, ClusterFacts, Decrypt, Keys, Surroundings, render};
