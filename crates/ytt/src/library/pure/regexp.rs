//! `@ytt:regexp`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bowline_gostd::regexp::Pattern;
use bowline_starlark::{Args, Buffer, Result, Thread, Value, spend};

use super::text;
use crate::structure::function;

const MAX_CACHED: usize = 64;
const COMPILING_STEPS: usize = 10_000;

thread_local! {
    /// A matcher uses one pattern on every document. Each render has its own thread.
    static COMPILED: RefCell<HashMap<Vec<u8>, Rc<Pattern>>> = RefCell::default();
}

pub(super) fn module() -> Value {
    let matches = function("regexp.match", |_, args| {
        let [pattern, target] = args.exactly()?;
        let target = text(&target)?;
        Ok(compile(text(&pattern)?, target)?.is_match(target).into())
    });
    crate::structure::module("regexp", [matches, function("regexp.replace", replace)])
}

/// The pattern, with a search of `target` paid for.
fn compile(source: &[u8], target: &[u8]) -> Result<Rc<Pattern>> {
    spend(source.len().saturating_mul(target.len()) / 256)?;
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(pattern) = compiled.get(source) {
            return Ok(pattern.clone());
        }
        spend(COMPILING_STEPS)?;
        let pattern = Rc::new(Pattern::new(source).map_err(|error| error.to_string())?);
        if compiled.len() == MAX_CACHED {
            compiled.clear();
        }
        compiled.insert(source.into(), pattern.clone());
        Ok(pattern)
    })
}

/// The replacement is a template with `$1`, or a function of the matched text.
fn replace(thread: &mut Thread, args: Args) -> Result<Value> {
    let [pattern, target, replacement] = args.exactly()?;
    let target = text(&target)?;
    let pattern = compile(text(&pattern)?, target)?;
    let template = if replacement.is_callable() { None } else { Some(replacement.expect_str()?) };
    let (mut out, mut copied) = (Buffer::default(), 0);
    for found in pattern.matches(target) {
        // Each search may read to the end of the text.
        spend(2 + (target.len() - copied) / 4096 + template.map_or(0, |template| template.len() / 16))?;
        out.push(&target[copied..found.start])?;
        copied = found.end;
        match template {
            Some(template) => pattern.expand(template, target, found.start).try_for_each(|piece| out.push(piece))?,
            None => {
                let result = thread.call(&replacement, Args::new(vec![Value::bytes(&target[found])]))?;
                out.push(result.expect_str()?.as_bytes())?;
            }
        }
    }
    out.push(&target[copied..]).map(|()| out.into())
}
