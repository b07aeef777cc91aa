//! DER as nested byte strings, so that a part of one certificate goes into another unchanged.

use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::TAG_SEQUENCE;
use yasna::{PCBit, Tag, construct_der};

pub(super) type Der = Vec<u8>;

pub(super) fn primitive(tag: Tag, contents: &[u8]) -> Der {
    encode(&TaggedDerValue::from_tag_pc_and_bytes(tag, PCBit::Primitive, contents.to_vec()))
}

pub(super) fn constructed(tag: Tag, parts: &[Der]) -> Der {
    encode(&TaggedDerValue::from_tag_pc_and_bytes(tag, PCBit::Constructed, parts.concat()))
}

pub(super) fn encode(value: &TaggedDerValue) -> Der {
    construct_der(|writer| writer.write_tagged_der(value))
}

pub(super) fn sequence(parts: &[Der]) -> Der {
    constructed(TAG_SEQUENCE, parts)
}

/// A number that is not negative, from its big-endian bytes.
pub(super) fn integer(bytes: &[u8]) -> Der {
    construct_der(|writer| writer.write_bigint_bytes(bytes, true))
}

pub(super) fn octets(bytes: &[u8]) -> Der {
    construct_der(|writer| writer.write_bytes(bytes))
}

pub(super) fn bits(bytes: &[u8]) -> Der {
    construct_der(|writer| writer.write_bitvec_bytes(bytes, 8 * bytes.len()))
}

pub(super) fn oid(arcs: &[u64]) -> Der {
    construct_der(|writer| writer.write_oid(&ObjectIdentifier::from_slice(arcs)))
}

/// The members of a sequence.
pub(super) fn members(der: &[u8]) -> Option<Vec<TaggedDerValue>> {
    yasna::parse_der(der, |reader| reader.collect_sequence_of(|member| member.read_tagged_der())).ok()
}

pub(super) fn to_pem(label: &str, der: Der) -> String {
    pem::encode_config(&pem::Pem::new(label, der), pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF))
}
