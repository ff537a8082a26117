//! The tests of rules, one by one.
//!
//! Loading has proved the rules' lengths and indices, so this loop checks none: a rule takes
//! eight instructions and a test seven. It reads a rule's four leading bytes as one word.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::rule_entry as entry;
use tinyvote_format::layout::rules::FAILED_TEST;
use tinyvote_format::layout::vote::Vote;

/// For indices of one byte.
///
/// ```text
/// r0  at    r1  end    r2  operands    r3  votes    r4  the group's operand    r5  the group's end
/// lr  the rule's bound, weight, class and count    r7  minus the tests left    r12  a test
/// r6  its operand    r8  the last class that got a vote, or -1    r9  zero
///
/// for each group:
///     for each rule, until its first bound is above the group's operand:
///         if each test's operand >= its bound: votes[class] += weight
/// ```
#[unsafe(naked)]
unsafe extern "C" fn narrow_groups(
    at: *const u8,
    end: *const u8,
    operands: *const u8,
    votes: *mut u32,
) -> bool {
    kernel!(
        "push {{r4-r9, lr}}",
        "mov r8, #-1",
        "mov r9, #0",
        // A group: r4 is its operand's value in the top byte, and r5 its end.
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
        "mvn r0, r8",
        "lsrs r0, #31",
        "pop {{r4-r9, pc}}",
    )
}

/// For indices of two bytes.
///
/// ```text
/// r0  at    r1  end    r2  operands    r3  votes    r4  the group's operand    r5  the group's end
/// lr  the rule's bound, weight and class    r7  next test    r6  its operand    r12  its bound
/// r8  whether any fired
///
/// for each group:
///     for each rule, until its first bound is above the group's operand:
///         if each test's operand >= its bound: votes[class] += weight
/// ```
#[unsafe(naked)]
unsafe extern "C" fn wide_groups(
    at: *const u8,
    end: *const u8,
    operands: *const u8,
    votes: *mut u32,
) -> bool {
    kernel!(
        "push {{r4-r9, lr}}",
        "mov r8, #0",
        // A group: r4 is its operand's value, and r5 its end.
        "2: ldr r4, [r0], #4",
        "add r5, r0, r4, lsr #16",
        "uxth r4, r4",
        "ldrb r4, [r2, r4]",
        "lsls r4, #24",
        // A rule: r0 moves to its end, and r7 over its tests.
        "3: ldr lr, [r0], #6",
        "cmp r4, lr, lsl #24",
        "blo 7f",
        "ldrh r6, [r0, #-2]",
        "mov r7, r0",
        "cbz r6, 5f",
        "add r6, r6, r6, lsl #1",
        "add r0, r6",
        "4: ldrh r6, [r7], #3",
        "ldrb r6, [r2, r6]",
        "ldrb r12, [r7, #-1]",
        "cmp r6, r12",
        "blo 6f",
        "cmp r7, r0",
        "bne 4b",
        "5: lsr r7, lr, #16",
        "ldr r6, [r3, r7, lsl #2]",
        "uxtab r6, r6, lr, ror #8",
        "str r6, [r3, r7, lsl #2]",
        "mov r8, #1",
        "6: cmp r0, r5",
        "bne 3b",
        "7: mov r0, r5",
        "cmp r0, r1",
        "bne 2b",
        "mov r0, r8",
        "pop {{r4-r9, pc}}",
    )
}

/// The nearest rule, for indices of `INDEX` bytes.
///
/// ```text
/// r0  at    r1  end    r2  operands    r3  least    r9  nearest    r8  this rule    lr  slack
/// r4  the group's operand    r5  the group's end    r7  next test    r6  shortfall    r12  bound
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
    kernel!(
        "push {{r4-r9, lr}}",
        // r3 is the least distance so far, and r9 its rule.
        "mvn r3, #0x80000000",
        "2: ldrh r5, [r0, #{index}]",
        ".if {index} == 1; ldrb r4, [r0], #3; .else; ldrh r4, [r0], #4; .endif",
        "add r5, r0",
        "ldrb r4, [r2, r4]",
        // A rule: r8 is its start, and lr how much more it may fail by.
        "3: mov r8, r0",
        "ldrb r6, [r0], #2 + 2 * {index}",
        "subs r6, r6, r4",
        "ite hi",
        "addhi r6, #{failed}",
        "movls r6, #0",
        "subs lr, r3, r6",
        "ble 7f",
        ".if {index} == 1; ldrb r6, [r0, #-1]; .else; ldrh r6, [r0, #-2]; .endif",
        "mov r7, r0",
        "cbz r6, 5f",
        "add r0, r0, r6, lsl #1",
        ".if {index} == 2; add r0, r6; .endif",
        "4: .if {index} == 1; ldrb r6, [r7], #2; .else; ldrh r6, [r7], #3; .endif",
        "ldrb r12, [r7, #-1]",
        "ldrb r6, [r2, r6]",
        "subs r6, r12, r6",
        "bls 8f",
        "adds r6, #{failed}",
        "subs lr, lr, r6",
        "ble 6f",
        "8: cmp r7, r0",
        "bne 4b",
        "5: sub r3, r3, lr",
        "mov r9, r8",
        "6: cmp r0, r5",
        "bne 3b",
        "7: mov r0, r5",
        "cmp r0, r1",
        "bne 2b",
        "mov r0, r9",
        "pop {{r4-r9, pc}}",
        index = const INDEX,
        failed = const FAILED_TEST,
    )
}

/// As the portable `tally`.
#[inline(always)]
pub fn tally(vote: &Vote<'_>, operands: &[u8], votes: &mut [u32]) -> bool {
    entry::tally([narrow_groups, wide_groups], vote, operands, votes)
}

/// As the portable `nearest`.
#[inline(always)]
pub fn nearest(vote: &Vote<'_>, operands: &[u8]) -> Option<(usize, usize)> {
    entry::nearest([least::<1>, least::<2>], vote, operands)
}
