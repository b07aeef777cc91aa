//! Shamir's secret sharing over the field of AES. A share is one byte for each of the secret's, then its x coordinate.

/// `None` if the shares cannot belong together.
pub(crate) fn combine(shares: &[Vec<u8>]) -> Option<Vec<u8>> {
    let points: Vec<(&u8, &[u8])> = shares.iter().map(|share| share.split_last()).collect::<Option<_>>()?;
    let mut secret = vec![0; points.first()?.1.len()];
    for (index, &(&x, ys)) in points.iter().enumerate() {
        let mut others = points.iter().enumerate().filter(|(other, _)| *other != index).map(|(_, point)| *point.0);
        let weight = others.try_fold(1, |weight, other| {
            (other != x && ys.len() == secret.len()).then(|| multiply(weight, multiply(other, invert(other ^ x))))
        })?;
        secret.iter_mut().zip(ys).for_each(|(byte, &y)| *byte ^= multiply(weight, y));
    }
    Some(secret)
}

/// Without branches or tables, so that its time does not depend on the operands.
fn multiply(a: u8, b: u8) -> u8 {
    (0..8).rev().fold(0u8, |product, bit| {
        let doubled = (product << 1) ^ ((product >> 7).wrapping_neg() & 0x1b);
        doubled ^ (((b >> bit) & 1).wrapping_neg() & a)
    })
}

/// The multiplicative group has 255 elements, so the 254th power is the inverse.
fn invert(a: u8) -> u8 {
    (0..7)
        .fold((1, a), |(inverse, power), _| {
            let squared = multiply(power, power);
            (multiply(inverse, squared), squared)
        })
        .0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_has_its_inverse() {
        assert!((1..=255).all(|a| multiply(a, invert(a)) == 1));
    }

    #[test]
    fn shares_that_do_not_belong_together_are_refused() {
        for shares in [vec![], vec![vec![]], vec![vec![1, 7], vec![2, 7]], vec![vec![1, 7], vec![2, 3, 8]]] {
            assert_eq!(combine(&shares), None);
        }
    }
}
