//! What one build shares between all its kustomizations, and its limits.

use std::rc::Rc;

use bowline_manifest::yaml::MAX_MARKS;
use bowline_manifest::{Diagnostic, Host};
use bowline_patch::Schemas;

use crate::load::Cache;
use crate::{Options, Result};

pub(crate) const MAX_OBJECTS: usize = 100_000;
/// Bases and components, each use counted.
const MAX_INCLUDES: usize = 100_000;
pub(crate) const MAX_INCLUDE_DEPTH: usize = 100;
/// The files under `resources`, each use counted.
const MAX_INPUT_BYTES: usize = 256 << 20;
/// The weight that generators, patches and transformers may add.
const MAX_ADDED_BYTES: usize = 160 << 20;
/// The weight that aliases, replacements, vars and `copy` operations may add, since each can double an object.
const MAX_COPIED_BYTES: usize = 64 << 20;

/// What `buildMetadata` asks to have tracked.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tracking {
    pub(crate) origins: bool,
    pub(crate) transformers: bool,
}

pub(crate) struct Build<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) options: &'a Options,
    pub(crate) cache: Cache,
    pub(crate) schemas: Rc<Schemas>,
    /// The first `openapi` field met holds for the rest of the build.
    pub(crate) schemas_chosen: bool,
    /// Kustomize keeps the built-in types beside an `openapi` document if it needed them before it met that.
    pub(crate) builtin_schemas_used: bool,
    /// The `namespace` of the nearest kustomization, from the present one outwards, that has one.
    pub(crate) helm_namespace: Option<String>,
    pub(crate) tracking: Tracking,
    pub(crate) budget: Budget,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) deprecations: Vec<Diagnostic>,
}

impl<'a> Build<'a> {
    pub(crate) fn new(host: &'a dyn Host, options: &'a Options) -> Self {
        Self {
            host,
            options,
            cache: Cache::default(),
            schemas: Rc::default(),
            schemas_chosen: false,
            builtin_schemas_used: options.keep_builtin_schemas,
            helm_namespace: None,
            tracking: Tracking::default(),
            budget: Budget::default(),
            warnings: Vec::new(),
            deprecations: Vec::new(),
        }
    }
}

/// The size of what is included, as far as it shows without parsing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Input {
    pub(crate) bases: usize,
    /// Only those written in the usual way; [`Budget::add_object`] counts them all.
    pub(crate) objects: usize,
    pub(crate) bytes: usize,
    pub(crate) marks: usize,
}

impl Input {
    pub(crate) fn since(self, before: Self) -> Self {
        self.combine(before, usize::saturating_sub)
    }

    fn combine(self, other: Self, operation: fn(usize, usize) -> usize) -> Self {
        Self {
            bases: operation(self.bases, other.bases),
            objects: operation(self.objects, other.objects),
            bytes: operation(self.bytes, other.bytes),
            marks: operation(self.marks, other.marks),
        }
    }
}

fn check(spent: usize, limit: usize, things: &str) -> Result<()> {
    if spent > limit {
        return Err(Diagnostic::new(format!("the build has more {things} than the limit of {limit}")));
    }
    Ok(())
}

/// What has been spent.
#[derive(Default)]
pub(crate) struct Budget {
    objects: usize,
    input: Input,
    bytes: usize,
    copied: usize,
}

impl Budget {
    pub(crate) fn add_object(&mut self) -> Result<()> {
        self.objects += 1;
        check(self.objects, MAX_OBJECTS, "objects")
    }

    pub(crate) fn input(&self) -> Input {
        self.input
    }

    pub(crate) fn add_input(&mut self, more: Input) -> Result<()> {
        self.input = self.input.combine(more, usize::saturating_add);
        check(self.input.bases, MAX_INCLUDES, "bases and components")?;
        check(self.input.objects, MAX_OBJECTS, "objects")?;
        check(self.input.bytes, MAX_INPUT_BYTES, "bytes in its resources")?;
        check(self.input.marks, MAX_MARKS, "punctuation marks in its resources")
    }

    pub(crate) fn add_bytes(&mut self, weight: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(weight);
        if self.bytes > MAX_ADDED_BYTES {
            return Err(Diagnostic::new(format!(
                "generators, patches and transformers add more than the limit of {} MiB",
                MAX_ADDED_BYTES >> 20
            )));
        }
        Ok(())
    }

    pub(crate) fn add_copy(&mut self, weight: usize) -> Result<()> {
        self.copied = self.copied.saturating_add(weight);
        if self.copied > MAX_COPIED_BYTES {
            return Err(Diagnostic::new(format!(
                "aliases and copied values exceed the limit of {} MiB",
                MAX_COPIED_BYTES >> 20
            )));
        }
        Ok(())
    }
}
