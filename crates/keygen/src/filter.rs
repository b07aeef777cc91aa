//! Cheap ways to discard a candidate. A fault here can lose primes, but cannot make a composite pass for one.
//!
//! A number that passes takes the same steps as any other that does.

use std::sync::LazyLock;

use crypto_bigint::{Odd, Uint};

use crate::fermat::{self, DIGIT_BITS, Digits};

/// Past this, a division costs more than the exponentiations that it saves.
const DIVISOR_LIMIT: u64 = 1 << 15;
/// Leaves room to add up a product with each digit.
const PRODUCT_LIMIT: u64 = 1 << 62;

/// An odd number, prepared so that it is divided by with multiplications alone.
struct Divisor {
    value: u64,
    /// Modulo 2^64. It maps the multiples of `value`, and nothing else, to their quotients.
    inverse: u64,
    largest_quotient: u64,
}

impl Divisor {
    fn new(value: u64) -> Self {
        // Each of Newton's steps doubles the three bits that are right at first.
        let improve = |guess: u64, _| guess.wrapping_mul(2u64.wrapping_sub(value.wrapping_mul(guess)));
        Self { value, inverse: (0..5).fold(value, improve), largest_quotient: u64::MAX / value }
    }

    fn divides(&self, number: u64) -> bool {
        number.wrapping_mul(self.inverse) <= self.largest_quotient
    }

    /// `number` divided by 2^64 modulo this, which keeps the factors that they share.
    fn shorten(&self, number: u128) -> u64 {
        let multiple = u128::from((number as u64).wrapping_mul(self.inverse)) * u128::from(self.value);
        (number >> 64) as u64 + self.value - (multiple >> 64) as u64
    }
}

/// Small primes whose product fits a word, so that one reduction serves them all.
struct Group {
    product: Divisor,
    /// What each digit's place is worth, modulo the product.
    weights: Digits,
    primes: Vec<Divisor>,
}

impl Group {
    fn new(product: u64, primes: Vec<Divisor>) -> Self {
        let mut next = 1;
        let weights = std::array::from_fn(|_| {
            let after = (u128::from(next) << DIGIT_BITS) % u128::from(product);
            std::mem::replace(&mut next, after as u64)
        });
        Self { product: Divisor::new(product), weights, primes }
    }

    fn has_factor_of(&self, digits: &[u64]) -> bool {
        let sum =
            digits.iter().zip(&self.weights).map(|(digit, weight)| u128::from(*digit) * u128::from(*weight)).sum();
        let rest = self.product.shorten(sum);
        self.primes.iter().any(|prime| prime.divides(rest))
    }
}

static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    let is_prime = |&odd: &u64| (3..=odd.isqrt()).step_by(2).all(|divisor| odd % divisor != 0);
    let mut rest = (3..DIVISOR_LIMIT).step_by(2).filter(is_prime).peekable();
    let mut groups = Vec::new();
    while rest.peek().is_some() {
        let (mut product, mut primes) = (1, Vec::new());
        while let Some(prime) = rest.next_if(|prime| prime.saturating_mul(product) < PRODUCT_LIMIT) {
            product *= prime;
            primes.push(Divisor::new(prime));
        }
        groups.push(Group::new(product, primes));
    }
    groups
});

/// For a number above [`DIVISOR_LIMIT`].
pub(crate) fn may_be_prime<const LIMBS: usize>(number: &Odd<Uint<LIMBS>>) -> bool {
    !has_small_factor(number) && fermat::passes(number)
}

fn has_small_factor<const LIMBS: usize>(number: &Uint<LIMBS>) -> bool {
    let digits = fermat::digits(number);
    GROUPS.iter().any(|group| group.has_factor_of(&digits[..fermat::digit_count::<LIMBS>()]))
}

#[cfg(test)]
mod tests {
    use crypto_bigint::{Limb, NonZero, Random, U1024, U2048};
    use getrandom::SysRng;

    use super::*;

    fn compare<const LIMBS: usize>() {
        let random = std::iter::repeat_with(|| Uint::<LIMBS>::try_random_from_rng(&mut SysRng).unwrap() | Uint::ONE);
        let largest = (0..100u32).map(|step| Uint::MAX.wrapping_sub(&Uint::from_u32(step * 2)));
        for number in random.take(200).chain(largest) {
            let divides = |divisor| number.rem_limb(NonZero::new(Limb(divisor)).unwrap()) == Limb::ZERO;
            assert_eq!(has_small_factor(&number), (3..DIVISOR_LIMIT).step_by(2).any(divides), "{number}");
        }
    }

    #[test]
    fn a_small_factor_is_found_exactly_when_there_is_one() {
        compare::<{ U1024::LIMBS }>();
        compare::<{ U2048::LIMBS }>();
    }
}
