//! Trains a model in one run: its front end, if there is anything to choose in it, and then its head.

use super::answers::Answers;
use super::learner::{Context, Learner};
use super::options::{Options, Task};
use super::outcome::Outcome;
use super::warning::Warning;
use crate::base::{error::Result, progress::Progress};
use crate::data::{self, Dataset, Examples, FrontEnd, Inputs};
use crate::frontend::{self, Convolutions, Fitted};
use crate::learn::split::Split;
use std::borrow::Cow;
use std::path::Path;

/// As [`data::for_training`], with the labels that `task` needs.
pub fn read(
    task: &Task,
    path: &Path,
    options: &data::Options,
    like: Option<&Inputs>,
) -> Result<Examples> {
    let (learner, mut options, mut followed) = (task.learner(), options.clone(), like.cloned());
    options.roles.kind = learner.label_kind();
    if let Some(inputs) = &mut followed {
        learner.follow(&mut inputs.schema)?;
    }
    let mut examples = data::for_training(path, &options, followed.as_ref())?;
    if let Cow::Owned(prepared) = learner.prepare(&examples)? {
        examples = prepared;
    }
    // Firmware knows a model by its classes' names, whatever the new examples call them.
    if let Some(like) = like.filter(|_| examples.dataset.schema.catch_all) {
        examples
            .dataset
            .schema
            .classes
            .clone_from(&like.schema.classes);
    }
    Ok(examples)
}

/// Learns a model of `examples`. The same examples and options give the same bytes.
pub fn fit(examples: &Examples, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    let task = options.task_for(examples);
    let learner = task.learner();
    let examples = learner.prepare(examples)?;
    let context = options.context(learner, &examples, progress)?;
    learn(
        learner,
        &learner.learnt(&examples),
        &options.front_end,
        &context,
    )
}

/// As [`fit`], for `examples` that are all to be learnt.
pub(super) fn learn(
    learner: &dyn Learner,
    examples: &Examples,
    options: &frontend::Options,
    context: &Context<'_>,
) -> Result<Outcome> {
    if let Some(outcome) = learner.fit_whole(examples, options, context) {
        return outcome;
    }
    let job = frontend::Job {
        options: &settled(learner, options),
        head: &Trials { learner, context },
        max_bytes: context.max_bytes,
        text_bytes: context.terms.len(),
        epochs: context.epochs,
        seed: context.seed,
        progress: context.progress,
    };
    let fitted = frontend::fit(examples, &job)?;
    let epochs = context.epochs.filter(|_| fitted.trained.is_none());
    let mut outcome = learner.fit(&fitted, &Context { epochs, ..*context })?;
    if let Some(((recordings, _), signal)) = examples.recordings().zip(fitted.front_end.signal()) {
        let (window, short) = (
            signal.window,
            recordings
                .iter()
                .filter(|it| it.longest() < signal.window)
                .count(),
        );
        (outcome.warnings).extend((short > 0).then_some(Warning::Padded { short, window }));
    }
    outcome.float_trunk = fitted.trained.map(|trained| trained.floats);
    Ok(outcome)
}

/// `options` without the convolutions that `learner` does not try.
pub(super) fn settled(learner: &dyn Learner, options: &frontend::Options) -> frontend::Options {
    let mut options = options.clone();
    if options.convolutions == Convolutions::Auto && !learner.tries_convolutions() {
        options.convolutions = Convolutions::Never;
    }
    options
}

/// A task, as its front end sees it.
struct Trials<'a> {
    learner: &'a dyn Learner,
    context: &'a Context<'a>,
}

impl frontend::Head for Trials<'_> {
    fn learnable(&self, data: &Dataset) -> Vec<usize> {
        self.learner.learnable(data, self.context.seed)
    }

    fn trial(
        &self,
        data: &Dataset,
        front_end: &FrontEnd,
        split: &Split,
        quick: bool,
    ) -> Option<f64> {
        let learner = self
            .learner
            .for_trial(quick)
            .filter(|_| !split.held.is_empty())?;
        let mut context = self.context.for_trial();
        if quick {
            (context.progress, context.max_bytes) = (&(), learner.default_bytes(false));
        }
        let fitted = Fitted::plain(data.select(&split.training), front_end.clone());
        let model = learner.fit(&fitted, &context).ok()?.model;
        let answers = Answers::of_rows(&model, &data.select(&split.held)).ok()?;
        Some(learner.measure(&[answers], 1.0).error_pct / 100.0)
    }
}
