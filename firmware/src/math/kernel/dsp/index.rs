//! The walk through a block of the rules' index.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::{rule_entry as entry, shapes::Sieve};
use tinyvote_format::layout::index::{Block, Run};

/// Fills `sieve`, and applies each of the `count` columns to it.
///
/// ```text
/// r0  next column    r1  alive mask    r2  sieve    r3  entry, then the bucket's mask
/// r4  a header, an entry or a pair of strikes    r5  strikes    r6  code, then a rule
/// r7  zero    r8  place in the bucket, then the largest strike that is spared    r9  operands
/// r11  way into the ANDs    lr  columns left    stack  r1, r5, r7, r9, which the ANDs overwrite
///
/// copy the weights into the sieve; alive = all
/// for each column whose code is not missing:
///     bucket = that of the first entry at or below the code
///     for the strikes above its mask, and below, while they exceed r8: weights[rule] = 0
///     alive &= mask
/// ```
#[unsafe(naked)]
unsafe extern "C" fn columns(
    columns: *const u32,
    operands: *const u8,
    sieve: *mut Sieve,
    weights: *const [u32; 8],
    words: usize,
    count: u32,
) {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldr lr, [sp, #36]",
        "mov r12, r2",
        "2: ldm r3!, {{r4-r11}}",
        "stm r12!, {{r4-r11}}",
        "subs lr, #1",
        "bne 2b",
        "add r12, r2, #512",
        ".irp word, r4, r5, r6, r7",
        r"mov \word, #-1",
        ".endr",
        ".rept 4",
        "stm r12!, {{r4-r7}}",
        ".endr",
        // r11 is the way into the ANDs, which go by four words. The stack takes what they overwrite.
        "ldr r3, [sp, #36]",
        "subs r4, r3, #1",
        "lsrs r4, #2",
        "adr r5, 6f",
        "mov r6, #{group}",
        "mls r5, r4, r6, r5",
        "add r11, r5, #1",
        "mov r9, r1",
        "add r1, r2, #512",
        "lsls r5, r3, #2",
        "movs r7, #0",
        "ldr lr, [sp, #40]",
        "push {{r1, r5, r7, r9}}",
        // A column: r6 is its code, and r8 the code's place in its bucket.
        "3: ldr r4, [r0]",
        "adds r3, r0, #4",
        "add r0, r0, r4, lsr #16",
        "ldm sp, {{r1, r5, r7, r9}}",
        "uxth r4, r4",
        "ldrb r6, [r9, r4]",
        "cmp r6, #255",
        "beq 9f",
        "4: ldr r4, [r3], #4",
        "subs r8, r6, r4, lsr #24",
        "blo 4b",
        "uxtah r3, r3, r4",
        // The strikes above the mask, and then below it. r8 is the largest that is spared.
        "add r5, r3",
        "mvn r8, r8, lsl #25",
        "ldr r4, [r5], #4",
        "cmp r4, r8",
        "bls 52f",
        "51: ubfx r6, r4, #0, #9",
        "strb r7, [r2, r6]",
        "ubfx r6, r4, #16, #9",
        "strb r7, [r2, r6]",
        "ldr r4, [r5], #4",
        "cmp r4, r8",
        "bhi 51b",
        "52: cmp r8, r4, lsl #16",
        "bhs 53f",
        "ubfx r6, r4, #0, #9",
        "strb r7, [r2, r6]",
        "53: eor r8, r8, #0xFE000000",
        "subs r5, r3, #4",
        "ldr r4, [r5]",
        "cmp r8, r4, lsl #16",
        "bhs 55f",
        "54: ubfx r6, r4, #0, #9",
        "strb r7, [r2, r6]",
        "ubfx r6, r4, #16, #9",
        "strb r7, [r2, r6]",
        "ldr r4, [r5, #-4]!",
        "cmp r8, r4, lsl #16",
        "blo 54b",
        "55: cmp r4, r8",
        "bls 56f",
        "ubfx r6, r4, #16, #9",
        "strb r7, [r2, r6]",
        "56:",
        "bx r11",
        ".balign 4",
        ".rept 3",
        "ldm.w r1, {{r4-r7}}; ldm.w r3!, {{r8-r10, r12}}",
        "and.w r4, r8; and.w r5, r9; and.w r6, r10; and.w r7, r12",
        "stm.w r1!, {{r4-r7}}",
        ".endr",
        "6: ldm r1, {{r4-r7}}; ldm r3, {{r8-r10, r12}}",
        "and r4, r8; and r5, r9; and r6, r10; and r7, r12",
        "stm r1!, {{r4-r7}}",
        "9: subs lr, #1",
        "bne 3b",
        "pop {{r0-r11, pc}}",
        group = const 7 * 4,
    )
}

/// Adds up what is left in `sieve`.
///
/// ```text
/// r0  runs    r1  their end    r2  weights    r3  votes    lr  alive mask    r12  zero
/// r4  rules that fire    r5  class    r6  word, then its weights    r7  sum    r8-r11  weights
///
/// for each run with a rule in mask & alive[word]:
///     for each four weights: votes[class] += those whose bit is set
/// ```
#[unsafe(naked)]
unsafe extern "C" fn runs(runs: *const Run, end: *const Run, sieve: *const Sieve, votes: *mut u32) {
    kernel!(
        "push {{r4-r11, lr}}",
        "mov r12, #0",
        "add lr, r2, #512",
        "2: ldm r0!, {{r4, r5}}",
        "lsrs r6, r5, #16",
        "ldr r7, [lr, r6, lsl #2]",
        "ands r4, r7",
        "beq 4f",
        "add r6, r2, r6, lsl #5",
        "uxth r5, r5",
        "ldr r7, [r3, r5, lsl #2]",
        // Doubling the mask's bytes carries out the bits of four rules, which select their weights.
        ".rept 2",
        "ldm r6!, {{r8-r11}}",
        ".irp weights, r8, r9, r10, r11",
        "uadd8 r4, r4, r4",
        r"sel \weights, \weights, r12",
        r"usada8 r7, \weights, r12, r7",
        ".endr",
        ".endr",
        "str r7, [r3, r5, lsl #2]",
        "4: cmp r0, r1",
        "bne 2b",
        "pop {{r4-r11, pc}}",
    )
}

/// As the portable `sift`.
#[inline(always)]
pub fn sift(block: &Block<'_>, operands: &[u8], sieve: &mut Sieve, votes: &mut [u32]) {
    entry::sift(columns, runs, block, operands, sieve, votes);
}
