//! `bowline logs`

use std::cell::Cell;

use anyhow::{Context, bail, ensure};
use bowline_api::Duration;
use bowline_cluster::LogRequest;
use futures::future::join_all;
use jiff::Timestamp;

use crate::controllers::{Controllers, Instance};
use crate::globals::Globals;
use crate::log::{Level, Line};
use crate::operands::namespace_name;
use crate::output::{self, ClosedPipe};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Keep printing new lines
    #[arg(short, long)]
    follow: bool,
    /// Only lines about resources of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only lines about resources of this name
    #[arg(long)]
    name: Option<String>,
    /// The least level to print. A resource's failure is a warning, so error includes warnings
    #[arg(long, value_enum)]
    level: Option<Level>,
    /// Only lines newer than this
    #[arg(long, value_name = "DURATION", conflicts_with = "since_time")]
    since: Option<Duration>,
    /// Only lines after this RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since_time: Option<Timestamp>,
    /// Read only this many of each Pod's last lines; -1 reads all
    #[arg(long, value_name = "LINES", allow_negative_numbers = true)]
    tail: Option<i64>,
    /// Lines about resources in every namespace, as without -n
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only the controllers in this namespace [default: any]
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace_name)]
    flux_namespace: Option<String>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    globals.check_against_all_namespaces(args.all_namespaces)?;
    let after = args.since.map(|since| Timestamp::now().saturating_sub(since.to_std())).transpose()?;
    let reader = Reader { args, globals, after: after.or(args.since_time), printed: Cell::new(0) };
    Session::run(globals, async |session| {
        let mut found = Controllers::find(session, args.flux_namespace.as_ref().unwrap_or(&session.namespace)).await?;
        args.flux_namespace.iter().for_each(|namespace| found.narrow_to(namespace));
        if found.instances.is_empty() {
            bail!(no_pod(&found));
        }
        let reads = found.instances.iter().map(|instance| reader.print(session, instance));
        let mut results = Vec::new();
        if args.follow {
            results = join_all(reads).await;
        } else {
            for read in reads {
                results.push(read.await);
            }
        }
        let read: Vec<_> = results.into_iter().collect::<anyhow::Result<Vec<_>>>()?.into_iter().flatten().collect();
        ensure!(!read.is_empty(), "could read no controller's log; `bowline check` may say more");
        if reader.printed.get() == 0 {
            output::warning(format_args!("none of the {} read matches", output::count(read.iter().sum(), "line")));
        }
        Ok(())
    })
}

pub(crate) fn no_pod(found: &Controllers) -> String {
    let mut message = format!("found no Pod of a controller; {}", found.where_it_looked());
    for lease in found.leases.iter().filter(|lease| lease.is_live(Timestamp::now())) {
        let (id, host) = (lease.0.id(), lease.holder().host);
        message.push_str(&format!("; {id} is held by a process on {host}, whose log is its standard error"));
    }
    message
}

struct Reader<'a> {
    args: &'a Args,
    globals: &'a Globals,
    after: Option<Timestamp>,
    printed: Cell<usize>,
}

impl Reader<'_> {
    /// Returns how many lines it read, or `None` once it has said why it could not.
    async fn print(&self, session: &Session, instance: &Instance) -> anyhow::Result<Option<usize>> {
        match self.copy(session, instance).await {
            Err(error) if !error.is::<ClosedPipe>() => {
                let trouble = instance.trouble().map(|trouble| format!(" ({trouble})")).unwrap_or_default();
                output::failure(format_args!("{error:#}{trouble}"));
                Ok(None)
            }
            copied => copied.map(Some),
        }
    }

    async fn copy(&self, session: &Session, instance: &Instance) -> anyhow::Result<usize> {
        let (pod, container) = (instance.pod.id(), &instance.container);
        let request = LogRequest {
            follows: self.args.follow,
            since: self.after.map(|after| Timestamp::now().duration_since(after).try_into().unwrap_or_default()),
            tail: self.args.tail.and_then(|tail| tail.try_into().ok()),
        };
        let purpose = format!("read the log of {pod}, container {container}");
        let mut lines = session.request(&purpose, session.cluster.log(&pod, container, request)).await?;
        let (mut count, mut is_shown) = (0, self.args.kind.is_none() && self.args.name.is_none());
        while let Some(text) = lines.next().await.with_context(|| format!("cannot {purpose}"))? {
            count += 1;
            // Text that is no line of its own goes with the line before it.
            let line = Line::parse(&text);
            is_shown = line.as_ref().map_or(is_shown, |line| self.selects(line, &pod.namespace));
            if is_shown {
                self.printed.update(|printed| printed + 1);
                output::print(format!("{}\n", line.map_or(text, |line| line.to_string())))?;
            }
        }
        if self.args.follow {
            output::warning(format_args!("the log of {pod} has ended, as it does when the container stops"));
        }
        Ok(count)
    }

    fn selects(&self, line: &Line, own_namespace: &str) -> bool {
        let namespace = if line.kind.is_empty() { own_namespace } else { &line.namespace };
        self.args.level.is_none_or(|least| line.level >= least.min(Level::Warn))
            && self.args.kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&line.kind))
            && self.args.name.as_ref().is_none_or(|name| *name == line.name)
            && self.globals.namespace.as_ref().is_none_or(|wanted| wanted == namespace)
            && self.after.is_none_or(|after| line.timestamp >= after)
    }
}
