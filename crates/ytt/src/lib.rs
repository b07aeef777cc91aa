//! Renders ytt templates.
