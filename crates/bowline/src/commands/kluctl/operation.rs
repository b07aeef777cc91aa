//! A command that changes a target's objects: find the ledger, show what would happen, ask, and do it.

use anyhow::{Context, Result, anyhow, ensure};
use bowline_cluster::{Error, LedgerStore};
use bowline_dialects::kluctl::{Command, CommandResult, Options, Reference, Remark, Stage};
use bowline_engine::Traces;
use bowline_kluctl_deploy::Pass;
use bowline_plan::command_line::{self, KLUCTL_TARGET};
use bowline_plan::{Guards, OrphanReason, State, UnitId};

use super::managed::{Manager, holders};
use super::print::{self, Destination, Detail};
use super::project::Ready;
use crate::deploy::Local;
use crate::output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consent {
    DryRun,
    Ask,
    Given,
}

pub(super) struct Operation<'a> {
    pub(super) target: Ready,
    pub(super) command: Command,
    pub(super) options: Options,
    pub(super) is_filtered: bool,
    pub(super) destinations: &'a [Destination],
    pub(super) detail: Detail,
}

/// A unit that has made its claims, none of which is stored yet.
struct Prepared<'a> {
    local: Local,
    pass: Pass<'a>,
    warnings: Vec<Remark>,
}

impl Operation<'_> {
    pub(super) fn run(&self, consent: Consent) -> Result<()> {
        let Ready { link, identity, secrets, .. } = &self.target;
        let own = identity.unit(&link.namespace);
        let keeper =
            link.ask(self.find_ledger(&own)).context("cannot look for the target's ledger, which is a Secret")?;
        let mut prepared =
            link.run(async { self.prepare(self.open(keeper.as_ref().unwrap_or(&own)).await?).await })??;
        if keeper.is_none() {
            prepared.warnings.extend(self.remark_on_new_ledger(&own));
        }
        let mut foreseen = link.run(prepared.pass.foresee(&prepared.local.unit, &prepared.local.options, secrets))?;
        if matches!(self.command, Command::Deploy(_))
            && keeper.is_none()
            && let Some(manager) = link.run(Manager::find(&self.target, &prepared.local))?
        {
            match consent {
                Consent::DryRun => manager.explain(&mut foreseen),
                Consent::Ask | Consent::Given => manager.refuse_deploy(&foreseen)?,
            }
        }
        let is_pointless = !matches!(self.command, Command::Deploy(_)) && prepared.local.ledger().entries.is_empty();
        if consent == Consent::DryRun || foreseen.is_refused || (is_pointless && keeper.is_none()) {
            let preface = if consent == Consent::DryRun { "dry run: " } else { "" };
            return self.report(&prepared, foreseen, self.detail, preface);
        }
        if consent == Consent::Ask {
            self.confirm(&prepared, &foreseen)?;
        }

        if prepared.local.id != own {
            drop(prepared);
            prepared = link.run(self.take_over(&own))??;
        }
        let outcome = link.run(prepared.local.execute(&prepared.pass.graph))?;
        let result = prepared.pass.conclude(foreseen, &outcome, &prepared.local.ledger(), secrets);
        self.report(&prepared, result, if consent == Consent::Ask { Detail::Names } else { self.detail }, "")
    }

    /// The unit whose ledger has the target's objects, in any namespace that may be seen.
    async fn find_ledger(&self, own: &UnitId) -> Result<Option<UnitId>, Error> {
        let Ready { link, identity, deployment, .. } = &self.target;
        let is_target = |unit: &UnitId| command_line::is_unit(unit) && unit.kind == KLUCTL_TARGET;
        let stored = match LedgerStore::find_units(&link.cluster, None, is_target).await {
            Err(error) if error.is_denied() => {
                LedgerStore::find_units(&link.cluster, Some(&own.namespace), is_target).await
            }
            stored => stored,
        };
        let (candidates, others): (Vec<_>, Vec<_>) = stored?.into_iter().partition(|stored| {
            let is_continued = stored.ledger.as_ref().is_ok_and(|ledger| identity.continues(ledger, deployment));
            stored.store.namespace() == stored.unit.namespace && (stored.unit == *own || is_continued)
        });
        for other in others.iter().filter(|other| identity.resembles(&other.unit)) {
            output::warning(format_args!(
                "{} is this target with other arguments, and its objects are not pruned from here; `delete` with \
                 those arguments removes them, and a discriminator makes the arguments not count",
                other.unit
            ));
        }
        Ok(candidates.into_iter().map(|stored| stored.unit).max_by_key(|unit| (unit == own, unit.name == own.name)))
    }

    async fn open(&self, id: &UnitId) -> Result<Local> {
        let cluster = &self.target.link.cluster;
        let mut local = Local::open(cluster, id.clone(), None, None).await?;
        // Rebuilding a ledger lists every kind, which a first deploy is spared.
        if local.ledger().entries.is_empty() && holders(&self.target, &local).await.contains_key(id) {
            local = Local::open(cluster, id.clone(), Some(&Traces::default()), None).await?;
        }
        local.secrets = self.target.secrets.clone();
        Ok(local)
    }

    async fn take_over(&self, own: &UnitId) -> Result<Prepared<'_>> {
        let Ready { identity, deployment, .. } = &self.target;
        let mut local = self.open(own).await?;
        for unit in
            bowline_kluctl_deploy::take_over(&mut local.unit, identity, deployment).await.map_err(|it| anyhow!(it))?
        {
            output::success(format_args!("{own} continues {unit}"));
        }
        // The other ledger has gone, and must not stand in the way from memory.
        drop(local);
        self.prepare(self.open(own).await?).await
    }

    async fn prepare(&self, mut local: Local) -> Result<Prepared<'_>> {
        let deployment = &self.target.deployment;
        let pass =
            bowline_kluctl_deploy::lower(&local.unit, deployment, self.command, &self.options, &|_| false).await?;
        if self.command == Command::Delete && !self.is_filtered {
            local.retire();
        } else {
            local.claim(&pass.claims, deployment.objects_hash()).await;
        }
        if self.command == Command::Delete {
            // To lose most of the objects is what was asked for.
            local.options.guards = Guards::Undoing;
        }
        let warnings = pass.find_leftovers(&mut local.unit).await;
        Ok(Prepared { local, pass, warnings })
    }

    fn remark_on_new_ledger(&self, own: &UnitId) -> Option<Remark> {
        let message = match self.command {
            Command::Deploy(_)
                if self.target.has_remote || !self.target.deployment.target().discriminator.is_empty() =>
            {
                return None;
            }
            Command::Deploy(_) => {
                "the target has no discriminator and the project no Git remote called origin, so what is \
                                   deployed is known only by this folder's path; set either to prune from another"
                    .to_owned()
            }
            _ => format!(
                "there is no ledger of {own}: Bowline has not deployed this target from the command line, or a \
                          KluctlDeployment has taken it over"
            ),
        };
        Some(Remark::new(Stage::Prune, Reference::default(), message))
    }

    fn confirm(&self, prepared: &Prepared<'_>, foreseen: &CommandResult) -> Result<()> {
        let mut shown = foreseen.clone();
        shown.warnings.extend(prepared.warnings.iter().cloned());
        let text = print::command_result(&shown, self.detail);
        // Standard output may be meant for a program, and a question that follows no list must not be answered.
        match self.destinations.iter().any(Destination::is_for_reading) {
            true => output::print_styled(&text).map_err(|error| anyhow!("nothing has changed: {error:#}"))?,
            false => anstream::eprint!("{text}"),
        }
        let (server, deleted) =
            (self.target.link.cluster.server(), output::count(shown.counts().deleted_objects, "object"));
        match self.command {
            Command::Deploy(_) => output::confirm(format_args!("Deploy to {server} ({})?", summary(&shown)), "--yes"),
            _ if shown.counts().deleted_objects == 0 => Ok(()),
            _ => output::confirm(format_args!("Delete {deleted} at {server}?"), "--yes"),
        }
    }

    /// `preface` goes before the summary.
    fn report(&self, prepared: &Prepared<'_>, mut result: CommandResult, detail: Detail, preface: &str) -> Result<()> {
        result.warnings.extend(prepared.warnings.iter().cloned());
        let ledger = prepared.local.ledger();
        let is_inherited = |state: &State| matches!(state, State::Orphan { reason: OrphanReason::Predecessor, .. });
        let inherited = ledger.unwanted().filter(|(_, entry)| is_inherited(&entry.state)).count();
        if inherited > 0 {
            let message = format!(
                "labels or likeness alone tie {} among the orphans to this target, which is not enough to delete by; once this \
                 command has recorded them, `bowline delete orphans --unit {KLUCTL_TARGET}/{} -n {}` does so on request",
                output::count(inherited, "object"),
                ledger.unit.name,
                ledger.unit.namespace
            );
            let remarks = if self.command == Command::Delete { &mut result.errors } else { &mut result.warnings };
            remarks.push(Remark::new(Stage::Prune, Reference::default(), message));
        }
        let (deployment, mut value) = (&self.target.deployment, serde_json::to_value(&result)?);
        value["target"] = serde_json::to_value(deployment.target())?;
        value["renderedObjectsHash"] = deployment.objects_hash().into();
        let text = print::command_result(&result, detail);
        let written = self.destinations.iter().try_for_each(|destination| destination.write(&text, &value));
        ensure!(result.errors.is_empty(), "finished with {}", output::count(result.errors.len(), "error"));
        output::success(format_args!("{preface}{}", summary(&result)));
        written
    }
}

fn summary(result: &CommandResult) -> String {
    let counts = result.counts();
    let parts = [
        (counts.new_objects, "new"),
        (counts.changed_objects, "changed"),
        (counts.deleted_objects, "deleted"),
        (counts.applied_hook_objects, "run as hooks"),
        (counts.orphan_objects, "left as orphans"),
    ];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if parts.is_empty() { "no changes".to_owned() } else { parts.join(", ") }
}
