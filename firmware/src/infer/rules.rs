//! The rule vote.

use super::trace::{Step, Trace};
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::rules::{Rule, Test, group};
use tinyvote_format::layout::vote::{NoRule, Vote};
use tinyvote_format::proved::{Proved, broken};

/// What failing a test adds to a rule's distance, beside the amount by which it fails.
const FAILED_TEST: u32 = 16;

/// Sets `votes` to each class's total weight, under 2^30, and returns whether any rule fired.
#[inline]
pub(crate) fn count<T: Trace>(
    vote: &Vote<'_>,
    slots: &[u8],
    votes: &mut [u32],
    trace: &mut T,
) -> bool {
    votes.iter_mut().for_each(|votes| *votes = 0);
    // A dead sensor would pass every test.
    if slots
        .iter()
        .take(vote.shape.slots)
        .all(|&slot| slot == MISSING)
    {
        return false;
    }
    let bytes = vote.stored.rules;
    let fired = tally(vote, slots, votes, trace);
    if !fired
        && vote.stored.policy.no_rule == NoRule::Nearest
        && let Some(rule) = nearest(vote, slots).or_else(broken)
        && let Some(votes) = votes.get_mut(rule.class).or_else(broken)
    {
        *votes = 1;
        trace.step(Step::Nearest(rule.position(bytes)));
    }
    fired
}

/// Adds the weight of each rule that fires to its class, and returns whether any did.
#[inline(always)]
fn tally<T: Trace>(vote: &Vote<'_>, slots: &[u8], votes: &mut [u32], trace: &mut T) -> bool {
    let tuned = cfg!(kernel = "dsp") && !T::LISTENS;
    #[cfg(kernel = "dsp")]
    if tuned && let Some(fired) = crate::math::kernel::tally(vote, slots, votes) {
        return fired;
    }
    let (bytes, wide) = (vote.stored.rules, vote.shape.is_wide());
    let mut fired = false;
    let mut cast = |rule: Rule<'_>| {
        if let Some(votes) = votes.get_mut(rule.class) {
            *votes += u32::from(rule.weight);
        } else {
            broken()
        }
        fired = true;
        trace.step(Step::Fired(rule.position(bytes)));
    };
    match slots.first_chunk::<256>() {
        Some(slots) if !tuned && !wide => each_fired::<false>(bytes, slots, &mut cast),
        _ if wide => each_fired::<true>(bytes, slots, &mut cast),
        _ => broken(),
    }
    fired
}

#[inline(always)]
fn value(slots: &[u8], slot: usize) -> u8 {
    slots.get(slot).copied().proved()
}

#[inline(always)]
fn each_fired<const WIDE: bool>(mut groups: &[u8], slots: &[u8], cast: &mut impl FnMut(Rule<'_>)) {
    while let Some((slot, mut rules, rest)) = group(groups, WIDE) {
        let shared = value(slots, slot);
        while let Some((rule, rest)) = Rule::split(rules, slot, WIDE)
            && shared >= rule.first.bound
        {
            if rule
                .others()
                .all(|test| value(slots, test.slot) >= test.bound)
            {
                cast(rule);
            }
            rules = rest;
        }
        groups = rest;
    }
}

/// The rule that fails by least; of equals, the first.
#[inline(never)]
fn nearest<'a>(vote: &Vote<'a>, slots: &[u8]) -> Option<Rule<'a>> {
    let shortfall = |test: Test| match test.bound.saturating_sub(value(slots, test.slot)) {
        0 => 0,
        short => FAILED_TEST + u32::from(short),
    };
    let wide = vote.shape.is_wide();
    let (mut groups, mut best, mut least) = (vote.stored.rules, None, u32::MAX);
    while let Some((slot, mut rules, rest)) = group(groups, wide) {
        // First bounds rise within a group, so once one is too far, so are the rest.
        while let Some((rule, rest)) = Rule::split(rules, slot, wide)
            && let mut distance = shortfall(rule.first)
            && distance < least
        {
            if rule.others().all(|test| {
                distance += shortfall(test);
                distance < least
            }) {
                (best, least) = (Some(rule), distance);
            }
            rules = rest;
        }
        groups = rest;
    }
    best
}
