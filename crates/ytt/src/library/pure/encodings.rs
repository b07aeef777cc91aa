//! `@ytt:base64`, `@ytt:md5` and `@ytt:sha256`.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine as _, alphabet};
use bowline_starlark::{Args, Result, Str, Value};
use sha2::Digest as _;

use super::{flag, string, text, unary};
use crate::structure::{function, module};

pub(super) fn base64() -> Value {
    let encode = function("base64.encode", |_, args| {
        let (engine, plain) = variant(args)?;
        string(engine.encode(&*plain).as_bytes())
    });
    let decode = function("base64.decode", |_, args| {
        let (engine, encoded) = variant(args)?;
        let encoded: Vec<u8> = encoded.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
        string(&engine.decode(encoded).map_err(|cause| format!("illegal base64 data: {cause}"))?)
    });
    module("base64", [encode, decode])
}

/// The variant that the keywords choose, and the text.
fn variant(mut args: Args) -> Result<(GeneralPurpose, Str)> {
    let alphabet = if flag(&mut args, "url", false)? { &alphabet::URL_SAFE } else { &alphabet::STANDARD };
    let is_padded = !flag(&mut args, "raw", false)?;
    let padding = if is_padded { DecodePaddingMode::RequireCanonical } else { DecodePaddingMode::RequireNone };
    let config = GeneralPurposeConfig::new()
        .with_encode_padding(is_padded)
        .with_decode_padding_mode(padding)
        .with_decode_allow_trailing_bits(!flag(&mut args, "strict", false)?);
    let [argument] = args.exactly()?;
    Ok((GeneralPurpose::new(alphabet, config), text(&argument)?.clone()))
}

pub(super) fn md5() -> Value {
    module("md5", [unary("md5.sum", |text| Ok(hex::encode(md5::Md5::digest(text.as_bytes())).into()))])
}

pub(super) fn sha256() -> Value {
    module("sha256", [unary("sha256.sum", |text| Ok(hex::encode(sha2::Sha256::digest(text.as_bytes())).into()))])
}
