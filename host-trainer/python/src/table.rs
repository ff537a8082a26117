//! Columns from Python.

use pyo3::{prelude::*, types::PyBytes};
use tinyvote::data::table::Values;

/// A named column: the bytes of an array of doubles, or a list of texts.
#[derive(FromPyObject)]
pub struct Column<'py>(String, Bound<'py, PyAny>);

/// Copies `columns`, so that they can be read without the GIL.
pub fn owned(columns: Vec<Column<'_>>) -> PyResult<Vec<(String, Values)>> {
    let copy = |Column(name, cells)| {
        let values = match cells.cast::<PyBytes>() {
            Ok(bytes) => {
                let doubles = bytes.as_bytes().as_chunks().0.iter().copied();
                Values::Numbers(doubles.map(f64::from_ne_bytes).collect())
            }
            Err(_) => Values::Text(cells.extract()?),
        };
        Ok((name, values))
    };
    columns.into_iter().map(copy).collect()
}

/// Each of `remarks` as text.
pub fn said(remarks: &[impl ToString]) -> Vec<String> {
    remarks.iter().map(ToString::to_string).collect()
}
