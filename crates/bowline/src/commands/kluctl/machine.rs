//! The host of a render on the command line: the checkout, the environment, the clock and the cluster.

use std::cell::RefCell;
use std::env;
use std::process::Command;
use std::time::SystemTime;

use bowline_manifest::{Answer, Files, Host, Object, Query, Selection, TreePath};
use bowline_plan::Redactor;
use serde_json::Value;

use super::checkout::Checkout;
use super::project::Link;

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
