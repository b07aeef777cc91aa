//! Reading the files that Flux decrypts before it builds.

use bowline_manifest::yaml::record::Located;
use bowline_manifest::yaml::{Data, Node};
use bowline_manifest::{Encrypted, Host, SopsFormat};

use super::{Content, Scope, is_http};
use crate::Result;
use crate::state::Build;

impl Scope<'_> {
    /// Like `read`, but gives the plaintext of a local file that is encrypted in `format`, if the options ask for it.
    pub(crate) fn read_secret(&self, build: &mut Build<'_>, path: &Located, format: SopsFormat) -> Result<Content> {
        let content = self.read(build, path)?;
        let is_local = self.remote.is_none() && !is_http(&path.text);
        if !(build.options.decrypt_sources && is_local && format.is_encrypted(&content.bytes)) {
            return Ok(content);
        }
        let encrypted = Encrypted { file: &content.file, bytes: &content.bytes, input: format, output: format };
        let plaintext = build.host.decrypt(&encrypted)?;
        Ok(Content::decrypted(content.file, plaintext))
    }

    pub(crate) fn read_patch(&self, build: &mut Build<'_>, path: &Located) -> Result<Content> {
        let format = SopsFormat::for_name(&path.text);
        let content = self.read_secret(build, path, format)?;
        // To the host such a file is a single value, but a message would quote one of those inside it.
        if format == SopsFormat::Binary && content.is_decrypted() {
            let withhold = |_| content.error(0, "the decrypted patch is not valid YAML");
            mark_values(build.host, &content.document().map_err(withhold)?);
        }
        Ok(content)
    }
}

fn mark_values(host: &dyn Host, node: &Node) {
    match &node.data {
        Data::Scalar(text) => host.mark_secret(text),
        Data::Sequence(items) => items.iter().for_each(|item| mark_values(host, item)),
        Data::Mapping(fields) => {
            let is_public = |key: &str| matches!(key, "apiVersion" | "kind" | "op" | "path");
            fields.iter().filter(|field| !is_public(&field.key)).for_each(|field| mark_values(host, &field.value));
        }
    }
}
