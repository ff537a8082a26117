//! Training on columns, recordings and pictures from Python.

use crate::errors::raised;
use crate::table::{Column, Given, Held, said};
use crate::{model::Model, options::Keywords, work};
use pyo3::prelude::*;
use tinyvote::data::{self, Examples, table::Roles, table::Values};
use tinyvote::{Flags, Learning, train};

/// Learns `label` from what is `given`. Gives the model, each example's class in it, and what to warn of.
#[pyfunction]
pub fn fit(
    py: Python<'_>,
    given: Given<'_>,
    label: Column<'_>,
    options: Keywords<'_>,
    threads: usize,
) -> PyResult<(Model, Vec<u16>, Vec<String>)> {
    let (mut roles, mut learning) = (Roles::default(), Learning::default());
    roles.nominal = options.get("nominal")?.unwrap_or_default();
    roles.include = options.get("include")?.unwrap_or_default();
    roles.ignore = options.get("ignore")?.unwrap_or_default();
    roles.group = options.get("group")?;
    learning.training = flags(&options)?;
    (learning.resize, learning.trunk) = (options.get("resize")?, options.get("trunk")?);
    let (held, rate) = (given.held()?, options.get("rate")?);
    let missing = options.get("missing")?.unwrap_or_default();
    let (name, labels) = match label.owned()? {
        (name, Values::Text(classes)) => (name, Values::Classes(classes)),
        numbers => numbers,
    };
    let read = move || -> tinyvote::Result<_> {
        let options = learning.training.clone().options()?;
        roles.kind = (options.task.as_ref()).map_or(roles.kind, train::Task::label_kind);
        let examples = match held {
            Held::Table(mut columns) => {
                // A label that is optional would be taken for an input.
                roles.label = Some((columns.len() + 1).to_string())
                    .filter(|_| roles.kind == data::LabelKind::Optional);
                columns.push((name, labels));
                data::for_training_with_markers(columns, &roles, missing)
            }
            Held::Recordings(all) => data::for_training_of_recordings((all, rate), labels, &roles),
            Held::Pictures(mut folder) => {
                learning.table = folder.pop().unwrap_or_default();
                return learning.examples();
            }
        };
        Ok((examples?, options))
    };
    work::run(py, threads, move |progress| {
        let (examples, options) = read().map_err(raised)?;
        let outcome = train::fit(&examples, &options, progress).map_err(raised)?;
        let remarks = [said(&examples.notes), said(&outcome.warnings)].concat();
        Ok((outcome.model.into(), classes(&examples), remarks))
    })
}

/// The class of each example, in the order that they were given. Pictures are named in that order.
fn classes(examples: &Examples) -> Vec<u16> {
    let classes = examples.dataset.targets.classes().unwrap_or_default();
    let mut order = Vec::from_iter(0..classes.len());
    if let Some(files) = examples.files() {
        order.sort_by_key(|&at| files[at].file_name());
    }
    order.into_iter().map(|at| classes[at]).collect()
}

fn flags(given: &Keywords<'_>) -> PyResult<Flags> {
    let colour = given.get("colour")?;
    Ok(Flags {
        task: given.choice("task")?,
        method: given.choice("method")?.unwrap_or_default(),
        max_bytes: given.get("max_bytes")?,
        seed: given.get("random_state")?.unwrap_or_default(),
        terms: given.get("terms")?,
        force: given.get("force")?.unwrap_or_default(),
        hidden: given.get("hidden")?,
        bags: given.get("bags")?,
        nu: given.get("nu")?.unwrap_or_default(),
        variance: given.choice("variance")?.unwrap_or_default(),
        patience: given.get("patience")?,
        epochs: given.get("epochs")?,
        rounds: given.get("rounds")?,
        weights: given.choice("weights")?,
        all_rules: given.get("all_rules")?.unwrap_or_default(),
        class_weight: given.get("class_weight")?.unwrap_or_default(),
        positive: given.get("positive")?,
        recall: given.get("recall")?,
        false_alarms: given.get("false_alarms")?,
        false_events: given.get("false_events")?,
        none_of_these: given.get("none_of_these")?,
        window: given.get("window")?,
        hop: given.get("hop")?,
        wake: given.get("wake")?,
        colour: colour == Some(true),
        grey: colour == Some(false),
        budget: given.get("budget")?,
        no_cnn: given.get("no_cnn")?.unwrap_or_default(),
        ..Flags::default()
    })
}
