//! The fields of `deployment.yaml` and `.kluctl-library.yaml`.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::{Decode, Decoder, Pairs, records};

use super::vars::Unrendered;
use crate::args::Declaration;
use crate::repository::GitProject;
use crate::{Args, ConflictAction, ConflictRule, FieldRule, JsonPath, ObjectRef, Result, document};

records! {
    struct Library {
        args: Vec<Declaration> = "args",
    }

    struct ProjectConfig {
        vars: Vec<Unrendered> = "vars",
        when: String = "when",
        deployments: Vec<ItemConfig> = "deployments",
        common_labels: Pairs = "commonLabels",
        common_annotations: Pairs = "commonAnnotations",
        override_namespace: Option<String> = "overrideNamespace",
        tags: Vec<String> = "tags",
        ignore_for_diff: Vec<FieldRule> = "ignoreForDiff",
        conflict_resolution: Vec<ConflictRule> = "conflictResolution",
    }

    struct ItemConfig {
        path: Option<String> = "path",
        include: Option<String> = "include",
        git: Option<GitProject> = "git",
        oci: Option<OciProject> = "oci",
        delete_objects: Vec<ObjectRef> = "deleteObjects",
        tags: Vec<String> = "tags",
        barrier: bool = "barrier",
        message: Option<String> = "message",
        recursive: bool = "recursive",
        wait_readiness: bool = "waitReadiness",
        wait_objects: Vec<ObjectRef> = "waitReadinessObjects",
        args: Args = "args",
        pass_vars: bool = "passVars",
        vars: Vec<Unrendered> = "vars",
        skip_delete_if_tags: bool = "skipDeleteIfTags",
        only_render: bool = "onlyRender",
        always_deploy: bool = "alwaysDeploy",
        when: String = "when",
    }

    struct OciProject {
        url: String = "url",
        reference: OciRef = "ref",
        directory: String = "subDir",
    }

    struct OciRef {
        tag: Option<String> = "tag",
        digest: Option<String> = "digest",
    }

    struct RefFields {
        group: Option<String> = "group",
        kind: Option<String> = "kind",
        name: String = "name",
        namespace: String = "namespace",
    }

    struct RuleFields {
        paths: OneOrMore = "fieldPath",
        patterns: OneOrMore = "fieldPathRegex",
        managers: OneOrMore = "manager",
        group: Option<String> = "group",
        kind: Option<String> = "kind",
        name: Option<String> = "name",
        namespace: Option<String> = "namespace",
        action: String = "action",
    }
}

impl ItemConfig {
    pub(super) fn is_include(&self) -> bool {
        self.include.is_some() || self.git.is_some() || self.oci.is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        let kinds = [self.path.is_some(), self.include.is_some(), self.git.is_some(), self.oci.is_some()];
        let rules = [
            (
                kinds.iter().filter(|given| **given).count() > 1,
                "an item may have only one of path, include, git and oci",
            ),
            (self.recursive && self.path.is_none(), "recursive needs path"),
            (self.wait_readiness && self.path.is_none(), "waitReadiness needs path"),
            (!self.args.is_empty() && !self.is_include(), "args needs include, git or oci"),
            (self.pass_vars && !self.is_include(), "passVars needs include, git or oci"),
        ];
        match rules.into_iter().find(|(is_broken, _)| *is_broken) {
            Some((_, message)) => Err(Diagnostic::new(message).at(self.at.clone())),
            None => Ok(()),
        }
    }

    /// Without any of its own, an item has the last name of its path as a tag.
    pub(super) fn tags(&self) -> Vec<String> {
        let path = self.path.as_ref().or(self.include.as_ref()).filter(|_| self.tags.is_empty());
        let name = path.and_then(|path| path.trim_end_matches('/').rsplit('/').next());
        self.tags.iter().cloned().chain(name.filter(|name| !["", ".", ".."].contains(name)).map(String::from)).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OneOrMore(Vec<String>);

impl Decode for OneOrMore {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        if node.is_scalar() { decoder.decode(node, field).map(|one| vec![one]) } else { decoder.decode(node, field) }
            .map(Self)
    }
}

impl Decode for ObjectRef {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let RefFields { at, group, kind, name, namespace } = decoder.decode(node, field)?;
        document::require(&name, "name", &at)?;
        if group.is_none() && kind.is_none() {
            return Err(Diagnostic::new(format!("an entry of {field} needs a group or a kind")).at(at));
        }
        Ok(Self { group, kind, namespace, name })
    }
}

impl RuleFields {
    fn fields(&self) -> Result<FieldRule> {
        let Self { group, kind, name, namespace, .. } = self.clone();
        let field_paths = self.paths.0.iter().map(|path| JsonPath::parse(path)).collect::<Result<_>>()?;
        let field_path_regexes =
            self.patterns.0.iter().map(|pattern| document::regex(pattern)).collect::<Result<_>>()?;
        Ok(FieldRule { field_paths, field_path_regexes, group, kind, namespace, name })
    }

    fn names_no_field(&self) -> bool {
        self.paths.0.is_empty() && self.patterns.0.is_empty()
    }
}

impl Decode for FieldRule {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let rule: RuleFields = decoder.decode(node, field)?;
        let fields = if rule.names_no_field() {
            Err(Diagnostic::new(format!("an entry of {field} needs fieldPath or fieldPathRegex")))
        } else if !rule.managers.0.is_empty() || !rule.action.is_empty() {
            Err(Diagnostic::new(format!("manager and action belong in conflictResolution, not in {field}")))
        } else {
            rule.fields()
        };
        fields.map_err(|error| error.at(rule.at))
    }
}

impl Decode for ConflictRule {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let rule: RuleFields = decoder.decode(node, field)?;
        let convert = || {
            if rule.names_no_field() && rule.managers.0.is_empty() {
                return Err(Diagnostic::new(format!("an entry of {field} needs fieldPath, fieldPathRegex or manager")));
            }
            let action = match rule.action.as_str() {
                "ignore" => ConflictAction::Ignore,
                "force-apply" => ConflictAction::ForceApply,
                other => return Err(Diagnostic::new(format!("the action is {other:?}, not ignore or force-apply"))),
            };
            let managers = rule.managers.0.iter().map(|pattern| document::regex(pattern)).collect::<Result<_>>()?;
            Ok(Self { fields: rule.fields()?, managers, action })
        };
        convert().map_err(|error| error.at(rule.at.clone()))
    }
}
