//! `bowline get --watch`

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::bail;
use bowline_api::ConditionStatus;
use bowline_cluster::WatchEvent;
use bowline_manifest::ObjectId;
use futures::{StreamExt as _, stream};

use super::rows::Columns;
use super::{Args, document};
use crate::globals::Globals;
use crate::kinds::Kind;
use crate::output::{self, Format};
use crate::resource::{Readiness, Resource};
use crate::session::{Session, explain};
use crate::table::Table;

type Resources = BTreeMap<ObjectId, Resource>;

pub(super) async fn run(args: &Args, kind: &'static Kind, globals: &Globals, session: &Session) -> anyhow::Result<()> {
    let columns = Columns::new(args, kind);
    let mut view = View { args, table: columns.table(), columns, known: Resources::new() };
    let limit = globals.timeout.and(globals.time_limit()).unwrap_or(Duration::MAX);
    let mut has_listed = false;
    match tokio::time::timeout(limit, follow(&mut view, kind, session, &mut has_listed)).await {
        Ok(outcome) => outcome,
        Err(_) if has_listed => Ok(()),
        Err(_) => bail!("timed out waiting for the API server at {}", session.cluster.server()),
    }
}

async fn follow(
    view: &mut View<'_>,
    kind: &'static Kind,
    session: &Session,
    has_listed: &mut bool,
) -> anyhow::Result<()> {
    let args = view.args;
    let watch = |kind: &'static Kind| {
        let mut events = session.cluster.watch(args.query(kind, session));
        stream::poll_fn(move |context| events.poll_recv(context)).map(move |event| (kind, event))
    };
    let groups = session.served_groups(kind).await;
    let mut unlisted: BTreeSet<_> = groups.iter().map(|kind| kind.api.group).collect();
    let mut events = stream::select_all(groups.into_iter().map(watch));
    let mut listings = BTreeMap::<&str, Resources>::new();
    while let Some((kind, event)) = events.next().await {
        let group = kind.api.group;
        match event {
            WatchEvent::Listing => drop(listings.insert(group, Resources::new())),
            WatchEvent::Changed(object) => {
                let changed = [(object.id(), Resource { kind, object })];
                match listings.get_mut(group) {
                    Some(listing) => listing.extend(changed),
                    None => view.show(changed.into())?,
                }
            }
            WatchEvent::Deleted(object) => view.show_gone(&object.id())?,
            WatchEvent::Listed => {
                let listed = listings.remove(group).unwrap_or_default();
                let is_gone = |id: &&ObjectId| id.group == group && !listed.contains_key(id);
                let gone: Vec<ObjectId> = view.known.keys().filter(is_gone).cloned().collect();
                gone.iter().try_for_each(|id| view.show_gone(id))?;
                view.show(listed)?;
                unlisted.remove(group);
                if unlisted.is_empty() && !std::mem::replace(has_listed, true) && view.known.is_empty() {
                    output::waiting(format_args!(
                        "watching; so far {}",
                        args.nothing_found(&args.scope.names(), session)
                    ));
                }
            }
            // A refusal such as 403 will not pass by itself.
            WatchEvent::Failed(error) if !*has_listed || error.has_code(401) || error.has_code(403) => {
                return Err(explain(error).context(format!("cannot watch {}", kind.api.plural)));
            }
            WatchEvent::Failed(error) => output::warning(format_args!("{}; retrying", explain(error))),
            WatchEvent::Resumed => output::success("watching again"),
        }
    }
    bail!("the watch of {} has ended", kind.api.plural)
}

struct View<'a> {
    args: &'a Args,
    columns: Columns<'a>,
    table: Table,
    /// The selected resources, as last seen.
    known: Resources,
}

impl View<'_> {
    fn selects(&self, resource: &Resource) -> bool {
        self.args.is_named(resource) && self.args.has_wanted_status(resource)
    }

    /// Prints what differs from the last time, the rows as one batch so that they line up.
    fn show(&mut self, resources: Resources) -> anyhow::Result<()> {
        let mut rows = Vec::new();
        for (id, resource) in resources {
            let before = self.known.remove(&id);
            if !self.selects(&resource) {
                continue;
            }
            match self.args.output {
                Some(_) if before.as_ref().is_some_and(|before| before.object == resource.object) => {}
                Some(Format::Json) => output::print_value(&document(&resource), Format::Json)?,
                Some(Format::Yaml) => output::print_documents([&document(&resource)])?,
                None => {
                    let row = self.columns.row(&resource);
                    rows.extend(before.is_none_or(|before| self.columns.row(&before) != row).then_some(row));
                }
            }
            self.known.insert(id, resource);
        }
        self.table.print(rows)
    }

    fn show_gone(&mut self, id: &ObjectId) -> anyhow::Result<()> {
        let Some(resource) = self.known.remove(id) else { return Ok(()) };
        let message = if self.args.label_selector.is_some() { "deleted or relabelled" } else { "deleted" };
        if self.args.output.is_some() {
            output::warning(format_args!("{id} was {message}"));
            return Ok(());
        }
        let gone = Readiness { status: ConditionStatus::False, message: message.to_owned() };
        self.table.print(vec![self.columns.row_saying(&resource, &gone)])
    }
}
