//! The boundary of the ordinary: boxes around each of its states, and a threshold on the distance
//! from them.

use crate::base::error::{Result, TrainFault};
use crate::data::Dataset;
use crate::learn::rules::boxes::{Boxes, Metric};
use crate::learn::{random::Random, split::Split, split::Splitter, tail};
use crate::model::quantize::encoding::Encoded;
use crate::model::quantize::{knots, network::ONE};
use crate::model::sections::Sections;
use crate::task::{outcome::OperatingPoint, warning::Warning};
use rayon::prelude::*;
use tinyvote_firmware::trainer::anomaly_score;
use tinyvote_format::layout::columns::{Columns, MISSING};
use tinyvote_format::layout::head::{self, MAX_DISTANCE};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::vote::Shape;
use tinyvote_format::{Model, write};

/// More boxes than this only slow a device down.
const MOST_BOXES: usize = 128;
/// A distance is the mean over one in this many of a state's boxes, the nearest.
const NEAREST_ONE_IN: usize = 5;
/// The most rows that the threshold is set on.
const MOST_ROWS: usize = 50_000;
/// The folds that are left out of the boxes in turn: so many that the boxes hardly change, or for
/// rows in order of time, few enough to be long.
const FOLDS: (usize, usize) = (50, 10);
/// The chance that a threshold may have of giving twice the false alarms that were asked for.
const RISK: f64 = 0.01;
/// The least spread of a column's codes, so that one that hardly changes does not drown the rest.
const LEAST_SPREAD: f32 = 12.0;
/// The spreads that a category or a missing value costs for each nat of its surprise.
const SURPRISE: f64 = 0.4;
/// Where a narrow state sets a column's scale, a wider one's rows lie further from their boxes. So
/// those grow by this share of the extra spread, which is about as far as a row lies outside.
const WIDENING: f32 = 0.6;
/// A rare state's boxes grow in up to so many steps, each of this share of a spread. More would hide a fault beside it.
const STEPS: (u8, f32) = (12, 0.05);
/// The rows of a state that show how far out it lies.
const REACH_ROWS: usize = 400;
/// The bytes of the section's own fields, and of the name of one more class.
const FIXED_BYTES: usize = 32;

/// The bytes of the costs and of one box.
pub fn least_bytes(shape: Shape) -> usize {
    FIXED_BYTES + 5 * shape.operands
}

/// What a classifier's boxes get of the `bytes` of its head.
pub fn share_of(bytes: usize, shape: Shape) -> usize {
    least_bytes(shape) + (bytes / 4).min(MOST_BOXES * shape.operands)
}

/// The warning that `point` was set on too few rows to hold false alarms to this `share`, if so.
pub fn too_few(point: &OperatingPoint, share: f64) -> Option<Warning> {
    let rows = point.negatives;
    (share * (rows + 1) as f64 + 1e-9 < 1.0).then_some(Warning::CoarseThreshold { rows })
}

/// `sections` with the `share` of false alarms that a device sets its own threshold for.
pub fn with_rate(sections: Sections, share: f64) -> Sections {
    let one_in = (1.0 / share).round() as u32;
    sections.with(tag::RATE, one_in.to_le_bytes().into())
}

/// The column of each operand.
fn owners(columns: Columns<'_>) -> impl Iterator<Item = usize> {
    (columns.enumerate()).flat_map(|(at, column)| vec![at; column.operands()])
}

/// The section of `model`'s boxes, in which these `columns` cost nothing.
pub fn without(model: &Model<'_>, columns: &[usize]) -> Option<Vec<u8>> {
    let boxes = model.vote().boxes()?;
    let owners = owners(model.encoding());
    let cost = |(owner, cost): (usize, [u32; 2])| {
        cost.map(|cost| {
            if columns.contains(&owner) {
                0
            } else {
                cost as u16
            }
        })
    };
    let costs = Vec::from_iter(owners.zip(boxes.costs()).map(cost));
    Some(write::novelty(
        (boxes.threshold, boxes.nearest as u8),
        &costs,
        &Vec::from_iter(boxes.each().map(Vec::from)),
    ))
}

