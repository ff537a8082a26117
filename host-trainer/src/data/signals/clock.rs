//! What a column of times says of a recording: its rate, its gaps and its lost rows.

use crate::base::text::rounded;

/// A step in time this many times the usual one is a gap.
const GAP: f64 = 4.5;
/// A steady clock's steps are within this share of a period from a whole number of them.
const STEADY: f64 = 0.2;

/// What lies before a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Before {
    /// So many lost samples, mostly none.
    Lost(usize),
    Gap,
}

/// The rate of samples at `times`, of which some rise, if it can be told; and what lies before each
/// but the first.
pub(super) fn read(times: &[f64]) -> (Option<f32>, Vec<Before>) {
    let steps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
    let mut rises = Vec::from_iter(steps.iter().copied().filter(|&step| step > 0.0));
    rises.sort_by(f64::total_cmp);
    let usual = rises[rises.len() / 2];
    let is_even = |step: f64| (0.0..=GAP * usual).contains(&step);
    let is_whole = |step: f64| (step / usual - (step / usual).round().max(1.0)).abs() < STEADY;
    // Where a step is one tick of a clock in milliseconds, a longer one may be only rounding.
    let is_steady = (usual / 1e-3 - 1.0).abs() > STEADY
        && steps.iter().all(|&step| !is_even(step) || is_whole(step));
    let before = Vec::from_iter(steps.iter().map(|&step| match is_even(step) {
        true if is_steady => Before::Lost((step / usual).round() as usize - 1),
        true => Before::Lost(0),
        false => Before::Gap,
    }));
    // A clock that ticks more slowly than the samples come is read from its first tick to its last.
    let ticks = |step: &f64| *step > 0.0;
    let first = steps.iter().position(ticks).unwrap_or(0) + usize::from(steps.contains(&0.0));
    let last = steps.iter().rposition(ticks).unwrap_or(0);
    let (mut samples, mut seconds) = (0, 0.0);
    for at in first..=last {
        if let Before::Lost(lost) = before[at] {
            (samples, seconds) = (samples + 1 + lost, seconds + steps[at]);
        }
    }
    let rate = (seconds > 0.0).then(|| rounded(samples as f64 / seconds, 3) as f32);
    (rate, before)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(count: usize, time: impl Fn(f64) -> f64) -> (Option<f32>, Vec<Before>) {
        read(&Vec::from_iter((0..count).map(|at| time(at as f64))))
    }

    #[test]
    fn a_coarse_or_rounded_clock_gives_the_rate_and_loses_nothing() {
        for (rate, tick) in [(400.0, 1.0), (400.0, 1e-3), (900.0, 1e-3), (100.0, 0.0156)] {
            let (found, before) = of(2000, |at| ((at + 70.5) / rate / tick).floor() * tick);
            assert!(
                (f64::from(found.unwrap()) / rate - 1.0).abs() < 0.003,
                "{found:?}"
            );
            assert!(
                before.iter().all(|&it| it == Before::Lost(0)),
                "{rate} {tick}"
            );
        }
        assert_eq!(of(500, |at| (at / 400.0).floor()).0, None);
    }

    #[test]
    fn a_steady_clock_shows_lost_rows_and_keeps_its_rate() {
        let (rate, before) = of(100, |at| (at + 2.0 * (at / 10.0).floor()) / 400.0);
        assert_eq!(rate, Some(400.0));
        assert_eq!(before[8..11], [0, 2, 0].map(Before::Lost));
    }
}
