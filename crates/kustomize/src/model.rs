//! The kustomization file.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::record::{Decoder, Located, Pairs, records};
use bowline_manifest::yaml::{Node, Text};

use crate::Result;
use crate::config::FieldSpec;
use crate::helm::{HelmChart, HelmGlobals, OldHelmChart};

records! {
    struct Kustomization {
        api_version: Located = "apiVersion",
        kind: Located = "kind",
        metadata: Metadata = "metadata",
        resources: Vec<Located> = "resources",
        bases: Vec<Located> = "bases",
        components: Vec<Located> = "components",
        namespace: Located = "namespace",
        name_prefix: Located = "namePrefix",
        name_suffix: Located = "nameSuffix",
        labels: Vec<Label> = "labels",
        common_labels: Pairs = "commonLabels",
        common_annotations: Pairs = "commonAnnotations",
        patches: Vec<Patch> = "patches",
        patches_strategic_merge: Vec<Located> = "patchesStrategicMerge",
        patches_json: Vec<Patch> = "patchesJson6902",
        images: Vec<Image> = "images",
        image_tags: Vec<Image> = "imageTags",
        replicas: Vec<Replica> = "replicas",
        replacements: Vec<Replacement> = "replacements",
        vars: Vec<Var> = "vars",
        config_map_generator: Vec<Generator> = "configMapGenerator",
        secret_generator: Vec<Generator> = "secretGenerator",
        generator_options: GeneratorOptions = "generatorOptions",
        generators: Vec<Located> = "generators",
        transformers: Vec<Located> = "transformers",
        validators: Vec<Located> = "validators",
        configurations: Vec<Located> = "configurations",
        crds: Vec<Located> = "crds",
        openapi: Pairs = "openapi",
        sort_options: Option<SortOptions> = "sortOptions",
        build_metadata: Vec<Text> = "buildMetadata",
        helm_charts: Vec<HelmChart> = "helmCharts",
        helm_generators: Vec<OldHelmChart> = "helmChartInflationGenerator",
        helm_globals: Option<HelmGlobals> = "helmGlobals",
    }

    struct Metadata {
        name: Text = "name",
        namespace: Text = "namespace",
        labels: Pairs = "labels",
        annotations: Pairs = "annotations",
    }

    struct Label {
        pairs: Pairs = "pairs",
        include_selectors: bool = "includeSelectors",
        include_templates: bool = "includeTemplates",
        fields: Vec<FieldSpec> = "fields",
    }

    struct Patch {
        path: Located = "path",
        patch: Located = "patch",
        target: Option<Selector> = "target",
        options: PatchOptions = "options",
    }

    struct PatchOptions {
        allow_name_change: bool = "allowNameChange",
        allow_kind_change: bool = "allowKindChange",
    }

    struct Selector {
        group: Text = "group",
        version: Text = "version",
        kind: Text = "kind",
        name: Text = "name",
        namespace: Text = "namespace",
        labels: Text = "labelSelector",
        annotations: Text = "annotationSelector",
    }

    struct Image {
        name: Text = "name",
        new_name: Text = "newName",
        new_tag: Text = "newTag",
        tag_suffix: Text = "tagSuffix",
        digest: Text = "digest",
    }

    struct Replica {
        name: Text = "name",
        count: i64 = "count",
    }

    struct Replacement {
        path: Located = "path",
        source: Option<Source> = "source",
        source_value: Option<Text> = "sourceValue",
        targets: Option<Vec<Target>> = "targets",
    }

    struct Source {
        group: Text = "group",
        version: Text = "version",
        kind: Text = "kind",
        name: Text = "name",
        namespace: Text = "namespace",
        field_path: Text = "fieldPath",
        options: FieldOptions = "options",
    }

    struct Target {
        select: Option<Selector> = "select",
        reject: Vec<Selector> = "reject",
        field_paths: Vec<Text> = "fieldPaths",
        options: FieldOptions = "options",
    }

    struct FieldOptions {
        delimiter: Text = "delimiter",
        index: i64 = "index",
        create: bool = "create",
        encoding: Text = "encoding",
    }

    struct Var {
        name: Text = "name",
        object: VarObject = "objref",
        field: VarField = "fieldref",
    }

    struct VarObject {
        api_version: Text = "apiVersion",
        group: Text = "group",
        version: Text = "version",
        kind: Text = "kind",
        name: Text = "name",
        namespace: Text = "namespace",
    }

    struct VarField {
        path: Text = "fieldPath",
    }

    struct Generator {
        name: Text = "name",
        namespace: Text = "namespace",
        behavior: Text = "behavior",
        literals: Vec<Located> = "literals",
        files: Vec<Located> = "files",
        envs: Vec<Located> = "envs",
        env: Located = "env",
        options: GeneratorOptions = "options",
        secret_type: Option<Text> = "type",
    }

    struct GeneratorOptions {
        labels: Pairs = "labels",
        annotations: Pairs = "annotations",
        disable_hash: bool = "disableNameSuffixHash",
        immutable: bool = "immutable",
    }

    struct SortOptions {
        order: Text = "order",
        legacy: Option<LegacyOrder> = "legacySortOptions",
    }

    struct LegacyOrder {
        first: Vec<Text> = "orderFirst",
        last: Vec<Text> = "orderLast",
    }
}

