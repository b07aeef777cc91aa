//! Strategic merge and JSON patch.
