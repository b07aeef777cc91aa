//! Lowering, without a cluster.

mod inputs;
mod ordering;
mod readiness;

use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::{Ledger, Step};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{App, Deployment, Driver, Live, Options, Records, Setting};

/// An app in the namespace `home`, with what the cluster has.
struct Case {
    app: App,
    options: Options,
    ledger: Ledger,
    live: Live,
}

impl Case {
    fn new() -> Self {
        let (name, namespace) = ("shop.app".to_owned(), "home".to_owned());
        let app = App {
            name,
            former_name: None,
            default_namespace: namespace.clone(),
            namespace,
            driver: Driver::Controller,
        };
        let ledger = Ledger::new(ObjectId::new("kappctrl.k14s.io", "App", "home", "shop"), "cluster".into());
        Self { app, options: Options::default(), ledger, live: Live::new() }
    }

    fn lower(&self, objects: &[Object]) -> Result<Deployment, Diagnostic> {
        let placed = super::place(objects, &self.app, &self.options, |kind| Some(kind.kind != "Namespace"))?;
        let (records, now) = (&Records::default(), Timestamp::UNIX_EPOCH);
        let setting =
            Setting { app: &self.app, options: &self.options, ledger: &self.ledger, records, live: &self.live, now };
        super::lower(&placed, setting, now, |_| false)
    }

    fn lower_text(&self, text: &str) -> Result<Deployment, Diagnostic> {
        self.lower(&super::read("app.yml", text)?)
    }

    /// Puts an object into the cluster and the ledger.
    fn own(&mut self, mut object: Object) {
        object.set_metadata("uid", Some(object.name().into()));
        self.ledger.recover(&object);
        self.live.insert(object.id(), object);
    }
}

fn object(api_version: &str, kind: &str, name: &str, mut json: Value) -> Object {
    (json["apiVersion"], json["kind"]) = (json!(api_version), json!(kind));
    (json["metadata"]["name"], json["metadata"]["namespace"]) = (json!(name), json!("home"));
    Object::new(json).unwrap()
}

fn applied<'a>(deployment: &'a Deployment, kind: &str) -> &'a Value {
    deployment.graph.applies().find(|step| step.desired.id.kind == kind).unwrap().desired.object.json()
}

fn writes_record(deployment: &Deployment) -> bool {
    deployment.graph.steps().any(|(_, step)| matches!(step, Step::WriteRecord(_)))
}
