//! What speaks against an adoption or its undoing, and how much.

use std::fmt::{Display, Write as _};

use anyhow::ensure;
use bowline_manifest::ObjectId;
use serde::Serialize;

use crate::output::count;
use crate::table::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Severity {
    /// Going on would weaken a restriction, or leave two controllers at work.
    Obstacle,
    /// Something would stop working, or a workload would be disturbed.
    Risk,
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Topic {
    /// The old controllers' flags, variables, volumes and rights.
    Configuration,
    /// What would start a controller again.
    Restart,
    /// What nothing would serve, or Bowline would serve for the first time.
    Coverage,
    Installation,
    Resource,
}

#[derive(PartialEq, Serialize)]
struct Finding {
    severity: Severity,
    topic: Topic,
    object: ObjectId,
    message: String,
}

#[derive(Default, Serialize)]
pub(super) struct Findings(Vec<Finding>);

impl Findings {
    pub(super) fn add(&mut self, severity: Severity, topic: Topic, object: ObjectId, message: impl Display) {
        let finding = Finding { severity, topic, object, message: message.to_string() };
        if !self.0.contains(&finding) {
            self.0.insert(self.0.partition_point(|earlier| earlier.severity <= severity), finding);
        }
    }

    fn of(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.0.iter().filter(move |finding| finding.severity == severity)
    }

    pub(super) fn check(&self, is_forced: bool) -> anyhow::Result<()> {
        let [obstacles, risks] = [Severity::Obstacle, Severity::Risk].map(|severity| self.of(severity).count());
        ensure!(obstacles == 0, "the report has {}, so nothing has changed", count(obstacles, "obstacle"));
        ensure!(
            risks == 0 || is_forced,
            "the report has {}, so nothing has changed; --force accepts risks",
            count(risks, "risk")
        );
        Ok(())
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        for (severity, heading) in
            [(Severity::Note, "Notes"), (Severity::Risk, "Risks"), (Severity::Obstacle, "Obstacles")]
        {
            for (index, Finding { object, message, .. }) in self.of(severity).enumerate() {
                text.extend((index == 0).then(|| format!("\n{heading}\n")));
                let _ = writeln!(text, "  {object}: {}", one_line(message));
            }
        }
        text
    }
}
