//! `Config` documents: the rules by which kapp treats objects.

mod defaults;
mod matcher;
pub(super) mod path;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use bowline_manifest::{Diagnostic, Digest, Object, yaml};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub(super) use self::matcher::Matchers;
use self::path::Path;
use super::names::problem;

pub(super) const API_VERSION: &str = "kapp.k14s.io/v1alpha1";
const CONFIG_LABEL: &str = "kapp.k14s.io/config";
/// The release of kapp whose configuration is understood.
const KAPP_VERSION: [u64; 3] = [0, 63, 2];

/// The built-in rules, followed by those of the app's documents.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Config {
    minimum_required_version: String,
    pub(super) rebase_rules: Vec<RebaseRule>,
    pub(super) wait_rules: Vec<WaitRule>,
    pub(super) ownership_label_rules: Vec<FieldRule>,
    pub(super) label_scoping_rules: Vec<FieldRule>,
    pub(super) template_rules: Vec<TemplateRule>,
    pub(super) diff_mask_rules: Vec<FieldRule>,
    pub(super) additional_labels: BTreeMap<String, String>,
    /// kapp leaves these fields out of what it sends, too.
    #[serde(rename = "diffAgainstExistingFieldExclusionRules")]
    pub(super) exclusion_rules: Vec<FieldRule>,
    pub(super) change_group_bindings: Vec<GroupBinding>,
    pub(super) change_rule_bindings: Vec<RuleBinding>,
    /// Field ownership does the work of the last applied copy.
    #[serde(rename = "diffAgainstLastAppliedFieldExclusionRules")]
    _last_applied: IgnoredAny,
    /// They configure the checks of `--preflight`, which is refused.
    #[serde(rename = "preflightRules")]
    _preflight: IgnoredAny,
    /// Of each document.
    #[serde(skip)]
    digests: Vec<Digest>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct FieldRule {
    #[serde(default)]
    pub(super) resource_matchers: Matchers,
    pub(super) path: Path,
    /// For a label scoping rule: `--default-label-scoping-rules=false` turns it off.
    #[serde(default)]
    pub(super) is_default: bool,
    /// For a reference: its field that has the name.
    pub(super) name_key: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "RebaseFields")]
pub(super) struct RebaseRule {
    pub(super) matchers: Matchers,
    pub(super) edit: Edit,
}

