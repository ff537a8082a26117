//! The last step of training: from the members to a checked model.

use super::calibration::Calibration;
use super::job::{Job, Members};
use super::validation;
use crate::base::error::Result;
use crate::learn::split::Splitter;
use crate::model::quantize::network::{ONE, Quantized};
use crate::task::anomaly::boundary::{Boundary, too_few};
use crate::task::describe::names;
use crate::task::outcome::{HeldOut, Outcome};
use crate::task::quantization::FloatTwin;
use crate::task::warning::{self, Confusion, Warning};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::{NoRule, UNIT_GAIN};
use tinyvote_format::write;

/// The class for what is unlike all the examples.
const NONE_OF_THESE: &str = "none of these";
/// The least gain that is stored, so that a part which validation silenced still breaks ties.
const LEAST_GAIN: u16 = 8;

impl Job<'_> {
    /// Chooses among `members`, mixes them, quantizes, sets the threshold and checks the result.
    pub fn finish(&self, members: Members, calibration: Option<&Calibration>) -> Result<Outcome> {
        let job = &self.vote;
        let no_rule = if members.networks.is_empty() {
            NoRule::Nearest
        } else {
            NoRule::Abstain
        };
        let mut vote = self.rule_vote(members.rules, &job.encoded.alive, no_rule);
        let mut confusion = None;
        if !members.networks.is_empty()
            || self.class_weights.is_some()
            || self.options.unsure_below.is_some()
        {
            let (mix, answers) = validation::mix(self, &members.networks, no_rule)?;
            let scale =
                calibration.map_or(1.0, |it| it.gain / mix.gains.iter().sum::<f64>().max(1e-3));
            [vote.policy.network_gain, vote.policy.rule_gain] = (mix.gains)
                .map(|gain| ((scale * gain * f64::from(UNIT_GAIN)).round() as u16).max(LEAST_GAIN));
            vote.offsets = Vec::from_iter(
                mix.offsets
                    .iter()
                    .map(|offset| (offset * ONE).round() as i32),
            );
            confusion = Some(answers);
        }
        if let Some(p) = self.options.unsure_below {
            vote.policy.unsure_below = (libm::log(p / (1.0 - p)) * ONE).ceil() as u32;
        }
        let (mut quantized, scale) = (Quantized::default(), job.encoded.scale());
        let networks = Vec::from_iter(members.networks.into_iter().map(|member| member.network));
        (networks.iter()).for_each(|network| quantized.add_network(&network.layers(), scale));
        vote.layers = quantized.layers;

        let point = match &self.threshold {
            None => job.trim(&mut vote).map(|()| None)?,
            Some(held) => {
                // The threshold is an offset, so the offsets must have room whatever they are now.
                let offsets =
                    std::mem::replace(&mut vote.offsets, vec![1; job.encoded.shape.classes]);
                job.trim(&mut vote)?;
                vote.offsets = offsets;
                Some(held.set(&mut vote, |vote| job.sections(vote).finish())?)
            }
        };
        let mut outcome = Outcome::of(job.finish(&vote)?);
        if !networks.is_empty() {
            let mut rules_alone = vote.clone();
            rules_alone.policy.network_gain = 0;
            let twin = FloatTwin {
                networks,
                step: scale.step,
                zeros: scale.zeros.to_vec(),
                clipped: quantized.clipped,
                without_networks: job.sections(&rules_alone).finish()?,
            };
            let comparison = twin.compare(
                &outcome.model,
                &job.data,
                self.unrounded.as_ref().unwrap_or(&job.data),
            )?;
            if !self.context.force {
                comparison.check()?;
            }
            (outcome.quantization, outcome.twin) = (Some(comparison), Some(twin));
        }
        if let Some(share) = self.options.none_of_these {
            let factor = calibration.map_or(1.0, |it| it.distance_factor);
            self.add_none_of_these(&mut outcome, &vote, share, factor)?;
        }
        if self.context.warns {
            let confusion = calibration.map(|it| it.confusion.clone()).or(confusion);
            // A threshold moves the answers after the vote is validated.
            let guessing = match &point {
                Some(point) => super::threshold::warning(point),
                None => self.guessing(confusion)?,
            };
            let weighted = self.class_weights.is_some() || point.is_some();
            let small =
                warning::small_classes(&job.data.class_sizes(), &job.data.schema.classes, weighted);
            outcome.warnings.extend(small.into_iter().chain(guessing));
        }
        outcome.held_out = point.map(HeldOut::Threshold);
        Ok(outcome)
    }

    /// The warning that new rows are only guessed at, by their `confusion` if the vote was validated.
    fn guessing(&self, confusion: Option<Confusion>) -> Result<Option<Warning>> {
        let (data, alike) = (
            &self.vote.data,
            Splitter::new(&self.vote.data).rows_per_sample(),
        );
        match confusion {
            Some(confusion) => Ok(warning::guessing_among(
                &confusion,
                &data.schema.classes,
                alike,
            )),
            None => validation::probe(self, alike),
        }
    }

    /// Adds boxes around the classes, outside which about this `share` of new rows lie. Those are
    /// `factor` times as far from the boxes as the rows here.
    fn add_none_of_these(
        &self,
        outcome: &mut Outcome,
        vote: &write::Vote,
        share: f64,
        factor: f64,
    ) -> Result<()> {
        let (job, schema) = (&self.vote, &self.vote.data.schema);
        let boundary = Boundary {
            data: &job.data,
            encoded: &job.encoded,
            columns: outcome.model.model().encoding(),
            states: job.encoded.rows().labels,
            codes_per_spread: &[],
            unseen: None,
            extrapolates: false,
            seed: job.seed,
        };
        let (section, point) = boundary.section(job.box_bytes, share, factor)?;
        let classes = schema
            .classes
            .iter()
            .map(String::as_str)
            .chain([NONE_OF_THESE]);
        let sections = job
            .sections(vote)
            .with(tag::NAMES, names(schema, &Vec::from_iter(classes)));
        outcome.model = job.indexed(
            sections.with(tag::NOVELTY, section).finish()?,
            job.max_bytes + job.box_bytes,
        )?;
        // The floats have no such class to compare.
        (outcome.twin, outcome.warnings) = (None, Vec::from_iter(too_few(&point, share)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::options::{Method, Options};
    use super::*;
    use crate::base::error::{Error, TrainFault};
    use crate::data::{FrontEnd, samples};
    use crate::frontend::Fitted;
    use crate::task::{learner::Context, vote::Networks};

    #[test]
    fn an_outlier_weight_is_refused_unless_forced() {
        // Huge opposite weights on two equal columns cancel in floats, and round the rest to zero.
        let (mut data, _) = samples::table().unwrap();
        let width = data.schema.columns.len();
        data.cells.chunks_mut(width).for_each(|row| row[1] = row[0]);
        let fitted = Fitted::plain(data, FrontEnd::Columns);
        let finish = |outlier: f32, force: bool| {
            let options = Options::from(Method::Mlp(Networks {
                hidden: Some(8),
                ..Networks::default()
            }));
            let context = Context {
                max_bytes: 64 << 10,
                seed: 0,
                terms: "",
                epochs: None,
                force,
                warns: false,
                progress: &(),
            };
            let job = Job::prepare(&fitted, &options, &context)?;
            let mut members = job.learn(0, 1);
            let weights = members.networks[0].network.values_mut();
            for (weight, change) in weights.zip([[outlier; 8], [-outlier; 8]].as_flattened()) {
                *weight += change;
            }
            job.finish(members, None)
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
