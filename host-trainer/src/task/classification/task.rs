//! Classification as a task.

use super::job::Job;
use super::metrics::Metrics;
use super::options::{Method, Options, Rules};
use super::{calibration::Calibration, threshold};
use crate::base::error::{ModelFault, OptionFault, Result, TrainFault};
use crate::data::{Dataset, Examples, LabelKind, Schema};
use crate::frontend::Fitted;
use crate::task::answers::Answers;
use crate::task::learner::{Context, Learner, Output};
use crate::task::metrics::{self, Evaluation};
use crate::task::{outcome::Outcome, vote::TRIAL_ROUNDS, warning};
use std::borrow::Cow;
use tinyvote_format::{Decision, Model};

/// The default budget is the size of a board's slot. A signal's leaves room for its longer firmware.
const BYTES: usize = 64 << 10;
const SIGNAL_BYTES: usize = 48 << 10;

impl Learner for Options {
    fn name(&self) -> &'static str {
        "classes"
    }

    fn label_kind(&self) -> LabelKind {
        LabelKind::Classes
    }

    fn follow(&self, schema: &mut Schema) -> Result<(), OptionFault> {
        let expected = match schema.catch_all {
            true => "given again, since the earlier model has that class",
            false => "left out, since the earlier model has no such class",
        };
        OptionFault::check(
            schema.catch_all == self.none_of_these.is_some(),
            "none_of_these",
            expected,
        )?;
        // Training adds that class.
        if std::mem::take(&mut schema.catch_all) {
            schema.classes.pop();
        }
        Ok(())
    }

    fn prepare<'a>(&self, examples: &'a Examples) -> Result<Cow<'a, Examples>> {
        let data = &examples.dataset;
        data.check()?;
        data.targets
            .classes()
            .ok_or(TrainFault::OtherLabels("classes"))?;
        self.check(data.schema.classes.len())?;
        // An earlier model's "none of these" is added anew, and is no class to learn.
        let valid = !data.schema.catch_all;
        OptionFault::check(
            valid,
            "like",
            "a model without \"none of these\", unless `train::read` reads the examples",
        )?;
        Ok(Cow::Borrowed(examples))
    }

    fn default_bytes(&self, is_signal: bool) -> usize {
        if is_signal { SIGNAL_BYTES } else { BYTES }
    }

    fn tries_convolutions(&self) -> bool {
        matches!(self.method, Method::Auto(..))
    }

    fn learnable(&self, data: &Dataset, seed: u64) -> Vec<usize> {
        match self.threshold {
            Some(_) => threshold::split(data, seed).training,
            None => (0..data.row_count()).collect(),
        }
    }

    fn for_trial(&self, quick: bool) -> Option<Box<dyn Learner>> {
        let few_rules = Rules {
            rounds: Some(TRIAL_ROUNDS),
            ..Rules::default()
        };
        Some(Box::new(match quick {
            true => Self::from(Method::Globoost(few_rules)),
            false => Self {
                threshold: None,
                none_of_these: None,
                ..self.clone()
            },
        }))
    }

    fn fit(&self, fitted: &Fitted<'_>, context: &Context<'_>) -> Result<Outcome> {
        let job = Job::prepare(fitted, self, context)?;
        let calibrate = |stand_in: &crate::frontend::StandIn| {
            let options = Self {
                threshold: None,
                ..self.clone()
            };
            let model = options.fit(&stand_in.learnt, &context.for_trial())?.model;
            Calibration::new(&model, &stand_in.learnt.data, &stand_in.held)
        };
        // A stand-in that was left with one class has nothing to show.
        let calibration = fitted
            .stand_in()
            .and_then(|stand_in| calibrate(stand_in).ok());
        job.finish(job.learn(0, 1), calibration.as_ref())
    }

    fn check_labels(&self, model: &Model<'_>, data: &Dataset) -> Result<()> {
        let labels = data.targets.classes().ok_or(ModelFault::NoLabels)?;
        // The rows that a model learnt from lack its "none of these".
        let lacking = usize::from(self.none_of_these.is_some() && !data.schema.catch_all);
        let classes = model.classes().count() - lacking;
        if !model
            .classes()
            .take(classes)
            .eq(data.schema.classes.iter().map(String::as_str))
        {
            Err(ModelFault::OtherInputs)?;
        }
        let known = labels.iter().all(|&label| usize::from(label) < classes);
        Ok(known.then_some(()).ok_or(ModelFault::NoLabels)?)
    }

    fn measure(&self, runs: &[Answers], rows_per_sample: f64) -> Evaluation {
        let metrics = Metrics::new(runs, self.has_probabilities());
        let tally = &metrics.tally;
        let names = Vec::from_iter(tally.classes.iter().map(|class| class.name.clone()));
        Evaluation {
            error_pct: tally.error_pct,
            warning: warning::guessing_among(&tally.confusion, &names, rows_per_sample),
            losses: [tally.error_pct, -tally.mean_margin],
            events: None,
            metrics: metrics::Metrics::Classification(metrics),
        }
    }

    fn outputs(&self, model: &Model<'_>, decisions: &[Decision]) -> Vec<Output> {
        let names = Vec::from_iter(model.classes());
        vec![
            (
                "class",
                decisions
                    .iter()
                    .map(|said| names[usize::from(said.class.0)].into())
                    .collect(),
            ),
            (
                "score",
                decisions
                    .iter()
                    .map(|said| said.score.to_string())
                    .collect(),
            ),
        ]
    }

    fn has_probabilities(&self) -> bool {
        self.none_of_these.is_none()
    }
}
