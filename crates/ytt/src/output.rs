//! What a render gives.

use bowline_manifest::{Diagnostic, Position, yaml};

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The text files, then the YAML files that had documents.
    pub files: Vec<OutputFile>,
    /// What the templates passed to `print`.
    pub printed: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: String,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Yaml(Vec<Document>),
    Text(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Document {
    /// Without `---`.
    pub yaml: String,
    pub position: Option<Position>,
}

impl Output {
    /// The documents of all YAML files. None is empty.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.files.iter().flat_map(|file| match &file.content {
            Content::Yaml(documents) => documents.as_slice(),
            Content::Text(_) => &[],
        })
    }

    /// What ytt prints.
    pub fn yaml(&self) -> String {
        stream(self.documents())
    }
}

impl Content {
    /// What ytt writes to the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Yaml(documents) => stream(documents.iter()).into_bytes(),
            Self::Text(text) => text.clone(),
        }
    }
}

fn stream<'a>(documents: impl Iterator<Item = &'a Document>) -> String {
    documents.map(|document| document.yaml.as_str()).collect::<Vec<_>>().join("---\n")
}

impl Document {
    /// What `ytt -o json` prints.
    pub fn json_text(&self) -> Result<String, Diagnostic> {
        let text = crate::yaml::read(&"".into(), self.yaml.as_bytes(), false).and_then(|parsed| {
            crate::json::encode(&parsed.documents.into_iter().next().unwrap_or_default().value, 0, true)
        });
        text.map_err(|error| Diagnostic::new(error.message()).at(self.position.clone()))
    }

    /// The document as the Kubernetes tools read it.
    pub fn json(&self) -> Result<serde_json::Value, Diagnostic> {
        match yaml::parse_json("", self.yaml.as_bytes()) {
            Ok(documents) => Ok(documents.into_iter().next().map(|(value, _)| value).unwrap_or_default()),
            Err(error) => Err(Diagnostic { position: self.position.clone(), ..error }),
        }
    }
}
