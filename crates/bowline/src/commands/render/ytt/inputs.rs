//! The flags that give ytt its files and data values.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use bowline_manifest::yaml::MAX_FILE_BYTES;
use bowline_manifest::{Answer, DiskFiles, Entry, Files, TreePath};
use bowline_source::RemoteBases;
use bowline_ytt::{File, Values, ValuesSource};
use bytes::Bytes;

use crate::flags::Misuse;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// A file, a directory, an HTTP URL or - for stdin; NAME=PATH renames a file
    #[arg(short, long, value_name = "PATH")]
    pub(super) file: Vec<String>,
    /// Data values from a plain YAML file, or from those in a directory
    #[arg(long, value_name = "[@LIB:]PATH")]
    data_values_file: Vec<String>,
    /// Data values as strings, from variables such as PREFIX_key__subkey
    #[arg(long, value_name = "[@LIB:]PREFIX")]
    data_values_env: Vec<String>,
    /// As --data-values-env, with each value read as YAML
    #[arg(long, value_name = "[@LIB:]PREFIX")]
    data_values_env_yaml: Vec<String>,
    /// One data value as a string, as in key.subkey=text
    #[arg(short = 'v', long, value_name = "[@LIB:]KEY=TEXT")]
    data_value: Vec<String>,
    /// One data value as YAML
    #[arg(long, value_name = "[@LIB:]KEY=YAML")]
    data_value_yaml: Vec<String>,
    /// One data value as the content of a file
    #[arg(long, value_name = "[@LIB:]KEY=PATH")]
    data_value_file: Vec<String>,
    /// Let symbolic links in a directory lead to these paths outside it
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    allow_symlink_destination: Vec<PathBuf>,
    /// Let symbolic links lead anywhere
    #[arg(long)]
    dangerous_allow_all_symlink_destinations: bool,
}

/// Splits `@library:rest`.
fn addressed(argument: &str) -> (Option<String>, &str) {
    match argument.split_once(':').filter(|_| argument.starts_with('@')) {
        Some((library, rest)) => (Some(library.to_owned()), rest),
        None => (None, argument),
    }
}

/// The library, the key and what follows the `=`. Errors leave the value out, as it may be secret.
fn assignment<'a>(flag: &str, argument: &'a str) -> Result<(Option<String>, Vec<String>, &'a str), Misuse> {
    let (target, value) = argument.split_once('=').ok_or_else(|| Misuse(format!("--{flag} takes KEY=VALUE")))?;
    match addressed(target) {
        (_, key) if key.contains(':') => Err(Misuse(format!("the key {key} has a colon; write @library:key"))),
        (library, key) => Ok((library, key.split('.').map(String::from).collect(), value)),
    }
}

type Reading = fn(Vec<String>, String) -> ValuesSource;
const AS_TEXT: Reading = |key, value| ValuesSource::Text { key, value: value.into() };
const AS_YAML: Reading = |key, value| ValuesSource::Yaml { key, value };

impl Flags {
    /// The files, and the values from the weakest on.
    pub(super) fn read(&self, timeout: Duration) -> Result<(Vec<File>, Vec<Values>)> {
        let mut reader = Reader { flags: self, timeout, has_read_stdin: false };
        let (mut files, mut values) = (Vec::new(), Vec::new());
        for argument in &self.file {
            files.extend(reader.files(argument)?);
        }
        for (library, path) in self.data_values_file.iter().map(|argument| addressed(argument)) {
            values.extend(Values::files(reader.files(path)?).map(|it| Values { library: library.clone(), ..it }));
        }
        for (prefixes, reading) in [(&self.data_values_env, AS_TEXT), (&self.data_values_env_yaml, AS_YAML)] {
            for (library, prefix) in prefixes.iter().map(|argument| addressed(argument)) {
                for (name, value) in env::vars_os() {
                    let Some(key) = name.to_str().and_then(|name| name.strip_prefix(prefix)?.strip_prefix('_')) else {
                        continue;
                    };
                    let value = value.into_string().map_err(|_| anyhow!("the value of {prefix}_{key} is not UTF-8"))?;
                    values.push(Values {
                        library: library.clone(),
                        source: reading(key.split("__").map(String::from).collect(), value),
                    });
                }
            }
        }
        let singles = [("data-value", &self.data_value, AS_TEXT), ("data-value-yaml", &self.data_value_yaml, AS_YAML)];
        for (flag, arguments, reading) in singles {
            for argument in arguments {
                let (library, key, value) = assignment(flag, argument)?;
                values.push(Values { library, source: reading(key, value.to_owned()) });
            }
        }
        for argument in &self.data_value_file {
            let (library, key, path) = assignment("data-value-file", argument)?;
            values.push(Values { library, source: ValuesSource::Text { key, value: reader.file(path)?.content } });
        }
        Ok((files, values))
    }
}

