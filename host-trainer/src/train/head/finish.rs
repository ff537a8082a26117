//! The last step of training: from the members to a checked model.

use super::describe::too_small;
use super::job::{Job, Members};
use super::novelty::{Guard, too_few};
use super::outcome::Outcome;
use super::validation;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::measure::{quantization::FloatTwin, warning};
use crate::model::Trained;
use crate::model::quantize::encoding;
use crate::model::quantize::network::{ONE, Quantized};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::{NoRule, UNIT_GAIN};
use tinyvote_format::write;

/// From this many columns, those that no rule tests lose their knots. With fewer there is little
/// to gain, and the smallest size that a refusal names is exactly that of the file.
const PRUNED_COLUMNS: usize = 32;

impl Job<'_> {
    /// As [`finish`](Self::finish), with warnings on what should not be trusted.
    pub fn finish_and_judge(&self, members: Members, progress: &dyn Progress) -> Result<Outcome> {
        let mut outcome = self.finish(members, progress)?;
        let (classes, sizes) = (&self.data.schema.classes, self.data.class_sizes());
        let weighted = self.class_weights.is_some() || self.threshold.is_some();
        outcome
            .warnings
            .extend(warning::small_classes(&sizes, classes, weighted));
        outcome
            .warnings
            .extend(match (&outcome.threshold, &outcome.held_out) {
                // A threshold moves the answers after the vote is validated.
                (Some(point), _) => point.warning(),
                (None, Some(confusion)) => warning::guessing_among(confusion, classes, self.alike),
                (None, None) => validation::probe(self)?,
            });
        Ok(outcome)
    }

    /// Chooses among `members`, mixes them, quantizes, sets the threshold and checks the result.
    pub fn finish(&self, members: Members, progress: &dyn Progress) -> Result<Outcome> {
        let no_rule = if members.networks.is_empty() {
            NoRule::Nearest
        } else {
            NoRule::Abstain
        };
        let chosen = self.choose(members.rules, &self.encoded.alive, self.plan.rule_bytes);
        let mut vote = self.rule_vote(chosen, no_rule);
        let mut held_out = None;
        if !members.networks.is_empty()
            || self.class_weights.is_some()
            || self.options.unsure_below.is_some()
        {
            let (mix, confusion) = validation::mix(self, &members.networks, no_rule, progress)?;
            held_out = Some(confusion);
            [vote.policy.network_gain, vote.policy.rule_gain] = mix
                .gains
                .map(|gain| ((gain * f64::from(UNIT_GAIN)).round() as u16).max(8));
            vote.offsets = mix
                .offsets
                .iter()
                .map(|offset| (offset * ONE).round() as i32)
                .collect();
        }
        if let Some(p) = self.options.unsure_below {
            vote.policy.unsure_below = (libm::log(p / (1.0 - p)) * ONE).ceil() as u32;
        }
        let (mut quantized, scale) = (Quantized::default(), self.encoded.scale());
        let networks: Vec<_> = members
            .networks
            .into_iter()
            .map(|member| member.network)
            .collect();
        networks
            .iter()
            .for_each(|network| quantized.add_network(&network.layers(), scale));
        vote.layers = quantized.layers;

        self.trim(&mut vote)?;
        let threshold = self
            .threshold
            .as_ref()
            .map(|threshold| {
                threshold.set(&mut vote, self.options, |vote| self.sections(vote).finish())
            })
            .transpose()?;
        let model = self.sections(&vote).finish()?;
        let model = self.hastened(model, &vote)?;
        let mut twin = None;
        if !networks.is_empty() {
            let mut rules_alone = vote.clone();
            rules_alone.policy.network_gain = 0;
            let floats = FloatTwin {
                networks,
                step: scale.step,
                zeros: scale.zeros.to_vec(),
                clipped: quantized.clipped,
            };
            twin = Some((floats, self.sections(&rules_alone).finish()?));
        }
        let mut outcome = Outcome {
            threshold,
            held_out,
            twin,
            ..Outcome::of(model)
        };
        outcome.quantization = outcome.compare(&self.data, &self.data)?;
        if let Some(comparison) = outcome.quantization.filter(|_| !self.options.force) {
            comparison.check()?;
        }
        if let Some(share) = self.options.none_of_these {
            let guard = Guard::new(
                &self.data,
                &self.encoded,
                outcome.model.model().encoding().0,
                self.options,
            );
            let (sections, point) = guard.added(self.sections(&vote), self.guard_bytes, share)?;
            outcome.model = self.indexed(sections.finish()?, self.max_bytes + self.guard_bytes)?;
            // The floats have no such class to compare.
            (outcome.twin, outcome.warnings) = (None, Vec::from_iter(too_few(&point, share)));
        }
        Ok(outcome)
    }

    /// `model`, whose vote is `vote`, with what makes a device quicker to the same answers.
    pub(super) fn hastened(&self, mut model: Trained, vote: &write::Vote) -> Result<Trained> {
        // Boxes read every column.
        let is_wide =
            model.model().column_count() >= PRUNED_COLUMNS && self.options.none_of_these.is_none();
        if is_wide && vote.layers.is_empty() && vote.rules.iter().all(|rule| !rule.tests.is_empty())
        {
            let columns = encoding::only_tested(model.model().encoding().0, &vote.rules);
            model = self.sections(vote).with(tag::COLUMNS, columns).finish()?;
        }
        self.indexed(model, self.max_bytes)
    }

    fn indexed(&self, model: Trained, max_bytes: usize) -> Result<Trained> {
        Ok(
            match write::with_index(&model.model(), self.encoded.rows().operands, max_bytes) {
                Some(file) => Trained::from_bytes(file)?,
                None => model,
            },
        )
    }

    /// Drops the least useful rules until the file fits.
    pub(super) fn trim(&self, vote: &mut write::Vote) -> Result<()> {
        let shape = self.encoded.shape;
        loop {
            let mut sized = vote.clone();
            if self.threshold.is_some() {
                sized.offsets = vec![1; shape.classes];
            }
            let size = self.sections(&sized).size();
            let Some(mut excess) = size.checked_sub(self.max_bytes + 1) else {
                return Ok(());
            };
            let least = usize::from(vote.layers.is_empty());
            if vote.rules.len() <= least {
                return Err(too_small(
                    self.max_bytes + self.guard_bytes,
                    size + self.guard_bytes,
                ));
            }
            while vote.rules.len() > least
                && let Some(rule) = vote.rules.pop()
                && let Some(left) =
                    excess.checked_sub(2 * write::Rule::size(rule.tests.len(), shape.is_wide()))
            {
                excess = left;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::{Error, TrainFault};
    use crate::data::{FrontEnd, samples};
    use crate::train::{Method, Options};

    #[test]
    fn an_outlier_weight_is_refused_unless_forced() {
        // Huge opposite weights on two equal columns cancel in floats, and round the rest to zero.
        let (mut data, _) = samples::table().unwrap();
        let width = data.schema.columns.len();
        data.cells.chunks_mut(width).for_each(|row| row[1] = row[0]);
        let finish = |outlier: f32, force: bool| {
            let options = Options {
                method: Method::Mlp,
                hidden: Some(8),
                force,
                ..Options::default()
            };
            let job = Job::prepare(&data, &options, &FrontEnd::Columns)?;
            let mut members = job.learn(0, 1, &());
            let weights = members.networks[0].network.values_mut();
            for (weight, change) in weights.zip([[outlier; 8], [-outlier; 8]].as_flattened()) {
                *weight += change;
            }
            job.finish(members, &())
        };
        assert!(finish(0.0, false).is_ok());
        let refusal = finish(1000.0, false).unwrap_err();
        assert!(
            matches!(refusal, Error::Train(TrainFault::Quantization { .. })),
            "{refusal}"
        );
        let forced = finish(1000.0, true).unwrap().quantization.unwrap();
        assert!(forced.integer_wrong > 5 * forced.float_wrong, "{forced}");
    }
}
