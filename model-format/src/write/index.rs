//! Builds the [index](crate::layout::index) of a vote's rules.

use super::parts::seal;
use crate::layout::header::tag;
use crate::layout::index::{BLOCK_RULES, BUCKET_CODES, Block, RULE_BITS, bit};
use crate::layout::{columns::MISSING, rules::Rule};
use crate::model::Model;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// The codes of a column that is not missing.
const CODES: usize = MISSING as usize;
/// The parts that the rows are divided into.
const PARTS: u64 = 1 << 16;
/// The bytes that one strike fewer for each row is worth, from the first choice to the leanest.
const BYTES_A_STRIKE: [u64; 2] = [7, 2];
/// About the Cortex-M4 instructions of a rule without an index.
const PLAIN_RULE_COST: usize = 13;
/// Those of a rule in an index.
const INDEXED_RULE_COST: usize = 4;
/// Those of each column of an index.
const COLUMN_COST: usize = 66;

/// The file of `model` with an index of its rules, if that is faster and fits `max_bytes`.
///
/// It is made fastest for rows like those whose `operands` are given end to end, if there are any.
pub fn with_index(model: &Model<'_>, operands: &[u8], max_bytes: usize) -> Option<Vec<u8>> {
    let mut rules: Vec<Rule<'_>> = model.vote().rules().collect();
    // That a rule fired is read from the votes.
    if model.vote().index.is_some() || rules.is_empty() || rules.iter().any(|rule| rule.weight == 0)
    {
        return None;
    }
    rules.sort_by_key(|rule| rule.class);
    let size = rules.len().div_ceil(rules.len().div_ceil(BLOCK_RULES));
    let blocks = rules.chunks(size.next_multiple_of(32));
    let blocks: Vec<_> = blocks
        .map(|rules| (rules, tested(model, rules, operands)))
        .collect();
    let columns: usize = blocks.iter().map(|(_, columns)| columns.len()).sum();
    if INDEXED_RULE_COST * rules.len() + COLUMN_COST * columns >= PLAIN_RULE_COST * rules.len() {
        return None;
    }
    BYTES_A_STRIKE.into_iter().find_map(|worth| {
        let mut words = Vec::new();
        for (rules, columns) in &blocks {
            words.extend(block(rules, columns, worth)?);
        }
        Some(appended(model.bytes(), &words)).filter(|file| file.len() <= max_bytes)
    })
}

/// `file` with `words` as its last section, padded so that they lie on a word if the file does.
fn appended(file: &[u8], words: &[u32]) -> Vec<u8> {
    let with = |padding: u8| {
        let mut section = vec![0; 1 + usize::from(padding)];
        section[0] = padding;
        section.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        [file, &super::parts::record(&(tag::INDEX, section))].concat()
    };
    let mut file = (0..)
        .map(with)
        .find(|file| file.len() % 4 == 0)
        .expect("some padding fits");
    seal(&mut file);
    file
}

/// A column that rules test.
struct Tested {
    /// The operand that holds its code.
    input: usize,
    /// For each rule that tests it, the rule's number and the runs of codes that pass.
    passes: Vec<(usize, Vec<Range<usize>>)>,
    /// Whether its codes are categories, whose runs have no order to make use of.
    nominal: bool,
    /// How often each code comes, in parts of which all have about [`PARTS`].
    shares: Vec<u64>,
}

fn tested(model: &Model<'_>, rules: &[Rule<'_>], operands: &[u8]) -> Vec<Tested> {
    let (mut columns, mut owners) = (Vec::new(), Vec::new());
    for column in model.encoding() {
        let (input, categories) = (owners.len(), column.categories());
        owners.resize(input + column.operands(), (columns.len(), categories));
        columns.push(Tested {
            input,
            passes: Vec::new(),
            nominal: categories > 0,
            shares: shares(
                operands
                    .iter()
                    .skip(input)
                    .step_by(model.vote().shape.operands),
            ),
        });
    }
    for (number, rule) in rules.iter().enumerate() {
        for test in rule.tests().filter(|test| test.bound > 0) {
            let (column, categories) = owners[test.operand];
            let Tested { input, passes, .. } = &mut columns[column];
            let (place, bound) = (test.operand - *input, usize::from(test.bound));
            if passes.last().is_none_or(|(last, _)| *last != number) {
                passes.push((number, core::iter::once(0..CODES).collect()));
            }
            let (_, runs) = passes.last_mut().expect("it has just been given one");
            let allowed = match (categories, place) {
                (0, 0) => [bound..CODES, 0..0],
                (0, _) => [0..CODES - bound, 0..0],
                _ => [
                    (place + bound).saturating_sub(categories)..place,
                    place + bound..categories,
                ],
            };
            let shared = |run: &Range<usize>| {
                allowed
                    .clone()
                    .map(|other| run.start.max(other.start)..run.end.min(other.end))
            };
            *runs = runs
                .iter()
                .flat_map(shared)
                .filter(|run| !run.is_empty())
                .collect();
        }
    }
    columns.retain(|column| !column.passes.is_empty());
    columns
}

/// The share of each of `codes`. An eighth is spread evenly, for the rows that are yet to come.
fn shares<'a>(codes: impl Iterator<Item = &'a u8>) -> Vec<u64> {
    let mut counts = [0; CODES + 1];
    codes.for_each(|&code| counts[usize::from(code)] += 1);
    let all: u64 = counts.iter().sum();
    let share = |count: &u64| match (count * PARTS * 7 / 8).checked_div(all) {
        Some(share) => share + PARTS / 8 / CODES as u64,
        None => PARTS / CODES as u64,
    };
    counts.iter().map(share).collect()
}

