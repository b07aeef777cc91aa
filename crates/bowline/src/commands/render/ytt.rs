//! `bowline render ytt`, which prints what `ytt` prints.

mod inputs;

use std::collections::HashSet;
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bowline_ytt::{Content, Options, Output, Request, Subject};

use crate::flags::{Misuse, refused};
use crate::globals::Globals;
use crate::output;

/// As in ytt: the output may hold secrets, and text templates may be scripts.
const OWNER_ONLY: u32 = 0o700;

#[derive(clap::Args)]
#[command(args = ["bulk-in", "bulk-out", "debug"].map(refused))]
pub(super) struct Args {
    #[command(flatten)]
    inputs: inputs::Flags,
    /// Change how files are treated, as in 'vendor/**/*:type=yaml-plain'
    #[arg(long, value_name = "PATH:KEY=VALUE")]
    file_mark: Vec<String>,
    /// Allow comments in templates that start with neither #! nor #@
    #[arg(long)]
    ignore_unknown_comments: bool,
    /// Let a repeated key in a template override the earlier one
    #[arg(long)]
    implicit_map_key_overrides: bool,
    /// Refuse bare scalars that YAML readers take in different ways
    #[arg(short, long)]
    strict: bool,
    /// Skip the validations of data values
    #[arg(long)]
    dangerous_data_values_disable_validation: bool,
    /// Print the paths of the files instead of rendering them
    #[arg(long)]
    files_inspect: bool,
    /// Print the final data values instead of rendering
    #[arg(long)]
    data_values_inspect: bool,
    /// Print the schema of the data values instead of rendering; needs -o openapi-v3
    #[arg(long)]
    data_values_schema_inspect: bool,
    /// The form of what is printed
    #[arg(short, long, value_name = "FORMAT", value_delimiter = ',')]
    output: Vec<Format>,
    /// Write a file for each template into this directory
    #[arg(long, value_name = "DIR")]
    output_files: Option<PathBuf>,
    /// As --output-files, after deleting the directory
    #[arg(long, value_name = "DIR", conflicts_with = "output_files")]
    dangerous_emptied_output_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
    OpenapiV3,
    #[value(hide = true)]
    Pos,
}

impl Args {
    fn directory(&self) -> Option<&Path> {
        self.output_files.as_deref().or(self.dangerous_emptied_output_directory.as_deref())
    }

    fn subject(&self) -> Result<Option<Subject>, Misuse> {
        let subjects = [
            (self.files_inspect, Subject::Files),
            (self.data_values_schema_inspect, Subject::Schema),
            (self.data_values_inspect, Subject::Values),
        ];
        let subject = subjects.into_iter().find_map(|(is_set, subject)| is_set.then_some(subject));
        let problem = match subject {
            _ if self.output.contains(&Format::Pos) => "this release of Bowline does not implement --output pos",
            _ if self.output.contains(&Format::OpenapiV3) != self.data_values_schema_inspect => {
                "give --data-values-schema-inspect and --output openapi-v3 together"
            }
            Some(_) if self.directory().is_some() => "what is inspected is printed, not written to a directory",
            None if self.inputs.file.is_empty() => "there is nothing to render; give files with -f",
            _ => return Ok(subject),
        };
        Err(Misuse(problem.into()))
    }
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    globals.warn_of_unused_namespace("the templates set the namespace");
    let subject = args.subject()?;
    let (files, values) = args.inputs.read(globals.time_limit().unwrap_or(super::NO_TIME_LIMIT))?;
    let options = Options {
        ignore_unknown_comments: args.ignore_unknown_comments,
        implicit_map_key_overrides: args.implicit_map_key_overrides,
        strict: args.strict,
        skip_validation: args.dangerous_data_values_disable_validation,
    };
    let request = Request { files, marks: args.file_mark.clone(), values, options };
    let rendered = match subject {
        Some(subject) => bowline_ytt::inspect(&request, subject)?,
        None => bowline_ytt::render(&request)?,
    };
    for line in &rendered.printed {
        writeln!(io::stderr(), "{line}")?;
    }
    match args.directory() {
        Some(directory) => write_files(args, directory, &request, &rendered),
        None => print(args, &request, &rendered),
    }
}

fn print(args: &Args, request: &Request, rendered: &Output) -> Result<()> {
    let texts = rendered.files.iter().filter(|file| matches!(file.content, Content::Text(_))).count();
    if texts > 0 {
        output::warning(format_args!("{} not printed; --output-files writes text", output::count(texts, "text file")));
    } else if rendered.files.is_empty() {
        let files = output::count(request.files.len(), "file");
        output::warning(format_args!("no documents come from {files}; only those named .yml or .yaml are rendered"));
    }
    match args.output.iter().find(|format| **format != Format::OpenapiV3) {
        Some(Format::Json) => {
            output::print(rendered.documents().map(|it| it.json_text()).collect::<Result<String, _>>()?)
        }
        _ => output::print(rendered.yaml()),
    }
}

fn write_files(args: &Args, directory: &Path, request: &Request, rendered: &Output) -> Result<()> {
    let mut taken = HashSet::new();
    for path in rendered.files.iter().map(|file| Path::new(&file.path)) {
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(is_inside, "{} is outside the output directory; change its file mark", path.display());
        ensure!(taken.insert(path), "two files would be written to {}; rename one with -f NAME=PATH", path.display());
    }
    if args.dangerous_emptied_output_directory.is_some() && directory.exists() {
        let real = fs::canonicalize(directory)?;
        let mut needed = request.files.iter().map(|file| &*file.source).chain(["."]);
        if let Some(path) = needed.find(|path| fs::canonicalize(path).is_ok_and(|path| path.starts_with(&real))) {
            let what = if path == "." { "the working directory" } else { path };
            anyhow::bail!("{} is not emptied, because it holds {what}; choose another directory", directory.display());
        }
        fs::remove_dir_all(directory).with_context(|| format!("cannot delete {}", directory.display()))?;
    }
    let create = |folder: &Path| DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder);
    create(directory).with_context(|| format!("cannot create {}", directory.display()))?;
    for file in &rendered.files {
        let path = directory.join(&file.path);
        output::print(format!("creating: {}\n", path.display()))?;
        create(path.parent().unwrap_or(directory))
            .and_then(|()| OpenOptions::new().write(true).create(true).truncate(true).mode(OWNER_ONLY).open(&path))
            .and_then(|mut open| open.write_all(&file.content.to_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
