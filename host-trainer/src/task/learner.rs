//! What every task does, and what it is told to do it with.

use super::answers::{Answers, vote};
use super::metrics::Evaluation;
use super::outcome::Outcome;
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::data::{Dataset, Examples, LabelKind, Schema};
use crate::frontend::{self, Fitted};
use crate::model::Trained;
use std::borrow::Cow;
use tinyvote_format::{Decision, Model};

/// The default budget of a task whose head is small.
pub const SMALL_BYTES: usize = 16 << 10;

/// What all tasks are trained with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The largest file to make.
    pub max_bytes: usize,
    pub seed: u64,
    /// The terms of the training data.
    pub terms: &'a str,
    /// The most epochs for a network of the head.
    pub epochs: Option<usize>,
    /// Whether to keep a model that quantization makes clearly worse.
    pub force: bool,
    /// Whether to spend time on finding out what should not be trusted.
    pub warns: bool,
    pub progress: &'a dyn Progress,
}

impl Context<'_> {
    /// For a model that is only measured, and is kept whatever comes of it.
    pub fn for_trial(self) -> Self {
        Self {
            force: true,
            warns: false,
            ..self
        }
    }
}

/// A named column of `predict`'s output.
pub type Output = (&'static str, Vec<String>);

/// A task. Its options are its value.
pub trait Learner: Sync {
    /// What the command and `inspect` call it.
    fn name(&self) -> &'static str;

    /// What its labels hold.
    fn label_kind(&self) -> LabelKind;

    /// Makes the `schema` of a model of this task one to read examples by.
    fn follow(&self, _schema: &mut Schema) -> Result<(), OptionFault> {
        Ok(())
    }

    /// Checks its options against `examples`, and gives those the targets that it is measured by.
    fn prepare<'a>(&self, examples: &'a Examples) -> Result<Cow<'a, Examples>>;

    /// Those of the prepared `examples` that it learns from, with the targets that it learns.
    fn learnt<'a>(&self, examples: &'a Examples) -> Cow<'a, Examples> {
        Cow::Borrowed(examples)
    }

    /// The largest file to make unless the user says, for a signal or for any other input.
    fn default_bytes(&self, _is_signal: bool) -> usize {
        SMALL_BYTES
    }

    /// The same, if [`fit_whole`](Self::fit_whole) makes a larger model of these `examples`.
    fn whole_bytes(&self, _examples: &Examples, _options: &frontend::Options) -> Option<usize> {
        None
    }

    /// Whether a front end may try convolutions without being asked.
    fn tries_convolutions(&self) -> bool;

    /// The rows of `data` that a front end may learn.
    fn learnable(&self, data: &Dataset, _seed: u64) -> Vec<usize> {
        (0..data.row_count()).collect()
    }

    /// The same task as a front end tries it, unless it has no labels to try by. A `quick` one is
    /// a few rules.
    fn for_trial(&self, quick: bool) -> Option<Box<dyn Learner>>;

    /// Learns the whole model of `examples`, if it trains its own front end.
    fn fit_whole(
        &self,
        _examples: &Examples,
        _options: &frontend::Options,
        _context: &Context<'_>,
    ) -> Option<Result<Outcome>> {
        None
    }

    /// Learns a head on the `fitted` rows, and makes the whole model.
    fn fit(&self, fitted: &Fitted<'_>, context: &Context<'_>) -> Result<Outcome>;

    /// Fails unless `model` can be measured by the labels of `data`.
    fn check_labels(&self, model: &Model<'_>, data: &Dataset) -> Result<()>;

    /// The decision on a recording, from those of `model` on its `windows`.
    fn pool(&self, _model: &Model<'_>, windows: &[Decision]) -> Decision {
        vote(windows)
    }

    /// The figures of the `runs` of one model or of several, together. So many of their rows are
    /// worth one independent example.
    fn measure(&self, runs: &[Answers], rows_per_sample: f64) -> Evaluation;

    /// Whether it learns so quickly that a column's worth can be found by learning without it.
    fn is_quick(&self) -> bool {
        false
    }

    /// `trained` as it would be without these `columns`, if it can be made without training.
    fn without(&self, _trained: &Trained, _columns: &[usize]) -> Option<Result<Trained>> {
        None
    }

    /// The columns that `predict` starts with, for the `decisions` of `model`.
    fn outputs(&self, model: &Model<'_>, decisions: &[Decision]) -> Vec<Output>;

    /// Whether a score is the log-odds of its answer.
    fn has_probabilities(&self) -> bool {
        false
    }

    /// Whether its models may have rules to explain an answer by.
    fn has_rules(&self) -> bool {
        true
    }
}
