//! `.Chart`, `.Release` and `.Capabilities`, with the Go types that templates can observe.

use bowline_gotemplate::{ANY_MAP, Element, Error, Field, List, Map, Method, Param, Record, STRING_MAP, Type, Value};

use crate::values::shared::{at_path, from_object, map_at_path};
use crate::{Action, Capabilities, Dependency, Maintainer, Metadata, Options};

const HELM_VERSION: &str = "v4.2.0";
const KUBE_CLIENT_VERSION: &str = "v1.36";

pub(super) static VALUES: Type = Type {
    element: Element::Any,
    methods: &[
        Method { name: "AsMap", params: &[], call: |_, this, _| Ok(entries(this).with_type(&ANY_MAP).into()) },
        Method {
            name: "YAML",
            params: &[],
            call: |engine, this, _| super::formats::yaml_document(engine, this)?.map(Value::from).map_err(Error::new),
        },
        Method {
            name: "Table",
            params: &[Param::String],
            call: |_, this, args| match map_at_path(&entries(this), &args.string(0).to_str()) {
                Some(table) => Ok(table.with_type(&VALUES).into()),
                None => Err(Error::new(format!("{:?} is not a table", args.string(0).to_str()))),
            },
        },
        Method {
            name: "PathValue",
            params: &[Param::String],
            call: |_, this, args| {
                let path = args.string(0).to_str();
                let value = at_path(&entries(this), &path).filter(|value| value.as_map().is_none());
                value.ok_or_else(|| Error::new(format!("{path:?} is not a value")))
            },
        },
    ],
    ..Type::named("common.Values")
};

static CAPABILITIES: Type = Type {
    fields: &[
        Field::new("KubeVersion", "KubeVersion"),
        Field::new("APIVersions", "APIVersions"),
        Field::new("HelmVersion", "HelmVersion"),
    ],
    ..Type::named("*common.Capabilities")
};

static KUBE_VERSION: Type = Type {
    fields: &[
        Field::new("Version", "Version"),
        Field::new("normalizedVersion", "normalizedVersion"),
        Field::new("Major", "Major"),
        Field::new("Minor", "Minor"),
    ],
    methods: &[
        Method { name: "GitVersion", params: &[], call: |_, this, _| Ok(field(this, "Version")) },
        Method { name: "String", params: &[], call: |_, this, _| Ok(field(this, "normalizedVersion")) },
    ],
    ..Type::named("common.KubeVersion")
};

static VERSION_SET: Type = Type {
    element: Element::String,
    methods: &[Method {
        name: "Has",
        params: &[Param::String],
        call: |_, this, args| {
            let has = |versions: &List| versions.iter().any(|version| version.as_str() == Some(args.string(0)));
            Ok(this.as_list().is_some_and(has).into())
        },
    }],
    ..Type::named("common.VersionSet")
};

static BUILD_INFO: Type = Type {
    fields: &[
        Field::optional("Version", "version"),
        Field::optional("GitCommit", "git_commit"),
        Field::optional("GitTreeState", "git_tree_state"),
        Field::optional("GoVersion", "go_version"),
        Field::new("KubeClientVersion", "kube_client_version"),
    ],
    ..Type::named("version.BuildInfo")
};

pub(super) fn entries(receiver: &Value) -> Map {
    receiver.as_map().cloned().unwrap_or_default()
}

fn field(receiver: &Value, name: &str) -> Value {
    match receiver {
        Value::Record(record) => record.get(name).cloned().unwrap_or(Value::Nil),
        _ => Value::Nil,
    }
}

pub(super) fn map<const N: usize>(entries: [(&str, Value); N]) -> Map {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn text(text: &str) -> Value {
    text.into()
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect::<List>().into()
}

pub(super) fn release(options: &Options) -> Value {
    map([
        ("Name", text(&options.release_name)),
        ("Namespace", text(&options.namespace)),
        ("IsInstall", (options.action == Action::Install).into()),
        ("IsUpgrade", (options.action == Action::Upgrade).into()),
        ("Revision", Value::Int(options.revision.into())),
        ("Service", text("Helm")),
    ])
    .into()
}

pub(super) fn capabilities(Capabilities { kube_version, api_versions }: &Capabilities) -> Value {
    let mut version = vec![text(&kube_version.full), kube_version.plain().into()];
    version.extend(kube_version.numbers.iter().take(2).map(|number| Value::from(number.to_string())));
    let fields = vec![
        Record::new(&KUBE_VERSION, version).into(),
        List::typed(&VERSION_SET, api_versions.iter().map(|version| text(version)).collect()).into(),
        Record::new(&BUILD_INFO, [HELM_VERSION, "", "", "", KUBE_CLIENT_VERSION].map(text).into()).into(),
    ];
    Record::new(&CAPABILITIES, fields).into()
}

pub(super) fn chart(metadata: &Metadata, is_root: bool) -> Value {
    let annotations = if metadata.annotations.is_empty() {
        Map::nil(&STRING_MAP)
    } else {
        let entries = metadata.annotations.iter().map(|(key, value)| (key.as_str().into(), text(value)));
        entries.collect::<Map>().with_type(&STRING_MAP)
    };
    let maintainer = |Maintainer { name, email, url }: &Maintainer| {
        map([("Name", text(name)), ("Email", text(email)), ("URL", text(url))]).into()
    };
    map([
        ("Name", text(&metadata.name)),
        ("Home", text(&metadata.home)),
        ("Sources", list(&metadata.sources, |source| text(source))),
        ("Version", text(&metadata.version)),
        ("Description", text(&metadata.description)),
        ("Keywords", list(&metadata.keywords, |keyword| text(keyword))),
        ("Maintainers", list(&metadata.maintainers, maintainer)),
        ("Icon", text(&metadata.icon)),
        ("APIVersion", text(&metadata.api_version)),
        ("Condition", text(&metadata.condition)),
        ("Tags", text(&metadata.tags)),
        ("AppVersion", text(&metadata.app_version)),
        ("Deprecated", metadata.deprecated.into()),
        ("Annotations", annotations.into()),
        ("KubeVersion", text(&metadata.kube_version)),
        ("Dependencies", list(&metadata.dependencies, dependency)),
        ("Type", text(&metadata.chart_type)),
        ("IsRoot", is_root.into()),
    ])
    .into()
}

fn dependency(dependency: &Dependency) -> Value {
    let import = |import: &serde_json::Value| match import.as_object() {
        Some(paths) => from_object(paths).with_type(&STRING_MAP).into(),
        None => text(import.as_str().unwrap_or_default()),
    };
    map([
        ("Name", text(&dependency.name)),
        ("Version", text(&dependency.version)),
        ("Repository", text(&dependency.repository)),
        ("Condition", text(&dependency.condition)),
        ("Tags", list(&dependency.tags, |tag| text(tag))),
        ("Enabled", dependency.enabled.into()),
        ("ImportValues", list(&dependency.import_values, import)),
        ("Alias", text(&dependency.alias)),
    ])
    .into()
}
