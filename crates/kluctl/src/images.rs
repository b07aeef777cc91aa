//! `images.get_image`. It prints a placeholder, because the image depends on the object that it ends up in.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::{Decode, Decoder, records};
use bowline_manifest::{Diagnostic, Object};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Args, Item, Result, document};

const START: &str = "XXXXXbegin_get_image_";
const END: &str = "_end_get_imageXXXXX";

/// What an image resolves to. Only the image or its pattern, the namespace, deployment and container are matched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FixedImage {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_regex: Option<String>,
    pub result_image: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployed_image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Value>,
    /// `Kind/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deploy_tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment_dir: Option<String>,
}

records! {
    struct ImagesFile {
        images: Vec<FixedImage> = "images",
    }
}

impl Decode for FixedImage {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let at = decoder.position(node.line);
        let written: Args = decoder.decode(node, field)?;
        let image =
            Self::deserialize(&written).map_err(|error| Diagnostic::new(format!("{field}: {error}")).at(at.clone()))?;
        let known = json!(image);
        let is_unset = |value: &Value| value.is_null() || *value == json!([]);
        if let Some((key, _)) = written.iter().find(|(key, value)| known.get(key).is_none() && !is_unset(value)) {
            return Err(Diagnostic::new(format!("unknown field {key:?} in {field}")).at(at));
        }
        image.check().map_err(|error| error.at(at))?;
        Ok(image)
    }
}

impl FixedImage {
    /// Reads `image[:namespace[:deployment[:container]]]=result`.
    pub fn parse_flag(text: &str) -> Result<Self> {
        let (selector, result) = text.split_once('=').unwrap_or_default();
        let mut parts = selector.split(':').map(String::from);
        let (image, namespace, deployment, container) = (parts.next(), parts.next(), parts.next(), parts.next());
        if selector.is_empty() || result.is_empty() || result.contains('=') || parts.next().is_some() {
            let error = Diagnostic::new(format!("{text:?} is not a fixed image"));
            return Err(error.with_hint("write image[:namespace[:deployment[:container]]]=result"));
        }
        Ok(Self { image, namespace, deployment, container, result_image: result.into(), ..Self::default() })
    }

    pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Vec<Self>> {
        Ok(document::read::<ImagesFile>(name, bytes)?.images)
    }

    pub(crate) fn check(&self) -> Result<()> {
        document::require(&self.result_image, "resultImage", &None)?;
        if self.image.is_some() == self.image_regex.is_some() {
            return Err(Diagnostic::new("a fixed image needs exactly one of image and imageRegex"));
        }
        Ok(())
    }

    fn matches(&self, used: &Self) -> Result<bool> {
        let fields =
            |image: &Self| [&image.image, &image.namespace, &image.deployment, &image.container].map(Clone::clone);
        let agrees =
            fields(self).into_iter().zip(fields(used)).all(|(wanted, actual)| wanted.is_none() || wanted == actual);
        match &self.image_regex {
            Some(pattern) if agrees => {
                Ok(document::regex(pattern)?.is_match(used.image.as_deref().unwrap_or_default()))
            }
            _ => Ok(agrees),
        }
    }
}

pub(crate) fn placeholder(image: &str) -> String {
    format!("{START}{}{END}", STANDARD.encode(format!("{{\"image\": {}}}", Value::from(image))))
}

/// Replaces the placeholders in the objects of one item.
pub(crate) struct Resolver<'a> {
    /// Later ones win.
    pub(crate) fixed: &'a [FixedImage],
    /// Their list `images` is the last resort.
    pub(crate) variables: &'a Args,
    pub(crate) item: &'a Item,
    pub(crate) used: Vec<FixedImage>,
}

impl Resolver<'_> {
    pub(crate) fn resolve(&mut self, object: Object) -> Result<Object> {
        let (id, origin) = (object.id(), object.origin().cloned());
        let mut reference = json!({"group": id.group, "version": object.version(), "kind": id.kind, "name": id.name, "namespace": id.namespace});
        reference.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| value != ""));
        let place = FixedImage {
            namespace: Some(id.namespace.clone()),
            object: Some(reference),
            deployment: Some(format!("{}/{}", id.kind, id.name)),
            deploy_tags: self.item.tags.clone(),
            deployment_dir: self.item.directory.clone(),
            ..FixedImage::default()
        };
        let mut json = object.into_json();
        let resolved = self.walk(&mut json, "", &place);
        resolved
            .and_then(|()| Object::new(json).map_err(|error| Diagnostic::new(error.to_string())))
            .map(|object| object.with_origin(origin.clone()))
            .map_err(|error| Diagnostic { message: format!("{id}: {}", error.message), ..error }.at(origin))
    }

    /// `container` is the name beside `value`.
    fn walk(&mut self, value: &mut Value, container: &str, place: &FixedImage) -> Result<()> {
        let name = value["name"].as_str().unwrap_or_default().to_owned();
        match value {
            Value::Object(map) => map.values_mut().try_for_each(|child| self.walk(child, &name, place)),
            Value::Array(items) => items.iter_mut().try_for_each(|child| self.walk(child, "", place)),
            Value::String(text) if text.contains(START) => {
                let mut pieces = text.split(START);
                let mut resolved = pieces.next().unwrap_or_default().to_owned();
                for piece in pieces {
                    let (image, rest) = read_placeholder(piece).ok_or_else(|| {
                        Diagnostic::new("the result of images.get_image was changed")
                            .with_hint("use it without filters")
                    })?;
                    resolved += &self.find(FixedImage {
                        image: Some(image),
                        container: Some(container.into()),
                        ..place.clone()
                    })?;
                    resolved += rest;
                }
                *text = resolved;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn find(&mut self, mut used: FixedImage) -> Result<String> {
        let listed = self.variables.get("images").map_or_else(Node::null, Node::from_json);
        let listed: Vec<FixedImage> = document::decode("the variable images", &listed, "images")?;
        for fixed in listed.iter().chain(self.fixed).rev() {
            if fixed.matches(&used)? {
                used.result_image.clone_from(&fixed.result_image);
                self.used.push(used);
                return Ok(fixed.result_image.clone());
            }
        }
        let image = used.image.unwrap_or_default();
        Err(Diagnostic::new(format!("there is no fixed image for {image}"))
            .with_hint(format!("list it under images in the target or in a variable, or pass -F {image}=IMAGE")))
    }
}

/// The image, and the text after the placeholder.
fn read_placeholder(text: &str) -> Option<(String, &str)> {
    let (encoded, rest) = text.split_once(END)?;
    let content: Value = serde_json::from_slice(&STANDARD.decode(encoded).ok()?).ok()?;
    Some((content["image"].as_str()?.into(), rest))
}
