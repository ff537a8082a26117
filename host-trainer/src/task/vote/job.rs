//! A vote in the making: its encoding and plan, its networks, and its fit into the budget.

use super::plan::{INNER_FOLDS, Plan, Recipe, network_bytes};
use crate::base::error::{Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::{Dataset, FrontEnd};
use crate::learn::random::Random;
use crate::learn::split::{Folds, Splitter};
use crate::learn::vmse::bagging::{Bag, Member};
use crate::model::quantize::encoding::{self, Encoded};
use crate::model::{Trained, sections::Sections};
use crate::task::learner::Context;
use rayon::prelude::*;
use std::{borrow::Cow, ops::Range};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::Shape;
use tinyvote_format::write;

/// Room for the length prefixes to grow.
const SLACK: usize = 6;
/// The most knots in a column, by falling cost.
const KNOTS: [usize; 5] = [12, 6, 4, 3, 2];
/// Knots beyond the two that a column needs get these twentieths of what the vote could have had
/// beyond these bytes.
const KNOT_SHARE: (usize, usize) = (3, 512);
/// From this many columns, those that no rule tests lose their knots. With fewer there is little
/// to gain, and the smallest size that a refusal names is exactly that of the file.
const PRUNED_COLUMNS: usize = 32;

/// Everything that follows from the rows and the options alone.
pub struct Job<'a> {
    /// The rows to learn from.
    pub data: Cow<'a, Dataset>,
    pub encoded: Encoded,
    pub plan: Plan,
    /// The inner folds.
    pub folds: Folds,
    pub seed: u64,
    sections: Sections,
    /// The budget without that of any boxes, which is the next.
    pub max_bytes: usize,
    pub box_bytes: usize,
}

impl<'a> Job<'a> {
    /// Fits the encoding of `data` and makes the plan. The model is `described` so far.
    pub fn prepare(
        data: Cow<'a, Dataset>,
        front_end: &FrontEnd,
        described: Sections,
        recipe: &Recipe<'_>,
        context: &Context<'_>,
    ) -> Result<Self> {
        // Boxes need codes for what lies past the ends of training.
        let fit = |most: usize| match recipe.boxes {
            Some(_) => encoding::widened(&encoding::fit(&data, most)),
            None => encoding::fit(&data, most),
        };
        let plainest = fit(2);
        let shape = encoding::shape(&plainest, recipe.classes)?;
        if shape.features == 0 {
            Err(TrainFault::Constant)?;
        }
        let trunk_bytes = front_end.trunk().map_or(0, |trunk| trunk.section().len());
        let box_bytes = (recipe.boxes).map_or(0, |share| {
            share(context.max_bytes.saturating_sub(trunk_bytes), shape)
        });
        let max_bytes = context.max_bytes.saturating_sub(box_bytes);
        let empty_vote = write::Vote {
            offsets: vec![
                1;
                if recipe.has_offsets {
                    recipe.classes
                } else {
                    0
                }
            ],
            ..write::Vote::default()
        }
        .to_bytes(Shape::default());
        let size = |columns: &[u8]| {
            let sections = described.clone().with(tag::COLUMNS, columns.to_vec());
            sections.with(tag::VOTE, empty_vote.clone()).size()
        };
        let asked = recipe.networks.filter(|it| it.hidden.or(it.bags).is_some());
        let fixed = asked.map_or(0, |it| {
            it.bags.unwrap_or(1) * network_bytes(shape, it.hidden.unwrap_or(1))
        });
        let spare =
            max_bytes.saturating_sub(size(&plainest) + fixed + KNOT_SHARE.1) * KNOT_SHARE.0 / 20;
        let richer = (KNOTS.iter().map(|&most| fit(most)))
            .find(|columns| columns.len() <= plainest.len() + spare);
        let columns = richer.unwrap_or(plainest);

        let free = max_bytes.saturating_sub(size(&columns) + SLACK);
        let plan = Plan::new(recipe, context.epochs, shape, data.row_count(), free);
        let network_bytes = plan.bags * network_bytes(shape, plan.network.hidden);
        // Too large by far is known before any training; the last bytes are settled in `trim`.
        if network_bytes > max_bytes {
            let smallest = box_bytes
                + size(&columns)
                + network_bytes
                + prefix_growth(empty_vote.len(), network_bytes);
            Err(TrainFault::too_small(context.max_bytes, smallest))?;
        }
        Ok(Self {
            folds: Splitter::new(&data).folds(
                INNER_FOLDS,
                &mut Random::new(context.seed, "inner folds", 0),
            ),
            encoded: Encoded::new(&columns, shape, &data),
            sections: described.with(tag::COLUMNS, columns),
            seed: context.seed,
            data,
            plan,
            max_bytes,
            box_bytes,
        })
    }

