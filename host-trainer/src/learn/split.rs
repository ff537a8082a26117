//! The one splitter, behind cross-validation, early stopping, mixing, calibration and thresholds.
//!
//! It keeps like with like. A group stays in one fold. Where neighbours in time resemble each other,
//! a fold is an unbroken stretch, and the rows beside it are not learnt from. A class that was
//! recorded only once is cut into such stretches, since it could not be learnt without its one group.

use super::random::Random;
use crate::data::{Dataset, MOSTLY, Order, runs};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The stretches that stand in for groups, where rows are drawn or counted by their order.
const STRETCHES: usize = 10;
/// Numbers with at most this many different values are settings, and are spread as classes are.
const FEW_VALUES: usize = 12;

/// The two sides of a split.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// The rows to learn from.
    pub training: Vec<usize>,
    /// Those that are held out.
    pub held: Vec<usize>,
}

/// The fold of each row.
#[derive(Clone, Debug)]
pub struct Folds {
    pub fold_of: Vec<usize>,
    order: Option<Order>,
}

impl Folds {
    /// Folds that the user chose, which have no gaps between them.
    pub fn given(fold_of: Vec<usize>) -> Self {
        Self {
            fold_of,
            order: None,
        }
    }

    /// The folds that have any rows.
    pub fn used(&self) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(self.fold_of.iter().copied()))
    }

    /// Whether they are no blocks: a fold's rows lie in stretches of under four, on average.
    pub fn part_neighbours(&self) -> bool {
        4 * self.fold_of.chunk_by(|a, b| a == b).count() > self.fold_of.len()
    }

    /// Holds out `fold`.
    pub fn apart(&self, fold: usize) -> Split {
        let (held, training) = (0..self.fold_of.len()).partition(|&row| self.fold_of[row] == fold);
        with_gaps(Split { training, held }, self.order.as_ref())
    }
}

/// `split` without the training rows that are too near a held one.
fn with_gaps(mut split: Split, order: Option<&Order>) -> Split {
    if let Some(Order { times, gap, .. }) = order {
        let is_clear = |&row: &usize| {
            let next = split
                .held
                .partition_point(|&held| times[held] + gap <= times[row]);
            (split.held.get(next)).is_none_or(|&held| times[held] >= times[row] + gap)
        };
        split.training.retain(is_clear);
    }
    split
}

/// Divides the rows of one dataset.
pub struct Splitter<'a> {
    /// What is spread evenly over the folds.
    strata: Vec<u16>,
    groups: Option<&'a [u32]>,
    order: Option<&'a Order>,
}

impl<'a> Splitter<'a> {
    /// For `data`, with its classes spread evenly.
    pub fn new(data: &'a Dataset) -> Self {
        let settings = data
            .targets
            .values()
            .filter(|_| data.order.is_some())
            .and_then(|values| {
                let all = Vec::from_iter(BTreeSet::from_iter(
                    values.iter().map(|value| value.to_bits()),
                ));
                let place =
                    |value: &f32| all.partition_point(|&bits| bits < value.to_bits()) as u16;
                (all.len() <= FEW_VALUES).then(|| values.iter().map(place).collect())
            });
        Self::with_strata(
            data,
            settings.unwrap_or_else(|| data.targets.strata(data.row_count())),
        )
    }

    /// For `data`, with these `strata` spread evenly.
    pub fn with_strata(data: &'a Dataset, strata: Vec<u16>) -> Self {
        Self {
            strata,
            groups: data.groups.as_deref(),
            order: data.order.as_ref(),
        }
    }

    /// For rows of these `strata` and `groups`.
    pub fn of_groups(strata: Vec<u16>, groups: &'a [u32]) -> Self {
        Self {
            strata,
            groups: Some(groups),
            order: None,
        }
    }

    /// The most folds that can all have rows.
    pub fn most_folds(&self) -> usize {
        let cut: usize = self
            .lone_classes()
            .iter()
            .map(|rows| self.most_stretches(rows) - 1)
            .sum();
        self.sets(|row| self.group(row)).len() + cut
    }

    /// How many rows are worth one independent example.
    pub fn rows_per_sample(&self) -> f64 {
        let rows = self.strata.len() as f64;
        let samples = match self.order {
            None => rows,
            Some(order) if order.is_serial => {
                let runs = runs(&self.strata).last().map_or(1, |last| last + 1);
                (rows / order.gap as f64).max(runs.into())
            }
            Some(_) => {
                (self.sets(|row| self.group(row)).len() + STRETCHES / 2 * self.lone_classes().len())
                    as f64
            }
        };
        (rows / samples).max(1.0)
    }

