use std::cell::RefCell;
use std::collections::HashMap;

use bowline_manifest::{Answer, Files, ObjectId, Tree, TreePath, yaml};
use serde_json::{Value, json};

use super::*;

#[derive(Default)]
struct World {
    tree: Tree,
    cluster: HashMap<ObjectId, Answer<Object>>,
    secrets: RefCell<Vec<String>>,
}

impl Host for World {
    fn files(&self) -> &dyn Files {
        &self.tree
    }

    fn lookup(&self, id: &ObjectId) -> Answer<Object> {
        self.cluster.get(id).cloned().unwrap_or(Answer::Absent)
    }

    fn mark_secret(&self, value: &str) {
        self.secrets.borrow_mut().push(value.to_owned());
    }
}

impl World {
    fn new(files: &[(&str, &str)]) -> Self {
        let file = |(path, text): &(&str, &str)| (TreePath::parse(path).unwrap(), text.to_string().into());
        Self { tree: files.iter().map(file).collect(), ..Self::default() }
    }

    fn store(&mut self, kind: &str, name: &str, data: Value) {
        let json =
            json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "ops"}, "data": data});
        let object = Object::new(json).unwrap();
        self.cluster.insert(object.id(), Answer::Found(object));
    }

    fn render(&self, fields: &str) -> Result<Rendered, RenderError> {
        render("ops", &spec(fields), self)
    }

    #[track_caller]
    fn only(&self, fields: &str) -> Value {
        let [object] = self.render(fields).unwrap().objects.try_into().unwrap();
        object.into_json()
    }

    #[track_caller]
    fn assert_refused(&self, fields: &str, expected: &str) {
        match self.render(fields) {
            Err(RenderError::Build(error) | RenderError::Unset(error, _)) => {
                assert!(error.to_string().contains(expected), "{error}")
            }
            other => panic!("expected a failed build, got {other:?}"),
        }
    }
}

/// `fields` is the YAML of the spec's optional fields.
fn spec(fields: &str) -> KustomizationSpec {
    let text = format!("interval: 1m\nprune: true\nsourceRef: {{kind: GitRepository, name: app}}\n{fields}\n");
    serde_json::from_value(yaml::parse_json("spec", text.as_bytes()).unwrap().remove(0).0).unwrap()
}

fn config_map(name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n{rest}\n")
}

fn origins(rendered: &Rendered) -> Vec<String> {
    rendered.objects.iter().map(|object| format!("{} {}", object.name(), object.origin().unwrap())).collect()
}

mod decryption;
mod objects;
mod root;
mod substitution;
