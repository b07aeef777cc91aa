//! `bowline kapp list`.

use anyhow::anyhow;
use bowline_cluster::Query;
use bowline_dialects::kapp::{self, AppState, IS_APP_LABEL, Table};
use bowline_manifest::GroupKind;
use jiff::Timestamp;

use super::flags::{LIST, Shared};
use crate::globals::Globals;
use crate::output;
use crate::session::Session;

const COLUMNS: [(&str, &str); 5] = [
    ("Namespace", "namespace"),
    ("Name", "name"),
    ("Namespaces", "namespaces"),
    ("Lcs", "last_change_successful"),
    ("Lca", "last_change_age"),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Show the apps of all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    #[command(flatten)]
    shared: Shared<LIST>,
}

pub(super) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let (options, now) = (&args.shared.0, Timestamp::now());
    Session::run(globals, async |session| {
        let mut query = Query::new(GroupKind::new("", "ConfigMap")).labels(IS_APP_LABEL);
        let (mut title, mut hidden) = ("Apps in all namespaces".to_owned(), 0);
        if !args.all_namespaces {
            query = query.namespace(session.namespace.as_str());
            (title, hidden) = (format!("Apps in namespace '{}'", session.namespace), 1);
        }
        let records = session.request("list the apps", session.cluster.list(&query)).await?;
        let mut rows = Vec::new();
        for record in records.iter().filter(|record| options.filter.matches(record, now)) {
            let Ok(state) = AppState::read(record).inspect_err(|problem| output::warning(problem)) else { continue };
            let last = &state.last_change;
            let row = [
                record.namespace().to_owned(),
                state.app_name().to_owned(),
                last.namespaces.join(","),
                last.successful.map(|it| it.to_string()).unwrap_or_default(),
                kapp::age(last.started_at.filter(|_| last.successful.is_some()), now),
            ];
            rows.push(row[hidden..].to_vec());
        }
        if rows.is_empty() {
            output::warning(format_args!("no apps {}", session.place(args.all_namespaces)));
        }
        rows.sort();
        let notes =
            vec!["Lcs: Last change successful".into(), "Lca: Last change age".into(), format!("{} apps", rows.len())];
        let table = Table { title, columns: COLUMNS[hidden..].to_vec(), rows, notes };
        output::print(table.render(options).map_err(|cause| anyhow!(cause))?)
    })
}
