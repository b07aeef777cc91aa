//! A real control plane and Git server on loopback, for tests and the demo.
