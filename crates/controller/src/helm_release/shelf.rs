//! A release's newest record and its objects, which cost far more to read than to keep, and a lot to keep.

use std::sync::Weak;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_dialects::helm::{Contents, Record, Revision};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::PackedObject;

#[derive(Default)]
pub(super) struct Shelf {
    pub(super) record: Option<Shelved>,
    pub(super) contents: Option<(Weak<Record>, Weak<Contents>)>,
    /// The revisions as last listed, with the identity of the first record that the release can have.
    pub(super) listed: Option<(ObjectId, Vec<Revision>)>,
    pub(super) since: Since,
    /// The last pass found the release as its newest record has it, and had nothing left to do.
    pub(super) is_at_rest: bool,
}

impl Shelf {
    /// What held a moment ago in the last pass need not hold now.
    pub(super) fn begin_pass(&mut self) {
        if self.since != Since::Nothing {
            self.since = Since::Anything;
        }
    }
}

pub(super) struct Shelved {
    pub(super) of: (ObjectId, Revision),
    pub(super) secret: PackedSecret,
    pub(super) decoded: Weak<Record>,
}

/// A record's Secret. The release is taken out of its two layers of base64, which nearly double its size.
pub(super) struct PackedSecret {
    rest: PackedObject,
    release: Option<Box<[u8]>>,
}

impl PackedSecret {
    pub(super) fn of(secret: &Object) -> Self {
        let stored = secret.json()["data"]["release"].as_str();
        let release = stored.and_then(|text| STANDARD.decode(STANDARD.decode(text).ok()?).ok());
        let mut rest = release.as_ref().and_then(|_| with_release(secret, "")).unwrap_or_else(|| secret.clone());
        rest.set_metadata("managedFields", None);
        Self { rest: PackedObject::of(&rest), release: release.as_deref().map(Box::from) }
    }

    pub(super) fn unpack(&self) -> Option<Object> {
        let rest = self.rest.unpack()?;
        let Some(release) = &self.release else { return Some(rest) };
        with_release(&rest, &STANDARD.encode(STANDARD.encode(release)))
    }
}

fn with_release(secret: &Object, release: &str) -> Option<Object> {
    let mut json = secret.json().clone();
    *json.pointer_mut("/data/release")? = release.into();
    Object::new(json).ok()
}

/// What the unit has done to its records since it listed them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Since {
    #[default]
    Nothing,
    /// Nothing, and this pass has only health to report, so it does not matter what others have done.
    Rested,
    /// It has released the shelved revision a moment ago.
    Released,
    Anything,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_comes_back_the_same_whatever_its_release() {
        let (once, unpadded) = (STANDARD.encode("\u{1f}gzip"), STANDARD.encode("YQ"));
        for release in [json!(STANDARD.encode(&once)), json!(once), json!(unpadded), json!("?"), json!(null)] {
            let json =
                json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"release": release, "more": "YQ=="}});
            let secret = Object::new(json).unwrap();
            assert_eq!(PackedSecret::of(&secret).unpack(), Some(secret));
        }
    }
}
