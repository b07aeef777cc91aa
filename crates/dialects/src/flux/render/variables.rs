//! The values of `postBuild`'s variables.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::{PostBuild, SubstituteKind, SubstituteRef};
use bowline_expr::{is_variable_name, substitute};
use bowline_manifest::{Diagnostic, Host, ObjectId};

const MOST_NESTED: usize = 8;

pub(super) type Variables = BTreeMap<String, String>;

/// Of the variables that a Secret gives a value.
pub(super) struct SecretNames(BTreeSet<String>);

impl SecretNames {
    /// Keeps secret what an operator in `text` makes of such a value, as `${DOMAIN/./-}` does.
    pub(super) fn mark_reshaped(&self, text: &str, variables: &Variables, host: &dyn Host) {
        for (start, _) in text.match_indices("${") {
            let rest = &text[start + 2..];
            let (name, operator) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0));
            if !self.0.contains(name) || operator.starts_with('}') {
                continue;
            }
            // The expression ends at the first brace that makes it whole.
            let mut ends = rest.match_indices('}').take(MOST_NESTED).map(|(end, _)| start + 2 + end);
            if let Some(value) = ends.find_map(|end| substitute(&text[start..=end], variables).ok()) {
                host.mark_secret(&value);
            }
        }
    }
}

/// Later `substituteFrom` entries win over earlier ones, and `substitute` over all.
pub(super) fn load(
    post_build: &PostBuild,
    namespace: &str,
    host: &dyn Host,
) -> Result<(Variables, SecretNames), Diagnostic> {
    let (mut variables, mut secret) = (Variables::new(), BTreeSet::new());
    for reference in &post_build.substitute_from {
        let loaded = load_object(reference, namespace, host)?;
        if reference.kind == SubstituteKind::Secret {
            secret.extend(loaded.keys().cloned());
        }
        variables.extend(loaded);
    }
    for (name, value) in &post_build.substitute {
        check_name(name, "spec.postBuild.substitute")?;
        variables.insert(name.clone(), one_line(value));
    }
    Ok((variables, SecretNames(secret)))
}

fn load_object(reference: &SubstituteRef, namespace: &str, host: &dyn Host) -> Result<Variables, Diagnostic> {
    let mut variables = Variables::new();
    let kind = match reference.kind {
        SubstituteKind::ConfigMap => "ConfigMap",
        SubstituteKind::Secret => "Secret",
    };
    let id = ObjectId::new("", kind, namespace, &reference.name);
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read the variables of {id}: {cause}"));
    let object = match host.lookup(&id).optional().map_err(|reason| refuse(&reason))? {
        Some(object) => object,
        None if reference.optional => return Ok(variables),
        None => {
            return Err(refuse("it does not exist")
                .with_hint("create it, or mark it optional in spec.postBuild.substituteFrom"));
        }
    };
    for (name, stored) in object.json()["data"].as_object().into_iter().flatten() {
        check_name(name, &id.to_string())?;
        let stored = stored.as_str().unwrap_or_default();
        let value = match reference.kind {
            SubstituteKind::ConfigMap => one_line(stored),
            SubstituteKind::Secret => {
                let text = STANDARD.decode(stored).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                let value = one_line(&text.ok_or_else(|| refuse(&format!("the value of {name} is not UTF-8 text")))?);
                host.mark_secret(&value);
                value
            }
        };
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

fn check_name(name: &str, source: &str) -> Result<(), Diagnostic> {
    if is_variable_name(name) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("the key {name:?} of {source} is not a variable name"))
        .with_hint("use ASCII letters, digits and _, and do not start with a digit"))
}

fn one_line(value: &str) -> String {
    value.replace('\n', "")
}
