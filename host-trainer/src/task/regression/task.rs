//! Regression as a task.

use super::metrics::{Metrics, warning};
use super::{fit, options::Options};
use crate::base::error::{ModelFault, OptionFault, Result, TrainFault};
use crate::data::{Dataset, Examples, LabelKind};
use crate::frontend::Fitted;
use crate::task::answers::Answers;
use crate::task::learner::{Context, Learner, Output};
use crate::task::metrics::{self, Evaluation};
use crate::task::outcome::{HeldOut, Outcome};
use crate::task::vote::{MOST_ROUNDS, TRIAL_ROUNDS};
use std::borrow::Cow;
use tinyvote_format::{Decision, Model};

impl Learner for Options {
    fn name(&self) -> &'static str {
        "number"
    }

    fn label_kind(&self) -> LabelKind {
        LabelKind::Values
    }

    fn prepare<'a>(&self, examples: &'a Examples) -> Result<Cow<'a, Examples>> {
        examples.dataset.check()?;
        fit::values(&examples.dataset)?;
        self.networks()
            .map_or(Ok(()), |networks| networks.check(0))?;
        if let Self::Auto { rounds, .. } | Self::Rules { rounds } = self {
            OptionFault::count("rounds", *rounds, MOST_ROUNDS)?;
        }
        Ok(Cow::Borrowed(examples))
    }

    fn tries_convolutions(&self) -> bool {
        matches!(self, Self::Auto { .. })
    }

    fn for_trial(&self, quick: bool) -> Option<Box<dyn Learner>> {
        Some(Box::new(match quick {
            true => Self::Rules {
                rounds: Some(TRIAL_ROUNDS),
            },
            false => self.clone(),
        }))
    }

    fn fit(&self, fitted: &Fitted<'_>, context: &Context<'_>) -> Result<Outcome> {
        let (model, mut r2) = fit::fit(fitted, self, context)?;
        // The inner folds hold rows that a trained trunk has learnt, and so flatter it.
        if let Some(stand_in) = fitted.stand_in().filter(|_| context.warns) {
            match fit::fit(&stand_in.learnt, self, context) {
                Err(crate::base::error::Error::Train(TrainFault::OneValue)) => {}
                learnt => {
                    r2 = Metrics::new(&[Answers::of_rows(&learnt?.0, &stand_in.held)?])
                        .r2
                        .unwrap_or(r2)
                }
            }
        }
        Ok(Outcome {
            held_out: Some(HeldOut::R2(r2)),
            warnings: Vec::from_iter(warning(r2)),
            ..Outcome::of(model)
        })
    }

    fn check_labels(&self, _: &Model<'_>, data: &Dataset) -> Result<()> {
        Ok(data
            .targets
            .values()
            .map(drop)
            .ok_or(ModelFault::NoLabels)?)
    }

    fn measure(&self, runs: &[Answers], _: f64) -> Evaluation {
        let metrics = Metrics::new(runs);
        let error_pct = 100.0 * (1.0 - metrics.r2.unwrap_or(0.0));
        Evaluation {
            error_pct,
            warning: metrics.r2.and_then(warning),
            losses: [error_pct, metrics.mae],
            events: None,
            metrics: metrics::Metrics::Regression(metrics),
        }
    }

    fn outputs(&self, model: &Model<'_>, decisions: &[Decision]) -> Vec<Output> {
        let value = |said| model.value(said).unwrap_or_default().to_string();
        vec![("value", decisions.iter().map(value).collect())]
    }
}
