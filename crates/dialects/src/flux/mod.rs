//! Flux's `Kustomization`.

mod render;

pub use render::{RenderError, Rendered, render};
