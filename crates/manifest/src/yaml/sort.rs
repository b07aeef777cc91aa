//! The order in which the Go libraries write keys: letters after other characters, and runs of digits by their value.

use super::Rules;

/// A merge sort of its own, because the order is not transitive and the standard sorts may panic on such an order.
pub(super) fn sort_by_key<T: Copy>(entries: &mut [(&str, T)], rules: Rules) {
    if entries.windows(2).all(|pair| !precedes(pair[1].0, pair[0].0, rules)) {
        return;
    }
    let middle = entries.len() / 2;
    sort_by_key(&mut entries[..middle], rules);
    sort_by_key(&mut entries[middle..], rules);
    let mut right = middle;
    let mut next = 0;
    let first_half = entries[..middle].to_vec();
    for left in first_half {
        while right < entries.len() && precedes(entries[right].0, left.0, rules) {
            entries[next] = entries[right];
            (next, right) = (next + 1, right + 1);
        }
        entries[next] = left;
        next += 1;
    }
}

fn precedes(a: &str, b: &str, rules: Rules) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x < y,
        (first, second) if first != second => {
            if rules == Rules::V3 && a[..at].ends_with(|c: char| c.is_ascii_digit()) {
                first
            } else {
                second
            }
        }
        _ => {
            // A zero counts as a digit of the number only after another digit that is not zero.
            let mut shared_digits = a[..at].bytes().rev().take_while(u8::is_ascii_digit);
            let lead = i64::from((x == '0' || y == '0') && shared_digits.any(|digit| digit != b'0'));
            let run = |text: &str| {
                text[at..].bytes().take_while(u8::is_ascii_digit).fold((lead, 0), |(value, length), digit| {
                    (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
                })
            };
            (run(a), x) < (run(b), y)
        }
    }
}
