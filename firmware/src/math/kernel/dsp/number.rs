//! From numbers to their codes.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::shapes::Unfilled;
use crate::math::line::{LEAST_SCALE, Line};
use core::mem::MaybeUninit;
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::proved::Proved;

/// The most columns in a call: enough to spread its cost thin, for 128 bytes of stack.
const MOST: usize = 64;

/// Finds the first knot above the number, by comparisons that suit the number's sign, and loads
/// it, the one before and their codes. Past the first, in `r3`, or the last, in `r2`, it jumps to
/// take that end's code.
macro_rules! search {
    ($above:literal, $not_above:literal) => {
        concat!(
            concat!(
                "cmp r2, r1\n b",
                $not_above,
                " 8f\n cmp r3, r1\n b",
                $above,
                " 7f\n"
            ),
            concat!("1: ldr r3, [r0, #5]!\n cmp r3, r1\n b", $above, " 11f\n"),
            concat!("ldr r3, [r0, #5]!\n cmp r3, r1\n b", $not_above, " 1b\n"),
            "11: ldr r2, [r0, #-5]\n ldrb r6, [r0, #4]\n ldrb r0, [r0, #-1]",
        )
    };
}

/// Turns the `f32` in `$bits`, whose exponent is in `$exponent`, into units of the scale in `r12`.
/// It takes the hidden bit from `r4`.
macro_rules! fixed {
    ($bits:literal, $exponent:literal) => {
        concat!(
            concat!(".irp bits, ", $bits, "\n.irp exponent, ", $exponent),
            r"
            sub \exponent, r12, \exponent
            bfi r4, \bits, #0, #23
            lsr \exponent, r4, \exponent
            eor \exponent, \exponent, \bits, asr #31
            sub \bits, \exponent, \bits, asr #31
            .endr
            .endr",
        )
    };
}

/// The next word and the last one's end, and the next feature, operand and column.
#[repr(C)]
struct Cursor(*const u32, *const u32, *mut i8, *mut u8, *const u8);

/// Encodes at least one word, unless it must stop, and moves `cursor` on.
///
/// ```text
/// r7  word    r8  end of the words    r9  feature    r10  operands    r11  next column
/// lr  its flags    r0  knot, then the low code, then the code    r6  high code    r1  number
/// r2 r3  low and high knot, then rise and span    r12  scale    r4  hidden bit    r5  a shift
///
/// for each word:
///     stop at a flag other than FEATURE, at NaN, or at a scale under LEAST_SCALE
///     find the knots around the number; past an end, take that end's code
///     count the three in units of the larger knot's last place
///     code = from + ((number - low) * rise + span / 2) / span
///     operands = code, 254 - code; feature = code - 127
/// ```
#[unsafe(naked)]
unsafe extern "C" fn follow(cursor: &mut Cursor) {
    kernel!(
        "push {{r0, r4-r11, lr}}",
        "ldm r0, {{r7-r11}}",
        "mov r4, #0x800000",
        "sub sp, #4",
        // A column, whose start is kept on the stack: r11 is its end, lr its flags and r0 a knot.
        "2: ldrb lr, [r11]",
        "ldrb r2, [r11, #1]",
        "ldr r1, [r7], #4",
        "str r11, [sp]",
        "bics r3, lr, #{feature}",
        "bne 9f",
        "add r0, r11, #2",
        "adds r2, r2, r2, lsl #2",
        "add r11, r0, r2",
        "beq 81f",
        "ldr r2, [r11, #-5]",
        "ldr r3, [r0]",
        "cmp r1, #0",
        "blt 6f",
        search!("gt", "le"),
        "cmp r2, #0",
        "blt 61f",
        // Neither knot is negative, so the scale is that of the high one.
        "lsr r12, r3, #23",
        "cmp r12, #{least}",
        "blo 9f",
        ".irp bits, r1, r2",
        r"sub r5, r12, \bits, lsr #23",
        r"bfi r4, \bits, #0, #23",
        r"lsr \bits, r4, r5",
        ".endr",
        "bfi r4, r3, #0, #23",
        "subs r3, r4, r2",
        "4: subs r1, r1, r2",
        "41: cmp r3, #0x800000",
        "itt hs",
        "lsrhs r3, #2",
        "lsrhs r1, #2",
        "subs r2, r6, r0",
        "muls r1, r2",
        "add r1, r1, r3, lsr #1",
        "udiv r1, r1, r3",
        "add r0, r1",
        // The code is in r0. A column without a feature writes one that the next overwrites.
        "5: rsb r1, r0, #254",
        "orr r1, r0, r1, lsl #8",
        "subs r0, #127",
        "51: strh r1, [r10], #2",
        "strb r0, [r9]",
        "add r9, r9, lr, lsr #1",
        "cmp r7, r8",
        "bne 2b",
        "91: pop {{r0, r1}}",
        "stm r1, {{r7-r11}}",
        "pop {{r4-r11, pc}}",
        "6:",
        search!("lo", "hs"),
        "cmp r3, #0",
        "bge 61f",
        // Both are negative, so the scale is that of the low one.
        "lsr r12, r2, #23",
        "subs r5, r12, #256",
        "cmp r5, #{least}",
        "blo 9f",
        ".irp bits, r1, r3",
        r"sub r5, r12, \bits, lsr #23",
        r"bfi r4, \bits, #0, #23",
        r"lsr \bits, r4, r5",
        ".endr",
        "bfi r4, r2, #0, #23",
        "subs r3, r4, r3",
        "subs r1, r4, r1",
        "b 41b",
        "61: ubfx r5, r2, #23, #8",
        "ubfx r12, r3, #23, #8",
        "cmp r12, r5",
        "it lo",
        "movlo r12, r5",
        "cmp r12, #{least}",
        "blo 9f",
        fixed!("r2", "r5"),
        "ubfx r5, r3, #23, #8",
        fixed!("r3", "r5"),
        "ubfx r5, r1, #23, #8",
        fixed!("r1", "r5"),
        "subs r3, r3, r2",
        "b 4b",
        // A NaN lies past one of the ends.
        "8: sub r0, r11, #5",
        "7: ldrb r0, [r0, #4]",
        "lsls r1, #1",
        "cmp r1, #0xFF000000",
        "bls 5b",
        "b 9f",
        // A column without knots is missing.
        "81: lsls r1, #1",
        "cmp r1, #0xFF000000",
        "mov r0, #0",
        "mov r1, #-1",
        "bls 51b",
        // Gives the word and the column back.
        "9: subs r7, #4",
        "ldr r11, [sp]",
        "b 91b",
        feature = const FEATURE,
        least = const LEAST_SCALE,
    )
}

