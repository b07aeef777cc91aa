//! The search for a key's two primes.
//!
//! Each candidate is drawn afresh. Stepping through a sieve from one start would save about a fifth of the work, but
//! the time spent on the discarded candidates would then tell something about the prime.

use std::num::NonZero;
use std::sync::OnceLock;
use std::thread;

use crypto_bigint::rand_core::UnwrapErr;
use crypto_bigint::{Odd, Uint};
use crypto_primes::Flavor;
use crypto_primes::fips::{self, FipsOptions};
use getrandom::SysRng;

use crate::filter;

/// A controller runs several renders at once, and more threads would gain one of them only milliseconds.
const MAX_THREADS: usize = 4;
/// What FIPS 186-5, table B.1, asks for 1,024-bit primes. It asks fewer for larger ones.
const MILLER_RABIN_ROUNDS: usize = 5;
/// The candidates from one call to the system.
const BATCH: usize = 32;
/// One candidate in 355 is a 1,024-bit prime, and one in 710 a 2,048-bit one. Only broken randomness gets here.
const MAX_BATCHES: usize = 4000;

/// No thread outlives the call. `None` if the system's randomness fails.
pub(crate) fn pair<const LIMBS: usize>() -> Option<[Uint<LIMBS>; 2]> {
    let [p, q] = [OnceLock::new(), OnceLock::new()];
    let search = || {
        let candidates = (0..MAX_BATCHES).map_while(|_| batch()).flatten();
        for prime in candidates.take_while(|_| q.get().is_none()).filter(is_prime) {
            if let Err(second) = p.set(prime.get()) {
                q.get_or_init(|| second);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS) {
            // If a thread cannot start, the others do its share.
            thread::Builder::new().spawn_scoped(scope, search).ok();
        }
        search();
    });
    Some([p.into_inner()?, q.into_inner()?])
}

/// The two highest bits give a product its full length. The two lowest make Miller-Rabin take the same steps for all.
fn batch<const LIMBS: usize>() -> Option<Vec<Odd<Uint<LIMBS>>>> {
    let three = Uint::<LIMBS>::from_u8(3);
    let fixed_bits = three | three.shl_vartime(Uint::<LIMBS>::BITS - 2);
    let mut random = vec![0; BATCH * Uint::<LIMBS>::BYTES];
    getrandom::fill(&mut random).ok()?;
    let candidate = |bytes| (Uint::from_le_slice(bytes) | fixed_bits).to_odd().into_option();
    random.chunks_exact(Uint::<LIMBS>::BYTES).map(candidate).collect()
}

fn is_prime<const LIMBS: usize>(candidate: &Odd<Uint<LIMBS>>) -> bool {
    let options = FipsOptions::with_mr_iterations(MILLER_RABIN_ROUNDS);
    filter::may_be_prime(candidate) && fips::is_prime(&mut UnwrapErr(SysRng), Flavor::Any, candidate.as_ref(), options)
}
