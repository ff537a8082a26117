//! Finds the states of a machine among its ordinary rows: clusters with empty space between them.
//!
//! The rows are cut in two wherever one column, or the line between two centres, shows a clear gap.
//! Unlike k-means, that needs no count and no common scale, and it finds a state of a dozen rows
//! beside one of thousands. Rows without such a gap are one state.

use super::random::Random;

/// The most states, since each takes a share of a column's codes.
const MOST_STATES: usize = 8;
/// The most rows that gaps are looked for among.
const SAMPLE: usize = 10_000;
/// The rows that must lie within half a gap of each of its sides. In one cluster, chance gives such
/// a gap about once in 400,000.
const CROWD: usize = 8;
/// The rows that may lie in a gap, as a machine passes from one state to the next. Each asks for
/// three more on both sides.
const STRAYS: [usize; 7] = [0, 1, 2, 4, 8, 16, 32];
/// A gap is at least so many deviations of the clusters on either side, and of all the rows.
const WIDTH: (f32, f32) = (1.5, 0.2);
/// The widest gaps of a line that are looked into.
const CANDIDATES: usize = 8;
/// With fewer rows than this, a line between two centres shows gaps by chance.
const ROWS_FOR_LINES: usize = 200;
/// The lines that are tried, and the rounds of 2-means that each gets.
const LINES: (usize, usize) = (6, 5);

/// Where rows are cut in two.
struct Cut {
    /// The weight of each column that counts.
    direction: Vec<(usize, f32)>,
    gap: Gap,
}

#[derive(Clone, Copy)]
struct Gap {
    middle: f32,
    strays: usize,
    /// In deviations of the wider cluster beside it.
    clearness: f32,
}

/// The state of each of `rows`, from 0, by its numeric `columns`.
pub fn find(rows: &[&[f32]], columns: &[usize], random: &mut Random) -> Vec<u16> {
    let (mut states, mut open) = (Vec::new(), vec![Vec::from_iter(0..rows.len())]);
    while let Some(members) = open.pop() {
        let sample = Vec::from_iter(random.sample(&members, SAMPLE).iter().map(|&row| rows[row]));
        let has_room = states.len() + open.len() + 2 <= MOST_STATES;
        let Some(cut) = has_room
            .then(|| best_cut(&sample, columns, random))
            .flatten()
        else {
            states.push(members);
            continue;
        };
        let above = |row: &[f32]| along(&cut.direction, row) > cut.gap.middle;
        // A row that lacks the value goes with the most.
        let usual = 2 * sample.iter().filter(|row| above(row)).count() > sample.len();
        let side =
            |&row: &usize| above(rows[row]) || usual && along(&cut.direction, rows[row]).is_nan();
        let (high, low) = members.into_iter().partition(side);
        open.splice(..0, [high, low]);
    }
    let mut state_of = vec![0; rows.len()];
    for (state, members) in (0..).zip(states) {
        members.into_iter().for_each(|row| state_of[row] = state);
    }
    state_of
}

fn along(direction: &[(usize, f32)], row: &[f32]) -> f32 {
    direction
        .iter()
        .map(|&(column, weight)| weight * row[column])
        .sum()
}

fn sorted_along(direction: &[(usize, f32)], rows: &[&[f32]]) -> Vec<f32> {
    let mut values = Vec::from_iter(
        rows.iter()
            .map(|row| along(direction, row))
            .filter(|value| value.is_finite()),
    );
    values.sort_unstable_by(f32::total_cmp);
    values
}

fn best_cut(rows: &[&[f32]], columns: &[usize], random: &mut Random) -> Option<Cut> {
    let clearest = |directions: Vec<Vec<(usize, f32)>>| {
        let cuts = directions.into_iter().filter_map(|direction| {
            let gap = clearest_gap(&sorted_along(&direction, rows))?;
            Some(Cut { direction, gap })
        });
        cuts.min_by(|a, b| {
            (a.gap.strays.cmp(&b.gap.strays)).then(b.gap.clearness.total_cmp(&a.gap.clearness))
        })
    };
    clearest(columns.iter().map(|&column| vec![(column, 1.0)]).collect())
        .or_else(|| clearest(lines(rows, columns, random)))
}

/// The deviation of `sorted` values, without the outermost, which may be glitches.
fn deviation(sorted: &[f32]) -> f32 {
    let bulk = &sorted[sorted.len() / 200..sorted.len() - sorted.len() / 200];
    let mean = |each: &dyn Fn(f64) -> f64| {
        bulk.iter().map(|&value| each(value.into())).sum::<f64>() / bulk.len() as f64
    };
    let centre = mean(&|value| value);
    mean(&|value| (value - centre) * (value - centre)).sqrt() as f32
}

/// The usual step from one of the `sorted` values to the next, which is a sensor's resolution.
pub fn resolution(sorted: &[f32]) -> Option<f32> {
    let mut steps = Vec::from_iter(
        sorted
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .filter(|&step| step > 0.0),
    );
    steps.sort_unstable_by(f32::total_cmp);
    steps.get(steps.len().checked_sub(1)? / 2).copied()
}

