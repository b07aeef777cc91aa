//! Cheap ways to discard a candidate. A fault here can lose primes, but cannot make a composite pass for one.
//!
//! A number that passes takes the same steps as any other that does.

use std::sync::LazyLock;

use crypto_bigint::{Limb, NonZero, Odd, Reciprocal, Uint, Word};

use crate::fermat;

/// Past this, a division costs more than the exponentiations that it saves.
const DIVISOR_LIMIT: Word = 1 << 14;

/// Small primes whose product fits a word, so that one long division serves them all.
struct Group {
    product: Reciprocal,
    primes: Vec<Reciprocal>,
}

static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    let reciprocal = |divisor| Reciprocal::new(NonZero::new(Limb(divisor)).unwrap_or(NonZero::<Limb>::ONE));
    let is_prime = |&odd: &Word| (3..=odd.isqrt()).step_by(2).all(|divisor| odd % divisor != 0);
    let mut rest = (3..DIVISOR_LIMIT).step_by(2).filter(is_prime).peekable();
    let mut groups = Vec::new();
    while rest.peek().is_some() {
        let (mut product, mut primes) = (1, Vec::new());
        while let Some(prime) = rest.next_if(|prime| prime.checked_mul(product).is_some()) {
            product *= prime;
            primes.push(reciprocal(prime));
        }
        groups.push(Group { product: reciprocal(product), primes });
    }
    groups
});

/// For a number above [`DIVISOR_LIMIT`].
pub(crate) fn may_be_prime<const LIMBS: usize>(number: &Odd<Uint<LIMBS>>) -> bool {
    !has_small_factor(number) && fermat::passes(number)
}

fn has_small_factor<const LIMBS: usize>(number: &Uint<LIMBS>) -> bool {
    GROUPS.iter().any(|group| {
        let rest = Uint::new([number.rem_limb_with_reciprocal(&group.product)]);
        group.primes.iter().any(|prime| rest.rem_limb_with_reciprocal(prime) == Limb::ZERO)
    })
}

#[cfg(test)]
mod tests {
    use crypto_bigint::{Random, U1024};
    use getrandom::SysRng;

    use super::*;

    #[test]
    fn a_small_factor_is_found_exactly_when_there_is_one() {
        for _ in 0..300 {
            let number = U1024::try_random_from_rng(&mut SysRng).unwrap() | U1024::ONE;
            let divides = |divisor| number.rem_limb(NonZero::new(Limb(divisor)).unwrap()) == Limb::ZERO;
            assert_eq!(has_small_factor(&number), (3..DIVISOR_LIMIT).step_by(2).any(divides), "{number}");
        }
    }
}
