//! `bowline kluctl`, with no controller.

mod conflicts;
mod ordering;
mod ownership;
mod pruning;
mod reading;
mod remotes;

use std::ops::Deref;
use std::process::Command;

use bowline_testbed::manifests::with_metadata;
use bowline_testbed::{Fields, Kind, Output, Proxy, World, WorldOptions};

/// A project in a checkout, whose objects and ledger go to the world's namespace.
struct Project {
    world: World,
    proxy: Proxy,
}

impl Deref for Project {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Project {
    /// `items` is the list under `deployments`.
    fn new(items: &str) -> Self {
        let world = crate::world_with(WorldOptions { controller_stopped: true, ..WorldOptions::default() });
        let project = Self { proxy: Proxy::start(&world.cluster), world };
        project.set_items(items, "");
        project
    }

    /// `more` is the rest of `deployment.yaml`.
    fn set_items(&self, items: &str, more: &str) -> &Self {
        self.repo
            .write("deployment.yaml", format!("overrideNamespace: {}\ndeployments: {items}\n{more}", self.namespace));
        self
    }

    fn set(&self, item: &str, manifests: &[String]) -> &Self {
        self.repo.write(&format!("{item}/objects.yaml"), manifests.concat());
        self
    }

    fn kluctl_command(&self, line: &str) -> Command {
        let mut command = self.command();
        command.arg("kluctl").args(line.split_whitespace()).args(["-n", &self.namespace]);
        command.current_dir(self.repo.path()).env("KUBECONFIG", self.proxy.kubeconfig());
        command
    }

    #[track_caller]
    fn kluctl(&self, line: &str) -> Output {
        Output::of(&mut self.kluctl_command(line))
    }

    /// Runs a command that must fail, and returns its result.
    #[track_caller]
    fn failing(&self, line: &str) -> String {
        let output = self.kluctl(line);
        let result = output.stdout.clone();
        output.failure(1);
        result
    }

    /// Runs the command that a result suggests.
    #[track_caller]
    fn follow_advice(&self, result: &str) {
        let advice = result.split('`').find_map(|part| part.strip_prefix("bowline ")).expect(result);
        Output::of(self.command().args(advice.split(' ')).arg("--yes")).success();
    }

    /// The objects written since the last call, as `+name` or for a deletion `-name`, without the ledger.
    fn writes(&self) -> Vec<String> {
        let requests = self.proxy.take_requests().into_iter();
        let writes =
            requests.filter(|it| it.is_write() && it.status < 300 && ["PATCH", "PUT", "DELETE"].contains(&&*it.method));
        let names = writes.map(|request| {
            let name = request.path.split('?').next().unwrap().rsplit('/').next().unwrap();
            format!("{}{name}", if request.method == "DELETE" { '-' } else { '+' })
        });
        names.filter(|name| !name.contains("bowline-ledger")).collect()
    }

    /// Those in the namespace, but for the one that Kubernetes makes.
    fn names(&self, kind: Kind) -> Vec<String> {
        let names = self.list(kind).into_iter().map(|object| object.text("/metadata/name").to_owned());
        names.filter(|name| name != "kube-root-ca.crt").collect()
    }
}

fn annotated(manifest: String, annotations: &str) -> String {
    with_metadata(&manifest, &format!("annotations: {{{annotations}}}"))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
