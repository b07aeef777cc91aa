//! Makes RSA keys several times as fast as `aws-lc`, which searches on one core. It is a crate of its own so that debug
//! builds can optimise it.

mod fermat;
mod filter;
mod primes;

use aws_lc_rs::encoding::{AsDer, Pkcs8V1Der};
use aws_lc_rs::rsa::{KeyPair, KeyPairComponents, PublicKeyComponents};
use crypto_bigint::{Concat, U1024, U2048, U4096, Uint};

const PUBLIC_EXPONENT: u32 = 65_537;
/// About one pair of primes in 30,000 is unfit, so this many in a row mean that the randomness is broken.
const MAX_PAIRS: usize = 8;

/// The bits of the modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RsaSize {
    Bits2048 = 2048,
    Bits4096 = 4096,
}

/// A new private key as PKCS #8, or `None` if the system's randomness fails.
pub fn rsa(size: RsaSize) -> Option<Vec<u8>> {
    let key = match size {
        RsaSize::Bits2048 => generate::<{ U1024::LIMBS }, { U2048::LIMBS }>(),
        RsaSize::Bits4096 => generate::<{ U2048::LIMBS }, { U4096::LIMBS }>(),
    };
    let der: Pkcs8V1Der = key?.as_der().ok()?;
    Some(der.as_ref().to_vec())
}

fn generate<const HALF: usize, const FULL: usize>() -> Option<KeyPair>
where
    Uint<HALF>: Concat<HALF, Output = Uint<FULL>>,
{
    (0..MAX_PAIRS).map_while(|_| primes::pair::<HALF>()).find_map(|[p, q]| from_primes(&p, &q))
}

/// `None` unless the key meets the conditions of FIPS 186-5, appendix A.1.1, and `aws-lc` finds it consistent.
fn from_primes<const HALF: usize, const FULL: usize>(p: &Uint<HALF>, q: &Uint<HALF>) -> Option<KeyPair>
where
    Uint<HALF>: Concat<HALF, Output = Uint<FULL>>,
{
    let half_bits = Uint::<HALF>::BITS;
    let limit = Uint::<HALF>::ONE.shl_vartime(half_bits - 100);
    let are_close = (p.wrapping_sub(q) <= limit) | (q.wrapping_sub(p) <= limit);
    let [p_order, q_order] = [p, q].map(|prime| prime.wrapping_sub(&Uint::ONE));
    let order = p_order.lcm::<FULL>(&q_order).to_nz().into_option()?;
    let d = Uint::<FULL>::from_u32(PUBLIC_EXPONENT).invert_mod(&order).into_option()?;
    if are_close || d <= Uint::ONE.shl_vartime(half_bits) {
        return None;
    }
    let reduced = |order: Uint<HALF>| Some(bytes(&d.rem(&order.to_nz().into_option()?)));
    let e = PUBLIC_EXPONENT.to_be_bytes()[1..].to_vec();
    let components = KeyPairComponents {
        public_key: PublicKeyComponents { n: bytes(&p.concatenating_mul::<HALF, FULL>(q)), e },
        d: bytes(&d),
        p: bytes(p),
        q: bytes(q),
        dP: reduced(p_order)?,
        dQ: reduced(q_order)?,
        qInv: bytes(&q.invert_odd_mod(&p.to_odd().into_option()?).into_option()?),
    };
    KeyPair::from_components(&components).ok()
}

fn bytes<const LIMBS: usize>(number: &Uint<LIMBS>) -> Vec<u8> {
    number.to_be_bytes().as_slice().to_vec()
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::signature::{self, KeyPair as _, UnparsedPublicKey};
    use crypto_primes::{Flavor, is_prime};

    use super::*;

    /// The first prime of `start`, `start + step` and so on.
    fn prime_from(start: U1024, step: u32) -> U1024 {
        let mut numbers = std::iter::successors(Some(start), |number| Some(number.wrapping_add(&step.into())));
        numbers.find(|number| filter::may_be_prime(&number.to_odd().unwrap())).unwrap()
    }

    #[test]
    fn keys_have_their_size_and_sign() {
        for size in [RsaSize::Bits2048, RsaSize::Bits4096] {
            let key = KeyPair::from_pkcs8(&rsa(size).unwrap()).unwrap();
            let public = PublicKeyComponents::<Vec<u8>>::from(key.public_key());
            assert_eq!((public.n.len() * 8, public.n[0] >> 7, public.e), (size as usize, 1, vec![1, 0, 1]));
            let mut signed = vec![0; key.public_modulus_len()];
            key.sign(&signature::RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), b"text", &mut signed)
                .unwrap();
            let verifier = UnparsedPublicKey::new(&signature::RSA_PKCS1_2048_8192_SHA256, key.public_key());
            verifier.verify(b"text", &signed).unwrap();
        }
    }

    #[test]
    fn no_prime_comes_twice_and_another_test_agrees_with_each() {
        let mut found: Vec<U1024> = (0..4).flat_map(|_| primes::pair().unwrap()).collect();
        assert!(found.iter().all(|prime| is_prime(Flavor::Any, prime) && prime.bit_vartime(1022)));
        found.sort();
        found.dedup();
        assert_eq!(found.len(), 8);
    }

    #[test]
    fn unfit_primes_make_no_key() {
        let start = |byte| U1024::from_be_slice(&[byte; 128]);
        let [p, q] = [0xc5, 0xe7].map(|byte| prime_from(start(byte), 2));
        assert!(from_primes(&p, &q).is_some());
        let neighbour = prime_from(p.wrapping_add(&2u8.into()), 2);
        assert!(from_primes(&p, &neighbour).is_none() && from_primes(&neighbour, &p).is_none());
        assert!(from_primes(&p, &p).is_none());
        let step = 2 * PUBLIC_EXPONENT;
        let multiple = q.wrapping_sub(&q.rem(&U1024::from_u32(step).to_nz().unwrap()));
        assert!(from_primes(&p, &prime_from(multiple | U1024::ONE, step)).is_none());
    }
}
