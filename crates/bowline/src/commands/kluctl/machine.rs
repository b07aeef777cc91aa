//! The host of a render on the command line: the checkout, the environment, the clock and the cluster.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use bowline_manifest::{Answer, Files, Host, Object, Query, Selection, TreePath};
use bowline_plan::Redactor;
use bowline_secrets::Keyring;
use serde_json::Value;

use super::checkout::Checkout;
use super::project::Link;
use crate::output;

pub(super) struct Machine<'a> {
    pub(super) checkout: &'a Checkout,
    /// `None` when offline.
    pub(super) link: Option<&'a Link>,
    pub(super) secrets: RefCell<Redactor>,
}

impl Host for Machine<'_> {
    fn files(&self) -> &dyn Files {
        &self.checkout.files
    }

    fn last_commit(&self, file: &TreePath) -> Answer<String> {
        let mut git = Command::new("git");
        git.current_dir(&self.checkout.root).args(["--literal-pathspecs", "log", "-1", "--format=%H", "--"]);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes.trim_ascii()).into_owned();
        match git.arg(format!("./{}", file.as_str())).output() {
            Ok(log) if log.status.success() => Some(text(&log.stdout)).filter(|commit| !commit.is_empty()).into(),
            Ok(log) => Answer::Failed(format!("git log failed: {}", text(&log.stderr))),
            Err(error) => Answer::Failed(format!("cannot run git: {error}")),
        }
    }

    fn environment(&self, name: &str) -> Answer<String> {
        env::var_os(name).map(|value| value.to_string_lossy().into_owned()).into()
    }

    fn now(&self) -> Answer<SystemTime> {
        Answer::Found(SystemTime::now())
    }

    /// As with `helm template`, a chart finds nothing in a cluster that is not there.
    fn query(&self, query: &Query) -> Answer<Value> {
        let Some(link) = self.link else { return Answer::Absent };
        link.ask(link.cluster.answer(query)).map_or_else(|error| Answer::Failed(error.to_string()), Answer::from)
    }

    fn select(&self, selection: &Selection) -> Answer<Vec<Object>> {
        let Some(link) = self.link else { return Answer::Unknown("the render is done without a cluster".into()) };
        link.ask(link.cluster.select(selection)).map_or_else(|error| Answer::Failed(error.to_string()), Answer::Found)
    }

    fn mark_secret(&self, value: &str) {
        self.secrets.borrow_mut().add(value);
    }
}

/// The age keys in the places where `sops` looks. One that cannot be used matters only to a project that needs it.
pub(super) fn sops_keys() -> Keyring {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let config = variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
    let usual = config.map(|folder| folder.join("sops/age/keys.txt")).filter(|file| file.exists());
    let files = variable("SOPS_AGE_KEY_FILE").map(PathBuf::from).into_iter().chain(usual);
    let files = files.map(|file| (file.display().to_string(), fs::read(&file)));
    let inline = variable("SOPS_AGE_KEY").map(|key| ("SOPS_AGE_KEY".to_owned(), Ok(key.into_encoded_bytes())));

    let mut keys = Keyring::new("SOPS_AGE_KEY, the file in SOPS_AGE_KEY_FILE or ~/.config/sops/age/keys.txt");
    for (name, content) in inline.into_iter().chain(files) {
        let added = content.map_err(|error| format!("cannot read {name}: {error}"));
        added
            .and_then(|it| keys.add_age(&name, &it).map_err(|error| error.to_string()))
            .unwrap_or_else(output::warning);
    }
    keys
}
