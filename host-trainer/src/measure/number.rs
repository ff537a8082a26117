//! A model's numbers against the true ones.

use super::answers::Answers;
use super::warning::Warning;
use crate::model::quantize::knots::moments;
use serde::Serialize;

/// A model that explains less of the variance than this is hardly better than the mean.
const LEAST_R2: f64 = 0.05;

/// The figures of some numbers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NumberFigures {
    /// The rows.
    pub rows: usize,
    /// The share of the label's variance that is explained, unless it has none.
    pub r2: Option<f64>,
    /// The root of the mean squared error, in the label's units.
    pub rmse: f64,
    /// The mean size of an error.
    pub mae: f64,
    /// Each row's place among the examples, its true value and the model's, the most wrong first.
    #[serde(skip)]
    pub misses: Vec<(usize, f32, f32)>,
}

impl NumberFigures {
    /// Those of `answers`, if they are numbers.
    pub(crate) fn new(answers: &Answers) -> Option<Self> {
        let rows = Some(answers.values.len()).filter(|&rows| rows > 0)?;
        let each = answers.places.iter().zip(&answers.values);
        let mut misses = Vec::from_iter(each.map(|(&place, &(truth, said))| (place, truth, said)));
        let size = |&(_, truth, said): &(usize, f32, f32)| f64::from(truth - said).abs();
        misses.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let deviation = f64::from(moments(&Vec::from_iter(misses.iter().map(|miss| miss.1))).1);
        Some(Self {
            rows,
            r2: (deviation > 0.0).then(|| 1.0 - answers.loss() / (deviation * deviation)),
            rmse: answers.loss().sqrt(),
            mae: misses.iter().map(size).sum::<f64>() / rows as f64,
            misses,
        })
    }
}

/// The warning that `r2` is no better than that of the mean, if so.
pub fn warning(r2: f64) -> Option<Warning> {
    (r2 < LEAST_R2).then_some(Warning::NoBetterThanMean(r2))
}
