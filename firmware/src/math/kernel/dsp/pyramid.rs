//! The rows of the pyramid.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::scan_entry as entry;

/// Blends two rows: the vertical half of bilinear resizing.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r3  words left    r4  part    r5  256 - part
/// r6  128 in each half, to round    r7 r8  words, then odd pixels    r12 lr  even pixels
///
/// for each word, on its even pixels and on its odd ones, two at once:
///     to = upper * (256 - part) + lower * part + 128 >> 8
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
        "mov r6, #0x00800080",
        // Sets the flags by which SEL takes the odd bytes of its first operand.
        "mov r7, #0x80008000",
        "uadd8 r7, r7, r7",
        "2: ldr r7, [r0], #4",
        "ldr r8, [r1], #4",
        "uxtb16 r12, r7",
        "mla r12, r12, r5, r6",
        "uxtb16 lr, r8",
        "mla r12, lr, r4, r12",
        "uxtb16 r7, r7, ror #8",
        "mla r7, r7, r5, r6",
        "uxtb16 r8, r8, ror #8",
        "mla r7, r8, r4, r7",
        "lsr r12, #8",
        "sel r7, r7, r12",
        "str r7, [r2], #4",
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
