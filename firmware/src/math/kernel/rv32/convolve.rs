//! Convolutions for RISC-V, on [`paired`](crate::math::kernel::portable::paired) windows.
#![allow(unsafe_code)]

use crate::math::kernel::portable::{convolve::by_fours, paired::pack};
use crate::math::kernel::work::{Filters, Groups, Packed};
use core::arch::naked_asm;
use tinyvote_format::proved::Proved;

pub use crate::math::kernel::portable::convolve::{
    GROUP, PARTS, accumulate, add, copy, lay, one, raise, room, slide, take,
};

pub fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    by_fours(pack, four, filters, groups)
}

/// Adds a word of `filter` times the pair of windows that starts at `AT`.
#[inline(always)]
fn weigh<const AT: usize>((whole, high): &mut (i32, i32), values: &Packed, filter: &[u8; 4]) {
    let early = times(values[AT], filter[0]).wrapping_add(times(values[AT + 1], filter[1]));
    let late = times(values[AT + 4], filter[2]).wrapping_add(times(values[AT + 5], filter[3]));
    *whole = whole.wrapping_add(early).wrapping_add(late);
    *high += ((early + 0x8000) >> 16) + ((late + 0x8000) >> 16);
}

#[inline(always)]
fn times(pair: u32, weight: u8) -> i32 {
    (pair as i32).wrapping_mul((weight as i8).into())
}

#[inline(always)]
fn parted((ab, b): (i32, i32), (cd, d): (i32, i32)) -> [i32; 4] {
    [ab.wrapping_sub(b << 16), b, cd.wrapping_sub(d << 16), d]
}

/// Two filters at once, so that each loaded word serves both. An odd one out is done twice.
#[inline(never)]
fn four(mut weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let words = packed.len();
    for sums in sums.chunks_mut(2) {
        let first = weights.split_off(..words).proved();
        let second = weights.split_off(..words).unwrap_or(first);
        // For each filter and pair of windows: the sum of whole words, and that of their high halves.
        let (mut a, mut b, mut c, mut d) = Default::default();
        for (values, (first, second)) in packed.iter().zip(first.iter().zip(second)) {
            weigh::<0>(&mut a, values, first);
            weigh::<2>(&mut b, values, first);
            weigh::<0>(&mut c, values, second);
            weigh::<2>(&mut d, values, second);
        }
        // The first filter's go last, so that they stay if it is alone.
        sums.last_mut().map(|sums| *sums = parted(c, d)).proved();
        sums.first_mut().map(|sums| *sums = parted(a, b)).proved();
    }
}

/// A depthwise convolution.
///
/// ```text
/// a0  weights    a1  memory, at this group of channels    a2 a4  first tap and their end
/// a3 a5  next sums and their end    a6  next tap    a7  its pixel    t0-t3  sums    t4 t5  factors
///
/// for each group of four channels:
///     sums = 0
///     for each tap:
///         for each channel c: sums[c] += memory[tap + c] * weights[c]
///     store sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn groups(
    weights: *const [u8; 4],
    memory: *const u8,
    taps: *const u32,
    sums: *mut [i32; 4],
    last_tap: *const u32,
    last_sums: *mut [i32; 4],
) {
    naked_asm!(
        ".option push; .option arch, +m",
        "2: mv a6, a2; li t0, 0; li t1, 0; li t2, 0; li t3, 0",
        "3: lw a7, 0(a6); add a7, a7, a1",
        ".irp lane, 0, 1, 2, 3",
        r"lb t4, \lane(a7); lb t5, \lane(a0); mul t4, t4, t5; add t\lane, t\lane, t4",
        ".endr",
        "addi a0, a0, 4; addi a6, a6, 4; bne a6, a4, 3b",
        "sw t0, 0(a3); sw t1, 4(a3); sw t2, 8(a3); sw t3, 12(a3)",
        "addi a1, a1, 4; addi a3, a3, 16; bne a3, a5, 2b",
        "ret",
        ".option pop",
    )
}

/// # Safety
/// See [`conv`](crate::math::kernel::conv).
#[inline(always)]
pub unsafe fn depthwise(weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    let (taps, sums) = (taps.as_ptr_range(), sums.as_mut_ptr_range());
    // SAFETY: the caller's.
    unsafe {
        groups(
            weights.as_ptr(),
            memory.as_ptr(),
            taps.start,
            sums.start,
            taps.end,
            sums.end,
        )
    }
}
