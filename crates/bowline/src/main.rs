//! Keeps Kubernetes clusters equal to Git.

fn main() {}
