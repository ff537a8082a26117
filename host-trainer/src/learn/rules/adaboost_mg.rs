//! AdaBoostMG (Torre): AdaBoost with abstention, over correct least general generalisations.

use super::globoost::{self, ROUNDS_A_SAMPLE};
use super::least_general;
use super::rule::{Coverage, Rows, Rule};
use super::sample::Sample;
use crate::base::progress::Progress;
use crate::learn::random::Random;

/// Each round's rule and its alpha, from the rows `training`.
pub fn boost(
    rows: Rows<'_>,
    training: &[usize],
    rounds: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Vec<(Rule, f64)> {
    let capacity = Sample::capacity(rows);
    let span = if training.len() <= capacity {
        rounds.max(1)
    } else {
        ROUNDS_A_SAMPLE
    };
    let coverage = Coverage::new(rows, training);
    let smoothing = 1.0 / training.len() as f64;
    let mut weights = vec![0.0; rows.labels.len()];
    training.iter().for_each(|&row| weights[row] = smoothing);
    let random = &mut Random::new(seed, "adaboost", 0);
    let mut rules = Vec::new();
    while rules.len() < rounds {
        let sample = Sample::new(
            rows,
            heaviest_and_random(rows, training, &weights, capacity, random),
        );
        let mut orders: Vec<Vec<usize>> = sample
            .classes
            .iter()
            .map(|(_, rows)| rows.clone().collect())
            .collect();
        // Rows of equal weight then come in random order.
        orders.iter_mut().for_each(|order| random.shuffle(order));
        for _ in 0..span.min(rounds - rules.len()) {
            let class = random.below(orders.len());
            let weight = |&row: &usize| weights[sample.origins[row]];
            orders[class].sort_by(|a, b| f64::total_cmp(&weight(b), &weight(a)));
            let rule = least_general::learn(&sample, class, &orders[class], random);

            let covered = coverage.of(&rule);
            let covered = || covered.iter().map(|row| training[row]);
            let right = |row: usize| rows.labels[row] == rule.class;
            let mass = |side| {
                covered()
                    .filter(|&row| right(row) == side)
                    .map(|row| weights[row])
                    .sum::<f64>()
            };
            let odds = ((mass(true) + smoothing) / (mass(false) + smoothing)).max(1.0);
            covered().for_each(|row| {
                weights[row] *= if right(row) {
                    1.0 / odds.sqrt()
                } else {
                    odds.sqrt()
                }
            });
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
            rules.push((rule, libm::log(odds) / 2.0));
            progress.step();
        }
    }
    rules
}

/// All of `training` if it fits a sample; otherwise the heaviest rows and a random draw.
fn heaviest_and_random(
    rows: Rows<'_>,
    training: &[usize],
    weights: &[f64],
    capacity: usize,
    random: &mut Random,
) -> Vec<usize> {
    let mut chosen = training.to_vec();
    if chosen.len() > capacity {
        random.shuffle(&mut chosen);
        chosen.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let lighter = chosen.split_off(capacity / 4);
        chosen.extend(globoost::draw(
            rows,
            &lighter,
            capacity - chosen.len(),
            random,
        ));
    }
    chosen
}
