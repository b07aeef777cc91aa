//! Keeping an App's status true while its run waits for objects, which change rules can make it do for minutes.

use std::collections::BTreeMap;

use bowline_api::app::AppStatus;
use bowline_dialects::app;
use bowline_engine::RunOptions;
use bowline_plan::{Graph, Outcome, Progress};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::{COMPONENT, Context, Worker};
use crate::status::write_status;
use crate::unit::announce_after;

impl Worker {
    /// Runs a graph. `status` is written if the run waits for something, or if it `is_news` and takes a while.
    pub(super) async fn run(
        &mut self,
        context: &Context<'_>,
        graph: &Graph,
        options: &RunOptions,
        (mut status, is_news): (AppStatus, bool),
    ) -> Outcome {
        let (hub, secrets) = (self.task.hub.clone(), self.task.secrets.clone());
        let (sender, mut news) = mpsc::unbounded_channel();
        let run = async {
            let options = RunOptions { progress: Some(sender), ..options.clone() };
            self.task.execute(context.resource, graph, &options, None::<AppStatus>).await
        };
        let announce = async {
            let (mut waits, mut due) = (BTreeMap::new(), is_news.then(|| Instant::now() + announce_after(&hub)));
            loop {
                let received = match due {
                    Some(due) => tokio::time::timeout_at(due, news.recv()).await,
                    None => Ok(news.recv().await),
                };
                let has_changed = match received {
                    Ok(None) => return,
                    Ok(Some(Progress::Waiting(id, reason))) => waits.insert(id, reason.clone()) != Some(reason),
                    Ok(Some(Progress::Reached(id))) => waits.remove(&id).is_some(),
                    Ok(Some(Progress::Changed(_))) => false,
                    Err(_) => {
                        app::note_waits(&mut status, &waits, &secrets);
                        // If this write fails, the one that follows the run still tells the truth.
                        let _ = write_status(&hub, context.resource, &status, COMPONENT).await;
                        due = None;
                        false
                    }
                };
                due = due.or(has_changed.then(|| Instant::now() + announce_after(&hub)));
            }
        };
        tokio::join!(run, announce).0
    }
}
