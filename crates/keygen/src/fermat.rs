//! Fermat's test with base 2, where a search spends most of its time.
//!
//! It has its own Montgomery squaring, for which `crypto-bigint` uses a general multiplication. Digits of 60 bits leave
//! room to add up a column with no carry, to double for free, and never to subtract the modulus. No branch or address
//! depends on the number.

use crypto_bigint::{Odd, Uint};

pub(crate) const DIGIT_BITS: u32 = 60;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;
/// Enough for 2,048 bits. A column then holds at most 105 products of two digits, and has room for 256.
const MAX_DIGITS: usize = 35;

/// The least significant first.
pub(crate) type Digits = [u64; MAX_DIGITS];

/// Montgomery's R is 2 to the power of all the bits of this many digits.
pub(crate) const fn digit_count<const LIMBS: usize>() -> usize {
    (Uint::<LIMBS>::BITS / DIGIT_BITS + 1) as usize
}

pub(crate) fn digits<const LIMBS: usize>(number: &Uint<LIMBS>) -> Digits {
    std::array::from_fn(|index| {
        let rest = number.unbounded_shr_vartime(index as u32 * DIGIT_BITS);
        u64::from(rest.resize::<{ crypto_bigint::U64::LIMBS }>()) & DIGIT_MASK
    })
}

/// Whether 2 to the power of `number` is 2, modulo `number`. A result can stay unreduced, which fails about one random
/// prime in 2^50.
pub(crate) fn passes<const LIMBS: usize>(number: &Odd<Uint<LIMBS>>) -> bool {
    let params = crypto_bigint::modular::FixedMontyParams::new(*number);
    let double = |value: Uint<LIMBS>| value.double_mod(number.as_nz_ref());
    let spare_bits = digit_count::<LIMBS>() as u32 * DIGIT_BITS - Uint::<LIMBS>::BITS;
    let one = (0..spare_bits).fold(*params.one(), |value, _| double(value));
    let (modulus, negated_inverse) = (digits(number), u64::from(*params.mod_inv()).wrapping_neg());
    let (mut power, exponent) = (digits(&one), modulus);
    for bit in (0..Uint::<LIMBS>::BITS).rev() {
        let doublings = exponent[(bit / DIGIT_BITS) as usize] >> (bit % DIGIT_BITS) & 1;
        square::<LIMBS>(&mut power, doublings, &modulus, negated_inverse);
    }
    power == digits(&double(one))
}

/// Squares `value`, doubles it once or not at all, and divides it by R.
#[inline(never)]
fn square<const LIMBS: usize>(value: &mut Digits, doublings: u64, modulus: &Digits, negated_inverse: u64) {
    let count = digit_count::<LIMBS>();
    let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let mut columns = [0; 2 * MAX_DIGITS];
    for i in 0..count {
        let digit = value[i] << doublings;
        columns[2 * i] += product(digit, value[i]);
        for j in i + 1..count {
            columns[i + j] += product(digit << 1, value[j]);
        }
        let multiple = (columns[i] as u64).wrapping_mul(negated_inverse) & DIGIT_MASK;
        for j in 0..count {
            columns[i + j] += product(multiple, modulus[j]);
        }
        columns[i + 1] += columns[i] >> DIGIT_BITS;
    }
    let mut carry = 0;
    for i in 0..count {
        carry += columns[count + i];
        value[i] = carry as u64 & DIGIT_MASK;
        carry >>= DIGIT_BITS;
    }
}

#[cfg(test)]
mod tests {
    use crypto_bigint::{U1024, U2048};
    use crypto_primes::hazmat::{MillerRabin, SmallFactorsSieve};

    use super::*;

    /// Through the numbers with no small factor, until `primes` of them were prime.
    fn compare<const LIMBS: usize>(start: Uint<LIMBS>, mut primes: usize) {
        let mut numbers = SmallFactorsSieve::new(start, Uint::<LIMBS>::BITS.try_into().unwrap(), false).unwrap();
        while primes > 0 {
            let number = numbers.next().unwrap().to_odd().unwrap();
            let is_prime = MillerRabin::new(number).test_base_two().is_probably_prime();
            assert_eq!(passes(&number), is_prime, "{number}");
            primes -= usize::from(is_prime);
        }
    }

    #[test]
    fn it_agrees_with_miller_rabin() {
        compare(U1024::from_be_slice(&std::array::from_fn::<_, 128, _>(|index| (200 + index * 37) as u8)), 3);
        compare(U2048::from_be_slice(&std::array::from_fn::<_, 256, _>(|index| !(index * index) as u8)), 1);
    }
}
