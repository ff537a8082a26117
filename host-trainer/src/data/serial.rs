//! Whether neighbouring rows resemble each other.
//!
//! A model that has learnt a row answers its twin from a moment later, whatever it has understood.
//! So where rows are serially correlated, a split must keep neighbours on one side.

use super::{dataset::Dataset, order::Order};
use rayon::prelude::*;

/// The most rows and columns that are looked at.
const MOST: (usize, usize) = (50_000, 256);
/// A column with fewer values than this is a setting or a flag, not a sensor that can drift.
const FEWEST_LEVELS: usize = 8;
/// From this autocorrelation, one column can tell a model which rows lie together. It must also be
/// so many standard errors, since there may be hundreds of columns.
const ONE_COLUMN: (f64, f64) = (0.4, 5.0);
/// The same for the mean of all columns.
const ALL_COLUMNS: (f64, f64) = (0.3, 3.0);
/// Below this autocorrelation, rows are far enough apart.
const FADED: f64 = 0.2;
/// A gap is at most one row in this many, so that ten folds leave most rows to learn from.
const GAP_ONE_IN: usize = 50;
/// In a sorted table, neighbours are compared with rows that are one part in this many of a class away.
const SORTED_ONE_IN: usize = 20;

/// The order of the rows of `data`, if neighbours resemble each other more than their class explains.
pub(super) fn order(data: &Dataset) -> Option<Order> {
    let rows = data.row_count().min(MOST.0);
    let classes = data.targets.strata(rows);
    let all = &data.schema.columns;
    let numeric = (0..all.len()).filter(|&at| all[at].categories.is_none());
    let numeric = Vec::from_iter(numeric.step_by(all.len().div_ceil(MOST.1).max(1)));
    let series = |&at: &usize| Series::new(data.rows().map(|row| row[at]).take(rows), &classes);
    let mut columns: Vec<Series> = numeric.par_iter().map(series).collect();
    let label =
        (data.targets.values()).map(|values| Series::new(values[..rows].iter().copied(), &classes));
    // Sorting by a measurement makes neighbours alike too, but no more than rows a little further off.
    let is_sorted = columns.iter().chain(&label).any(|series| series.is_sorted);
    let class_count = usize::from(*classes.iter().max()?) + 1;
    let far = is_sorted.then_some((rows / class_count / SORTED_ONE_IN).max(2));
    columns.retain(|series| !series.is_sorted && series.levels >= FEWEST_LEVELS);
    let at_lag = |lag: usize| {
        Vec::from_iter(
            columns
                .iter()
                .map(|series| series.autocorrelation(lag, far)),
        )
    };
    let highest = |all: &[f64]| all.iter().copied().fold(0.0, f64::max);
    let shows =
        |found: f64, (least, errors): (f64, f64)| found > least.max(errors / (rows as f64).sqrt());
    let next = at_lag(1);
    let mean = next.iter().sum::<f64>() / next.len().max(1) as f64;
    if !shows(highest(&next), ONE_COLUMN) && !shows(mean, ALL_COLUMNS) {
        return None;
    }
    let longest = (data.row_count() / GAP_ONE_IN).min(rows / 2).max(2);
    let mut lags = (1..)
        .map(|power| 1 << power)
        .take_while(|&lag| lag < longest);
    Some(Order {
        gap: lags
            .find(|&lag| highest(&at_lag(lag)) < FADED)
            .unwrap_or(longest) as u64,
        is_serial: true,
        ..Order::of_rows(data.row_count())
    })
}

/// One column, row after row.
struct Series {
    /// The rank of each value, less the mean of its class. Ranks let no outlier hide the rest.
    residuals: Vec<f32>,
    /// The number of its different values.
    levels: usize,
    /// Whether it only rises, or only falls, within each run of a class.
    is_sorted: bool,
}

impl Series {
    fn new(values: impl Iterator<Item = f32>, classes: &[u16]) -> Self {
        let values = Vec::from_iter(values);
        let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        sorted.sort_unstable_by(f32::total_cmp);
        let rank = |value: &f32| match value.is_nan() {
            true => f32::NAN,
            false => {
                (sorted.partition_point(|it| it < value) + sorted.partition_point(|it| it <= value))
                    as f32
            }
        };
        let mut residuals = Vec::from_iter(values.iter().map(rank));
        let mut sums = vec![
            (0.0, 0.0);
            classes
                .iter()
                .max()
                .map_or(0, |&last| usize::from(last) + 1)
        ];
        for (&rank, &class) in residuals.iter().zip(classes).filter(|it| !it.0.is_nan()) {
            let (sum, count) = &mut sums[usize::from(class)];
            (*sum, *count) = (*sum + f64::from(rank), *count + 1.0);
        }
        for (rank, &class) in residuals.iter_mut().zip(classes) {
            let (sum, count) = sums[usize::from(class)];
            *rank -= (sum / count) as f32;
        }
        let steps = || (1..values.len()).filter(|&row| classes[row] == classes[row - 1]);
        let rises = steps().filter(|&row| values[row] > values[row - 1]).count();
        let falls = steps().filter(|&row| values[row] < values[row - 1]).count();
        Self {
            residuals,
            levels: sorted.chunk_by(|a, b| a == b).count(),
            is_sorted: rises.min(falls) == 0 && rises.max(falls) + 1 >= FEWEST_LEVELS,
        }
    }

    /// How much more alike rows are at this `lag` than at the lag `far`, or else than any two.
    fn autocorrelation(&self, lag: usize, far: Option<usize>) -> f64 {
        let variogram = |lag: usize| {
            let later = self.residuals.iter().skip(lag);
            mean_square(self.residuals.iter().zip(later).map(|(a, b)| a - b))
        };
        let unrelated = far.map_or_else(
            || 2.0 * mean_square(self.residuals.iter().copied()),
            variogram,
        );
        Some(1.0 - variogram(lag) / unrelated)
            .filter(|found| found.is_finite())
            .unwrap_or(0.0)
    }
}

fn mean_square(values: impl Iterator<Item = f32>) -> f64 {
    let known = values.filter(|value| !value.is_nan()).map(f64::from);
    let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| {
        (sum + value * value, count + 1.0)
    });
    sum / count
}
