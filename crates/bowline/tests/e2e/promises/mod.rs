//! Nothing is deleted wrongly, nothing is forgotten, and the status does not lie.
//!
//! That something did not happen is asserted only after a status or a repair shows that the controller is done.

mod admission;
mod at_rest;
mod crashes;
mod definitions;
mod failed_reads;
mod field_owners;
mod fights;
mod finalizing;
mod holds;
mod installation;
mod moves;
mod namespaces;
mod neighbours;
mod one_name;
mod ordering;
mod orphans;
mod recreation;
mod restores;
mod sharing;
pub(crate) mod support;
mod truthful;
mod variables;
