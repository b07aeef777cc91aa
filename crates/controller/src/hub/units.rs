//! The kinds of unit, and what the hub needs to know of each.

use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_api::{APP, HELM_RELEASE, KUSTOMIZATION, ServedKind};
use bowline_dialects::feed::Subscription;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::UnitResource;
use futures::future::BoxFuture;

use super::Work;
use crate::preview::{Foreseen, Seat};
use crate::{Tenancy, app, helm_release, kluctl, kustomization};

static UNIT_DRIVERS: &[UnitDriver] = &[
    UnitDriver {
        kind: &KUSTOMIZATION,
        describe: kustomization::describe,
        subscribe: |_| None,
        work: |hub, id, mailbox| Box::pin(kustomization::work(hub, id, mailbox)),
        foresee: |seat| Box::pin(kustomization::foresee(seat)),
    },
    UnitDriver {
        kind: &HELM_RELEASE,
        describe: helm_release::describe,
        subscribe: |_| None,
        work: |hub, id, mailbox| Box::pin(helm_release::work(hub, id, mailbox)),
        foresee: |seat| Box::pin(helm_release::foresee(seat)),
    },
    UnitDriver {
        kind: &APP,
        describe: app::describe,
        subscribe: app::subscribe,
        work: |hub, id, mailbox| Box::pin(app::work(hub, id, mailbox)),
        foresee: |seat| Box::pin(app::foresee(seat)),
    },
    UnitDriver::kluctl(&KLUCTL_DEPLOYMENT),
    UnitDriver::kluctl(&LEGACY_KLUCTL_DEPLOYMENT),
];

pub(crate) struct UnitDriver {
    kind: &'static ServedKind,
    pub(super) describe: fn(&Tenancy, &Object) -> UnitResource,
    /// What the unit fetches for itself.
    pub(crate) subscribe: fn(&Object) -> Option<Subscription>,
    pub(super) work: Work,
    pub(crate) foresee: fn(Seat) -> BoxFuture<'static, Foreseen>,
}

impl UnitDriver {
    const fn kluctl(kind: &'static ServedKind) -> Self {
        Self {
            kind,
            describe: kluctl::describe,
            subscribe: kluctl::subscribe,
            work: |hub, id, mailbox| Box::pin(kluctl::work(hub, id, mailbox)),
            foresee: |seat| Box::pin(kluctl::foresee(seat)),
        }
    }

    pub(crate) fn for_resource(id: &ObjectId) -> Option<&'static Self> {
        UNIT_DRIVERS.iter().find(|driver| id.is(driver.kind.group, driver.kind.kind))
    }
}
