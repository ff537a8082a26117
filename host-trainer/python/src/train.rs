//! Training on columns from Python.

use crate::errors::raised;
use crate::table::{Column, Given, Held, said};
use crate::{model::Model, options::Keywords, work};
use pyo3::prelude::*;
use tinyvote::data::{self, table::Roles, table::Values};
use tinyvote::{Flags, train};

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
    let (held, rate, options) = (given.held()?, options.get("rate")?, training(&options)?);
    roles.kind = (options.task.as_ref()).map_or(roles.kind, train::Task::label_kind);
    let (name, labels) = match label.owned()? {
        (name, Values::Text(classes)) => (name, Values::Classes(classes)),
        numbers => numbers,
    };
    work::run(py, threads, move |progress| {
        let examples = match held {
            Held::Table(mut columns) => {
                // A label that is optional would be taken for an input.
                roles.label = Some((columns.len() + 1).to_string())
                    .filter(|_| roles.kind == data::LabelKind::Optional);
                columns.push((name, labels));
                data::for_training_in_memory(columns, &roles)
            }
            Held::Recordings(all) => data::for_training_of_recordings((all, rate), labels, &roles),
        };
        let examples = examples.map_err(raised)?;
        let outcome = train::fit(&examples, &options, progress).map_err(raised)?;
        let remarks = [said(&examples.notes), said(&outcome.warnings)].concat();
        Ok((
            outcome.model.into(),
            examples
                .dataset
                .targets
                .classes()
                .unwrap_or_default()
                .into(),
            remarks,
        ))
    })
}

fn training(given: &Keywords<'_>) -> PyResult<train::Options> {
    let flags = Flags {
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
        ..Flags::default()
    };
    flags.options().map_err(|fault| raised(fault.into()))
}
