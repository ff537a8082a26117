//! The way into the Arm kernels of the rule vote.
#![allow(unsafe_code)]

use super::shapes::Sieve;
use tinyvote_format::layout::index::{Block, Run};
use tinyvote_format::layout::rules::Rule;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::proved::broken;

/// A kernel over the groups from `at` to `end`, which returns whether any rule fired.
pub type Tally = unsafe extern "C" fn(
    at: *const u8,
    end: *const u8,
    operands: *const u8,
    votes: *mut u32,
) -> bool;

/// A kernel over the same groups, which returns where the nearest rule starts.
pub type Nearest =
    unsafe extern "C" fn(at: *const u8, end: *const u8, operands: *const u8) -> *const u8;

/// As the portable `tally`, by the kernel for narrow indices or that for wide ones.
#[inline(always)]
pub fn tally(kernels: [Tally; 2], vote: &Vote<'_>, operands: &[u8], votes: &mut [u32]) -> bool {
    let (rules, shape) = (vote.stored.rules.as_ptr_range(), vote.shape);
    if rules.is_empty() || votes.len() < shape.classes || operands.len() < shape.operands {
        return broken();
    }
    let kernel = if shape.is_wide() {
        kernels[1]
    } else {
        kernels[0]
    };
    // SAFETY: every `Vote` in this crate is as `Vote::check` left it: whole groups of at least
    // one whole rule, whose classes and operands are within its shape.
    unsafe {
        kernel(
            rules.start,
            rules.end,
            operands.as_ptr(),
            votes.as_mut_ptr(),
        )
    }
}

/// As the portable `nearest`, by one of two kernels likewise.
#[inline(always)]
pub fn nearest(kernels: [Nearest; 2], vote: &Vote<'_>, operands: &[u8]) -> Option<(usize, usize)> {
    let (bytes, wide) = (vote.stored.rules, vote.shape.is_wide());
    (!bytes.is_empty() && operands.len() >= vote.shape.operands).then_some(())?;
    let (rules, kernel) = (
        bytes.as_ptr_range(),
        if wide { kernels[1] } else { kernels[0] },
    );
    // SAFETY: as in `tally`.
    let start = unsafe { kernel(rules.start, rules.end, operands.as_ptr()) };
    let (rule, _) = Rule::split(bytes.get(start.addr() - rules.start.addr()..)?, 0, wide)?;
    Some((rule.class, rule.position(bytes)))
}

/// A kernel that fills `sieve` from `words` words of rules, and applies `count` columns to it.
pub type Narrow = unsafe extern "C" fn(
    columns: *const u32,
    operands: *const u8,
    sieve: *mut Sieve,
    weights: *const [u32; 8],
    words: usize,
    count: u32,
);

/// A kernel that adds up what is left in `sieve`.
pub type Runs =
    unsafe extern "C" fn(runs: *const Run, end: *const Run, sieve: *const Sieve, votes: *mut u32);

/// As the portable `sift`, by two kernels.
///
/// `operands` and `votes` must be as long as those that the block was checked for.
#[inline(always)]
pub fn sift(
    columns: Narrow,
    runs: Runs,
    block: &Block<'_>,
    operands: &[u8],
    sieve: &mut Sieve,
    votes: &mut [u32],
) {
    let (weights, all) = (block.weights, block.runs.as_ptr_range());
    // SAFETY: every `Block` in this crate has passed its check, which keeps the walk within it,
    // `operands` and `votes`. It has from 1 to 16 words, a column and a run, and a strike's nine bits
    // cannot index past the sieve's weights.
    unsafe {
        columns(
            block.columns.as_ptr(),
            operands.as_ptr(),
            sieve,
            weights.as_ptr(),
            weights.len(),
            block.count,
        );
        runs(all.start, all.end, sieve, votes.as_mut_ptr());
    }
}
