//! Checks that an [index](super::index) says what its rules say, in one pass over each.
//!
//! Both amount to a list of facts: this rule votes for that class, and fails on those codes of
//! that column. They cut the codes into different runs, and a device has no memory to sort them in,
//! so each side sums a hash of its facts. A run from `a` to `b` adds `hash(b) - hash(a)`, which
//! makes the sum the same wherever the runs are cut. The hash is a bijection, so one wrong bound,
//! bit or class always shows. Like the file's CRC, it finds damage and not forgery.

use super::columns::{Columns, MISSING};
use super::index::{BUCKET_CODES, Block, Index, RULE_BITS, bit};
use super::rules::{Rule, Test};
use super::vote::Vote;
use core::ops::Range;

/// The codes of a numeric column that is not missing.
const CODES: usize = MISSING as usize;
/// Stands where a fact has its operand, if it is about a class. No model has so many operands.
const CLASS: usize = 1 << 14;

/// Whether `index`, which is sound, fires the rules of `vote` and no others on every row.
#[inline(never)]
pub fn agrees(index: Index<'_>, vote: &Vote<'_>, columns: Columns<'_>) -> bool {
    let mut ledger = Ledger {
        columns,
        plain: 2 * columns.take_while(|it| it.categories() == 0).count(),
        sum: 0,
    };
    // An index numbers the rules by class, and then as they are stored.
    let (mut class, mut rules) = (0, vote.rules());
    let mut next_rule = || loop {
        match rules.next() {
            Some(rule) if rule.class == class => return Some(rule),
            Some(_) => {}
            None if class + 1 < vote.shape.classes => (class, rules) = (class + 1, vote.rules()),
            None => return None,
        }
    };
    for block in index {
        let weights: &[u8] = bytemuck::cast_slice(block.weights.as_flattened());
        for (number, &weight) in weights.iter().enumerate() {
            let Some(rule) = next_rule() else { break };
            if weight != rule.weight || weight == 0 {
                return false;
            }
            ledger.add_rule(number, &rule);
        }
        // Negated, so that the block's own facts bring it back to zero.
        ledger.sum = ledger.sum.wrapping_neg();
        if ledger.add_block(&block).is_none() || ledger.sum != 0 {
            return false;
        }
    }
    index.is_empty() || next_rule().is_none()
}

/// A column, as rules see it.
struct Tested {
    /// Its first operand, which holds its code.
    first: usize,
    /// Its categories, or 0 if it is numeric.
    categories: usize,
}

impl Tested {
    fn codes(&self) -> usize {
        match self.categories {
            0 => CODES,
            categories => categories,
        }
    }

    /// The first of the `bound` codes that fail `test`, if it reads this column. Those of a
    /// nominal column wrap around.
    fn first_to_fail(&self, test: Test) -> Option<usize> {
        match (test.operand.wrapping_sub(self.first), self.categories) {
            (0, _) => Some(0),
            (1, 0) => Some(CODES - usize::from(test.bound)),
            (place, categories) => (place < categories).then_some(place),
        }
    }
}

/// A bucket of a column: its masks, and all the words on either side, where its strikes are.
struct Bucket<'a> {
    codes: Range<usize>,
    below: &'a [u32],
    masks: &'a [u32],
    above: &'a [u32],
}

/// The sum of some facts.
struct Ledger<'a> {
    columns: Columns<'a>,
    /// The operands before the first nominal column, whose columns need no search.
    plain: usize,
    sum: u64,
}

