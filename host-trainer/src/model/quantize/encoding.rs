//! Fits a table's encoding, and encodes its rows with the firmware's own encoder.

use super::knots;
use super::network::InputScale;
use crate::base::error::{Result, TrainFault};
use crate::data::{Dataset, Schema};
use crate::learn::rules::rule::Rows;
use crate::learn::vmse::Examples;
use crate::model::sections::Sections;
use rayon::prelude::*;
use std::collections::BTreeSet;
use tinyvote_firmware::trainer;
use tinyvote_format::layout::columns::{Columns, FEATURE, MISSING, MISSING_FEATURE, knot};
use tinyvote_format::layout::{header::tag, vote::Shape};
use tinyvote_format::{limits, write};

/// What one step of a feature is to a network in training: features then vary by about one.
const STEP: f64 = 1.0 / 64.0;
/// From this many columns, encoding each by its own knots would take longer than the vote.
const WIDE: usize = 128;

/// The columns section for `data`, with at most `most_knots` knots a column.
pub fn fit(data: &Dataset, most_knots: usize) -> Vec<u8> {
    let present = |index: usize| -> Vec<f32> {
        let cells = data.rows().map(|row| row[index]);
        cells.filter(|cell| !cell.is_nan()).collect()
    };
    // A missing value reads as the middle of the range; only a frequent one earns an input.
    let is_often_missing = |values: &[f32]| {
        (data.row_count() - values.len()) * 20 >= data.row_count() && !values.is_empty()
    };
    let columns = &data.schema.columns;
    let plain = |index: usize| {
        Some(present(index))
            .filter(|values| columns[index].categories.is_none() && !is_often_missing(values))
            .unwrap_or_default()
    };
    if columns.len() >= WIDE
        && let Some(line) = knots::shared((0..columns.len()).map(plain))
    {
        let mut bytes = Vec::new();
        write::numeric_column(&mut bytes, FEATURE, &line);
        return bytes.repeat(columns.len());
    }
    let column = |(index, column): (usize, &crate::data::Column)| {
        let values = present(index);
        let often_missing = is_often_missing(&values);
        let varies = values.iter().any(|&value| value != values[0]);
        let flags =
            if varies { FEATURE } else { 0 } | if often_missing { MISSING_FEATURE } else { 0 };
        let mut bytes = Vec::new();
        match (&column.categories, values.first()) {
            (Some(categories), _) => {
                write::nominal_column(&mut bytes, flags, categories.len() as u8)
            }
            (None, Some(&constant)) if often_missing && !varies => {
                write::numeric_column(&mut bytes, flags, &[(constant, 0)])
            }
            (None, _) => write::numeric_column(&mut bytes, flags, &knots::fit(values, most_knots)),
        }
        bytes
    };
    data.schema
        .columns
        .par_iter()
        .enumerate()
        .flat_map_iter(column)
        .collect()
}

/// The columns section for ordinary `data`, with lines that reach far past it on both sides. For each
/// column that is encoded by the `states` of its rows, also its codes to a spread.
pub fn for_anomalies(data: &Dataset, states: &[u16]) -> (Vec<u8>, Vec<Option<f32>>) {
    let count = states.iter().max().map_or(0, |&last| usize::from(last) + 1);
    let (mut bytes, mut scales) = (Vec::new(), vec![None; data.schema.columns.len()]);
    for (index, column) in data.schema.columns.iter().enumerate() {
        if let Some(categories) = &column.categories {
            write::nominal_column(&mut bytes, FEATURE, categories.len() as u8);
            continue;
        }
        let mut values = vec![Vec::new(); count];
        for (row, &state) in data
            .rows()
            .zip(states)
            .filter(|(row, _)| row[index].is_finite())
        {
            values[usize::from(state)].push(row[index]);
        }
        let by_states = (count > 1)
            .then(|| knots::for_states(&mut values))
            .flatten();
        scales[index] = by_states.as_ref().map(|line| line.1);
        let knots = by_states.map_or_else(|| knots::standard(values.concat()), |line| line.0);
        write::numeric_column(&mut bytes, FEATURE, &knots);
    }
    (bytes, scales)
}

/// `sections` with the markers of the columns of `schema`, if it has any.
pub fn with_markers(sections: Sections, schema: &Schema) -> Sections {
    match write::markers(schema.columns.iter().map(|column| &column.markers[..])) {
        none if none.is_empty() => sections,
        markers => sections.with(tag::MARKERS, markers),
    }
}

/// `section` with codes to spare for values past the ends of each numeric column.
pub fn widened(section: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for column in Columns(section) {
        let points = column
            .knots
            .iter()
            .map(knot)
            .map(|(bits, code)| (f32::from_bits(bits), code));
        match column.categories() {
            0 => write::numeric_column(&mut bytes, column.flags, &knots::widened(points.collect())),
            count => write::nominal_column(&mut bytes, column.flags, count as u8),
        }
    }
    bytes
}

