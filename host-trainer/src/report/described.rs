//! How some examples were understood.

use super::inspection::kind;
use crate::base::text::{counted, printable};
use crate::data::{Examples, Schema, Targets};

/// Up to this many columns are described one by one.
const COLUMNS_LISTED: usize = 60;

/// How `examples` were understood: each column's kind, and the size of each class.
pub fn describe(examples: &Examples) -> String {
    let data = &examples.dataset;
    let Schema {
        columns,
        label,
        classes,
        catch_all,
        ..
    } = &data.schema;
    let (rows, inputs) = (
        counted(data.row_count(), "row"),
        counted(columns.len(), "input"),
    );
    let mut lines = vec![format!("{rows}, {inputs}:")];
    let described = Vec::from_iter(columns.iter().enumerate().map(|(index, column)| {
        let kind = match data.rows().filter(|row| row[index].is_nan()).count() {
            0 => kind(column),
            missing => format!("{} ({missing} missing)", kind(column)),
        };
        (&column.name, kind)
    }));
    for same in described.chunk_by(|a, b| columns.len() > COLUMNS_LISTED && a.1 == b.1) {
        match same {
            [(first, kind), _, .., (last, _)] => lines.push(format!(
                "  {first} to {last} ({} columns): {kind}",
                same.len()
            )),
            _ => lines.extend(same.iter().map(|(name, kind)| format!("  {name}: {kind}"))),
        }
    }
    if let Some(files) = examples.files() {
        lines = vec![counted(files.len(), "picture")];
    }
    if let Some((recordings, signal)) = examples.recordings() {
        lines = vec![format!(
            "{}: {signal}",
            counted(recordings.len(), "recording")
        )];
    }
    let sizes = classes.iter().zip(data.class_sizes());
    let sizes = Vec::from_iter(sizes.map(|(class, size)| format!("{class} ({size})")));
    lines.push(match &data.targets {
        Targets::None => "no labels".into(),
        Targets::Classes(_) if !catch_all => format!("label {label}: {}", sizes.join(", ")),
        Targets::Classes(labels) if !labels.contains(&1) => format!("learnt from: {}", sizes[0]),
        Targets::Classes(_) => format!("learnt from: {}; not learnt from: {}", sizes[0], sizes[1]),
        Targets::Values(values) => {
            let ends =
                [f32::min, f32::max].map(|end| values.iter().copied().reduce(end).unwrap_or(0.0));
            format!("label {label}: a number, {} to {}", ends[0], ends[1])
        }
    });
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}
