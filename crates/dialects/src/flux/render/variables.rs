//! The values of `postBuild`'s variables.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::{PostBuild, SubstituteKind, SubstituteRef};
use bowline_expr::is_variable_name;
use bowline_manifest::{Diagnostic, Host, ObjectId};

pub(super) type Variables = BTreeMap<String, String>;

/// Later `substituteFrom` entries win over earlier ones, and `substitute` over all.
pub(super) fn load(post_build: &PostBuild, namespace: &str, host: &dyn Host) -> Result<Variables, Diagnostic> {
    let mut variables = Variables::new();
    for reference in &post_build.substitute_from {
        load_object(reference, namespace, host, &mut variables)?;
    }
    for (name, value) in &post_build.substitute {
        check_name(name, "spec.postBuild.substitute")?;
        variables.insert(name.clone(), one_line(value));
    }
    Ok(variables)
}

fn load_object(
    reference: &SubstituteRef,
    namespace: &str,
    host: &dyn Host,
    variables: &mut Variables,
) -> Result<(), Diagnostic> {
    let kind = match reference.kind {
        SubstituteKind::ConfigMap => "ConfigMap",
        SubstituteKind::Secret => "Secret",
    };
    let id = ObjectId::new("", kind, namespace, &reference.name);
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read the variables of {id}: {cause}"));
    let object = match host.lookup(&id).optional().map_err(|reason| refuse(&reason))? {
        Some(object) => object,
        None if reference.optional => return Ok(()),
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
    Ok(())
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
