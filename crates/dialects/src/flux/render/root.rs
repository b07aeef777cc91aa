//! Finds or generates the kustomization at `spec.path`, and builds it with the spec's edits.

use bowline_api::KustomizationSpec;
use bowline_manifest::{Diagnostic, Entry, EntryKind, Files, Host, Object, Position, TreePath, yaml};
use serde_json::{Map, Value, json};

use super::edits;
use super::overlay::Overlay;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// As in Flux, `..` stops at the top of the source.
pub(super) fn locate(path: Option<&str>, files: &dyn Files) -> Result<Entry, Diagnostic> {
    let written = path.unwrap_or_default();
    let path = written.split('/').fold(TreePath::root(), |path, segment| path.join(segment).unwrap_or(path));
    stat(files, &path)?.ok_or_else(|| {
        Diagnostic::new(format!("kustomization path not found: the source has no {written}")).with_hint(
            "correct spec.path or the source's ignore rules; to remove every object, keep a kustomization.yaml with `resources: []`",
        )
    })
}

pub(super) fn build(
    root: &Entry,
    spec: &KustomizationSpec,
    host: &dyn Host,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Object>, Diagnostic> {
    let (directory, files) = (&root.path, host.files());
    if root.kind == EntryKind::File {
        return Err(Diagnostic::new(format!("spec.path names the file {directory}")).with_hint("name its directory"));
    }
    let (file, written) = match find_kustomization(files, directory)? {
        Some(file) => (file.clone(), Some(read_kustomization(files, &file)?)),
        None => (child(directory, FILE_NAMES[0])?, None),
    };
    let mut kustomization = match &written {
        Some(written) => edits::read_as_flux_does(written.clone(), &file, warnings),
        None => Map::from_iter([("resources".to_owned(), json!(scan(files, directory)?))]),
    };
    edits::apply(&mut kustomization, spec, directory, files)?;
    if written.as_ref() == Some(&kustomization) {
        return kustomize(host, directory);
    }
    let overlay = Overlay::new(host, file.clone(), yaml::to_string(&kustomization.into()));
    // Lines of the edited text are not those of any file that a person can open.
    let relocate = |position: Option<&Position>| match position {
        Some(position) if *position.file != *file.as_str() => Some(position.clone()),
        _ => Some(Position::whole_file(if written.is_some() { file.to_string() } else { directory.to_string() })),
    };
    let objects = kustomize(&overlay, directory)
        .map_err(|error| Diagnostic { position: relocate(error.position.as_ref()), ..error })?;
    let relocate_object = |object: Object| {
        let origin = relocate(object.origin());
        object.with_origin(origin)
    };
    Ok(objects.into_iter().map(relocate_object).collect())
}

fn kustomize(host: &dyn Host, directory: &TreePath) -> Result<Vec<Object>, Diagnostic> {
    let _ = (host, directory);
    Err(Diagnostic::new("kustomize builds are not implemented"))
}

fn read_kustomization(files: &dyn Files, file: &TreePath) -> Result<Map<String, Value>, Diagnostic> {
    let bytes = files.read(file).optional().map_err(Diagnostic::new)?.ok_or_else(|| vanished(file))?;
    match yaml::parse_json(file.as_str(), &bytes)?.into_iter().next() {
        Some((Value::Object(fields), _)) => Ok(fields),
        Some((_, position)) => Err(Diagnostic::new("a kustomization must be a mapping").at(position)),
        None => Ok(Map::new()),
    }
}

/// The YAML files below `top`, as `resources` lists them. A directory with a kustomization is listed, not entered.
fn scan(files: &dyn Files, top: &TreePath) -> Result<Vec<String>, Diagnostic> {
    let list = |directory: &TreePath| {
        let entries = files.list(directory).optional().map_err(Diagnostic::new)?.ok_or_else(|| vanished(directory))?;
        Ok::<_, Diagnostic>(entries.into_iter().rev())
    };
    let mut pending: Vec<Entry> = list(top)?.collect();
    let mut resources = Vec::new();
    while let Some(Entry { path, kind }) = pending.pop() {
        let is_resource = match kind {
            EntryKind::File => path.as_str().ends_with(".yaml") || path.as_str().ends_with(".yml"),
            // A link on a local disk could lead in a circle, and a source's artifact would not hold it.
            EntryKind::Directory if stat(files, &path)?.is_some_and(|real| real.path != path) => false,
            EntryKind::Directory if find_kustomization(files, &path)?.is_some() => true,
            EntryKind::Directory => {
                pending.extend(list(&path)?);
                false
            }
        };
        resources.extend(path.strip_prefix(top).filter(|_| is_resource).map(|relative| format!("./{relative}")));
    }
    Ok(resources)
}

fn find_kustomization(files: &dyn Files, directory: &TreePath) -> Result<Option<TreePath>, Diagnostic> {
    for name in FILE_NAMES {
        let file = child(directory, name)?;
        if stat(files, &file)?.is_some_and(|entry| entry.kind == EntryKind::File) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

pub(super) fn stat(files: &dyn Files, path: &TreePath) -> Result<Option<Entry>, Diagnostic> {
    files.stat(path).optional().map_err(Diagnostic::new)
}

pub(super) fn child(directory: &TreePath, path: &str) -> Result<TreePath, Diagnostic> {
    directory.join(path).map_err(|error| Diagnostic::new(error.to_string()))
}

fn vanished(path: &TreePath) -> Diagnostic {
    Diagnostic::new(format!("{path} disappeared while it was being read"))
}
