//! Fits the broken line that takes a numeric column to codes from 0 to 254.
//!
//! Half of the codes are spread by rank, so that a skewed column or an outlier cannot crowd the
//! rest into a few; half by value, so that distances still mean something to a network.

use crate::learn::states::resolution;

/// The highest code of a value.
const TOP: f64 = 254.0;
/// A knot is added while the line misses some value's wanted code by more than this.
const TOLERANCE: f64 = 8.0;
/// The [`spread`]s on each side of its mean that the line of an ordinary column spans.
const REACH: f32 = 8.0;
/// The same around each of several states, which must share the codes.
const STATE_REACH: f64 = 6.0;
/// The most spreads that the empty space between two states counts for.
const BETWEEN_STATES: f64 = 2.0;
/// A line is shared if every column spans at least one part in this many of it.
const NARROWEST_SHARE: f32 = 8.0;

/// At most `most` knots (two or more) for `values`, or none if they cannot tell rows apart.
pub fn fit(mut values: Vec<f32>, most: usize) -> Vec<(f32, u8)> {
    values.retain(|value| value.is_finite());
    // Adding zero makes both zeros the same.
    values.iter_mut().for_each(|value| *value += 0.0);
    values.sort_unstable_by(f32::total_cmp);
    let Some(curve) = curve(&values) else {
        return Vec::new();
    };

    // With few knots, the ends cannot be spent on outliers.
    let last = curve.len() - 1;
    let ends = |slack: f64| {
        let low = curve
            .partition_point(|point| point.code <= slack)
            .saturating_sub(1)
            .min(last - 1);
        vec![
            low,
            curve
                .partition_point(|point| point.code < TOP - slack)
                .clamp(low + 1, last),
        ]
    };

    let mut knots = if most > 4 { vec![0, last] } else { ends(4.0) };
    while knots.len() < most {
        let misses = knots.windows(2).enumerate().flat_map(|(segment, ends)| {
            let (low, high) = (curve[ends[0]], curve[ends[1]]);
            let slope = (high.code - low.code) / (high.value - low.value);
            let curve = &curve;
            (ends[0] + 1..ends[1]).map(move |at| {
                (
                    (low.code + slope * (curve[at].value - low.value) - curve[at].code).abs(),
                    segment,
                    at,
                )
            })
        });
        match misses.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((miss, segment, at)) if miss > TOLERANCE => knots.insert(segment + 1, at),
            _ => break,
        }
    }
    knots
        .into_iter()
        .map(|at| (curve[at].value as f32, curve[at].code.round() as u8))
        .collect()
}

/// One straight line for all of `columns`, if they are whole numbers of much the same range, as
/// pixels and a burst from an ADC are. A device then works the line out once for a row.
pub fn shared(columns: impl Iterator<Item = Vec<f32>>) -> Option<[(f32, u8); 2]> {
    let (mut low, mut high) = (f32::MAX, f32::MIN);
    let (mut least_range, mut least_bulk) = (f32::MAX, f32::MAX);
    for mut values in columns {
        values
            .iter()
            .all(|value| value.fract() == 0.0)
            .then_some(())?;
        values.sort_unstable_by(f32::total_cmp);
        let (&least, &most) = (values.first()?, values.last()?);
        let tail = values.len() / 20;
        (low, high) = (low.min(least + 0.0), high.max(most + 0.0));
        least_range = least_range.min(most - least);
        least_bulk = least_bulk.min(values[values.len() - 1 - tail] - values[tail]);
    }
    // On this line bytes become codes four at a time.
    if low >= 0.0 && high <= 255.0 && high - low >= 128.0 {
        (low, high) = (0.0, 255.0);
    }
    // Where values must share codes, an outlier may not crowd the rest of any column together.
    let narrowest = if high - low > 255.0 {
        least_bulk
    } else {
        least_range
    };
    (narrowest > 0.0 && narrowest * NARROWEST_SHARE >= high - low)
        .then_some([(low, 0), (high, TOP as u8)])
}

/// The mean and the standard deviation of `values`.
pub fn moments(values: &[f32]) -> (f32, f32) {
    let mean = |each: &dyn Fn(f64) -> f64| {
        values.iter().map(|&value| each(value.into())).sum::<f64>() / values.len().max(1) as f64
    };
    let centre = mean(&|value| value);
    (
        centre as f32,
        mean(&|value| (value - centre) * (value - centre)).sqrt() as f32,
    )
}

/// Each of `values` in standard deviations from their mean.
pub fn standardised(values: &[f32]) -> Vec<f32> {
    let (mean, deviation) = moments(values);
    values
        .iter()
        .map(|value| (value - mean) / deviation)
        .collect()
}

/// The middle of `values`, and their unit of novelty: a third of their range, or their deviation if
/// that is more. By its deviation alone, a column that is mostly zero would raise an alarm at every
/// other value. So that a glitch cannot blind it, the range is at most twice that of the bulk.
pub fn spread(values: &[f32]) -> (f32, f32) {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let outer = (sorted.len() / 200).max(usize::from(sorted.len() >= 20));
    let bulk = &sorted[outer..sorted.len() - outer];
    let third = |some: &[f32]| some.last().map_or(0.0, |high| high / 3.0 - some[0] / 3.0);
    let (middle, deviation) = moments(bulk);
    match third(bulk) {
        0.0 => (middle, third(&sorted)),
        part => (middle, third(&sorted).min(2.0 * part).max(deviation)),
    }
}

