//! The Kubernetes API: discovery, server-side apply, watches and ledger storage.
