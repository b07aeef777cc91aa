//! Bounds on size and time, checked before memory is spent.

use std::time::{Duration, Instant};

use crate::cancellation::is_cancelled;
use crate::{Error, ErrorKind};

const MIB: u64 = 1 << 20;

/// What one fetch may cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes in one answer of a Git server: a pack, or a list of refs.
    pub pack_bytes: u64,
    /// Bytes in a pack's objects once unpacked, and in a tree's files and paths.
    pub unpacked_bytes: u64,
    /// Objects in a pack, and files and directories in a tree.
    pub entries: u64,
    /// Directories within one another.
    pub depth: usize,
    /// Bytes in a file that a kustomization names by URL, or a chart that an index links to.
    pub remote_file_bytes: u64,
    /// Bytes in the index of a Helm repository.
    pub chart_index_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            pack_bytes: 256 * MIB,
            unpacked_bytes: 512 * MIB,
            entries: 250_000,
            depth: 128,
            remote_file_bytes: 64 * MIB,
            chart_index_bytes: 256 * MIB,
        }
    }
}

impl Limits {
    /// For one answer of a Git server.
    pub(crate) fn download(&self) -> Budget {
        Budget::new(self.pack_bytes, "bytes to download")
    }
}

/// A running total that may not pass its limit.
pub(crate) struct Budget {
    spent: u64,
    limit: u64,
    unit: &'static str,
}

impl Budget {
    /// `unit` completes the phrase "more than 100 …".
    pub(crate) fn new(limit: u64, unit: &'static str) -> Self {
        Self { spent: 0, limit, unit }
    }

    pub(crate) fn spend(&mut self, amount: u64) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(amount);
        if self.spent <= self.limit {
            return Ok(());
        }
        let Self { limit, unit, .. } = self;
        let message = format!(
            "the source has more than {limit} {unit}, which is the limit; keep what is deployed in a smaller one"
        );
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }
}

/// Checks a path of `length` bytes that lies below `depth` directories.
pub(crate) fn check_path(length: usize, depth: usize, limits: &Limits) -> Result<(), Error> {
    // Linux's limit: other controllers could not unpack a longer path.
    const MAX_PATH_BYTES: u64 = 4096;
    Budget::new(MAX_PATH_BYTES, "bytes in one path").spend(length as u64)?;
    Budget::new(limits.depth as u64, "levels of directories").spend(depth as u64)
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    timeout: Duration,
}

impl Deadline {
    pub(crate) fn after(timeout: Duration) -> Self {
        // Timers overflow on durations near the maximum.
        const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        Self { start: Instant::now(), timeout: timeout.min(YEAR) }
    }

    /// The time left, or the error to report when there is none.
    pub(crate) fn remaining(self) -> Result<Duration, Error> {
        if is_cancelled() {
            return Err(Error::new(ErrorKind::Timeout, "the fetch was abandoned"));
        }
        self.timeout.checked_sub(self.start.elapsed()).filter(|left| !left.is_zero()).ok_or_else(|| self.passed())
    }

    pub(crate) fn passed(self) -> Error {
        let message = format!("timed out after {:?}; check the server, or raise the timeout", self.timeout);
        Error::new(ErrorKind::Timeout, message)
    }
}
