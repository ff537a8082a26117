//! Chooses the rules worth their bytes, and orders each one's tests for speed.

use super::row_set::RowSet;
use super::rule::{Coverage, Rule};
use rayon::prelude::*;
use std::collections::BinaryHeap;
use tinyvote_format::layout::rules::Test;
use tinyvote_format::write;

/// Rules as the file holds them, the most useful first.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    /// The rules. Dropping the last ones leaves the best choice for fewer bytes.
    pub rules: Vec<write::Rule>,
    /// The stored weight of a typical rule.
    pub typical_weight: u8,
}

/// Takes rules greedily, at least one, until they fill `bytes`. `wide` is as the file will be.
///
/// A rule gains for each row of its class that it covers, the more the fewer rules cover that
/// row so far, and loses for each row of another class. Gains only fall as rules are taken, so
/// a rule is looked at again only when it heads the queue.
pub fn choose(weighed: &[(Rule, f64)], coverage: &Coverage, bytes: usize, wide: bool) -> Chosen {
    let sides = |(rule, _): &(Rule, f64)| -> (Vec<u32>, usize) {
        let covered = coverage.of(rule);
        let right: Vec<u32> = covered
            .iter()
            .filter(|&row| coverage.labels[row] == rule.class)
            .map(|row| row as u32)
            .collect();
        let wrong = covered.shared_with(&covered) - right.len();
        (right, wrong)
    };
    let sides: Vec<_> = weighed.par_iter().map(sides).collect();
    let size = |rule: usize| write::Rule::size(weighed[rule].0.bounds.len(), wide);
    let mut worth = vec![1.0f32; coverage.labels.len()];
    let merit = |rule: usize, worth: &[f32]| {
        let (right, wrong) = &sides[rule];
        let gain: f32 = right.iter().map(|&row| worth[row as usize]).sum();
        let precision = (right.len() + 1) as f32 / (right.len() + 1 + wrong) as f32;
        // The bits of a float that is not negative sort as it does.
        ((gain * precision / size(rule) as f32 + 0.0).to_bits(), rule)
    };
    let mut queue: BinaryHeap<_> = (0..weighed.len()).map(|rule| merit(rule, &worth)).collect();
    let (mut taken, mut used) = (Vec::new(), 0);
    while let Some((_, rule)) = queue.pop() {
        if !taken.is_empty() && used + size(rule) > bytes {
            continue;
        }
        let now = merit(rule, &worth);
        if queue.peek().is_some_and(|&next| next > now) {
            queue.push(now);
            continue;
        }
        for &row in &sides[rule].0 {
            // From 1/n to 1/(n + 1).
            worth[row as usize] /= 1.0 + worth[row as usize];
        }
        used += size(rule);
        taken.push(&weighed[rule]);
    }
    store(&taken, coverage)
}

/// Scales the weights to a byte, leaving small whole ones as they are.
fn store(taken: &[&(Rule, f64)], coverage: &Coverage) -> Chosen {
    let heaviest = taken.iter().map(|(_, weight)| *weight).fold(0.0, f64::max);
    let whole = heaviest <= 255.0 && taken.iter().all(|(_, weight)| weight.fract() == 0.0);
    let scale = if whole { 1.0 } else { 255.0 / heaviest };
    let stored = |(rule, weight): &&(Rule, f64)| write::Rule {
        class: rule.class,
        weight: (weight * scale).round().clamp(1.0, 255.0) as u8,
        tests: failing_first(rule, coverage),
    };
    let rules: Vec<_> = taken.par_iter().map(stored).collect();
    let mut weights: Vec<u8> = rules.iter().map(|rule| rule.weight).collect();
    weights.sort_unstable();
    Chosen {
        typical_weight: weights.get(weights.len() / 2).copied().unwrap_or(1),
        rules,
    }
}

/// Each next test is the one that stops most of the rows that get that far.
fn failing_first(rule: &Rule, coverage: &Coverage) -> Vec<Test> {
    let mut left: Vec<(Test, RowSet)> = rule
        .tests()
        .map(|test| (test, coverage.passing(test)))
        .collect();
    let mut rows = RowSet::all(coverage.labels.len());
    let mut ordered = Vec::new();
    while let Some(next) = (0..left.len()).min_by_key(|&test| rows.shared_with(&left[test].1)) {
        let (test, passing) = left.swap_remove(next);
        rows = rows.and(&passing);
        ordered.push(test);
    }
    ordered
}
