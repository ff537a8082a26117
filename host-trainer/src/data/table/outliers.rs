//! Numbers that are no readings: usual markers of a missing value, and wild labels.

use super::table::Table;
use crate::base::error::TableColumn;
use crate::data::{dataset::Dataset, note::Note};

/// What loggers and data sets write for a missing reading: runs of nines, and the ends of the
/// integer types. A DS18B20 thermometer gives -127.
const MARKERS: [f32; 23] = [
    -99.0,
    -99.9,
    -127.0,
    -128.0,
    -999.0,
    -999.9,
    -999.25,
    -999.99,
    -9999.0,
    -9999.9,
    -99999.0,
    -999_999.0,
    -32768.0,
    i32::MIN as f32,
    999.0,
    999.9,
    9999.0,
    9999.9,
    99999.0,
    999_999.0,
    32767.0,
    65535.0,
    u32::MAX as f32,
];
/// A marker lies this many times their range above the other values. Tails that are long upwards are common.
const REACH_ABOVE: f32 = 1.5;
/// Below them less will do, and below values that are never negative any distance.
const REACH_BELOW: f32 = 0.5;
/// A label is wild if it lies this many times the range of the others beyond them, as one without its decimal point does.
const WILD_REACH: f32 = 5.0;
/// One label in this many may be wild, or else two. More are a kind of their own.
const WILD_ONE_IN: usize = 50;
/// Fewer labels than this have no range to speak of.
const FEWEST_LABELS: usize = 20;

/// The usual markers among `values` that lie far from all the others.
fn markers(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let (mut found, mut low, mut high) = (Vec::new(), f32::INFINITY, f32::NEG_INFINITY);
    for value in values {
        if (low..=high).contains(&value) || found.contains(&value) {
            continue;
        } else if MARKERS.contains(&value) {
            found.push(value);
        } else {
            (low, high) = (low.min(value), high.max(value));
        }
    }
    let is_far = |&marker: &f32| {
        let (gap, reach) = match marker > 0.0 {
            true => (marker - high, REACH_ABOVE),
            false => (low - marker, if low < 0.0 { REACH_BELOW } else { 0.0 }),
        };
        // The gap is also half its own size: 999 is no marker beside 990 to 995.
        low < high && gap > reach * (high - low) && gap > marker.abs() / 2.0
    };
    found.retain(is_far);
    found
}

/// The markers in each numeric input that is not `included` as it is. For training, they become
/// missing and the column keeps them. A model that is only run reads them as its device will.
pub(super) fn mark_inputs(
    table: &Table,
    data: &mut Dataset,
    places: &[usize],
    included: Option<&[usize]>,
) -> Vec<Note> {
    let mut notes = Vec::new();
    let width = data.schema.columns.len();
    for (at, (column, &index)) in data.schema.columns.iter_mut().zip(places).enumerate() {
        if column.categories.is_some() || included.is_some_and(|all| all.contains(&index)) {
            continue;
        }
        for marker in markers(data.cells[at..].iter().step_by(width).copied()) {
            if included.is_none() {
                notes.push(Note::UnknownMarker(table.column(index), marker));
                continue;
            }
            let cells = data.cells[at..].iter_mut().step_by(width);
            cells
                .filter(|cell| **cell == marker)
                .for_each(|cell| *cell = f32::NAN);
            column.markers.push(marker);
            notes.push(Note::FoundMarker(table.column(index), marker));
        }
    }
    notes
}

/// Which numeric labels are left out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Screening {
    None,
    Markers,
    /// And the wild ones, which would ruin a model but are fair in its test.
    Wild,
}

/// Makes the `labels` missing that `screening` leaves out. `rows` are their numbers.
pub(super) fn screen_labels(
    labels: &mut [f32],
    rows: &[u32],
    column: TableColumn,
    screening: Screening,
) -> Option<Note> {
    let markers = (screening != Screening::None).then(|| markers(labels.iter().copied()))?;
    let mut sorted = Vec::from_iter(
        labels
            .iter()
            .copied()
            .filter(|label| !label.is_nan() && !markers.contains(label)),
    );
    sorted.sort_unstable_by(f32::total_cmp);
    let (low, high) = match screening == Screening::Wild && sorted.len() >= FEWEST_LABELS {
        true => tame_range(&sorted),
        false => (f32::MIN, f32::MAX),
    };
    let is_wild = |label: f32| markers.contains(&label) || label < low || label > high;
    let wild = Vec::from_iter((0..labels.len()).filter(|&at| is_wild(labels[at])));
    let note = wild.first().map(|&first| Note::WildLabels {
        column,
        rows: wild.iter().map(|&at| rows[at] as usize).collect(),
        value: labels[first],
    });
    wild.iter().for_each(|&at| labels[at] = f32::NAN);
    note
}

/// The ends of `sorted`, without the few at each that a wide gap parts from the others.
fn tame_range(sorted: &[f32]) -> (f32, f32) {
    let few = (sorted.len() / WILD_ONE_IN).max(2);
    let (mut first, mut last) = (few, sorted.len() - 1 - few);
    loop {
        // Labels that are nearly all one value have no range, and the rest are what is to be learnt.
        let range = sorted[last] - sorted[first];
        let is_near = |gap: f32| range == 0.0 || gap <= WILD_REACH * range;
        if last + 1 < sorted.len() && is_near(sorted[last + 1] - sorted[last]) {
            last += 1;
        } else if first > 0 && is_near(sorted[first] - sorted[first - 1]) {
            first -= 1;
        } else {
            return (sorted[first], sorted[last]);
        }
    }
}
