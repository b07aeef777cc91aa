//! Templating the files of one item's directory.

use bowline_manifest::{Answer, Diagnostic, IgnorePattern, TreePath, yaml};

use super::Renderer;
use super::overlay::Layer;
use super::tree::Planned;
use crate::Result;
use crate::chart::is_named;
use crate::source::{Source, join};

const IGNORE_FILE: &str = ".templateignore";
/// Every pattern may be tried on every file.
const MAX_IGNORE_BYTES: usize = 256 << 10;

/// The patterns of each ignore file, with the directory that they govern. The last one that matches decides.
struct Ignored(Vec<(TreePath, Vec<IgnorePattern>)>);

impl Ignored {
    fn contains(&self, file: &TreePath) -> bool {
        let verdicts = self.0.iter().flat_map(|(directory, patterns)| {
            let names: Option<Vec<_>> = file.strip_prefix(directory).map(|path| path.split('/').collect());
            patterns.iter().filter(move |pattern| names.as_ref().is_some_and(|names| pattern.matches(names)))
        });
        verdicts.last().is_some_and(|pattern| !pattern.includes())
    }
}

impl Renderer<'_> {
    pub(super) fn template_item(&self, planned: &Planned) -> Result<Layer> {
        let Some(directory) = &planned.directory else { return Ok(Layer::default()) };
        let source = &planned.scope.source;
        let is_no_chart = |directory: &TreePath| Ok(source.find_yaml(self.host, directory, "Chart")?.is_none());
        let files = source.walk(self.host, directory, is_no_chart)?;
        let ignored = self.ignored(source, directory, &files)?;
        let real = source.files(self.host).stat(directory).optional().map_err(Diagnostic::new)?;
        let mut layer = Layer::of(directory.clone(), real.map(|entry| entry.path).unwrap_or_default());
        for file in &files {
            // A link that leads nowhere matters only if the build reads it.
            let is_readable = matches!(source.files(self.host).stat(file), Answer::Found(_));
            if is_readable && !ignored.contains(file) {
                layer.insert(file, self.jinja.render_file(file, &planned.scope)?);
            }
        }
        for file in files.iter().filter(|file| is_named(file, "helm-chart")) {
            self.render_release(planned, file, &mut layer)?;
        }
        Ok(layer)
    }

    fn ignored(&self, source: &Source, directory: &TreePath, files: &[TreePath]) -> Result<Ignored> {
        let above = std::iter::successors(directory.parent(), TreePath::parent);
        let within = files.iter().filter(|file| file.file_name() == IGNORE_FILE).filter_map(TreePath::parent);
        let mut directories: Vec<_> = above.chain(within).collect();
        directories.sort_by_key(|directory| directory.segments().count());
        let (mut groups, mut size) = (Vec::new(), 0);
        for directory in directories {
            let file = join(&directory, IGNORE_FILE)?;
            if !source.is_file(self.host, &file)? {
                continue;
            }
            let (name, content) = (source.label(&file), source.read(self.host, &file)?);
            size += content.len();
            if size > MAX_IGNORE_BYTES {
                return Err(Diagnostic::new(format!(
                    "{name} brings the ignore files beyond {MAX_IGNORE_BYTES} bytes, the limit"
                )));
            }
            let text = yaml::decode(&name, &content)?;
            let lines = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
            groups.push((directory, lines.filter_map(IgnorePattern::parse).collect()));
        }
        Ok(Ignored(groups))
    }
}
