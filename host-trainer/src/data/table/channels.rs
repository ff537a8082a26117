//! A table as a recording: a row a sample, and a column a channel.

use super::options::Options;
use super::outliers::Screening;
use super::times::{Clock, names_a_time};
use super::{fill, row::Result, shape::is_timestamp, survey::Survey, table::Table};
use crate::base::error::ReadFault;
use crate::data::dataset::{Column, Schema};
use crate::data::{cell::Decimal, note::Note};
use std::path::Path;

/// With this many rows, whole numbers that rise by one count them.
const COUNTED_ROWS: usize = 20;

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
    pub notes: Vec<Note>,
}

/// Reads all the numbers of a table, but for the time, a count of its rows, and those to `ignore`.
pub(crate) fn channels(path: &Path, options: &Options, ignore: &[String]) -> Result<Channels> {
    let table = Table::open(path, options, None)?;
    let (mut ignored, mut unknown, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for given in ignore {
        let is_whole = table.resolve("ignore", given).is_ok();
        for name in given.split(|c| c == ',' && !is_whole) {
            match table.resolve("ignore", name) {
                Ok(index) => ignored.push(index),
                Err(fault) => unknown.push(fault),
            }
        }
    }
    let all = Vec::from_iter((0..table.names().len()).filter(|index| !ignored.contains(index)));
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
        keep: clocks,
        label: None,
        group: None,
        declared: true,
        for_model: false,
        screening: Screening::Markers,
        survey,
        notes: Vec::new(),
    };
    let loaded = fill::fill(&table, plan)?;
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

/// The decimal mark of times such as `1,234`, where no number proves it. A mark that only some
/// cells have groups thousands.
fn likely_mark(cells: &[String]) -> Decimal {
    let has = |mark: char| cells.iter().filter(|cell| cell.contains(mark)).count();
    match has(',') == cells.len() || (1..cells.len()).contains(&has('.')) {
        true => Decimal::Comma,
        false => Decimal::Point,
    }
}
