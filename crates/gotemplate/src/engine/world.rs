//! The clock and the randomness, both of which come from the caller.

use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// What the templates have drawn on so far, besides their data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drawn {
    pub clock: bool,
    /// Randomness that the same seed repeats.
    pub seed: bool,
    /// The system's randomness, which nothing repeats: RSA keys and ECDSA signatures.
    pub entropy: bool,
}

pub(crate) struct World {
    now: SystemTime,
    seed: [u8; 32],
    counter: u64,
    /// What is left of the last block of random bytes.
    unused: Vec<u8>,
    pub(crate) drawn: Drawn,
}

impl World {
    pub(super) fn new(now: SystemTime, seed: [u8; 32]) -> Self {
        Self { now, seed, counter: 0, unused: Vec::new(), drawn: Drawn::default() }
    }

    pub(crate) fn now(&mut self) -> SystemTime {
        self.drawn.clock = true;
        self.now
    }

    /// SHA-256 of the seed and a counter: fit for passwords and keys if the seed is secret.
    pub(crate) fn byte(&mut self) -> u8 {
        self.drawn.seed = true;
        if self.unused.is_empty() {
            self.unused
                .extend(Sha256::new().chain_update(self.seed).chain_update(self.counter.to_be_bytes()).finalize());
            self.counter += 1;
        }
        self.unused.pop().unwrap_or_default()
    }

    pub(crate) fn bytes<const N: usize>(&mut self) -> [u8; N] {
        std::array::from_fn(|_| self.byte())
    }

    /// Uniform in `0..bound`, or 0 if that is empty.
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        let bits = u64::BITS - bound.saturating_sub(1).leading_zeros();
        loop {
            let drawn = (0..bits.div_ceil(8)).fold(0, |sum, _| sum << 8 | u64::from(self.byte()));
            let candidate = drawn >> (bits.next_multiple_of(8) - bits);
            if candidate < bound.max(1) {
                return candidate;
            }
        }
    }
}
