//! `bowline kapp inspect`.

use anyhow::{Context, anyhow};
use bowline_dialects::kapp::{self, APP_LABEL, Records};
use bowline_engine::Search;
use jiff::Timestamp;

use super::flags::{INSPECT, Shared};
use super::{AppArgs, absence};
use crate::globals::Globals;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    app: AppArgs,
    #[command(flatten)]
    shared: Shared<INSPECT>,
}

pub(super) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Session::run(globals, async |session| {
        let (labels, namespaces) = match args.app.app.strip_prefix("label:") {
            Some(selector) => (selector.to_owned(), vec![session.namespace.clone()]),
            None => {
                let (app, mut found) = (args.app.app(None, globals)?, Vec::new());
                for place in Records::places(&app) {
                    found.extend(session.find_object(&place.id).await?);
                }
                let state = Records::of(&app, &found)?.state.with_context(|| absence(&app))?;
                (format!("{APP_LABEL}={}", state.label), state.namespaces())
            }
        };
        let search = Search { labels, kinds: None, namespaces: namespaces.into_iter().collect(), is_whole: true };
        let found = session.request("look for the app's objects", search.run(&session.cluster)).await?;
        if let Some((kind, error)) = found.unsearched.iter().find(|(_, error)| !error.is_denied()) {
            anyhow::ensure!(!error.has_code(400), "cannot look for the app's objects: {error}");
            output::warning(format_args!("the app's objects among {kind} are not shown: {error}"));
        }
        let title = format!("Resources in app '{}'", args.app.app);
        let text = kapp::inspection(&title, &found.objects, None, &args.shared.0, Timestamp::now());
        output::print(text.map_err(|cause| anyhow!(cause))?)
    })
}
