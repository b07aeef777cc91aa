//! `generators`, `transformers` and `validators`: built-in steps configured by objects with `apiVersion: builtin`.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::{Decode, Decoder, Located, Pairs, Strictness, records};
use bowline_manifest::yaml::{Node, Text};
use serde_json::json;

use crate::Result;
use crate::accumulate::Accumulator;
use crate::config::FieldSpec;
use crate::generate::{self, Kind};
use crate::helm;
use crate::load::Content;
use crate::model::{Generator, GeneratorOptions, Image, Patch, Replacement, Replica};
use crate::origin::{ORIGIN, Origin};
use crate::resource::Resource;
use crate::steps::Turn;
use crate::transform::{self, Affix, Namespacing, Subjects, ValueAdd};

records! {
    /// The fields of the transformers that have no counterpart in a kustomization.
    struct Settings {
        specs: Option<Vec<FieldSpec>> = "fieldSpecs",
        labels: Pairs = "labels",
        annotations: Pairs = "annotations",
        prefix: Text = "prefix",
        suffix: Text = "suffix",
        image: Image = "imageTag",
        replica: Replica = "replica",
        replacements: Vec<Replacement> = "replacements",
        paths: Vec<Located> = "paths",
        patches: Located = "patches",
        json_op: Located = "jsonOp",
        unset_only: bool = "unsetOnly",
        subjects: Text = "setRoleBindingSubjects",
    }

    struct IamPolicy {
        cloud: Text = "cloud",
        account: IamAccount = "serviceAccount",
        service: IamAccount = "kubernetesService",
    }

    struct IamAccount {
        name: Text = "name",
        namespace: Text = "namespace",
        project: Text = "projectId",
    }
}

fn decode<T: Decode>(config: &Resource) -> Result<T> {
    Decoder::new(config.position.file.clone(), Strictness::Lenient).decode(&config.node, &config.id.gvk.kind)
}

fn origin_of(config: &Resource) -> Option<String> {
    Some(Origin::of(config)?.of_plugin(&config.id.gvk.kind, Some(&config.id)))
}

fn unknown(config: &Resource, role: &str) -> Diagnostic {
    Diagnostic::new(format!("{} is not a built-in {role}", config.id.gvk.kind))
}

