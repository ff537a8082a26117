//! The rows of the pyramid.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Column, SUM_SHIFT};

/// Blends two rows: the vertical half of bilinear resizing.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r3  words left    r4  part    r5  256 - part
/// r6  128 in each byte, to round    r9  128 in each half    r7 r8  words, then odd pixels    r12  even
///
/// for each word:
///     blend the whole word, and its odd pixels alone: upper * (256 - part) + lower * part + 128
///     the even pixels are the difference; store the high byte of each
/// ```
#[unsafe(naked)]
unsafe extern "C" fn between(
    upper: *const [u8; 4],
    lower: *const [u8; 4],
    to: *mut u32,
    words: usize,
    part: u32,
) {
    kernel!(
        "push {{r4-r9, lr}}",
        "ldr r4, [sp, #28]",
        "rsb r5, r4, #256",
        "mov r6, #0x80808080",
        "mov r9, #0x00800080",
        // Sets the flags by which SEL takes the odd bytes of its first operand.
        "mov r7, #0x80008000",
        "uadd8 r7, r7, r7",
        "adds r3, #1",
        "lsrs r3, #1",
        "bcc 21f",
        ".irp entry, 2, 21",
        r"\entry: ldr r7, [r0], #4",
        "ldr r8, [r1], #4",
        "mla r12, r7, r5, r6",
        "mla r12, r8, r4, r12",
        "uxtb16 r7, r7, ror #8",
        "mla r7, r7, r5, r9",
        "uxtb16 r8, r8, ror #8",
        "mla r7, r8, r4, r7",
        "sub r12, r12, r7, lsl #8",
        "lsr r12, #8",
        "sel r7, r7, r12",
        "str r7, [r2], #4",
        ".endr",
        "subs r3, #1",
        "bne 2b",
        "pop {{r4-r9, pc}}",
    )
}
entry::blend!(between);

/// The place within a pixel is the top byte of `r1`, so a step carries into the pixel's address.
///
/// ```text
/// r0  from    r1  place    r2  to    r3  words left    r4  step, less a whole pixel
/// r5 r6  left and right pixel    r7  fraction    r8  128    r12  four samples    lr  four ones
///
/// for each word:
///     four times: sample = left + ((right - left) * fraction + 128 >> 8); step on
///     store them as signed pixels: less 128, and one more if that is negative
/// ```
#[unsafe(naked)]
unsafe extern "C" fn samples(from: *const u8, at: usize, to: *mut u32, words: usize, step: usize) {
    kernel!(
        "push {{r4-r8, lr}}",
        "ldr r4, [sp, #24]",
        "lsls r4, #24",
        "lsls r1, #24",
        "mov r8, #128",
        "mov lr, #0x01010101",
        "2: .irp byte, 0, 1, 2, 3",
        "ldrb r5, [r0]",
        "ldrb r6, [r0, #1]",
        "subs r6, r5",
        "lsrs r7, r1, #24",
        "mla r6, r6, r7, r8",
        r".if \byte == 0",
        "add r12, r5, r6, asr #8",
        ".else",
        "add r5, r5, r6, asr #8",
        r"orr r12, r12, r5, lsl #8 * \byte",
        ".endif",
        "adds r1, r4",
        "adc r0, r0, #1",
        ".endr",
        "bic r5, lr, r12, lsr #7",
        "add r5, r12",
        "eor r5, r5, #0x80808080",
        "str r5, [r2], #4",
        "subs r3, #1",
        "bne 2b",
        "pop {{r4-r8, pc}}",
    )
}
entry::interpolate!(samples);

/// Halves two rows by the mean of each 2x2 block.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r3  words left    r4 r5  upper words    r6 r7  lower words
/// r12 lr  two sums each    r8  2 in each half, to round    r9  mask of even bytes
///
/// for each word: four times, to = two of upper + two of lower + 2 >> 2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn means(
    upper: *const [u32; 2],
    lower: *const [u32; 2],
    to: *mut u32,
    words: usize,
) {
    kernel!(
        "push {{r4-r9, lr}}",
        "mov r8, #0x00020002",
        "mov r9, #0x00FF00FF",
        "2: ldm r0!, {{r4, r5}}",
        "ldm r1!, {{r6, r7}}",
        "sxtab16 r12, r8, r4",
        "sxtab16 r12, r12, r4, ror #8",
        "sxtab16 r12, r12, r6",
        "sxtab16 r12, r12, r6, ror #8",
        "sxtab16 lr, r8, r5",
        "sxtab16 lr, lr, r5, ror #8",
        "sxtab16 lr, lr, r7",
        "sxtab16 lr, lr, r7, ror #8",
        "pkhbt r4, r12, lr, lsl #16",
        "pkhtb r5, lr, r12, asr #16",
        "and r4, r9, r4, lsr #2",
        "and r5, r9, r5, lsr #2",
        "orr r4, r4, r5, lsl #8",
        "str r4, [r2], #4",
        "subs r3, #1",
        "bne 2b",
        "pop {{r4-r9, pc}}",
    )
}
entry::halve!(means);

/// Moves the running sums down a row.
///
/// ```text
/// r0  columns    r1  entering    r2  leaving    r3  turns left    r4 r5  the new and the old pixel
/// r6 r7  the column    r12  change of the sum so far    lr  change of the squares
///
/// for each column: r12 += new - old; lr += (new - old) * (new + old); column += r12, lr
/// ```
#[unsafe(naked)]
unsafe extern "C" fn sums<const LEAVES: u8>(
    columns: *mut Column,
    entering: *const i8,
    leaving: *const i8,
    count: usize,
) {
    kernel!(
        "push {{r4-r7, lr}}",
        "mov r12, #0",
        "mov lr, #0",
        "lsls r4, r3, #31", // bit 1 of the count to the carry, bit 0 to "not zero"
        "add r3, r3, #3",
        "lsr r3, r3, #2",
        "bhi 23f; bcs 22f; bne 21f",
        ".irp entry, 24, 23, 22, 21",
        r"\entry: ldrsb r4, [r1], #1",
        ".if {leaves}; ldrsb r5, [r2], #1; .endif",
        "ldr r6, [r0]",
        "ldr r7, [r0, #4]",
        ".if {leaves}",
        "subs r5, r4, r5",
        "rsb r4, r5, r4, lsl #1",
        "mla lr, r4, r5, lr",
        "add r12, r12, r5, lsl #{shift}",
        ".else",
        "mla lr, r4, r4, lr",
        "add r12, r12, r4, lsl #{shift}",
        ".endif",
        "add r6, r12",
        "add r7, lr",
        "str r7, [r0, #4]",
        "str r6, [r0], #8",
        ".endr",
        "subs r3, #1",
        "bne 24b",
        "pop {{r4-r7, pc}}",
        leaves = const LEAVES,
        shift = const SUM_SHIFT,
    )
}
entry::slide!(sums);
