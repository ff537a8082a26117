//! GloBoost (Torre): rules from a random class, seed and order, weighted afterwards.

use super::least_general;
use super::rule::{Coverage, Rows, Rule};
use super::sample::Sample;
use crate::base::progress::Progress;
use crate::learn::random::Random;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Range};

/// On a table too large for one sample, this many rounds in a row share one.
pub const ROUNDS_A_SAMPLE: usize = 50;

/// The rules of `rounds`, from the rows `training`. Each depends only on `seed` and its round.
pub fn grow(
    rows: Rows<'_>,
    training: &[usize],
    rounds: Range<usize>,
    seed: u64,
    progress: &dyn Progress,
) -> Vec<Rule> {
    let capacity = Sample::capacity(rows);
    let span = if training.len() <= capacity {
        usize::MAX
    } else {
        ROUNDS_A_SAMPLE
    };
    let rounds = Vec::from_iter(rounds);
    let batch = |rounds: &[usize]| {
        let random = &mut Random::new(seed, "sample", rounds[0] / span);
        let sample = Sample::new(rows, draw(rows, training, capacity, random));
        let rule = |&round: &usize| {
            let random = &mut Random::new(seed, "rule", round);
            let class = random.below(sample.classes.len());
            let mut order = Vec::from_iter(sample.classes[class].1.clone());
            random.shuffle(&mut order);
            progress.step();
            least_general::learn(&sample, class, &order, random)
        };
        rounds.par_iter().map(rule).collect::<Vec<_>>()
    };
    rounds
        .chunk_by(|a, b| a / span == b / span)
        .flat_map(batch)
        .collect()
}

/// At most `capacity` of the rows `training`, at random, with no class left out.
pub fn draw(
    rows: Rows<'_>,
    training: &[usize],
    capacity: usize,
    random: &mut Random,
) -> Vec<usize> {
    if training.len() <= capacity {
        return training.to_vec();
    }
    let mut classes = BTreeMap::<u16, Vec<usize>>::new();
    training
        .iter()
        .for_each(|&row| classes.entry(rows.labels[row]).or_default().push(row));
    let least = (capacity / (8 * classes.len())).max(1);
    let share = |class: &Vec<usize>| {
        random.sample(class, (class.len() * capacity / training.len()).max(least))
    };
    classes.values().flat_map(share).collect()
}

/// How the rules' votes are weighed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Weights {
    /// By the number of training rows that a rule covers
    Coverage,
    /// By the number of rounds that made it
    Frequency,
    /// All alike
    Uniform,
    /// By AdaBoost's alpha (AdaBoostMG only)
    Boosted,
}

/// Merges equal rules and weighs them. Each comes with the alpha of its round.
pub fn weigh(
    rounds: impl IntoIterator<Item = (Rule, f64)>,
    weights: Weights,
    coverage: &Coverage,
) -> Vec<(Rule, f64)> {
    let mut merged = BTreeMap::<Rule, (f64, f64)>::new();
    for (rule, alpha) in rounds {
        let (count, alphas) = merged.entry(rule).or_default();
        *count += 1.0;
        *alphas += alpha;
    }
    let weighed = |(rule, (count, alphas)): (Rule, (f64, f64))| {
        let weight = match weights {
            Weights::Coverage => coverage.of(&rule).iter().count().max(1) as f64,
            Weights::Frequency => count,
            Weights::Uniform => 1.0,
            Weights::Boosted => alphas,
        };
        (rule, weight)
    };
    merged
        .into_iter()
        .map(weighed)
        .filter(|&(_, weight)| weight > 0.0)
        .collect()
}
