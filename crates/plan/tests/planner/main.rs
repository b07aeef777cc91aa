//! The planner's decisions, over random histories and case by case.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod approvals;
mod deploys;
mod dropped;
mod generated;
mod guards;
mod histories;
mod model;
mod registry;
mod scene;
mod tenancy;
