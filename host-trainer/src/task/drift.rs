//! Signs that examples are not of the kind that a model learnt from.

use super::warning::Warning;
use crate::data::Examples;
use crate::model::{Trained, quantize::encoding::trained_range};

/// The most columns that get a warning each.
const NAMED: usize = 5;
/// A bound within so many codes of a column's end is taken to be at it.
const AT_END: u8 = 3;

/// A warning on each column of readings that is empty, or mostly outside the range of training, and
/// on each level of a signal that is far outside it.
pub fn drift(trained: &Trained, examples: &Examples) -> Vec<Warning> {
    let (model, data) = (trained.model(), &examples.dataset);
    // To an anomaly detector, a signal at another level is what it is there to find.
    let signal = examples
        .front_end
        .signal()
        .filter(|_| model.vote().boxes().is_none() || data.schema.classes.len() > 2);
    let columns = data.schema.columns.iter().zip(model.encoding()).enumerate();
    let mut warnings = Vec::new();
    for (index, (column, encoding)) in columns {
        let level = signal.filter(|signal| signal.is_level(index));
        if level.is_none() && !examples.front_end.has_users_columns() {
            continue;
        }
        let values = || data.rows().map(|row| row[index]).filter(|v| !v.is_nan());
        let (column, readings) = (column.name.clone(), values().count());
        if readings == 0 {
            warnings.push(Warning::EmptyColumn(column));
        } else if let Some((low, high)) = trained_range(&encoding) {
            // A signal's level shifts from one mounting to the next, and only other units take it far.
            let slack = level.map_or(0.0, |_| high - low);
            let outside = values()
                .filter(|v| !(low - slack..=high + slack).contains(v))
                .count();
            let shown = |end: f32| level.map_or(end, |signal| signal.in_units(index, end));
            if 2 * outside > readings {
                warnings.push(Warning::OutOfRange {
                    column,
                    outside,
                    readings,
                    range: (shown(low), shown(high)),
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

/// A warning on the columns of readings whose end the latest state that `trained` has learnt reaches.
pub fn clipped_state(trained: &Trained) -> Option<Warning> {
    let (model, inputs) = (trained.model(), trained.inputs().ok()?);
    let state = model.vote().learnt_states().last();
    let state = state.filter(|_| inputs.front_end.has_users_columns())?;
    let (mut names, mut first) = (Vec::new(), 0);
    for (column, encoding) in inputs.schema.columns.iter().zip(model.encoding()) {
        // A box that has had no reading is open at both ends.
        let reaches = |bounds: &[u8]| (bounds[first] <= AT_END) != (bounds[first + 1] <= AT_END);
        if encoding.categories() == 0 && state.each().any(reaches) {
            names.push(column.name.clone());
        }
        first += encoding.operands();
    }
    (!names.is_empty()).then_some(Warning::ClippedState(names))
}
