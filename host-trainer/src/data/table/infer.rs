//! Decides what the columns of a training table are, and says what looks wrong.

use super::outliers::Screening;
use super::{
    arff::Kind,
    column_type::Evidence,
    fill::{Loaded, Plan, completed},
    layout::positional_name,
    options::Roles,
    row::Result,
    survey::{self, Survey},
    table::Table,
};
use crate::base::error::{ColumnFault, TableFault};
use crate::data::dataset::{Column, Dataset, Schema};
use crate::data::{CAPTURED, LabelKind, SITTING, names, note::Note};
use std::collections::HashMap;
use tinyvote_format::limits::{CATEGORIES, COLUMNS, NAME_BYTES};

/// A class with this many rows is taken to be the one that a cut label was meant for.
const USUAL_CLASS: usize = 5;
/// One row in this many is too many to lose on a guess.
const SMALLEST_CLASS: usize = 20;

pub(super) fn plan(table: &Table, roles: &Roles) -> Result<Plan> {
    let names = table.names();
    let ignored = table.resolve_all("ignore", &roles.ignore)?;
    let nominal = table.resolve_all("nominal", &roles.nominal)?;
    let included = table.resolve_all("include", &roles.include)?;
    let (group, sittings) = (group(table, roles)?, sittings(table, roles));
    let mut inputs: Vec<_> = (0..names.len()).collect();
    inputs.retain(|&index| !ignored.contains(&index) && ![group, sittings].contains(&Some(index)));
    let label = match &roles.label {
        Some(given) => table.resolve("label", given)?,
        None => *inputs.last().ok_or(TableFault::NoLabelColumn)?,
    };
    if !inputs.contains(&label) {
        return Err(table.column_fault(label, ColumnFault::LabelLeftOut));
    }
    check_names(table, &inputs)?;
    let mut notes = Vec::new();
    let mut label = Some(label);
    if roles.kind == LabelKind::Optional && roles.label.is_none() {
        let last = inputs[inputs.len() - 1];
        let is_constant = Survey::take(table, &[last], None)?.profiles[last]
            .distinct
            .len()
            == 1;
        label = label.filter(|_| is_constant && inputs.len() > 1);
        notes.push(match label {
            Some(_) => Note::ConstantLabel(table.column(last)),
            None => Note::NoLabel(table.column(last)),
        });
    }
    inputs.retain(|&index| Some(index) != label);
    if names.len() == 1 && label.is_some() {
        return Err(TableFault::OneColumn.into());
    }
    let named = inputs.iter().filter(|&&i| !names[i].is_empty()).count();
    if named > COLUMNS {
        return Err(TableFault::TooManyInputs(named).into());
    }

    let mut survey = Survey::take(table, &inputs, label)?;
    label.inspect(|&label| forget_cut_label(&mut survey, label));
    let mut evidence = |index| Evidence {
        table,
        index,
        profile: &survey.profiles[index],
        forced_nominal: nominal.contains(&index),
        included: included.contains(&index),
    };
    let classes = match label.filter(|_| roles.kind != LabelKind::Values) {
        Some(label) => evidence(label).classes(&mut notes)?,
        None => Vec::new(),
    };
    if let Some(spelt) = survey
        .respelt_label
        .as_ref()
        .filter(|&spelt| !classes.is_empty() && !classes.contains(spelt))
    {
        notes.push(Note::Respelt(spelt.clone(), names::category(spelt).into()));
    }
    let (mut columns, mut kept) = (Vec::new(), Vec::new());
    for evidence in inputs.into_iter().map(&mut evidence) {
        if let Some(column) = evidence.input(&mut notes)? {
            columns.push(column);
            kept.push(evidence.index);
        }
    }
    if columns.is_empty() {
        let left_out = notes.into_iter().filter_map(|note| match note {
            Note::LeftOut(column, why) => Some((column, why)),
            _ => None,
        });
        return Err(TableFault::NoInputs(left_out.collect()).into());
    }
    notes.extend(drop_rare_categories(
        table,
        &survey,
        &mut columns,
        &kept,
        label,
    )?);
    let is_declared = |(&index, column): (&usize, &Column)| match table.declared(index) {
        Some(Kind::Nominal(_)) => true,
        declared => declared.is_some() && column.categories.is_none(),
    };
    Ok(Plan {
        declared: kept.iter().zip(&columns).all(is_declared),
        schema: Schema {
            columns,
            label: match label {
                Some(label) => names[label].clone(),
                None if table.layout.has_header => "label".into(),
                None => positional_name(names.len()),
            },
            classes,
            kind: roles.kind,
            catch_all: false,
            idle: None,
        },
        inputs: kept,
        label,
        group,
        keep: Vec::new(),
        for_model: false,
        screening: Screening::Markers,
        survey,
        notes,
    })
}

/// The column in which `capture` numbered its sittings, unless `roles` give it another part.
fn sittings(table: &Table, roles: &Roles) -> Option<usize> {
    let place = |name: &str| table.names().iter().position(|own| own == name);
    let named = Vec::from_iter(
        [&roles.ignore, &roles.nominal, &roles.include]
            .into_iter()
            .flatten()
            .chain(&roles.label)
            .cloned(),
    );
    let named = table.resolve_all("ignore", &named).unwrap_or_default();
    place(CAPTURED.1)
        .and(place(SITTING))
        .filter(|index| !named.contains(index))
}

