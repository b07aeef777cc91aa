//! The settings of the controller that a preview imitates.

use anyhow::Context;
use bowline_controller::{Lease, Options};
use jiff::Timestamp;

use crate::commands::controller_options;
use crate::controllers::{Controllers, is_held_by};
use crate::session::Session;

const USUAL_NAMESPACE: &str = "flux-system";

/// Those of the controller that serves `namespace`. Only one in a Pod shows its flags; another has the defaults.
pub(super) async fn options(session: &Session, namespace: &str) -> anyhow::Result<Options> {
    let found = Controllers::find(session, USUAL_NAMESPACE).await?;
    let watched = |lease: &Lease| lease.holder().watched_namespace;
    let serving = found.leases.iter().filter(|lease| watched(lease).is_none_or(|watched| watched == namespace));
    let lease = serving.max_by_key(|lease| (watched(lease).is_some(), lease.is_live(Timestamp::now())));
    let home = lease.map_or(USUAL_NAMESPACE, |lease| lease.0.namespace());
    let mut instances = found.instances.iter();
    let Some(instance) = lease.and_then(|lease| instances.find(|instance| is_held_by(lease, &instance.pod))) else {
        let mut options =
            controller_options(&["controller".into(), "--feature-gates=ExternalArtifact=true".into()], home)?;
        options.watched_namespace = lease.and_then(watched);
        return Ok(options);
    };
    let options = controller_options(&instance.arguments(), home).map_err(|misuse| anyhow::anyhow!(misuse.0));
    options.with_context(|| format!("cannot read the flags of the controller in {}", instance.pod.id()))
}
