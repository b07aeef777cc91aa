//! How a running template reaches the host.
//!
//! minijinja's callbacks must be `Send` and `'static`, which a host is not. So a template runs on a thread of its own,
//! and sends its questions to the thread that has the host.

use std::sync::mpsc;
use std::thread;

use bowline_manifest::{Answer, Diagnostic, EntryKind, TreePath};
use minijinja::Error;

use super::call::failure;
use super::{INLINE, Jinja, Scope};
use crate::Result;

const STACK_BYTES: usize = 64 << 20;

/// `None` says that the template is done.
type Question = Option<Box<dyn FnOnce(&Jinja<'_>, &Scope) + Send>>;

#[derive(Clone)]
pub(super) struct Link(mpsc::Sender<Question>);

struct Farewell(Link);

impl Drop for Farewell {
    fn drop(&mut self) {
        drop(self.0.0.send(None));
    }
}

/// Runs `work`, and answers its questions until it ends.
pub(super) fn serve<T: Send>(
    jinja: &Jinja<'_>,
    scope: &Scope,
    work: impl FnOnce(&Link) -> Result<T> + Send,
) -> Result<T> {
    thread::scope(|threads| {
        let (sender, questions) = mpsc::channel();
        let builder = thread::Builder::new().name("template".into()).stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(threads, move || work(&Farewell(Link(sender)).0));
        let worker =
            worker.map_err(|error| Diagnostic::new(format!("cannot start a thread for a template: {error}")))?;
        questions.iter().map_while(|question| question).for_each(|question| question(jinja, scope));
        worker
            .join()
            .unwrap_or_else(|_| Err(Diagnostic::new("the template engine failed; please report this template")))
    })
}

impl Link {
    pub(super) fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Jinja<'_>, &Scope) -> Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = mpsc::channel();
        drop(self.0.send(Some(Box::new(move |jinja, scope| drop(reply.send(question(jinja, scope)))))));
        answer.recv().map_err(|_| failure("the render has ended"))?.map_err(|error| failure(error.to_string()))
    }

    pub(super) fn tell(&self, news: impl FnOnce(&Jinja<'_>) + Send + 'static) {
        drop(self.0.send(Some(Box::new(move |jinja, _| news(jinja)))));
    }

    /// The file that the template `parent` means by `name`. One that cannot be read is found, so that reading it fails.
    pub(super) fn find(&self, name: &str, parent: &str) -> Option<TreePath> {
        let is_relative = parent != INLINE && (name.starts_with("./") || name.starts_with("../"));
        let beside = TreePath::parse(parent).ok().and_then(|parent| parent.parent()).filter(|_| is_relative);
        let name = name.trim_start_matches('/').to_owned();
        let search = move |jinja: &Jinja<'_>, scope: &Scope| {
            let directories = if beside.is_some() { beside.as_slice() } else { &scope.search_path };
            let exists = |path: &TreePath| match scope.source.files(jinja.host).stat(path) {
                Answer::Found(entry) => entry.kind == EntryKind::File,
                other => other != Answer::Absent,
            };
            Ok(directories.iter().filter_map(|directory| directory.join(&name).ok()).find(exists))
        };
        self.ask(search).ok().flatten()
    }

    pub(super) fn read(&self, path: TreePath) -> Result<bytes::Bytes, Error> {
        self.ask(move |jinja, scope| scope.source.read(jinja.host, &path))
    }

    /// How messages name a template that is a file.
    pub(super) fn label(&self, name: &str) -> String {
        let path = TreePath::parse(name).unwrap_or_default();
        self.ask(move |_, scope| Ok(scope.source.label(&path))).unwrap_or_default()
    }
}
