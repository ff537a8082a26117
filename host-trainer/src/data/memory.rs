//! Examples that a program holds, read as those of files are.

use super::dataset::{Dataset, Schema};
use super::examples::{Examples, Inputs};
use super::reading::rows;
use super::signals::{Samples, folders};
use super::table::{self, Roles, Values};
use crate::base::error::{Error, ModelFault, OptionFault, ReadFault, Result};
use std::path::Path;

fn faulty(fault: ReadFault) -> Error {
    Error::read(Path::new("the table"), fault)
}

/// As [`for_training`](super::for_training), for a table that is held as named columns. Its rows count from 1.
pub fn for_training_in_memory(columns: Vec<(String, Values)>, roles: &Roles) -> Result<Examples> {
    for_training_with_markers(columns, roles, Vec::new())
}

/// The same, where these further marks stand for a `missing` input.
pub fn for_training_with_markers(
    columns: Vec<(String, Values)>,
    roles: &Roles,
    missing: Vec<String>,
) -> Result<Examples> {
    let mut examples =
        rows(table::training_in_memory(columns, roles, missing).map_err(faulty)?).training_part();
    examples.tie(roles.group.is_some());
    Ok(examples)
}

/// As [`for_model`](super::for_model) without labels, for a table that is held as named columns.
pub fn for_model_in_memory(columns: Vec<(String, Values)>, schema: &Schema) -> Result<Examples> {
    table::matching_in_memory(columns, schema)
        .map(rows)
        .map_err(faulty)
}

/// As [`for_training`](super::for_training), for `recordings` of this `rate`, each with one of `labels`.
pub fn for_training_of_recordings(
    (recordings, rate): (Vec<Samples>, Option<f32>),
    labels: Values,
    roles: &Roles,
) -> Result<Examples> {
    let numbers = Values::Numbers((0..recordings.len()).map(|number| number as f64).collect());
    let columns = vec![("recording".into(), numbers), ("folder".into(), labels)];
    let roles = Roles {
        label: Some("folder".into()),
        kind: roles.kind,
        include: vec!["recording".into()],
        ..Roles::default()
    };
    let labelled = table::training_in_memory(columns, &roles, Vec::new())
        .map_err(faulty)?
        .dataset;
    OptionFault::check(
        labelled.row_count() == recordings.len(),
        "label",
        "given for every recording",
    )?;
    let mut examples = Examples::of_recordings(
        labelled,
        folders::gather(folders::held(recordings)?, rate, None)?,
    );
    examples.tie(false);
    Ok(examples)
}

/// As [`for_model`](super::for_model) without labels: the windows of `recordings`.
pub fn for_model_of_recordings(recordings: Vec<Samples>, inputs: &Inputs) -> Result<Examples> {
    let signal = inputs.front_end.signal().ok_or(ModelFault::OtherInputs)?;
    let gathered = folders::gather(folders::held(recordings)?, None, Some(signal))?;
    let unlabelled = Dataset::new(inputs.schema.clone(), Vec::new(), Vec::new());
    Examples::of_recordings(unlabelled, gathered).windows(signal, signal.hop, 1)
}
