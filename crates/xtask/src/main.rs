//! Development tasks: set-up, tests, the demo, conformance and benchmarks.

fn main() {}
