//! Temperature scaling (Guo and others), for a head behind a trained trunk.
//!
//! The head's own validation rows are ones that the trunk has learnt, so they make it too sure. The
//! gains are therefore fitted with a stand-in, on examples that neither it nor its head has learnt.

use crate::base::error::Result;
use crate::data::Dataset;
use crate::learn::layer::sigmoid;
use crate::model::{Trained, quantize::network::ONE};
use crate::task::answers::{Answers, lead};
use crate::task::warning::Confusion;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// The scales that are tried: powers of two from the first to the second, in sixteenths.
const SCALES: (i16, i16) = (-5, 2);

/// What a stand-in showed.
pub struct Calibration {
    /// What the two gains of the vote should add up to.
    pub gain: f64,
    /// How many times further from the boxes a new example lies than one that the trunk has learnt.
    pub distance_factor: f64,
    /// Its answers on the examples that it had not learnt.
    pub confusion: Confusion,
}

impl Calibration {
    /// From the `stand_in`'s answers on the rows that it `learnt`, and on those that were `held` out.
    pub fn new(stand_in: &Trained, learnt: &Dataset, held: &Dataset) -> Result<Self> {
        let (model, classes) = (stand_in.model(), held.schema.classes.len());
        let answers = Answers::of_rows(stand_in, held)?;
        let (mut confusion, mut scores) = (vec![vec![0; classes]; classes], Vec::new());
        for (answer, label) in answers
            .each
            .iter()
            .zip(held.targets.strata(held.row_count()))
        {
            let evidence = &answer.evidence[..classes];
            let class = (0..classes)
                .rev()
                .max_by_key(|&class| evidence[class])
                .unwrap_or(0);
            confusion[usize::from(label)][class] += 1;
            scores.push((
                (f64::from(lead(evidence, class)) / ONE) as f32,
                class == usize::from(label),
            ));
        }
        let mut distance_factor = 1.0;
        if let Some(boxes) = model.vote().boxes() {
            let upper_quartile = |answers: &Answers| {
                let each = answers
                    .each
                    .iter()
                    .map(|answer| lead(&answer.evidence, classes));
                let mut distances =
                    Vec::from_iter(each.map(|excess| excess + boxes.threshold as i32));
                distances.sort_unstable();
                f64::from(distances[distances.len() * 3 / 4].max(1))
            };
            distance_factor =
                upper_quartile(&answers) / upper_quartile(&Answers::of_rows(stand_in, learnt)?);
        }
        let policy = model.vote().stored.policy;
        let gain =
            (f64::from(policy.network_gain) + f64::from(policy.rule_gain)) / f64::from(UNIT_GAIN);
        Ok(Self {
            gain: gain * f64::from(best_scale(&scores)),
            distance_factor: distance_factor.max(1.0),
            confusion,
        })
    }
}

/// The factor that makes `scores` the log-odds that their answers are right.
fn best_scale(scores: &[(f32, bool)]) -> f32 {
    // Platt's target: so many right answers cannot show a surer model than this.
    let sure = 1.0 - 1.0 / (scores.len() + 2) as f32;
    let loss = |scale: f32| -> f32 {
        let each = |&(score, is_right): &(f32, bool)| {
            let target = if is_right { sure } else { 0.0 };
            -target * libm::logf(sigmoid(scale * score))
                - (1.0 - target) * libm::logf(sigmoid(-scale * score))
        };
        scores.iter().map(each).sum()
    };
    let scales = (16 * SCALES.0..=16 * SCALES.1).map(|step| libm::exp2f(f32::from(step) / 16.0));
    scales
        .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
        .unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::random::Random;

    #[test]
    fn scores_that_are_four_times_too_sure_are_quartered() {
        let random = &mut Random::new(0, "test", 0);
        let scores = Vec::from_iter((0..5000).map(|_| {
            let odds = random.between(0.0, 4.0);
            (4.0 * odds, random.between(0.0, 1.0) < sigmoid(odds))
        }));
        assert!((best_scale(&scores) - 0.25).abs() < 0.02);
    }
}
