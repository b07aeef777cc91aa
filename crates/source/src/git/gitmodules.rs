//! The file `.gitmodules`, which is in the syntax of Git's configuration.

use std::collections::HashMap;

use bowline_manifest::TreePath;
use indexmap::IndexMap;

use crate::{Error, ErrorKind};

/// The submodules' URLs, empty where one is missing. `root` is where the file lies, and the paths begin with it.
pub(super) fn urls_by_path(file: &[u8], root: &TreePath) -> Result<HashMap<TreePath, String>, Error> {
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let mut modules: IndexMap<&str, HashMap<String, String>> = IndexMap::new();
    let mut current = None;
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        // The line is not quoted, because a URL may hold a password.
        let malformed = || {
            let message = format!("line {number} of {root}/.gitmodules is malformed; correct it in a new commit");
            Error::new(ErrorKind::Corrupt, message)
        };
        // Lines that end with only a carriage return would pass for one line that names no submodule.
        let mut line = Some(line.trim_start()).filter(|line| !line.trim_end().contains('\r')).ok_or_else(malformed)?;
        if let Some(header) = line.strip_prefix('[') {
            (current, line) = section(header).ok_or_else(malformed)?;
        }
        if let Some((key, start)) = line.split_once('=').filter(|(key, _)| !key.contains(['#', ';'])) {
            let value = value(start, lines.by_ref().map(|(_, line)| line)).ok_or_else(malformed)?;
            if let Some(name) = current {
                modules.entry(name).or_default().insert(key.trim().to_ascii_lowercase(), value);
            }
        }
    }
    let located = |mut keys: HashMap<String, String>| {
        Some((root.join(keys.get("path")?).ok()?, keys.remove("url").unwrap_or_default()))
    };
    Ok(modules.into_values().filter_map(located).collect())
}

/// What follows `[`, as the submodule's name if the section is about one, and the rest of the line.
fn section(header: &str) -> Option<(Option<&str>, &str)> {
    let (kind, rest) = header.split_at(header.find([' ', '\t', '.', ']'])?);
    let (name, rest) = match rest.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.split_once("\"]")?,
        None => rest.split_once(']')?,
    };
    Some((kind.eq_ignore_ascii_case("submodule").then_some(name), rest))
}

/// A value without its quotes, escapes and comment. It takes from `more` if a line ends with a backslash.
fn value<'a>(start: &'a str, mut more: impl Iterator<Item = &'a str>) -> Option<String> {
    let (mut value, mut kept, mut quoted) = (String::new(), 0, false);
    let mut characters = start.trim_start().chars();
    while let Some(character) = characters.next() {
        match character {
            '#' | ';' if !quoted => break,
            '"' => quoted = !quoted,
            '\\' => match characters.next() {
                None => characters = more.next().unwrap_or_default().chars(),
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some('b') => value.push('\u{8}'),
                Some(escaped @ ('"' | '\\')) => value.push(escaped),
                Some(_) => return None,
            },
            _ => value.push(character),
        }
        if quoted || !character.is_ascii_whitespace() {
            kept = value.len();
        }
    }
    value.truncate(kept);
    (!quoted).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_syntax_is_git_s() {
        let file = "\u{feff}# a = b\r\n[submodule \"a]\"]\r\n\tpath = ./x/\r\n\tURL=old\r\n[core]\nurl = no\n\
                    [Submodule \"a]\"] url = \"q; r\" s\\\nt  # comment\n[submodule.b]\npath=y\nshallow\nurl=../y\n\
                    [submodule \"lone\"]\npath = z\n";
        let path = |text| TreePath::parse(text).unwrap();
        let expected =
            [(path("in/x"), "q; r st".to_owned()), (path("in/y"), "../y".to_owned()), (path("in/z"), String::new())];
        assert_eq!(urls_by_path(file.as_bytes(), &path("in")).unwrap(), expected.into());
        for broken in
            ["\n[submodule \"a\"", "[submodule \"a\"]\nurl = \"open", "\nurl = a\\q", "\n[submodule \"a\"]\rpath = a"]
        {
            let error = urls_by_path(broken.as_bytes(), &path("in")).unwrap_err().to_string();
            assert!(error.contains("line 2 of in/.gitmodules"), "{error}");
        }
    }
}
