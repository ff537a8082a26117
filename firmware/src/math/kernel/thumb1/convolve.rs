//! Convolutions for the Cortex-M0, on [`paired`](crate::math::kernel::portable::paired) windows.
#![allow(unsafe_code)]

use crate::math::kernel::portable::{convolve::by_fours, paired::pack};
use crate::math::kernel::work::{Filters, Groups, Packed};
use core::arch::naked_asm;

pub use super::depthwise::{depthwise, slide};
pub use crate::math::kernel::portable::convolve::{
    GROUP, PARTS, accumulate, add, copy, lay, one, raise, room, take,
};

pub fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    by_fours(pack, four, filters, groups)
}

/// One filter. `r8` and `r9` add whole words, and `r2` and `r3` their high halves, which the carry
/// from the shift rounds.
///
/// ```text
/// r0  weights    r1  packed    r12  its end    r4 r5  two weights    r6 r7  pairs of values
/// r8 r2  wholes and highs of windows 0 and 1    r9 r3  those of 2 and 3    stack  sums
///
/// for each two weights, and each pair of windows:
///     product = w0 * pair0 + w1 * pair1; whole += product; high += product + 2^15 >> 16
/// each pair's sums = whole - (high << 16), high
/// ```
#[unsafe(naked)]
unsafe extern "C" fn filter(
    weights: *const [u8; 4],
    packed: *const Packed,
    end: *const Packed,
    sums: *mut [i32; 4],
) {
    naked_asm!(
        "push {{r3-r7, lr}}",
        "mov r4, r8; mov r5, r9; push {{r4, r5}}",
        "mov r12, r2",
        "movs r2, #0; movs r3, #0; mov r8, r2; mov r9, r2",
        "2:",
        ".irp k, 0, 2",
        r"ldrb r4, [r0, #\k]; sxtb r4, r4; ldrb r5, [r0, #\k + 1]; sxtb r5, r5",
        "ldm r1!, {{r6, r7}}; muls r6, r4, r6; muls r7, r5, r7; adds r6, r6, r7",
        "add r8, r6; asrs r6, r6, #16; adcs r2, r6",
        "ldm r1!, {{r6, r7}}; muls r6, r4, r6; muls r7, r5, r7; adds r6, r6, r7",
        "add r9, r6; asrs r6, r6, #16; adcs r3, r6",
        ".endr",
        "adds r0, #4; cmp r1, r12; bne 2b",
        "mov r1, r8; lsls r4, r2, #16; subs r1, r1, r4",
        "mov r5, r9; lsls r4, r3, #16; subs r5, r5, r4",
        "ldr r0, [sp, #8]; stm r0!, {{r1, r2, r5}}; str r3, [r0]",
        "pop {{r4, r5}}; mov r8, r4; mov r9, r5",
        "pop {{r3-r7, pc}}",
    )
}

fn four(weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    if weights.is_empty() || weights.len() != packed.len() * sums.len() {
        return tinyvote_format::proved::broken();
    }
    let (mut weights, words, packed) = (weights.as_ptr(), packed.len(), packed.as_ptr());
    for sums in sums {
        // SAFETY: each filter reads its own words of the weights, and as many of the windows.
        unsafe {
            filter(weights, packed, packed.add(words), sums);
            weights = weights.add(words);
        }
    }
}
