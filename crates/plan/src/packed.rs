//! An object at rest. As text it takes about a tenth of the memory that its tree does.

use bowline_manifest::{Object, Position};

#[derive(Clone, Debug, PartialEq)]
pub struct PackedObject(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Text(Box<[u8]>, Option<Position>),
    Tree(Box<Object>),
}

/// `serde_json` does not read back what is nested deeper than 128.
const MAX_DEPTH: usize = 100;

impl PackedObject {
    pub fn of(object: &Object) -> Self {
        let text = serde_json::to_vec(object.json()).ok().filter(|_| fits(object.json(), MAX_DEPTH));
        Self(text.map_or_else(
            || Form::Tree(object.clone().into()),
            // Copied, since the allocator would shrink the buffer in name only.
            |text| Form::Text(text.as_slice().into(), object.origin().cloned()),
        ))
    }

    /// `None` cannot happen, and is left to callers to treat as a miss.
    pub fn unpack(&self) -> Option<Object> {
        match &self.0 {
            Form::Text(text, origin) => {
                Some(Object::new(serde_json::from_slice(text).ok()?).ok()?.with_origin(origin.clone()))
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
