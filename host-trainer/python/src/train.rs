//! Training on columns from Python.

use crate::errors::raised;
use crate::table::{Column, Given, Held, said};
use crate::{model::Model, options::Keywords, work};
use pyo3::prelude::*;
use tinyvote::data::{self, Task, table::Roles, table::Values};
use tinyvote::train::{self, Options};

/// Learns `label` from what is `given`. Gives the model, each example's class in it, and what to warn of.
#[pyfunction]
pub fn fit(
    py: Python<'_>,
    given: Given<'_>,
    label: Column<'_>,
    options: Keywords<'_>,
    threads: usize,
) -> PyResult<(Model, Vec<u16>, Vec<String>)> {
    let mut roles = Roles::default();
    roles.nominal = options.get("nominal")?.unwrap_or_default();
    roles.include = options.get("include")?.unwrap_or_default();
    roles.group = options.get("group")?;
    roles.task = options.choice("task")?.unwrap_or_default();
    let (held, rate, options) = (given.held()?, options.get("rate")?, training(&options)?);
    let (name, labels) = match label.owned()? {
        (name, Values::Text(classes)) => (name, Values::Classes(classes)),
        numbers => numbers,
    };
    work::run(py, threads, move |progress| {
        let examples = match held {
            Held::Table(mut columns) => {
                roles.label =
                    Some((columns.len() + 1).to_string()).filter(|_| roles.task == Task::Novelty);
                columns.push((name, labels));
                data::for_training_in_memory(columns, &roles)
            }
            Held::Recordings(all) => data::for_training_of_recordings((all, rate), labels, &roles),
        };
        let examples = examples.map_err(raised)?;
        let outcome = train::fit(&examples, &options, progress).map_err(raised)?;
        let remarks = [said(&examples.notes), said(&outcome.warnings)].concat();
        Ok((outcome.model.into(), examples.dataset.labels, remarks))
    })
}

fn training(given: &Keywords<'_>) -> PyResult<Options> {
    let mut options = Options::default();
    options.method = given.choice("method")?.unwrap_or_default();
    options.max_bytes = given.get("max_bytes")?;
    options.seed = given.get("random_state")?.unwrap_or_default();
    options.terms = given.get("terms")?;
    options.force = given.get("force")?.unwrap_or_default();
    options.hidden = given.get("hidden")?;
    options.bags = given.get("bags")?;
    options.nu = given.get("nu")?.unwrap_or_default();
    options.variance = given.choice("variance")?.unwrap_or_default();
    options.patience = given.get("patience")?;
    options.epochs = given.get("epochs")?;
    options.rounds = given.get("rounds")?;
    options.weights = given.choice("weights")?;
    options.all_rules = given.get("all_rules")?.unwrap_or_default();
    options.class_weight = given.get("class_weight")?.unwrap_or_default();
    options.positive = given.get("positive")?;
    options.recall = given.get("recall")?;
    options.false_alarms = given.get("false_alarms")?;
    options.none_of_these = given.get("none_of_these")?;
    options.window = given.get("window")?;
    options.hop = given.get("hop")?;
    Ok(options)
}
