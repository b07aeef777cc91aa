//! What the API server and the kernel have counted.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use bowline_testbed::{Client, Controller, Wire, http_get};

/// By resource and verb, for all clients.
pub(super) struct Requests(BTreeMap<(String, String), f64>);

impl Requests {
    pub(super) fn so_far(cluster: &Client) -> Result<Self> {
        let mut counts = BTreeMap::new();
        let metrics = Wire::open(cluster)?.send("GET", "/metrics", "")?;
        for line in metrics.lines().filter(|line| line.starts_with("apiserver_request_total{")) {
            let label = |name: &str| line.split(&format!(",{name}=\"")).nth(1).and_then(|rest| rest.split('"').next());
            let text = |name| label(name).unwrap_or_default();
            let resource = format!("{}/{}", text("resource"), text("subresource").trim_start_matches('/'));
            let verb = format!("{}{}", text("verb"), if text("dry_run").is_empty() { "" } else { " (dry)" });
            let count: f64 = line.rsplit(' ').next().unwrap_or_default().parse()?;
            *counts.entry((resource.trim_matches('/').to_owned(), verb)).or_default() += count;
        }
        // Discovery is not among those.
        let all = metrics.lines().filter(|line| line.starts_with("authenticated_user_requests{"));
        let all = all.map(|line| line.rsplit(' ').next().unwrap_or_default().parse::<f64>()).sum::<Result<f64, _>>()?;
        let rest = all - counts.values().sum::<f64>();
        counts.insert(("requests".to_owned(), "other".to_owned()), rest);
        Ok(Self(counts))
    }

    pub(super) fn since(mut self, earlier: &Self) -> Self {
        self.0.iter_mut().for_each(|(key, count)| *count -= earlier.0.get(key).unwrap_or(&0.0));
        self
    }

    pub(super) fn total(&self) -> f64 {
        self.0.values().sum()
    }

    pub(super) fn about(&self, wanted: &str) -> f64 {
        self.0.iter().filter(|((resource, _), _)| resource == wanted).map(|(_, count)| count).sum()
    }

    /// Those about the applications' own kinds, watches aside.
    pub(super) fn about_objects(&self, is_counted: impl Fn(&str) -> bool) -> f64 {
        let is_of_app =
            |resource: &str| ["serviceaccounts", "services", "ingresses", "deployments"].contains(&resource);
        let counts =
            self.0.iter().filter(|((resource, verb), _)| is_of_app(resource) && verb != "WATCH" && is_counted(verb));
        counts.map(|(_, count)| count).sum::<f64>().abs()
    }

    /// The kinds of request that matter, each divided by `apps`.
    pub(super) fn breakdown(&self, apps: f64) -> String {
        let shares = self.0.iter().map(|(key, count)| (key, count / apps)).filter(|(_, share)| *share >= 0.05);
        shares.map(|((resource, verb), share)| format!("{share:.1} {verb} {resource}")).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn renders(controller: &Controller) -> Result<f64> {
    let metrics = String::from_utf8(http_get(&format!("{}/metrics", controller.url()))?)?;
    let count = metrics.lines().find_map(|line| line.strip_prefix("bowline_renders_total "));
    Ok(count.context("the controller does not count its renders")?.parse()?)
}

pub(crate) struct Process(pub(crate) u32);

impl Process {
    pub(crate) fn peak_mib(&self) -> Result<f64> {
        self.memory("VmHWM:")
    }

    pub(super) fn resident_mib(&self) -> Result<f64> {
        self.memory("VmRSS:")
    }

    /// Linux counts it in hundredths of a second.
    pub(super) fn cpu(&self) -> Result<Duration> {
        let stat = self.read("stat")?;
        let fields = stat.rsplit_once(") ").map_or("", |(_, rest)| rest).split(' ');
        let ticks = fields.skip(11).take(2).map(str::parse::<u64>).sum::<Result<u64, _>>()?;
        Ok(Duration::from_millis(ticks * 10))
    }

    fn memory(&self, field: &str) -> Result<f64> {
        let status = self.read("status")?;
        let kib =
            status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
        Ok(kib.with_context(|| format!("the kernel does not tell {field}"))? / 1024.0)
    }

    fn read(&self, file: &str) -> Result<String> {
        fs::read_to_string(format!("/proc/{}/{file}", self.0)).context("this measurement needs Linux")
    }
}
