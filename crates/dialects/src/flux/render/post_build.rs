//! Variable substitution. As in Flux it works on each object's YAML text, which is then read again.

use std::collections::BTreeMap;

use bowline_api::{PostBuild, SubstituteStrategy};
use bowline_expr::{SubstituteError, substitute};
use bowline_manifest::{Diagnostic, Host, Object, ObjectId, Position, yaml};
use serde_json::{Value, json};

use super::RenderError;
use super::fields::find_field;
use super::origin::Origins;
use super::text_fields::{TextField, TextFields};
use super::variables::{self, Variables};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// What substitution may add to all the objects of a render together.
const MAX_GROWTH_BYTES: usize = 64 << 20;

pub(super) fn apply(
    mut objects: Vec<Object>,
    post_build: &PostBuild,
    namespace: &str,
    host: &dyn Host,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Object>, RenderError> {
    let (variables, secret_names) = variables::load(post_build, namespace, host)?;
    let mut candidates = objects.iter_mut().filter(|object| takes_part(object));
    if variables.is_empty() && post_build.substitute_strategy != Some(SubstituteStrategy::Always) {
        warnings.extend(candidates.find(|object| contains(object.json(), "${")).map(|object| left_as_written(object)));
        return Ok(objects);
    }
    let unfit = try_decrypted(&variables, host);
    let mut unset = Unset::default();
    let mut origins = Origins::new(host.files());
    let mut growth = 0;
    let mut first_failure = None;
    for object in candidates {
        let text = yaml::to_string(object.json());
        let substituted = substitute(&text, &variables);
        if substituted.is_err() {
            refuse_without_quoting(object, &unfit)?;
        }
        let outcome = match substituted {
            Ok(output) => {
                growth += output.len().saturating_sub(text.len());
                if growth > MAX_GROWTH_BYTES {
                    return Err(
                        Diagnostic::new(format!("substitution adds more than {} MiB", MAX_GROWTH_BYTES >> 20)).into()
                    );
                }
                secret_names.mark_reshaped(&text, &variables, host);
                read_back(object, output, &variables).map(|substituted| *object = substituted)
            }
            Err(SubstituteError::Unset(names)) => {
                names.into_iter().for_each(|name| unset.record(name, object, &variables, &mut origins));
                Ok(())
            }
            Err(error) => return Err(cannot_substitute(&error, object, &mut origins).into()),
        };
        first_failure = first_failure.or(outcome.err());
    }
    unset.into_error().or(first_failure.map(Into::into)).map_or(Ok(objects), Err)
}

/// Keeps what substitution makes of each decrypted value secret too. Returns those on which it fails, with the cause.
fn try_decrypted(variables: &Variables, host: &dyn Host) -> Vec<(String, &'static str)> {
    let fails = |value: String| {
        let cause = match substitute(&value, variables) {
            Ok(substituted) => {
                host.mark_secret(&substituted);
                // In the object's text, an expression with a line break in it is another expression.
                let by_line = value.lines().find_map(|line| substitute(line, variables).err());
                by_line.map(|_| "has a line break inside ${...}")?
            }
            Err(SubstituteError::Unset(_)) => "uses a variable that is not set",
            Err(_) => "has a ${...} that cannot be substituted",
        };
        Some((value, cause))
    };
    host.decrypted_values().into_iter().filter(|value| value.contains('$')).filter_map(fails).collect()
}

/// The usual message quotes the expression, which here is a part of a secret.
fn refuse_without_quoting(object: &Object, unfit: &[(String, &str)]) -> Result<(), Diagnostic> {
    let place = |(value, cause): &(String, &str)| {
        let field = find_field(object.json(), &|text| text.contains(value.as_str()))?;
        let message = format!("{}: the decrypted value of {field} {cause}", object.id());
        Some(
            Diagnostic::new(message)
                .at(object.origin().cloned())
                .with_hint(format!("correct it, or {}", how_to_keep())),
        )
    };
    unfit.iter().find_map(place).map_or(Ok(()), Err)
}

fn takes_part(object: &Object) -> bool {
    ![object.label(OPT_OUT), object.annotation(OPT_OUT)].contains(&Some("disabled")) && contains(object.json(), "$")
}

fn contains(value: &Value, needle: &str) -> bool {
    match value {
        Value::String(text) => text.contains(needle),
        Value::Array(items) => items.iter().any(|item| contains(item, needle)),
        Value::Object(fields) => fields.iter().any(|(key, value)| key.contains(needle) || contains(value, needle)),
        _ => false,
    }
}

/// `output` is the object's substituted text.
fn read_back(object: &Object, mut output: String, variables: &Variables) -> Result<Object, Diagnostic> {
    let refuse = |cause: String| {
        Diagnostic::new(format!("{} is not valid after substitution: {cause}", object.id()))
            .at(object.origin().cloned())
            .with_hint("look for a variable whose value is YAML syntax where it stands")
    };
    if let Some(settled) = settle_strings(object, variables) {
        output = substitute(&yaml::to_string(&settled), variables).map_err(|error| refuse(error.to_string()))?;
    }
    let substituted = Object::new(parse(&output).map_err(refuse)?).map_err(|error| refuse(error.to_string()))?;
    Ok(substituted.with_origin(object.origin().cloned()))
}

/// Substitutes ahead of time wherever a string belongs but the text would read back as something else, so that it is
/// written in quotes. `None` if there is no such place.
fn settle_strings(object: &Object, variables: &Variables) -> Option<Value> {
    let mut json = object.json().clone();
    let mut changed = false;
    let has_expression = |value: &Value| value.as_str().is_some_and(|text| text.contains("${"));
    TextFields::of(object).update(&mut json, has_expression, |value, field| {
        let alone = substitute(&yaml::to_string(&json!({"value": value})), variables);
        let is_fine = match alone.ok().and_then(|text| parse(&text).ok()).as_ref().and_then(|read| read.get("value")) {
            Some(Value::String(_)) => true,
            Some(Value::Null) => field == TextField::Optional,
            _ => false,
        };
        if !is_fine && let Ok(text) = substitute(value.as_str().unwrap_or_default(), variables) {
            *value = text.replace('$', "$$").into();
            changed = true;
        }
    });
    changed.then_some(json)
}

fn parse(text: &str) -> Result<Value, String> {
    let documents = yaml::parse_json("", text.as_bytes()).map_err(|error| error.message)?;
    <[_; 1]>::try_from(documents).map(|[(value, _)]| value).map_err(|_| "it is not one YAML document".to_owned())
}

/// Each unset name, with the first place that uses it and the number of objects that do.
#[derive(Default)]
struct Unset(BTreeMap<String, (Option<Position>, ObjectId, usize)>);

impl Unset {
    fn record(&mut self, name: String, object: &Object, variables: &Variables, origins: &mut Origins<'_>) {
        let (.., users) = self.0.entry(name).or_insert_with_key(|name| {
            let needs_it = |text: &str| {
                text.contains(name.as_str())
                    && matches!(substitute(text, variables), Err(SubstituteError::Unset(names)) if names.contains(name))
            };
            (origins.find(object, &needs_it), object.id(), 0)
        });
        *users += 1;
    }

    fn into_error(self) -> Option<RenderError> {
        let describe = |(name, (position, object, users)): (&String, &(Option<Position>, ObjectId, usize))| {
            let place = position.as_ref().map_or_else(|| object.to_string(), ToString::to_string);
            if *users == 1 { format!("{name} ({place})") } else { format!("{name} ({place}, in {users} objects)") }
        };
        let list: Vec<String> = self.0.iter().map(describe).collect();
        (!list.is_empty()).then(|| {
            let hint =
                format!("set them in spec.postBuild, give a default as in ${{name:=value}}, or {}", how_to_keep());
            let problem = Diagnostic::new(format!("variables are not set: {}", list.join(", "))).with_hint(hint);
            RenderError::Unset(problem, self.0.into_iter().map(|(name, (position, ..))| (name, position)).collect())
        })
    }
}

fn cannot_substitute(error: &SubstituteError, object: &Object, origins: &mut Origins<'_>) -> Diagnostic {
    let diagnostic = Diagnostic::new(match error {
        SubstituteError::Malformed { cause, .. } if object.id().is("", "Secret") => {
            format!("{}: cannot substitute a ${{...}} in it: {cause}", object.id())
        }
        _ => format!("{}: {error}", object.id()),
    });
    match error {
        SubstituteError::Malformed { excerpt, .. } => diagnostic
            .at(origins.find(object, &|text| text.contains(excerpt.as_str())))
            .with_hint(format!("correct it, or {}", how_to_keep())),
        _ => diagnostic.at(object.origin().cloned()),
    }
}

fn how_to_keep() -> String {
    format!("keep the text by writing $${{...}} or by annotating the object with {OPT_OUT}: disabled")
}

fn left_as_written(object: &Object) -> Diagnostic {
    Diagnostic::new(format!("spec.postBuild has no variables, so ${{...}} in {} is left as written", object.id()))
        .at(object.origin().cloned())
        .with_hint("to apply defaults, set spec.postBuild.substituteStrategy to Always")
}
