//! Measures what a kustomization includes before any of it is parsed or copied, so that too much is refused cheaply.
//! Each file and directory is visited once, however often it is used.

use bowline_manifest::yaml::record::Located;
use bowline_manifest::{EntryKind, yaml};
use memchr::memmem::{find, find_iter};

use super::{KustomizationFile, RemoteBase, Scope, is_http};
use crate::Result;
use crate::state::{Build, Input};

impl Scope<'_> {
    /// Charges for the bases and files of the root kustomization, or of a remote base. Those cover all the others.
    pub(crate) fn survey(&self, build: &mut Build<'_>, file: &KustomizationFile) -> Result<()> {
        if self.is_entrance { self.survey_all(build, file) } else { Ok(()) }
    }

    fn survey_all(&self, build: &mut Build<'_>, file: &KustomizationFile) -> Result<()> {
        file.spec.resources.iter().chain(&file.spec.components).try_for_each(|entry| self.survey_entry(build, entry))
    }

    pub(crate) fn survey_entry(&self, build: &mut Build<'_>, entry: &Located) -> Result<()> {
        self.measure(build, &entry.text).map_err(|error| error.at(entry.at.clone()))
    }

    fn measure(&self, build: &mut Build<'_>, entry: &str) -> Result<()> {
        let one_base = Input { bases: 1, ..Input::default() };
        // What is remote is measured when it has been fetched.
        if is_http(entry) {
            return build.budget.add_input(one_base);
        }
        let path = self.resolve(entry)?;
        let is_file = self.stat(build, &path)?.is_some_and(|found| found.kind == EntryKind::File);
        if !is_file && RemoteBase::parse(entry).is_some() {
            return build.budget.add_input(one_base);
        }
        let place = self.place(&path);
        if let Some(&known) = build.cache.sizes.get(&place) {
            return build.budget.add_input(known);
        }
        let before = build.budget.input();
        if is_file {
            let content = self.read_path(build, &path)?;
            build.budget.add_input(Input::of(&content.bytes))?;
        } else {
            build.budget.add_input(one_base)?;
            let inner = self.enter(build, entry)?;
            let file = inner.kustomization(build)?;
            inner.survey_all(build, &file)?;
        }
        build.cache.sizes.insert(place, build.budget.input().since(before));
        Ok(())
    }
}

impl Input {
    pub(crate) fn of(text: &[u8]) -> Self {
        let mut objects = find_iter(text, b"\nkind:").count();
        if text.trim_ascii_start().starts_with(b"{") {
            objects += find(text, b"List\"").map_or(0, |_| json_items(text));
        } else if find(text, b"List").is_some() {
            let lists = text
                .starts_with(b"items:")
                .then_some(0)
                .into_iter()
                .chain(find_iter(text, b"\nitems:").map(|at| at + 1));
            // The list's own kind has been counted.
            objects += lists.map(|at| block_items(&text[at..]).saturating_sub(1)).sum::<usize>();
        }
        Self { bases: 0, objects, bytes: text.len(), marks: yaml::count_marks(text) }
    }
}

/// The entries of the indented list under the top-level key on the first line.
fn block_items(text: &[u8]) -> usize {
    let lines = text.split(|&byte| byte == b'\n').skip(1);
    let inside = lines.take_while(|line| matches!(line, [] | [b' ' | b'#' | b'\r', ..] | [b'-', b' ', ..]));
    let mut columns = inside.filter_map(|line| {
        let content = line.trim_ascii_start();
        content.starts_with(b"- ").then_some(line.len() - content.len())
    });
    columns.next().map_or(0, |first| 1 + columns.filter(|&column| column == first).count())
}

/// The mappings in the top-level `items` of a JSON text.
fn json_items(text: &[u8]) -> usize {
    let (mut depth, mut count, mut in_items) = (0usize, 0, false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => {
                if depth == 1 {
                    in_items = bytes.as_slice().starts_with(b"items\"");
                }
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'{' | b'[' => {
                count += usize::from(in_items && depth == 2 && *byte == b'{');
                depth += 1;
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_are_counted_in_documents_and_in_lists() {
        for text in [
            "---\nkind: A\nitems:\n- a\n---\nkind: B\nroleRef:\n  kind: C\n",
            "apiVersion: v1\nitems:\n- kind: A\n  rules:\n  - a\n\n- kind: B\nkind: List\nother:\n- c\n",
            "items:\r\n  - kind: A\r\n  # - off\r\n  - kind: B\r\nkind: List\r\n",
            r#"{"kind": "List", "other": [{}], "items": [{"a": "\"}{", "items": [{}]}, {}]}"#,
        ] {
            assert_eq!(Input::of(text.as_bytes()).objects, 2, "{text}");
        }
    }
}
