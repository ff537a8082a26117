//! Cross-validation of the quantized model. All that is learnt, the encoding and the list of
//! categories included, comes from the training folds.

use super::importance::{self, Importance, Trial};
use super::metrics::Evaluation;
use super::options::{Options, Task};
use super::quantization::Comparison;
use super::warning::Warning;
use super::{evaluation, events, fit};
use crate::base::error::{Error, OptionFault, Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::{Dataset, Examples};
use crate::learn::random::Random;
use crate::learn::split::{self, Splitter};
use crate::model::Trained;
use rayon::prelude::*;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// The folds, unless the user says.
const USUAL: usize = 10;
/// The most cells that are learnt again to find what each column is worth: about ten seconds.
const RETRAINED_CELLS: usize = 1_000_000;

/// How examples are divided. What belongs together is never parted.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Folds {
    /// Ten stratified folds, or one for each group if there are fewer.
    #[default]
    Usual,
    /// This many stratified folds.
    Stratified(usize),
    /// The fold of each example.
    Given(Vec<usize>),
}

/// How models did on the examples that they did not learn from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Validated {
    /// The number of folds.
    pub folds: usize,
    /// The mean size of their models.
    pub model_bytes: f64,
    /// Float against integer on the test folds, if the models have networks.
    pub quantization: Option<Comparison>,
    /// The answers of all folds, together.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    #[serde(skip)]
    pub(crate) task: Task,
    #[serde(skip)]
    asked: (Folds, Options),
    #[serde(skip)]
    split: split::Folds,
    /// Each fold, and the model that was learnt without it.
    #[serde(skip)]
    pub(crate) models: Vec<(usize, Trained)>,
    /// The examples as they were validated, if the task relabelled them or long recordings were cut.
    #[serde(skip)]
    changed: Option<Examples>,
}

impl Validated {
    /// The examples that its figures count, given those that were validated.
    pub fn examples<'a>(&'a self, given: &'a Examples) -> &'a Examples {
        self.changed.as_ref().unwrap_or(given)
    }

    /// What each input of `examples`, which were the ones validated, is worth on new ones.
    pub(crate) fn importance(&self, examples: &Examples) -> Result<Vec<Importance>> {
        let examples = self.examples(examples);
        check_length(&self.split.fold_of, &examples.dataset)?;
        if examples.files().is_some() {
            return Ok(Vec::new());
        }
        let (data, learner) = (&examples.dataset, self.task.learner());
        let width = data.schema.columns.len();
        let is_quick = width > 1 && self.folds * width * data.cells.len() <= RETRAINED_CELLS;
        let has_figures = self.evaluation.losses[0].is_finite();
        if learner.is_quick() && is_quick && has_figures && examples.front_end.has_users_columns() {
            let each = (0..width).map(|column| self.retrained(data, column));
            return each.collect::<Result<_>>().map(importance::ranked);
        }
        let trial = |(fold, model): &(usize, Trained)| {
            let (sides, inputs) = (
                Sides::new(examples, &self.task, &self.split, *fold),
                model.inputs()?,
            );
            let (test, training) = (
                sides.test.through(&inputs)?,
                sides.training.through(&inputs)?,
            );
            Trial::new(
                model,
                &test,
                &training,
                self.folds * test.dataset.row_count(),
            )
        };
        importance::of_trials(&self.models.iter().map(trial).collect::<Result<Vec<_>>>()?)
    }

    /// What is lost when all is validated again without one `column` of `data`.
    fn retrained(&self, data: &Dataset, column: usize) -> Result<Importance> {
        let (folds, options) = &self.asked;
        let (before, fewer) = (&self.evaluation, data.without(column).into());
        let after = cross_validate(&fewer, folds, options, &())?.evaluation;
        Ok(Importance {
            input: data.schema.columns[column].name.clone(),
            rises: [
                after.error_pct - before.error_pct,
                after.losses[0] - before.losses[0],
            ],
            retrained: true,
        })
    }
}

impl Folds {
    /// The fold of each row of `data`.
    pub(crate) fn of(&self, data: &Dataset, seed: u64) -> Result<split::Folds> {
        let splitter = Splitter::new(data);
        let most = splitter.most_folds();
        let count = match self {
            Self::Usual => most.min(USUAL),
            Self::Stratified(count) => *count,
            Self::Given(fold_of) => {
                check_length(fold_of, data)?;
                // Groups that were found and not named give way to folds that are.
                for unit in splitter.units().iter().filter(|_| data.order.is_none()) {
                    if let Some(stray) = unit.iter().find(|&&row| fold_of[row] != fold_of[unit[0]])
                    {
                        Err(TrainFault::GroupSplit(unit[0] + 1, stray + 1))?;
                    }
                }
                return Ok(split::Folds::given(fold_of.clone()));
            }
        };
        let kind = data.groups.as_ref().map_or("rows", |_| "groups");
        let expected = format_args!("from 2 to the number of {kind}, which is {most}");
        OptionFault::check((2..=most).contains(&count), "folds", expected)?;
        Ok(splitter.folds(count, &mut Random::new(seed, "folds", 0)))
    }
}

