//! Reads tables as people save them: delimited text, ARFF and `.xlsx`; and columns in memory.
//!
//! A format yields rows of text (`source`), `layout` finds the header among them, `infer` or
//! `align` decides what each column means, and `fill` turns the rows into numbers. Each step
//! streams the file again, so only the result is ever held in memory.

mod align;
mod arff;
mod channels;
mod column_type;
mod counters;
mod delimited;
pub(crate) mod error;
mod fill;
mod folds;
mod infer;
mod layout;
mod lines;
mod load;
mod markers;
mod memory;
mod options;
mod outliers;
mod records;
mod row;
mod shape;
mod source;
mod survey;
#[allow(clippy::module_inception)]
mod table;
#[cfg(test)]
mod tests;
mod times;
#[cfg(feature = "workbooks")]
mod workbook;

pub use super::cell::Decimal;
pub(crate) use folds::folds;
pub use memory::Values;
pub(crate) use options::{CELLS, ROWS};
pub use options::{Labels, Options, Roles};
pub(crate) use {
    channels::{LabelColumn, Mark, channels},
    fill::Loaded,
    load::{matching, matching_in_memory, readings, training, training_in_memory},
    records::records,
    times::{Clock, UNITS},
};