/// The ordinary rows that a boundary is drawn around.
pub struct Boundary<'a> {
    pub data: &'a Dataset,
    pub encoded: &'a Encoded,
    pub columns: Columns<'a>,
    /// The state, or the class, of each.
    pub states: &'a [u16],
    /// For each column, if it was encoded state by state.
    pub codes_per_spread: &'a [Option<f32>],
    /// The rows that the threshold may be set on, if not all.
    pub unseen: Option<&'a [usize]>,
    /// Whether a share that is too small for the rows to show is reached by their tail's slope.
    pub extrapolates: bool,
    pub seed: u64,
}

/// The boxes of one state.
struct State<'a> {
    boxes: Boxes<'a>,
    /// What each bound is lowered by.
    margins: Vec<u8>,
}

impl State<'_> {
    /// The bounds of its boxes, made of the rows that are `allowed`.
    fn bounds(&self, allowed: &dyn Fn(usize) -> bool, random: &mut Random) -> Vec<Vec<u8>> {
        let mut all = self.boxes.bounds(allowed, random);
        for (bound, &by) in all
            .iter_mut()
            .flat_map(|bounds| bounds.iter_mut().zip(&self.margins))
        {
            *bound = bound.saturating_sub(by);
        }
        all
    }
}

impl Boundary<'_> {
    /// The section, in `bytes`, whose threshold leaves about this `share` of new ordinary rows outside.
    /// Those are `factor` times as far from the boxes as the rows here.
    ///
    /// The threshold is set on the very boxes of the section. Each row is scored by them, with only
    /// the rows of its own fold swapped for the next nearest.
    pub fn section(
        &self,
        bytes: usize,
        share: f64,
        factor: f64,
    ) -> Result<(Vec<u8>, OperatingPoint)> {
        let (rows, shape) = (self.encoded.rows(), self.encoded.shape);
        let count = (1 + (bytes - least_bytes(shape)) / shape.operands).min(MOST_BOXES);
        let (costs, metric) = self.costs();
        let members = self.members(count);
        let nearest = (count.min(self.states.len()) / members.len() / NEAREST_ONE_IN).max(1);
        let random = &mut Random::new(self.seed, "boxes", 5);
        let mut states = Vec::from_iter(members.iter().zip(shares(&members, count, nearest)).map(
            |(own, count)| State {
                boxes: Boxes::grow(rows, &metric, own, count, random),
                margins: self.margins(own),
            },
        ));
        let section_of = |states: &[State<'_>],
                          allowed: &dyn Fn(usize) -> bool,
                          threshold: u32,
                          random: &mut Random| {
            let boxes = Vec::from_iter(
                states
                    .iter()
                    .flat_map(|state| state.bounds(allowed, random)),
            );
            write::novelty((threshold, nearest.min(boxes.len()) as u8), &costs, &boxes)
        };
        self.even_out(&mut states, &members, |states| {
            section_of(states, &|_| true, 0, &mut Random::new(0, "unused", 0))
        });
        let section = |allowed: &dyn Fn(usize) -> bool, threshold: u32, random: &mut Random| {
            section_of(&states, allowed, threshold, random)
        };

        let splitter = Splitter::with_strata(self.data, self.states.into());
        let wanted = if self.data.order.is_some() {
            FOLDS.1
        } else {
            FOLDS.0
        };
        let folds = splitter.folds(
            wanted.min(splitter.most_folds()),
            &mut Random::new(self.seed, "inner folds", 0),
        );
        let used = folds.used();
        let held_out = |&fold: &usize| {
            let Split { training, mut held } = folds.apart(fold);
            let mut allowed = vec![false; self.states.len()];
            let mut known = vec![false; usize::from(u16::MAX) + 1];
            for row in training {
                (allowed[row], known[usize::from(self.states[row])]) = (true, true);
            }
            // A state that no other fold has would look novel, though the model will know it.
            held.retain(|&row| {
                known[usize::from(self.states[row])]
                    && self
                        .unseen
                        .is_none_or(|rows| rows.binary_search(&row).is_ok())
            });
            let random = &mut Random::new(self.seed, "left out", fold);
            let section = section(&|row| allowed[row], 0, random);
            self.distances(&section, &random.sample(&held, MOST_ROWS / used.len()))
        };
        let mut distances: Vec<u32> = used.par_iter().flat_map_iter(held_out).collect();
        distances.sort_unstable_by(|a, b| b.cmp(a));
        let threshold = distances
            .get(rank(distances.len(), share) - 1)
            .or(distances.last());
        let mut threshold = *threshold.ok_or(TrainFault::FewOrdinary(1))?;
        if self.extrapolates {
            let falling = Vec::from_iter(distances.iter().copied().map(f64::from));
            let beyond = tail::threshold(&falling, share * falling.len() as f64);
            threshold = threshold.max(beyond.unwrap_or(0.0) as u32);
        }
        let point = OperatingPoint {
            class: self.data.schema.classes.last().cloned().unwrap_or_default(),
            positives: 0,
            found: 0,
            negatives: distances.len(),
            false_alarms: distances.partition_point(|&distance| distance > threshold),
        };
        let threshold = ((f64::from(threshold) * factor) as u32).min(MAX_DISTANCE);
        Ok((section(&|_| true, threshold, random), point))
    }

    /// The distance of some `rows` from the boxes of `section`.
    fn distances(&self, section: &[u8], rows: &[usize]) -> Vec<u32> {
        let boxes = head::Boxes::new(section, self.encoded.shape.operands).unwrap_or_default();
        let (all, ranks) = (self.encoded.rows(), &mut vec![0; boxes.nearest]);
        Vec::from_iter(
            rows.iter()
                .map(|&row| anomaly_score(&boxes, all.row(row), ranks)),
        )
    }

    /// Widens the boxes of each state until its `members` lie no further out than the commonest
    /// state's. A rare state has few boxes of few rows, and would else take most of the false alarms.
    fn even_out(
        &self,
        states: &mut [State<'_>],
        members: &[Vec<usize>],
        section: impl Fn(&[State<'_>]) -> Vec<u8>,
    ) {
        let Some(commonest) = members
            .iter()
            .max_by_key(|rows| rows.len())
            .filter(|_| members.len() > 1)
        else {
            return;
        };
        let reach = |section: &[u8], rows: &[usize]| {
            let some = Random::new(self.seed, "reach", 0).sample(rows, REACH_ROWS);
            let mut distances = self.distances(section, &some);
            distances.sort_unstable();
            distances[distances.len() * 19 / 20]
        };
        let usual = reach(&section(states), commonest);
        let owners = owners(self.columns);
        let scales = Vec::from_iter(owners.map(|at| {
            self.codes_per_spread
                .get(at)
                .copied()
                .flatten()
                .unwrap_or(0.0)
        }));
        for step in 0..STEPS.0 {
            let section = section(states);
            let far = states
                .iter_mut()
                .zip(members)
                .filter(|(_, rows)| reach(&section, rows) > usual);
            for (margin, scale) in far.flat_map(|(state, _)| state.margins.iter_mut().zip(&scales))
            {
                let [before, after] = [step, step + 1]
                    .map(|steps| (f32::from(steps) * STEPS.1 * scale).round() as u8);
                *margin = margin.saturating_add(after - before);
            }
        }
    }

    /// The rows of each state. If `count` boxes cannot give each state one, all are taken together.
    fn members(&self, count: usize) -> Vec<Vec<usize>> {
        let mut rows = Vec::from_iter(0..self.states.len());
        rows.sort_by_key(|&row| self.states[row]);
        let members = Vec::from_iter(
            rows.chunk_by(|&a, &b| self.states[a] == self.states[b])
                .map(Vec::from),
        );
        if members.len() <= count {
            members
        } else {
            vec![rows]
        }
    }

    /// The codes of one `operand` in some `rows`, where they are not missing.
    fn codes(&self, rows: impl Iterator<Item = usize>, operand: usize) -> Vec<f32> {
        let all = rows.map(|row| self.encoded.rows().row(row)[operand]);
        all.filter(|&code| code != MISSING).map(f32::from).collect()
    }

    /// For each operand, the costs of a step outside and of a missing value; and the same as a metric.
    ///
    /// A number costs one for each spread. A category, or a missing value, costs more the rarer
    /// it is; a category that training never saw arrives as missing.
    fn costs(&self) -> (Vec<[u16; 2]>, Metric) {
        let (rows, mut costs, mut highest) = (self.states.len(), Vec::new(), Vec::new());
        let surprise = |count: usize| -libm::log((count as f64 + 0.5) / (rows + 1) as f64);
        for (at, column) in self.columns.enumerate() {
            for place in 0..column.operands() {
                let codes = self.codes(0..rows, costs.len());
                let spread = self.codes_per_spread.get(at).copied().flatten();
                let (step, bound) = match column.categories() {
                    0 => (
                        1.0 / f64::from(
                            spread.unwrap_or_else(|| knots::spread(&codes).1.max(LEAST_SPREAD)),
                        ),
                        MISSING,
                    ),
                    // A bound of one rules out this operand's own category.
                    _ => (
                        SURPRISE
                            * (0.5 + surprise(codes.iter().filter(|&&code| code == 0.0).count())),
                        1,
                    ),
                };
                let missing = if place == 0 {
                    SURPRISE * surprise(rows - codes.len())
                } else {
                    0.0
                };
                costs.push([step, missing].map(|cost| (cost * ONE).round() as u16));
                highest.push(bound);
            }
        }
        let steps = costs.iter().map(|cost| cost[0].into()).collect();
        (costs, Metric { steps, highest })
    }

    /// For each operand, how far the boxes around the rows of one `state` are widened.
    fn margins(&self, state: &[usize]) -> Vec<u8> {
        let owners = owners(self.columns);
        let margin = |(operand, owner): (usize, usize)| {
            let scale = self.codes_per_spread.get(owner).copied().flatten()?;
            let spread = knots::bulk_spread(&mut self.codes(state.iter().copied(), operand))?;
            Some((WIDENING * (spread - scale)).round() as u8)
        };
        owners
            .enumerate()
            .map(|it| margin(it).unwrap_or(0))
            .collect()
    }
}

/// How many of `count` boxes each state gets, given its `members`. Each has the `least` that a
/// distance is taken over, or its rows would be measured against another state's. The rest go by
/// the root of its size.
fn shares(members: &[Vec<usize>], count: usize, least: usize) -> Vec<usize> {
    let roots = Vec::from_iter(members.iter().map(|rows| rows.len().isqrt()));
    let (spare, total) = (count - least * members.len(), roots.iter().sum::<usize>());
    roots
        .iter()
        .map(|root| least + spare * root / total)
        .collect()
}

/// Which of so many `distances`, from the greatest, is the threshold for this `share`.
///
/// A new row is as likely to fall in any gap between them, so rank `k` gives `k / (n + 1)` on
/// average. Few rows show that only roughly, and the rank is lowered until twice it is unlikely.
fn rank(distances: usize, share: f64) -> usize {
    let average = (share * (distances + 1) as f64 + 1e-9) as usize;
    // The rate is over twice the share if fewer than `k` rows lie in that part of the tail.
    let (expected, mut below) = (2.0 * share * distances as f64, 0.0);
    let poisson = |count: usize| {
        libm::exp(count as f64 * libm::log(expected) - expected - libm::lgamma(count as f64 + 1.0))
    };
    let is_safe = |&rank: &usize| {
        below += poisson(rank - 1);
        below <= RISK
    };
    (1..=average).take_while(is_safe).last().unwrap_or(1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn few_rows_get_a_stricter_threshold() {
        assert_eq!(
            [50, 300, 500, 2000].map(|rows| super::rank(rows, 0.01)),
            [1, 1, 3, 20]
        );
        assert_eq!((super::rank(1000, 0.0), super::rank(100, 0.5)), (1, 50));
    }
}
