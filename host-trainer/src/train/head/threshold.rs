//! Sets the threshold for a wanted recall or false-alarm rate, on the finished integer model
//! and on rows that nothing was learnt from.

use crate::data::Dataset;
use crate::learn::{random::Random, split};
use crate::measure::{Warning, answers::lead, warning};
use crate::model::Trained;
use crate::train::options::{Options, class_named};

use crate::base::error::{Result, TrainFault};
use serde::Serialize;
use std::borrow::Cow;
use tinyvote_format::write;

/// One row in this many is held out.
const HELD_OUT: usize = 4;

/// What a stored threshold gave on the validation rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The class that the threshold is for.
    pub class: String,
    /// Validation rows of that class.
    pub positives: usize,
    /// Those of them that are found.
    pub found: usize,
    /// Validation rows of other classes.
    pub negatives: usize,
    /// Those of them that are taken for it.
    pub false_alarms: usize,
}

impl OperatingPoint {
    /// The warning that the threshold does no better than guessing, if so.
    pub(super) fn warning(&self) -> Option<Warning> {
        let confusion = vec![
            vec![self.found, self.positives - self.found],
            vec![self.false_alarms, self.negatives - self.false_alarms],
        ];
        warning::guessing(&confusion, &[self.class.clone(), "the rest".into()])
    }
}

/// The rows that may be learnt from, and those that are held out for a threshold.
pub fn threshold_split(data: &Dataset, options: &Options) -> (Vec<usize>, Vec<usize>) {
    let random = &mut Random::new(options.seed, "threshold", 0);
    let folds = split::stratified(&data.labels, data.groups.as_deref(), HELD_OUT, random);
    split::apart(&folds, |fold| {
        options.sets_threshold() && fold == HELD_OUT - 1
    })
}

/// The rows that a threshold will be chosen on.
pub struct Threshold {
    positive: usize,
    validation: Dataset,
}

impl Threshold {
    /// The rows left to learn from and, if the options ask for a threshold, the others.
    pub fn hold_out<'a>(
        data: &'a Dataset,
        options: &Options,
    ) -> Result<(Cow<'a, Dataset>, Option<Self>)> {
        if !options.sets_threshold() {
            return Ok((Cow::Borrowed(data), None));
        }
        let sizes = data.class_sizes();
        let positive = match &options.positive {
            Some(name) => class_named(data, name)?,
            None => (0..sizes.len())
                .rev()
                .filter(|&class| sizes[class] > 0)
                .min_by_key(|&class| sizes[class])
                .unwrap_or(0),
        };
        let (training, held) = threshold_split(data, options);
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
                positive,
                validation,
            }),
        ))
    }

    /// Moves the positive class's offset in `vote` to the threshold. `build` makes its model.
    pub fn set(
        &self,
        vote: &mut write::Vote,
        options: &Options,
        build: impl Fn(&write::Vote) -> Result<Trained>,
    ) -> Result<OperatingPoint> {
        let is_positive = |&label: &u16| usize::from(label) == self.positive;
        let (mut positives, mut negatives) = (Vec::new(), Vec::new());
        for (evidence, label) in build(vote)?
            .weigh(&self.validation)?
            .1
            .iter()
            .zip(&self.validation.labels)
        {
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
        let cut = if let Some(recall) = options.recall {
            let wanted = ((recall * positives.len() as f64 - 1e-9).ceil() as usize).max(1);
            let inside = positives[wanted - 1];
            let outside = negatives
                .iter()
                .copied()
                .find(|&lead| lead < inside)
                .unwrap_or(inside);
            i32::midpoint(inside, outside).min(inside - 1)
        } else {
            let allowed =
                (options.false_alarms.unwrap_or(0.0) * negatives.len() as f64 + 1e-9) as usize;
            let outside = negatives[allowed.min(negatives.len() - 1)];
            let inside = positives
                .iter()
                .copied()
                .rfind(|&lead| lead > outside)
                .unwrap_or(outside);
            i32::midpoint(inside, outside).max(outside + 1)
        };
        vote.offsets.resize(self.validation.schema.classes.len(), 0);
        vote.offsets[self.positive] -= cut;

        let decisions = build(vote)?.decide(&self.validation)?;
        let alarms = || {
            decisions
                .iter()
                .zip(&self.validation.labels)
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
