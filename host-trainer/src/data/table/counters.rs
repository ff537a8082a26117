//! Finds the counters, clocks and identifiers among a training table's inputs.
//!
//! They tell when a row was taken, which gives its label away in this table and in no later one.
//! A clock steps evenly, and an identifier never repeats. Measurements do neither, even when they
//! are sorted: their gaps are as uneven as those between random arrivals.

use super::times::{names_a_time, since_1970, words};
use super::{fill::Loaded, row::Result, table::Table};
use crate::base::error::{TableFault, Unfit};
use crate::data::{dataset::Column, note::Note};
use rayon::prelude::*;

/// Fewer steps than this show nothing.
const FEWEST_STEPS: usize = 19;
/// In shuffled rows it takes more, since a few readings may well be all different.
const FEWEST_SHUFFLED: usize = 50;
/// A clock may start again or wrap after this many steps. The hour of the day, which repeats sooner, is a reading.
const SHORTEST_RUN: usize = 28;
/// The share of the gaps between sorted random numbers that are within half of their median, with a margin.
const EVEN_BY_CHANCE: f32 = 0.45;
/// The share of a coarse clock's ticks that are even, in their size and in their rows.
const EVEN_TICKS: f32 = 0.9;
/// Random whole numbers that ought to repeat this often fail to do so once in 3,000 columns.
const EXPECTED_REPEATS: f32 = 8.0;
/// Shuffled times since 1970 span under this share of their size, which is five years.
const EPOCH_SPAN: f32 = 0.1;
/// The last words of a name that say what the column is, whatever its order. A clock's also needs many values.
const DATE_NAMES: [&str; 3] = ["timestamp", "date", "datetime"];
const CLOCK_NAMES: [&str; 6] = ["millis", "micros", "nanos", "uptime", "unixtime", "ticks"];
const ID_NAMES: [&str; 5] = ["id", "uuid", "guid", "rowid", "serial"];
/// Those that say so only of a column that rises.
const COUNTER_NAMES: [&str; 10] = [
    "index", "idx", "row", "seq", "sequence", "counter", "frame", "sample", "packet", "tick",
];

/// Leaves them out of `loaded`, but for those that the user `wanted`.
pub(super) fn leave_out(table: &Table, loaded: &mut Loaded, wanted: &[usize]) -> Result<()> {
    let (data, places) = (&mut loaded.dataset, &mut loaded.places);
    let (columns, width) = (&data.schema.columns, places.len());
    let unfit = |at: usize| {
        let cells = data.cells[at..].iter().step_by(width).copied();
        let values = Vec::from_iter(cells.filter(|value| !value.is_nan()));
        unfit(&columns[at], values).filter(|_| !wanted.contains(&places[at]))
    };
    let found = Vec::from_par_iter((0..width).into_par_iter().map(unfit));
    let unfit = places
        .iter()
        .zip(&found)
        .filter_map(|(&index, &why)| Some((table.column(index), why?)));
    let is_sweep = |(why, column): (&Option<Unfit>, &Column)| {
        matches!(why, Some(Unfit::Counter | Unfit::Identifier)) && !is_named(column, &ID_NAMES)
    };
    if found.iter().zip(columns).all(is_sweep) {
        // With nothing else to learn from, a sweep such as 1, 2, 3 is what the user means.
        loaded
            .notes
            .extend(unfit.map(|(column, why)| Note::OnlyCounter(column, why)));
        return Ok(());
    } else if found.iter().all(Option::is_some) {
        return Err(TableFault::NoInputs(unfit.collect()).into());
    }
    loaded
        .notes
        .extend(unfit.map(|(column, why)| Note::LeftOut(column, why)));
    fn retain<T>(items: &mut Vec<T>, found: &[Option<Unfit>]) {
        let mut columns = found.iter().cycle();
        items.retain(|_| columns.next().is_some_and(Option::is_none));
    }
    retain(&mut data.cells, &found);
    retain(&mut data.schema.columns, &found);
    retain(places, &found);
    Ok(())
}

/// Whether the last word in the name of `column` is one of `names`.
fn is_named(column: &Column, names: &[&str]) -> bool {
    (words(&column.name).last()).is_some_and(|word| names.contains(&&**word))
}

