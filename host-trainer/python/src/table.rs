//! Columns, recordings and picture files from Python.

use pyo3::{prelude::*, types::PyBytes};
use std::path::PathBuf;
use tinyvote::data::{signals::Samples, table::Values};

/// A named column: the bytes of an array of doubles, or a list of texts.
#[derive(FromPyObject)]
pub struct Column<'py>(String, Bound<'py, PyAny>);

impl Column<'_> {
    /// A copy, which can be read without the GIL.
    pub fn owned(self) -> PyResult<(String, Values)> {
        let values = match self.1.cast::<PyBytes>() {
            Ok(bytes) => {
                let doubles = bytes.as_bytes().as_chunks().0.iter().copied();
                Values::Numbers(doubles.map(f64::from_ne_bytes).collect())
            }
            Err(_) => Values::Text(self.1.extract()?),
        };
        Ok((self.0, values))
    }
}

/// Each of `remarks` as text.
pub fn said(remarks: &[impl ToString]) -> Vec<String> {
    remarks.iter().map(ToString::to_string).collect()
}

/// A recording: the names of its channels if it has any, their number, and the bytes of its floats.
#[derive(FromPyObject)]
pub struct Recording<'py>(Vec<String>, usize, Bound<'py, PyBytes>);

/// What an estimator is given.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Table(Vec<Column<'py>>),
    Recordings(Vec<Recording<'py>>),
    /// Files to answer for, or one folder of classes to learn from.
    Pictures(Vec<PathBuf>),
}

/// The same, to be read without the GIL.
pub enum Held {
    Table(Vec<(String, Values)>),
    Recordings(Vec<Samples>),
    Pictures(Vec<PathBuf>),
}

impl Given<'_> {
    pub fn held(self) -> PyResult<Held> {
        let copy = |Recording(names, channels, bytes)| {
            let floats = bytes.as_bytes().as_chunks().0.iter().copied();
            let mut samples = Samples::new(channels, floats.map(f32::from_ne_bytes).collect());
            samples.names = names;
            samples
        };
        match self {
            Self::Table(columns) => columns
                .into_iter()
                .map(Column::owned)
                .collect::<PyResult<_>>()
                .map(Held::Table),
            Self::Recordings(all) => Ok(Held::Recordings(all.into_iter().map(copy).collect())),
            Self::Pictures(paths) => Ok(Held::Pictures(paths)),
        }
    }
}
