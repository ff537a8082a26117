//! What each column is worth to a model: how much worse it does when that column's readings are
//! taken from other rows (Breiman's permutation importance).

use super::answers::Answers;
use crate::base::error::Result;
use crate::data::{Dataset, Examples};
use crate::learn::random::Random;
use crate::model::{Trained, quantize::knots::moments, quantize::network::ONE};
use rayon::prelude::*;

/// About how many cells are encoded in all, which bounds the time for a wide table.
const CELLS: usize = 50_000_000;
/// The most times that one row is tried, each with another donor.
const REPEATS: usize = 5;

/// What is lost when one column's readings are shuffled between rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Worth {
    /// The column's name.
    pub column: String,
    /// The rise in the error, in points of percent. For a number it is the fall in R2, likewise.
    pub error_rise: f64,
    /// The fall in the mean margin, in log-odds. For a number it is the rise in the mean error, in standard deviations.
    pub margin_fall: f64,
}

/// What each column of labelled `examples` is worth to `trained`, the most valuable first. It is
/// empty where the columns are a front end's and not the user's.
pub fn worth(trained: &Trained, examples: &Examples) -> Result<Vec<Worth>> {
    let mut losses = Losses::new(examples);
    losses.add(trained, &examples.dataset, &examples.dataset)?;
    Ok(losses.finish())
}

/// Adds up the losses of some models, each on its own part of the examples.
pub(crate) struct Losses<'a> {
    examples: &'a Examples,
    tries: usize,
    /// For each column, the further wrong answers, and the margin lost.
    sums: Vec<(f64, f64)>,
}

impl<'a> Losses<'a> {
    pub fn new(examples: &'a Examples) -> Self {
        let columns = match examples.front_end.has_users_columns() {
            true => examples.dataset.schema.columns.len(),
            false => 0,
        };
        Self {
            examples,
            tries: 0,
            sums: vec![(0.0, 0.0); columns],
        }
    }

    /// Tries `trained` on `tested`, with one column at a time taken from `donors`.
    pub fn add(&mut self, trained: &Trained, tested: &Dataset, donors: &Dataset) -> Result<()> {
        Answers::check(trained, tested)?;
        let (width, rows) = (tested.schema.columns.len(), tested.row_count());
        let share = (CELLS / (width * width)).clamp(30, 5000) * rows;
        let tries = share.div_ceil(self.examples.dataset.row_count());
        let tries = tries.min(REPEATS * rows);
        let random = &mut Random::new(0, "worth", self.tries);
        let mut chosen = random.sample(&Vec::from_iter(0..rows), tries);
        chosen = chosen.iter().copied().cycle().take(tries).collect();
        let plain = tested.select(&chosen);
        let donated = Vec::from_iter((0..tries).map(|_| random.below(donors.row_count())));
        let deviation = moments(&self.examples.dataset.values)
            .1
            .max(f32::MIN_POSITIVE);
        let totals = |data: &Dataset| {
            let answers = Answers::new(trained, data)?;
            if !answers.values.is_empty() {
                let misses = answers
                    .values
                    .iter()
                    .map(|&(truth, said)| f64::from((truth - said).abs() / deviation));
                return Ok(misses.fold((0.0, 0.0), |sums, miss| {
                    (sums.0 + miss * miss, sums.1 - miss)
                }));
            }
            let margin = answers.margins().map(f64::from).sum::<f64>() / ONE;
            Ok((answers.wrong() as f64, margin))
        };
        let before: Result<_> = totals(&plain);
        let before = before?;
        self.tries += tries;
        let columns = self.sums.par_iter_mut().enumerate();
        columns.try_for_each(|(column, sums)| {
            let mut shuffled = plain.clone();
            for (row, &donor) in shuffled.cells.chunks_mut(width).zip(&donated) {
                row[column] = donors.row(donor)[column];
            }
            let after = totals(&shuffled)?;
            *sums = (sums.0 + after.0 - before.0, sums.1 + before.1 - after.1);
            Ok(())
        })
    }

    pub fn finish(self) -> Vec<Worth> {
        let columns = self.examples.dataset.schema.columns.iter().zip(self.sums);
        let mut all = Vec::from_iter(columns.map(|(column, (wrong, margin))| Worth {
            column: column.name.clone(),
            error_rise: 100.0 * wrong / self.tries as f64,
            margin_fall: margin / self.tries as f64,
        }));
        all.sort_by(|a, b| {
            (b.error_rise.total_cmp(&a.error_rise)).then(b.margin_fall.total_cmp(&a.margin_fall))
        });
        all
    }
}
