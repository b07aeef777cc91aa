//! Rendering a Kustomization with the keys that `spec.decryption` names.

use bowline_api::{Decryption, KustomizationSpec};
use bowline_dialects::flux::{self, RenderError, Rendered};
use bowline_manifest::{Diagnostic, Host, Object, ObjectId};
use bowline_secrets::{Decrypting, Keyring, Mac};

/// The keys are read through `host`, so the render is done again when they change. `age_secret` is the controller's own,
/// for resources that name none.
pub(super) fn render(
    namespace: &str,
    spec: &KustomizationSpec,
    age_secret: Option<&ObjectId>,
    host: &dyn Host,
) -> Result<Rendered, RenderError> {
    let Some(decryption) = &spec.decryption else { return flux::render(namespace, spec, host) };
    let keys = keys(namespace, decryption, age_secret, host)?;
    flux::render(namespace, spec, &Decrypting::new(host, keys, Mac::Ignore))
}

fn keys(
    namespace: &str,
    decryption: &Decryption,
    age_secret: Option<&ObjectId>,
    host: &dyn Host,
) -> Result<Keyring, Diagnostic> {
    match (&decryption.secret_ref, age_secret) {
        (Some(own), _) => {
            let id = ObjectId::new("", "Secret", namespace, &own.name);
            Keyring::from_secret(&read(&id, "spec.decryption.secretRef", host)?)
        }
        (None, Some(shared)) => Keyring::age_from_secret(&read(shared, "the controller's --sops-age-secret", host)?),
        (None, None) => Ok(Keyring::new("a Secret, and name that in spec.decryption.secretRef")),
    }
}

fn read(id: &ObjectId, named_by: &str, host: &dyn Host) -> Result<Object, Diagnostic> {
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read the decryption keys in {id}: {cause}"));
    let secret = host.lookup_keys(id).optional().map_err(|reason| refuse(&reason))?;
    secret.ok_or_else(|| refuse("it does not exist").with_hint(format!("create it, or correct {named_by}")))
}
