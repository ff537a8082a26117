//! Whether the rows of a labelled table are the samples of a signal, or each an example.

use super::take::Take;

/// From this many rows a second, a sensor is read for its waveform and not for its level.
const FAST: f32 = 20.0;
/// The mean rows of a stretch with one label: the fewest that make a window, and those that a
/// table needs if it has no clock, since one that is sorted by its label has stretches too.
const FEWEST_ROWS: (usize, usize) = (16, 64);
/// Unasked, a table is a signal only if its stretches have this many rows on average.
pub(crate) const USUAL_ROWS: usize = 32;
/// The fewest rows of a stretch that can show a rhythm, and the most that are looked at.
const RHYTHM_ROWS: (usize, usize) = (128, 2048);
/// The stretches that are looked at.
const STRETCHES: usize = 16;
/// A stretch has at least this many half periods. Drift seems to swing back only over longer lags.
const HALF_PERIODS: usize = 8;
/// Half a period on, the channels' mean autocorrelation is below this. Noise and drift keep it above.
const OPPOSED: f32 = -0.25;

impl Take {
    /// Whether it has a label that lasts, and is a signal or may be taken for one if that is `asked`.
    pub(crate) fn is_log(&self, asked: bool) -> bool {
        let stretches = self.stretches();
        let rows = stretches[stretches.len() - 1].end / stretches.len();
        let clock = self.clock.as_ref();
        let is_fast = clock.is_some_and(|clock| clock.ambiguous_step.is_none())
            && self.rate.is_some_and(|rate| rate >= FAST);
        self.marks.is_some()
            && match asked {
                true => rows >= clock.map_or(FEWEST_ROWS.1, |_| FEWEST_ROWS.0),
                false => rows >= USUAL_ROWS && (is_fast || self.oscillates()),
            }
    }

    /// Whether its channels swing to and fro in at least half of its long stretches.
    fn oscillates(&self) -> bool {
        let mut long = self.stretches();
        long.retain(|stretch| stretch.len() >= RHYTHM_ROWS.0);
        let swings = |stretch: &std::ops::Range<usize>| {
            let some = stretch.start..stretch.end.min(stretch.start + RHYTHM_ROWS.1);
            let all = (0..self.samples.channels).filter(|&index| !self.counts(index));
            let all = all.filter_map(|index| standardised(self.channel_in(index, some.clone())));
            let channels = Vec::from_iter(all);
            (1..=some.len() / HALF_PERIODS).any(|lag| {
                let products = channels
                    .iter()
                    .flat_map(|it| it.iter().zip(it.iter().skip(lag)));
                products.map(|(a, b)| a * b).sum::<f32>() < OPPOSED * channels.len() as f32
            })
        };
        let tried = long.iter().step_by(long.len().div_ceil(STRETCHES).max(1));
        !long.is_empty() && 2 * tried.clone().filter(|it| swings(it)).count() >= tried.count()
    }
}

/// `values` with a mean of zero and squares that add up to one, unless they are all the same.
fn standardised(values: impl Iterator<Item = f32> + Clone) -> Option<Vec<f32>> {
    let mean = values.clone().map(f64::from).sum::<f64>() / values.clone().count() as f64;
    let centred = values.map(move |value| f64::from(value) - mean);
    let length = centred.clone().map(|it| it * it).sum::<f64>().sqrt();
    (length > 0.0).then(|| centred.map(|it| (it / length) as f32).collect())
}
