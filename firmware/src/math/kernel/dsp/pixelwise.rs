//! Sums and pooling for the DSP extension.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::portable::pixelwise as portable;
use crate::math::kernel::work::{Addition, Shared};
use core::{arch::asm, cell::Cell};

/// Takes four values at a time while it can.
#[inline(always)]
pub fn raise(most: &Shared, values: &Shared) {
    let ((most, rest), (values, others)) = (most.as_chunks::<4>(), values.as_chunks::<4>());
    for (most, values) in most.iter().zip(values) {
        // SAFETY: it reads two words of cells, and writes the first.
        unsafe {
            asm!(
                env!("TINYVOTE_CPU"),
                "ldr {a}, [{most}]; ldr {b}, [{values}]; ssub8 {t}, {a}, {b}; sel {a}, {a}, {b}",
                "str {a}, [{most}]",
                most = in(reg) most.as_ptr(), values = in(reg) values.as_ptr(),
                a = out(reg) _, b = out(reg) _, t = out(reg) _,
                options(nostack),
            );
        }
    }
    portable::raise(rest, others);
}

/// Adds a value at a time. Each is doubled before an `SMMLAR`, which then scales it and adds the rounding.
///
/// ```text
/// r0 r1  the addends    r2  their sums    r3  values left    r12 lr  values
/// r4 r5  minus their zero points, raised    r6-r8  the second's multiplier, rounding and shift
/// r9-r11  those of the sum
/// ```
#[unsafe(naked)]
unsafe extern "C" fn sums(
    first: *const Cell<u8>,
    second: *const Cell<u8>,
    to: *const Cell<u8>,
    count: usize,
    settings: &[i32; 8],
) {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldr r4, [sp, #36]; ldm r4, {{r4-r11}}; adds r3, #1; lsrs r3, #1; bcc 3f",
        "2:",
        ".irp half, 0, 1",
        r".if \half",
        "3:",
        ".endif",
        "ldrsb r12, [r1], #1; add r12, r5, r12, lsl #{headroom} + 1",
        // With no shift, there is no rounding to take one from.
        "add lr, r7, r12, asr #31; usat lr, #31, lr; smmlar r12, r12, r6, lr; asr r12, r12, r8",
        "ldrsb lr, [r0], #1; add lr, r4, lr, lsl #{headroom}; add r12, lr, r12, lsl #1",
        "add lr, r10, r12, asr #31; smmlar r12, r12, r9, lr; asr r12, r12, r11",
        "ssat r12, #8, r12; strb r12, [r2], #1",
        ".endr",
        "subs r3, #1; bne 2b",
        "pop {{r4-r11, pc}}",
        headroom = const Addition::HEADROOM,
    )
}

/// # Safety
/// See [`conv`](crate::math::kernel::conv).
#[inline(always)]
pub unsafe fn add(addition: &Addition, [a, b]: [&Shared; 2], to: &Shared) {
    let (second, result) = (addition.second, addition.result);
    let half = |shift: i8| (1u32.wrapping_shl(shift as u32) >> 1) as i32;
    let settings = [
        -i32::from(addition.zero_points[0]) << Addition::HEADROOM,
        -i32::from(addition.zero_points[1]) << (Addition::HEADROOM + 1),
        second.multiplier,
        half(second.shift),
        second.shift.into(),
        result.multiplier,
        (2 * addition.outlet.zero_point() + 1) * half(result.shift),
        result.shift.into(),
    ];
    // SAFETY: the caller's.
    unsafe { sums(a.as_ptr(), b.as_ptr(), to.as_ptr(), to.len(), &settings) }
}
