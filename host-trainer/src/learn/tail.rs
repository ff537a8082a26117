//! A threshold that is seldom passed, from fewer scores than could show that: peaks over threshold.

/// The highest scores that the tail is fitted to: at most one in so many, and between these counts.
const TAIL: (usize, [usize; 2]) = (10, [8, 100]);

/// The score that `expected` of as many scores as `falling` pass, which may be far less than one.
///
/// Beyond its highest few, a distribution is taken to fall off exponentially. That is cautious for
/// a bell curve. Where none is expected, none of these passes.
pub fn threshold(falling: &[f64], expected: f64) -> Option<f64> {
    let count = (falling.len() / TAIL.0).clamp(TAIL.1[0], TAIL.1[1]);
    let (foot, tail) = falling[..falling.len().min(count + 1)].split_last()?;
    let seen = falling[(expected as usize).min(falling.len() - 1)];
    if expected >= tail.len() as f64 {
        return Some(seen);
    }
    let excess = tail.iter().map(|score| score - foot).sum::<f64>() / tail.len() as f64;
    Some(seen.max(foot + excess * libm::log(tail.len() as f64 / expected)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exponential_tail_is_followed_past_its_last_score() {
        let falling = Vec::from_iter((1..=1000).map(|rank| -(f64::from(rank) / 1000.0).ln()));
        for expected in [300.0f64, 5.0, 0.01] {
            let (found, exact) = (
                super::threshold(&falling, expected),
                -(expected / 1000.0).ln(),
            );
            assert!(
                (found.unwrap() / exact - 1.0).abs() < 0.03,
                "{found:?} {exact}"
            );
        }
        assert_eq!(super::threshold(&[], 1.0), None);
    }
}
