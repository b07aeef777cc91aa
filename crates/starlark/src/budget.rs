//! The limits, and the meter that enforces them.
//!
//! The meter belongs to the operating system's thread, as values do, so making or dropping a value needs no context.

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Work over a thread's whole life: a step is an operation, an element visited or 64 bytes of text.
    pub steps: u64,
    /// Calls and loads that are open at once.
    pub calls: usize,
    /// How far the stack may grow. The default needs a stack of 64 MiB.
    pub stack_bytes: usize,
    /// The size of one string, list or dictionary.
    pub value_bytes: usize,
    /// What all values and programs made since the thread was may hold at once.
    pub memory_bytes: usize,
}

const DEFAULT: Limits =
    Limits { steps: 100_000_000, calls: 2000, stack_bytes: 48 << 20, value_bytes: 64 << 20, memory_bytes: 512 << 20 };

impl Default for Limits {
    fn default() -> Self {
        DEFAULT
    }
}

/// What is left of the limits.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    limits: Limits,
    steps: u64,
    memory_ceiling: usize,
    stack_base: Option<usize>,
}

thread_local! {
    static LIMITS: Cell<Limits> = const { Cell::new(DEFAULT) };
    static STEPS: Cell<u64> = const { Cell::new(u64::MAX) };
    static MEMORY_CEILING: Cell<usize> = const { Cell::new(usize::MAX) };
    static STACK_BASE: Cell<Option<usize>> = const { Cell::new(None) };
    static HELD: Cell<usize> = const { Cell::new(0) };
}

impl Allowance {
    pub(crate) fn new(limits: Limits) -> Self {
        let memory_ceiling = HELD.get().saturating_add(limits.memory_bytes);
        Self { limits, steps: limits.steps, memory_ceiling, stack_base: Some(stack_position()) }
    }

    /// Puts this in force, and returns what was.
    pub(crate) fn install(self) -> Self {
        Self {
            limits: LIMITS.replace(self.limits),
            steps: STEPS.replace(self.steps),
            memory_ceiling: MEMORY_CEILING.replace(self.memory_ceiling),
            stack_base: STACK_BASE.replace(self.stack_base),
        }
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Counts work. It also fails when too much memory is held.
#[inline]
pub fn spend(steps: usize) -> Result<()> {
    let left = STEPS.get().saturating_sub(steps as u64);
    STEPS.set(left);
    if left == 0 || HELD.get() > MEMORY_CEILING.get() { Err(exhausted()) } else { Ok(()) }
}

/// Counts the reading or writing of text.
#[inline]
pub(crate) fn spend_bytes(bytes: usize) -> Result<()> {
    spend(1 + bytes / 64)
}

#[cold]
fn exhausted() -> Error {
    let Limits { steps, memory_bytes, .. } = LIMITS.get();
    Error::limit(match STEPS.get() {
        0 => format!("the limit of {steps} steps is reached; look for a loop that does not end"),
        _ => format!("the limit of {memory_bytes} bytes of memory is reached; look for a value that keeps growing"),
    })
}

/// Fails unless one more value of this size may be built.
#[inline]
pub fn reserve(bytes: usize) -> Result<()> {
    let most = LIMITS.get().value_bytes;
    if bytes > most {
        return Err(Error::limit(format!("a value would pass the limit of {most} bytes; build it in smaller parts")));
    }
    if HELD.get().saturating_add(bytes) > MEMORY_CEILING.get() { Err(exhausted()) } else { Ok(()) }
}

/// Fails when the stack is used up. Whatever recurses over input calls it at each level.
#[inline]
pub fn check_stack() -> Result<()> {
    match STACK_BASE.get() {
        Some(base) if base.abs_diff(stack_position()) > LIMITS.get().stack_bytes => {
            Err(Error::limit("calls or values are nested too deeply; look for one that refers to itself"))
        }
        _ => Ok(()),
    }
}

#[inline]
pub(crate) fn charge(bytes: usize) {
    HELD.set(HELD.get().saturating_add(bytes));
}

#[inline]
pub(crate) fn refund(bytes: usize) {
    HELD.set(HELD.get().saturating_sub(bytes));
}

/// Memory that counts towards the limit for as long as this lives.
#[derive(Debug, Default)]
pub struct Held {
    bytes: usize,
    same_thread: PhantomData<Rc<()>>,
}

impl Held {
    pub fn new(bytes: usize) -> Self {
        charge(bytes);
        Self { bytes, same_thread: PhantomData }
    }

    pub fn add(&mut self, bytes: usize) {
        charge(bytes);
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.bytes)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        refund(self.bytes);
    }
}
