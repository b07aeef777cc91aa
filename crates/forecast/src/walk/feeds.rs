//! The files of the units that fetch for themselves: Apps and KluctlDeployments.

use std::sync::Arc;

use bowline_dialects::feed::{Feed, GitPointer, Remote};
use bowline_manifest::{Digest, Tree, TreePath};
use serde_json::json;

use super::Visit;
use super::supply::{Supplied, Supply};
use crate::checkout::moved;
use crate::fetch::Request;

impl Visit<'_> {
    /// The files of a lone feed, or else those of each under its index.
    pub(super) fn feeds(&self, namespace: &str, feeds: &[Feed]) -> Supplied {
        let inputs = feeds.iter().map(|feed| self.feed(namespace, feed)).collect::<Result<Vec<_>, _>>()?;
        if let [only] = &inputs[..] {
            return Ok(only.clone());
        }
        let key = Digest::of_parts(inputs.iter().map(|input| input.key));
        self.walk.walker.supplies.get(key, || {
            let place = |(index, input): (usize, &Arc<Supply>)| {
                moved(&input.tree, |it| TreePath::parse(&format!("{index}/{it}")).ok())
            };
            let parts: Vec<_> = inputs.iter().enumerate().map(place).collect();
            let files = parts.iter().flat_map(Tree::iter).map(|(path, content)| (path.clone(), content.clone()));
            let links = parts.iter().flat_map(Tree::links).map(|(path, link)| (path.clone(), link.clone()));
            Ok(Supply::new(key, Tree::from_iter(files).with_links(links).into(), None).made_from(&inputs).into())
        })
    }

    fn feed(&self, namespace: &str, feed: &Feed) -> Supplied {
        let (id, request) = (feed.id(namespace), Request::Feed(&feed.remote));
        let login = || self.login(namespace, feed.login.iter().map(|it| &*it.secret));
        if let Remote::Chart { repository, name, version } = &feed.remote {
            let wanted = crate::fetch::ChartRequest::new(repository, name, version.as_deref().unwrap_or_default());
            let chart = self.chart_in_repository(&id, None, wanted, &login())?;
            return self.derived(&chart, &json!("unpacked"), || super::charts::unpacked(&id, &chart));
        }
        match self.feed_folder(feed) {
            Some(folder) => self.standing_for(&folder, &request),
            None => self.download(&id, &request, &login()),
        }
    }

    pub(super) fn feed_folder(&self, feed: &Feed) -> Option<Arc<Supply>> {
        let own = match &feed.remote {
            Remote::Git { url, reference: GitPointer::Head } => self.walk.own_folder(url, None),
            Remote::Git { url, reference: GitPointer::Branch(name) | GitPointer::Name(name) } => {
                self.walk.own_folder(url, Some(name.trim_start_matches("refs/heads/")))
            }
            _ => None,
        };
        let mapped = self.walk.walker.mapped(None, Some(Request::Feed(&feed.remote).url()));
        mapped.map(|place| self.place(place)).or_else(|| own.map(|top| self.folder(&top)))
    }
}
