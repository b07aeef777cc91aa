//! Where `cargo xtask setup` puts the programs that tests run.

use std::path::PathBuf;

/// A pinned program.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tool {
    ApiServer,
    ControllerManager,
    Etcd,
    Kubectl,
    Kustomize,
    AgeKeygen,
    Bubblewrap,
    Cosign,
    Crane,
    Gitea,
    Helm,
    Minio,
    Oras,
    Sops,
    Gpg,
    GpgAgent,
    Ssh,
    Sshd,
    SshKeygen,
    /// With Jinja2 and PyYAML; the former is in `site-packages` beside its `bin`.
    Python,
}

impl Tool {
    pub const ALL: [Self; 20] = [
        Self::ApiServer,
        Self::ControllerManager,
        Self::Etcd,
        Self::Kubectl,
        Self::Kustomize,
        Self::AgeKeygen,
        Self::Bubblewrap,
        Self::Cosign,
        Self::Crane,
        Self::Gitea,
        Self::Helm,
        Self::Minio,
        Self::Oras,
        Self::Sops,
        Self::Gpg,
        Self::GpgAgent,
        Self::Ssh,
        Self::Sshd,
        Self::SshKeygen,
        Self::Python,
    ];

    pub fn program(self) -> &'static str {
        match self {
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Etcd => "etcd",
            Self::Kubectl => "kubectl",
            Self::Kustomize => "kustomize",
            Self::AgeKeygen => "age-keygen",
            Self::Bubblewrap => "bwrap",
            Self::Gitea => "gitea",
            Self::Cosign => "cosign",
            Self::Crane => "crane",
            Self::Helm => "helm",
            Self::Minio => "minio",
            Self::Oras => "oras",
            Self::Sops => "sops",
            Self::Gpg => "gpg",
            Self::GpgAgent => "gpg-agent",
            Self::Ssh => "ssh",
            Self::Sshd => "sshd",
            Self::SshKeygen => "ssh-keygen",
            Self::Python => "python3.12",
        }
    }

    /// The conda-forge package that holds the program, as `NAME-VERSION`.
    pub fn package(self) -> &'static str {
        match self {
            Self::ApiServer | Self::ControllerManager => "kubernetes-server-1.34.3",
            Self::Etcd => "etcd-3.4.16",
            Self::Kubectl => "kubernetes-client-1.34.3",
            Self::Kustomize => "kustomize-5.8.1",
            Self::AgeKeygen => "age-1.3.1",
            Self::Bubblewrap => "bubblewrap-0.11.1",
            Self::Gitea => "gitea-1.25.5",
            Self::Cosign => "cosign-3.0.4",
            Self::Crane => "crane-0.21.6",
            Self::Helm => "kubernetes-helm-4.2.0",
            Self::Minio => "minio-server-2025.01.20.14.49.07",
            Self::Oras => "oras-1.2.3",
            Self::Sops => "go-sops-3.13.1",
            Self::Gpg | Self::GpgAgent => "gnupg-2.5.18",
            Self::Ssh | Self::Sshd | Self::SshKeygen => "openssh-10.5p1",
            Self::Python => "python-3.12.15",
        }
    }

    /// Where the program is once installed.
    pub fn path(self) -> PathBuf {
        cache_folder().join(self.package()).join("bin").join(self.program())
    }
}

/// The path of an installed program. Panics, naming the command to run, if it is missing.
#[track_caller]
pub fn tool(tool: Tool) -> PathBuf {
    let path = tool.path();
    assert!(path.is_file(), "{} is not installed at {}: run `cargo xtask setup`", tool.program(), path.display());
    path
}

/// `BOWLINE_TEST_CACHE`, else `bowline-testbed` in the user's cache folder.
pub fn cache_folder() -> PathBuf {
    match std::env::var_os("BOWLINE_TEST_CACHE") {
        Some(folder) => folder.into(),
        None => dirs::cache_dir().expect("there is no cache folder: set BOWLINE_TEST_CACHE").join("bowline-testbed"),
    }
}
