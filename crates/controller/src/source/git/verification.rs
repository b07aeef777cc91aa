//! A GitRepository's `spec.verify`.

use bowline_api::names::condition::SOURCE_VERIFIED;
use bowline_api::{ConditionStatus, GitRepositorySpec, GitTarget, GitVerificationMode};
use bowline_source::{ErrorKind, GitRemote, Revision, SigningKeys, Unverified};

use crate::source::failure::Outlook;
use crate::source::{Failure, Fetch};

pub(super) struct Verification {
    mode: GitVerificationMode,
    keys: SigningKeys,
    secret: String,
}

impl Verification {
    /// `None` if the spec asks for none.
    pub(super) async fn read(spec: &GitRepositorySpec, fetch: &mut Fetch<'_>) -> Result<Option<Self>, Failure> {
        let Some(verify) = &spec.verify else { return Ok(None) };
        let Some(secret) = &verify.secret_ref else {
            let message = "spec.verify.secretRef is missing; name the Secret with the trusted public keys";
            return Err(unverified("VerificationError", message).with_outlook(Outlook::Stalled));
        };
        let data = fetch.secret(secret, "spec.verify.secretRef").await;
        let keys = SigningKeys::from_secret(&data.map_err(|failure| unverified("VerificationError", failure.message))?);
        let verification =
            Self { mode: verify.mode.unwrap_or(GitVerificationMode::Head), keys, secret: secret.name.clone() };
        let names_tag = match spec.target() {
            GitTarget::Tag(_) | GitTarget::Semver(_) => true,
            GitTarget::Name(name) => name.starts_with("refs/tags/"),
            GitTarget::Commit { .. } | GitTarget::Branch(_) => false,
        };
        if verification.needs_tag() && !names_tag {
            let message = "spec.verify.mode asks for a tag's signature, but spec.ref names no tag; change either";
            return Err(unverified("InvalidVerificationMode", message).with_outlook(Outlook::Stalled));
        }
        Ok(Some(verification))
    }

    /// As `status.sourceVerificationMode` has it.
    pub(super) fn mode(&self) -> &'static str {
        match self.mode {
            GitVerificationMode::Head | GitVerificationMode::LowercaseHead => "HEAD",
            GitVerificationMode::Tag => "Tag",
            GitVerificationMode::TagAndHead => "TagAndHEAD",
        }
    }

    pub(super) fn needs_tag(&self) -> bool {
        matches!(self.mode, GitVerificationMode::Tag | GitVerificationMode::TagAndHead)
    }

    /// Returns the message of the condition.
    pub(super) fn check(&self, remote: &mut GitRemote<'_>, revision: &Revision) -> Result<String, Failure> {
        let mut message = "verified signature of".to_owned();
        if self.needs_tag() {
            let subject = format!("the tag of {revision}");
            let tag = remote
                .tag(revision)
                .map_err(|error| match error.kind() {
                    ErrorKind::Corrupt => unverified("InvalidGitObject", error),
                    _ => error.into(),
                })?
                .ok_or_else(|| self.refusal("InvalidGitObject", &subject, &Unverified::Unsigned))?;
            let signer = self.keys.verify(&tag).map_err(|cause| {
                let reason = if cause == Unverified::Unsigned { "InvalidGitObject" } else { "InvalidTagSignature" };
                self.refusal(reason, &subject, &cause)
            })?;
            let text = revision.to_string();
            let name = text.rsplit_once('@').map_or("", |(name, _)| name.trim_start_matches("refs/tags/"));
            message += &format!("\n\t- tag '{name}@{}' with key '{signer}'", tag.id());
        }
        if self.mode != GitVerificationMode::Tag {
            let commit = remote.commit(revision)?;
            let signer = self
                .keys
                .verify(&commit)
                .map_err(|cause| self.refusal("InvalidCommitSignature", &format!("the commit {revision}"), &cause))?;
            message += &format!("\n\t- commit '{}' with key '{signer}'", commit.id());
        }
        Ok(message)
    }

    fn refusal(&self, reason: &'static str, subject: &str, cause: &Unverified) -> Failure {
        let mut message = format!(
            "{subject} {cause}; sign it with a current key of the Secret {}, or update that Secret",
            self.secret
        );
        if let (Unverified::UnknownKey(_), unreadable @ [_, ..]) = (cause, self.keys.unreadable()) {
            message += &format!(
                " (no keys could be read from its {}: PGP keys are armored, and SSH keys need a name that ends with \
                 .sshpub)",
                unreadable.join(", ")
            );
        }
        unverified(reason, message)
    }
}

fn unverified(reason: &'static str, message: impl ToString) -> Failure {
    Failure::new(message).because(reason).shown_as(SOURCE_VERIFIED, ConditionStatus::False)
}
