//! Artifacts in OCI registries.

mod address;
mod answer;
mod challenge;
mod client;
mod folder;
mod login;
mod manifest;
mod push;
mod remote;
mod tags;

pub use address::{OciAddress, OciReference, OciRevision, TagStyle};
pub use folder::{FolderLinks, PackedFolder};
pub use login::RegistryLogin;
pub(crate) use manifest::Descriptor;
pub use manifest::OciManifest;
pub use remote::{OciRemote, OciSource};
