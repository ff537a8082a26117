//! Finds an existing model's columns in a table.

use super::{
    Labels, Roles,
    cell::{self, quoted},
    fill::Plan,
    layout,
    survey::Survey,
    table::Table,
};
use crate::data::Schema;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;

pub(super) fn plan(table: &Table, schema: &Schema, roles: &Roles, labels: Labels) -> Result<Plan> {
    let (inputs, label) = if table.layout.has_header {
        let label = match labels {
            Labels::Required => table.find(&schema.label)?,
            Labels::Ignored => None,
        };
        (by_name(table, schema)?, label)
    } else {
        by_position(table.names().len(), schema)?
    };
    let label = match (labels, &roles.label) {
        (Labels::Ignored, _) => None,
        (Labels::Required, Some(given)) => Some(table.resolve("--label", given)?),
        (Labels::Required, None) => Some(label.with_context(|| {
            format!(
                "the label column {} is missing; there are {}",
                quoted(&schema.label),
                cell::list(table.names())
            )
        })?),
    };
    let mut seen = HashSet::new();
    if let Some(&twice) = inputs.iter().chain(&label).find(|&&i| !seen.insert(i)) {
        let column = table.column(twice);
        bail!("{column} stands for two of the model's columns; each needs its own, named exactly");
    }
    let group = roles.group.as_ref().map(|g| table.resolve("--group", g));
    let mut notes = Vec::new();
    if !(roles.ignore.is_empty() && roles.nominal.is_empty()) {
        notes.push("--like fixes the inputs, so --ignore and --nominal have no effect".into());
    }
    Ok(Plan {
        schema: schema.clone(),
        survey: Survey::take(table, &inputs, None)?,
        inputs,
        label,
        group: group.transpose()?,
        declared: true,
        for_model: true,
        notes,
    })
}

fn by_name(table: &Table, schema: &Schema) -> Result<Vec<usize>> {
    let (mut inputs, mut missing) = (Vec::new(), Vec::new());
    for column in &schema.columns {
        match table.find(&column.name)? {
            Some(index) => inputs.push(index),
            None => missing.push(&column.name),
        }
    }
    let advice = if inputs.is_empty() {
        " (see --no-header and --delimiter)"
    } else {
        ""
    };
    ensure!(
        missing.is_empty(),
        "the model needs columns that are missing: {}; the table has {}{advice}",
        cell::list(&missing),
        cell::list(table.names())
    );
    Ok(inputs)
}

/// The inputs and label of a table without a header, `width` columns wide.
fn by_position(width: usize, schema: &Schema) -> Result<(Vec<usize>, Option<usize>)> {
    let count = schema.columns.len();
    let (inputs, label) = layout::positions(schema);
    let last = layout::trained_width(schema) - 1;
    // The training file may have had ignored columns at its end, which left no trace.
    if width == last + 1 || (width > last && layout::is_positional(schema)) {
        Ok((inputs, Some(label)))
    } else if width == last {
        let closed_up = inputs.iter().map(|&i| i - usize::from(i > label));
        Ok((closed_up.collect(), None))
    } else if width == count {
        Ok(((0..count).collect(), None))
    } else {
        bail!(
            "without a header, columns are taken in order: the model needs {last}, or {} with \
             the label, but the table has {width}",
            last + 1
        )
    }
}
