//! Reading a `--var-file`.

use std::fs;
use std::path::Path;

use bowline_manifest::yaml;

pub(super) const NAME_RULE: &str = "a name has ASCII letters, digits and _, and does not start with a digit";

/// No error quotes the file.
pub(super) fn read(file: &Path) -> Result<Vec<(String, String)>, String> {
    let content = fs::read(file).map_err(|error| error.to_string())?;
    if bowline_manifest::SopsFormat::detect(&content).is_some() {
        return Err("it is encrypted; give what `sops --decrypt` prints".into());
    }
    let text = yaml::decode("", &content).map_err(|_| "it is not text")?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<_> = lines.map(|(line, number)| (assignment(line), number)).collect();
    if lines.first().is_none_or(|(first, _)| first.is_some()) {
        let faulty = |number| format!("line {number} is not NAME=VALUE with its quotes closed; {NAME_RULE}");
        return lines.into_iter().map(|(pair, number)| pair.ok_or_else(|| faulty(number))).collect();
    }
    let neither = |line| format!("line {line} is neither NAME=VALUE nor part of a YAML mapping");
    let documents =
        yaml::parse("", &content, yaml::Rules::V3).map_err(|error| neither(error.position.map_or(1, |it| it.line)))?;
    let mut variables = Vec::new();
    for document in documents.iter().filter(|document| !document.is_null()) {
        let sections = match document.text_of("kind") {
            _ if !document.is_mapping() => return Err(neither(document.line)),
            "ConfigMap" => vec![(document.get("data"), false)],
            "Secret" => vec![(document.get("data"), true), (document.get("stringData"), false)],
            _ => vec![(Some(document), false)],
        };
        for (section, is_base64) in sections {
            let fields = section.map(yaml::Node::fields).unwrap_or_default();
            variables.extend(fields.iter().map(|field| variable(field, is_base64)).collect::<Result<Vec<_>, _>>()?);
        }
    }
    Ok(variables)
}

fn assignment(line: &str) -> Option<(String, String)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let name = Some(name.trim()).filter(|name| bowline_expr::is_variable_name(name))?;
    Some((name.to_owned(), bare_value(value)?.to_owned()))
}

/// As in a shell, a `#` after a space starts a comment unless it is in quotes. `None` if a quote is not closed.
fn bare_value(text: &str) -> Option<&str> {
    let Some(quote) = text.trim_start().chars().next().filter(|first| ['"', '\''].contains(first)) else {
        let comment = [" #", "\t#"].into_iter().filter_map(|mark| text.find(mark)).min();
        return Some(text[..comment.unwrap_or(text.len())].trim());
    };
    let inner = &text.trim_start()[1..];
    let is_last = |end: &usize| inner[end + 1..].trim_start().chars().next().is_none_or(|next| next == '#');
    inner.match_indices(quote).map(|(end, _)| end).find(is_last).map(|end| &inner[..end])
}

fn variable(field: &yaml::Field, is_base64: bool) -> Result<(String, String), String> {
    use base64::Engine as _;
    let faulty = |cause: &str| format!("line {}: {cause}", field.line);
    if !bowline_expr::is_variable_name(&field.key) {
        return Err(faulty(NAME_RULE));
    } else if !field.value.is_scalar() {
        return Err(faulty("a value must be text, not a list or a mapping"));
    }
    let text = field.value.text();
    let decoded = || String::from_utf8(base64::engine::general_purpose::STANDARD.decode(text).ok()?).ok();
    let value =
        if is_base64 { decoded().ok_or_else(|| faulty("the value is not text in base64"))? } else { text.to_owned() };
    Ok((field.key.to_string(), value))
}
