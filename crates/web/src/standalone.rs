//! A plan as one file, drawn by the dashboard's own code.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use sha2::{Digest as _, Sha256};

use crate::assets;
use crate::view::Report;

/// Each after those that it imports. They become one module, so no two may declare the same name.
const MODULES: [&str; 7] = ["dom.js", "widgets.js", "layout.js", "lines.js", "graph.js", "changes.js", "plan.js"];
const STYLES: [&str; 2] = ["base.css", "graph.css"];

/// The page may load nothing, and run only its own script.
pub fn plan_page(title: &str, report: &Report) -> String {
    let lines = MODULES.into_iter().filter_map(assets::find).flat_map(str::lines);
    let script: String = lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect();
    let style: String =
        STYLES.into_iter().filter_map(assets::find).flat_map(str::lines).flat_map(|it| [it, "\n"]).collect();
    let [script_hash, style_hash] = [&script, &style].map(|text| STANDARD.encode(Sha256::digest(text)));
    // Without `<`, no text can end the element that holds it.
    let data = json!({"title": title, "report": report}).to_string().replace('<', "\\u003c");
    let summary = report.summary.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Bowline plan</title>
<style>{style}</style>
</head>
<body>
<div id="root"><p class="empty">{summary} The details need JavaScript: download this file, and open it.</p></div>
<script id="plan" type="application/json">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"#
    )
}
