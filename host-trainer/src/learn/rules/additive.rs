//! Rules that add up to a number, by gradient boosting (Friedman; Dembczyński, Kotłowski and
//! Słowiński). Each round finds the conjunction under which the remaining errors lean most one way.

use super::rule::Rows;
use crate::base::progress::Progress;
use crate::learn::random::Random;
use std::collections::{BTreeMap, BTreeSet};
use tinyvote_format::layout::rules::Test;
use tinyvote_format::write::Rule;

/// What a weight of one adds, in standard deviations.
pub const STEP: f32 = 1.0 / 512.0;
/// The share of its mean error that a rule takes away.
const SHRINKAGE: f32 = 0.1;
/// Rows of no error that every rule is taken to cover, so that a few outliers move it little.
const PRIOR_ROWS: f32 = 1.0;
/// The most tests in a rule.
const TESTS: usize = 6;
/// What the rows that fail a test count for. Just under one, so that the better side is followed.
const OTHER_SIDE: f32 = 0.99;
/// Each test is chosen without one in this many operands, so that rules differ.
const SKIP_ONE_IN: usize = 5;
/// A round looks at four fifths of the rows, and at most this many.
const SAMPLE: usize = 4000;

/// Up to `rounds` rules, in about `bytes`, whose sum comes near `values` on the rows `training`.
/// A rule of class 1 adds its weight, and one of class 0 takes it away.
pub fn boost(
    rows: Rows<'_>,
    values: &[f32],
    training: &[usize],
    rounds: usize,
    mut bytes: usize,
    random: &mut Random,
    progress: &dyn Progress,
) -> Vec<Rule> {
    let (mut errors, mut rules) = (values.to_vec(), Vec::new());
    let is_wide = tinyvote_format::layout::rules::is_wide(rows.width, 2);
    for _ in 0..rounds {
        progress.step();
        let sample = random.sample(training, SAMPLE.min((4 * training.len()).div_ceil(5)));
        let tests = grow(rows, &errors, sample, random);
        let covered = Vec::from_iter(
            training
                .iter()
                .copied()
                .filter(|&row| passes(&tests, rows.row(row))),
        );
        let sum: f32 = covered.iter().map(|&row| errors[row]).sum();
        let steps = (SHRINKAGE * sum / (covered.len() as f32 + PRIOR_ROWS) / STEP)
            .round()
            .clamp(-255.0, 255.0);
        if steps == 0.0 {
            continue;
        }
        let Some(left) = bytes.checked_sub(Rule::size(tests.len(), is_wide)) else {
            break;
        };
        bytes = left;
        covered.iter().for_each(|&row| errors[row] -= steps * STEP);
        rules.push(Rule {
            class: (steps > 0.0).into(),
            weight: steps.abs() as u8,
            tests,
        });
    }
    rules
}

/// `rules` with those of the same tests made one, as far as a weight allows, in the order of their first.
pub fn merged(rules: &[Rule]) -> Vec<Rule> {
    let (mut places, mut sums) = (BTreeMap::new(), Vec::new());
    for rule in rules {
        let key = BTreeSet::from_iter(rule.tests.iter().map(|test| (test.operand, test.bound)));
        let place = *places.entry(key).or_insert(sums.len());
        sums.extend((place == sums.len()).then_some((&rule.tests, 0)));
        sums[place].1 += i32::from(rule.weight) * if rule.class == 0 { -1 } else { 1 };
    }
    let parts = sums.into_iter().flat_map(|(tests, sum)| {
        (0..sum.abs()).step_by(255).map(move |given| Rule {
            class: (sum > 0).into(),
            weight: (sum.abs() - given).min(255) as u8,
            tests: tests.clone(),
        })
    });
    parts.collect()
}

/// What `rule` adds for a row with these `operands`.
pub fn added(rule: &Rule, operands: &[u8]) -> f32 {
    match passes(&rule.tests, operands) {
        true => f32::from(rule.weight) * if rule.class == 0 { -STEP } else { STEP },
        false => 0.0,
    }
}

fn passes(tests: &[Test], operands: &[u8]) -> bool {
    tests
        .iter()
        .all(|test| operands[test.operand] >= test.bound)
}

/// Follows one branch of a regression tree, and keeps as much of it as explains the most error.
///
/// Each test is the best split of the rows that are left, and not just the best for its own side:
/// a rule then starts with the conditions that others depend on.
fn grow(rows: Rows<'_>, errors: &[f32], mut covered: Vec<usize>, random: &mut Random) -> Vec<Test> {
    let gain = |(sum, count): (f32, f32)| sum * sum / count.max(1.0);
    let total = |some: &[usize]| (some.iter().map(|&row| errors[row]).sum(), some.len() as f32);
    let (mut tests, mut best) = (Vec::<Test>::new(), (gain(total(&covered)), Vec::new()));
    for _ in 0..TESTS {
        let mut tallies = vec![[(0.0, 0.0); 256]; rows.width];
        for &row in &covered {
            for (tally, &value) in tallies.iter_mut().zip(rows.row(row)) {
                let (sum, count) = &mut tally[usize::from(value)];
                (*sum, *count) = (*sum + errors[row], *count + 1.0);
            }
        }
        let (all, mut most, mut chosen) = (total(&covered), 0.0, None);
        let open = tallies
            .iter()
            .enumerate()
            .filter(|_| random.below(SKIP_ONE_IN) > 0);
        for (operand, tally) in open {
            let (mut above, mut last) = ((0.0, 0.0), None);
            for value in (0..256).rev().filter(|&value| tally[value].1 > 0.0) {
                let merit = gain(above) + OTHER_SIDE * gain((all.0 - above.0, all.1 - above.1));
                if let Some(last) = last.filter(|_| merit > most) {
                    // Midway between the values on either side.
                    let bound = usize::midpoint(value + 1, last) as u8;
                    (most, chosen) = (merit, Some(Test { operand, bound }));
                }
                above = (above.0 + tally[value].0, above.1 + tally[value].1);
                last = Some(value);
            }
        }
        let Some(test) = chosen else {
            break;
        };
        covered.retain(|&row| passes(&[test], rows.row(row)));
        tests.retain(|earlier| earlier.operand != test.operand);
        tests.push(test);
        let explained = gain(total(&covered));
        if explained > best.0 {
            best = (explained, tests.clone());
        }
    }
    best.1
}
