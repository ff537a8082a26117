//! The rule vote for the Cortex-M4, M7 and M33.
//!
//! Loading has proved the rules' lengths and indices, so this loop checks none: a rule takes
//! eight instructions and a test seven. It reads a rule's four leading bytes as one word.
#![allow(unsafe_code)]

use core::arch::naked_asm;
use tinyvote_format::layout::vote::Vote;
use tinyvote_format::proved::broken;

/// Returns the class of the last rule that fired, or -1.
#[unsafe(naked)]
unsafe extern "C" fn groups(
    at: *const u8,
    end: *const u8,
    slots: *const u8,
    votes: *mut u32,
) -> i32 {
    naked_asm!(
        "push {{r4-r9, lr}}",
        "mov r8, #-1",
        "mov r9, #0",
        // A group: r4 is its slot's value in the top byte, and r5 its end.
        "2: ldrh r5, [r0, #1]",
        "ldrb r4, [r0], #3",
        "add r5, r0",
        "ldrb r4, [r2, r4]",
        "lsls r4, #24",
        // A rule: r0 moves to its end, and r7 counts its tests up to zero.
        "3: ldr lr, [r0], #4",
        "cmp r4, lr, lsl #24",
        "blo 7f",
        "subs r7, r9, lr, lsr #24",
        "beq 5f",
        "sub r0, r0, r7, lsl #1",
        "4: ldrh r12, [r0, r7, lsl #1]",
        "uxtb r6, r12",
        "ldrb r6, [r2, r6]",
        "cmp r6, r12, lsr #8",
        "blo 6f",
        "adds r7, #1",
        "bne 4b",
        "5: ubfx r8, lr, #16, #8",
        "ldr r6, [r3, r8, lsl #2]",
        "uxtab r6, r6, lr, ror #8",
        "str r6, [r3, r8, lsl #2]",
        "6: cmp r0, r5",
        "bne 3b",
        "7: mov r0, r5",
        "cmp r0, r1",
        "bne 2b",
        "mov r0, r8",
        "pop {{r4-r9, pc}}",
    )
}

/// Adds the weight of each rule that fires to its class, and returns whether any did.
/// `None` if the rules have two-byte indices.
#[inline(always)]
pub fn tally(vote: &Vote<'_>, slots: &[u8], votes: &mut [u32]) -> Option<bool> {
    if vote.shape.is_wide() {
        return None;
    }
    let (rules, slots) = (
        vote.stored.rules,
        slots.first_chunk::<256>().or_else(broken)?,
    );
    if rules.is_empty() || votes.len() < vote.shape.classes {
        return broken();
    }
    let rules = rules.as_ptr_range();
    // SAFETY: every `Vote` in this crate is as `Vote::check` left it: whole groups of at least
    // one whole rule, whose classes are within `votes`. A byte cannot index past `slots`.
    Some(unsafe { groups(rules.start, rules.end, slots.as_ptr(), votes.as_mut_ptr()) } >= 0)
}
