//! Torre's correct least general generalisation, the weak learner of GloBoost and AdaBoostMG.
//!
//! Start from a seed row, and widen the rule to take in each other row of its class unless it
//! would then cover a row of another class. In slots, widening is an element-wise minimum: that
//! stretches an interval, adds a category to a set, and leaves a condition alone where the
//! value is missing.

use super::random::Random;
use super::row_set::ones;
use super::rule::Rule;
use super::sample::{BLOCK, EMPTY, Mask, Sample, and, is_empty};
use super::tune::tune;
use multiversion::multiversion;
use tinyvote_format::layout::columns::MISSING;

/// Grows and prunes a rule for `sample.classes[class]`. `order` is rows of that class, seed first.
pub fn learn(sample: &Sample, class: usize, order: &[usize], random: &mut Random) -> Rule {
    let (label, rows) = sample.classes[class].clone();
    let mut others = sample.outside(rows);
    let ranks = generalise(sample, order, &mut others);
    let kept = prune(sample, &ranks, &others, random);
    Rule {
        class: label,
        bounds: loosen(sample, kept, &others, random),
    }
}

/// The least rank in each slot of the correct generalisation of `order`.
///
/// Removes from `others` the contradictory rows, which the seed alone covers.
#[multiversion(targets("x86_64+avx2"))]
fn generalise(sample: &Sample, order: &[usize], others: &mut [Mask]) -> Vec<u8> {
    let mut rule = sample.row(order[0]).to_vec();
    let mut active: Vec<usize> = (0..sample.width).filter(|&slot| rule[slot] > 0).collect();
    for (block, others) in others.iter_mut().enumerate() {
        let contradictory = covered(sample, block, *others, &active, &rule);
        *others = std::array::from_fn(|word| others[word] & !contradictory[word]);
    }
    // A slot cannot go under its floor: that alone would let in a row of another class.
    // Most refusals then need no search.
    let mut floors = vec![0; sample.width];
    let mut widened = rule.clone();
    for &row in &order[1..] {
        let (mut widens, mut too_far) = (false, false);
        for (((new, &old), &rank), &floor) in widened
            .iter_mut()
            .zip(&rule)
            .zip(sample.row(row))
            .zip(&floors)
        {
            *new = old.min(rank);
            widens |= rank < old;
            too_far |= rank < floor;
        }
        if !widens || too_far {
            continue;
        }
        let mut correct = true;
        for (block, &others) in others.iter().enumerate() {
            let wrong = covered(sample, block, others, &active, &widened);
            if let Some(word) = wrong.iter().position(|&word| word != 0) {
                let bit = ones(wrong[word]).next().unwrap_or(0);
                let intruder = sample.row(block * BLOCK + word * 64 + bit);
                let failed = || intruder.iter().zip(&rule).map(|(rank, bound)| rank < bound);
                if failed().map(u16::from).fold(0, u16::wrapping_add) == 1
                    && let Some(slot) = failed().position(|failed| failed)
                {
                    floors[slot] = intruder[slot] + 1;
                }
                correct = false;
                break;
            }
        }
        if correct {
            std::mem::swap(&mut rule, &mut widened);
            active.retain(|&slot| rule[slot] > 0);
        }
    }
    rule
}

/// Those of `rows`, in `block`, that reach `ranks` in each of `slots`.
#[inline(always)]
fn covered(sample: &Sample, block: usize, mut rows: Mask, slots: &[usize], ranks: &[u8]) -> Mask {
    for slots in slots.chunks(8) {
        if is_empty(&rows) {
            return EMPTY;
        }
        for &slot in slots {
            rows = and(&rows, sample.at_least(block, slot, ranks[slot]));
        }
    }
    rows
}

