//! `bowline check`

mod controllers;
mod shards;

use std::fmt::Display;

use anyhow::ensure;
use bowline_api::defined_kinds;
use bowline_cluster::Error;

use crate::flags::refused;
use crate::globals::Globals;
use crate::output;
use crate::session::Session;

/// The first release with the SelfSubjectReview API, through which the controller learns who it is.
const OLDEST_MINOR: u32 = 28;

#[derive(clap::Args)]
#[command(args = ["components", "components-extra", "poll-interval"].map(refused))]
pub(crate) struct Args {
    /// Check only what an installation needs
    #[arg(long)]
    pre: bool,
}

/// Each finding is printed as it is made.
#[derive(Default)]
struct Findings {
    passed: usize,
    failed: usize,
}

impl Findings {
    fn pass(&mut self, finding: impl Display) {
        self.passed += 1;
        output::success(finding);
    }

    fn fail(&mut self, finding: impl Display) {
        self.failed += 1;
        output::failure(finding);
    }
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Session::run(globals, async |session| {
        let mut findings = Findings::default();
        check_version(session, &mut findings).await?;
        if !args.pre {
            check_definitions(session, &mut findings).await?;
            controllers::check(session, globals.namespace.as_deref(), &mut findings).await?;
        }
        let Findings { passed, failed } = findings;
        ensure!(failed == 0, "{failed} of {} failed", output::count(passed + failed, "check"));
        output::success(format_args!("{} passed", output::count(passed, "check")));
        Ok(())
    })
}

async fn check_version(session: &Session, findings: &mut Findings) -> anyhow::Result<()> {
    let version = session.request("read the server's version", session.cluster.server_version()).await?;
    let minor = version.strip_prefix("v1.").and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    match minor.and_then(|minor| minor.parse::<u32>().ok()) {
        Some(OLDEST_MINOR..) => findings.pass(format_args!("Kubernetes {version} at {}", session.cluster.server())),
        _ => findings.fail(format_args!("Kubernetes is {version}, and Bowline needs 1.{OLDEST_MINOR} or later")),
    }
    Ok(())
}

async fn check_definitions(session: &Session, findings: &mut Findings) -> anyhow::Result<()> {
    for kind in defined_kinds() {
        let (name, version) = (kind.crd_name(), kind.storage_version);
        let lookup = async {
            match session.cluster.resource(&kind.group_kind(), Some(version)).await {
                Err(Error::UnknownKind { served, .. }) => Ok(Some(served)),
                found => found.map(|_| None),
            }
        };
        match session.request(format_args!("look up {name}"), lookup).await? {
            None => findings.pass(format_args!("CRD {name} serves {version}")),
            Some(served) if served.is_empty() && kind.is_optional() => {
                // After an adoption, --crds-only would replace the old tool's CRDs too.
                let is_adopted = matches!(super::adopt::record(session).await, Ok(Some(_)));
                let flag = if is_adopted { "" } else { " --crds-only" };
                output::warning(format_args!("CRD {name} is not installed; `bowline install{flag}` adds it"));
            }
            Some(_) => {
                findings.fail(format_args!("CRD {name} does not serve {version}; run `bowline install --crds-only`"))
            }
        }
    }
    Ok(())
}