/// What `column` is, if its name and its `values`, in the order of the rows, show it to be no reading.
fn unfit(column: &Column, mut values: Vec<f32>) -> Option<Unfit> {
    let is_whole = values.iter().all(|value| value.fract() == 0.0);
    if is_named(column, &ID_NAMES) && is_whole {
        return Some(Unfit::Identifier);
    } else if column.categories.is_some() {
        return None;
    } else if is_named(column, &DATE_NAMES) || is_date(&values) {
        return Some(Unfit::Timestamp);
    }
    let is_time = is_named(column, &CLOCK_NAMES) || names_a_time(&column.name, true);
    let kind = if is_time {
        Unfit::Timestamp
    } else {
        Unfit::Counter
    };
    if let Some(steps) = Steps::of(&values) {
        // A unit alone may be that of a duration that was measured.
        let is_called_so = names_a_time(&column.name, false) || is_named(column, &COUNTER_NAMES);
        if is_called_so || steps.are_even() {
            return Some(kind);
        }
    }
    values.sort_unstable_by(f32::total_cmp);
    let steps = Steps::of(&values)?;
    if is_named(column, &CLOCK_NAMES) {
        return Some(kind);
    }
    let steps = Some(steps).filter(|_| values.len() >= FEWEST_SHUFFLED)?;
    // Shuffled fractions that are evenly spaced are as likely the settings of an experiment.
    let is_even =
        steps.repeats() == 0 && (is_whole || names_a_time(&column.name, false)) && steps.are_even();
    (is_even || is_whole && steps.avoid_repeats()).then_some(if is_time {
        kind
    } else {
        Unfit::Identifier
    })
}

/// Whether all `values` are times since 1970, or dates such as 20240301 that a time may follow.
fn is_date(values: &[f32]) -> bool {
    let is_calendar = |&value: &f32| {
        // An `f32` rounds the day by up to two.
        let date = [1.0, 1e2, 1e4, 1e6].map(|time| (f64::from(value) / time) as u64);
        let is_day = |date: &u64| {
            (1990..2060).contains(&(date / 10_000))
                && (1..=12).contains(&((date + 2) / 100 % 100))
                && (date + 2) % 100 <= 35
        };
        date.iter().any(is_day)
    };
    let is_epoch = |&value: &f32| since_1970(value.into()).is_some();
    let (low, high) = values
        .iter()
        .fold((f32::MAX, f32::MIN), |(low, high), &it| {
            (low.min(it), high.max(it))
        });
    let is_timely = high - low < EPOCH_SPAN * high || values.is_sorted();
    values.len() > FEWEST_STEPS
        && (values.iter().all(is_calendar) || is_timely && values.iter().all(is_epoch))
}

/// How a column moves that nearly always goes one way.
struct Steps {
    /// The size of each step that way.
    sizes: Vec<f32>,
    /// The rows that each value lasts.
    rows: Vec<usize>,
}

impl Steps {
    fn of(values: &[f32]) -> Option<Self> {
        let steps = values.windows(2).map(|pair| pair[1] - pair[0]);
        let (rises, falls) = (
            steps.clone().filter(|&step| step > 0.0).count(),
            steps.clone().filter(|&step| step < 0.0).count(),
        );
        let (forwards, sign) = if rises >= falls {
            (rises, 1.0)
        } else {
            (falls, -1.0)
        };
        (forwards >= FEWEST_STEPS && forwards >= SHORTEST_RUN * rises.min(falls)).then(|| Self {
            sizes: steps
                .map(|step| sign * step)
                .filter(|&step| step > 0.0)
                .collect(),
            rows: values.chunk_by(|a, b| a == b).map(<[f32]>::len).collect(),
        })
    }

    fn repeats(&self) -> usize {
        self.rows.iter().sum::<usize>() - self.rows.len()
    }

    fn median(&self) -> f32 {
        *self
            .sizes
            .clone()
            .select_nth_unstable_by(self.sizes.len() / 2, f32::total_cmp)
            .1
    }

    fn are_even(&self) -> bool {
        let (median, count) = (self.median(), self.sizes.len() as f32);
        let even = self
            .sizes
            .iter()
            .filter(|&&size| (size - median).abs() <= median / 2.0)
            .count() as f32;
        // Rounding makes a measurement's gaps even only where it also makes it repeat, in one row of 20 or more.
        if 20 * self.repeats() < self.rows.len() {
            // Four deviations of chance.
            return even >= EVEN_BY_CHANCE * count + 2.0 * count.sqrt();
        }
        let mut rows = self.rows.clone();
        let usual = *rows.select_nth_unstable(self.rows.len() / 2).1;
        let lasting = |least: usize| {
            rows.iter()
                .filter(|&&rows| (least..=least + 1).contains(&rows))
                .count()
        };
        even >= EVEN_TICKS * count
            && lasting(usual).max(lasting(usual - 1)) as f32 >= EVEN_TICKS * count
    }

    /// Whether sorted whole numbers lie too densely for none to repeat by chance.
    fn avoid_repeats(&self) -> bool {
        // The mean gap is the median over ln 2, and half of one over that is the chance of a repeat.
        let expected = self.sizes.len() as f32 * std::f32::consts::LN_2 / (2.0 * self.median());
        self.repeats() == 0 && expected >= EXPECTED_REPEATS
    }
}
