//! `bowline kapp`, with no controller.

mod commands;
mod config;
mod ordering;
mod ownership;
mod strategies;
mod take_over;
mod versions;

use std::process::Command;

use bowline_testbed::manifests::with_metadata;
use bowline_testbed::{Fields, Kind, Output, World, WorldOptions};
use serde_json::Value;

const APP_LABEL: &str = "kapp.k14s.io/app";

/// A namespace in which the app `shop` is deployed.
struct Shop(World);

impl std::ops::Deref for Shop {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Shop {
    #[track_caller]
    fn new() -> Self {
        Self(crate::world_with(WorldOptions { controller_stopped: true, ..WorldOptions::default() }))
    }

    fn kapp_command(&self, line: &str) -> Command {
        let mut command = self.command();
        command.arg("kapp").args(line.split_whitespace()).env("KAPP_NAMESPACE", &self.namespace);
        command
    }

    #[track_caller]
    fn kapp(&self, line: &str) -> Output {
        Output::of(&mut self.kapp_command(line))
    }

    #[track_caller]
    fn try_deploy(&self, manifests: &str, flags: &str) -> Output {
        Output::with_input(&mut self.kapp_command(&format!("deploy -a shop -f - -y {flags}")), manifests)
    }

    /// Returns the table of changes.
    #[track_caller]
    fn deploy(&self, manifests: &str) -> String {
        self.try_deploy(manifests, "").success()
    }

    #[track_caller]
    fn uid(&self, kind: Kind, name: &str) -> String {
        self.get(kind, name).uid().to_owned()
    }

    /// Of the objects that have an app's label.
    #[track_caller]
    fn names(&self, kind: Kind) -> Vec<String> {
        let labelled = self.list(kind).into_iter().filter(|it| label(it).is_string());
        labelled.map(|it| it.name().to_owned()).collect()
    }
}

fn label(object: &Value) -> &Value {
    &object["metadata"]["labels"][APP_LABEL]
}

/// Each annotation is `KEY: VALUE`, without kapp's prefix.
fn annotated(manifest: &str, annotations: &[&str]) -> String {
    let entries: Vec<_> = annotations.iter().map(|it| format!("kapp.k14s.io/{it}")).collect();
    with_metadata(manifest, &format!("annotations: {{{}}}", entries.join(", ")))
}

/// The rows of the tables of changes, each as `OP KIND/NAME`.
fn operations(tables: &str) -> Vec<String> {
    let rows = tables.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let rows = rows.filter(|row| row.len() >= 6 && !matches!(row[0], "Namespace" | "Op:"));
    rows.map(|row| format!("{} {}/{}", row[4], row[2], row[1])).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

fn secret(name: &str, entries: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\nstringData: {{{entries}}}\n---\n")
}

fn service(name: &str, more: &str) -> String {
    let spec = format!("{{selector: {{app: {name}}}, ports: [{{port: 80}}], {more}}}");
    format!("apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec: {spec}\n---\n")
}

/// A Deployment that reads a ConfigMap.
fn reader(name: &str, config_map: &str) -> String {
    let source = format!("          envFrom: [{{configMapRef: {{name: {config_map}}}}}]\n---\n");
    bowline_testbed::manifests::deployment(name, "web:1").replace("---\n", &source)
}
