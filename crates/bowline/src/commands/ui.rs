//! `bowline ui`

use std::sync::Arc;

use anyhow::Context;
use bowline_web::{Board, Server};

use crate::globals::Globals;
use crate::session::Session;
use crate::{dashboard, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Session::run(globals, async |session| {
        let (overview, port) = (Arc::new(Board::default()), args.port.unwrap_or(0));
        let (server, calls) = Server::bind(port, overview.clone())
            .await
            .with_context(|| format!("cannot listen on 127.0.0.1:{port}; without --port, a free one is chosen"))?;
        output::print(format!("{}\n", server.url()))?;
        let cluster = session.cluster.server();
        output::waiting(format_args!("serving {cluster} until interrupted; whoever has that address acts as you"));
        tokio::select! {
            served = server.run() => served.context("the dashboard has stopped"),
            () = dashboard::run(session, globals, &overview, calls) => Ok(()),
        }
    })
}
