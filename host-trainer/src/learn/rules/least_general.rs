//! Torre's correct least general generalisation, the weak learner of GloBoost and AdaBoostMG.
//!
//! Start from a seed row, and widen the rule to take in each other row of its class unless it
//! would then cover a row of another class. In operands, widening is an element-wise minimum: that
//! stretches an interval, adds a category to a set, and leaves a condition alone where the
//! value is missing.

use super::row_set::ones;
use super::rule::Rule;
use super::sample::{BLOCK, EMPTY, Mask, Sample, and, is_empty};
use crate::learn::random::Random;
use multiversion::multiversion;

/// Grows and prunes a rule for `sample.classes[class]`. `order` is rows of that class, seed first.
pub fn learn(sample: &Sample, class: usize, order: &[usize], random: &mut Random) -> Rule {
    let (label, rows) = sample.classes[class].clone();
    let mut others = sample.outside(rows);
    let ranks = generalise(sample, order, &mut others);
    let kept = prune(sample, &ranks, &others, random);
    Rule {
        class: label,
        bounds: kept
            .into_iter()
            .map(|operand| (operand as u16, sample.value(operand, ranks[operand])))
            .collect(),
    }
}

/// The least rank in each operand of the correct generalisation of `order`.
///
/// Removes from `others` the contradictory rows, which the seed alone covers.
#[multiversion(targets("x86_64+avx2"))]
fn generalise(sample: &Sample, order: &[usize], others: &mut [Mask]) -> Vec<u8> {
    let mut rule = sample.row(order[0]).to_vec();
    let mut active: Vec<usize> = (0..sample.width)
        .filter(|&operand| rule[operand] > 0)
        .collect();
    for (block, others) in others.iter_mut().enumerate() {
        let contradictory = covered(sample, block, *others, &active, &rule);
        *others = std::array::from_fn(|word| others[word] & !contradictory[word]);
    }
    // An operand cannot go under its floor: that alone would let in a row of another class.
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
                    && let Some(operand) = failed().position(|failed| failed)
                {
                    floors[operand] = intruder[operand] + 1;
                }
                correct = false;
                break;
            }
        }
        if correct {
            std::mem::swap(&mut rule, &mut widened);
            active.retain(|&operand| rule[operand] > 0);
        }
    }
    rule
}

/// Those of `rows`, in `block`, that reach `ranks` in each of `operands`.
#[inline(always)]
fn covered(
    sample: &Sample,
    block: usize,
    mut rows: Mask,
    operands: &[usize],
    ranks: &[u8],
) -> Mask {
    for operands in operands.chunks(8) {
        if is_empty(&rows) {
            return EMPTY;
        }
        for &operand in operands {
            rows = and(&rows, sample.at_least(block, operand, ranks[operand]));
        }
    }
    rows
}

