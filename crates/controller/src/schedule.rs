//! When a resource is next looked at, if nothing wakes it first.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const PROMPT_ROUNDS: u32 = 3;
/// Spreads out resources that were created together.
const JITTER: f64 = 0.05;

/// The end of an interval that began at `start`. An interval of zero never ends.
pub(crate) fn after(start: Instant, interval: Duration) -> Option<Instant> {
    start.checked_add(interval.mul_f64(1.0 - JITTER * fastrand::f64())).filter(|_| !interval.is_zero())
}

/// When a source follows another to a new revision. If a server answers them differently they wake each other without
/// end, so all but the first rounds are paced like failures.
pub(crate) fn catch_up(round: u32) -> Instant {
    round.checked_sub(PROMPT_ROUNDS + 1).map_or_else(Instant::now, |failures| Backoff { failures }.next_retry())
}

pub(crate) fn instant_of(time: Timestamp) -> Option<Instant> {
    Instant::now().checked_add(time.duration_since(Timestamp::now()).try_into().unwrap_or_default())
}

/// Failures are retried soon and then ever more slowly, whatever the interval, so that a passing fault passes quickly.
#[derive(Default)]
pub(crate) struct Backoff {
    failures: u32,
}

impl Backoff {
    pub(crate) fn next_retry(&mut self) -> Instant {
        let pause = FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST_RETRY);
        self.failures = self.failures.saturating_add(1);
        Instant::now() + pause
    }

    pub(crate) fn reset(&mut self) {
        self.failures = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_that_keep_waking_each_other_slow_down() {
        let start = Instant::now();
        assert!(catch_up(PROMPT_ROUNDS) <= Instant::now());
        assert!(catch_up(PROMPT_ROUNDS + 1) >= start + FIRST_RETRY);
        assert!(catch_up(u32::MAX) >= start + LONGEST_RETRY);
    }
}
