//! The long-running controller: queues, dependencies, status and HTTP.