/// The operands whose conditions the rule needs in order to stay correct.
///
/// Takes next the condition that keeps out most of the remaining `others`, which makes short
/// rules, and then drops any that later ones have made needless.
#[multiversion(targets("x86_64+avx2+popcnt"))]
fn prune(sample: &Sample, ranks: &[u8], others: &[Mask], random: &mut Random) -> Vec<usize> {
    let mut candidates: Vec<usize> = (0..ranks.len())
        .filter(|&operand| ranks[operand] > 0)
        .collect();
    random.shuffle(&mut candidates);
    let mut left: Vec<(usize, Mask)> = others.iter().copied().enumerate().collect();
    let mut kept = Vec::new();
    loop {
        left.retain(|(_, rows)| !is_empty(rows));
        let mut best = None;
        for (place, &operand) in candidates.iter().enumerate().filter(|_| !left.is_empty()) {
            let mut passing = 0;
            for (block, rows) in &left {
                passing += and(rows, sample.at_least(*block, operand, ranks[operand]))
                    .iter()
                    .map(|word| word.count_ones())
                    .sum::<u32>();
            }
            if best.is_none_or(|(fewest, _)| passing < fewest) {
                best = Some((passing, place));
            }
        }
        let Some((_, place)) = best else { break };
        let operand = candidates.swap_remove(place);
        for (block, rows) in &mut left {
            *rows = and(rows, sample.at_least(*block, operand, ranks[operand]));
        }
        kept.push(operand);
    }
    for place in (0..kept.len()).rev() {
        let operand = kept.remove(place);
        let mut blocks = others.iter().enumerate();
        if blocks.any(|(block, &rows)| !is_empty(&covered(sample, block, rows, &kept, ranks))) {
            kept.insert(place, operand);
        }
    }
    kept.sort_unstable();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::rules::rule::Rows;
    use tinyvote_format::layout::columns::MISSING;

    /// The operands of an age, and of two nominal columns with two categories each.
    fn person(age: u8, smoker: bool, woman: bool) -> [u8; 6] {
        [
            age,
            254 - age,
            smoker.into(),
            (!smoker).into(),
            woman.into(),
            (!woman).into(),
        ]
    }

    #[test]
    fn the_slides_example_comes_out_before_pruning() {
        let people = [
            person(25, false, false),
            person(35, false, true),
            person(30, true, false),
            person(40, false, true),
            person(70, false, false),
            person(55, true, true),
        ];
        let rows = Rows {
            operands: people.as_flattened(),
            width: 6,
            labels: &[0, 0, 0, 0, 0, 1],
        };
        let sample = Sample::new(rows, (0..6).collect());
        let grown = |order: &[usize]| -> Vec<u8> {
            let ranks = generalise(&sample, order, &mut sample.outside(0..5));
            ranks
                .iter()
                .enumerate()
                .map(|(operand, &rank)| sample.value(operand, rank))
                .collect()
        };
        // Aged 25 to 35, not a smoker, of either sex; then smokers too; then up to 40.
        assert_eq!(grown(&[0, 1]), [25, 254 - 35, 0, 1, 0, 0]);
        assert_eq!(grown(&[0, 1, 2]), [25, 254 - 35, 0, 0, 0, 0]);
        assert_eq!(grown(&[0, 1, 2, 3]), [25, 254 - 40, 0, 0, 0, 0]);
        // Taking in the man of 70 would cover the other class's woman of 55.
        assert_eq!(grown(&[0, 1, 2, 3, 4]), grown(&[0, 1, 2, 3]));
        let pruned = learn(&sample, 0, &[0, 1, 2, 3, 4], &mut Random::new(1, "test", 0));
        assert_eq!(pruned.bounds, [(1, 254 - 40)]);
    }

    #[test]
    fn rules_are_correct_minimal_and_what_the_plain_algorithm_grows() {
        let passes =
            |row: &[u8], bounds: &[u8]| row.iter().zip(bounds).all(|(value, bound)| value >= bound);
        let mut contradictions = 0;
        for seed in 0..60 {
            let random = &mut Random::new(seed, "test", 0);
            let (count, width, levels) = (
                2 + random.below(700),
                2 * (1 + random.below(6)),
                2 + random.below(20),
            );
            let mut cell = |_| {
                if random.below(15) == 0 {
                    [MISSING; 2]
                } else {
                    [random.below(levels) as u8; 2]
                }
            };
            let cells = (0..count * width / 2).map(&mut cell);
            let operands: Vec<u8> = cells
                .flat_map(|[a, b]| [a, if b == MISSING { b } else { 254 - b }])
                .collect();
            let label = |row: usize| {
                if row < 2 {
                    row as u16
                } else {
                    u16::from(operands[row * width] % 5 < 2) + u16::from(random.below(20) == 0)
                }
            };
            let labels: Vec<u16> = (0..count).map(label).collect();
            let rows = Rows {
                operands: &operands,
                width,
                labels: &labels,
            };
            let sample = Sample::new(rows, (0..count).collect());
            for (class, (label, members)) in sample.classes.iter().enumerate() {
                let mut order = Vec::from_iter(members.clone());
                random.shuffle(&mut order);
                let mut plain = rows.row(sample.origins[order[0]]).to_vec();
                let others = (0..count)
                    .filter(|&row| labels[row] != *label)
                    .map(|row| rows.row(row));
                let (contradictory, others): (Vec<&[u8]>, Vec<&[u8]>) =
                    others.partition(|row| passes(row, &plain));
                contradictions += contradictory.len();
                let correct = |bounds: &[u8]| !others.iter().any(|row| passes(row, bounds));
                for &row in &order {
                    let wider: Vec<u8> = plain
                        .iter()
                        .zip(rows.row(sample.origins[row]))
                        .map(|(&a, &b)| a.min(b))
                        .collect();
                    if correct(&wider) {
                        plain = wider;
                    }
                }
                let mut bounds = vec![0; width];
                let rule = learn(&sample, class, &order, random);
                rule.tests()
                    .for_each(|test| bounds[test.operand] = test.bound);
                assert!(
                    correct(&bounds),
                    "seed {seed}: the rule covers another class"
                );
                for test in rule.tests() {
                    assert_eq!(test.bound, plain[test.operand], "seed {seed}");
                    bounds[test.operand] = 0;
                    assert!(!correct(&bounds), "seed {seed}: a needless condition");
                    bounds[test.operand] = test.bound;
                }
            }
        }
        assert!(contradictions > 0);
    }
}
