//! Boxes around ordinary rows. Each is the least general rule that covers a seed and its nearest
//! neighbours: with no other class to stop it, a rule must be kept small by hand.

use super::rule::Rows;
use crate::learn::random::Random;
use rayon::prelude::*;
use std::ops::RangeInclusive;
use tinyvote_format::layout::columns::MISSING;

/// The rows in a box: more where there are many rows for each box.
const MEMBERS: RangeInclusive<usize> = 3..=10;
/// The most rows that neighbours are looked for among.
const POOL: usize = 5000;
/// The rows that seeds are chosen among, for each box.
const CANDIDATES: usize = 8;

/// How distances are measured, operand by operand.
pub struct Metric {
    /// What a step below a bound costs.
    pub steps: Vec<u32>,
    /// No bound is above this.
    pub highest: Vec<u8>,
}

/// The boxes around one set of rows.
pub struct Boxes<'a> {
    rows: Rows<'a>,
    metric: &'a Metric,
    pool: Vec<usize>,
    /// The least general rule of the whole pool.
    widest: Vec<u8>,
    members: usize,
    /// For each box, the pool by nearness to its seed, which comes first.
    neighbours: Vec<Vec<usize>>,
}

impl<'a> Boxes<'a> {
    /// Up to `count` boxes around the rows `training`.
    pub fn grow(
        rows: Rows<'a>,
        metric: &'a Metric,
        training: &[usize],
        count: usize,
        random: &mut Random,
    ) -> Self {
        let pool = random.sample(training, POOL);
        let mut seeds = random.sample(&pool, CANDIDATES * count);
        let mut boxes = Self {
            rows,
            metric,
            members: (pool.len() / count).clamp(*MEMBERS.start(), *MEMBERS.end()),
            pool,
            widest: Vec::new(),
            neighbours: Vec::new(),
        };
        boxes.widest = boxes.least_general(boxes.pool.iter().copied());
        if seeds.len() > count {
            let between: Vec<_> = seeds
                .par_iter()
                .map(|&seed| boxes.distances(seed, &seeds))
                .collect();
            seeds = medoids(&between, count)
                .iter()
                .map(|&at| seeds[at])
                .collect();
        }
        boxes.neighbours = seeds.par_iter().map(|&seed| boxes.around(seed)).collect();
        boxes
    }

    /// The bounds of each box, made of the rows that are `allowed`. A box keeps its seed and takes
    /// the next nearest rows; one whose seed is not allowed gets another, at random.
    pub fn bounds(&self, allowed: impl Fn(usize) -> bool, random: &mut Random) -> Vec<Vec<u8>> {
        let spare = Vec::from_iter(self.pool.iter().copied().filter(|&row| allowed(row)));
        let of = |neighbours: &[usize]| {
            let members = neighbours.iter().copied().filter(|&row| allowed(row));
            self.filled(self.least_general(members.take(self.members)))
        };
        let each = self.neighbours.iter().filter(|_| !spare.is_empty());
        Vec::from_iter(each.map(|neighbours| match allowed(neighbours[0]) {
            true => of(neighbours),
            false => of(&self.around(spare[random.below(spare.len())])),
        }))
    }

    fn least_general(&self, members: impl Iterator<Item = usize>) -> Vec<u8> {
        let mut bounds = self.metric.highest.clone();
        for row in members {
            (bounds.iter_mut().zip(self.rows.row(row)))
                .for_each(|(bound, &value)| *bound = value.min(*bound));
        }
        bounds
    }

    /// Where all of a box's rows are missing, it takes in all that any row has.
    fn filled(&self, bounds: Vec<u8>) -> Vec<u8> {
        let known = |(&own, &all): (&u8, &u8)| {
            [own, all]
                .into_iter()
                .find(|&it| it != MISSING)
                .unwrap_or(0)
        };
        bounds.iter().zip(&self.widest).map(known).collect()
    }

    fn distances(&self, seed: usize, others: &[usize]) -> Vec<u64> {
        let bounds = self.filled(self.least_general([seed].into_iter()));
        let distance = |&row: &usize| -> u64 {
            let each = bounds
                .iter()
                .zip(self.rows.row(row))
                .zip(&self.metric.steps);
            each.map(|((bound, &value), &step)| {
                u64::from(u32::from(bound.saturating_sub(value)) * step)
            })
            .sum()
        };
        others.iter().map(distance).collect()
    }

    /// The pool, by nearness to `seed`.
    fn around(&self, seed: usize) -> Vec<usize> {
        let mut nearest =
            Vec::from_iter(self.distances(seed, &self.pool).into_iter().zip(&self.pool));
        nearest.sort_by_key(|&(distance, &row)| (row != seed, distance));
        nearest.iter().map(|it| *it.1).collect()
    }
}

/// `count` of some rows, given the distances `between` them. Each in turn is the one that most
/// lowers the sum of all rows' distances to their nearest.
fn medoids(between: &[Vec<u64>], count: usize) -> Vec<usize> {
    let mut nearest = vec![u64::MAX; between.len()];
    let mut open = Vec::from_iter(0..between.len());
    let next = || {
        let left = |&at: &usize| -> u64 {
            between[open[at]]
                .iter()
                .zip(&nearest)
                .map(|(&a, &b)| a.min(b))
                .sum()
        };
        let best = open.remove((0..open.len()).min_by_key(left)?);
        for (least, &distance) in nearest.iter_mut().zip(&between[best]) {
            *least = distance.min(*least);
        }
        Some(best)
    };
    std::iter::from_fn(next).take(count).collect()
}
