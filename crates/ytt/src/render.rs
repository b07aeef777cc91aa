//! The entry points.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::MAX_FILE_BYTES;
use bowline_starlark::{Limits, Result, Thread};

use crate::error::{Locate, fail, to_diagnostic};
use crate::node::Node;
use crate::workspace::{Evaluated, FolderId, Given, Library, Workspace};
use crate::{Content, Document, Output, OutputFile, Request, yaml};

/// What the interpreter may use, and as much again for the walks over YAML that it calls.
const STACK_BYTES: usize = 128 << 20;
const MAX_PRINTED_LINES: usize = 20;
/// Of one line.
const MAX_PRINTED_BYTES: usize = 4096;

/// What [`inspect`] shows in place of the rendered templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The paths of the files outside private libraries.
    Files,
    /// The schema of the data values, as OpenAPI 3.
    Schema,
    /// The final data values.
    Values,
}

/// Runs on a thread of its own with a large stack, so it can be called from any.
pub fn render(request: &Request) -> Result<Output, Diagnostic> {
    run(request, |thread, library| {
        let evaluated = library.evaluate(thread, &Given::requested(&request.values, request.options.strict)?)?;
        files(&library.workspace, evaluated)
    })
}

/// The output has one file with no name, and in it at most one document.
pub fn inspect(request: &Request, subject: Subject) -> Result<Output, Diagnostic> {
    run(request, |thread, library| {
        let given = || Given::requested(&request.values, request.options.strict);
        let workspace = &library.workspace;
        let node = match subject {
            Subject::Files => Node::array(workspace.public_files().into_iter().map(|file| workspace.path(file).into())),
            Subject::Schema => library.schema(thread, &given()?)?.0.unwrap_or_default().to_openapi(),
            Subject::Values => library.values(thread, &given()?)?.0,
        };
        let document = (!node.is_blank()).then(|| yaml::write(&node)).transpose()?;
        let documents = document.map(|yaml| Document { yaml, position: None }).into_iter().collect();
        Ok(vec![OutputFile { path: String::new(), content: Content::Yaml(documents) }])
    })
}

fn run(
    request: &Request,
    work: impl FnOnce(&mut Thread, &Library) -> Result<Vec<OutputFile>> + Send,
) -> Result<Output, Diagnostic> {
    let evaluate = || {
        let mut thread = Thread::new(Limits::default());
        let files = Workspace::new(request).and_then(|workspace| {
            work(&mut thread, &Library { workspace, root: FolderId::ROOT, options: request.options })
        });
        let printed = thread.take_printed();
        match files {
            Ok(files) => Ok(Output { files, printed }),
            Err(error) => Err(with_printed(to_diagnostic(&error), &printed)),
        }
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("ytt".into()).stack_size(STACK_BYTES);
        let running = builder
            .spawn_scoped(scope, evaluate)
            .map_err(|error| Diagnostic::new(format!("cannot start a thread for ytt: {error}")))?;
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// People debug a failing template with `print`, so its last lines go with the error.
fn with_printed(mut error: Diagnostic, printed: &[String]) -> Diagnostic {
    for line in &printed[printed.len().saturating_sub(MAX_PRINTED_LINES)..] {
        error.message.push_str("\nprinted: ");
        error.message.push_str(&line[..line.floor_char_boundary(MAX_PRINTED_BYTES)]);
    }
    error
}

fn files(workspace: &Workspace, evaluated: Evaluated) -> Result<Vec<OutputFile>> {
    let mut total = 0;
    let mut count = |bytes: usize| {
        total += bytes;
        if total > MAX_FILE_BYTES {
            return fail(format!("the output is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        }
        Ok(())
    };
    let mut files = Vec::new();
    for (file, text) in evaluated.texts {
        count(text.len())?;
        files.push(OutputFile { path: workspace.path(file).into(), content: Content::Text(text.to_vec()) });
    }
    for (file, items) in evaluated.documents {
        let documents = items.into_iter().filter(|item| !item.value.is_blank()).map(|item| {
            let yaml = yaml::write(&item.value).and_then(|yaml| count(yaml.len()).map(|()| yaml)).located(item.at())?;
            Ok(Document { yaml, position: item.position })
        });
        files.push(OutputFile {
            path: workspace.path(file).into(),
            content: Content::Yaml(documents.collect::<Result<_>>()?),
        });
    }
    Ok(files)
}
