//! The work that one evaluation may do, counted roughly in bytes touched.

use std::cell::Cell;

use cel::ExecutionError;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString};
use cel::common::value::Val;

const BUDGET: usize = 32 * 1024 * 1024;

/// What any value costs besides its content.
const VALUE_COST: usize = 64;

thread_local! {
    /// The library's functions are plain pointers, so they find the count here. Each evaluation has its own thread.
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn is_spent() -> bool {
    SPENT.get() > BUDGET
}

pub(super) fn spend(cost: usize) -> Result<(), ExecutionError> {
    SPENT.set(SPENT.get().saturating_add(cost));
    if is_spent() { Err(ExecutionError::function_error("budget", "spent")) } else { Ok(()) }
}

/// Pays for a copy of `value`.
pub(super) fn spend_on(value: &dyn Val) -> Result<(), ExecutionError> {
    spend(VALUE_COST)?;
    if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().try_for_each(|item| spend_on(item.as_ref()))
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().try_for_each(|(key, item)| spend(length(key.inner())).and_then(|()| spend_on(item.as_ref())))
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(Ok(()), spend_on)
    } else {
        spend(length(value))
    }
}

/// The bytes of a string or the items of a list; zero for anything else.
pub(super) fn length(value: &dyn Val) -> usize {
    let text = value.downcast_ref::<CelString>().map(|text| text.inner().len());
    text.or_else(|| value.downcast_ref::<CelBytes>().map(|bytes| bytes.inner().len()))
        .or_else(|| value.downcast_ref::<CelList>().map(|list| list.inner().len()))
        .unwrap_or(0)
}
