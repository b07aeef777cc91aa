//! What one step hands to the next: YAML documents, each of which remembers the file that it came from.

use bowline_manifest::{Diagnostic, Position, yaml};
use bowline_ytt::Document;
use serde_json::Value;

/// What ytt calls its standard input.
pub(super) const STDIN: &str = "stdin.yml";
const SEPARATOR: &str = "---\n";

/// Each text ends in a line break, and may be several documents.
#[derive(Default)]
pub(super) struct Stream(Vec<Document>);

impl FromIterator<Document> for Stream {
    fn from_iter<I: IntoIterator<Item = Document>>(documents: I) -> Self {
        Self(documents.into_iter().collect())
    }
}

impl Stream {
    pub(super) fn text(&self) -> String {
        self.0.iter().flat_map(|document| [SEPARATOR, &document.yaml]).collect()
    }

    /// Where the document came from that has this position in [`Stream::text`].
    pub(super) fn origin_of(&self, position: &Position) -> Option<Position> {
        let mut last_line = 0;
        let mut documents = self.0.iter().filter(|_| &*position.file == STDIN && position.line > 0);
        let found = documents.find(|document| {
            last_line += 1 + document.yaml.lines().count();
            position.line as usize <= last_line
        });
        found?.position.clone()
    }

    pub(super) fn values(&self) -> Result<Vec<(Value, Option<Position>)>, Diagnostic> {
        let mut values = Vec::new();
        for Document { yaml, position } in &self.0 {
            let parsed = yaml::parse_json("", yaml.as_bytes());
            let parsed = parsed.map_err(|error| Diagnostic { position: position.clone(), ..error })?;
            values.extend(parsed.into_iter().map(|(value, _)| (value, position.clone())));
        }
        Ok(values)
    }
}
