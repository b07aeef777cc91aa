//! The dialect of Starlark that ytt runs: blocks close with `end`, and recursion, `while`, floats, sets and
//! reassignment of globals are allowed.
//!
//! A [`Program`] is compiled once and run on a [`Thread`]. It reaches the world only through the values that it is
//! given, and every way to run away ends at one of the [`Limits`].

mod args;
mod budget;
mod error;
mod eval;
mod library;
mod syntax;
mod value;

pub use args::Args;
pub use budget::{Held, Limits, check_stack, reserve, spend};
pub use error::{Error, Frame, Result};
pub use eval::{Globals, Thread};
pub use syntax::{Hooks, Program, Source};
pub use value::{BigInt, Buffer, Builtin, Dict, Function, HostValue, Iter, List, Object, Set, Str, Tuple, Value};
