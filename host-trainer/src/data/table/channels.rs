//! A table as a recording: a row a sample, and a column a channel.

use super::options::{Options, Roles};
use super::outliers::Screening;
use super::times::{Clock, names_a_time};
use super::{fill, row::Result, shape::is_timestamp, survey::Survey, table::Table};
use crate::base::error::ReadFault;
use crate::data::dataset::{Column, Schema};
use crate::data::{cell::Decimal, cell::is_missing, names, note::Note};
use std::path::Path;

/// With this many rows, whole numbers that rise by one count them.
const COUNTED_ROWS: usize = 20;

/// Which column of a recording is its label.
#[derive(Clone, Copy, Default)]
pub(crate) enum LabelColumn<'a> {
    #[default]
    None,
    /// The one that the roles name, or else the last.
    Chosen,
    /// The one with the name of a model's label or a usual one, if it has such a column.
    Like(&'a str),
}

/// What a label is called where nothing else says which column it is.
const LABEL_NAMES: [&str; 4] = ["label", "class", "activity", "state"];

/// The rows from one on, up to the next mark, that have one label and one group.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub first: usize,
    pub label: String,
    pub group: String,
}

/// The columns of a recording.
pub(crate) struct Channels {
    pub names: Vec<String>,
    /// Sample after sample. NaN is missing.
    pub values: Vec<f32>,
    /// The time's column, and each sample's time in seconds.
    pub times: Option<(Clock, Vec<f64>)>,
    /// The columns that are neither.
    pub others: Vec<String>,
    /// Those of them that have no value.
    pub empty: Vec<String>,
    /// The names to ignore that it does not have.
    pub unknown: Vec<ReadFault>,
    /// The name of its label, if that was read, and where it changes.
    pub marks: Option<(String, Vec<Mark>)>,
    pub notes: Vec<Note>,
}

/// Reads all the numbers of a table, but for the time, a count of its rows, and those that
/// have one of the `roles`.
pub(crate) fn channels(
    path: &Path,
    options: &Options,
    (roles, label): (&Roles, LabelColumn<'_>),
) -> Result<Channels> {
    let table = Table::open(path, options, None)?;
    let (mut ignored, mut unknown, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for given in &roles.ignore {
        let is_whole = table.resolve("ignore", given).is_ok();
        for name in given.split(|c| c == ',' && !is_whole) {
            match table.resolve("ignore", name) {
                Ok(index) => ignored.push(index),
                Err(fault) => unknown.push(fault),
            }
        }
    }
    let mut all = Vec::from_iter((0..table.names().len()).filter(|it| !ignored.contains(it)));
    let (label, group) = marking(&table, roles, label, &all)?;
    all.retain(|&index| ![label, group].contains(&Some(index)));
    let survey = Survey::take(&table, &all, None)?;
    let (mut inputs, mut clocks, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for index in all {
        let (name, cells) = (&table.names()[index], &survey.profiles[index]);
        let (low, high) = cells.range.unwrap_or_default();
        let rises = !cells.falls && low < high;
        let is_text = cells.numbers <= cells.words && !cells.is_named_numbers();
        let is_clock = match &cells.first_word {
            Some((_, word)) if is_text => is_timestamp(word),
            _ => names_a_time(name, rises),
        };
        let counts = rises && !cells.fractions && high - low + 1.0 == cells.numbers as f32;
        if is_clock {
            clocks.push(index);
        } else if is_text || name.is_empty() || counts && cells.numbers > COUNTED_ROWS {
            empty.extend((cells.values() == 0).then(|| name.clone()));
            others.extend((!name.is_empty()).then(|| name.clone()));
        } else {
            inputs.push(index);
        }
    }
    let names = Vec::from_iter(inputs.iter().map(|&index| table.names()[index].clone()));
    let mut found = Channels {
        names,
        values: Vec::new(),
        times: None,
        others,
        empty,
        unknown,
        marks: None,
        notes: Vec::new(),
    };
    if inputs.is_empty() {
        return Ok(found);
    }
    let schema = Schema::new(
        found.names.iter().map(Column::numeric).collect(),
        "",
        Vec::new(),
    );
    let numeric = [&clocks[..], &inputs].concat();
    let decimals = survey.decimals(&table, &numeric);
    let plan = fill::Plan {
        schema,
        inputs,
        keep: clocks.into_iter().chain(group).chain(label).collect(),
        label: None,
        group: None,
        declared: true,
        for_model: false,
        screening: Screening::Markers,
        survey,
        notes: Vec::new(),
    };
    let mut loaded = fill::fill(&table, plan)?;
    if let Some((name, labels)) = label.and_then(|_| loaded.kept.pop()) {
        let groups = group.and_then(|_| loaded.kept.pop()).unwrap_or_default();
        found.marks = Some((name, marks(&labels, &groups.1)));
    }
    (found.values, found.notes) = (loaded.dataset.cells, loaded.notes);
    for ((name, cells), decimal) in loaded.kept.into_iter().zip(decimals) {
        let decimal = decimal.unwrap_or_else(|| likely_mark(&cells));
        match Clock::read(&name, &cells, decimal).filter(|_| found.times.is_none()) {
            Some(times) => found.times = Some(times),
            None => found.others.push(name),
        }
    }
    Ok(found)
}

/// The columns of the label and of the group, among `all` that are not ignored.
fn marking(
    table: &Table,
    roles: &Roles,
    label: LabelColumn<'_>,
    all: &[usize],
) -> Result<(Option<usize>, Option<usize>)> {
    let named = |option, given: Option<&str>| given.map(|it| table.resolve(option, it)).transpose();
    Ok(match label {
        LabelColumn::None => (None, None),
        LabelColumn::Chosen => {
            let group = named("group", roles.group.as_deref().filter(|&it| it != "folder"))?;
            let last = all.iter().copied().rfind(|&index| Some(index) != group);
            (named("label", roles.label.as_deref())?.or(last), group)
        }
        LabelColumn::Like(name) => {
            let mut names = [name].into_iter().chain(LABEL_NAMES);
            (names.find_map(|name| table.find(name).ok()?), None)
        }
    })
}

/// Where the `labels` of the rows change, or their `groups` if they have any.
fn marks(labels: &[String], groups: &[String]) -> Vec<Mark> {
    let mut all: Vec<Mark> = Vec::new();
    for (first, label) in labels.iter().enumerate() {
        let label = names::category(if is_missing(label) { "" } else { label });
        let group = names::category(groups.get(first).map_or("", String::as_str));
        if all
            .last()
            .is_none_or(|last| last.label != label || last.group != group)
        {
            let (label, group) = (label.into(), group.into());
            all.push(Mark {
                first,
                label,
                group,
            });
        }
    }
    all
}

/// The decimal mark of times such as `1,234`, where no number proves it. A mark that only some
/// cells have groups thousands.
fn likely_mark(cells: &[String]) -> Decimal {
    let has = |mark: char| cells.iter().filter(|cell| cell.contains(mark)).count();
    match has(',') == cells.len() || (1..cells.len()).contains(&has('.')) {
        true => Decimal::Comma,
        false => Decimal::Point,
    }
}