    /// Up to `count` folds.
    pub fn folds(&self, count: usize, random: &mut Random) -> Folds {
        let mut fold_of = match self.order {
            Some(order) if order.is_serial => self.in_stretches(count),
            _ => self.stratified(count, random),
        };
        for rows in self.lone_classes() {
            deal(
                &rows,
                count.min(self.most_stretches(&rows)),
                |_, _| true,
                &mut fold_of,
            );
        }
        Folds {
            fold_of,
            order: self.order.cloned(),
        }
    }

    /// A bootstrap: as many units drawn as there are, with replacement, and the out-of-bag rows.
    pub fn bootstrap(&self, random: &mut Random) -> Split {
        let units = self.units();
        let training = Vec::from_iter(
            (0..units.len())
                .flat_map(|_| &units[random.below(units.len())])
                .copied(),
        );
        let mut drawn = vec![false; self.strata.len()];
        training.iter().for_each(|&row| drawn[row] = true);
        let held = (0..drawn.len()).filter(|&row| !drawn[row]).collect();
        with_gaps(Split { training, held }, self.order)
    }

    /// The sets of rows that stay together: groups, stretches, or else each row alone.
    pub fn units(&self) -> Vec<Vec<usize>> {
        if self.order.is_some_and(|order| order.is_serial) || !self.lone_classes().is_empty() {
            let folds = self.folds(STRETCHES, &mut Random::new(0, "units", 0));
            return self.sets(|row| (self.strata[row], folds.fold_of[row]));
        }
        self.sets(|row| self.group(row))
    }

    fn group(&self, row: usize) -> usize {
        self.groups.map_or(row, |groups| groups[row] as usize)
    }

    /// The rows with each `key`, in the order of the keys.
    fn sets<K: Ord>(&self, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
        let mut rows = Vec::from_iter(0..self.strata.len());
        rows.sort_by_key(|&row| key(row));
        Vec::from_iter(rows.chunk_by(|&a, &b| key(a) == key(b)).map(Vec::from))
    }

    /// The rows of each class that is mostly in one group, and long enough to be cut.
    fn lone_classes(&self) -> Vec<Vec<usize>> {
        if self.order.is_none() || self.groups.is_none() {
            return Vec::new();
        }
        let mut classes = self.sets(|row| self.strata[row]);
        classes.retain(|rows| {
            is_mostly_one(rows, |row| self.group(row)) && self.most_stretches(rows) > 1
        });
        classes
    }

    /// The stretches that `rows` can be cut into, each twice as long as the gap.
    fn most_stretches(&self, rows: &[usize]) -> usize {
        let Some(Order { times, gap, .. }) = self.order else {
            return rows.len();
        };
        let length: u64 = rows
            .windows(2)
            .map(|pair| (times[pair[1]] - times[pair[0]]).min(*gap))
            .sum();
        (length.checked_div(2 * gap))
            .map_or(rows.len(), |count| count as usize)
            .max(1)
    }

    /// A fold for each row, with every class spread as evenly as the groups allow.
    fn stratified(&self, count: usize, random: &mut Random) -> Vec<usize> {
        let mut units = self.sets(|row| self.group(row));
        random.shuffle(&mut units);
        // Large groups go first, while there are still small ones to even things out.
        units.sort_by_key(|unit| Reverse(unit.len()));
        let classes = self
            .strata
            .iter()
            .max()
            .map_or(0, |&last| usize::from(last) + 1);
        let (mut counts, mut sizes) = (vec![vec![0usize; classes]; count], vec![0; count]);
        let mut fold_of = vec![0; self.strata.len()];
        for unit in units {
            let alike = |fold: usize| -> usize {
                unit.iter()
                    .map(|&row| counts[fold][usize::from(self.strata[row])])
                    .sum()
            };
            let fold = (0..count)
                .min_by_key(|&fold| (alike(fold), sizes[fold]))
                .unwrap_or(0);
            sizes[fold] += unit.len();
            for row in unit {
                counts[fold][usize::from(self.strata[row])] += 1;
                fold_of[row] = fold;
            }
        }
        fold_of
    }

    /// A fold for each row, by cutting the log where its label changes. A class that was recorded
    /// in one go, or that would be left in one fold, is cut on its own.
    fn in_stretches(&self, count: usize) -> Vec<usize> {
        let (mut fold_of, runs) = (vec![0; self.strata.len()], runs(&self.strata));
        let between_runs = |a: usize, b: usize| runs[a] != runs[b];
        let (once, often): (Vec<_>, Vec<_>) = (self.sets(|row| self.strata[row]).into_iter())
            .partition(|rows| is_mostly_one(rows, |row| runs[row] as usize));
        let mut mixed = often.concat();
        mixed.sort_unstable();
        deal(&mixed, count, between_runs, &mut fold_of);
        for rows in often {
            if is_mostly_one(&rows, |row| fold_of[row]) {
                deal(&rows, count, between_runs, &mut fold_of);
            }
        }
        for rows in once {
            let count = count.min(self.most_stretches(&rows).max(2));
            deal(
                &rows,
                count,
                |a, b| self.group(a) != self.group(b),
                &mut fold_of,
            );
        }
        for group in self
            .groups
            .iter()
            .flat_map(|_| self.sets(|row| self.group(row)))
        {
            let fold = fold_of[group[group.len() / 2]];
            group.iter().for_each(|&row| fold_of[row] = fold);
        }
        fold_of
    }
}

