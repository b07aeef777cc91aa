//! What one build shares between all its kustomizations, and its limits.

use std::rc::Rc;

use bowline_manifest::{Diagnostic, Host};
use bowline_patch::Schemas;

use crate::load::Cache;
use crate::{Options, Result};

pub(crate) const MAX_OBJECTS: usize = 100_000;
/// Bases and components, each use counted.
const MAX_INCLUDES: usize = 100_000;
pub(crate) const MAX_INCLUDE_DEPTH: usize = 100;
/// The weight of everything read, generated and added by patches.
const MAX_BYTES: usize = 1 << 30;
/// The weight that aliases, replacements, vars and `copy` operations may add, since each can double an object.
const MAX_COPIED_BYTES: usize = 128 << 20;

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
            tracking: Tracking::default(),
            budget: Budget::default(),
            warnings: Vec::new(),
            deprecations: Vec::new(),
        }
    }
}

/// What has been spent.
#[derive(Default)]
pub(crate) struct Budget {
    objects: usize,
    includes: usize,
    bytes: usize,
    copied: usize,
}

impl Budget {
    pub(crate) fn add_object(&mut self, weight: usize) -> Result<()> {
        self.objects += 1;
        if self.objects > MAX_OBJECTS {
            return Err(Diagnostic::new(format!("the build has more objects than the limit of {MAX_OBJECTS}")));
        }
        self.add_bytes(weight)
    }

    pub(crate) fn add_include(&mut self) -> Result<()> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            let message = format!("the build includes more bases and components than the limit of {MAX_INCLUDES}");
            return Err(Diagnostic::new(message));
        }
        Ok(())
    }

    pub(crate) fn add_bytes(&mut self, weight: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(weight);
        if self.bytes > MAX_BYTES {
            return Err(Diagnostic::new(format!(
                "the objects take more memory than the limit of {} MiB",
                MAX_BYTES >> 20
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
