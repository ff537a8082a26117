//! The rows of the pyramid.
#![allow(unsafe_code)]

use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Column, SUM_SHIFT};
use core::arch::naked_asm;

/// Blends two rows by the word if both lie on one, and else by the byte.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r7  its end    r3  part    r4 r5  a pixel or a word of each
/// By the word: r7  mask of even bytes    r6  odd pixels    r12  the end    lr  halves, to round
///
/// for each pixel: to = upper + ((lower - upper) * part + 128 >> 8)
/// or for each word: do that for its odd pixels, two at once, and then for the even ones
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
        "movs r4, r0",
        "orrs r4, r1",
        "lsls r4, #30",
        "beq 3f",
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
        "3: mov r12, r7",
        "ldr r7, 6f",
        "mov lr, r7",
        "ldr r7, 7f",
        "4: ldr r4, [r0]",
        "ldr r5, [r1]",
        "lsrs r4, #8; ands r4, r7; lsrs r5, #8; ands r5, r7",
        "subs r5, r4; muls r5, r3; lsls r4, #8; adds r6, r4, r5; add r6, lr",
        "ldm r0!, {{r4}}",
        "ldm r1!, {{r5}}",
        "ands r4, r7; ands r5, r7",
        "subs r5, r4; muls r5, r3; lsls r4, #8; adds r4, r5; add r4, lr",
        "lsrs r4, #8; ands r4, r7; bics r6, r7; orrs r4, r6",
        "stm r2!, {{r4}}",
        "cmp r2, r12",
        "bne 4b",
        "pop {{r4-r7, pc}}",
        ".balign 4",
        "6: .word 0x00800080",
        "7: .word 0x00FF00FF",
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

/// Makes words of pixels signed, from `from` at any alignment. If `SUMS`, it returns 257 times the
/// sums of their low and of their high halves' bytes, before the sign bits are flipped.
///
/// ```text
/// r0  from, aligned    r1  to    r12  its end    r2 r3  shifts of the last word and of the next
/// r4 r5  those words, in turn    r6  a part of one    r7  sign bits    lr  sum
///
/// for each word, joined from two: word += 1 in each byte under 128; store word ^ 0x80808080
/// ```
#[unsafe(naked)]
unsafe extern "C" fn signs<const SUMS: u8>(
    from: *const [u8; 4],
    to: *mut u32,
    words: usize,
) -> u32 {
    macro_rules! word {
        ($last:literal, $next:literal) => {
            concat!(
                concat!(".irp last, ", $last, "\n.irp next, ", $next),
                r"
                ldm r0!, {{\next}}
                lsrs \last, r2; movs r6, \next; lsls r6, r3; orrs \last, r6
                movs r6, r7; bics r6, \last; lsrs r6, #7; adds \last, r6
                .if {sums}; rev16 r6, \last; add lr, \last; add lr, r6; .endif
                eors \last, r7
                stm r1!, {{\last}}
                .endr
                .endr"
            )
        };
    }
    naked_asm!(
        "push {{r4-r7, lr}}",
        "lsls r6, r2, #2",
        "adds r3, r1, r6",
        "mov r12, r3",
        "movs r7, #0",
        "mov lr, r7",
        "ldr r7, 6f",
        // On a word, nothing is taken from the last one, and none is loaded ahead.
        "negs r3, r0",
        "lsls r3, #30",
        "lsrs r3, #27",
        "beq 1f",
        "lsrs r0, #2",
        "lsls r0, #2",
        "ldm r0!, {{r4}}",
        "movs r5, r4",
        "1: movs r2, #32",
        "subs r2, r3",
        "lsls r6, #30",
        "bcs 21f",
        "2:",
        word!("r4", "r5"),
        "21:",
        word!("r5", "r4"),
        "cmp r1, r12",
        "bne 2b",
        "mov r0, lr",
        "pop {{r4-r7, pc}}",
        ".balign 4",
        "6: .word 0x80808080",
        sums = const SUMS,
    )
}

/// As the portable `sign`.
#[inline(always)]
pub fn sign(from: &[[u8; 4]], to: &mut [u32]) {
    if let words @ 1.. = from.len().min(to.len()) {
        // SAFETY: the kernel writes that many words, and reads only those that hold a byte of `from`.
        unsafe { signs::<0>(from.as_ptr(), to.as_mut_ptr(), words) };
    }
}

/// As the portable `sign_and_sum`.
#[inline(always)]
pub fn sign_and_sum(from: &[[u8; 4]], to: &mut [u32]) -> i32 {
    /// Times 257, it is one.
    const INVERSE: u32 = 0xFF00_FF01;
    let words = from.len().min(to.len());
    // The bytes of more words would not add up in half a word.
    if !(1..=128).contains(&words) {
        sign(from, to);
        return crate::math::kernel::portable::sum(to);
    }
    // SAFETY: as in `sign`.
    let halves = unsafe { signs::<1>(from.as_ptr(), to.as_mut_ptr(), words) }.wrapping_mul(INVERSE);
    ((halves & 0xFFFF) + (halves >> 16)) as i32 - 512 * words as i32
}

/// Moves the running sums down a row.
///
/// ```text
/// r0  columns    r1 r2  the ends of entering and leaving    r3  minus the columns left
/// r4 r5  the new and the old pixel, then the column    r6  change of the sum so far    r7  of the squares
///
/// for each column: r6 += new - old; r7 += (new - old) * (new + old); column += r6, r7
/// ```
#[unsafe(naked)]
unsafe extern "C" fn sums<const LEAVES: u8>(
    columns: *mut Column,
    entering: *const i8,
    leaving: *const i8,
    count: usize,
) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "movs r6, #0; movs r7, #0",
        "adds r1, r3; adds r2, r3",
        "negs r3, r3",
        "lsrs r4, r3, #1",
        "bcs 21f",
        ".irp entry, 2, 21",
        r"\entry: ldrsb r4, [r1, r3]",
        ".if {leaves}",
        "ldrsb r5, [r2, r3]",
        "subs r5, r4, r5; adds r4, r4; subs r4, r5; muls r4, r5; lsls r5, #{shift}",
        ".else",
        "lsls r5, r4, #{shift}; muls r4, r4",
        ".endif",
        "adds r6, r5; adds r7, r4",
        "ldr r4, [r0]; ldr r5, [r0, #4]",
        "adds r4, r6; adds r5, r7",
        "stm r0!, {{r4, r5}}",
        "adds r3, #1",
        ".endr",
        "bne 2b",
        "pop {{r4-r7, pc}}",
        leaves = const LEAVES,
        shift = const SUM_SHIFT,
    )
}
entry::slide!(sums);
