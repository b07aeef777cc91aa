//! Everything that stands between an unwanted object and its deletion.

mod contents;
mod fate;
mod hold;
mod installation;

pub use self::contents::{
    Look, crd_instances, crd_kind, is_bound_claim, may_own_claims, namespace_contents, owners, volume_claims,
};
pub use self::fate::{Fate, Guards, Review, Scrutiny};
pub use self::hold::{Hold, Sample};
pub use self::installation::Installation;
