//! The generators and transformers that a kustomization's fields stand for, in the order in which they run.

use bowline_manifest::Position;

use crate::Result;
use crate::config::{Config, FieldSpec, Gvk, merge_specs};
use crate::generate::Kind;
use crate::helm;
use crate::load::{KustomizationFile, Scope};
use crate::model::Label;
use crate::origin::record_transformer;
use crate::set::ResourceSet;
use crate::state::Build;
use crate::transform::{self, Affix, Namespacing};

/// A kustomization at work on the objects gathered for it.
pub(crate) struct Turn<'t, 'b> {
    pub(crate) build: &'t mut Build<'b>,
    pub(crate) scope: &'t Scope<'t>,
    pub(crate) file: &'t KustomizationFile,
    pub(crate) set: &'t mut ResourceSet,
}

impl Turn<'_, '_> {
    /// The origin annotation of a built-in step, if origins are tracked.
    fn origin(&self, kind: &str) -> Option<String> {
        self.build.tracking.origins.then(|| self.scope.origin.join(&self.file.name).of_plugin(kind, None))
    }

    pub(crate) fn generate(&mut self) -> Result<()> {
        let spec = &self.file.spec;
        for (kind, name, generators) in [
            (Kind::ConfigMap, "ConfigMapGenerator", &spec.config_map_generator),
            (Kind::Secret, "SecretGenerator", &spec.secret_generator),
        ] {
            for generator in generators {
                self.generate_data(kind, generator, &spec.generator_options, self.origin(name))?;
            }
        }
        for chart in &spec.helm_charts {
            let (globals, namespace) =
                (spec.helm_globals.clone().unwrap_or_default(), self.build.helm_namespace.clone());
            self.inflate(chart, &globals, namespace, self.origin(helm::GENERATOR))
                .map_err(|error| error.at(chart.at.clone()))?;
        }
        self.run_generator_plugins()
    }

    pub(crate) fn transform(&mut self, config: &Config) -> Result<()> {
        let spec = &self.file.spec;
        if let Some(first) = spec.patches_strategic_merge.first() {
            self.step("PatchStrategicMergeTransformer", &first.at, |turn| {
                turn.merge_by_id(&spec.patches_strategic_merge)
            })?;
        }
        for patch in &spec.patches {
            self.step("PatchTransformer", &patch.at, |turn| turn.patch(patch))?;
        }
        if !spec.namespace.text.is_empty() {
            let namespacing = Namespacing::new(&spec.namespace, &config.namespace);
            self.step("NamespaceTransformer", &spec.namespace.at, |turn| turn.set_namespace(&namespacing))?;
        }
        for (name, affix, text, specs) in [
            ("PrefixTransformer", Affix::Prefix, &spec.name_prefix, &config.name_prefix),
            ("SuffixTransformer", Affix::Suffix, &spec.name_suffix, &config.name_suffix),
        ] {
            if !text.text.is_empty() {
                self.step(name, &text.at, |turn| transform::add_affix(turn.set, affix, &text.text, specs))?;
            }
        }
        for label in &spec.labels {
            self.step("LabelTransformer", &label.at, |turn| {
                turn.add_pairs(&label.pairs, &label_specs(label, config)?)
            })?;
        }
        if !spec.labels.is_empty() || !spec.common_labels.is_empty() {
            self.step("LabelTransformer", &None, |turn| turn.add_pairs(&spec.common_labels, &config.common_labels))?;
        }
        if !spec.common_annotations.is_empty() {
            self.step("AnnotationsTransformer", &None, |turn| {
                turn.add_pairs(&spec.common_annotations, &config.common_annotations)
            })?;
        }
        for patch in &spec.patches_json {
            self.step("PatchJson6902Transformer", &patch.at, |turn| turn.patch_json(patch))?;
        }
        for replica in &spec.replicas {
            self.step("ReplicaCountTransformer", &replica.at, |turn| {
                transform::set_replicas(turn.set, replica, &config.replicas)
            })?;
        }
        // The entries share one pass over the objects, but each is listed as a transformer.
        for (index, image) in spec.images.iter().enumerate() {
            let images = if index == 0 { &spec.images[..] } else { &[] };
            self.step("ImageTagTransformer", &image.at, |turn| {
                transform::set_images(turn.set, images, &config.images)
            })?;
        }
        if let Some(first) = spec.replacements.first() {
            self.step("ReplacementTransformer", &first.at, |turn| turn.replace(&spec.replacements))?;
        }
        self.run_transformer_plugins()
    }

    fn step(&mut self, kind: &str, at: &Option<Position>, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        run(self).map_err(|error| error.at(at.clone()))?;
        self.record(self.origin(kind))
    }

    /// Notes in the objects that a transformer with this origin has run.
    pub(crate) fn record(&mut self, origin: Option<String>) -> Result<()> {
        let edited = self.set.take_edited();
        let Some(origin) = origin else { return Ok(()) };
        let list_it = self.build.tracking.transformers;
        for slot in if list_it { self.set.find("", "", |_| true) } else { edited } {
            self.set.edit(slot, |resource| {
                record_transformer(resource, &origin, list_it);
                self.build.budget.add_bytes(if list_it { origin.len() } else { 0 })
            })?;
        }
        self.set.take_edited();
        Ok(())
    }
}

fn label_specs(label: &Label, config: &Config) -> Result<Vec<FieldSpec>> {
    let mut specs = label.fields.clone();
    merge_specs(&mut specs, &config.labels)?;
    if label.include_selectors {
        merge_specs(&mut specs, &config.common_labels)?;
        return Ok(specs);
    }
    if label.include_templates {
        merge_specs(&mut specs, &config.template_labels)?;
    }
    merge_specs(&mut specs, &[FieldSpec::new(Gvk::default(), "metadata/labels", true)])?;
    Ok(specs)
}
