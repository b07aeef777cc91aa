//! Renders Helm charts.
