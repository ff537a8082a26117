//! What a column of times says of a recording: its rate, its gaps and its lost rows.

use crate::base::text::rounded;

/// A step in time this many times the usual one is a gap.
const GAP: f64 = 4.5;
/// A steady clock's steps are within this share of a period from a whole number of them.
const STEADY: f64 = 0.2;
/// A pause between bursts is at least this many times a step within one.
const PAUSE: f64 = 1.5;
/// Fewer pauses are gaps. So are those between more samples than a sensor's FIFO or a packet holds.
const FEWEST_BURSTS: usize = 8;
const LONGEST_BURST: usize = 256;
/// Pauses that take less than this share of the time are lost rows.
const IDLE: f64 = 0.25;
/// A signal that moves this many times as far in a pause as in other steps did lose samples there.
const JUMP: f64 = 1.5;

/// What lies before a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Before {
    /// So many lost samples, mostly none.
    Lost(usize),
    Gap,
}

/// The rate of samples at `times`, of which some rise, if it can be told; and what lies before each
/// but the first. `changes` is how far the signal moves in each step.
pub(super) fn read(times: &[f64], changes: &[f64]) -> (Option<f32>, Vec<Before>) {
    let steps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
    let pause = pause_between_bursts(&steps, changes);
    // What the clock does within a burst says nothing of the samples.
    let ticks = |step: &f64| *step > pause.unwrap_or(0.0);
    let usual = quantile(steps.iter().copied().filter(ticks), 0.5);
    let is_even = |step: f64| (0.0..=GAP * usual).contains(&step);
    let is_whole = |step: f64| (step / usual - (step / usual).round().max(1.0)).abs() < STEADY;
    // Where a step is one tick of a clock in milliseconds, a longer one may be only rounding.
    let is_steady = pause.is_none()
        && (usual / 1e-3 - 1.0).abs() > STEADY
        && steps.iter().all(|&step| !is_even(step) || is_whole(step));
    let before = Vec::from_iter(steps.iter().map(|&step| match is_even(step) {
        true if is_steady => Before::Lost((step / usual).round() as usize - 1),
        true => Before::Lost(0),
        false => Before::Gap,
    }));
    // A clock that ticks more slowly than the samples come is read from its first tick to its last.
    let is_coarse = pause.is_some() || steps.contains(&0.0);
    let first = steps.iter().position(ticks).unwrap_or(0) + usize::from(is_coarse);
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

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let at = (values.len() as f64 * share) as usize;
    *values.select_nth_unstable_by(at, f64::total_cmp).1
}

/// If samples were stamped as they arrived, a few at a time: the step that only a pause exceeds.
fn pause_between_bursts(steps: &[f64], changes: &[f64]) -> Option<f64> {
    let short = quantile(steps.iter().copied().filter(|&step| step > 0.0), 0.25);
    let is_long = |pause: f64| move |step: &f64| *step > pause;
    // Where the steps within a burst vary, the pauses are those over the mean step, gaps apart.
    let longest = quantile(steps.iter().copied(), 1.0 - 0.5 / LONGEST_BURST as f64);
    let near = steps
        .iter()
        .filter(|&&step| (0.0..=GAP * longest).contains(&step));
    let pause = (near.clone().sum::<f64>() / near.count() as f64).max(PAUSE * short);
    let pauses = steps.iter().copied().filter(is_long(pause));
    let count = pauses.clone().count();
    if count < FEWEST_BURSTS || count * LONGEST_BURST < steps.len() {
        return None;
    }
    let mean_change = |across: bool| {
        let some = steps
            .iter()
            .zip(changes)
            .filter(|(step, _)| is_long(pause)(step) == across);
        let (sum, count) = some.fold((0.0, 0.0), |(sum, count), (_, change)| {
            (sum + change, count + 1.0)
        });
        sum / count
    };
    let idle = count as f64 * (quantile(pauses, 0.5) - short);
    let is_unbroken = mean_change(true) <= JUMP * mean_change(false);
    (idle >= IDLE * (idle + short * steps.len() as f64) && is_unbroken).then_some(pause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(count: usize, time: impl Fn(f64) -> f64) -> (Option<f32>, Vec<Before>) {
        read(
            &Vec::from_iter((0..count).map(|at| time(at as f64))),
            &vec![1.0; count],
        )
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
    fn samples_stamped_in_bursts_keep_their_rate_unless_the_signal_jumps() {
        for (size, apart) in [
            (2.0, 2e-3),
            (3.0, 2e-3),
            (3.0, 0.01),
            (32.0, 1e-4),
            (100.0, 1e-3),
        ] {
            let time = |at: f64| (at / size).floor() * size / 50.0 + at % size * apart;
            let (rate, before) = of(2000, time);
            assert_eq!(rate, Some(50.0), "{size}");
            assert!(before.iter().all(|&it| it == Before::Lost(0)), "{size}");
        }
        let times =
            Vec::from_iter((0..2000).map(|at| f64::from(at / 100) + f64::from(at % 100) / 400.0));
        let changes = Vec::from_iter((1..2000).map(|at| if at % 100 == 0 { 9.0 } else { 1.0 }));
        let (rate, before) = read(&times, &changes);
        assert_eq!((rate, before[99]), (Some(400.0), Before::Gap));
    }

    #[test]
    fn a_steady_clock_shows_lost_rows_and_keeps_its_rate() {
        let (rate, before) = of(100, |at| (at + 2.0 * (at / 10.0).floor()) / 400.0);
        assert_eq!(rate, Some(400.0));
        assert_eq!(before[8..11], [0, 2, 0].map(Before::Lost));
    }
}
