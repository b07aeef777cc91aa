//! What each kind of unit means: decide, render, lower and report.

pub mod flux;
