//! Where Chromium and its driver are. They are the system's own, and not pinned.

use std::env;
use std::path::PathBuf;

/// The browser, and the ChromeDriver of the same version.
pub struct Chromium {
    pub browser: PathBuf,
    pub driver: PathBuf,
}

impl Chromium {
    pub const BROWSER_VARIABLE: &str = "BOWLINE_TEST_CHROMIUM";
    pub const DRIVER_VARIABLE: &str = "BOWLINE_TEST_CHROMEDRIVER";

    /// Each is where its variable says, else on the `PATH`.
    pub fn find() -> anyhow::Result<Self> {
        Ok(Self {
            browser: locate(Self::BROWSER_VARIABLE, &["chromium", "chromium-browser"])?,
            driver: locate(Self::DRIVER_VARIABLE, &["chromedriver"])?,
        })
    }
}

fn locate(variable: &str, names: &[&str]) -> anyhow::Result<PathBuf> {
    if let Some(path) = env::var_os(variable).map(PathBuf::from) {
        anyhow::ensure!(path.is_file(), "{variable} is {}, which is no file", path.display());
        return Ok(path);
    }
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&folders).flat_map(|it| names.iter().map(move |name| it.join(name)));
    let missing = || anyhow::anyhow!("{} is not on the PATH, and {variable} is not set", names.join(" or "));
    candidates.find(|path| path.is_file()).ok_or_else(missing)
}

pub fn is_root() -> bool {
    crate::Output::of(std::process::Command::new("id").arg("-u")).success().trim() == "0"
}
