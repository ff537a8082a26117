//! Cross-validation of the quantized model. All that is learnt, the encoding and the list of
//! categories included, comes from the training folds.

use super::head::Head;
use super::options::Options;
use super::{classifier, pictures};
use crate::base::error::{Error, OptionFault, Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::{Dataset, Examples, Schema, Task};
use crate::learn::{random::Random, split};
use crate::measure::{Comparison, Evaluation, Worth, answers::Answers, worth::Losses};
use crate::model::Trained;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeSet;

/// How examples are divided. A group is never parted.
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
    fold_of: Vec<usize>,
    /// Each fold, and the model that was learnt without it.
    #[serde(skip)]
    models: Vec<(usize, Trained)>,
}

impl Validated {
    /// What each column of `examples`, which were the ones validated, is worth on new rows.
    pub fn worth(&self, examples: &Examples) -> Result<Vec<Worth>> {
        check_length(&self.fold_of, &examples.dataset)?;
        let mut losses = Losses::new(examples);
        let has_columns = examples.front_end.has_users_columns();
        for (fold, model) in self.models.iter().filter(|_| has_columns) {
            let (training, test, _) = sides(examples, &self.fold_of, *fold);
            losses.add(model, &test.dataset, &training.dataset)?;
        }
        Ok(losses.finish())
    }
}

impl Folds {
    /// The fold of each row of `data`.
    pub(crate) fn of(&self, data: &Dataset, seed: u64) -> Result<Vec<usize>> {
        let groups = data.groups.as_deref();
        let units = split::units(data.row_count(), groups);
        let count = match self {
            Self::Usual => units.len().min(10),
            Self::Stratified(count) => *count,
            Self::Given(fold_of) => {
                check_length(fold_of, data)?;
                for unit in units.iter() {
                    if let Some(stray) = unit.iter().find(|&&row| fold_of[row] != fold_of[unit[0]])
                    {
                        Err(TrainFault::GroupSplit(unit[0] + 1, stray + 1))?;
                    }
                }
                return Ok(fold_of.clone());
            }
        };
        let (kind, most) = (groups.map_or("rows", |_| "groups"), units.len());
        OptionFault::check(
            (2..=most).contains(&count),
            "folds",
            format_args!("from 2 to the number of {kind}, which is {most}"),
        )?;
        let random = &mut Random::new(seed, "folds", 0);
        Ok(split::stratified(&data.labels, groups, count, random))
    }
}

fn check_length(fold_of: &[usize], data: &Dataset) -> Result<(), TrainFault> {
    let (folds, rows) = (fold_of.len(), data.row_count());
    (folds == rows)
        .then_some(())
        .ok_or(TrainFault::FoldCount { folds, rows })
}

/// Trains without each fold in turn, and classifies that fold.
pub fn cross_validate(
    examples: &Examples,
    folds: &Folds,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Validated> {
    let data = &examples.dataset;
    data.check()?;
    options.check(&data.schema)?;
    let fold_of = folds.of(data, options.seed)?;
    let folds = Vec::from_iter(BTreeSet::from_iter(fold_of.iter().copied()));
    if folds.len() < 2 {
        Err(TrainFault::OneFold)?;
    }
    // A fold that quantization spoils still has an error to report.
    let options = Options {
        force: true,
        ..options.clone()
    };
    progress.begin("folds", folds.len());
    let one = |&fold: &usize| {
        let (training, test, places) = sides(examples, &fold_of, fold);
        let head = Head {
            progress: &(),
            judges: false,
        };
        let outcome =
            classifier::learn(&training, &options, head).map_err(|error| match error {
                Error::Train(fault) => TrainFault::InFold(fold, fault.into()).into(),
                error => error,
            })?;
        progress.step();
        let test = test.through(&outcome.model.inputs()?)?;
        let answers = Answers {
            places,
            ..Answers::new(&outcome.model, &test.dataset)?.pooled(&outcome.model, &test.units())
        };
        Ok((
            answers,
            pictures::compare(&outcome, &test)?,
            (fold, outcome.model),
        ))
    };
    let (mut all, mut models) = (Answers::default(), Vec::new());
    let mut quantization: Option<Comparison> = None;
    let done = folds.par_iter().map(one).collect::<Vec<Result<_>>>();
    let done = done.into_iter().collect::<Result<Vec<_>>>()?;
    // Novelty's rows are ranked by their distances: the folds' thresholds differ by chance.
    let threshold = |model: &Trained| {
        let boxes = model.model().vote().boxes();
        boxes
            .filter(|_| data.schema.task == Task::Novelty)
            .map_or(0, |boxes| i64::from(boxes.threshold))
    };
    let usual = done
        .iter()
        .map(|(.., (_, model))| threshold(model))
        .sum::<i64>()
        / done.len() as i64;
    for (mut answers, comparison, model) in done {
        let shift = (threshold(&model.1) - usual) as i32;
        answers
            .evidence
            .iter_mut()
            .for_each(|evidence| evidence[0] -= shift);
        all.extend(answers);
        models.push(model);
        if let Some(comparison) = comparison {
            quantization.get_or_insert_default().add(&comparison);
        }
    }
    let bytes: usize = models.iter().map(|(_, model)| model.bytes().len()).sum();
    Ok(Validated {
        folds: models.len(),
        model_bytes: bytes as f64 / models.len() as f64,
        quantization,
        evaluation: Evaluation::new(&all, &Schema::of(&models[0].1.model())),
        fold_of,
        models,
    })
}

/// The rows outside `fold`, those inside it, and the places of the latter in `data`.
fn sides(data: &Examples, fold_of: &[usize], fold: usize) -> (Examples, Examples, Vec<usize>) {
    let (training, places) = split::apart(fold_of, |other| other == fold);
    let (mut training, mut test) = (data.select(&training), data.select(&places));
    // Novelty sees nothing of the other rows, not even their categories.
    if data.dataset.schema.task == Task::Novelty {
        training = training.select(&training.dataset.to_learn_from());
    }
    forget_unseen_categories(&mut training.dataset, &mut test.dataset);
    (training, test, places)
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
