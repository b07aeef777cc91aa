//! Renders with the real `helm`.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bowline_gotemplate::Str;
use bowline_testbed::{Tool, tool};

use crate::ours::DATA;

/// The output of each template, from one run. They share the names that they define.
pub(crate) fn render_all(templates: &[&str]) -> Result<Vec<Str>, String> {
    let chart = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| fs::write(chart.path().join(path), text).unwrap();
    fs::create_dir(chart.path().join("templates")).unwrap();
    write("Chart.yaml", "{apiVersion: v2, name: cases, version: 1.0.0}");
    write("data.json", DATA);
    let mut main = String::from("outputs:\n");
    for (index, template) in templates.iter().enumerate() {
        write(&format!("templates/_{index}"), template);
        let output = format!(r#"include "cases/templates/_{index}" (.Files.Get "data.json" | mustFromJson)"#);
        main.push_str(&format!("- x{{{{ {output} | b64enc }}}}\n"));
    }
    write("templates/main.yaml", &main);

    let mut helm = Command::new(tool(Tool::Helm));
    helm.arg("template").arg(chart.path()).env_clear().env("HOME", chart.path()).env("TZ", "UTC");
    let run = helm.output().unwrap();
    if !run.status.success() {
        return Err(String::from_utf8_lossy(&run.stderr).into_owned());
    }
    let stdout = String::from_utf8(run.stdout).unwrap();
    let encoded = stdout.lines().filter_map(|line| line.strip_prefix("- x"));
    let outputs: Vec<Str> = encoded.map(|text| BASE64_STANDARD.decode(text).unwrap().into()).collect();
    assert_eq!(outputs.len(), templates.len());
    Ok(outputs)
}

pub(crate) fn render(template: &str) -> Result<Str, String> {
    render_all(&[template]).map(|mut outputs| outputs.remove(0))
}
