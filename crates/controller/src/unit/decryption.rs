//! The keys that a unit's `spec.decryption` names.

use bowline_api::LocalRef;
use bowline_manifest::{Diagnostic, Host, Object, ObjectId};
use bowline_secrets::Keyring;

/// The keys are read through `host`, so the render is done again when they change. `age_secret` is the controller's own,
/// for resources that name none.
pub(crate) fn keys(
    namespace: &str,
    secret: Option<&LocalRef>,
    age_secret: Option<&ObjectId>,
    host: &dyn Host,
) -> Result<Keyring, Diagnostic> {
    let read = |id: &ObjectId, named_by| read(id, "decryption keys", named_by, host);
    match (secret.map(|own| ObjectId::new("", "Secret", namespace, &own.name)), age_secret) {
        (Some(own), _) => Keyring::from_secret(&read(&own, "spec.decryption.secretRef")?),
        (None, Some(shared)) => Keyring::age_from_secret(&read(shared, "the controller's --sops-age-secret")?),
        (None, None) => Ok(Keyring::new("a Secret, and name that in spec.decryption.secretRef")),
    }
}

/// Reads a Secret that the unit uses and never sees, with the controller's rights.
pub(crate) fn read(id: &ObjectId, contents: &str, named_by: &str, host: &dyn Host) -> Result<Object, Diagnostic> {
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read the {contents} in {id}: {cause}"));
    let secret = host.lookup_keys(id).optional().map_err(|reason| refuse(&reason))?;
    secret.ok_or_else(|| refuse("it does not exist").with_hint(format!("create it, or correct {named_by}")))
}
