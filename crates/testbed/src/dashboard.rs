//! A `bowline ui` process.

use std::process::Command;

use tempfile::TempDir;

use crate::process::read_log;
use crate::{Process, eventually, scratch_folder};

/// It ends when this is dropped.
pub struct Dashboard {
    /// As it was printed, with the token.
    pub url: String,
    _process: Process,
    _folder: TempDir,
}

impl Dashboard {
    /// `bowline` is the binary with any global flags, as from [`World::command`](crate::World::command).
    #[track_caller]
    pub fn start(bowline: &mut Command) -> Self {
        let folder = scratch_folder();
        let log = folder.path().join("ui.log");
        let mut process = Process::spawn(bowline.arg("ui"), &log);
        let url = eventually("the dashboard's address", || {
            process.assert_running();
            let printed = read_log(&log);
            let line = printed.split_inclusive('\n').find(|line| line.starts_with("http://"))?;
            line.strip_suffix('\n').map(str::to_owned)
        });
        Self { url, _process: process, _folder: folder }
    }

    /// `http://127.0.0.1:PORT`
    pub fn origin(&self) -> &str {
        self.halves().0
    }

    pub fn token(&self) -> &str {
        self.halves().1
    }

    fn halves(&self) -> (&str, &str) {
        self.url.split_once("/#token=").expect("an address with a token")
    }
}
