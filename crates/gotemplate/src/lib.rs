//! Go templates and the Sprig functions.
