//! What a user may choose about training.

use super::learner::{Context, Learner};
use super::{anomaly, classification, regression, wake};
use crate::base::error::OptionFault;
use crate::base::progress::Progress;
use crate::data::{Examples, LabelKind, Targets, dataset::is_wake_word};
use crate::frontend;
use serde::{Deserialize, Serialize};
use tinyvote_format::{Model, limits};

/// Beside an imported trunk, a head gets at most this much by default.
const BESIDE_TRUNK: usize = 32 << 10;

/// What a model is to answer, with the options of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Task {
    /// The label's class.
    Classification(classification::Options),
    /// The label's value, in its own units.
    Regression(regression::Options),
    /// Whether an example is unlike the ordinary ones.
    Anomaly(anomaly::Options),
    /// Whether one word has just been said.
    Wake(wake::Options),
}

impl Task {
    pub(crate) fn learner(&self) -> &dyn Learner {
        match self {
            Self::Classification(options) => options,
            Self::Regression(options) => options,
            Self::Anomaly(options) => options,
            Self::Wake(options) => options,
        }
    }

    /// The task of `model`, with options that keep its classes.
    pub fn of(model: &Model<'_>) -> Self {
        use tinyvote_format::Task as Stored;
        match model.task() {
            Stored::Number => Self::Regression(Default::default()),
            Stored::Novelty if model.classes().count() == 2 => Self::Anomaly(Default::default()),
            _ if is_wake_word(model) => Self::Wake(wake::Options::new(
                model.classes().last().unwrap_or_default(),
            )),
            stored => Self::Classification(classification::Options {
                none_of_these: (stored == Stored::Novelty).then_some(anomaly::FALSE_ALARMS),
                ..Default::default()
            }),
        }
    }

    /// What its labels hold, for [`Roles::kind`](crate::data::table::Roles::kind).
    pub fn label_kind(&self) -> LabelKind {
        self.learner().label_kind()
    }

    /// What the command's `--task` calls it.
    pub fn name(&self) -> &'static str {
        self.learner().name()
    }
}

/// How to train. Whatever is left unset is chosen from the examples and the byte budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// What to learn. By default it is the classes or the values that the examples have, and
    /// without labels what is unlike them.
    pub task: Option<Task>,
    /// What goes before the task.
    pub front_end: frontend::Options,
    /// The largest file to make. By default it is 64 KiB, 48 KiB for a signal, 96 KiB for the patches of
    /// pictures, and 16 KiB for a number or other novelty.
    pub max_bytes: Option<usize>,
    /// The most epochs for a network, or those of the convolutions if there are any.
    pub epochs: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// The terms of the training data, to be stored in the model.
    pub terms: Option<String>,
    /// Keeps a model even if quantization makes it clearly worse.
    pub force: bool,
}

impl Options {
    /// The task that is learnt from `examples`.
    pub(crate) fn task_for(&self, examples: &Examples) -> Task {
        self.task
            .clone()
            .unwrap_or_else(|| match examples.dataset.targets {
                Targets::Classes(_) => Task::Classification(Default::default()),
                Targets::Values(_) => Task::Regression(Default::default()),
                Targets::None => Task::Anomaly(Default::default()),
            })
    }

    /// What `learner` is told, for these `examples`.
    pub(crate) fn context<'a>(
        &'a self,
        learner: &dyn Learner,
        examples: &Examples,
        progress: &'a dyn Progress,
    ) -> Result<Context<'a>, OptionFault> {
        OptionFault::count(
            "max_bytes",
            self.max_bytes.map(|bytes| bytes.max(1)),
            limits::MODEL_BYTES,
        )?;
        OptionFault::count("epochs", self.epochs, super::vote::MOST_EPOCHS)?;
        let own = (learner.whole_bytes(examples, &self.front_end))
            .unwrap_or_else(|| learner.default_bytes(examples.recordings().is_some()));
        let imported = examples
            .front_end
            .trunk()
            .filter(|_| examples.recordings().is_none());
        let usual = imported.map_or(own, |trunk| {
            (trunk.section().len() + own.min(BESIDE_TRUNK)).min(limits::MODEL_BYTES)
        });
        Ok(Context {
            max_bytes: self.max_bytes.unwrap_or(usual),
            seed: self.seed,
            terms: self.terms.as_deref().unwrap_or_default(),
            epochs: self.epochs,
            force: self.force,
            warns: true,
            progress,
        })
    }
}
