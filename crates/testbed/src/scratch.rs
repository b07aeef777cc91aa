//! Temporary folders that go away however the process ends.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use tempfile::TempDir;

/// The pause lets the servers that write into the folder die first.
const CLEAN_UP: &str = r#"read -r _; sleep 1; rm -rf -- "$1""#;

/// This process's folder, and the shell that removes it once its standard input closes with this process.
static ROOT: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
    // It holds credentials.
    let private = Permissions::from_mode(0o700);
    let root = tempfile::Builder::new().prefix("bowline-testbed-").permissions(private).tempdir();
    let root = root.expect("create a temporary folder").keep();
    let cleaner = Command::new("sh")
        .args(["-c", CLEAN_UP, "testbed-cleaner"])
        .arg(&root)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("run sh");
    (root, cleaner)
});

/// A new empty folder. It is removed when dropped, or after this process if that runs no destructors.
pub fn scratch_folder() -> TempDir {
    TempDir::with_prefix_in("", &ROOT.0).expect("create a temporary folder")
}