/// Whether most of `rows` have one `key`.
fn is_mostly_one(rows: &[usize], key: impl Fn(usize) -> usize) -> bool {
    let mut counts = BTreeMap::<usize, usize>::new();
    rows.iter()
        .for_each(|&row| *counts.entry(key(row)).or_default() += 1);
    counts
        .values()
        .any(|&count| count as f64 > MOSTLY * rows.len() as f64)
}

/// Cuts `rows` into `count` stretches of about one length, a fold each. A cut moves by up to half
/// a stretch, to where two neighbours `may_part`.
fn deal(
    rows: &[usize],
    count: usize,
    may_part: impl Fn(usize, usize) -> bool,
    fold_of: &mut [usize],
) {
    let mut start = 0;
    for fold in 0..count {
        let even = (rows.len() * (fold + 1)).div_ceil(count);
        let near = (0..=rows.len() / count / 2).flat_map(|by| [even - by, even + by]);
        let mut near = near.filter(|&at| at > start && at <= rows.len());
        let end = near.find(|&at| at == rows.len() || may_part(rows[at - 1], rows[at]));
        let end = end.unwrap_or(even).max(start);
        rows[start..end].iter().for_each(|&row| fold_of[row] = fold);
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folds(strata: &[u16], groups: Option<&[u32]>, order: Option<&Order>, count: usize) -> Folds {
        let strata = strata.into();
        Splitter {
            strata,
            groups,
            order,
        }
        .folds(count, &mut Random::new(1, "test", 0))
    }

    #[test]
    fn folds_are_even_in_every_class() {
        let labels =
            Vec::from_iter((0..203).map(|row| u16::from(row % 10 == 0) + u16::from(row % 3 == 0)));
        let folds = folds(&labels, None, None, 5);
        for class in 0..3 {
            let sizes = (0..5).map(|fold| {
                folds
                    .apart(fold)
                    .held
                    .iter()
                    .filter(|&&row| labels[row] == class)
                    .count()
            });
            assert!(sizes.clone().max().unwrap() - sizes.min().unwrap() <= 1);
        }
    }

    #[test]
    fn a_group_stays_in_one_fold_and_no_fold_is_empty() {
        let groups: Vec<u32> = (0..200).map(|row| row * row % 11).collect();
        let labels: Vec<u16> = groups.iter().map(|group| (group % 2) as u16).collect();
        let folds = folds(&labels, Some(&groups), None, 6);
        for (a, b) in (0..200).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!(groups[a] != groups[b] || folds.fold_of[a] == folds.fold_of[b]);
        }
        assert_eq!(folds.used().len(), 6);
    }

    #[test]
    fn a_log_is_cut_with_gaps_and_each_class_is_on_both_sides() {
        let random = &mut Random::new(2, "test", 0);
        for _ in 0..200 {
            let runs = (0..2 + random.below(30))
                .flat_map(|run| vec![(run % 3) as u16; 40 + random.below(300)]);
            let (labels, count) = (Vec::from_iter(runs), 2 + random.below(9));
            let order = Order {
                gap: 2 + random.below(4) as u64,
                is_serial: true,
                ..Order::of_rows(labels.len())
            };
            let folds = folds(&labels, None, Some(&order), count);
            assert!(folds.used().len() >= 2);
            for Split { training, held } in (0..count).map(|fold| folds.apart(fold)) {
                let is_near = |row: &usize| {
                    (0..order.gap as usize).any(|by| {
                        [row.saturating_sub(by), row + by]
                            .iter()
                            .any(|near| held.binary_search(near).is_ok())
                    })
                };
                assert!(!training.iter().any(is_near));
                let classes =
                    |rows: &[usize]| BTreeSet::from_iter(rows.iter().map(|&row| labels[row]));
                assert!(classes(&held).is_subset(&classes(&training)));
                assert!(held.chunk_by(|a, b| a + 1 == *b).count() <= 2 + labels.len() / 40);
            }
        }
    }

    #[test]
    fn only_a_class_with_one_group_is_cut() {
        let groups = Vec::from_iter((0..400).map(|row| row / 100));
        let labels = Vec::from_iter(groups.iter().map(|&group| u16::from(group == 3)));
        let order = Order {
            gap: 4,
            ..Order::of_rows(400)
        };
        let folds = folds(&labels, Some(&groups), Some(&order), 5).fold_of;
        let spread = |group: usize| BTreeSet::from_iter(&folds[100 * group..][..100]).len();
        assert_eq!([0, 1, 2, 3].map(spread), [1, 1, 1, 5]);
    }
}