impl Ledger<'_> {
    /// Adds one fact for each rule in `mask`, which is that `word` of a block's masks.
    #[inline(never)]
    fn add(&mut self, word: usize, mask: u32, operand: usize, codes: Range<usize>) {
        // The finaliser of MurmurHash3. A code or a class has 11 bits, and a word 4.
        let hash = |code: usize| {
            let key = (operand << 15 | word << 11 | code) as u32;
            let key = (key ^ key >> 16).wrapping_mul(0x85EB_CA6B);
            let key = (key ^ key >> 13).wrapping_mul(0xC2B2_AE35);
            i64::from(key ^ key >> 16)
        };
        let run = (hash(codes.end) - hash(codes.start)) as u64;
        self.sum = self.sum.wrapping_add(run.wrapping_mul(mask.into()));
    }

    #[inline(never)]
    fn column_of(&self, operand: usize) -> Tested {
        let (mut first, mut categories) = (operand & !1, 0);
        if operand >= self.plain {
            first = 0;
            for column in self.columns {
                categories = column.categories();
                if operand < first + column.operands() {
                    break;
                }
                first += column.operands();
            }
        }
        Tested { first, categories }
    }

    /// Tests of one column may overlap, so the first of them sweeps the codes for all.
    fn add_rule(&mut self, number: usize, rule: &Rule<'_>) {
        let (word, mask) = (number / 32, bit(number));
        self.add(word, mask, CLASS, 0..rule.class + 1);
        'tests: for (place, test) in rule.tests().enumerate() {
            let column = self.column_of(test.operand);
            let (codes, mut code) = (column.codes(), 0);
            while code < codes {
                let (mut fails_until, mut passes_until) = (code, codes);
                for (other, test) in rule.tests().enumerate() {
                    let Some(start) = column.first_to_fail(test) else {
                        continue;
                    };
                    if other < place {
                        continue 'tests;
                    }
                    let mut end = start + usize::from(test.bound);
                    if start > code {
                        passes_until = passes_until.min(start);
                        end = end.saturating_sub(codes);
                    }
                    fails_until = fails_until.max(end.min(codes));
                }
                if fails_until > code {
                    self.add(word, mask, column.first, code..fails_until);
                    code = fails_until;
                } else {
                    code = passes_until;
                }
            }
        }
    }

    /// Fails if the block is not in the order on which the kernels rely.
    fn add_block(&mut self, block: &Block<'_>) -> Option<()> {
        for &[mask, place] in block.runs {
            let class = place as usize & 0xFFFF;
            self.add(place as usize >> 16, mask, CLASS, 0..class + 1);
        }
        let mut rest = block.columns;
        for _ in 0..block.count {
            let (header, words) = (*rest.first()? as usize, rest);
            rest = rest.get(header >> 18..)?;
            let column = self.column_of(header & 0xFFFF);
            (column.first == header & 0xFFFF).then_some(())?;
            let (mut end, mut after) = (CODES, 1);
            while end > 0 {
                let entry = *words.get(after)? as usize;
                after += 1;
                let start = entry >> 24;
                (1..=BUCKET_CODES)
                    .contains(&end.wrapping_sub(start))
                    .then_some(())?;
                let (below, rest) = words.split_at_checked(after + (entry & 0xFFFF) / 4)?;
                let (masks, above) = rest.split_at_checked(block.weights.len())?;
                let bucket = Bucket {
                    codes: start..end,
                    below,
                    masks,
                    above,
                };
                self.add_bucket(&column, bucket)?;
                end = start;
            }
        }
        Some(())
    }

    fn add_bucket(&mut self, column: &Tested, bucket: Bucket<'_>) -> Option<()> {
        let Bucket {
            codes: Range { start, end },
            below,
            masks,
            above,
        } = bucket;
        let known = |code: usize| code.min(end).min(column.codes());
        for (word, mask) in masks.iter().enumerate() {
            self.add(word, !mask, column.first, known(start)..known(end));
        }
        for is_above in [false, true] {
            let (mut last, mut half) = (BUCKET_CODES, 0);
            // Strikes are read in pairs, the nearer to the mask first, until the farther is zero.
            while last > 0 || half % 2 == 1 {
                let pair = match is_above {
                    true => *above.get(half / 2)?,
                    false => below
                        .get(below.len().wrapping_sub(half / 2 + 1))?
                        .rotate_left(16),
                };
                let strike = (pair >> (half % 2 * 16)) as usize & 0xFFFF;
                let (key, rule) = (strike >> RULE_BITS, strike % (1 << RULE_BITS));
                (key <= last).then_some(())?;
                let (from, to) = match is_above {
                    true => (start + BUCKET_CODES - key, end),
                    false => (start, start + key),
                };
                self.add(rule / 32, bit(rule), column.first, known(from)..known(to));
                (last, half) = (key, half + 1);
            }
        }
        Some(())
    }
}
