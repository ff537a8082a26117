//! Cross-validation of the quantized model. All that is learnt, the encoding and the list of
//! categories included, comes from the training folds.

use super::Options;
use crate::dataset::Dataset;
use crate::learn::{random::Random, split};
use crate::progress::Progress;
use crate::quantize::file::Sections;
use crate::quantize::gate::Comparison;
use crate::report::evaluation::Answers;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The answers for every row, each from the model that did not learn from it.
pub struct Validated {
    /// The answers, fold after fold.
    pub answers: Answers,
    /// The size of each fold's model.
    pub model_bytes: Vec<usize>,
    /// Float against integer on the test folds, if the models have networks.
    pub quantization: Option<Comparison>,
}

/// `count` stratified folds that keep groups whole.
pub fn folds(data: &Dataset, count: usize, seed: u64) -> Result<Vec<usize>> {
    let units = split::units(data.row_count(), data.groups.as_deref()).len();
    let kind = if data.groups.is_some() {
        "groups"
    } else {
        "rows"
    };
    ensure!(
        (2..=units).contains(&count),
        "--folds must be from 2 to the number of {kind}, which is {units}"
    );
    Ok(split::stratified(
        &data.labels,
        data.groups.as_deref(),
        count,
        &mut Random::new(seed, "folds", 0),
    ))
}

/// Trains without each fold of `fold_of` in turn, and classifies that fold.
pub fn run(
    data: &Dataset,
    fold_of: &[usize],
    options: &Options,
    extra: &Sections,
    progress: &dyn Progress,
) -> Result<Validated> {
    ensure!(
        fold_of.len() == data.row_count(),
        "there are {} fold numbers for {} rows",
        fold_of.len(),
        data.row_count()
    );
    for unit in split::units(data.row_count(), data.groups.as_deref()) {
        let stray = unit.iter().find(|&&row| fold_of[row] != fold_of[unit[0]]);
        ensure!(
            stray.is_none(),
            "labelled rows {} and {}, counted without the header, are of one group but in different folds",
            unit[0] + 1,
            stray.unwrap_or(&0) + 1
        );
    }
    let folds = Vec::from_iter(BTreeSet::from_iter(fold_of.iter().copied()));
    ensure!(folds.len() >= 2, "all rows are in one fold");
    options.check(data.schema.classes.len())?;
    // A fold that fails the gate still has an error to report.
    let options = Options {
        force: true,
        ..options.clone()
    };
    progress.begin("folds", folds.len());
    let one = |&fold: &usize| {
        let (training, test) = split::apart(fold_of, |other| other == fold);
        let (mut training, mut test) = (data.select(&training), data.select(&test));
        forget_unseen_categories(&mut training, &mut test);
        let outcome = super::train_with(&training, &options, extra.clone(), &())
            .with_context(|| format!("in fold {fold}"))?;
        progress.step();
        Ok((
            Answers::new(&outcome.model, &test)?,
            outcome.model.bytes().len(),
            outcome.compare(&test)?,
        ))
    };
    let mut validated = Validated {
        answers: Answers::default(),
        model_bytes: Vec::new(),
        quantization: None,
    };
    for fold in folds.par_iter().map(one).collect::<Vec<Result<_>>>() {
        let (answers, bytes, comparison) = fold?;
        validated.answers.extend(answers);
        validated.model_bytes.push(bytes);
        if let Some(comparison) = comparison {
            validated
                .quantization
                .get_or_insert_default()
                .add(&comparison);
        }
    }
    Ok(validated)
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
