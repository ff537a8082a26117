//! A whole table, for training or for a model.

use super::fill::{self, Loaded};
use super::options::{Labels, Options, Roles};
use super::outliers::Screening;
use super::{align, counters, infer, memory::Values, outliers, survey::Survey, table::Table};
use crate::base::error::{Error, ReadFault, Result};
use crate::data::dataset::{Column, Dataset, Schema};
use crate::data::targets::LabelKind;
use std::path::Path;

/// Reads a table to learn from. The schema is inferred, or with `like` is an earlier model's.
pub(crate) fn training(
    path: &Path,
    options: &Options,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Loaded> {
    Table::open(path, options, like)
        .and_then(|table| to_learn_from(&table, roles, like))
        .map_err(|fault| Error::read(path, fault))
}

/// As [`training`], for columns in memory.
pub(crate) fn training_in_memory(
    columns: Vec<(String, Values)>,
    roles: &Roles,
    missing: Vec<String>,
) -> Result<Loaded, ReadFault> {
    let options = Options {
        missing,
        ..Options::default()
    };
    to_learn_from(&Table::hold(columns, &options)?, roles, None)
}

fn to_learn_from(table: &Table, roles: &Roles, like: Option<&Schema>) -> Result<Loaded, ReadFault> {
    let mut plan = match like {
        Some(schema) => {
            let labels = if schema.kind == LabelKind::Optional {
                Labels::Ignored
            } else {
                Labels::Required
            };
            align::plan(table, schema, roles, labels, Vec::new())?
        }
        None => infer::plan(table, roles)?,
    };
    let included = table.resolve_all("include", &roles.include)?;
    plan.screening = match plan.label.is_some_and(|label| included.contains(&label)) {
        true => Screening::None,
        false => Screening::Wild,
    };
    let mut loaded = fill::fill(table, plan)?;
    infer::check_null_labels(table, &loaded)?;
    let markers =
        outliers::mark_inputs(table, &mut loaded.dataset, &loaded.places, Some(&included));
    loaded.notes.extend(markers);
    if like.is_none() {
        let wanted = [included, table.resolve_all("nominal", &roles.nominal)?].concat();
        counters::leave_out(table, &mut loaded, &wanted)?;
    }
    for column in &mut loaded.dataset.schema.columns {
        if column.categories.is_none() {
            column.markers.extend(table.markers.numbers());
            column.markers.sort_by(f32::total_cmp);
            column.markers.dedup();
        }
    }
    if roles.kind == LabelKind::Classes {
        infer::check_classes(&loaded.dataset)?;
    }
    infer::note_markers(table, &mut loaded);
    Ok(loaded)
}

/// Reads a table for a model with this `schema`, matching columns by name. The columns that
/// `keep` names are passed on as text.
pub(crate) fn matching(
    path: &Path,
    options: &Options,
    schema: &Schema,
    labels: Labels,
    keep: &[String],
) -> Result<Loaded> {
    let read = || {
        let table = Table::open(path, options, Some(schema))?;
        let keep = table.resolve_all("keep", keep)?;
        to_run_on(&table, schema, labels, keep)
    };
    read().map_err(|fault| Error::read(path, fault))
}

/// Reads the columns of a table as numbers, but for those of text and one with the name `label`.
pub(crate) fn readings(path: &Path, label: &str) -> Result<Dataset> {
    let (options, faulty) = (Options::default(), |fault| Error::read(path, fault));
    let table = Table::open(path, &options, None).map_err(faulty)?;
    let all = Vec::from_iter(0..table.names().len());
    let survey = Survey::take(&table, &all, None).map_err(faulty)?;
    let sensors = (table.names().iter().zip(&survey.profiles))
        .filter(|(name, cells)| *name != label && (cells.numbers > 0 || cells.words == 0))
        .map(|(name, _)| name);
    let schema = Schema::new(sensors.map(Column::numeric).collect(), label, Vec::new());
    let loaded = to_run_on(&table, &schema, Labels::Ignored, Vec::new());
    Ok(loaded.map_err(faulty)?.dataset)
}

/// As [`matching`] without labels, for columns in memory.
pub(crate) fn matching_in_memory(
    columns: Vec<(String, Values)>,
    schema: &Schema,
) -> Result<Loaded, ReadFault> {
    let options = Options::default();
    to_run_on(
        &Table::hold(columns, &options)?,
        schema,
        Labels::Ignored,
        Vec::new(),
    )
}

fn to_run_on(
    table: &Table,
    schema: &Schema,
    labels: Labels,
    keep: Vec<usize>,
) -> Result<Loaded, ReadFault> {
    let plan = align::plan(table, schema, &Roles::default(), labels, keep)?;
    let mut loaded = fill::fill(table, plan)?;
    let markers = outliers::mark_inputs(table, &mut loaded.dataset, &loaded.places, None);
    loaded.notes.extend(markers);
    Ok(loaded)
}
