//! Why a source has nothing newer to offer.

use bowline_api::names::condition::FETCH_FAILED;
use bowline_api::names::reason::UNSUPPORTED;
use bowline_api::{ConditionStatus, DecodeError};
use bowline_dialects::flux::Refusal;
use bowline_source::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outlook {
    MayPass,
    /// Nothing helps until the resource changes.
    Stalled,
    /// As `Stalled`, but the cause may be a key in the Secret, which can change while the resource does not.
    StalledOnSecret,
    /// Not an error: a suspended source that has no revision on record.
    Suspended,
}

#[derive(Clone, Debug)]
pub(super) struct Failure {
    /// `None` stands for the kind's general reason.
    pub(super) reason: Option<&'static str>,
    pub(super) message: String,
    pub(super) outlook: Outlook,
    /// The condition that says, beside Ready, which step failed.
    pub(super) condition: (&'static str, ConditionStatus),
}

impl Failure {
    /// A failure to fetch that is retried, with the kind's general reason.
    pub(super) fn new(message: impl ToString) -> Self {
        let condition = (FETCH_FAILED, ConditionStatus::True);
        Self { reason: None, message: message.to_string(), outlook: Outlook::MayPass, condition }
    }

    pub(super) fn because(self, reason: &'static str) -> Self {
        Self { reason: Some(reason), ..self }
    }

    pub(super) fn with_outlook(self, outlook: Outlook) -> Self {
        Self { outlook, ..self }
    }

    pub(super) fn shown_as(self, condition: &'static str, status: ConditionStatus) -> Self {
        Self { condition: (condition, status), ..self }
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self.outlook, Outlook::MayPass | Outlook::StalledOnSecret)
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        let Refusal { reason, message } = error.into();
        Self::new(message).because(reason).with_outlook(Outlook::Stalled)
    }
}

impl From<bowline_source::Error> for Failure {
    fn from(error: bowline_source::Error) -> Self {
        let failure = Self::new(&error);
        match error.kind() {
            ErrorKind::InvalidUrl => failure.because("URLInvalid").with_outlook(Outlook::Stalled),
            ErrorKind::InvalidReference => failure.with_outlook(Outlook::Stalled),
            ErrorKind::Unsupported => failure.because(UNSUPPORTED).with_outlook(Outlook::StalledOnSecret),
            ErrorKind::Authentication => failure.because("AuthenticationFailed"),
            _ => failure,
        }
    }
}
