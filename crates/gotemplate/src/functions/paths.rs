//! Go's `path`. The `os` variants are the same, as on Linux.

use super::Param::String;
use super::Table;

pub(super) const TABLE: Table = &[
    ("base osBase", &[String], |_, args| {
        let last = args.string(0).rsplit(|byte| *byte == b'/').find(|part| !part.is_empty());
        Ok(last.unwrap_or(if args.string(0).is_empty() { b"." } else { b"/" }).into())
    }),
    ("dir osDir", &[String], |_, args| Ok(clean(split(args.string(0)).0).into())),
    ("clean osClean", &[String], |_, args| Ok(clean(args.string(0)).into())),
    ("ext osExt", &[String], |_, args| {
        let (_, name) = split(args.string(0));
        Ok(name[memchr::memrchr(b'.', name).unwrap_or(name.len())..].into())
    }),
    ("isAbs osIsAbs", &[String], |_, args| Ok(args.string(0).starts_with(b"/").into())),
];

/// After the last slash.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

fn clean(path: &[u8]) -> Vec<u8> {
    let mut out = Vec::from_iter(path.first().copied().filter(|first| *first == b'/'));
    // What `..` cannot remove: the root, or the `..` before it.
    let (root, mut fixed) = (out.len(), out.len());
    for part in path.split(|byte| *byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if out.len() > fixed => out.truncate(memchr::memrchr(b'/', &out).unwrap_or(0).max(fixed)),
            b".." if root > 0 => {}
            _ => {
                out.extend((out.len() > root).then_some(b'/'));
                out.extend_from_slice(part);
                fixed = if part == b".." { out.len() } else { fixed };
            }
        }
    }
    if out.is_empty() { b".".to_vec() } else { out }
}
