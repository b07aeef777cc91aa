//! An object at rest. As text it takes about a tenth of the memory that its tree does, and less once compressed.

use bowline_manifest::{Object, Position};
use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};

#[derive(Clone, Debug, PartialEq)]
pub struct PackedObject(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Text(Box<[u8]>, Option<Position>),
    Tree(Box<Object>),
}

/// `serde_json` does not read back what is nested deeper than 128.
const MAX_DEPTH: usize = 100;

/// Most objects are too short to repeat themselves, and have these words in common. Nothing packed is ever stored.
const COMMON: &[u8] = concat!(
    r#""involvedObject":{"reportingComponent":"firstTimestamp":"lastTimestamp":"type":"Normal","source":{"component":"#,
    r#""kustomize.toolkit.fluxcd.io/v1","helm.toolkit.fluxcd.io/v2","source.toolkit.fluxcd.io/v1","kappctrl.k14s.io/"#,
    r#""artifact":{"digest":"sha256:","lastUpdateTime":"path":"revision":"main@sha1:","url":"http://"history":[{"#,
    r#""inventory":{"entries":[{"id":"lastAppliedRevision":"lastAttemptedRevision":"ReconciliationSucceeded","#,
    r#""interval":"prune":true,"sourceRef":{"kind":"GitRepository","finalizers":["finalizers.fluxcd.io"],"#,
    r#""status":{"conditions":[{"lastTransitionTime":"message":"observedGeneration":"reason":"status":"True","type":"Ready"},"#,
    r#""selector":{"matchLabels":{"app.kubernetes.io/name":"template":{"containers":[{"image":"ports":[{"containerPort":"#,
    r#"{"apiVersion":"apps/v1","kind":"Deployment","serviceAccountName":"annotations":{"bowline.dev/","labels":{"#,
    r#""metadata":{"creationTimestamp":"generation":1,"name":"namespace":"resourceVersion":"uid":"},"spec":{""#,
)
.as_bytes();

impl PackedObject {
    pub fn of(object: &Object) -> Self {
        let text = serde_json::to_vec(object.json()).ok().filter(|_| fits(object.json(), MAX_DEPTH));
        Self(text.map_or_else(
            || Form::Tree(object.clone().into()),
            // Copied, since the allocator would shrink the buffer in name only.
            |text| Form::Text(compress_prepend_size_with_dict(&text, COMMON)[..].into(), object.origin().cloned()),
        ))
    }

    /// `None` cannot happen, and is left to callers to treat as a miss.
    pub fn unpack(&self) -> Option<Object> {
        match &self.0 {
            Form::Text(compressed, origin) => {
                let text = decompress_size_prepended_with_dict(compressed, COMMON).ok()?;
                Some(Object::new(serde_json::from_slice(&text).ok()?).ok()?.with_origin(origin.clone()))
            }
            Form::Tree(object) => Some(Object::clone(object)),
        }
    }
}

fn fits(value: &serde_json::Value, depth: usize) -> bool {
    let mut children =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    children.all(|child| depth > 0 && fits(child, depth - 1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_object_comes_back_the_same_whatever_its_numbers_and_depth() {
        let numbers = json!([1.0, 0.1, 1e300, -0.0, u64::MAX, i64::MIN, 5e-324]);
        for depth in [0, MAX_DEPTH - 3, MAX_DEPTH, 200] {
            let spec = (0..depth).fold(numbers.clone(), |inner, _| json!([inner]));
            let object = Object::new(json!({"kind": "A", "metadata": {"name": "\u{0}é"}, "spec": spec})).unwrap();
            let object = object.with_origin(Position::whole_file("a.yaml"));
            assert_eq!(PackedObject::of(&object).unpack(), Some(object), "{depth}");
        }
    }
}