const DEPRECATED: [(&str, &str); 7] = [
    ("bases", "resources"),
    ("commonLabels", "labels"),
    ("helmChartInflationGenerator", "helmCharts"),
    ("imageTags", "images"),
    ("patchesJson6902", "patches"),
    ("patchesStrategicMerge", "patches"),
    ("vars", "replacements"),
];

impl Kustomization {
    /// Decodes and checks a document, and moves what the old fields hold into those that replaced them.
    pub(crate) fn read(document: &Node, decoder: &Decoder, deprecations: &mut Vec<Diagnostic>) -> Result<Self> {
        let mut this: Self = decoder.decode(document, "the kustomization")?;
        for field in document.fields().iter().filter(|field| !field.value.is_null()) {
            if let Some((old, new)) = DEPRECATED.iter().find(|(old, _)| field.key.eq_ignore_ascii_case(old)) {
                let notice = Diagnostic::new(format!("{old} is deprecated")).with_hint(format!("use {new}"));
                deprecations.push(notice.at(decoder.position(field.line)));
            }
        }
        this.resources.append(&mut this.bases);
        this.images.append(&mut this.image_tags);
        for generator in this.config_map_generator.iter_mut().chain(&mut this.secret_generator) {
            generator.envs.extend(Some(generator.env.clone()).filter(|env| !env.text.is_empty()));
        }
        this.check_type()?;
        if let Some(old) = this.helm_generators.iter().rfind(|old| !old.chart_home.is_empty()) {
            this.helm_globals.get_or_insert(HelmGlobals { chart_home: old.chart_home.clone(), ..Default::default() });
        }
        this.helm_charts.extend(this.helm_generators.drain(..).map(OldHelmChart::convert));
        Ok(this)
    }

    pub(crate) fn is_component(&self) -> bool {
        self.kind.text == "Component"
    }

    fn check_type(&self) -> Result<()> {
        let (kind, version) = match self.kind.text.as_str() {
            "" | "Kustomization" => ("Kustomization", "kustomize.config.k8s.io/v1beta1"),
            "Component" => ("Component", "kustomize.config.k8s.io/v1alpha1"),
            other => {
                let message = format!("kind is {other}, not Kustomization or Component");
                return Err(Diagnostic::new(message).at(self.kind.at.clone()));
            }
        };
        if !self.api_version.text.is_empty() && self.api_version.text != version {
            let message = format!("the apiVersion of a {kind} is {version}, not {}", self.api_version.text);
            return Err(Diagnostic::new(message).at(self.api_version.at.clone()));
        }
        Ok(())
    }
}

/// Whether a document says nothing but its type. An empty list counts as something.
pub(crate) fn is_blank(document: &Node) -> bool {
    document.fields().iter().all(|field| {
        let is_type = field.key.eq_ignore_ascii_case("kind") || field.key.eq_ignore_ascii_case("apiVersion");
        is_type || field.value.is_null() || (field.value.is_scalar() && field.value.text().is_empty())
    })
}
