//! Finds an existing model's columns in a table.

use super::outliers::Screening;
use super::{
    fill::Plan,
    infer, layout,
    options::{Labels, Roles},
    row::Result,
    survey::Survey,
    table::Table,
};
use crate::base::error::{ColumnFault, TableFault};
use crate::data::{SITTING, dataset::Schema, note::Note, targets::LabelKind};
use std::collections::HashSet;

/// In fewer rows than this, labels may all differ.
const FEW_ROWS: usize = 10;

/// How to read `table` for `schema`, and to pass on the columns at `keep` as text.
pub(super) fn plan(
    table: &Table,
    schema: &Schema,
    roles: &Roles,
    labels: Labels,
    keep: Vec<usize>,
) -> Result<Plan> {
    let mut notes = Vec::new();
    let (inputs, label) = if table.layout.has_header {
        let mut label = match labels {
            Labels::Required => table.find(&schema.label)?,
            Labels::Ignored => None,
        };
        let inputs = by_name(table, schema)?;
        // A model that learnt without labels does not know what they are called.
        let is_unknown = label.is_none_or(|label| inputs.contains(&label));
        if schema.catch_all
            && schema.kind != LabelKind::Classes
            && labels == Labels::Required
            && is_unknown
        {
            label = likely_label(table, &inputs)?;
        }
        (inputs, label)
    } else {
        let mut places = Vec::from_iter(0..table.names().len());
        // An ID before the inputs must not be taken for the first of them.
        let room = places.len() - keep.len() >= schema.columns.len();
        if room && !keep.is_empty() && !layout::is_positional(schema) {
            places.retain(|index| !keep.contains(index));
            notes.push(Note::KeptApart);
        }
        let (inputs, label) = by_position(places.len(), schema)?;
        let place = |index: usize| places[index];
        (inputs.into_iter().map(place).collect(), label.map(place))
    };
    let label =
        match (labels, &roles.label) {
            (Labels::Ignored, _) => None,
            (Labels::Required, Some(given)) => Some(table.resolve("label", given)?),
            (Labels::Required, None) if schema.kind == LabelKind::Optional => label,
            (Labels::Required, None) => Some(label.ok_or_else(|| {
                TableFault::MissingLabel(schema.label.clone(), table.names().into())
            })?),
        };
    let mut seen = HashSet::new();
    if let Some(&twice) = inputs.iter().chain(&label).find(|&&i| !seen.insert(i)) {
        return Err(table.column_fault(twice, ColumnFault::MatchesTwo));
    }
    if !(roles.ignore.is_empty() && roles.nominal.is_empty()) {
        notes.push(Note::RolesUnused);
    }
    Ok(Plan {
        schema: schema.clone(),
        survey: Survey::take(
            table,
            &inputs,
            label.filter(|_| schema.kind == LabelKind::Values),
        )?,
        inputs,
        label,
        group: infer::group(table, roles)?,
        keep,
        declared: true,
        for_model: true,
        screening: Screening::Markers,
        notes,
    })
}

/// The last column that is no input, and no clock or identifier, whose values would seldom repeat.
fn likely_label(table: &Table, inputs: &[usize]) -> Result<Option<usize>> {
    let names = table.names();
    let others = Vec::from_iter(
        (0..names.len()).filter(|index| !inputs.contains(index) && names[*index] != SITTING),
    );
    let survey = Survey::take(table, &others, None)?;
    let is_label = |&index: &usize| {
        let profile = &survey.profiles[index];
        profile.distinct.len() <= (profile.gathered / 2).max(2)
            || profile.words > 0 && profile.gathered < FEW_ROWS
    };
    Ok(others.into_iter().rfind(is_label))
}

fn by_name(table: &Table, schema: &Schema) -> Result<Vec<usize>> {
    let (mut inputs, mut missing) = (Vec::new(), Vec::new());
    for column in &schema.columns {
        match table.find(&column.name)? {
            Some(index) => inputs.push(index),
            None => missing.push(column.name.clone()),
        }
    }
    if !missing.is_empty() {
        let (all, columns) = (inputs.is_empty(), table.names().into());
        return Err(TableFault::MissingInputs {
            missing,
            all,
            columns,
        }
        .into());
    }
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
        Err(TableFault::Width {
            needed: last,
            found: width,
        }
        .into())
    }
}
