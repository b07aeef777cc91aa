//! Python's methods of strings, beyond those that minijinja-contrib has.

use minijinja::value::{Tuple, ValueKind};
use minijinja::{Error, State, Value};
use minijinja_contrib::pycompat;

use super::call::{bind, defined, failure, reserve, split_keywords};
use super::collections::{items, list, make_mutable, position};

pub(super) const MAKE_MUTABLE: &str = "__mutable";

pub(super) fn call(state: &mut State, value: &Value, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    match (method, value.as_str()) {
        (MAKE_MUTABLE, _) => make_mutable(state, value),
        (_, Some(text)) => {
            let (positional, keywords) = split_keywords(arguments);
            let mut all = positional.iter().chain(keywords.iter().map(|(_, value)| value));
            all.try_for_each(|argument| defined(state, argument).map(drop))?;
            of_string(state, text, method, arguments)
        }
        ("index", None) if value.kind() == ValueKind::Seq => position(state, value, arguments).map(Value::from),
        _ => pycompat::unknown_method_callback(state, value, method, arguments),
    }
}

fn of_string(state: &mut State, text: &str, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    let built_in =
        |state: &mut State, method| pycompat::unknown_method_callback(state, &text.into(), method, arguments);
    Ok(match method {
        "split" | "rsplit" => {
            let [separator, most] = bind(state, "split", ["sep", "maxsplit"], arguments)?;
            let separator = separator.optional().map(|_| separator.text()).transpose()?;
            let most = most.integer()?.and_then(|most| usize::try_from(most).ok()).unwrap_or(text.len());
            state.consume_fuel(most.min(text.len()) as u64 / 8)?;
            list(split(text, separator, most, method == "rsplit")?.into_iter().map(Value::from))?
        }
        "splitlines" => {
            let lines = built_in(state, method)?;
            list(items(state, &lines)?)?
        }
        "partition" | "rpartition" => {
            let [separator] = bind(state, "partition", ["sep"], arguments)?;
            let separator = separator.text()?;
            let (found, whole) = match method {
                "partition" => (text.split_once(separator), [text, "", ""]),
                _ => (text.rsplit_once(separator), ["", "", text]),
            };
            Tuple::from(found.map_or(whole, |(before, after)| [before, separator, after]).map(Value::from).to_vec())
                .into()
        }
        "removeprefix" | "removesuffix" => {
            let [part] = bind(state, "removeprefix", ["part"], arguments)?;
            let part = part.text()?;
            if method == "removeprefix" { text.strip_prefix(part) } else { text.strip_suffix(part) }
                .unwrap_or(text)
                .into()
        }
        "ljust" | "rjust" | "center" => {
            let [width, fill] = bind(state, "padding", ["width", "fillchar"], arguments)?;
            pad(state, text, method, width.size_or(0)?, fill.text_or(" ")?)?.into()
        }
        "zfill" => {
            let [width] = bind(state, "zfill", ["width"], arguments)?;
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            (sign.to_owned() + &pad(state, digits, "rjust", width.size_or(0)?.saturating_sub(sign.len()), "0")?).into()
        }
        "index" | "rindex" => {
            let found = built_in(state, if method == "index" { "find" } else { "rfind" })?;
            found.as_usize().ok_or_else(|| failure("the substring is not in the string"))?.into()
        }
        "swapcase" => {
            let swap =
                |c: char| if c.is_uppercase() { c.to_lowercase().to_string() } else { c.to_uppercase().to_string() };
            text.chars().map(swap).collect::<String>().into()
        }
        "encode" | "decode" => text.into(),
        "casefold" => built_in(state, "lower")?,
        "isdecimal" => built_in(state, "isdigit")?,
        _ => built_in(state, method)?,
    })
}

/// With no separator, runs of white space separate.
fn split<'t>(text: &'t str, separator: Option<&str>, most: usize, from_right: bool) -> Result<Vec<&'t str>, Error> {
    let mut parts: Vec<&str> = match separator {
        Some("") => return Err(failure("split is given an empty separator")),
        Some(separator) if from_right => text.rsplitn(most.saturating_add(1), separator).collect(),
        Some(separator) => text.splitn(most.saturating_add(1), separator).collect(),
        None => {
            let trim = if from_right { str::trim_end } else { str::trim_start };
            let cut = |rest: &'t str| match from_right {
                true => rest.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest)),
                false => rest.split_once(char::is_whitespace),
            };
            let (mut words, mut rest) = (Vec::new(), trim(text));
            while let Some((word, after)) = cut(rest).filter(|_| words.len() < most) {
                words.push(word);
                rest = trim(after);
            }
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            words
        }
    };
    if from_right {
        parts.reverse();
    }
    Ok(parts)
}

pub(super) fn pad(state: &State, text: &str, method: &str, width: usize, fill: &str) -> Result<String, Error> {
    let missing = width.saturating_sub(text.chars().count());
    reserve(state, missing.saturating_mul(fill.len()))?;
    let before = match method {
        "ljust" => 0,
        "rjust" => missing,
        _ => missing / 2 + (missing & width & 1),
    };
    Ok([&fill.repeat(before), text, &fill.repeat(missing - before)].concat())
}
