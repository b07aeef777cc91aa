//! `@ytt:overlay`

use bowline_starlark::{Args, Result, Thread, Value};

use crate::convert::{to_node, view};
use crate::error::{fail, position_of};
use crate::fragment::Fragment;
use crate::node::Node;
use crate::overlay::{apply, has_same_value_at, is_subset};
use crate::structure::{function, module};

/// A function of an index or key, the left value and the right value.
fn matcher(name: &'static str, test: impl Fn(&mut Thread, [Value; 3]) -> Result<bool> + 'static) -> Value {
    function(name, move |thread, args| test(thread, args.exactly()?).map(Value::Bool)).1
}

/// Whether any of `matchers` says `wanted`.
fn any_says(thread: &mut Thread, matchers: &[Value], arguments: &[Value; 3], wanted: bool) -> Result<bool> {
    for matcher in matchers {
        if thread.call(matcher, Args::new(arguments.to_vec()))?.expect_bool()? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn at_least_one(args: Args) -> Result<Vec<Value>> {
    if args.positional.is_empty() { fail("it takes at least one argument") } else { Ok(args.positional) }
}

pub(super) fn members() -> Value {
    let members = [
        function("overlay.apply", apply_all),
        ("all", matcher("overlay.all", |_, _| Ok(true))),
        function("overlay.index", |_, args| {
            let wanted = args.exactly::<1>()?[0].expect_int()?;
            Ok(matcher("overlay.index_matcher", move |_, [index, ..]| Ok(index.expect_int()? == wanted)))
        }),
        function("overlay.map_key", |_, args| {
            let key = Node::Str(args.exactly::<1>()?[0].expect_str()?.clone());
            Ok(matcher("overlay.map_key_matcher", move |_, [_, left, right]| {
                has_same_value_at(&key, &view(&left)?, &view(&right)?)
            }))
        }),
        function("overlay.subset", |_, args| {
            let [part] = args.exactly()?;
            Ok(matcher("overlay.subset_matcher", move |_, [_, left, _]| is_subset(&view(&part)?, &view(&left)?)))
        }),
        function("overlay.and_op", |_, args| {
            let all = at_least_one(args)?;
            Ok(matcher("overlay.and_op", move |thread, arguments| Ok(!any_says(thread, &all, &arguments, false)?)))
        }),
        function("overlay.or_op", |_, args| {
            let any = at_least_one(args)?;
            Ok(matcher("overlay.or_op", move |thread, arguments| any_says(thread, &any, &arguments, true)))
        }),
        function("overlay.not_op", |_, args| {
            let negated = args.exactly::<1>()?;
            Ok(matcher("overlay.not_op", move |thread, arguments| any_says(thread, &negated, &arguments, false)))
        }),
    ];
    module("overlay", members)
}

/// A fragment on the left is changed too, as in ytt.
fn apply_all(thread: &mut Thread, args: Args) -> Result<Value> {
    let values = at_least_one(args)?;
    let overlays = values[1..].iter().map(to_node).collect::<Result<Vec<_>>>()?;
    let position = thread.position().as_ref().map(position_of);
    apply(thread, to_node(&values[0])?, &overlays, position.as_ref()).map(Fragment::value)
}
