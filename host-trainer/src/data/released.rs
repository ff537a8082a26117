//! Reads tables, with untyped errors and notes.

use super::dataset::{Dataset, Schema};
use super::table;
use crate::base::error::untyped;
use anyhow::Result;
use std::path::Path;

use table::{Labels, Options, Roles};

/// A table that was read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Its rows.
    pub dataset: Dataset,
    /// What the user should know about the reading, with control characters escaped.
    pub notes: Vec<String>,
}

fn loaded(table: table::Loaded) -> Loaded {
    Loaded {
        dataset: table.dataset,
        notes: table.notes.iter().map(ToString::to_string).collect(),
    }
}

/// Reads a table to learn from; the path `-` is standard input.
///
/// The schema is inferred, or with `like` is that of an earlier model.
pub fn training(
    path: &Path,
    options: &Options,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Loaded> {
    let table = table::training(path, options, roles, like);
    table.map(loaded).map_err(untyped)
}

/// Reads a table for a model with this `schema`, matching columns by name; the path `-` is
/// standard input. A category that the model does not know is read as missing, with a note.
pub fn matching(path: &Path, options: &Options, schema: &Schema, labels: Labels) -> Result<Loaded> {
    let table = table::matching(path, options, schema, labels, &[]);
    table.map(loaded).map_err(untyped)
}
