//! The rule vote.

use super::dense::keep_rolled;
use super::trace::{Step, Trace};
use crate::math::kernel;
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::index::Index;
use tinyvote_format::layout::vote::{NoRule, Vote};
use tinyvote_format::proved::{Proved, broken};

/// Sets `votes` to each class's total weight, under 2^30, and returns whether any rule fired.
// `bench` finds it by its name in an Arm core's trace.
#[cfg_attr(not(kernel = "rv32"), inline(never))]
#[cfg_attr(kernel = "rv32", inline(always))]
pub(crate) fn count<T: Trace>(
    vote: &Vote<'_>,
    operands: &[u8],
    votes: &mut [u32],
    sieve: &mut [u32],
    trace: &mut T,
) -> bool {
    for votes in &mut *votes {
        *votes = 0;
        keep_rolled();
    }
    let Some(live) = operands.get(..vote.shape.operands) else {
        return broken();
    };
    // A dead sensor would pass every test.
    if live.iter().all(|&operand| operand == MISSING) {
        return false;
    }
    let fired = match vote.index.filter(|index| !index.is_empty()) {
        _ if T::LISTENS => kernel::each_fired(vote, operands, votes, |rule| {
            trace.step(Step::Fired(rule.position(vote.stored.rules)));
        }),
        _ if votes.len() < vote.shape.classes => broken(),
        Some(index) => sift(index, live, votes, sieve).proved(),
        None => kernel::tally(vote, operands, votes),
    };
    if !fired
        && vote.stored.policy.no_rule == NoRule::Nearest
        && let Some((class, position)) = kernel::nearest(vote, operands).or_else(broken)
        && let Some(votes) = votes.get_mut(class).or_else(broken)
    {
        *votes = 1;
        trace.step(Step::Nearest(position));
    }
    fired
}

/// As the kernel's `tally`, by way of the rules' index.
#[inline(always)]
fn sift(index: Index<'_>, operands: &[u8], votes: &mut [u32], sieve: &mut [u32]) -> Option<bool> {
    let sieve = sieve.first_chunk_mut()?;
    for block in index {
        kernel::sift(&block, operands, sieve, votes);
    }
    // No rule of an index has a weight of zero.
    Some(votes.iter().any(|&votes| votes != 0))
}
