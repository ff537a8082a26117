//! Training on columns from Python.

use crate::errors::{invalid, raised};
use crate::table::{self, Column, said};
use crate::{model::Model, options::Keywords, work};
use pyo3::prelude::*;
use tinyvote::data::{self, table::Roles, table::Values};
use tinyvote::train::{self, Options};

/// Learns the classes in `label` from `columns`. Gives the model, each row's class in it, and what to warn of.
#[pyfunction]
pub fn fit(
    py: Python<'_>,
    columns: Vec<Column<'_>>,
    label: (String, Vec<String>),
    options: Keywords<'_>,
    threads: usize,
) -> PyResult<(Model, Vec<u16>, Vec<String>)> {
    let mut roles = Roles::default();
    roles.nominal = options.get("nominal")?.unwrap_or_default();
    roles.group = options.get("group")?;
    let (mut columns, options) = (table::owned(columns)?, training(&options)?);
    columns.push((label.0, Values::Classes(label.1)));
    work::run(py, threads, move |progress| {
        let examples = data::for_training_in_memory(columns, &roles).map_err(invalid)?;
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
    Ok(options)
}
