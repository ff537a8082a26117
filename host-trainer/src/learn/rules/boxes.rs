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

/// The bounds of up to `count` boxes around the rows `training`. A step below a bound costs
/// what `steps` gives for its operand, and no bound is above its one of `highest`.
pub fn grow(
    rows: Rows<'_>,
    training: &[usize],
    (steps, highest): (&[u32], &[u8]),
    count: usize,
    random: &mut Random,
) -> Vec<Vec<u8>> {
    let pool = random.sample(training, POOL);
    let members = (pool.len() / count).clamp(*MEMBERS.start(), *MEMBERS.end());
    let least = |some: &[usize]| {
        let lower = |bounds: Vec<u8>, &row: &usize| {
            bounds
                .iter()
                .zip(rows.row(row))
                .map(|(&a, &b)| a.min(b))
                .collect()
        };
        some.iter().fold(highest.to_vec(), lower)
    };
    // Where all of a box's rows are missing, it takes in all that any row has.
    let widest: Vec<u8> = least(&pool);
    let filled = |bounds: Vec<u8>| -> Vec<u8> {
        let known = |(&own, &all): (&u8, &u8)| {
            [own, all]
                .into_iter()
                .find(|&it| it != MISSING)
                .unwrap_or(0)
        };
        bounds.iter().zip(&widest).map(known).collect()
    };
    let distances = |seed: usize, others: &[usize]| {
        let bounds = filled(least(&[seed]));
        let distance = |&row: &usize| -> u64 {
            let each = bounds.iter().zip(rows.row(row)).zip(steps);
            each.map(|((bound, &value), &step)| {
                u64::from(u32::from(bound.saturating_sub(value)) * step)
            })
            .sum()
        };
        Vec::from_iter(others.iter().map(distance))
    };
    let around = |&seed: &usize| {
        let mut nearest = Vec::from_iter(distances(seed, &pool).into_iter().zip(&pool));
        nearest.sort_by_key(|&(distance, &row)| (row != seed, distance));
        filled(least(&Vec::from_iter(
            nearest.iter().take(members).map(|it| *it.1),
        )))
    };
    let mut seeds = random.sample(&pool, CANDIDATES * count);
    if seeds.len() > count {
        let between: Vec<_> = seeds
            .par_iter()
            .map(|&seed| distances(seed, &seeds))
            .collect();
        seeds = medoids(&between, count)
            .iter()
            .map(|&at| seeds[at])
            .collect();
    }
    seeds.par_iter().map(around).collect()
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
