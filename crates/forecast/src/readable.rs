//! Rendered objects as they may be printed whole.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Object;
use bowline_plan::Redactor;
use serde_json::Value;

use crate::compare::{masked, rewrite};
use crate::{Survey, placeholder};

/// What Flux prints for a value that SOPS has encrypted.
const ENCRYPTED: &str = "**SOPS**";

impl Survey {
    /// The secret values that any render has met.
    pub fn secrets(&self) -> &Redactor {
        &self.secrets
    }

    /// The object less these secret values, with each placeholder as its variable or as encrypted.
    pub fn readable(&self, object: &Object, secrets: &Redactor) -> Value {
        let name = |text: &str| placeholder::replace(text, |it| self.variable_behind(it).unwrap_or(ENCRYPTED.into()));
        let mut json = object.json().clone();
        let is_data = |key: &str| key == "data" && object.id().is("", "Secret");
        for (key, value) in json.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "apiVersion" | "kind" => {}
                key if is_data(key) => rewrite(value, &|stored| {
                    let Ok(bytes) = STANDARD.decode(stored.replace('\n', "")) else {
                        return name(&secrets.redact(stored));
                    };
                    let text = String::from_utf8_lossy(&bytes);
                    let shown = name(masked(&text.as_ref().into(), secrets).as_str().unwrap_or_default());
                    if shown == text { stored.to_owned() } else { STANDARD.encode(shown) }
                }),
                _ => {
                    *value = masked(value, secrets);
                    rewrite(value, &name);
                }
            }
        }
        json
    }
}
