//! The tests of rules, one by one.

use tinyvote_format::layout::rules::{FAILED_TEST, Rule, Test, group};
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::proved::{Proved, broken};

/// Adds the weight of each rule that fires to its class, and returns whether any did.
// Apart, so that its loop has the registers to itself.
#[inline(never)]
pub fn tally(vote: &Vote<'_>, operands: &[u8], votes: &mut [u32]) -> bool {
    each_fired(vote, operands, votes, |_| {})
}

/// As [`tally`], showing `fired` each of those rules.
#[inline(always)]
pub fn each_fired(
    vote: &Vote<'_>,
    operands: &[u8],
    votes: &mut [u32],
    mut fired: impl FnMut(&Rule<'_>),
) -> bool {
    let mut any = false;
    let cast = |rule: Rule<'_>| {
        match votes.get_mut(rule.class) {
            Some(votes) => *votes += u32::from(rule.weight),
            None => broken(),
        }
        any = true;
        fired(&rule);
    };
    match operands.first_chunk::<256>() {
        _ if vote.shape.is_wide() => walk::<true>(vote.stored.rules, operands, cast),
        Some(operands) => walk::<false>(vote.stored.rules, operands, cast),
        None => broken(),
    }
    any
}

#[inline(always)]
fn walk<const WIDE: bool>(mut groups: &[u8], operands: &[u8], mut cast: impl FnMut(Rule<'_>)) {
    let value = |operand: usize| operands.get(operand).copied().proved();
    while let Some((operand, mut rules, rest)) = group(groups, WIDE) {
        let shared = value(operand);
        while let Some((rule, rest)) = Rule::split(rules, operand, WIDE)
            && shared >= rule.first.bound
        {
            if rule.others().all(|test| value(test.operand) >= test.bound) {
                cast(rule);
            }
            rules = rest;
        }
        groups = rest;
    }
}

/// The rule that fails by least, of equals the first: its class and its position.
#[inline(never)]
pub fn nearest(vote: &Vote<'_>, operands: &[u8]) -> Option<(usize, usize)> {
    let value = |operand: usize| operands.get(operand).copied().proved();
    let shortfall = |test: Test| match test.bound.saturating_sub(value(test.operand)) {
        0 => 0,
        short => FAILED_TEST + u32::from(short),
    };
    let wide = vote.shape.is_wide();
    let (mut groups, mut best, mut least) = (vote.stored.rules, None, u32::MAX);
    while let Some((operand, mut rules, rest)) = group(groups, wide) {
        // First bounds rise within a group, so once one is too far, so are the rest.
        while let Some((rule, rest)) = Rule::split(rules, operand, wide)
            && let mut distance = shortfall(rule.first)
            && distance < least
        {
            if rule.others().all(|test| {
                distance += shortfall(test);
                distance < least
            }) {
                best = Some((rule.class, rule.position(vote.stored.rules)));
                least = distance;
            }
            rules = rest;
        }
        groups = rest;
    }
    best
}
