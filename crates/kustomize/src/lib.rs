//! Kustomize, in process.
