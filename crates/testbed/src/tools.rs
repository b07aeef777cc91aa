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
}

impl Tool {
    pub const ALL: [Self; 5] = [Self::ApiServer, Self::ControllerManager, Self::Etcd, Self::Kubectl, Self::Kustomize];

    pub fn program(self) -> &'static str {
        match self {
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Etcd => "etcd",
            Self::Kubectl => "kubectl",
            Self::Kustomize => "kustomize",
        }
    }

    /// The conda-forge package that holds the program, as `NAME-VERSION`.
    pub fn package(self) -> &'static str {
        match self {
            Self::ApiServer | Self::ControllerManager => "kubernetes-server-1.34.3",
            Self::Etcd => "etcd-3.4.16",
            Self::Kubectl => "kubernetes-client-1.34.3",
            Self::Kustomize => "kustomize-5.8.1",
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