/// A line over [`REACH`] spreads on either side of the mean of `values`, if there are any. Where
/// they never change, any other value is at one of its ends.
pub fn standard(values: Vec<f32>) -> Vec<(f32, u8)> {
    let (mean, spread) = spread(&values);
    let reach = (REACH * spread).max(mean.abs() * 1e-4).max(1e-30);
    let line = [
        ((mean - reach).max(f32::MIN), 0),
        ((mean + reach).min(f32::MAX), TOP as u8),
    ];
    line.into_iter().filter(|_| !values.is_empty()).collect()
}

/// Sorts the `values` of one state, and gives their [`spread`] if there are any. Rows on their way
/// to another state must not widen it, so it is at most twice what the middle nine tenths show.
pub fn bulk_spread(values: &mut [f32]) -> Option<f32> {
    values.sort_unstable_by(f32::total_cmp);
    let last = values.len().checked_sub(1)?;
    let bulk = 4.0 / 3.0 * (values[last - last / 20] - values[last / 20]);
    Some(
        spread(values)
            .1
            .min(if bulk > 0.0 { bulk } else { f32::MAX }),
    )
}

/// A line through the values of several `states` of a machine, and its codes to a spread. Each state
/// gets codes by its own spread, and the space between them next to none, so that a far state does
/// not squeeze a near one into a single code.
pub fn for_states(states: &mut [Vec<f32>]) -> Option<(Vec<(f32, u8)>, f32)> {
    let each = states.iter_mut().filter_map(|values| {
        let spread = bulk_spread(values)?;
        // A sensor that hardly moves in this state still steps by its resolution.
        let step = resolution(values).unwrap_or(0.0).min(3.0 * spread);
        Some((
            f64::from(values[values.len() / 2]),
            f64::from(spread.max(step)),
        ))
    });
    let mut states = Vec::from_iter(each);
    // A state in which this column stands still takes the least spread of the others.
    let least = states
        .iter()
        .map(|state| state.1)
        .filter(|&spread| spread > 0.0)
        .reduce(f64::min)?;
    states
        .iter_mut()
        .for_each(|state| state.1 = state.1.max(least));
    let ends = states
        .iter()
        .flat_map(|(centre, spread)| [-1.0, 1.0].map(|side| centre + side * STATE_REACH * spread));
    let mut ends = Vec::from_iter(ends.map(|end| (end as f32).clamp(f32::MIN, f32::MAX) + 0.0));
    ends.sort_unstable_by(f32::total_cmp);
    ends.dedup();
    let mut spreads = vec![0.0];
    for pair in ends.windows(2) {
        let (low, high) = (f64::from(pair[0]), f64::from(pair[1]));
        let near = states
            .iter()
            .filter(|(centre, spread)| (low.midpoint(high) - centre).abs() < STATE_REACH * spread);
        let narrowest = near.map(|state| state.1).reduce(f64::min);
        let length = narrowest.map_or(((high - low) / least).min(BETWEEN_STATES), |spread| {
            (high - low) / spread
        });
        spreads.push(spreads[spreads.len() - 1] + length);
    }
    let scale = (TOP / spreads[spreads.len() - 1]).min(TOP / f64::from(2.0 * REACH));
    let knots = ends
        .into_iter()
        .zip(spreads)
        .map(|(end, spreads)| (end, (scale * spreads).round() as u8));
    Some((knots.collect(), scale as f32))
}

/// `knots` in the middle half of the codes, with the others spread over as much again past each end.
pub fn widened(mut knots: Vec<(f32, u8)>) -> Vec<(f32, u8)> {
    if let [(low, _), .., (high, _)] = knots[..] {
        knots
            .iter_mut()
            .for_each(|(_, code)| *code = 64 + *code / 2);
        knots.insert(0, ((low - (high - low)).max(f32::MIN), 0));
        knots.push(((high + (high - low)).min(f32::MAX), TOP as u8));
        knots.dedup_by_key(|knot| knot.0);
    }
    knots
}

#[derive(Clone, Copy)]
struct Point {
    value: f64,
    code: f64,
}

/// The wanted code of each distinct value of `sorted`, if there are two or more.
fn curve(sorted: &[f32]) -> Option<Vec<Point>> {
    let (&least, &most) = (sorted.first()?, sorted.last()?);
    if least == most {
        return None;
    }
    let quantile = |percent: usize| f64::from(sorted[(sorted.len() - 1) * percent / 100]);
    // Values count up to a fence beyond the bulk, as in a box plot.
    let (low, high) = (quantile(5), quantile(95));
    let (low, high) = (low - (high - low) / 2.0, high + (high - low) / 2.0);
    let mut below = 0;
    let measures: Vec<(f64, [f64; 2])> = sorted
        .chunk_by(|a, b| a == b)
        .map(|equal| {
            below += equal.len();
            let value = f64::from(equal[0]);
            (
                value,
                [
                    below as f64 - equal.len() as f64 / 2.0,
                    value.clamp(low, high),
                ],
            )
        })
        .collect();
    let (first, last) = (measures[0].1, measures[measures.len() - 1].1);
    let by_rank = if last[1] > first[1] { 0.5 } else { 1.0 };
    let point = |&(value, measure): &(f64, [f64; 2])| {
        let part = |i: usize| (measure[i] - first[i]) / (last[i] - first[i]).max(f64::MIN_POSITIVE);
        Point {
            value,
            code: TOP * (by_rank * part(0) + (1.0 - by_rank) * part(1)),
        }
    };
    Some(measures.iter().map(point).collect())
}
