//! The cycles of rules. They depend on the row, so rows are made up: each lies inside some rule,
//! as the rows that were learnt from do.

use super::cpu::Cycles;
use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use tinyvote_firmware::trainer;
use tinyvote_format::layout::columns::{Columns, MISSING};
use tinyvote_format::layout::index::Block;
use tinyvote_format::layout::rules::{Rule, Test};
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::write::strikes;

const ROWS: usize = 32;
/// The codes that are drawn for a column before one that fails the rule is kept.
const TRIES: usize = 64;

const CALL: Cycles = Cycles(330.0, 190.0);
/// Tested one by one: a group of rules, a rule, a further test, and a vote.
const GROUP: Cycles = Cycles(24.0, 19.0);
const RULE: Cycles = Cycles(19.0, 16.0);
const TEST: Cycles = Cycles(11.5, 9.0);
const VOTE: Cycles = Cycles(8.0, 6.0);
/// By an index: a block, each word and run of its rules, a column, eight words or one of its mask,
/// a strike, and a rule that fires.
const BLOCK: Cycles = Cycles(200.0, 240.0);
const WORD: Cycles = Cycles(40.0, 20.0);
const RUN: Cycles = Cycles(25.0, 36.0);
const COLUMN: Cycles = Cycles(65.0, 50.0);
const MASK: [Cycles; 2] = [Cycles(0.0, 23.0), Cycles(6.5, 0.0)];
const STRIKE: Cycles = Cycles(8.5, 5.5);
const FIRED: Cycles = Cycles(17.0, 0.0);

/// The rules of `vote`, whose operands these `columns` make.
pub fn vote(vote: &Vote<'_>, columns: Columns<'_>) -> Cycles {
    let rules = Vec::from_iter(vote.rules());
    if rules.is_empty() {
        return Cycles::default();
    }
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let rows = (0..ROWS).map(|at| row_inside(&rules[at * rules.len() / ROWS], columns, random));
    let index = vote.index.filter(|index| !index.is_empty());
    let each = |operands: Vec<u8>| {
        let passes = |test: Test| {
            operands
                .get(test.operand)
                .is_some_and(|&it| it >= test.bound)
        };
        match index {
            Some(index) => {
                let fired = rules.iter().filter(|rule| rule.tests().all(passes));
                let blocks = index.map(|block| walk(block) + STRIKE * strikes(&block, &operands));
                FIRED * fired.count() + blocks.sum()
            }
            None => one_by_one(&rules, passes),
        }
    };
    CALL + rows.map(each).sum::<Cycles>() * (1.0 / ROWS as f64)
}

/// The operands of a row on which `rule` fires.
fn row_inside(rule: &Rule<'_>, columns: Columns<'_>, random: &mut impl Rng) -> Vec<u8> {
    let mut operands = Vec::new();
    for column in columns {
        let own = operands.len()..operands.len() + column.operands();
        operands.resize(own.end, 0);
        let tests = Vec::from_iter(rule.tests().filter(|test| own.contains(&test.operand)));
        let codes = match column.categories() {
            0 => MISSING.into(),
            categories => categories as u32,
        };
        for _ in 0..TRIES {
            let code = (random.next_u32() % codes) as u8;
            trainer::operands(&column, code, &mut operands[own.clone()]);
            if tests
                .iter()
                .all(|test| operands[test.operand] >= test.bound)
            {
                break;
            }
        }
    }
    operands
}

fn one_by_one(rules: &[Rule<'_>], passes: impl Fn(Test) -> bool) -> Cycles {
    let rule = |rule: &Rule<'_>| match rule.others().position(|test| !passes(test)) {
        Some(failed) => RULE + TEST * (failed + 1),
        None => RULE + TEST * rule.others().count() + VOTE,
    };
    let groups = rules.chunk_by(|a, b| a.first.operand == b.first.operand);
    let group = |group: &[Rule<'_>]| {
        let tried = group.iter().take_while(|rule| passes(rule.first));
        GROUP + tried.map(rule).sum()
    };
    groups.map(group).sum()
}

/// What every row takes of `block`.
fn walk(block: Block<'_>) -> Cycles {
    let words = block.weights.len();
    let column = COLUMN + MASK[0] * words.div_ceil(8) + MASK[1] * words;
    BLOCK + WORD * words + RUN * block.runs.len() + column * block.count as usize
}
