//! Kubernetes label selectors, such as `app=web,tier notin (db),!legacy`.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::Node;

use crate::Result;

pub(super) struct LabelSelector(Vec<(String, Test)>);

enum Test {
    Present,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    pub(super) fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self(Vec::new()));
        }
        let mut in_parentheses = false;
        let separates = |c| {
            in_parentheses = c == '(' || (in_parentheses && c != ')');
            c == ',' && !in_parentheses
        };
        let parse = |part: &str| {
            requirement(part.trim()).ok_or_else(|| {
                Diagnostic::new(format!("{:?} is not a valid selector", part.trim()))
                    .with_hint("write key=value, key!=value, key in (a,b), key notin (a,b), key or !key, with valid label keys and values")
            })
        };
        text.split(separates).map(parse).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A key and the one value that it must have.
    pub(super) fn required_pair(&self) -> Option<(&str, &str)> {
        self.0.iter().find_map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

    pub(super) fn matches<'a>(&self, pairs: impl Fn() -> Option<&'a Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = pairs().and_then(|pairs| pairs.get(key)).map(Node::text);
            let listed = |values: &[String]| values.iter().any(|listed| Some(listed.as_str()) == value);
            let number = || value.and_then(|value| value.parse::<i64>().ok());
            match test {
                Test::Present => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => listed(values),
                Test::NotIn(values) => !listed(values),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

fn requirement(text: &str) -> Option<(String, Test)> {
    if let Some(key) = text.strip_prefix('!').map(str::trim_start) {
        return is_key(key).then(|| (key.into(), Test::Absent));
    }
    let (key, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || "=!<>(".contains(c)).unwrap_or(text.len()));
    let value = |text: &str| Some(text.trim()).filter(|value| value.is_empty() || is_name(value)).map(str::to_owned);
    let list = |text: &str| {
        text.trim_start().strip_prefix('(')?.strip_suffix(')')?.split(',').map(value).collect::<Option<_>>()
    };
    let rest = rest.trim_start();
    let operator =
        ["==", "=", "!=", ">", "<", "in", "notin", ""].into_iter().find(|operator| rest.starts_with(operator))?;
    let operand = &rest[operator.len()..];
    let test = match operator {
        "==" | "=" => Test::In(vec![value(operand)?]),
        "!=" => Test::NotIn(vec![value(operand)?]),
        ">" => Test::Above(value(operand)?.parse().ok()?),
        "<" => Test::Below(value(operand)?.parse().ok()?),
        "in" => Test::In(list(operand)?),
        "notin" => Test::NotIn(list(operand)?),
        _ => operand.is_empty().then_some(Test::Present)?,
    };
    is_key(key).then(|| (key.into(), test))
}

fn is_name(text: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| alphanumeric(c) || "-_.".contains(c))
}

fn is_key(text: &str) -> bool {
    let is_domain = |prefix: &str| {
        prefix.len() <= 253
            && prefix.split('.').all(is_name)
            && !prefix.contains(|c: char| c == '_' || c.is_ascii_uppercase())
    };
    text.split_once('/').map_or_else(|| is_name(text), |(prefix, name)| is_domain(prefix) && is_name(name))
}