impl Turn<'_, '_> {
    /// The configurations that the entries hold or name. Those written in place come first.
    fn configurations(&mut self, entries: &[Located]) -> Result<Vec<Resource>> {
        let mut gathered = Accumulator::new(self.build);
        let (inline, paths): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| transform::is_inline(&entry.text));
        for entry in inline {
            for mut config in Content::inline(entry, &entry.text).objects(self.build)? {
                config.node.detach();
                if self.build.tracking.origins {
                    config.annotate(ORIGIN, Node::string(self.scope.origin.join(&self.file.name).of_file()));
                }
                gathered.set.push(config).map_err(|error| error.at(entry.at.clone()))?;
            }
        }
        paths.iter().try_for_each(|entry| self.scope.survey_entry(self.build, entry))?;
        paths.into_iter().try_for_each(|entry| gathered.include(self.build, self.scope, entry))?;
        let configs: Vec<Resource> = gathered.set.into_resources().collect();
        for config in &configs {
            if config.node.text_of("apiVersion") != "builtin" {
                let message = format!("{} is an exec, container or Go plugin, and those are not supported", config.id);
                let error = Diagnostic::new(message).with_hint("commit the plugin's output, or use a built-in one");
                return Err(error.at(config.position.clone()));
            }
            config.node.to_json().map_err(|error| config.json_error(error))?;
        }
        Ok(configs)
    }

    pub(crate) fn run_generator_plugins(&mut self) -> Result<()> {
        for config in self.configurations(&self.file.spec.generators)? {
            self.run_generator(&config).map_err(|error| error.at(config.position.clone()))?;
        }
        Ok(())
    }

    fn run_generator(&mut self, config: &Resource) -> Result<()> {
        let kind = match config.id.gvk.kind.as_str() {
            "ConfigMapGenerator" => Kind::ConfigMap,
            "SecretGenerator" => Kind::Secret,
            "IAMPolicyGenerator" => {
                let account =
                    Resource::new(iam_account(&decode(config)?)?, config.position.clone(), &self.build.schemas);
                return self.absorb(account, "", origin_of(config));
            }
            helm::GENERATOR => return self.inflate(&decode(config)?, &decode(config)?, None, origin_of(config)),
            _ => return Err(unknown(config, "generator")),
        };
        let mut generator: Generator = decode(config)?;
        for (field, fallback) in
            [(&mut generator.name, &config.id.name), (&mut generator.namespace, &config.id.namespace)]
        {
            if field.is_empty() {
                field.clone_from(fallback);
            }
        }
        generator.at = Some(config.position.clone());
        self.generate_data(kind, &generator, &GeneratorOptions::default(), origin_of(config))
    }

    pub(crate) fn run_transformer_plugins(&mut self) -> Result<()> {
        for config in self.configurations(&self.file.spec.transformers)? {
            self.run_transformer(&config).map_err(|error| error.at(config.position.clone()))?;
            self.record(origin_of(&config))?;
        }
        for config in self.configurations(&self.file.spec.validators)? {
            let before: Vec<Node> = self.set.iter().map(|(_, resource)| resource.node.clone()).collect();
            self.run_transformer(&config).map_err(|error| error.at(config.position.clone()))?;
            let unvalidated = self.set.iter().map(|(_, resource)| {
                let mut resource = resource.clone();
                let mut labels = resource.pairs("labels");
                if labels.remove("validated-by").is_some() {
                    resource.set_pairs("labels", labels);
                }
                resource.node.to_json()
            });
            if !unvalidated.eq(before.iter().map(Node::to_json)) {
                let error = Diagnostic::new(format!("the validator {} changes the objects", config.id));
                return Err(error.with_hint("list it under transformers").at(config.position));
            }
        }
        Ok(())
    }

    fn run_transformer(&mut self, config: &Resource) -> Result<()> {
        let settings: Settings = decode(config)?;
        let specs = settings.specs.as_deref().unwrap_or_default();
        match config.id.gvk.kind.as_str() {
            "AnnotationsTransformer" => self.add_pairs(&settings.annotations, specs),
            "LabelTransformer" => self.add_pairs(&settings.labels, specs),
            "HashTransformer" => generate::add_hashes(self.set),
            "ImageTagTransformer" => transform::set_images(self.set, &[settings.image], specs),
            "ReplicaCountTransformer" => transform::set_replicas(self.set, &settings.replica, specs),
            "ReplacementTransformer" => self.replace(&settings.replacements),
            "ValueAddTransformer" => self.add_value(decode::<ValueAdd>(config)?),
            "PatchTransformer" => self.patch(&decode(config)?),
            "PatchJson6902Transformer" => self.patch_json(&Patch { patch: settings.json_op, ..decode(config)? }),
            "PatchStrategicMergeTransformer" => {
                let inline = Some(settings.patches).filter(|patches| !patches.text.is_empty());
                self.merge_by_id(&settings.paths.into_iter().chain(inline).collect::<Vec<_>>())
            }
            "NamespaceTransformer" => {
                let namespace =
                    Located { text: config.id.namespace.clone(), at: Some(config.position.clone()), is_block: false };
                let subjects = Subjects::parse(&settings.subjects)?;
                self.set_namespace(&Namespacing {
                    namespace: &namespace,
                    specs,
                    unset_only: settings.unset_only,
                    subjects,
                })
            }
            kind @ ("PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer") => {
                if settings.specs.is_none() {
                    return Err(Diagnostic::new(format!("a {kind} needs fieldSpecs"))
                        .with_hint("add one with path: metadata/name"));
                }
                [("Prefix", Affix::Prefix, &settings.prefix), ("Suffix", Affix::Suffix, &settings.suffix)]
                    .into_iter()
                    .filter(|(word, ..)| kind.contains(word))
                    .try_for_each(|(_, affix, text)| transform::add_affix(self.set, affix, text, specs))
            }
            _ => Err(unknown(config, "transformer")),
        }
    }
}

fn iam_account(policy: &IamPolicy) -> Result<Node> {
    if policy.cloud != "gke" {
        return Err(Diagnostic::new(format!("IAMPolicyGenerator knows the cloud gke, not {:?}", policy.cloud)));
    }
    let address = format!("{}@{}.iam.gserviceaccount.com", policy.account.name, policy.account.project);
    let mut metadata =
        json!({"name": policy.service.name.as_str(), "annotations": {"iam.gke.io/gcp-service-account": address}});
    if !policy.service.namespace.is_empty() {
        metadata["namespace"] = policy.service.namespace.as_str().into();
    }
    Ok(Node::from_json(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})))
}
