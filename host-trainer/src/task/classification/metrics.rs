//! A classifier's answers against the truth.

use crate::learn::layer::sigmoid;
use crate::task::answers::{Answers, lead};
use crate::task::confusion::{Labelled, Tally};
use serde::Serialize;

/// Where the bins of stated probability start. They narrow towards one, where most answers are.
const BINS: [f64; 6] = [0.5, 0.7, 0.8, 0.9, 0.95, 0.99];

/// The figures of a classifier.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// How its answers fall among the classes.
    #[serde(flatten)]
    pub tally: Tally,
    /// How well its probabilities hold, unless it has "none of these", which has none.
    pub probabilities: Option<Probabilities>,
}

/// The stated probability of some answers against the share that are right: a reliability table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Probabilities {
    /// The mean that was stated.
    pub stated_pct: f64,
    /// The expected calibration error: how far a bin's two figures are apart, on average.
    pub calibration_error_pct: f64,
    /// The bins that have any answers.
    pub bins: Vec<ProbabilityBin>,
}

/// The answers whose stated probability is in one range.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProbabilityBin {
    /// The ends of that range.
    pub range_pct: [f64; 2],
    /// The answers.
    pub rows: usize,
    /// Their mean stated probability.
    pub stated_pct: f64,
    /// The share of them that are right.
    pub right_pct: f64,
}

impl Metrics {
    pub(super) fn new(runs: &[Answers], has_probabilities: bool) -> Self {
        let rows = Labelled::all(runs);
        Self {
            tally: Tally::new(&rows, |row, class| lead(&row.answer.evidence, class)),
            probabilities: has_probabilities.then(|| Probabilities::new(&rows)),
        }
    }
}

impl Probabilities {
    fn new(rows: &[Labelled<'_>]) -> Self {
        let mut each = vec![Vec::new(); BINS.len()];
        for row in rows {
            let stated = f64::from(sigmoid(row.answer.decision.score.to_num()));
            let bin = BINS
                .partition_point(|&start| start <= stated)
                .saturating_sub(1);
            each[bin].push([stated, f64::from(row.is_right())]);
        }
        let filled = each.iter().enumerate().filter(|(_, own)| !own.is_empty());
        let bins = Vec::from_iter(filled.map(|(bin, own)| {
            let mean = |part: usize| {
                100.0 * own.iter().map(|row| row[part]).sum::<f64>() / own.len() as f64
            };
            ProbabilityBin {
                range_pct: [bin, bin + 1]
                    .map(|end| (100.0 * BINS.get(end).unwrap_or(&1.0)).round()),
                rows: own.len(),
                stated_pct: mean(0),
                right_pct: mean(1),
            }
        }));
        let mean = |of: fn(&ProbabilityBin) -> f64| {
            bins.iter()
                .map(|bin| of(bin) * bin.rows as f64)
                .sum::<f64>()
                / rows.len() as f64
        };
        Self {
            stated_pct: mean(|bin| bin.stated_pct),
            calibration_error_pct: mean(|bin| (bin.stated_pct - bin.right_pct).abs()),
            bins,
        }
    }
}
