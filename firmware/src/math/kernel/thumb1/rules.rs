//! The tests of rules, one by one. Loading has proved their lengths and indices.
#![allow(unsafe_code)]

use crate::math::kernel::rule_entry as entry;
use core::arch::naked_asm;
use tinyvote_format::layout::rules::FAILED_TEST;
use tinyvote_format::layout::vote::Vote;

/// Loads into `$to` the index of `{index}` bytes at `$at`, with the help of `$spare`.
macro_rules! index {
    ($to:literal, $at:literal, $spare:literal) => {
        concat!(
            "ldrb ",
            $to,
            ", [",
            $at,
            "]\n.if {index} == 2\n",
            "ldrb ",
            $spare,
            ", [",
            $at,
            " + 1]\n",
            "lsls ",
            $spare,
            ", #8\n adds ",
            $to,
            ", ",
            $spare,
            "\n.endif",
        )
    };
}

/// Opens the group at `r0`: `r4` is its operand's value, and `r12` its end.
macro_rules! group {
    () => {
        concat!(
            index!("r4", "r0, #0", "r5"),
            "\n ldrb r4, [r2, r4]
            ldrb r5, [r0, #{index}]
            ldrb r6, [r0, #{index} + 1]
            lsls r6, r6, #8
            adds r0, #{index} + 2
            adds r5, r5, r6
            adds r5, r5, r0
            mov r12, r5",
        )
    };
}

/// Opens the rule at `r0`, and moves `r0` to its end and `r7` to its tests. Goes to 5 if it has none.
macro_rules! rule {
    () => {
        concat!(
            index!("r5", "r0, #2 + {index}", "r6"),
            "\n adds r7, r0, #2 + 2 * {index}
            lsls r6, r5, #1
            .if {index} == 2; adds r6, r5; .endif
            adds r0, r7, r6
            cmp r7, r0
            beq 5f",
        )
    };
}

/// For indices of `INDEX` bytes.
///
/// ```text
/// r0  at    r1  this rule    r2  operands    r3  votes    r4  the group's operand
/// r12  the group's end    r7  next test    r5  its operand    r6  its bound
/// stack  end, and the last rule that fired or 0
///
/// for each group:
///     for each rule, until its first bound is above the group's operand:
///         if each test's operand >= its bound: votes[class] += weight
/// ```
#[unsafe(naked)]
unsafe extern "C" fn groups<const INDEX: usize>(
    at: *const u8,
    end: *const u8,
    operands: *const u8,
    votes: *mut u32,
) -> bool {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "movs r4, #0",
        "push {{r1, r4}}",
        "2:",
        group!(),
        "3: ldrb r5, [r0]",
        "cmp r4, r5",
        "blo 7f",
        "mov r1, r0",
        rule!(),
        "4:",
        index!("r5", "r7, #0", "r6"),
        "ldrb r5, [r2, r5]",
        "ldrb r6, [r7, #{index}]",
        "cmp r5, r6",
        "blo 6f",
        "adds r7, #{index} + 1",
        "cmp r7, r0",
        "bne 4b",
        "5:",
        index!("r5", "r1, #2", "r6"),
        "str r1, [sp, #4]",
        "lsls r5, r5, #2",
        "ldr r6, [r3, r5]",
        "ldrb r7, [r1, #1]",
        "adds r6, r6, r7",
        "str r6, [r3, r5]",
        "6: cmp r0, r12",
        "bne 3b",
        "7: mov r0, r12",
        "ldr r1, [sp]",
        "cmp r0, r1",
        "bne 2b",
        "pop {{r1, r2}}",
        "subs r0, r2, #1",
        "sbcs r2, r0",
        "movs r0, r2",
        "pop {{r4-r7, pc}}",
        index = const INDEX,
    )
}

/// The nearest rule, for indices of `INDEX` bytes.
///
/// ```text
/// r0  at    r2  operands    r3  least    r1  slack    lr  this rule    r4  the group's operand
/// r12  the group's end    r7  next test    r5  its operand    r6  shortfall    stack  nearest, end
///
/// for each group:
///     for each rule, until its first test alone leaves no slack:
///         slack = least - (FAILED_TEST + bound - operand) of each failed test
///         if slack > 0: least -= slack; nearest = this rule
/// ```
#[unsafe(naked)]
unsafe extern "C" fn least<const INDEX: usize>(
    at: *const u8,
    end: *const u8,
    operands: *const u8,
) -> *const u8 {
    naked_asm!(
        "push {{r0, r1, r4-r7, lr}}",
        // r3 is the least distance so far, and the stack has its rule.
        "movs r3, #1",
        "lsls r3, #30",
        "2:",
        group!(),
        // A rule: lr is its start, and r1 how much more it may fail by.
        "3: movs r1, r3",
        "ldrb r5, [r0]",
        "subs r5, r4",
        "bls 1f",
        "subs r1, #{failed}",
        "subs r1, r5",
        "1: cmp r1, #0",
        "ble 7f",
        "mov lr, r0",
        rule!(),
        "4:",
        index!("r5", "r7, #0", "r6"),
        "ldrb r5, [r2, r5]",
        "ldrb r6, [r7, #{index}]",
        "subs r6, r5",
        "bls 8f",
        "subs r1, #{failed}",
        "subs r1, r6",
        "ble 6f",
        "8: adds r7, #{index} + 1",
        "cmp r7, r0",
        "bne 4b",
        "5: subs r3, r1",
        "mov r5, lr",
        "str r5, [sp]",
        "6: cmp r0, r12",
        "bne 3b",
        "7: mov r0, r12",
        "ldr r1, [sp, #4]",
        "cmp r0, r1",
        "bne 2b",
        "pop {{r0, r1, r4-r7, pc}}",
        index = const INDEX,
        failed = const FAILED_TEST,
    )
}

/// As the portable `tally`.
#[inline(always)]
pub fn tally(vote: &Vote<'_>, operands: &[u8], votes: &mut [u32]) -> bool {
    entry::tally([groups::<1>, groups::<2>], vote, operands, votes)
}

/// As the portable `nearest`.
#[inline(always)]
pub fn nearest(vote: &Vote<'_>, operands: &[u8]) -> Option<(usize, usize)> {
    entry::nearest([least::<1>, least::<2>], vote, operands)
}
