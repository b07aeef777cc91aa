//! The files of an image, and the lock file of a bundle.

use std::collections::BTreeMap;

use bowline_manifest::{Digest, Tree, TreePath};
use bytes::Bytes;
use serde_json::Value;

use crate::artifact::{assemble, both_kinds};
use crate::limits::Budget;
use crate::{Error, ErrorKind, Limits, OciAddress};

const LOCK_FILE: &str = ".imgpkg/images.yml";
const WHITEOUT: &str = ".wh.";
/// After [`WHITEOUT`], it stands for all that the lower layers have in its folder.
const OPAQUE: &str = ".wh..opq";

pub(crate) fn overlay(layers: impl Iterator<Item = Result<Tree, Error>>, limits: &Limits) -> Result<Tree, Error> {
    let mut files = BTreeMap::<TreePath, Bytes>::new();
    let mut total = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
    for layer in layers {
        let layer = layer?;
        let (whiteouts, additions): (Vec<_>, Vec<_>) =
            layer.iter().partition(|(path, _)| path.file_name().starts_with(WHITEOUT));
        let hidden = whiteouts.into_iter().filter_map(|(path, _)| match path.file_name().strip_prefix(WHITEOUT)? {
            OPAQUE => path.parent(),
            name => path.parent()?.join(name).ok(),
        });
        let hidden: std::collections::BTreeSet<_> = hidden.collect();
        files.retain(|path, _| {
            !std::iter::successors(Some(path.clone()), TreePath::parent).any(|it| hidden.contains(&it))
        });
        for (path, content) in additions {
            total.spend(content.len() as u64)?;
            files.insert(path.clone(), content.clone());
        }
    }
    assemble(files, limits, both_kinds)
}

/// Points the lock file at `home` if `is_there` holds for every image that it lists.
pub(crate) fn relocate(
    files: Tree,
    home: &OciAddress,
    mut is_there: impl FnMut(Digest) -> Result<bool, Error>,
) -> Result<Tree, Error> {
    let unusable = |cause: String| Error::new(ErrorKind::Corrupt, format!("{LOCK_FILE} {cause}"));
    let lock = files.iter().find(|(path, _)| path.as_str() == LOCK_FILE).ok_or_else(|| {
        unusable("is missing, so this is no bundle; fetch it as `image`, or push it with `imgpkg push -b`".into())
    })?;
    let mut document: Value = serde_saphyr::from_slice(lock.1)
        .map_err(|error| unusable(format!("cannot be read: {error}; push the bundle again")))?;
    let entries = document.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten();
    let mut has_moved = false;
    for image in entries.filter_map(|entry| entry.get_mut("image")) {
        let digest = image.as_str().and_then(|name| name.split_once('@')?.1.parse::<Digest>().ok());
        let digest =
            digest.ok_or_else(|| unusable(format!("names {image} without a digest; push the bundle again")))?;
        if !is_there(digest)? {
            return Ok(files);
        }
        (*image, has_moved) = (format!("{home}@{digest}").into(), true);
    }
    let moved = has_moved.then(|| (lock.0.clone(), Bytes::from(document.to_string())));
    Ok(files.iter().map(|(path, content)| (path.clone(), content.clone())).chain(moved).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> Tree {
        files.iter().map(|(path, text)| (TreePath::parse(path).unwrap(), Bytes::from(text.to_string()))).collect()
    }

    #[test]
    fn a_layer_replaces_and_hides_what_lies_below_it() {
        let lower = tree(&[("a/x", "1"), ("b/x", "1"), ("c", "1"), ("d", "1")]);
        let upper = tree(&[(".wh.a", ""), ("b/.wh..wh..opq", ""), ("b/y", "2"), ("c", "2")]);
        let flat = overlay([Ok(lower), Ok(upper)].into_iter(), &Limits::default()).unwrap();
        assert_eq!(flat, tree(&[("b/y", "2"), ("c", "2"), ("d", "1")]));
    }

    #[test]
    fn a_lock_file_moves_only_with_all_its_images() {
        let [a, b] = ["a", "b"].map(Digest::of);
        let bundle =
            tree(&[(LOCK_FILE, &format!("images:\n- image: one.example/a@{a}\n- image: two.example/b@{b}\n"))]);
        let home = OciAddress::parse("oci://home.example/bundle").unwrap();
        assert_eq!(relocate(bundle.clone(), &home, |digest| Ok(digest == a)).unwrap(), bundle);
        let expected = format!(r#"{{"images":[{{"image":"{home}@{a}"}},{{"image":"{home}@{b}"}}]}}"#);
        assert_eq!(relocate(bundle, &home, |_| Ok(true)).unwrap(), tree(&[(LOCK_FILE, &expected)]));
        assert!(relocate(tree(&[]), &home, |_| Ok(true)).unwrap_err().to_string().contains("no bundle"));
    }
}
