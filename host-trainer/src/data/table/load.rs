//! A whole table, for training or for a model.

use super::{Labels, Loaded, Options, Roles, align, fill, infer, table::Table};
use crate::base::error::{Error, Result};
use crate::data::Schema;
use std::path::Path;

/// Reads a table to learn from. The schema is inferred, or with `like` is an earlier model's.
pub(crate) fn training(
    path: &Path,
    options: &Options,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Loaded> {
    let read = || {
        let table = Table::open(path, options, like)?;
        let plan = match like {
            Some(schema) => align::plan(&table, schema, roles, Labels::Required)?,
            None => infer::plan(&table, roles)?,
        };
        let loaded = fill::fill(&table, plan)?;
        infer::check_classes(&loaded.dataset)?;
        anyhow::Ok(loaded)
    };
    read().map_err(|fault| Error::read(path, fault))
}

/// Reads a table for a model with this `schema`, matching columns by name.
pub(crate) fn matching(
    path: &Path,
    options: &Options,
    schema: &Schema,
    labels: Labels,
    _keep: &[String],
) -> Result<Loaded> {
    let read = || {
        let table = Table::open(path, options, Some(schema))?;
        let plan = align::plan(&table, schema, &Roles::default(), labels)?;
        fill::fill(&table, plan)
    };
    read().map_err(|fault| Error::read(path, fault))
}
