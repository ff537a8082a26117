//! The walk through a block of the rules' index.
#![allow(unsafe_code)]

use crate::math::kernel::portable::{DE_BRUIJN, RULE_OF};
use crate::math::kernel::{rule_entry as entry, shapes::Sieve};
use core::arch::naked_asm;
use tinyvote_format::layout::index::{Block, Run};

/// Strikes out rules from the one at `r5`, by `$load`, while their strikes are at least `r4`.
macro_rules! strike {
    ($load:literal) => {
        concat!(
            "b 52f
            51: lsls r6, #23
            lsrs r6, #23
            strb r7, [r2, r6]
            52: ",
            $load,
            "\n cmp r6, r4\n bhs 51b",
        )
    };
}

/// Fills `sieve`, and applies each of the `count` columns to it.
///
/// ```text
/// r12  next column    lr  operands    r2  sieve    r3  entry, then the bucket's mask
/// r6  code, then a strike    r1  place in the bucket    r4  least strike that counts
/// r5  strikes    r7  zero    stack  alive mask, its bytes, way into the ANDs, columns left
///
/// copy the weights into the sieve; alive = all
/// for each column whose code is not missing:
///     bucket = that of the first entry at or below the code
///     for the strikes below its mask, and above, while they reach r4: weights[rule] = 0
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
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov r12, r0",
        "mov lr, r1",
        "ldr r0, [sp, #20]",
        "movs r1, r2",
        "2: .rept 2",
        "ldm r3!, {{r4-r7}}",
        "stm r1!, {{r4-r7}}",
        ".endr",
        "subs r0, #1",
        "bne 2b",
        "movs r1, #128",
        "lsls r1, #2",
        "adds r1, r2",
        // The stack takes the mask, its length, and the way into the ANDs, which go by four words.
        "ldr r3, [sp, #20]",
        "subs r4, r3, #1",
        "lsrs r4, #2",
        "movs r5, #{group}",
        "muls r4, r5",
        "movs r5, #3 * {group}",
        "subs r4, r5, r4",
        "lsls r3, #2",
        "push {{r1, r3, r4}}",
        "subs r4, r0, #1",
        "movs r5, r4; movs r6, r4; movs r7, r4",
        ".rept 4",
        "stm r1!, {{r4-r7}}",
        ".endr",
        // A column: r6 is its code, and r1 the code's place in its bucket.
        "3: mov r3, r12",
        "ldm r3!, {{r4}}",
        "lsrs r5, r4, #16",
        "add r12, r5",
        "uxth r4, r4",
        "add r4, lr",
        "ldrb r6, [r4]",
        "cmp r6, #255",
        "beq 9f",
        "4: ldm r3!, {{r4}}",
        "lsrs r5, r4, #24",
        "subs r1, r6, r5",
        "blo 4b",
        "uxth r4, r4",
        "adds r3, r4",
        "lsls r1, #25",
        "lsrs r1, #25",
        "movs r7, #0",
        "adds r4, r1, #1",
        "lsls r4, #9",
        "movs r5, r3",
        strike!("subs r5, #2; ldrh r6, [r5]"),
        "movs r4, #128",
        "subs r4, r1",
        "lsls r4, #9",
        "ldr r5, [sp, #4]",
        strike!("ldrh r6, [r3, r5]; adds r5, #2"),
        "ldr r1, [sp]",
        "ldr r4, [sp, #8]",
        "add pc, r4",
        "nop",
        ".rept 4",
        "ldm r3!, {{r4-r7}}",
        "ldr r0, [r1]; ands r4, r0; ldr r0, [r1, #4]; ands r5, r0",
        "ldr r0, [r1, #8]; ands r6, r0; ldr r0, [r1, #12]; ands r7, r0",
        "stm r1!, {{r4-r7}}",
        ".endr",
        "9: ldr r0, [sp, #36]",
        "subs r0, #1",
        "str r0, [sp, #36]",
        "bne 3b",
        "pop {{r1-r7, pc}}",
        group = const 10 * 2,
    )
}

/// Adds up what is left in `sieve`.
///
/// ```text
/// r0  runs    r12  their end    lr  alive mask    r2  DE_BRUIJN    r3  RULE_OF    r1  sum
/// r4  rules that fire    r5  class    r6  their weights    r7  a bit, its rule, its weight
/// stack  sieve, votes
///
/// for each run:
///     for each bit of mask & alive[word], lowest first: sum += weights[RULE_OF[bit * DE_BRUIJN >> 27]]
///     votes[class] += sum
/// ```
#[unsafe(naked)]
unsafe extern "C" fn runs(runs: *const Run, end: *const Run, sieve: *const Sieve, votes: *mut u32) {
    naked_asm!(
        "push {{r2-r7, lr}}",
        "mov r12, r1",
        "movs r1, #128",
        "lsls r1, #2",
        "adds r1, r2",
        "mov lr, r1",
        "ldr r2, 6f",
        "ldr r3, 7f",
        "2: ldm r0!, {{r4, r5}}",
        "lsrs r6, r5, #16",
        "lsls r6, #2",
        "mov r7, lr",
        "ldr r7, [r7, r6]",
        "ands r4, r7",
        "beq 4f",
        "lsls r6, #3",
        "ldr r7, [sp]",
        "adds r6, r7",
        "movs r1, #0",
        "3: negs r7, r4",
        "ands r7, r4",
        "muls r7, r2",
        "lsrs r7, #27",
        "ldrb r7, [r3, r7]",
        "ldrb r7, [r6, r7]",
        "adds r1, r7",
        "subs r7, r4, #1",
        "ands r4, r7",
        "bne 3b",
        "uxth r5, r5",
        "lsls r5, #2",
        "ldr r6, [sp, #4]",
        "ldr r7, [r6, r5]",
        "adds r7, r1",
        "str r7, [r6, r5]",
        "4: cmp r0, r12",
        "bne 2b",
        "pop {{r2-r7, pc}}",
        ".balign 4",
        "6: .word {sequence}",
        "7: .word {table}",
        sequence = const DE_BRUIJN,
        table = sym RULE_OF,
    )
}

/// As the portable `sift`.
#[inline(always)]
pub fn sift(block: &Block<'_>, operands: &[u8], sieve: &mut Sieve, votes: &mut [u32]) {
    entry::sift(columns, runs, block, operands, sieve, votes);
}
