//! Convolutions for RISC-V: the scalar ones, but for the general depthwise one.
#![allow(unsafe_code)]

use core::arch::naked_asm;

pub use crate::math::kernel::scalar::convolve::{
    GROUP, PARTS, accumulate, add, convolve, copy, lay, one, raise, room, slide, take,
};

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
