//! The rows of the pyramid.
#![allow(unsafe_code)]

use crate::math::kernel::scan_entry as entry;
use core::arch::naked_asm;

/// Blends two rows by the byte, since a frame may lie anywhere.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r7  its end    r3  part    r4 r5  a pixel of each
///
/// for each pixel: to = upper + ((lower - upper) * part + 128 >> 8)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn between(
    upper: *const [u8; 4],
    lower: *const [u8; 4],
    to: *mut u32,
    words: usize,
    part: u32,
) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "lsls r3, #2",
        "adds r7, r3, r2",
        "ldr r3, [sp, #20]",
        "2: .irp byte, 0, 1, 2, 3",
        r"ldrb r4, [r0, #\byte]",
        r"ldrb r5, [r1, #\byte]",
        "subs r5, r4",
        "muls r5, r3",
        // The shift carries out the bit that rounds.
        "asrs r5, #8",
        "adcs r4, r5",
        r"strb r4, [r2, #\byte]",
        ".endr",
        "adds r0, #4",
        "adds r1, #4",
        "adds r2, #4",
        "cmp r2, r7",
        "bne 2b",
        "pop {{r4-r7, pc}}",
    )
}
entry::blend!(between);

/// The place within a pixel is the top byte of `r1`, so a step carries into the pixel's address.
///
/// ```text
/// r0  from    r1  place    r2  to    r12  its end    r3  step, less a whole pixel
/// r4 r5  left and right pixel    r6  fraction    r7  one
///
/// for each sample:
///     sample = left + ((right - left) * fraction + 128 >> 8); step on
///     store it as a signed pixel: less 128, and one more if that is negative
/// ```
#[unsafe(naked)]
unsafe extern "C" fn samples(from: *const u8, at: usize, to: *mut u32, words: usize, step: usize) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "lsls r3, #2",
        "adds r3, r2",
        "mov r12, r3",
        "ldr r3, [sp, #20]",
        "lsls r3, #24",
        "lsls r1, #24",
        "movs r7, #1",
        "2: .irp byte, 0, 1, 2, 3",
        "ldrb r4, [r0]",
        "ldrb r5, [r0, #1]",
        "subs r5, r4",
        "lsrs r6, r1, #24",
        "muls r5, r6",
        "asrs r5, #8",
        "adcs r4, r5",
        "subs r4, #128",
        "asrs r5, r4, #31",
        "subs r4, r5",
        r"strb r4, [r2, #\byte]",
        "adds r1, r3",
        "adcs r0, r7",
        ".endr",
        "adds r2, #4",
        "cmp r2, r12",
        "bne 2b",
        "pop {{r4-r7, pc}}",
    )
}
entry::interpolate!(samples);

/// Made unsigned, the pixels add up in two lanes of a word.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r12  its end    r4 r5  a word of each    r6  its odd bytes
/// r3  sign bits    r7  mask of even bytes    lr  2 to round, and 4 * 128 to flip the sign back
///
/// for each two pixels: to = two of upper + two of lower + 2 >> 2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn means(
    upper: *const [u32; 2],
    lower: *const [u32; 2],
    to: *mut u32,
    words: usize,
) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "lsls r3, #2",
        "adds r3, r2",
        "mov r12, r3",
        "ldr r3, 6f",
        "mov lr, r3",
        "ldr r3, 7f",
        "ldr r7, 8f",
        "2: .irp first, 0, 2",
        "ldm r0!, {{r4}}",
        "ldm r1!, {{r5}}",
        "eors r4, r3",
        "eors r5, r3",
        "lsrs r6, r4, #8",
        "ands r4, r7",
        "ands r6, r7",
        "adds r4, r6",
        "lsrs r6, r5, #8",
        "ands r5, r7",
        "ands r6, r7",
        "adds r4, r5",
        "adds r4, r6",
        "add r4, lr",
        "lsrs r4, #2",
        r"strb r4, [r2, #\first]",
        "lsrs r4, #16",
        r"strb r4, [r2, #\first + 1]",
        ".endr",
        "adds r2, #4",
        "cmp r2, r12",
        "bne 2b",
        "pop {{r4-r7, pc}}",
        ".balign 4",
        // The first rounds, and makes the means signed again.
        "6: .word 0x02020202",
        "7: .word 0x80808080",
        "8: .word 0x00FF00FF",
    )
}
entry::halve!(means);