#[derive(Debug)]
pub(super) enum Edit {
    /// From the first source that has the field.
    Copy(Vec<Path>, Vec<Source>),
    Remove(Vec<Path>),
    Overlay(String),
    /// OpenShift adds a pull secret to each ServiceAccount's list.
    KeepGeneratedPullSecrets,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Source {
    New,
    Existing,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct RebaseFields {
    resource_matchers: Matchers,
    path: Path,
    paths: Vec<Path>,
    r#type: String,
    sources: Vec<Source>,
    ytt: Option<OverlayContract>,
}

#[derive(Deserialize)]
enum OverlayContract {
    #[serde(rename = "overlayContractV1")]
    V1 {
        #[serde(rename = "overlay.yml")]
        overlay: String,
    },
}

impl TryFrom<RebaseFields> for RebaseRule {
    type Error = &'static str;

    fn try_from(fields: RebaseFields) -> Result<Self, &'static str> {
        let paths = match (fields.path.is_empty(), fields.paths.is_empty()) {
            (true, _) => fields.paths,
            (false, true) => vec![fields.path],
            (false, false) => return Err("it has both path and paths"),
        };
        let edit = match (fields.ytt, fields.r#type.as_str(), paths.is_empty()) {
            (Some(OverlayContract::V1 { overlay }), "", true) if fields.sources.is_empty() => Edit::Overlay(overlay),
            (Some(_), ..) => return Err("beside ytt it can only have resourceMatchers"),
            (None, _, true) => return Err("it has none of path, paths and ytt"),
            (None, "copy", _) => Edit::Copy(paths, fields.sources),
            (None, "remove", _) => Edit::Remove(paths),
            (None, ..) => return Err("its type must be copy or remove"),
        };
        Ok(Self { matchers: fields.resource_matchers, edit })
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct WaitRule {
    pub(super) resource_matchers: Matchers,
    pub(super) supports_observed_generation: bool,
    pub(super) condition_matchers: Vec<ConditionMatcher>,
    pub(super) ytt: Option<FunctionContract>,
}

#[derive(Debug, Deserialize)]
pub(super) enum FunctionContract {
    #[serde(rename = "funcContractV1")]
    V1 {
        #[serde(rename = "resource.star")]
        module: String,
    },
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ConditionMatcher {
    pub(super) r#type: String,
    pub(super) status: String,
    pub(super) failure: bool,
    pub(super) success: bool,
    pub(super) supports_observed_generation: bool,
    pub(super) unblock_changes: bool,
}

/// Where other objects refer to a versioned one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TemplateRule {
    pub(super) resource_matchers: Matchers,
    pub(super) affected_resources: Affected,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Affected {
    pub(super) object_references: Vec<FieldRule>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct GroupBinding {
    pub(super) name: String,
    #[serde(default)]
    pub(super) resource_matchers: Matchers,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct RuleBinding {
    pub(super) rules: Vec<String>,
    pub(super) ignore_if_cyclical: bool,
    pub(super) resource_matchers: Matchers,
    #[serde(skip)]
    pub(super) is_built_in: bool,
}

impl Config {
    /// Shared, since the rules take more memory than all else that a small app keeps.
    pub(super) fn built_in() -> Arc<Self> {
        static RULES: LazyLock<Arc<Config>> = LazyLock::new(|| Arc::new(defaults::config()));
        RULES.clone()
    }

    /// Tells the configuration from the objects to deploy. A ConfigMap that holds configuration is both.
    pub(super) fn split(documents: &[Object]) -> Result<(Arc<Self>, Vec<&Object>), Diagnostic> {
        let (mut own, mut objects) = (None, Vec::new());
        let mut add = |json| own.get_or_insert_with(defaults::config).add(json);
        for document in documents {
            if document.api_version() == API_VERSION {
                let refuse = |cause| Diagnostic::new(format!("kapp's Config: {cause}")).at(document.origin().cloned());
                add(document.json().clone()).map_err(refuse)?;
                continue;
            }
            if document.label(CONFIG_LABEL).is_some() {
                let refuse = |cause| problem(document, format!("as it is labelled {CONFIG_LABEL}: {cause}"));
                embedded(document).and_then(&mut add).map_err(refuse)?;
            }
            objects.push(document);
        }
        Ok((own.map_or_else(Self::built_in, Arc::new), objects))
    }

    pub(super) fn digest(&self) -> Digest {
        Digest::of_parts(&self.digests)
    }

    fn add(&mut self, mut json: Value) -> Result<(), String> {
        self.digests.push(Digest::of_json(&json));
        if json["apiVersion"] != API_VERSION || json["kind"] != "Config" {
            return Err(format!("the document must be a Config of {API_VERSION}, and its kind is {}", json["kind"]));
        }
        ["apiVersion", "kind", "metadata"].into_iter().for_each(|field| json[field] = Value::Null);
        drop_nulls(&mut json);
        let more: Self = serde_path_to_error::deserialize(json).map_err(|error| error.to_string())?;
        check_version(&more.minimum_required_version)?;
        self.rebase_rules.extend(more.rebase_rules);
        self.wait_rules.extend(more.wait_rules);
        self.ownership_label_rules.extend(more.ownership_label_rules);
        self.label_scoping_rules.extend(more.label_scoping_rules);
        self.template_rules.extend(more.template_rules);
        self.diff_mask_rules.extend(more.diff_mask_rules);
        self.additional_labels.extend(more.additional_labels);
        self.exclusion_rules.extend(more.exclusion_rules);
        self.change_group_bindings.extend(more.change_group_bindings);
        self.change_rule_bindings.extend(more.change_rule_bindings);
        Ok(())
    }
}

/// The rules that are for this object.
pub(super) fn matching<'a>(rules: &'a [FieldRule], object: &'a Object) -> impl Iterator<Item = &'a FieldRule> {
    rules.iter().filter(|rule| rule.resource_matchers.matches(object))
}

fn embedded(holder: &Object) -> Result<Value, String> {
    let text = holder.json()["data"]["config.yml"].as_str().filter(|_| holder.id().is("", "ConfigMap"));
    let text = text.ok_or("it must be a ConfigMap with the key config.yml")?;
    let documents = yaml::parse_json("config.yml", text.as_bytes()).map_err(|error| error.to_string())?;
    documents.into_iter().next().map(|(json, _)| json).ok_or_else(|| "config.yml is empty".into())
}

/// Templates write null for a list that came out empty.
fn drop_nulls(json: &mut Value) {
    match json {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn check_version(minimum: &str) -> Result<(), String> {
    if minimum.is_empty() {
        return Ok(());
    }
    let numbers = minimum.split(['-', '+']).next().unwrap_or_default().split('.').map(str::parse);
    let numbers: Vec<u64> = (numbers.collect::<Result<_, _>>())
        .map_err(|_| format!("minimumRequiredVersion: {minimum:?} is not a version such as 0.50.0"))?;
    if numbers.as_slice() > KAPP_VERSION.as_slice() {
        let own = KAPP_VERSION.map(|number| number.to_string()).join(".");
        return Err(format!("minimumRequiredVersion is {minimum}, and this release of Bowline stands for kapp {own}"));
    }
    Ok(())
}
