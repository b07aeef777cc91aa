//! Fetches sources into immutable file trees.
//!
//! Everything here blocks, so call it from a thread that may: `spawn_blocking` or a render thread.

mod artifact;
mod bucket;
mod cache;
mod cancellation;
mod carvel;
mod cosign;
mod credentials;
mod error;
mod fetcher;
mod git;
mod github;
mod helm;
mod http;
mod limits;
mod oci;
mod remote_bases;
mod ssh;
mod turns;

pub use artifact::{Artifact, GenerateError, Generated, Generator, Tarball};
pub use bucket::{BucketFiles, BucketSource};
pub use cancellation::Cancellation;
pub use carvel::{Download, highest_version};
pub use cosign::CosignPolicy;
pub use credentials::Credentials;
pub use error::{Error, ErrorKind};
pub use fetcher::Fetcher;
pub use git::{Checkout, GitObject, GitReference, GitRemote, GitSource, Revision, SigningKeys, Unverified, include};
pub use helm::{ChartDraft, ChartIndex, ChartRepository, FoundChart, PackagedChart, normal_repository_url};
pub use http::{Answer, Transport};
pub use limits::Limits;
pub use oci::{
    FolderLinks, OciAddress, OciManifest, OciReference, OciRemote, OciRevision, OciSource, PackedFolder, RegistryLogin,
    TagStyle,
};
pub use remote_bases::RemoteBases;
pub use ssh::{SshKeyKind, SshKeyPair, scan_host_key};
