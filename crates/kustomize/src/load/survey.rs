//! Measures what a kustomization includes before any of it is parsed or copied, so that too much is refused cheaply.
//! Each file and directory is visited once, however often it is used.

use bowline_manifest::{EntryKind, yaml};

use super::{KustomizationFile, RemoteBase, Scope, is_http};
use crate::Result;
use crate::decode::Located;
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
    pub(super) fn of(text: &[u8]) -> Self {
        let objects = memchr::memmem::find_iter(text, b"\nkind:").count();
        Self { bases: 0, objects, bytes: text.len(), marks: yaml::count_marks(text) }
    }
}
