//! `@ytt:version`.

use bowline_starlark::Value;
use semver::Version;

use super::unary;

/// The release of ytt whose behaviour is implemented.
const IMPLEMENTED: Version = Version::new(0, 49, 0);

pub(super) fn module() -> Value {
    let require = unary("version.require_at_least", |text| {
        let wanted =
            Version::parse(&text.to_text()).map_err(|_| format!("version string '{text}' must be a valid semver"))?;
        if IMPLEMENTED.cmp_precedence(&wanted).is_lt() {
            return Err(
                format!("ytt version '{IMPLEMENTED}' does not meet the minimum required version '{wanted}'").into()
            );
        }
        Ok(Value::None)
    });
    crate::structure::module("version", [require])
}
