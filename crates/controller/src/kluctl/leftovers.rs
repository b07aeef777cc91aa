//! When to search for what Kluctl itself has left behind. The search lists every kind, so few deploys wait for it.

use bowline_dialects::kluctl::Remark;
use bowline_dialects::kluctl_deployment::Report;
use bowline_engine::Depth;
use bowline_kluctl_deploy::Pass;
use tokio::time::Instant;

use super::Worker;
use super::prepare::Aim;

#[derive(Default)]
pub(super) struct Search {
    /// The resource's UID, its cluster and the selectors, at the last search.
    of: Option<(String, String, Vec<String>)>,
    warnings: Vec<Remark>,
    pub(super) is_owed: bool,
}

impl Worker {
    /// The warnings for a deploy's result. It waits for the first search by its labels, and leaves later ones to the next pass.
    pub(super) async fn search_after_deploy(&mut self, aim: Aim<'_>, pass: &Pass<'_>, is_news: bool) -> Vec<Remark> {
        if self.search.of != Some(self.subject(aim)) {
            self.search(aim, pass).await;
        } else if is_news || self.task.pacing.depth() == Depth::Everything {
            self.search.is_owed = true;
            self.task.pacing.look_again(Some(Instant::now()));
        }
        self.search.warnings.clone()
    }

    /// Makes the search that a deploy has left, or that a request calls for.
    pub(super) async fn search_between_deploys(&mut self, aim: Aim<'_>, pass: &Pass<'_>, report: &mut Report) {
        if self.search.is_owed || self.task.pacing.depth() == Depth::Everything {
            let before = self.search.warnings.clone();
            self.search(aim, pass).await;
            report.warned(self.search.warnings.iter().filter(|warning| !before.contains(warning)));
        }
    }

    async fn search(&mut self, aim: Aim<'_>, pass: &Pass<'_>) {
        let found = aim.context.interrupt.run_until_cancelled(pass.find_leftovers(&mut self.task.unit)).await;
        match found {
            Some(warnings) => self.search = Search { of: Some(self.subject(aim)), warnings, is_owed: false },
            None => self.search.is_owed = true,
        }
    }

    fn subject(&self, aim: Aim<'_>) -> (String, String, Vec<String>) {
        (aim.context.resource.uid().to_owned(), self.task.unit.ledger().cluster.clone(), aim.deployment.selectors())
    }
}
