//! Measures what quantizing the networks cost, and refuses a model that lost too much.

use crate::base::error::{Result, TrainFault};
use crate::data::Dataset;
use crate::learn::vmse::Network;
use crate::model::Trained;
use crate::model::quantize::encoding::clipped_readings;
use crate::model::quantize::network::{InputScale, ONE};
use serde::Serialize;

use tinyvote_firmware::Step;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// The float networks that a model's integer ones were made from.
#[derive(Clone, Debug)]
pub struct FloatTwin {
    /// The networks, in the model's order.
    pub networks: Vec<Network>,
    /// See [`InputScale`].
    pub step: f64,
    /// See [`InputScale`].
    pub zeros: Vec<f32>,
    /// Weights and biases beyond the format's range.
    pub clipped: usize,
    /// The same model with a network gain of zero.
    pub without_networks: Trained,
}

/// Float against integer, on some rows.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The rows compared.
    pub rows: usize,
    /// Those that the model gets wrong with float networks.
    pub float_wrong: usize,
    /// Those that the model gets wrong as it is.
    pub integer_wrong: usize,
    /// Those on which the two disagree.
    pub changed_decisions: usize,
    /// Weights and biases beyond the format's range.
    pub clipped_weights: usize,
    /// Readings beyond the range of their column's encoding.
    pub clipped_readings: usize,
}

impl Comparison {
    /// Fails if the integer model is worse by over one point and more than two rows.
    pub(crate) fn check(&self) -> Result<(), TrainFault> {
        let lost = self.integer_wrong.saturating_sub(self.float_wrong);
        if lost <= 2 || 100 * lost <= self.rows {
            return Ok(());
        }
        Err(TrainFault::Quantization {
            float_wrong: self.float_wrong,
            integer_wrong: self.integer_wrong,
            rows: self.rows,
        })
    }

    /// The counts of both.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            float_wrong: self.float_wrong + other.float_wrong,
            integer_wrong: self.integer_wrong + other.integer_wrong,
            changed_decisions: self.changed_decisions + other.changed_decisions,
            clipped_weights: self.clipped_weights + other.clipped_weights,
            clipped_readings: self.clipped_readings + other.clipped_readings,
        }
    }
}

impl FloatTwin {
    /// Runs `data` through `trained`, and again with these networks in place of its own.
    /// `unrounded` is `data` as a front end of floats makes it.
    pub fn compare(
        &self,
        trained: &Trained,
        data: &Dataset,
        unrounded: &Dataset,
    ) -> Result<Comparison> {
        let model = trained.model();
        let gain = f64::from(model.vote().stored.policy.network_gain) / f64::from(UNIT_GAIN);
        let floats = self.without_networks.each_row(unrounded, |classifier| {
            let mut evidence = Vec::new();
            let mut rest: Vec<i32> = Vec::new();
            classifier.decide_traced(|step| match step {
                Step::Features(features) => evidence = self.log_odds(features),
                Step::Evidence(others) => rest.extend(others),
                _ => {}
            });
            let total = |class: usize| gain * evidence[class] + f64::from(rest[class]) / ONE;
            (0..rest.len())
                .rev()
                .max_by(|&a, &b| total(a).total_cmp(&total(b)))
                .unwrap_or(0) as u16
        })?;
        let integers: Vec<u16> = trained
            .decide(data)?
            .iter()
            .map(|decision| decision.class.0)
            .collect();
        let labels = data.targets.strata(data.row_count());
        let differing = |a: &[u16], b: &[u16]| a.iter().zip(b).filter(|(a, b)| a != b).count();
        Ok(Comparison {
            rows: data.row_count(),
            float_wrong: differing(&floats, &labels),
            integer_wrong: differing(&integers, &labels),
            changed_decisions: differing(&floats, &integers),
            clipped_weights: self.clipped,
            clipped_readings: clipped_readings(model.encoding(), data),
        })
    }

    fn log_odds(&self, features: &[i8]) -> Vec<f64> {
        let scale = InputScale {
            step: self.step,
            zeros: &self.zeros,
        };
        crate::learn::vmse::bagging::log_odds(self.networks.iter(), |input| {
            scale.to_floats(features, input)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_must_be_over_one_point_and_over_two_rows_to_fail() {
        let passes = |rows, integer_wrong| {
            let comparison = Comparison {
                rows,
                float_wrong: 5,
                integer_wrong,
                ..Comparison::default()
            };
            comparison.check().is_ok()
        };
        assert!(passes(20, 0) && passes(20, 7) && !passes(20, 8));
        assert!(passes(1000, 15) && !passes(1000, 16));
    }
}