/// The column that no split separates: the one that is named, or else that of the sittings.
pub(super) fn group(table: &Table, roles: &Roles) -> Result<Option<usize>> {
    match &roles.group {
        Some(given) => table.resolve("group", given).map(Some),
        None => Ok(sittings(table, roles)),
    }
}

/// A logger that loses power can leave half a label on its last line, which is not a class.
fn forget_cut_label(survey: &mut Survey, label: usize) {
    let classes = &mut survey.profiles[label].distinct;
    let usual = classes.iter().filter(|&(_, &rows)| rows >= USUAL_CLASS);
    if let Some(last) = &survey.unfinished_label
        && classes.get(last) == Some(&1)
        && completed(last, usual.map(|(class, _)| class)).is_some()
    {
        classes.remove(last);
    }
}

/// Keeps the commonest categories of the `columns` that have too many. They lie at `places`.
fn drop_rare_categories(
    table: &Table,
    survey: &Survey,
    columns: &mut [Column],
    places: &[usize],
    label: Option<usize>,
) -> Result<Vec<Note>> {
    let nominal = columns
        .iter_mut()
        .zip(places)
        .filter_map(|(column, &index)| Some((column.categories.as_mut()?, index)));
    let (crowded, places): (Vec<_>, Vec<_>) =
        nominal.filter(|(all, _)| all.len() > CATEGORIES).unzip();
    if crowded.is_empty() {
        return Ok(Vec::new());
    }
    let counts = survey::count_values(table, &places, label)?;
    let mut notes = Vec::new();
    for ((categories, index), mut counts) in crowded.into_iter().zip(places).zip(counts) {
        if let Some(Kind::Nominal(declared)) = table.declared(index) {
            let rows = |name: &str| counts.get(&*names::category(name)).copied().unwrap_or(0);
            counts = declared
                .iter()
                .map(|name| (name.clone(), rows(name)))
                .collect();
            survey::keep_commonest(&mut counts, CATEGORIES);
            categories.retain(|name| counts.contains_key(name));
        } else {
            survey::keep_commonest(&mut counts, CATEGORIES);
            *categories = counts.keys().cloned().collect();
            names::sort_categories(categories);
        }
        notes.push(Note::RareCategories {
            column: table.column(index),
            rows: survey.profiles[index]
                .values()
                .saturating_sub(counts.values().sum()),
        });
    }
    Ok(notes)
}

/// Says what the user's missing-value markers did in training, and what they did not.
pub(super) fn note_markers(table: &Table, loaded: &mut Loaded) {
    let Loaded {
        dataset,
        marked,
        notes,
        ..
    } = loaded;
    let cells = marked.iter().sum();
    notes.extend((cells > 0).then_some(Note::Marked(cells)));
    let unused = table
        .markers
        .all()
        .zip(&*marked)
        .filter(|&(_, &cells)| cells == 0);
    let unused = Vec::from_iter(unused.map(|(marker, _)| marker.clone()));
    notes.extend((!unused.is_empty()).then_some(Note::UnusedMarkers(unused)));
    let classes = dataset.schema.classes.iter();
    notes.extend(
        classes
            .filter(|class| table.markers.find(class).is_some())
            .cloned()
            .map(Note::MarkerIsClass),
    );
}

/// Refuses to leave out many rows for the label `null`, which is as often a class as a missing one.
pub(super) fn check_null_labels(table: &Table, loaded: &Loaded) -> Result<()> {
    for note in &loaded.notes {
        if let Note::Unlabelled {
            column,
            rows,
            word: Some(word),
            ..
        } = note
            && word.eq_ignore_ascii_case("null")
            && *rows >= USUAL_CLASS.max(loaded.rows.len() / SMALLEST_CLASS)
            && table.markers.find(word).is_none()
        {
            return Err(table.column_fault(column.number - 1, ColumnFault::NullLabels(*rows)));
        }
    }
    Ok(())
}

/// Refuses rows that all have one class.
pub(super) fn check_classes(dataset: &Dataset) -> Result<(), TableFault> {
    let (schema, labels) = (&dataset.schema, dataset.targets.strata(dataset.row_count()));
    if labels.iter().any(|&label| label != labels[0]) {
        return Ok(());
    }
    Err(TableFault::OneClass {
        class: schema.classes[usize::from(labels[0])].clone(),
        label: schema.label.clone(),
    })
}

fn check_names(table: &Table, used: &[usize]) -> Result<()> {
    let mut seen = HashMap::new();
    for &index in used {
        let name = &table.names()[index];
        if name.len() > NAME_BYTES {
            return Err(table.column_fault(index, ColumnFault::LongName));
        }
        if let Some(first) = seen.insert(name, index).filter(|_| !name.is_empty()) {
            return Err(TableFault::SameName(name.clone(), [first + 1, index + 1]).into());
        }
    }
    Ok(())
}
