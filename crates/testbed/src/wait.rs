//! Waiting on conditions.

use std::fmt::Debug;
use std::time::{Duration, Instant};

/// Long enough for an overloaded two-core machine. Only a failing test waits it out.
const DEADLINE: Duration = Duration::from_secs(120);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// One look at a condition: `bool`, `Option<T>`, or `Result<T, E>` whose error describes the state observed.
pub trait Observation {
    type Value;

    fn into_result(self) -> Result<Self::Value, String>;
}

impl Observation for bool {
    type Value = ();

    fn into_result(self) -> Result<(), String> {
        if self { Ok(()) } else { Err("false".to_owned()) }
    }
}

impl<T> Observation for Option<T> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(|| "nothing".to_owned())
    }
}

impl<T, E: std::fmt::Display> Observation for Result<T, E> {
    type Value = T;

    fn into_result(self) -> Result<T, String> {
        self.map_err(|state| format!("{state:#}"))
    }
}

/// Polls `observe` until it succeeds and returns its value; at the deadline, panics with the last state observed.
///
/// The deadline is two minutes, or `BOWLINE_TEST_DEADLINE` seconds.
#[track_caller]
pub fn eventually<O: Observation>(what: &str, mut observe: impl FnMut() -> O) -> O::Value {
    let deadline = deadline();
    let started = Instant::now();
    let mut pause = Duration::from_millis(10);
    loop {
        match observe().into_result() {
            Ok(value) => return value,
            Err(state) => {
                assert!(started.elapsed() < deadline, "waited {deadline:?} in vain for {what}; last observed: {state}");
            }
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 3 / 2);
    }
}

/// Polls `observe` until it returns `expected`.
#[track_caller]
pub fn eventually_eq<T: PartialEq<E> + Debug, E: Debug>(what: &str, expected: E, mut observe: impl FnMut() -> T) {
    eventually(&format!("{what} to be {expected:?}"), || {
        let observed = observe();
        if observed == expected { Ok(()) } else { Err(format!("{observed:?}")) }
    });
}

fn deadline() -> Duration {
    std::env::var("BOWLINE_TEST_DEADLINE").map_or(DEADLINE, |seconds| {
        Duration::from_secs(seconds.parse().expect("BOWLINE_TEST_DEADLINE is a whole number of seconds"))
    })
}