/// One block, or `None` if it has nothing to test or a column of it is too long.
fn block(rules: &[Rule<'_>], columns: &[Tested], worth: u64) -> Option<Vec<u32>> {
    let words = rules.len().div_ceil(32);
    let mut weights: Vec<u8> = rules.iter().map(|rule| rule.weight).collect();
    weights.resize(32 * words, 0);
    let mut runs: Vec<[u32; 2]> = Vec::new();
    for (number, rule) in rules.iter().enumerate() {
        let place = ((number / 32) << 16 | rule.class) as u32;
        match runs.last_mut() {
            Some([mask, last]) if *last == place => *mask |= bit(number),
            _ => runs.push([bit(number), place]),
        }
    }
    let mut block = vec![0, words as u32, runs.len() as u32, columns.len() as u32];
    block.extend(
        weights
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word)),
    );
    block.extend(runs.as_flattened());
    for tested in columns {
        block.extend(column(tested, words, worth)?);
    }
    block.extend([0, 0]);
    block[0] = block.len() as u32 - 4;
    (!columns.is_empty()).then_some(block)
}

fn column(tested: &Tested, words: usize, worth: u64) -> Option<Vec<u32>> {
    let buckets = buckets(tested, 4 * words as u64 + 8, worth);
    let mut column = vec![0; 1 + buckets.len()];
    let mut zero_before = false;
    // Entries come by falling code, so that the first at or below a code is its own.
    for (entry, codes) in (1..).zip(buckets.iter().rev()) {
        let (mut mask, mut below, mut above) = (vec![u32::MAX; words], Vec::new(), Vec::new());
        for (rule, runs) in &tested.passes {
            let strike = |key: usize| (key << RULE_BITS | rule) as u32;
            match runs
                .iter()
                .find(|run| run.start < codes.end && codes.start < run.end)
            {
                None => mask[rule / 32] &= !bit(*rule),
                Some(run) => {
                    below
                        .extend((run.start > codes.start).then(|| strike(run.start - codes.start)));
                    above.extend(
                        (run.end < codes.end)
                            .then(|| strike(BUCKET_CODES - (run.end - codes.start))),
                    );
                }
            }
        }
        // Each list runs away from the mask by falling key, and ends in a word whose far half is zero.
        let [below, above] = [below, above].map(|mut list: Vec<u32>| {
            list.sort_unstable_by(|a, b| b.cmp(a));
            list.resize(list.len() / 2 * 2 + 2, 0);
            list
        });
        let below = below.chunks(2).rev().map(|pair| pair[0] << 16 | pair[1]);
        column.extend(below.filter(|&word| word != 0 || !zero_before));
        column[entry] = (codes.start << 24 | (4 * (column.len() - entry - 1))) as u32;
        column.extend(mask);
        column.extend(above.chunks(2).map(|pair| pair[1] << 16 | pair[0]));
        zero_before = column.last() == Some(&0);
    }
    column[0] = u32::from(u16::try_from(4 * column.len()).ok()?) << 16 | tested.input as u32;
    Some(column)
}

/// The buckets that cost least, in bytes, if each strike that a row makes is `worth` so many.
fn buckets(tested: &Tested, bucket_bytes: u64, worth: u64) -> Vec<Range<usize>> {
    // The rules that start to pass at each code, and those that stop.
    let mut changes = [[0; 2]; CODES + 1];
    for run in tested.passes.iter().flat_map(|(_, runs)| runs) {
        changes[run.start][0] += 1;
        changes[run.end][1] += 1;
    }
    // For each code, the least cost of the codes below it, and where their last bucket starts.
    let mut best = vec![(0, 0)];
    for end in 1..=CODES {
        let (mut listed, mut late, mut share, mut strikes) = (0, 0, 0, 0);
        let mut least = (u64::MAX, 0);
        for start in (end.saturating_sub(BUCKET_CODES)..end).rev() {
            share += tested.shares[start];
            strikes += late * tested.shares[start];
            let cost = best[start].0 + PARTS * (bucket_bytes + 2 * listed) + worth * strikes;
            least = least.min((cost, start));
            let [starts, stops] = changes[start];
            if tested.nominal && starts + stops > 0 {
                break;
            }
            (listed, late) = (listed + starts + stops, late + starts);
            strikes += stops * share;
        }
        best.push(least);
    }
    let bucket = |end: usize| (end > 0).then(|| best[end].1..end);
    let mut buckets: Vec<_> =
        core::iter::successors(bucket(CODES), |codes| bucket(codes.start)).collect();
    buckets.reverse();
    buckets
}

/// How many rules a row with these `operands` strikes out in `block`, which is most of its cost.
pub fn strikes(block: &Block<'_>, operands: &[u8]) -> usize {
    let (mut rest, mut count) = (block.columns, 0);
    for _ in 0..block.count {
        let column;
        (column, rest) = rest.split_at(rest[0] as usize >> 18);
        let code = u32::from(operands[column[0] as usize & 0xFFFF]);
        let Some(entry) = (1..column.len()).find(|&at| column[at] >> 24 <= code) else {
            continue;
        };
        let (below, mask) = column.split_at(entry + 1 + (column[entry] as usize & 0xFFFF) / 4);
        let place = (code - (column[entry] >> 24)) % BUCKET_CODES as u32;
        let keys = |pair: u32| [pair & 0xFFFF, pair >> 16].map(|strike| strike >> RULE_BITS);
        let below = below
            .iter()
            .rev()
            .flat_map(|pair| keys(pair.rotate_left(16)));
        let above = mask[block.weights.len()..]
            .iter()
            .flat_map(|&pair| keys(pair));
        count += below.take_while(|&key| key > place).count();
        count += (above.take_while(|&key| key + place >= BUCKET_CODES as u32)).count();
    }
    count
}
