//! Which sources have local files, for a comparison that leaves the others to a cluster's controller.

use std::sync::Arc;

use bowline_api::{GitRepositorySpec, Spec as _};
use bowline_dialects::feed::{Feed, Remote};
use bowline_manifest::{Object, Tree, TreePath};
use parking_lot::Mutex;

use super::supply::Supply;
use super::world::View;
use super::{Visit, Walk, Walker, World};
use crate::{Revision, Survey};

/// It answers with a revision and the files, before a source's ignore rules and includes.
pub struct LocalSources<'a> {
    walk: Walk<'a>,
    world: &'a World,
}

impl Walker {
    pub fn local_sources<'a>(&'a self, revision: &'a Revision, survey: &'a Survey) -> LocalSources<'a> {
        let walk =
            Walk { walker: self, revision, earlier: None, home: survey.home.clone(), supplies: Mutex::default() };
        LocalSources { walk, world: &survey.world }
    }
}

impl LocalSources<'_> {
    /// The path that a Kustomization of the root's source would have for a folder of the repository.
    pub fn path_of<'a>(&self, folder: &'a TreePath) -> &'a str {
        folder.strip_prefix(&self.walk.home.top).unwrap_or_default()
    }

    /// Takes this for the root's source, and so for this repository.
    pub fn take_as_home(&mut self, source: &Object) {
        self.walk.home.follow(source);
    }

    pub fn of_resource(&self, resource: &Object) -> Option<(String, Tree)> {
        let (id, visit) = (resource.id(), self.visit());
        let folder = visit.folder_for(&id, Some(resource));
        match GitRepositorySpec::decode(resource).ok().filter(|_| id.kind == "GitRepository") {
            Some(spec) => visit.checked_out(&id, &spec, &folder.or_else(|| visit.own_folder_for(&spec))?).ok(),
            None => folder,
        }
        .map(files)
    }

    pub fn of_feed(&self, feed: &Feed) -> Option<(String, Tree)> {
        self.visit().feed_folder(feed).filter(|_| !matches!(feed.remote, Remote::Chart { .. })).map(files)
    }

    fn visit(&self) -> Visit<'_> {
        Visit { walk: &self.walk, view: View::new(self.world, None) }
    }
}

fn files(supply: Arc<Supply>) -> (String, Tree) {
    (supply.revision.clone().unwrap_or_default(), Tree::clone(&supply.tree))
}