/// The clearest gap among those with the fewest strays.
fn clearest_gap(sorted: &[f32]) -> Option<Gap> {
    let least = (3.0 * resolution(sorted)?).max(WIDTH.1 * deviation(sorted));
    let with = |strays: usize| {
        let width = |low: usize| sorted[low + strays + 1] - sorted[low];
        let count = sorted.len().checked_sub(strays + 1)?;
        let is_crowded = |&low: &usize| {
            let (high, crowd, reach) = (low + strays + 1, CROWD + 3 * strays - 1, width(low) / 2.0);
            let below = low
                .checked_sub(crowd)
                .is_some_and(|at| sorted[low] - sorted[at] <= reach);
            below && (sorted.get(high + crowd)).is_some_and(|value| value - sorted[high] <= reach)
        };
        let mut lows = Vec::from_iter(
            (0..count)
                .filter(|&low| width(low) > least)
                .filter(is_crowded),
        );
        lows.sort_by(|&a, &b| width(b).total_cmp(&width(a)));
        let gaps = lows.into_iter().take(CANDIDATES).map(|low| {
            // A cluster ends at the next gap that is half as wide.
            let (high, ends) = (low + strays + 1, |&at: &usize| {
                width(at) >= width(low) / 2.0
            });
            let start = (0..low.saturating_sub(strays))
                .rfind(ends)
                .map_or(0, |at| at + strays + 1);
            let end = (high..count).find(ends).unwrap_or(sorted.len() - 1);
            Gap {
                middle: sorted[low].midpoint(sorted[high]),
                strays,
                clearness: width(low)
                    / deviation(&sorted[start..=low]).max(deviation(&sorted[high..=end])),
            }
        });
        gaps.filter(|gap| gap.clearness >= WIDTH.0)
            .max_by(|a, b| a.clearness.total_cmp(&b.clearness))
    };
    STRAYS.into_iter().find_map(with)
}

/// Lines between the two centres of 2-means, for states that no one column tells apart.
fn lines(rows: &[&[f32]], columns: &[usize], random: &mut Random) -> Vec<Vec<(usize, f32)>> {
    let scale = |&column: &usize| {
        let values = sorted_along(&[(column, 1.0)], rows);
        let is_smooth =
            values.len() == rows.len() && values.chunk_by(|a, b| a == b).count() >= CROWD;
        Some((column, 1.0 / deviation(&values))).filter(|it| is_smooth && it.1.is_finite())
    };
    let scales = Vec::from_iter(columns.iter().filter_map(scale));
    if rows.len() < ROWS_FOR_LINES || scales.len() < 2 {
        return Vec::new();
    }
    let points = Vec::from_iter(
        rows.iter()
            .map(|row| Vec::from_iter(scales.iter().map(|&(column, scale)| scale * row[column]))),
    );
    let distance =
        |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    let centre =
        |some: &[&Vec<f32>]| {
            Vec::from_iter((0..scales.len()).map(|at| {
                some.iter().map(|point| point[at]).sum::<f32>() / some.len().max(1) as f32
            }))
        };
    let all = Vec::from_iter(&points);
    let middle = centre(&all);
    let line = |attempt: usize| {
        // A far row is the likeliest to be of a rare state, so the later lines start further out.
        let drawn = random.sample(&all, 1 << (2 * attempt));
        let far = drawn
            .into_iter()
            .max_by(|a, b| distance(a, &middle).total_cmp(&distance(b, &middle)));
        let mut centres = [far.unwrap_or(&middle).clone(), middle.clone()];
        for _ in 0..LINES.1 {
            let (first, second): (Vec<_>, Vec<_>) = all
                .iter()
                .partition(|point| distance(point, &centres[0]) < distance(point, &centres[1]));
            centres = [centre(&first), centre(&second)];
        }
        let each = scales.iter().zip(centres[0].iter().zip(&centres[1]));
        each.map(|(&(column, scale), (a, b))| (column, scale * (a - b)))
            .collect()
    };
    (0..LINES.0).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(rows: impl Iterator<Item = Vec<f32>>) -> usize {
        let rows = Vec::from_iter(rows);
        let columns = Vec::from_iter(0..rows[0].len());
        let states = find(
            &Vec::from_iter(rows.iter().map(Vec::as_slice)),
            &columns,
            &mut Random::new(0, "test", 0),
        );
        usize::from(*states.iter().max().unwrap()) + 1
    }

    fn normal(random: &mut Random) -> f32 {
        (0..12).map(|_| random.between(-0.5, 0.5)).sum()
    }

    #[test]
    fn one_cluster_of_any_shape_is_one_state() {
        let random = &mut Random::new(1, "test", 0);
        for rows in [20, 300, 3000] {
            let row = |_| {
                let [a, b, c, d] = [(); 4].map(|()| normal(random));
                vec![
                    a,
                    b.exp(),
                    (3.0 * c).round(),
                    d.max(0.0),
                    random.between(0.0, 1.0),
                    f32::from(a > 0.0),
                ]
            };
            assert_eq!(count((0..rows).map(row)), 1, "{rows} rows");
        }
    }

    #[test]
    fn states_are_found_when_rare_or_in_a_row_or_on_a_slant() {
        let random = &mut Random::new(2, "test", 0);
        let rare = (0..2000).map(|row| vec![normal(random) + if row < 20 { 15.0 } else { 0.0 }]);
        assert_eq!(count(rare), 2);
        let five =
            (0..2000).map(|row| vec![normal(random), normal(random) + 12.0 * (row % 5) as f32]);
        assert_eq!(count(five), 5);
        let slant = (0..2000).map(|row| {
            Vec::from_iter((0..9).map(|_| normal(random) + if row < 100 { 4.0 } else { 0.0 }))
        });
        assert_eq!(count(slant), 2);
        let ramp = |row: usize| (row as f32 - 1500.0).clamp(0.0, 12.0) * 5.0;
        assert_eq!(
            count((0..2000).map(|row| vec![normal(random) + ramp(row)])),
            2
        );
    }
}
