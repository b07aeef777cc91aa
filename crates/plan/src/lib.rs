//! The step graph, the ledger's model, the guards and health verdicts.

pub mod health;
