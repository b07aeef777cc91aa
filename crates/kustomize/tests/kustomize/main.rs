//! Builds over trees in memory. Equality with the real tool is tested in `xtask`, which can run it.

#![cfg(test)]

mod errors;
mod hosts;
mod limits;
mod output;
mod targets;

use bowline_kustomize::{Options, Rendered, build};
use bowline_manifest::{Diagnostic, Tree, TreePath};
use bytes::Bytes;

const KUSTOMIZATION: &str = "app/kustomization.yaml";
const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: main\n    image: nginx\n";

fn tree<P: AsRef<str>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, C)>) -> Tree {
    files
        .into_iter()
        .map(|(path, content)| (TreePath::parse(path.as_ref()).unwrap(), Bytes::copy_from_slice(content.as_ref())))
        .collect()
}

fn app() -> TreePath {
    TreePath::parse("app").unwrap()
}

/// Builds the directory `app`.
fn render<P: AsRef<str>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, C)>) -> Result<Rendered, Diagnostic> {
    build(&tree(files), &app(), &Options::default())
}

fn ids(rendered: &Rendered) -> Vec<String> {
    rendered.objects.iter().map(|object| object.id().to_string()).collect()
}

#[track_caller]
fn assert_fails(result: Result<Rendered, Diagnostic>, position: &str, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.starts_with(position) && error.contains(cause), "expected {position} and {cause:?} in: {error}");
}
