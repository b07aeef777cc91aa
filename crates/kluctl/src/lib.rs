//! Renders Kluctl projects.
