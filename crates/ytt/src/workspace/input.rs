//! What a file is, by its name and its marks.

use bowline_starlark::{Error, Result};
use regex::Regex;

use crate::File;
use crate::error::fail;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Yaml,
    Text,
    Starlark,
    Data,
}

pub(super) struct Input {
    pub(super) file: File,
    /// What marks are matched against, whatever path they give the file.
    original_path: String,
    /// With whether the file is a template.
    marked_type: Option<(Language, bool)>,
    marked_for_output: Option<bool>,
    is_exclusive: bool,
}

impl Input {
    pub(super) fn language(&self) -> Language {
        match (self.marked_type, self.file.path.rsplit_once('.')) {
            (Some((language, _)), _) => language,
            (_, Some((_, "yaml" | "yml"))) => Language::Yaml,
            (_, Some((_, "txt"))) => Language::Text,
            (_, Some((_, "star"))) => Language::Starlark,
            _ => Language::Data,
        }
    }

    /// Whether `load` takes the file.
    pub(super) fn is_module(&self) -> bool {
        let name = self.file.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(".lib")) || self.language() == Language::Starlark
    }

    fn is_named_like_a_template(&self) -> bool {
        !self.is_module() && matches!(self.language(), Language::Yaml | Language::Text)
    }

    pub(super) fn is_template(&self) -> bool {
        self.marked_type.map_or_else(|| self.is_named_like_a_template(), |(_, is_template)| is_template)
    }

    pub(super) fn may_have_code(&self) -> bool {
        self.is_template() || self.is_module()
    }

    pub(super) fn is_for_output(&self) -> bool {
        self.marked_for_output.unwrap_or_else(|| self.is_template() || self.is_named_like_a_template())
    }
}

enum Mark<'a> {
    Path(&'a str),
    Exclude,
    Type(Language, bool),
    ForOutput,
    ExclusiveForOutput,
}

impl<'a> Mark<'a> {
    fn parse(setting: &'a str) -> Result<Self, &'static str> {
        Ok(match setting.split_once('=').ok_or("write it as path:key=value")? {
            ("path", path) => Self::Path(path),
            ("type", "yaml-template") => Self::Type(Language::Yaml, true),
            ("type", "yaml-plain") => Self::Type(Language::Yaml, false),
            ("type", "text-template") => Self::Type(Language::Text, true),
            ("type", "text-plain") => Self::Type(Language::Text, false),
            ("type", "starlark") => Self::Type(Language::Starlark, false),
            ("type", "data") => Self::Type(Language::Data, false),
            ("type", _) => {
                return Err("the types are yaml-template, yaml-plain, text-template, text-plain, starlark and data");
            }
            ("exclude", "true") => Self::Exclude,
            ("for-output", "true") => Self::ForOutput,
            ("exclusive-for-output", "true") => Self::ExclusiveForOutput,
            ("exclude" | "for-output" | "exclusive-for-output", _) => return Err("the value must be true"),
            _ => return Err("the keys are path, type, exclude, for-output and exclusive-for-output"),
        })
    }
}

/// Only the first `**/*` and the first `*` are wildcards.
fn matcher(pattern: &str) -> Result<Regex, regex::Error> {
    let escaped = regex::escape(pattern).replacen(r"\*\*/\*", ".+", 1).replacen(r"\*", "[^/]+", 1);
    Regex::new(&format!("^{escaped}$"))
}

pub(super) fn marked(files: &[File], marks: &[String]) -> Result<Vec<Input>> {
    let input = |file: &File| Input {
        file: file.clone(),
        original_path: file.path.clone(),
        marked_type: None,
        marked_for_output: None,
        is_exclusive: false,
    };
    let mut inputs: Vec<_> = files.iter().map(input).collect();
    let mut has_exclusive = false;
    for text in marks {
        let invalid = |advice: &str| Error::new(format!("the file mark {text:?} is invalid; {advice}"));
        let (pattern, setting) = text.split_once(':').unwrap_or_default();
        let mark = Mark::parse(setting).map_err(invalid)?;
        let matcher = matcher(pattern).map_err(|_| invalid("its path is too long"))?;
        let mut is_used = false;
        inputs.retain_mut(|input| {
            if !matcher.is_match(&input.original_path) {
                return true;
            }
            is_used = true;
            match mark {
                Mark::Path(path) => path.clone_into(&mut input.file.path),
                Mark::Exclude => return false,
                Mark::Type(language, is_template) => input.marked_type = Some((language, is_template)),
                Mark::ForOutput => input.marked_for_output = Some(true),
                Mark::ExclusiveForOutput => (input.is_exclusive, has_exclusive) = (true, true),
            }
            true
        });
        if !is_used {
            return fail(format!(
                "the file mark {text:?} matches no file; paths start inside the folder that is given"
            ));
        }
    }
    if has_exclusive {
        inputs.iter_mut().for_each(|input| input.marked_for_output = Some(input.is_exclusive));
    }
    Ok(inputs)
}