/// As the portable `numbers`.
#[inline(always)]
pub fn numbers(row: &mut Unfilled<'_>, words: &[u32]) -> usize {
    // A form that is empty is written here instead.
    let mut unread = MaybeUninit::<[u16; MOST]>::uninit();
    let (mut count, first, unread) = (words.len().min(MOST), words.as_ptr(), unread.as_mut_ptr());
    let (mut features, mut operands) = (unread.cast(), unread.cast());
    if !row.features.is_empty() {
        (features, count) = (row.features.as_mut_ptr(), count.min(row.features.len()));
    }
    if !row.operands.is_empty() {
        (operands, count) = (row.operands.as_mut_ptr(), count.min(row.operands.len() / 2));
    }
    if count == 0 {
        return 0;
    }
    let columns = row.columns.0;
    let mut cursor = Cursor(
        first,
        first.wrapping_add(count),
        features,
        operands,
        columns.as_ptr(),
    );
    // SAFETY: there is a whole column, a feature and two operands for each word. A search ends by
    // the last knot, which is above the number, and looks back only from a knot after the first.
    unsafe { follow(&mut cursor) };
    let done = (cursor.0.addr() - first.addr()) / 4;
    row.columns.0 = columns
        .get(cursor.4.addr() - columns.as_ptr().addr()..)
        .proved();
    row.advance(cursor.2.addr() - features.addr(), 2 * done);
    done
}

/// The loop of [`straight`]. `$shift` sets `r3` to how far the exponent of `r12` is below the
/// scale, and `$sign` gives `r3` its sign.
macro_rules! each {
    ($shift:literal, $sign:literal) => {
        concat!(
            "2: ldr r12, [r1], #4\n",
            $shift,
            "\n blo 3f
            bfi r4, r12, #0, #23
            lsr r3, r4, r3\n",
            $sign,
            "\n subs r3, r3, r6
            cmp r3, r7
            bhi 3f
            lsr r3, r3, r8
            mla r3, r3, r10, r9
            udiv r3, r3, r11
            strb r3, [r0], #1
            cmp r0, r2
            bne 2b
            3: pop {{r4-r11, pc}}",
        )
    };
}

/// Returns the end of the features that it has set.
///
/// ```text
/// r0  feature    r1  words    r2  end    r4  hidden bit    r12  word    r3  part of the line
/// r5  scale    r6  low    r7  length    r8  coarse    r9  what is added    r10  rise    r11  span
///
/// for each word:
///     part = the number in units of the scale - low; stop unless 0 <= part <= length
///     feature = ((part >> coarse) * rise + r9) / span
/// ```
#[unsafe(naked)]
unsafe extern "C" fn straight(
    features: *mut i8,
    words: *const u32,
    end: *const i8,
    line: &Line,
) -> *const i8 {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldm r3, {{r5-r10}}",
        // r11 is the span. r9 takes the rounding, and what makes the quotient a feature.
        "lsr r11, r7, r8",
        "add r9, #129",
        "mul r9, r9, r11",
        "add r9, r9, r11, lsr #1",
        "mov r4, #0x800000",
        "cmp r6, #0",
        "blt 4f",
        // On a line from zero up, a sign bit makes the exponent too large.
        each!("subs r3, r5, r12, lsr #23", ""),
        "4:",
        each!(
            "ubfx r3, r12, #23, #8; subs r3, r5, r3",
            "eor r3, r3, r12, asr #31; sub r3, r3, r12, asr #31"
        ),
    )
}

/// As the portable `along`.
#[inline(always)]
pub fn along(line: &Line, words: &[u32], features: &mut [i8]) -> usize {
    let (count, first) = (words.len().min(features.len()), features.as_mut_ptr());
    if count == 0 || line.scale < LEAST_SCALE {
        return 0;
    }
    // SAFETY: it reads and writes at least one and at most `count` of each.
    unsafe { straight(first, words.as_ptr(), first.add(count), line).addr() - first.addr() }
}
