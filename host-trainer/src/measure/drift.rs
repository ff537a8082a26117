//! Signs that examples are not of the kind that a model learnt from.

use super::warning::Warning;
use crate::data::Examples;
use crate::model::{Trained, quantize::encoding::trained_range};

/// The most columns that get a warning each.
const NAMED: usize = 5;

/// A warning on each column of readings that is empty, or mostly outside the range of training.
pub fn drift(trained: &Trained, examples: &Examples) -> Vec<Warning> {
    let (model, data) = (trained.model(), &examples.dataset);
    if !examples.front_end.has_users_columns() {
        return Vec::new();
    }
    let columns = data.schema.columns.iter().zip(model.encoding()).enumerate();
    let mut warnings = Vec::new();
    for (index, (column, encoding)) in columns {
        let values = || data.rows().map(|row| row[index]).filter(|v| !v.is_nan());
        let (column, readings) = (column.name.clone(), values().count());
        if readings == 0 {
            warnings.push(Warning::EmptyColumn(column));
        } else if let Some(range @ (low, high)) = trained_range(&encoding) {
            let outside = values().filter(|v| !(low..=high).contains(v)).count();
            if 2 * outside > readings {
                warnings.push(Warning::OutOfRange {
                    column,
                    outside,
                    readings,
                    range,
                });
            }
        }
    }
    if warnings.len() > NAMED {
        let more = warnings.drain(NAMED..).count();
        warnings.push(Warning::MoreColumns(more));
    }
    warnings
}
