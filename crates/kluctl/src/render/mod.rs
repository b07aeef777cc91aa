//! From a target to its items: the tree of `deployment.yaml` files is read, each item's directory is templated, and
//! then each is built.

mod build;
mod config;
mod helm;
mod overlay;
mod templates;
mod tree;
mod vars;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use bowline_manifest::{Diagnostic, Host, TreePath};

use crate::jinja::Jinja;
use crate::source::{Remote, Source};
use crate::{Args, FixedImage, Options, Rendered, Result, Target};
use overlay::Layer;
use tree::Planned;

const MAX_OBJECTS: usize = 100_000;

/// What all items of one render share.
struct Renderer<'a> {
    host: &'a dyn Host,
    options: &'a Options,
    target: &'a Target,
    jinja: Jinja<'a>,
    /// Later ones win.
    fixed_images: Vec<FixedImage>,
    fetched: RefCell<HashMap<Remote, Source>>,
    /// What is gathered on the way: warnings, images and volatility.
    result: RefCell<Rendered>,
}

pub(crate) fn render(
    host: &dyn Host,
    directory: &TreePath,
    target: Target,
    variables: Arc<Args>,
    options: &Options,
) -> Result<Rendered> {
    let renderer = Renderer {
        host,
        options,
        target: &target,
        jinja: Jinja::new(host),
        fixed_images: [&target.images[..], &options.images].concat(),
        fetched: RefCell::default(),
        result: RefCell::default(),
    };
    let plan = renderer.plan(directory, variables)?;
    renderer.build_all(&plan)?;
    let mut rendered = renderer.result.take();
    rendered.is_volatile |= renderer.jinja.is_volatile();
    rendered.warnings.extend(renderer.jinja.take_notes());
    Ok(Rendered { target, ..rendered })
}

impl Renderer<'_> {
    /// An item may use the files of any other, so all are templated before one is built.
    fn build_all(&self, plan: &[Planned]) -> Result<()> {
        let mut layers: Vec<(&Planned, Layer)> = Vec::new();
        for planned in plan {
            let layer = self.template_item(planned).map_err(|error| error.at(planned.item.position.clone()));
            layers.extend(self.unless_hidden(planned, layer)?.map(|layer| (planned, layer)));
        }
        // Where a directory is deployed twice, other items see its first use that is not hidden.
        let mut shared: Vec<_> = layers.iter().collect();
        shared.sort_by_key(|(planned, _)| planned.is_hidden);
        let mut count = 0;
        for (planned, layer) in &layers {
            let others =
                shared.iter().filter(|(other, _)| other.scope.source.remote() == planned.scope.source.remote());
            let visible = [layer].into_iter().chain(others.map(|(_, layer)| layer));
            let built = self.build(planned, visible.collect()).map_err(|error| error.at(planned.item.position.clone()));
            let Some(item) = self.unless_hidden(planned, built)? else { continue };
            count += item.objects.len();
            if count > MAX_OBJECTS {
                let message = format!("the project has more objects than the limit of {MAX_OBJECTS}");
                return Err(Diagnostic::new(message).at(item.position));
            }
            let mut result = self.result.borrow_mut();
            if planned.is_hidden { result.hidden.objects.extend(item.objects) } else { result.items.push(item) }
        }
        Ok(())
    }

    /// The failure of a hidden item is noted, and does not end the render.
    fn unless_hidden<T>(&self, planned: &Planned, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if planned.is_hidden => self.result.borrow_mut().hidden.failures.push(error),
            outcome => return outcome.map(Some),
        }
        Ok(None)
    }

    fn warn(&self, warnings: impl IntoIterator<Item = Diagnostic>) {
        self.result.borrow_mut().warnings.extend(warnings);
    }

    /// A branch is fetched once, so that all of a render sees one commit of it.
    fn fetch(&self, remote: Remote) -> Result<Source> {
        if let Some(source) = self.fetched.borrow().get(&remote) {
            return Ok(source.clone());
        }
        let source = remote.clone().fetch(self.host)?;
        self.fetched.borrow_mut().insert(remote, source.clone());
        Ok(source)
    }
}
