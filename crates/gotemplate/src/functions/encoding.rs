//! Sprig's encodings and digests. A decoder returns Go's error message as its result.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use data_encoding::BASE32;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::Param::String as Text;
use super::Table;
use crate::Value;

/// Go does not ask that the bits left over are zero.
pub(super) const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub(super) const TABLE: Table = &[
    ("b64enc", &[Text], |_, args| Ok(BASE64.encode(args.string(0)).into())),
    ("b64dec", &[Text], |_, args| Ok(decode_base64(args.string(0)).map_or_else(Value::from, Value::from))),
    ("b32enc", &[Text], |_, args| Ok(BASE32.encode(args.string(0)).into())),
    ("b32dec", &[Text], |_, args| {
        let decoded = decode_base32(&without_line_breaks(args.string(0)));
        Ok(decoded.map_or_else(|at| format!("illegal base32 data at input byte {at}").into(), Value::from))
    }),
    ("sha1sum", &[Text], |_, args| Ok(hex::encode(Sha1::digest(args.string(0))).into())),
    ("sha256sum", &[Text], |_, args| Ok(hex::encode(Sha256::digest(args.string(0))).into())),
    ("sha512sum", &[Text], |_, args| Ok(hex::encode(Sha512::digest(args.string(0))).into())),
    ("adler32sum", &[Text], |_, args| Ok(adler2::adler32_slice(args.string(0)).to_string().into())),
];

fn is_line_break(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

fn without_line_breaks(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !is_line_break(*byte)).collect()
}

pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    let decoded = BASE64.decode(without_line_breaks(text));
    decoded.map_err(|_| format!("illegal base64 data at input byte {}", base64_fault(text)))
}

/// The position that Go blames in text that does not decode.
fn base64_fault(text: &[u8]) -> usize {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    let mut bytes = text.iter().copied().enumerate().filter(|(_, byte)| !is_line_break(*byte)).peekable();
    let in_last_group = std::iter::from_fn(|| bytes.next_if(|(_, byte)| is_digit(*byte))).count() % 4;
    match (in_last_group, [bytes.next(), bytes.next(), bytes.next()]) {
        (_, [None, ..]) => text.len() - in_last_group,
        (2, [Some((_, b'=')), None, _]) => text.len(),
        (2, [Some((_, b'=')), Some((_, b'=')), Some((after, _))]) | (3, [Some((_, b'=')), Some((after, _)), _]) => {
            after
        }
        (2, [Some((_, b'=')), Some((second, _)), _]) => second - 1,
        (_, [Some((position, _)), ..]) => position,
    }
}

/// The error is the position that Go blames.
fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let digits = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (in_last_group, padding) = (digits % 8, &text[digits..]);
    let wanted = 8 - in_last_group;
    match padding {
        [] if in_last_group == 0 => {}
        [] => return Err(digits - in_last_group),
        [b'=', ..] if in_last_group >= 2 && padding.len() <= 8 => {
            if padding.len() < wanted {
                return Err(text.len());
            } else if let Some(stray) = padding[..wanted].iter().position(|byte| *byte != b'=') {
                return Err(digits + stray - 1);
            } else if matches!(in_last_group, 3 | 6) {
                return Err(digits);
            }
        }
        _ => return Err(digits),
    }
    let mut whole_groups = text[..digits].to_vec();
    whole_groups.resize(digits.next_multiple_of(8), b'A');
    let mut decoded = BASE32.decode(&whole_groups).map_err(|error| error.position)?;
    decoded.truncate(digits * 5 / 8);
    Ok(decoded)
}
