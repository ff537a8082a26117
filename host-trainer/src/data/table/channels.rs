//! A table as a recording: a row a sample, and a column a channel.

use super::options::Options;
use super::{fill, row::Result, shape::is_timestamp, survey::Survey, table::Table};
use crate::data::dataset::{Column, Schema};
use crate::data::{names, note::Note};
use std::path::Path;

/// The words by which a rising column is known for the time, with the seconds in its unit.
const UNITS: [(&[&str], f64); 4] = [
    (&["ns", "nanos", "nanoseconds"], 1e-9),
    (&["us", "µs", "μs", "micros", "microseconds"], 1e-6),
    (&["ms", "msec", "millis", "milliseconds"], 1e-3),
    (&["s", "sec", "secs", "seconds"], 1.0),
];
/// The seconds after which a time of day starts again.
const DAY: f64 = 86_400.0;
/// The words for a time that name no unit.
const TIMES: [&str; 7] = [
    "t",
    "ts",
    "time",
    "timestamp",
    "datetime",
    "elapsed",
    "epoch",
];

/// The name of a column of times, and its unit if that was guessed.
pub(crate) type Clock = (String, Option<&'static str>);

/// The columns of a recording.
pub(crate) struct Channels {
    pub names: Vec<String>,
    /// Sample after sample. NaN is missing.
    pub values: Vec<f32>,
    /// The time's column, and each sample's time in seconds.
    pub times: Option<(Clock, Vec<f64>)>,
    /// The columns that are neither.
    pub others: Vec<String>,
    pub notes: Vec<Note>,
}

/// Reads all the numbers of a table, but for the time, a count of its rows, and those to `ignore`.
pub(crate) fn channels(path: &Path, options: &Options, ignore: &[String]) -> Result<Channels> {
    let table = Table::open(path, options, None)?;
    let ignored = table.resolve_all("ignore", ignore)?;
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
            _ if name == "T" => false,
            // One letter may as well be a temperature, and a unit that of a distance.
            _ => words(name).iter().any(|word| {
                let is_time = TIMES.contains(&&**word);
                (is_time && word.len() > 2) || rises && (is_time || unit_of(word).is_some())
            }),
        };
        let counts = rises && !cells.fractions && high - low + 1.0 == cells.numbers as f32;
        if is_clock {
            clocks.push(index);
        } else if is_text || name.is_empty() || counts && cells.numbers > 20 {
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
    let plan = fill::Plan {
        schema,
        inputs,
        keep: clocks,
        label: None,
        group: None,
        declared: true,
        for_model: false,
        survey,
        notes: Vec::new(),
    };
    let loaded = fill::fill(&table, plan)?;
    (found.values, found.notes) = (loaded.dataset.cells, loaded.notes);
    for (name, cells) in loaded.kept {
        match seconds(&name, &cells).filter(|_| found.times.is_none()) {
            Some((times, unit)) => found.times = Some(((name, unit), times)),
            None => found.others.push(name),
        }
    }
    Ok(found)
}

fn words(name: &str) -> Vec<String> {
    let spaced = name.replace("Time", " time ").replace("Ms", " ms ");
    let folded = names::fold(&spaced);
    folded
        .split(|c: char| !c.is_alphabetic())
        .map(String::from)
        .collect()
}

fn unit_of(word: &str) -> Option<f64> {
    UNITS
        .iter()
        .find(|unit| unit.0.contains(&word))
        .map(|unit| unit.1)
}

/// The times in the column called `name`, if all can be read and they change, and any guess at their unit.
/// They are parsed
/// here since an `f32` cannot tell one millisecond since 1970 from the next.
fn seconds(name: &str, cells: &[String]) -> Option<(Vec<f64>, Option<&'static str>)> {
    let number = |text: &str| {
        text.replace(',', ".")
            .parse::<f64>()
            .ok()
            .filter(|n| n.is_finite())
    };
    let of_day = |text: &str| {
        let (before, rest) = text.split_once(':')?;
        let (minutes, rest) = rest.split_once(':')?;
        let hours = before.rsplit(|c: char| !c.is_ascii_digit()).next()?;
        let seconds = rest
            .split(|c: char| !c.is_ascii_digit() && !".,".contains(c))
            .next()?;
        Some(3600.0 * number(hours)? + 60.0 * number(minutes)? + number(seconds)?)
    };
    let mut guess = None;
    let times = match cells
        .iter()
        .map(|cell| number(cell))
        .collect::<Option<Vec<_>>>()
    {
        None => {
            let mut times = cells
                .iter()
                .map(|cell| of_day(cell))
                .collect::<Option<Vec<_>>>()?;
            for at in 1..times.len() {
                times[at] += DAY * ((times[at - 1] - times[at]) / DAY).round();
            }
            times
        }
        Some(times) => {
            let step = (times.last()? - times[0]) / times.len() as f64;
            let since_1970 = UNITS
                .iter()
                .map(|unit| unit.1)
                .find(|unit| (1e9..3e9).contains(&(times[0] * unit)));
            let named = words(name).iter().find_map(|word| unit_of(word));
            // Steps of a half or more are more likely milliseconds than seconds.
            let likely = if step < 0.5 {
                ("seconds", 1.0)
            } else {
                ("milliseconds", 1e-3)
            };
            let known = named.or(since_1970);
            guess = known.is_none().then_some(likely.0);
            let unit = known.unwrap_or(likely.1);
            times.iter().map(|time| time * unit).collect::<Vec<_>>()
        }
    };
    times
        .windows(2)
        .any(|pair| pair[1] > pair[0])
        .then_some((times, guess))
}
