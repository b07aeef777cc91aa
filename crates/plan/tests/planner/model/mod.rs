//! A small Git repository, cluster and controller around the real planner.
//!
//! `pass` makes the calls that the engine makes, in its order, and pauses at every request. `world` chooses at random
//! who goes next. `promise` knows nothing of ledgers: it says from Git alone what may not be deleted.

mod chart;
mod cluster;
mod edit;
mod feed;
mod git;
mod pass;
mod process;
mod promise;
mod run;
mod verdict;
mod world;

pub(crate) use self::edit::Author;
pub(crate) use self::world::World;

/// What went wrong in a history.
pub(crate) type Violation = String;
