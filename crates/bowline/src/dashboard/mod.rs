//! The cluster's side of `bowline ui`: what the pages show and do, by the commands' own code.

mod actions;
mod follow;
mod journal;
mod objects;
mod overview;
mod records;
mod resources;

use std::collections::BTreeMap;
use std::rc::Rc;

use bowline_manifest::ObjectId;
use bowline_web::view::Outcome;
use bowline_web::{Board, Call, Calls};
use futures::StreamExt as _;
use futures::future::join;
use futures::stream::poll_fn;

use crate::commands::plan::html::report;
use crate::globals::Globals;
use crate::live::Rehearsal;
use crate::session::Session;

/// Keeps `overview` up to date and answers the calls, all at once, for as long as it is polled.
pub(crate) async fn run(session: &Session, globals: &Globals, overview: &Board, mut calls: Calls) {
    let calls = poll_fn(|context| calls.poll_recv(context));
    let answers = calls.for_each_concurrent(None, |(call, board)| answer(session.anew(), call, Rc::new(board)));
    join(overview::keep(session, globals, overview), answers).await;
}

async fn answer(session: Session, call: Call, board: Rc<Board>) {
    let outcome = match call {
        // An action that is cut short could leave a request open, so it goes on when its page has closed.
        Call::Act { action } => actions::perform(&session, action, board.clone()).await,
        Call::Objects { unit, ledger } => {
            while_read(&board, objects::keep(&session, &unit, ledger.as_deref(), &board)).await
        }
        Call::Events { resource } => while_read(&board, journal::events(&session, resource, &board)).await,
        Call::Logs { resource } => while_read(&board, journal::logs(&session, &resource, &board)).await,
        Call::Drift { unit } => while_read(&board, drift(&session, unit, &board)).await,
    };
    board.put("outcome", Outcome { error: outcome.err().map(|error| format!("{error:#}")) });
}

async fn while_read(board: &Board, work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    tokio::select! {
        outcome = work => outcome,
        () = board.abandoned() => Ok(()),
    }
}

/// As `bowline diff`, with the source's own files, and with the drift that a run would leave alone.
async fn drift(session: &Session, unit: ObjectId, board: &Board) -> anyhow::Result<()> {
    let rehearsal = Rehearsal {
        roots: vec![unit],
        given: Vec::new(),
        files: BTreeMap::new(),
        finder: None,
        follows: None,
        repairs_drift: true,
    };
    board.put("report", report(&rehearsal.run(session).await?));
    Ok(())
}
