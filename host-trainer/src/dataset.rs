//! Labelled rows in memory: what readers make and learners take.

use serde::{Deserialize, Serialize};

/// The inputs and classes of a model, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The input columns.
    pub columns: Vec<Column>,
    /// The name of the label column.
    pub label: String,
    /// The class names.
    pub classes: Vec<String>,
}

/// One input column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the header.
    pub name: String,
    /// The categories of a nominal column, or `None` for a numeric one.
    pub categories: Option<Vec<String>>,
}

/// Rows of readings with their classes.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// What the cells and labels mean.
    pub schema: Schema,
    /// Row after row. A nominal cell holds its category's index; NaN is missing.
    pub cells: Vec<f32>,
    /// Each row's index into the schema's classes. Empty for rows read without labels.
    pub labels: Vec<u16>,
    /// Each row's person or recording, which no split may separate.
    pub groups: Option<Vec<u32>>,
    /// Whether the categories were declared (ARFF, an earlier model) rather than found in the rows.
    pub declared: bool,
}

impl Dataset {
    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.cells.len() / self.schema.columns.len()
    }

    /// The cells of each row.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.cells.chunks_exact(self.schema.columns.len())
    }
}
