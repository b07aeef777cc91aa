//! The filter `slugify`, with the arguments of python-slugify.

use std::sync::LazyLock;

use minijinja::{Error, State, Value};
use regex::{Captures, Regex};

use super::call::{Parameter, bind, failure, reserve};
use super::collections::items;
use crate::document;

/// An HTML character reference.
static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"&#(?<decimal>\d+);|&#x(?<hex>[[:xdigit:]]+);|&(?:amp|lt|gt|quot|nbsp);").ok());

pub(super) fn slugify(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let names = [
        "input",
        "max_length",
        "word_boundary",
        "separator",
        "save_order",
        "stopwords",
        "regex_pattern",
        "lowercase",
        "replacements",
    ];
    let [text, most, whole_words, separator, keeps_order, stopwords, pattern, lowercase, replacements] =
        bind(state, "slugify", names, arguments)?;
    let mut listed = |list: &Parameter| list.optional().map_or(Ok(Vec::new()), |list| items(state, list));
    let (stopwords, replacements) = (listed(&stopwords)?, listed(&replacements)?);
    let fold = |text: String| if lowercase.flag_or(true) { text.to_lowercase() } else { text };
    let stopwords: Vec<_> = stopwords.iter().map(|word| fold(word.to_string())).collect();

    let text = fold(plain(&replace(state, text.text()?, &replacements)?));
    let unwanted = document::regex(pattern.text_or("[^-a-zA-Z0-9]+")?).map_err(|error| failure(error.message))?;
    let text = unwanted.replace_all(&text, "-");
    let words = text.split('-').filter(|word| !word.is_empty() && !stopwords.iter().any(|stop| stop == word));
    let mut slug = replace(state, &words.collect::<Vec<_>>().join("-"), &replacements)?;
    if let most @ 1.. = most.size_or(0)? {
        slug = shorten(&slug, most, whole_words.flag_or(false), keeps_order.flag_or(false));
    }
    let separator = Value::from_iter(["-", separator.text_or("-")?]);
    replace(state, &slug, &[separator]).map(Value::from)
}

fn replace(state: &State, text: &str, pairs: &[Value]) -> Result<String, Error> {
    pairs.iter().try_fold(text.to_owned(), |text, pair| {
        let (old, new) = (pair.get_item_by_index(0)?.to_string(), pair.get_item_by_index(1)?.to_string());
        reserve(state, text.len() + text.matches(&old).count().saturating_mul(new.len()))?;
        Ok(text.replace(&old, &new))
    })
}

/// In ASCII, with no apostrophes, and no commas within numbers.
fn plain(text: &str) -> String {
    let character = |found: &Captures<'_>| {
        let code = |group, radix| u32::from_str_radix(found.name(group)?.as_str(), radix).ok();
        code("decimal", 10).or_else(|| code("hex", 16)).and_then(char::from_u32).unwrap_or(' ').to_string()
    };
    let text = REFERENCE.as_ref().map_or(text.into(), |reference| reference.replace_all(text, character));
    // python-slugify drops what lies beyond the first plane of Unicode, such as emoji.
    let ascii = deunicode::deunicode(&text.replace('\'', "-").replace(|c| c > '\u{ffff}', "")).replace('\'', "");
    let is_digit = |at: Option<usize>| at.and_then(|at| ascii.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
    let is_in_number = |at: usize| is_digit(at.checked_sub(1)) && is_digit(Some(at + 1));
    ascii.char_indices().filter(|&(at, c)| c != ',' || !is_in_number(at)).map(|(_, c)| c).collect()
}

fn shorten(slug: &str, most: usize, whole_words: bool, keeps_order: bool) -> String {
    let mut kept = String::new();
    for word in slug.split('-').filter(|_| whole_words) {
        if kept.len() + word.len() <= most {
            kept.extend([word, "-"]);
        } else if keeps_order {
            break;
        }
    }
    let kept = if kept.is_empty() { slug.chars().take(most).collect() } else { kept };
    kept.trim_matches('-').into()
}
