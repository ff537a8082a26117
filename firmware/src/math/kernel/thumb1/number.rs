//! From numbers to their codes.
#![allow(unsafe_code)]

use crate::math::kernel::portable::numbers_by;
use crate::math::kernel::shapes::Unfilled;
use crate::math::line::{LEAST_SCALE, Line, number};
use core::arch::naked_asm;
use tinyvote_format::layout::columns::{Knot, MISSING};

/// Loads the knot at `r0` into `r3`, and compares it with the number.
macro_rules! knot {
    () => {
        r"ldrb r3, [r0, #3]
        .irp byte, 2, 1, 0
        lsls r3, #8
        ldrb r5, [r0, #\byte]
        adds r3, r5
        .endr
        movs r5, r3
        eors r5, r7
        cmp r5, r6"
    };
}

/// The code of `bits`, or [`MISSING`] if the knots around it are under [`LEAST_SCALE`].
///
/// ```text
/// r0  knot    r2  end of the knots    r1  number, then the remainder over the quotient
/// r4 r3  low and high knot; r3 then the span    r7  what orders floats as integers
/// r6  the number, so ordered; then a shift    r5  scale, then rise
///
/// find the knots around the number; past an end, return that end's code
/// count the three in units of the larger knot's last place
/// return from + ((number - low) * rise + span / 2) / span, by eight steps of long division
/// ```
#[unsafe(naked)]
unsafe extern "C" fn follow(first: *const Knot, bits: u32, end: *const Knot) -> u8 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        // With r7, floats of the number's sign order as integers do.
        "asrs r7, r1, #31",
        "lsrs r7, #1",
        "movs r6, r1",
        "eors r6, r7",
        knot!(),
        "bgt 7f",
        "2: movs r4, r3",
        "adds r0, #5",
        "cmp r0, r2",
        "beq 6f",
        knot!(),
        "ble 2b",
        // r5 is the scale, in whose units the number and both knots are then counted.
        "lsls r5, r4, #1; lsrs r5, #24",
        "lsls r6, r3, #1; lsrs r6, #24",
        "cmp r5, r6",
        "bhs 3f",
        "movs r5, r6",
        "3: cmp r5, #{least}",
        "blo 8f",
        "movs r2, #1",
        "lsls r2, #31",
        ".irp bits, r1, r3, r4",
        r"lsls r6, \bits, #1; lsrs r6, #24; subs r6, r5, r6",
        r"asrs r7, \bits, #31",
        r"lsls \bits, #8; orrs \bits, r2; lsrs \bits, #8; lsrs \bits, r6",
        r"eors \bits, r7; subs \bits, r7",
        ".endr",
        "subs r3, r4",
        "subs r1, r4",
        "lsrs r5, r3, #23",
        "beq 4f",
        "lsrs r3, #2",
        "lsrs r1, #2",
        "4: ldrb r5, [r0, #4]",
        "subs r0, #1",
        "ldrb r0, [r0]",
        "subs r5, r0",
        "muls r1, r5",
        "lsrs r5, r3, #1",
        "adds r1, r5",
        // Each step shifts a bit of the quotient in under the remainder.
        "lsls r3, #7",
        ".rept 8",
        "cmp r1, r3",
        "blo 5f",
        "subs r1, r3",
        "5: adcs r1, r1",
        ".endr",
        "uxtb r1, r1",
        "adds r0, r1",
        "pop {{r4-r7, pc}}",
        "6: subs r0, #5",
        "7: ldrb r0, [r0, #4]",
        "pop {{r4-r7, pc}}",
        "8: movs r0, #{missing}",
        "pop {{r4-r7, pc}}",
        least = const LEAST_SCALE,
        missing = const MISSING,
    )
}

/// As the portable `numbers`.
#[inline(never)]
pub fn numbers(row: &mut Unfilled<'_>, words: &[u32]) -> usize {
    numbers_by(row, words, |knots, bits| {
        if knots.is_empty() {
            return MISSING;
        }
        let all = knots.as_ptr_range();
        // SAFETY: the kernel reads only the knots, of which there is at least one.
        match unsafe { follow(all.start, bits, all.end) } {
            MISSING => number(knots, bits),
            code => code,
        }
    })
}

/// Returns the end of the features that it has set. `line` is as [`along`] makes it.
///
/// ```text
/// r0  feature    r1  words    lr  end    r12  line    r2  its next field, then the quotient
/// r3  word, then its part of the line, then the remainder    r4-r7  fields
///
/// for each word:
///     part = the number in units of the scale - low; stop unless 0 <= part <= length
///     above = (part >> coarse) * rise + span / 2
///     quotient = (above >> drop) * inverse >> 24, and one more if a whole span is left
///     feature = from - 127 + quotient
/// ```
#[unsafe(naked)]
unsafe extern "C" fn straight(
    features: *mut i8,
    words: *const u32,
    end: *const i8,
    line: &[u32; 10],
) -> *const i8 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov lr, r2",
        "mov r12, r3",
        "2: mov r2, r12",
        "ldm r1!, {{r3}}",
        "ldm r2!, {{r4, r5}}",
        "lsls r6, r3, #1; lsrs r6, #24; subs r4, r6",
        "blo 3f",
        "asrs r6, r3, #31",
        "lsls r3, #8; orrs r3, r5; lsrs r3, #8; lsrs r3, r4",
        "eors r3, r6; subs r3, r6",
        "ldm r2!, {{r4-r7}}",
        "subs r3, r4",
        "cmp r3, r5",
        "bhi 3f",
        "lsrs r3, r6; muls r3, r7",
        "ldm r2!, {{r4-r7}}",
        "lsrs r2, r4, #1; adds r3, r2",
        "movs r2, r3; lsrs r2, r5; muls r2, r6; lsrs r2, #24",
        "movs r5, r4; muls r5, r2; subs r3, r5",
        "cmp r3, r4; adcs r7, r2",
        "strb r7, [r0]",
        "adds r0, #1",
        "cmp r0, lr",
        "bne 2b",
        "3: pop {{r4-r7, pc}}",
    )
}

/// As the portable `along`. It divides once, for an inverse that gives each quotient or one less.
#[inline(never)]
pub fn along(line: &Line, words: &[u32], features: &mut [i8]) -> usize {
    let (count, first) = (words.len().min(features.len()), features.as_mut_ptr());
    let span = line.length >> line.coarse;
    if count == 0 || span == 0 || line.scale < LEAST_SCALE {
        return 0;
    }
    let drop = 20u32.saturating_sub(span.leading_zeros());
    let inverse = (1u32 << 24)
        .checked_div(((span - 1) >> drop) + 1)
        .unwrap_or(0);
    let Line {
        scale,
        low,
        length,
        coarse,
        from,
        rise,
    } = *line;
    let from = from.wrapping_sub(127);
    let line = [
        scale,
        1 << 31,
        low as u32,
        length,
        coarse,
        rise,
        span,
        drop,
        inverse,
        from,
    ];
    // SAFETY: it reads and writes at least one and at most `count` of each.
    unsafe { straight(first, words.as_ptr(), first.add(count), &line).addr() - first.addr() }
}
