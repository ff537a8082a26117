//! A wake word as a task.

use super::job;
use crate::base::error::{Result, TrainFault};
use crate::data::{Dataset, Examples, LabelKind, Names, Note, OTHER, Targets};
use crate::frontend::{self, Fitted};
use crate::task::anomaly::{FALSE_EVENTS, check_rate};
use crate::task::events::{lead_of, led_by};
use crate::task::learner::{Context, Learner, Output};
use crate::task::{answers::Answers, classification, metrics::Evaluation, outcome::Outcome};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use tinyvote_format::{Decision, Model, Score};

/// The default budget is the size of a board's slot.
const BYTES: usize = 64 << 10;

/// How a wake word is learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The label of its clips. All other recordings are without it.
    pub word: String,
    /// The false wakes an hour that the threshold is set for; by default 1.
    pub false_events: Option<f64>,
}

impl Options {
    /// For the clips with the label `word`.
    pub fn new(word: impl Into<String>) -> Self {
        Self {
            word: word.into(),
            false_events: None,
        }
    }
}

/// Its answers are two classes, and are measured and printed as any are.
fn classes() -> classification::Options {
    classification::Options::default()
}

impl Learner for Options {
    fn name(&self) -> &'static str {
        classes().name()
    }

    fn label_kind(&self) -> LabelKind {
        LabelKind::Names
    }

    /// All other sound becomes the first class, which is idle, and the word the second.
    fn prepare<'a>(&self, examples: &'a Examples) -> Result<Cow<'a, Examples>> {
        let data = &examples.dataset;
        data.check()?;
        check_rate(self.false_events)?;
        examples.recordings().ok_or(TrainFault::NotSpeech)?;
        let labels = data
            .targets
            .classes()
            .ok_or(TrainFault::OtherLabels("names"))?;
        let all = &data.schema.classes;
        let unknown = || TrainFault::NoSuchClass {
            name: self.word.clone(),
            classes: all.clone(),
        };
        let word = Names::new(all).find(&self.word).ok_or_else(unknown)?;
        let other = if all[word] == OTHER {
            "background"
        } else {
            OTHER
        };
        let mut prepared = examples.clone();
        let data = &mut prepared.dataset;
        data.targets = Targets::Classes(
            labels
                .iter()
                .map(|&it| (usize::from(it) == word).into())
                .collect(),
        );
        (data.schema.classes, data.schema.idle) = (vec![other.into(), all[word].clone()], Some(0));
        prepared
            .notes
            .retain(|note| !matches!(note, Note::RecordedOnce(_)));
        Ok(Cow::Owned(prepared))
    }

    fn default_bytes(&self, _: bool) -> usize {
        BYTES
    }

    fn tries_convolutions(&self) -> bool {
        true
    }

    fn for_trial(&self, _: bool) -> Option<Box<dyn Learner>> {
        None
    }

    fn fit_whole(
        &self,
        examples: &Examples,
        options: &frontend::Options,
        context: &Context<'_>,
    ) -> Option<Result<Outcome>> {
        Some(job::fit(
            examples,
            self.false_events.unwrap_or(FALSE_EVENTS),
            options,
            context,
        ))
    }

    fn fit(&self, _: &Fitted<'_>, _: &Context<'_>) -> Result<Outcome> {
        Err(TrainFault::NotSpeech.into())
    }

    fn check_labels(&self, model: &Model<'_>, data: &Dataset) -> Result<()> {
        classes().check_labels(model, data)
    }

    /// A recording holds the word if it does anywhere, once the answers are smoothed.
    fn pool(&self, model: &Model<'_>, windows: &[Decision]) -> Decision {
        let smooth = model
            .trigger()
            .map_or(1, |it| it.smooth.into())
            .min(windows.len());
        let mean =
            |some: &[Decision]| some.iter().map(|it| lead_of(it, 1)).sum::<Score>() / smooth as i32;
        led_by(
            1,
            windows.windows(smooth).map(mean).max().unwrap_or_default(),
        )
    }

    fn measure(&self, runs: &[Answers], rows_per_sample: f64) -> Evaluation {
        classes().measure(runs, rows_per_sample)
    }

    fn outputs(&self, model: &Model<'_>, decisions: &[Decision]) -> Vec<Output> {
        classes().outputs(model, decisions)
    }

    fn has_rules(&self) -> bool {
        false
    }
}