/// The conditions that the rule needs in order to stay correct.
#[multiversion(targets("x86_64+avx2+popcnt"))]
fn prune(sample: &Sample, ranks: &[u8], others: &[Mask], random: &mut Random) -> Vec<(usize, u8)> {
    let mut tests: Vec<(usize, u8)> = ranks
        .iter()
        .copied()
        .enumerate()
        .filter(|test| test.1 > 0)
        .collect();
    random.shuffle(&mut tests);
    // Greedy cover
    let greedy = tune("greedy", 0.0);
    if greedy > 0.0 {
        let mut left = others.to_vec();
        let mut picked = 0;
        while !left.iter().all(is_empty) {
            random.shuffle(&mut tests[picked..]);
            let look = (greedy as usize).min(tests.len() - picked);
            let mut best = (u32::MAX, picked);
            for at in picked..picked + look {
                let (slot, rank) = tests[at];
                let mut count = 0;
                for (block, left) in left.iter().enumerate() {
                    for word in and(left, sample.at_least(block, slot, rank)) {
                        count += word.count_ones();
                    }
                }
                best = best.min((count, at));
            }
            tests.swap(picked, best.1);
            let (slot, rank) = tests[picked];
            for (block, left) in left.iter_mut().enumerate() {
                *left = and(left, sample.at_least(block, slot, rank));
            }
            picked += 1;
        }
        tests.truncate(picked);
        tests.reverse();
    }
    let mut kept = Vec::new();
    each_test_alone(sample, &tests, others, |slot, rank, let_in| {
        let needed = !let_in.iter().all(is_empty);
        kept.extend(needed.then_some((slot, rank)));
        if needed { rank } else { 0 }
    });
    kept
}

/// Moves each bound from the last row that it takes in towards the first that it keeps out.
fn loosen(
    sample: &Sample,
    tests: Vec<(usize, u8)>,
    others: &[Mask],
    random: &mut Random,
) -> Vec<(u16, u8)> {
    let mut bounds = Vec::new();
    let share = tune("loosen", 0.5);
    each_test_alone(sample, &tests, others, |slot, rank, let_in| {
        let admits = |rank| {
            let_in
                .iter()
                .enumerate()
                .any(|(block, rows)| !is_empty(&and(rows, sample.at_least(block, slot, rank))))
        };
        let nearest = (0..rank).rev().find(|&rank| admits(rank)).unwrap_or(0);
        let (inside, outside) = (sample.value(slot, rank), sample.value(slot, nearest));
        let share = if share < 0.0 {
            random.between(0.0, 1.0)
        } else {
            share
        };
        let room = if inside == MISSING {
            0
        } else {
            inside - outside - 1
        };
        let bound = inside - (f32::from(room) * share).round() as u8;
        bounds.push((slot as u16, bound));
        (nearest + 1..rank)
            .find(|&rank| sample.value(slot, rank) >= bound)
            .unwrap_or(rank)
    });
    bounds.sort_unstable();
    bounds
}

/// Shows `revise` each test in turn, with the `others` that only it keeps out. `revise`
/// returns the test's new rank, which the later tests are judged with.
#[inline(always)]
fn each_test_alone(
    sample: &Sample,
    tests: &[(usize, u8)],
    others: &[Mask],
    mut revise: impl FnMut(usize, u8, &[Mask]) -> u8,
) {
    let blocks = others.len();
    // For each test, the rows that pass all later ones.
    let mut later = others.repeat(tests.len());
    for (test, &(slot, rank)) in tests.iter().enumerate().skip(1).rev() {
        for block in 0..blocks {
            later[(test - 1) * blocks + block] = and(
                &later[test * blocks + block],
                sample.at_least(block, slot, rank),
            );
        }
    }
    let mut earlier = others.to_vec();
    for (&(slot, rank), let_in) in tests.iter().zip(later.chunks_mut(blocks)) {
        let_in
            .iter_mut()
            .zip(&earlier)
            .for_each(|(rows, earlier)| *rows = and(rows, earlier));
        let rank = revise(slot, rank, let_in);
        for (block, rows) in earlier.iter_mut().enumerate() {
            *rows = and(rows, sample.at_least(block, slot, rank));
        }
    }
}
