//! Signs that a table is not of the kind that a model learnt from.

use crate::dataset::Dataset;
use crate::quantize::encoding::trained_range;
use tinyvote_format::Model;

/// The most columns that get a note each.
const NOTES: usize = 5;

/// A note on each column of `data` that is empty, or mostly outside the range of training.
pub fn notes(model: &Model<'_>, data: &Dataset) -> Vec<String> {
    let columns = data.schema.columns.iter().zip(model.encoding()).enumerate();
    let mut notes = Vec::new();
    for (index, (column, encoding)) in columns {
        let values = || data.rows().map(|row| row[index]).filter(|v| !v.is_nan());
        let (name, count) = (&column.name, values().count());
        if count == 0 {
            notes.push(format!(
                "column {name:?} has no values that the model can use"
            ));
        } else if let Some((low, high)) = trained_range(&encoding) {
            let outside = values().filter(|v| !(low..=high).contains(v)).count();
            if 2 * outside > count {
                notes.push(format!(
                    "column {name:?}: {outside} of {count} readings are outside the range of \
                     training, {low} to {high}; check its units"
                ));
            }
        }
    }
    if notes.len() > NOTES {
        let more = notes.drain(NOTES..).count();
        notes.push(format!("and {more} more like these"));
    }
    notes
}
