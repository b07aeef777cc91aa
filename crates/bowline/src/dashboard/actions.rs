//! The buttons. Each checks that things still stand as they were shown, and then runs its command's code.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, bail, ensure};
use bowline_web::view::{Entry, Tone};
use bowline_web::{Action, Board, Choice, Subject};
use jiff::Timestamp;

use super::records;
use crate::commands::delete::orphans::obstacle;
use crate::commands::get::shorten_hashes;
use crate::commands::reconcile::{self, How};
use crate::commands::{resume, rollback, suspend};
use crate::kinds::Kind;
use crate::ledgers::{Ledgers, Leftover, Sort};
use crate::output::{self, Step};
use crate::resource::Resource;
use crate::session::Session;
use crate::{release, wait};

/// The terminal is told all that the page is, and so keeps a record of what was done.
pub(super) async fn perform(session: &Session, action: Action, board: Rc<Board>) -> anyhow::Result<()> {
    let count = Cell::new(0);
    let listener = move |step, text: String| {
        let tone = match step {
            Step::Waiting => Tone::Plain,
            Step::Success => Tone::Good,
            Step::Warning => Tone::Warning,
            Step::Failure => Tone::Bad,
        };
        let entry = Entry { time: Timestamp::now(), tone, label: String::new(), text: shorten_hashes(&text) };
        board.put(&format!("{:08}", count.replace(count.get() + 1)), entry);
    };
    let outcome = output::overheard(listener, dispatch(session, action)).await;
    outcome.inspect_err(|error| output::failure(format_args!("{error:#}")))
}

async fn dispatch(session: &Session, action: Action) -> anyhow::Result<()> {
    match action {
        Action::Reconcile { subject, with_source } => {
            let how = How { with_source, force: false, reset: false };
            reconcile::request(session, &find(session, &subject).await?, how).await
        }
        Action::Suspend { subject } => suspend::suspend(session, &find(session, &subject).await?).await,
        Action::Resume { subject } => {
            let resumed = resume::resume(session, &find(session, &subject).await?).await?;
            wait::until_ready(session, &resumed).await
        }
        Action::RollBack { subject, ledger, seal, to } => {
            let resource = find(session, &subject).await?;
            let ledgers = records::load(session, &subject.id, &ledger).await?;
            let is_as_shown = ledgers.iter().any(|ledger| records::history_seal(ledger) == seal);
            ensure!(is_as_shown, "the history of {} has changed since it was shown, so nothing was done", subject.id);
            rollback::roll_back(session, &resource, &to.to_string()).await
        }
        Action::Approve { choice } => {
            let ledgers = ledgers_of(session, &choice).await?;
            delete(session, &chosen(&ledgers, Sort::Held, &choice)?).await
        }
        Action::DeleteOrphans { choice } => {
            let ledgers = ledgers_of(session, &choice).await?;
            let orphans = chosen(&ledgers, Sort::Orphan, &choice)?;
            if let Some(obstacle) = orphans.iter().find_map(|orphan| obstacle(orphan, false)) {
                bail!(obstacle);
            }
            delete(session, &orphans).await
        }
        Action::ForgetOrphans { choice } => {
            let ledgers = ledgers_of(session, &choice).await?;
            release::strike_out(session, &chosen(&ledgers, Sort::Orphan, &choice)?).await
        }
    }
}

async fn find(session: &Session, Subject { id, uid }: &Subject) -> anyhow::Result<Resource> {
    let kind = Kind::of(id).with_context(|| format!("{id} is no unit or source"))?;
    let resource = session.find(kind, id).await?.filter(|resource| resource.object.uid() == uid);
    resource.with_context(|| format!("{id} has been deleted since it was shown, so nothing was done"))
}

async fn ledgers_of(session: &Session, choice: &Choice) -> anyhow::Result<Ledgers> {
    records::load(session, &choice.ledger.unit, &choice.ledger.namespace).await
}

fn chosen<'a>(ledgers: &'a Ledgers, sort: Sort, choice: &Choice) -> anyhow::Result<Vec<Leftover<'a>>> {
    let listed = records::leftovers(ledgers, sort);
    ensure!(
        records::seal(&listed) == choice.seal,
        "the list has changed since it was shown, so nothing was done; look at it again"
    );
    let rows = listed.into_iter().enumerate().filter(|(row, _)| choice.rows.contains(row));
    let chosen: Vec<_> = rows.map(|(_, leftover)| leftover).collect();
    ensure!(!chosen.is_empty() && chosen.len() == choice.rows.len(), "choose rows of the list, each once");
    Ok(chosen)
}

async fn delete(session: &Session, confirmed: &[Leftover<'_>]) -> anyhow::Result<()> {
    release::check_units(session, confirmed).await?;
    release::delete(session, confirmed).await
}
