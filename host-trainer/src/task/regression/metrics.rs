//! A model's numbers against the true ones.

use crate::model::quantize::knots::moments;
use crate::task::answers::{Answers, Moments};
use crate::task::warning::Warning;
use serde::Serialize;

/// A model that explains less of the variance than this is hardly better than the mean.
const LEAST_R2: f64 = 0.05;
/// A window counts among a recording's worst from this share of the worst one's error.
const WORST_SHARE: f32 = 0.8;

/// The figures of some numbers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The examples.
    pub rows: usize,
    /// The share of the label's variance that is explained, unless it has none.
    pub r2: Option<f64>,
    /// The root of the mean squared error, in the label's units.
    pub rmse: f64,
    /// The mean size of an error.
    pub mae: f64,
    /// Every example, the most wrong first.
    #[serde(skip)]
    pub misses: Vec<Miss>,
}

/// One example's number.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Miss {
    /// Its place among the examples.
    pub example: usize,
    /// Its label.
    pub truth: f32,
    /// The model's answer.
    pub answer: f32,
    /// For a recording, where its windows were furthest off.
    pub worst_at: Moments,
}

impl Metrics {
    pub(super) fn new(runs: &[Answers]) -> Self {
        let mut misses = Vec::new();
        for run in runs {
            let model = run.model.model();
            for (answer, &truth) in run
                .each
                .iter()
                .zip(run.targets.values().unwrap_or_default())
            {
                let off = |said: &_| (model.value(said).unwrap_or_default() - truth).abs();
                let worst = answer
                    .windows
                    .iter()
                    .map(|window| off(&window.1))
                    .fold(0.0, f32::max);
                misses.push(Miss {
                    example: answer.example,
                    truth,
                    answer: model.value(&answer.decision).unwrap_or_default(),
                    worst_at: run.moments(answer, |said| off(said) >= WORST_SHARE * worst),
                });
            }
        }
        let size = |miss: &Miss| (f64::from(miss.truth) - f64::from(miss.answer)).abs();
        misses.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let mean = |each: &dyn Fn(f64) -> f64| {
            misses.iter().map(|miss| each(size(miss))).sum::<f64>() / misses.len() as f64
        };
        let deviation = f64::from(moments(&Vec::from_iter(misses.iter().map(|miss| miss.truth))).1);
        let squared = mean(&|size| size * size);
        Self {
            rows: misses.len(),
            r2: (deviation > 0.0).then(|| 1.0 - squared / (deviation * deviation)),
            rmse: squared.sqrt(),
            mae: mean(&|size| size),
            misses,
        }
    }
}

/// The warning that `r2` is no better than that of the mean, if so.
pub(super) fn warning(r2: f64) -> Option<Warning> {
    (r2 < LEAST_R2).then_some(Warning::NoBetterThanMean(r2))
}
