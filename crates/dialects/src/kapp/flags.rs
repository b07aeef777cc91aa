//! The flags of kapp that become `Options`, on the command line and in an App's `rawOptions`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Deploy,
    Delete,
    Inspect,
    List,
}

#[derive(Debug)]
pub struct Flag {
    pub name: &'static str,
    /// What to call the value; `None` for a switch, which takes `=true` or `=false` at most.
    pub value: Option<&'static str>,
    pub commands: &'static [Command],
    /// Empty for a flag that changes nothing here, or is refused.
    pub help: &'static str,
    pub(super) is_allowed_in_app: bool,
}

const ALL: &[Command] = &[Command::Deploy, Command::Delete, Command::Inspect, Command::List];
const OF_APP: &[Command] = &[Command::Deploy, Command::Delete, Command::Inspect];
const CHANGE: &[Command] = &[Command::Deploy, Command::Delete];
const DEPLOY: &[Command] = &[Command::Deploy];
const INSPECT: &[Command] = &[Command::Inspect];

const fn switch(name: &'static str, commands: &'static [Command], help: &'static str) -> Flag {
    Flag { name, value: None, commands, help, is_allowed_in_app: true }
}

const fn valued(name: &'static str, value: &'static str, commands: &'static [Command], help: &'static str) -> Flag {
    Flag { value: Some(value), ..switch(name, commands, help) }
}

impl Flag {
    const fn not_in_app(self) -> Self {
        Self { is_allowed_in_app: false, ..self }
    }
}

pub const FLAGS: &[Flag] = &[
    valued("into-ns", "NAMESPACE", DEPLOY, "Put every namespaced object into this namespace"),
    valued("map-ns", "FROM=TO", DEPLOY, "Move objects from one namespace to another; every namespace must be mapped"),
    switch("patch", DEPLOY, "Add and update, and delete nothing"),
    valued("labels", "KEY=VALUE", DEPLOY, "Label the app itself"),
    switch("dangerous-allow-empty-list-of-resources", DEPLOY, "Deploy even if there are no objects"),
    switch("dangerous-override-ownership-of-existing-resources", DEPLOY, "Take objects from another app of kapp"),
    switch("existing-non-labeled-resources-check", DEPLOY, "Adopt objects that exist already [default: true]"),
    valued("apply-default-update-strategy", "STRATEGY", CHANGE, "fallback-on-replace, always-replace or skip"),
    switch("default-label-scoping-rules", DEPLOY, "Add the app's label to selectors [default: true]").not_in_app(),
    switch("allow-check", DEPLOY, "Refuse objects outside the allowed namespaces").not_in_app(),
    valued("allow-ns", "NAMESPACE", DEPLOY, "With --allow-check, allow this namespace").not_in_app(),
    switch("allow-all-ns", DEPLOY, "With --allow-check, allow every namespace").not_in_app(),
    switch("allow-cluster", DEPLOY, "With --allow-check, allow cluster-scoped objects").not_in_app(),
    switch("diff-run", CHANGE, "Show the changes and make none"),
    switch("diff-changes", CHANGE, "Show how each object changes"),
    valued("diff-context", "LINES", CHANGE, "Lines around each change, or -1 for all [default: 2]"),
    switch("diff-mask", CHANGE, "Hide secret values [default: true]"),
    switch("diff-summary", CHANGE, "Show the table of changes [default: true]"),
    switch("wait", CHANGE, "Wait until objects are ready, or have gone [default: true]"),
    valued("wait-timeout", "DURATION", CHANGE, "The longest wait [default: 15m]"),
    valued("wait-resource-timeout", "DURATION", CHANGE, "The longest wait, if shorter than that").not_in_app(),
    valued("apply-timeout", "DURATION", CHANGE, "The longest wait for a webhook or an `exists` object [default: 15m]"),
    switch("dangerous-ignore-failing-api-services", OF_APP, "Do not wait for APIServices"),
    switch("tree", INSPECT, "Show each object under its owner"),
    switch("raw", INSPECT, "Print the objects as YAML"),
    switch("status", INSPECT, "Print each object's status"),
    valued("filter", "JSON", OF_APP, "Only what matches an expression of and, or, not and resource"),
    valued("filter-age", "AGE", ALL, "Only objects older (24h+) or younger (5m-) than this"),
    valued("filter-kind", "KIND", OF_APP, "Only these kinds; % at either end matches anything"),
    valued("filter-ns", "NAMESPACE", OF_APP, "Only these namespaces"),
    valued("filter-name", "NAME", OF_APP, "Only these names"),
    valued("filter-kind-name", "KIND/NAME", OF_APP, "Only these kinds and names"),
    valued("filter-kind-ns", "KIND/NAMESPACE", OF_APP, "Only these kinds in these namespaces"),
    valued("filter-kind-ns-name", "KIND/NAMESPACE/NAME", OF_APP, "Only these objects"),
    valued("filter-labels", "SELECTOR", ALL, "Only what has one of these labels").not_in_app(),
    switch("json", ALL, "Print tables as JSON"),
    valued("column", "NAME", ALL, "Print only these columns"),
    // These tune how kapp goes about its work, or what it prints.
    switch("debug", ALL, ""),
    switch("tty", ALL, ""),
    switch("color", ALL, "").not_in_app(),
    switch("warnings", ALL, "").not_in_app(),
    switch("sort", OF_APP, "").not_in_app(),
    valued("kube-api-qps", "NUMBER", ALL, ""),
    valued("kube-api-burst", "NUMBER", ALL, ""),
    switch("dangerous-scope-to-fallback-allowed-namespaces", OF_APP, ""),
    switch("dangerous-disable-gk-scoping", DEPLOY, "").not_in_app(),
    switch("diff-against-last-applied", CHANGE, ""),
    switch("diff-line-numbers", CHANGE, ""),
    switch("diff-anchored", CHANGE, ""),
    valued("apply-check-interval", "DURATION", CHANGE, ""),
    valued("wait-check-interval", "DURATION", CHANGE, ""),
    valued("apply-concurrency", "NUMBER", CHANGE, ""),
    valued("wait-concurrency", "NUMBER", CHANGE, ""),
    valued("existing-non-labeled-resources-check-concurrency", "NUMBER", DEPLOY, ""),
    switch("exit-early-on-apply-error", CHANGE, ""),
    switch("exit-early-on-wait-error", CHANGE, ""),
    valued("app-changes-max-to-keep", "NUMBER", DEPLOY, ""),
    switch("logs", DEPLOY, ""),
    switch("logs-all", DEPLOY, ""),
    // These are refused, or all their values but one are.
    switch("apply-ignored", CHANGE, ""),
    switch("wait-ignored", CHANGE, ""),
    switch("diff-changes-yaml", CHANGE, "").not_in_app(),
    switch("diff-ui-alpha", CHANGE, "").not_in_app(),
    switch("managed-fields", INSPECT, "").not_in_app(),
    valued("diff-filter", "JSON", CHANGE, "").not_in_app(),
    valued("preflight", "CHECKS", DEPLOY, "").not_in_app(),
    valued("app-metadata-file-output", "FILE", DEPLOY, "").not_in_app(),
];
