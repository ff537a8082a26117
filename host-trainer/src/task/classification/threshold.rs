//! Sets the threshold for a wanted recall or false-alarm rate, on the finished integer model
//! and on rows that nothing was learnt from.

use super::options::{Goal, Threshold, class_named};
use crate::base::error::{Result, TrainFault};
use crate::data::Dataset;
use crate::learn::random::Random;
use crate::learn::split::{Split, Splitter};
use crate::model::Trained;
use crate::task::warning::{self, Warning};
use crate::task::{answers::lead, outcome::OperatingPoint};
use std::borrow::Cow;
use tinyvote_format::write;

/// One row in this many is held out.
const HELD_OUT: usize = 4;

/// The warning that the threshold at `point` does no better than guessing, if so.
pub fn warning(point: &OperatingPoint) -> Option<Warning> {
    let confusion = vec![
        vec![point.found, point.positives - point.found],
        vec![point.false_alarms, point.negatives - point.false_alarms],
    ];
    warning::guessing(&confusion, &[point.class.clone(), "the rest".into()])
}

/// The rows that may be learnt from, and those that are held out for a threshold: the last fold
/// that has classes to tell apart.
pub fn split(data: &Dataset, seed: u64) -> Split {
    let folds = Splitter::new(data).folds(HELD_OUT, &mut Random::new(seed, "threshold", 0));
    let classes = |split: &Split| {
        let present = |rows| {
            data.select(rows)
                .class_sizes()
                .iter()
                .filter(|&&size| size > 0)
                .count()
        };
        present(&split.training).min(2) + present(&split.held).min(2)
    };
    (0..HELD_OUT)
        .map(|fold| folds.apart(fold))
        .max_by_key(classes)
        .unwrap_or_default()
}

/// The rows that a threshold will be chosen on.
pub struct HeldRows {
    goal: Goal,
    positive: usize,
    validation: Dataset,
}

impl HeldRows {
    /// The rows left to learn from and, if the options ask for a threshold, the others.
    pub fn hold_out<'a>(
        data: &'a Dataset,
        threshold: Option<&Threshold>,
        seed: u64,
    ) -> Result<(Cow<'a, Dataset>, Option<Self>)> {
        let Some(threshold) = threshold else {
            return Ok((Cow::Borrowed(data), None));
        };
        let sizes = data.class_sizes();
        let positive = match &threshold.positive {
            Some(name) => class_named(data, name)?,
            None => (0..sizes.len())
                .rev()
                .filter(|&class| sizes[class] > 0)
                .min_by_key(|&class| sizes[class])
                .unwrap_or(0),
        };
        let Split { training, held } = split(data, seed);
        let [training, validation] = [training, held].map(|rows| data.select(&rows));
        let has_both =
            |side: &Dataset| (1..side.row_count()).contains(&side.class_sizes()[positive]);
        if !has_both(&training) || !has_both(&validation) {
            Err(TrainFault::TooFewForThreshold(
                data.schema.classes[positive].clone(),
            ))?;
        }
        Ok((
            Cow::Owned(training),
            Some(Self {
                goal: threshold.goal,
                positive,
                validation,
            }),
        ))
    }

    /// Moves the positive class's offset in `vote` to the threshold. `build` makes its model.
    pub fn set(
        &self,
        vote: &mut write::Vote,
        build: impl Fn(&write::Vote) -> Result<Trained>,
    ) -> Result<OperatingPoint> {
        let is_positive = |&label: &u16| usize::from(label) == self.positive;
        let labels = self.validation.targets.strata(self.validation.row_count());
        let (mut positives, mut negatives) = (Vec::new(), Vec::new());
        for (evidence, label) in build(vote)?.weigh(&self.validation)?.1.iter().zip(&labels) {
            if is_positive(label) {
                &mut positives
            } else {
                &mut negatives
            }
            .push(lead(evidence, self.positive));
        }
        positives.sort_unstable_by(|a, b| b.cmp(a));
        negatives.sort_unstable_by(|a, b| b.cmp(a));
        // The cut goes midway between the leads on either side, clear of any tie.
        let cut = match self.goal {
            Goal::Recall(recall) => {
                let wanted = ((recall * positives.len() as f64 - 1e-9).ceil() as usize).max(1);
                let inside = positives[wanted - 1];
                let outside = negatives
                    .iter()
                    .copied()
                    .find(|&lead| lead < inside)
                    .unwrap_or(inside);
                i32::midpoint(inside, outside).min(inside - 1)
            }
            Goal::FalseAlarms(share) => {
                let allowed = (share * negatives.len() as f64 + 1e-9) as usize;
                let outside = negatives[allowed.min(negatives.len() - 1)];
                let inside = positives
                    .iter()
                    .copied()
                    .rfind(|&lead| lead > outside)
                    .unwrap_or(outside);
                i32::midpoint(inside, outside).max(outside + 1)
            }
        };
        vote.offsets.resize(self.validation.schema.classes.len(), 0);
        vote.offsets[self.positive] -= cut;

        let decisions = build(vote)?.decide(&self.validation)?;
        let alarms = || {
            decisions
                .iter()
                .zip(&labels)
                .filter(|(decision, _)| is_positive(&decision.class.0))
        };
        let found = alarms().filter(|(_, label)| is_positive(label)).count();
        Ok(OperatingPoint {
            class: self.validation.schema.classes[self.positive].clone(),
            positives: positives.len(),
            found,
            negatives: negatives.len(),
            false_alarms: alarms().count() - found,
        })
    }
}
