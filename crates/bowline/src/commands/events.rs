//! `bowline events`

use std::collections::HashSet;

use anyhow::bail;
use bowline_api::defined_kinds;
use bowline_cluster::{Query, WatchEvent};
use bowline_manifest::{GroupKind, Object, ObjectId, split_api_version};
use jiff::Timestamp;

use crate::globals::Globals;
use crate::kinds::Kind;
use crate::named::Named;
use crate::output;
use crate::session::{Session, explain};
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the events of this resource and its sources, as KIND/NAME, or of all of a KIND
    #[arg(long = "for", value_name = "KIND[/NAME]")]
    subject: Option<String>,
    /// Only events of these types
    #[arg(long, value_delimiter = ',', value_parser = ["Normal", "Warning"], ignore_case = true)]
    types: Vec<String>,
    /// Take every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Keep printing new events
    #[arg(short, long)]
    watch: bool,
}

/// An empty name or namespace stands for any.
struct Selection<'a> {
    args: &'a Args,
    subjects: Vec<ObjectId>,
    table: Table,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    globals.check_against_all_namespaces(args.all_namespaces)?;
    Session::run(globals, async |session| {
        let subjects = subjects(args, session).await?;
        let is_local = !args.all_namespaces && subjects.iter().all(|it| it.namespace == session.namespace);
        let query = Query::new(GroupKind::new("", "Event")).namespace(is_local.then_some(session.namespace.as_str()));
        let header = ["NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"];
        let table = Table::new(Some(header.into_iter().skip(usize::from(!args.all_namespaces)).collect()));
        let mut selection = Selection { args, subjects, table };
        if args.watch {
            return watch(session, query, &mut selection).await;
        }
        if selection.print(session.request("list the events", session.cluster.list(&query)).await?)? == 0 {
            let subject = args.subject.as_deref().unwrap_or("Bowline's resources");
            output::warning(format_args!("no events of {subject} {}", session.place(args.all_namespaces)));
        }
        Ok(())
    })
}

async fn subjects(args: &Args, session: &Session) -> anyhow::Result<Vec<ObjectId>> {
    let namespace = if args.all_namespaces { "" } else { &session.namespace };
    let Some(subject) = &args.subject else {
        return Ok(defined_kinds().map(|kind| kind.id(namespace, "")).collect());
    };
    let is_named = subject.contains('/');
    let named = Named::parse_all(&[if is_named { subject.clone() } else { format!("{subject}/any") }])?;
    let catalogue = session.catalogue().await?;
    let mut subjects = Vec::new();
    for named in named {
        subjects.extend(
            named
                .candidates(&catalogue, namespace)?
                .into_iter()
                .filter(|id| defined_kinds().any(|kind| id.is(kind.group, kind.kind))),
        );
    }
    if subjects.is_empty() {
        bail!("{subject} is of no kind that Bowline serves; `kubectl events` shows the others");
    }
    if !is_named {
        subjects.iter_mut().for_each(|id| id.name.clear());
    }
    if is_named && !args.all_namespaces { with_sources(session, subjects).await } else { Ok(subjects) }
}

/// These resources, their sources, and the sources of those.
pub(crate) async fn with_sources(session: &Session, mut subjects: Vec<ObjectId>) -> anyhow::Result<Vec<ObjectId>> {
    let mut unread = subjects.clone();
    while let Some(id) = unread.pop() {
        let resource = session.find_if_served(&id).await?;
        let source = Kind::of(&id).zip(resource).and_then(|(kind, resource)| kind.source?(&resource));
        unread.extend(source.clone().filter(|source| !subjects.contains(source)));
        subjects.extend(source);
    }
    Ok(subjects)
}

async fn watch(session: &Session, query: Query, selection: &mut Selection<'_>) -> anyhow::Result<()> {
    let (mut changes, mut listing, mut shown) = (session.cluster.watch(query), None, HashSet::new());
    while let Some(change) = changes.recv().await {
        match change {
            WatchEvent::Listing => listing = Some(Vec::new()),
            WatchEvent::Listed => _ = selection.print(listing.take().unwrap_or_default())?,
            WatchEvent::Changed(event) if shown.insert(event.resource_version().to_owned()) => match &mut listing {
                Some(listing) => listing.push(event),
                None => _ = selection.print(vec![event])?,
            },
            WatchEvent::Deleted(event) => _ = shown.remove(event.resource_version()),
            WatchEvent::Failed(error) if error.has_code(401) || error.has_code(403) => {
                return Err(explain(error).context("cannot watch the events"));
            }
            WatchEvent::Failed(error) => output::warning(format_args!("{error}; retrying")),
            WatchEvent::Changed(_) | WatchEvent::Resumed => {}
        }
    }
    bail!("the watch of the events has ended")
}

impl Selection<'_> {
    /// Prints those that are selected, oldest first, and returns how many.
    fn print(&mut self, mut events: Vec<Object>) -> anyhow::Result<usize> {
        events.retain(|event| self.selects(event));
        // The end of an event's name is its time in nanoseconds.
        events.sort_by_cached_key(|event| (last_seen(event), event.name().rsplit('.').next().map(str::to_owned)));
        let row = |event: &Object| {
            let (text, id) = (|field| event.json()[field].as_str().unwrap_or_default().to_owned(), subject_of(event));
            let object = format!("{}/{}", id.kind, id.name);
            let cells = [id.namespace, age(last_seen(event)), text("type"), text("reason"), object, text("message")];
            cells.into_iter().skip(usize::from(!self.args.all_namespaces)).collect()
        };
        if !events.is_empty() {
            self.table.print(events.iter().map(row).collect())?;
        }
        Ok(events.len())
    }

    fn selects(&self, event: &Object) -> bool {
        let (id, severity) = (subject_of(event), event.json()["type"].as_str().unwrap_or_default());
        let fits = |wanted: &String, own: &String| wanted.is_empty() || wanted == own;
        let is_it = |it: &ObjectId| {
            id.is(&it.group, &it.kind) && fits(&it.namespace, &id.namespace) && fits(&it.name, &id.name)
        };
        self.subjects.iter().any(is_it)
            && (self.args.types.is_empty() || self.args.types.iter().any(|it| it.eq_ignore_ascii_case(severity)))
    }
}

pub(crate) fn subject_of(event: &Object) -> ObjectId {
    let text = |field| event.json()["involvedObject"][field].as_str().unwrap_or_default();
    ObjectId::new(split_api_version(text("apiVersion")).0, text("kind"), text("namespace"), text("name"))
}

pub(crate) fn last_seen(event: &Object) -> Timestamp {
    let times = ["/series/lastObservedTime", "/lastTimestamp", "/eventTime", "/metadata/creationTimestamp"];
    times.iter().find_map(|it| event.json().pointer(it)?.as_str()?.parse().ok()).unwrap_or_default()
}

fn age(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds => format!("{}h", seconds / 3600),
    }
}
