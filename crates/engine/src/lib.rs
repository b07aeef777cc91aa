//! The executor that runs every unit's step graph.