    /// The networks of `bags`. A row is shown as often in an epoch as `repeats` says for its class.
    pub fn networks(
        &self,
        bags: Range<usize>,
        repeats: &[f32],
        progress: &dyn Progress,
    ) -> Vec<Member> {
        // Beside rules, each leaves out a fold, so that the two can be mixed on the same rows.
        let bootstraps = self.plan.rounds == 0 && self.plan.bags > 1;
        let bag = Bag {
            examples: &self.encoded,
            labels: self.encoded.rows().labels,
            splitter: &Splitter::new(&self.data),
            repeats,
            settings: &self.plan.network,
            folds: (!bootstraps).then_some(&self.folds),
            seed: self.seed,
        };
        let members = bags
            .into_par_iter()
            .map(|index| bag.member(index, progress));
        members.inspect(|_| progress.step()).collect()
    }

    /// The model with `vote`.
    pub fn sections(&self, vote: &write::Vote) -> Sections {
        (self.sections.clone()).with(tag::VOTE, vote.to_bytes(self.encoded.shape))
    }

    /// Drops the least useful rules until the file fits.
    pub fn trim(&self, vote: &mut write::Vote) -> Result<()> {
        loop {
            let size = self.sections(vote).size();
            let Some(mut excess) = size.checked_sub(self.max_bytes + 1) else {
                return Ok(());
            };
            let least = usize::from(vote.layers.is_empty());
            if vote.rules.len() <= least {
                Err(TrainFault::too_small(
                    self.max_bytes + self.box_bytes,
                    size + self.box_bytes,
                ))?;
            }
            while vote.rules.len() > least
                && let Some(rule) = vote.rules.pop()
                && let Some(left) = excess.checked_sub(
                    2 * write::Rule::size(rule.tests.len(), self.encoded.shape.is_wide()),
                )
            {
                excess = left;
            }
        }
    }

    /// The model with `vote`, and with what makes a device quicker to the same answers.
    pub fn finish(&self, vote: &write::Vote) -> Result<Trained> {
        let mut model = self.sections(vote).finish()?;
        // Boxes read every column.
        let is_wide = model.model().column_count() >= PRUNED_COLUMNS && self.box_bytes == 0;
        if is_wide && vote.layers.is_empty() && vote.rules.iter().all(|rule| !rule.tests.is_empty())
        {
            let columns = encoding::only_tested(model.model().encoding().0, &vote.rules);
            model = self.sections(vote).with(tag::COLUMNS, columns).finish()?;
        }
        self.indexed(model, self.max_bytes)
    }

    /// `model` with an index of its rules, if that is quicker and fits in `max_bytes`.
    pub fn indexed(&self, model: Trained, max_bytes: usize) -> Result<Trained> {
        match write::with_index(&model.model(), self.encoded.rows().operands, max_bytes) {
            Some(file) => Ok(Trained::from_bytes(file)?),
            None => Ok(model),
        }
    }
}

/// How much the two length prefixes around the networks grow, in a vote of `empty` bytes.
fn prefix_growth(empty: usize, networks: usize) -> usize {
    let prefix = |length: usize| write::record(&length).len();
    let inner = prefix(networks) - 1;
    inner + prefix(empty + inner + networks) - prefix(empty)
}
