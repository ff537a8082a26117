//! The walk through a block of the rules' index.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::{rule_entry as entry, shapes::Sieve};
use tinyvote_format::layout::index::{Block, Run};

/// Strikes out pairs of rules, from that in `$pair` on by `$step`, until `$test` and `$over` stop it.
macro_rules! strikes {
    ($pair:literal, $step:literal, $test:literal, $over:literal, $not_over:literal) => {
        concat!(
            concat!($test, "\n b", $not_over, " 52f\n 51: .irp last, 0, 1\n"),
            concat!(
                "ubfx r6, ",
                $pair,
                ", #0, #9\n ubfx r12, ",
                $pair,
                ", #16, #9\n"
            ),
            concat!(
                "ldr ",
                $pair,
                ", ",
                $step,
                "\n strb r7, [r2, r6]\n strb r7, [r2, r12]\n"
            ),
            concat!(
                $test,
                "\n .if \\last\n b",
                $over,
                " 51b\n .else\n b",
                $not_over,
                " 52f\n"
            ),
            ".endif\n .endr\n 52:",
        )
    };
}

/// ANDs eight words of each mask that `$next` puts in `r0` into `r4` to `r11`, until that is null.
macro_rules! ands {
    ($next:literal, $moved:literal) => {
        concat!(
            concat!($next, "\n cbz r0, 62f\n 61: .irp last, 0, 1\n", $moved),
            r"
            ldm r0!, {{r2, r3, r12, lr}}
            ands r4, r2; ands r5, r3; and r6, r12; and r7, lr
            ldm r0, {{r2, r3, r12, lr}}
            and r8, r2; and r9, r3; and r10, r12; and r11, lr
            ",
            $next,
            "\n .if \\last\n cmp r0, #0\n bne 61b\n .else\n cbz r0, 62f\n .endif\n .endr\n 62:",
        )
    };
}

/// The most columns whose masks are listed on the stack before they are ANDed.
const BATCH: usize = 48;

/// Fills `sieve`, and applies each of the `count` columns to it.
///
/// The masks are ANDed in registers, eight words at a time: the first eight if they have more, and
/// then the last eight. Those of a shorter mask start before it, which is within its block, and go
/// to weights in the sieve that no rule has.
///
/// ```text
/// r0  next column    r1  operands    r2  sieve    r3  entry, then the bucket's mask    r4  code
/// r5  an entry, then the strikes above    r4 r10  pairs of strikes    r6 r12  rules    r7  zero
/// r8  place in the bucket, then the largest strike that is spared    r9  bytes of a mask
/// lr  columns left in the batch    stack  the batch's masks, null, r2, r9, r0, r1
///
/// copy the weights into the sieve; alive = all
/// for each batch:
///     for each column whose code is not missing:
///         bucket = that of the first entry at or below the code; push its mask
///         for the strikes above its mask, and below, while they exceed r8: weights[rule] = 0
///     for each mask: alive &= mask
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
        "add lr, #1",
        "lsrs lr, #1",
        "bcc 21f",
        ".irp entry, 2, 21",
        r"\entry: ldm r3!, {{r4-r11}}",
        "stm r12!, {{r4-r11}}",
        ".endr",
        "subs lr, #1",
        "bne 2b",
        "mov r4, #-1",
        "mov r5, r4; mov r6, r4; mov r7, r4; add r3, r2, #512",
        ".rept 4; stm r3!, {{r4-r7}}; .endr",
        // A batch.
        "22: ldr r9, [sp, #36]",
        "ldr lr, [sp, #40]",
        "lsl r9, #2",
        "subs r4, lr, #{batch}",
        "it hi",
        "movhi lr, #{batch}",
        "str r4, [sp, #40]",
        "movs r7, #0",
        "sub sp, #20",
        "str r7, [sp]; str r2, [sp, #4]; str r9, [sp, #8]; str r1, [sp, #16]",
        "add r11, sp, #12",
        // A column.
        "3: ldrh r4, [r0]",
        "ldrh r6, [r0, #2]",
        "ldr r5, [r0, #4]",
        "ldrb r4, [r1, r4]",
        "add r3, r0, #8",
        "add r0, r6",
        "cmp r4, #255",
        "beq 9f",
        "subs r8, r4, r5, lsr #24",
        "bhs 41f",
        "4: ldr r5, [r3], #4",
        "subs r8, r4, r5, lsr #24",
        "bhs 41f",
        "ldr r5, [r3], #4",
        "subs r8, r4, r5, lsr #24",
        "blo 4b",
        "41: uxtah r3, r3, r5",
        "str r3, [sp, #-4]!",
        "add r5, r3, r9",
        "mvn r8, r8, lsl #25",
        "ldr r4, [r5]",
        "ldr r10, [r3, #-4]!",
        strikes!("r4", "[r5, #4]!", "cmp r4, r8", "hi", "ls"),
        "cmp r8, r4, lsl #16",
        "ubfx r6, r4, #0, #9",
        "it lo",
        "strblo r7, [r2, r6]",
        "eor r8, r8, #0xFE000000",
        strikes!("r10", "[r3, #-4]!", "cmp r8, r10, lsl #16", "lo", "hs"),
        "cmp r10, r8",
        "ubfx r6, r10, #16, #9",
        "it hi",
        "strbhi r7, [r2, r6]",
        "9: subs lr, #1",
        "bne 3b",
        // The first eight words. r1 runs over the list, and stops after its null.
        "str r0, [r11]",
        "cmp r9, #32",
        "bls 7f",
        "add r0, r2, #512",
        "ldm r0, {{r4-r11}}",
        "mov r1, sp",
        ands!("ldr r0, [r1], #4", ""),
        "ldrd r2, r3, [r1]",
        "add r0, r2, #512",
        "stm r0, {{r4-r11}}",
        "mov r9, r3",
        // The last eight, which are r1 bytes on.
        "7: sub r1, r9, #32",
        "add r0, r2, #512",
        "add r0, r1",
        "ldm r0, {{r4-r11}}",
        ands!("ldr r0, [sp], #4", "add r0, r1"),
        "pop {{r2}}",
        "add r0, r2, #512",
        "add r0, r1",
        "stm r0, {{r4-r11}}",
        "ldrd r0, r1, [sp, #4]",
        "add sp, #12",
        "ldr r4, [sp, #40]",
        "cmp r4, #0",
        "bgt 22b",
        "pop {{r4-r11, pc}}",
        batch = const BATCH,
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
        "2: ldrh r6, [r0, #6]",
        "ldrh r5, [r0, #4]",
        "ldr r4, [r0], #8",
        "ldr r8, [lr, r6, lsl #2]",
        "ldr r7, [r3, r5, lsl #2]",
        "ands r4, r8",
        "beq 4f",
        "add r6, r2, r6, lsl #5",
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