struct Reader<'a> {
    flags: &'a Flags,
    timeout: Duration,
    has_read_stdin: bool,
}

fn is_url(path: &str) -> bool {
    path.starts_with("http://") || path.starts_with("https://")
}

fn read_all(source: impl Read) -> io::Result<Bytes> {
    let mut content = Vec::new();
    if source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content)? > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(content.into())
}

impl Reader<'_> {
    fn files(&mut self, argument: &str) -> Result<Vec<File>> {
        let (name, path) = match argument.split_once('=').filter(|_| !is_url(argument)) {
            Some((name, path)) => (Some(name).filter(|name| !name.is_empty()), path),
            None => (None, argument),
        };
        if path != "-" && Path::new(path).is_dir() {
            return self.directory(path);
        }
        let file = self.file(path)?;
        Ok(vec![File { path: name.map_or(file.path, String::from), ..file }])
    }

    fn file(&mut self, path: &str) -> Result<File> {
        if path == "-" {
            if std::mem::replace(&mut self.has_read_stdin, true) {
                bail!(Misuse("- is given twice, but standard input can be read only once".into()));
            }
            return Ok(File::new("stdin.yml", read_all(io::stdin()).context("cannot read standard input")?));
        }
        if !is_url(path) {
            let content = fs::File::open(path).and_then(read_all).with_context(|| format!("cannot read {path}"))?;
            return Ok(File { source: path.into(), ..File::new(path.rsplit('/').next().unwrap_or(path), content) });
        }
        // The rest of the URL may hold credentials, so errors name only the file.
        let name = path.split(['?', '#']).next().and_then(|path| path.rsplit(['/', '@']).next()).unwrap_or_default();
        let content = RemoteBases::new(Arc::default(), self.timeout)
            .fetch_url(path)
            .optional()
            .map_err(|reason| anyhow!(reason))?;
        Ok(File::new(name, content.with_context(|| format!("the server has no {name}"))?))
    }

    fn directory(&self, path: &str) -> Result<Vec<File>> {
        let disk = DiskFiles::new("/")?;
        let locate = |path: &Path| disk.locate(path).with_context(|| format!("cannot open {}", path.display()));
        let root = locate(Path::new(path))?;
        let mut allowed =
            self.flags.allow_symlink_destination.iter().map(|it| locate(it)).collect::<Result<Vec<_>>>()?;
        allowed.push(if self.flags.dangerous_allow_all_symlink_destinations { TreePath::root() } else { root.clone() });
        let mut files = File::collect(&Confined { disk, allowed }, &root)?;
        let prefix = if path == "." { Path::new("") } else { Path::new(path) };
        for file in &mut files {
            file.source = prefix.join(&file.path).to_string_lossy().into();
        }
        Ok(files)
    }
}

/// The disk, where a link must lead into one of the allowed places: templates can read every file that they are given.
struct Confined {
    disk: DiskFiles,
    allowed: Vec<TreePath>,
}

impl Files for Confined {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        match self.disk.stat(path) {
            Answer::Found(real) if !self.allowed.iter().any(|place| real.path.strip_prefix(place).is_some()) => {
                let target = real.path;
                Answer::Failed(format!(
                    "the link /{path} leads outside its directory; to allow that, add --allow-symlink-destination /{target}"
                ))
            }
            answer => answer,
        }
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        self.disk.read(path)
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.disk.list(directory)
    }
}