fn check_length(fold_of: &[usize], data: &Dataset) -> Result<(), TrainFault> {
    let (folds, rows) = (fold_of.len(), data.row_count());
    (folds == rows)
        .then_some(())
        .ok_or(TrainFault::FoldCount { folds, rows })
}

/// Trains without each fold in turn, and answers that fold.
pub fn cross_validate(
    examples: &Examples,
    folds: &Folds,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Validated> {
    let task = options.task_for(examples);
    let learner = task.learner();
    let mut examples = learner.prepare(examples)?;
    let stretches = match *folds {
        Folds::Usual => USUAL,
        Folds::Stratified(count) => count,
        Folds::Given(_) => 1,
    };
    let mut caveat = None;
    if let Some(cut) = examples.with_lone_recordings_cut(stretches) {
        examples = Cow::Owned(cut);
        caveat = Some(Warning::Stretches);
    }
    // A fold that quantization spoils still has an error to report.
    let context = options.context(learner, &examples, &())?.for_trial();
    let split = folds.of(&examples.dataset, options.seed)?;
    let used = split.used();
    if used.len() < 2 {
        Err(TrainFault::OneFold)?;
    }
    // Folds that mix neighbours ask how well a model fills in between them, so its own splits do too.
    let is_serial = (examples.dataset.order.as_ref()).is_some_and(|order| order.is_serial);
    let is_mixed = is_serial && matches!(folds, Folds::Given(_)) && split.part_neighbours();
    if is_mixed {
        examples.to_mut().dataset.order = None;
        caveat = Some(Warning::MixedFolds);
    }
    progress.begin("folds", used.len());
    let one = |&fold: &usize| {
        let sides = Sides::new(&examples, &task, &split, fold);
        let outcome = fit::learn(learner, &sides.training, &options.front_end, &context).map_err(
            |error| match error {
                Error::Train(fault) => TrainFault::InFold(fold, fault.into()).into(),
                error => error,
            },
        )?;
        progress.step();
        let test = sides.test.through(&outcome.model.inputs()?)?;
        let mut answers = evaluation::answers(&outcome.model, &test)?;
        (answers.each.iter_mut().zip(&sides.places))
            .for_each(|(answer, &place)| answer.example = place);
        Ok((answers, outcome.compare(&test)?))
    };
    let done: Vec<Result<_>> = used.par_iter().map(one).collect();
    let (runs, comparisons): (Vec<_>, Vec<_>) = done.into_iter().collect::<Result<_>>()?;
    let bytes: usize = runs.iter().map(|run| run.model.bytes().len()).sum();
    let rows_per_sample = match folds {
        Folds::Given(_) => 1.0,
        _ => Splitter::new(&examples.dataset).rows_per_sample(),
    };
    let mut evaluation = learner.measure(&runs, rows_per_sample);
    evaluation.warning = evaluation.warning.or(caveat);
    evaluation.events = events::of_answers(&runs)?;
    Ok(Validated {
        folds: runs.len(),
        model_bytes: bytes as f64 / runs.len() as f64,
        quantization: comparisons.into_iter().flatten().reduce(Comparison::plus),
        evaluation,
        models: used
            .into_iter()
            .zip(runs.into_iter().map(|run| run.model))
            .collect(),
        asked: (folds.clone(), options.clone()),
        split,
        changed: match examples {
            Cow::Owned(changed) => Some(changed),
            Cow::Borrowed(_) => None,
        },
        task,
    })
}

/// The two sides of one fold.
struct Sides {
    training: Examples,
    test: Examples,
    /// Those of the test among all the examples.
    places: Vec<usize>,
}

impl Sides {
    fn new(examples: &Examples, task: &Task, folds: &split::Folds, fold: usize) -> Self {
        let split = folds.apart(fold);
        let (mut training, mut test) = (
            examples.select(&split.training),
            examples.select(&split.held),
        );
        // What a task does not learn from must not give it categories either.
        if let Cow::Owned(learnt) = task.learner().learnt(&training) {
            training = learnt;
        }
        forget_unseen_categories(&mut training.dataset, &mut test.dataset);
        Self {
            training,
            test,
            places: split.held,
        }
    }
}

/// Drops the categories that only `test` has, as reading the training rows alone would.
fn forget_unseen_categories(training: &mut Dataset, test: &mut Dataset) {
    let width = training.schema.columns.len();
    for column in (0..width).filter(|_| !test.declared) {
        let Some(categories) = &mut training.schema.columns[column].categories else {
            continue;
        };
        let cells = training.cells[column..]
            .iter()
            .step_by(width)
            .filter(|cell| !cell.is_nan());
        let seen = Vec::from_iter(cells.map(|&cell| cell as usize).collect::<BTreeSet<_>>());
        *categories = seen
            .iter()
            .map(|&category| categories[category].clone())
            .collect();
        if seen.is_empty() {
            training.schema.columns[column].categories = None;
        }
        for cells in [&mut training.cells, &mut test.cells] {
            for cell in cells[column..]
                .iter_mut()
                .step_by(width)
                .filter(|cell| !cell.is_nan())
            {
                *cell = seen
                    .binary_search(&(*cell as usize))
                    .map_or(f32::NAN, |index| index as f32);
            }
        }
    }
    test.schema = training.schema.clone();
}