/// `section` without the knots of the columns that `rules` never test, which a device then skips.
pub fn only_tested(section: &[u8], rules: &[write::Rule]) -> Vec<u8> {
    let tests = rules.iter().flat_map(|rule| &rule.tests);
    let tested: BTreeSet<usize> = tests.map(|test| test.operand).collect();
    let (mut columns, mut kept, mut first) = (Columns(section), Vec::new(), 0);
    while let before = columns.0
        && let Some(column) = columns.next()
    {
        let operands = first..first + column.operands();
        first = operands.end;
        if column.knots.is_empty() || tested.range(operands).next().is_some() {
            kept.extend(&before[..before.len() - columns.0.len()]);
        } else {
            write::numeric_column(&mut kept, column.flags, &[]);
        }
    }
    kept
}

/// What a vote over `section` is given, for `classes` classes.
pub fn shape(section: &[u8], classes: usize) -> Result<Shape> {
    let inputs: usize = Columns(section).map(|column| column.operands()).sum();
    if inputs > limits::INPUTS {
        Err(TrainFault::TooManyInputs(inputs))?;
    }
    Ok(Shape {
        classes,
        ..Columns(section).check()?.1
    })
}

/// The least and greatest reading that a numeric column tells apart.
pub fn trained_range(column: &tinyvote_format::layout::columns::Column<'_>) -> Option<(f32, f32)> {
    let value = |k| f32::from_bits(knot(k).0);
    Some((value(column.knots.first()?), value(column.knots.last()?)))
}

/// The readings of `data` that lie beyond their column's knots, and so share its end code.
pub fn clipped_readings(section: Columns<'_>, data: &Dataset) -> usize {
    let ranges: Vec<_> = section.map(|column| trained_range(&column)).collect();
    let beyond = |(&cell, range): (&f32, &Option<(f32, f32)>)| {
        range.is_some_and(|(low, high)| cell < low || cell > high)
    };
    data.rows()
        .flat_map(|row| row.iter().zip(&ranges))
        .filter(|&cell| beyond(cell))
        .count()
}

/// Rows as networks and rules see them.
pub struct Encoded {
    /// What a vote is given.
    pub shape: Shape,
    /// The rows in which at least one value is not missing.
    pub alive: Vec<usize>,
    /// Each row's number to predict, if there is one, in standard deviations from the mean.
    pub values: Vec<f32>,
    labels: Vec<u16>,
    features: Vec<i8>,
    operands: Vec<u8>,
    means: Vec<f32>,
}

impl Encoded {
    /// Encodes `data` by the columns `section`.
    pub fn new(section: &[u8], shape: Shape, data: &Dataset) -> Self {
        let (mut features, mut operands) = (
            vec![0; data.row_count() * shape.features],
            vec![0; data.row_count() * shape.operands],
        );
        let (mut next_features, mut next_operands) =
            (features.as_mut_slice(), operands.as_mut_slice());
        for row in data.rows() {
            for (column, reading) in Columns(section).zip(data.schema.readings(row)) {
                let code = trainer::code(&column, reading).unwrap_or(MISSING);
                trainer::features(
                    &column,
                    code,
                    next_features
                        .split_off_mut(..column.features())
                        .unwrap_or_default(),
                );
                trainer::operands(
                    &column,
                    code,
                    next_operands
                        .split_off_mut(..column.operands())
                        .unwrap_or_default(),
                );
            }
        }
        let mut sums = vec![0i64; shape.features];
        for row in features.chunks(shape.features.max(1)) {
            sums.iter_mut()
                .zip(row)
                .for_each(|(sum, &value)| *sum += i64::from(value));
        }
        let means = sums
            .iter()
            .map(|&sum| sum as f32 / data.row_count() as f32)
            .collect();
        let is_alive = |&row: &usize| {
            operands[row * shape.operands..][..shape.operands]
                .iter()
                .any(|&operand| operand != MISSING)
        };
        let alive = (0..data.row_count()).filter(is_alive).collect();
        Self {
            shape,
            alive,
            values: knots::standardised(data.targets.values().unwrap_or_default()),
            labels: data.targets.strata(data.row_count()),
            features,
            operands,
            means,
        }
    }

    /// The rows, for learning rules.
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            operands: &self.operands,
            width: self.shape.operands,
            labels: &self.labels,
        }
    }

    /// How the floats that networks learn from relate to the features.
    pub fn scale(&self) -> InputScale<'_> {
        InputScale {
            step: STEP,
            zeros: &self.means,
        }
    }
}

impl Examples for Encoded {
    fn width(&self) -> usize {
        self.shape.features
    }

    fn classes(&self) -> usize {
        self.shape.classes
    }

    fn label(&self, row: usize) -> usize {
        self.labels[row].into()
    }

    fn value(&self, row: usize) -> Option<f32> {
        self.values.get(row).copied()
    }

    fn input(&self, row: usize, input: &mut [f32]) {
        self.scale()
            .to_floats(&self.features[row * self.shape.features..], input);
    }
}
