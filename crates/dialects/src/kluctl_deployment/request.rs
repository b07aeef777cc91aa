//! What annotations ask of a KluctlDeployment.

use bowline_api::Spec as _;
use bowline_api::kluctl::{Command, DEPLOY_REQUESTED_AT, DeploymentSpec, Request};
use bowline_api::names::REQUESTED_AT;
use bowline_manifest::Object;
use serde_json::{Value, json};

use super::Group;

/// A request for these would need another fetch or another identity than the unit has.
const FIXED_FIELDS: [&str; 4] = ["source", "credentials", "serviceAccountName", "kubeConfig"];

/// A request that has not been answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked {
    pub command: Command,
    pub request: Request,
    /// The annotation's text, if it is one that goes when the request is taken up.
    pub annotation: Option<String>,
    /// Why the annotation is no request at all. It is answered at once, since the status cannot keep it as it was.
    pub fault: Option<String>,
}

impl Asked {
    /// The next request: one that was taken up and not finished, or else one in an annotation.
    pub fn next(resource: &Object) -> Option<Self> {
        if Group::of(&resource.id()) == Some(Group::Legacy) {
            return Self::next_of_legacy(resource);
        }
        let mut status = DeploymentSpec::decode_status(resource).unwrap_or_default();
        Command::ALL.into_iter().find_map(|command| {
            let annotated = resource.annotation(&command.annotation()).filter(|text| !text.is_empty());
            let unfinished = status.answer_to(command).take().filter(|answer| answer.end_time.is_none());
            let resumed = unfinished.map(|answer| Self::new(command, answer.request));
            annotated.map(|text| Self::parse(command, text)).or(resumed)
        })
    }

    fn next_of_legacy(resource: &Object) -> Option<Self> {
        let ways = [
            (Command::Deploy, DEPLOY_REQUESTED_AT, "lastHandledDeployAt"),
            (Command::Reconcile, REQUESTED_AT, "lastHandledReconcileAt"),
        ];
        ways.into_iter().filter(|_| resource.json()["spec"]["suspend"] != true).find_map(|(command, key, field)| {
            let value =
                resource.annotation(key).filter(|it| !it.is_empty() && resource.json()["status"][field] != *it)?;
            Some(Self::new(command, Request { request_value: value.to_owned(), overrides_patch: None }))
        })
    }

    fn new(command: Command, request: Request) -> Self {
        Self { command, request, annotation: None, fault: None }
    }

    fn parse(command: Command, text: &str) -> Self {
        let is_sound = |it: &Request| !it.request_value.is_empty() && it.overrides_patch.iter().all(Value::is_object);
        let parsed = serde_json::from_str(text).ok().filter(is_sound);
        let example = json!({"requestValue": "any new text"});
        let fault = || format!("the annotation {} must be JSON such as {example}", command.annotation());
        Self {
            command,
            fault: parsed.is_none().then(fault),
            request: parsed.unwrap_or_else(|| Request { request_value: text.to_owned(), overrides_patch: None }),
            annotation: Some(text.to_owned()),
        }
    }

    /// Tells this request from others.
    pub fn token(&self) -> String {
        format!("{} {}", self.command.name(), self.request.request_value)
    }

    /// The resource as the request wants it for once; `None` if that is as it is. The error refuses the request.
    pub fn overridden(&self, resource: &Object) -> Result<Option<Object>, String> {
        let Some(patch) = &self.request.overrides_patch else { return Ok(None) };
        if let Some(other) = patch.as_object().into_iter().flatten().map(|(key, _)| key).find(|key| *key != "spec") {
            return Err(format!("overridesPatch may change only spec, not {other}"));
        }
        let (before, mut after) = (resource.json(), resource.json().clone());
        json_patch::merge(&mut after, patch);
        if let Some(field) = FIXED_FIELDS.into_iter().find(|field| before["spec"][field] != after["spec"][field]) {
            return Err(format!("this release of Bowline does not implement spec.{field} in an overridesPatch"));
        }
        (*before != after).then(|| Object::new(after)).transpose().map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overridden(text: &str) -> Result<Option<Value>, String> {
        let resource = Object::new(json!({
            "apiVersion": "gitops.kluctl.io/v1beta1",
            "kind": "KluctlDeployment",
            "metadata": {"annotations": {"kluctl.io/request-diff": text}},
            "spec": {"args": {"a": 1, "b": 2}},
        }));
        let resource = resource.unwrap();
        let asked = Asked::next(&resource).unwrap();
        asked.fault.clone().map_or(Ok(()), Err)?;
        Ok(asked.overridden(&resource)?.map(|it| it.json()["spec"].clone()))
    }

    #[test]
    fn a_request_may_override_the_spec_but_not_its_source_or_identity() {
        let with = |patch: Value| overridden(&json!({"requestValue": "1", "overridesPatch": patch}).to_string());
        assert_eq!(with(json!({})), Ok(None));
        assert_eq!(with(json!({"spec": {"args": {"a": null}}})), Ok(Some(json!({"args": {"b": 2}}))));
        assert!(with(json!({"metadata": {"name": "b"}})).unwrap_err().contains("not metadata"));
        assert!(with(json!({"spec": {"serviceAccountName": "b"}})).unwrap_err().contains("spec.serviceAccountName"));
        for text in ["now", "{}", r#"{"requestValue": ""}"#, r#"{"requestValue": "1", "overridesPatch": 1}"#] {
            assert!(overridden(text).unwrap_err().contains("must be JSON such as"), "{text}");
        }
    }
}
