//! `bowline ui`, in a real browser.

mod access;
mod decisions;
mod dialects;
mod overview;
mod privacy;
mod states;
mod unit;

use std::ops::Deref;
use std::path::Path;

use bowline_testbed::{Browser, Dashboard, Kind, World};

/// A browser that has opened the address which a `bowline ui` printed, for the world's namespace.
struct Page {
    browser: Browser,
    dashboard: Dashboard,
    namespace: String,
}

impl Page {
    #[track_caller]
    fn open(world: &World) -> Self {
        Self::open_as(world, world.cluster.kubeconfig())
    }

    #[track_caller]
    fn open_as(world: &World, kubeconfig: &Path) -> Self {
        let page = Self::prepare(world, kubeconfig);
        page.browser.open(&page.dashboard.url);
        page
    }

    /// With the tab still blank.
    #[track_caller]
    fn prepare(world: &World, kubeconfig: &Path) -> Self {
        let dashboard = Dashboard::start(world.command().env("KUBECONFIG", kubeconfig).args(["-n", &world.namespace]));
        Self { browser: Browser::start(), dashboard, namespace: world.namespace.clone() }
    }

    /// Goes to a tab of a resource's page.
    #[track_caller]
    fn show(&self, Kind(api_version, kind): Kind, name: &str, tab: &str) {
        let (origin, group) = (self.dashboard.origin(), api_version.split('/').next().unwrap());
        self.browser.open(&format!("{origin}/#/resource/{group}/{kind}/{}/{name}/{tab}", self.namespace));
        self.wait_for("h1", &[name]);
    }

    #[track_caller]
    fn go_to(&self, page: &str) {
        self.activate(".bar nav a", page);
        self.wait_for(".bar nav a[aria-current]", &[page]);
    }

    /// Presses the dialog's button, which must have this label.
    #[track_caller]
    fn confirm(&self, label: &str) {
        self.activate("dialog #confirm", label);
    }

    /// Waits for the latest action to fail, saying all of `parts`.
    #[track_caller]
    fn wait_for_refusal(&self, parts: &[&str]) {
        self.wait_for(".toast.bad:last-child", parts);
    }

    /// Waits until no action is running, and asserts that none has failed. A success leaves the page by itself.
    #[track_caller]
    fn wait_for_success(&self) {
        self.wait_for_all(".toast.busy", &[]);
        assert_eq!(self.texts(".toast.bad"), [""; 0]);
    }

    #[track_caller]
    fn assert_no_errors(&self) {
        assert_eq!(self.errors(), [""; 0]);
    }
}

impl Deref for Page {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}
