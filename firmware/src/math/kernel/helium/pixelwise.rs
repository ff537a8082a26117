//! Sums and pooling for Helium.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::work::{Addition, Shared};
use core::cell::Cell;

/// Ends the rescaling of a vector, through `q1`: shifts it by `$shift`, which is below zero, with a
/// half rounded away from zero, adds `$zero`, and holds each lane's low byte to a byte.
macro_rules! narrow {
    ($q:literal, $shift:literal, $zero:literal) => {
        concat!(
            concat!(
                "vshr.s32 q1, ",
                $q,
                ", #31; vadd.i32 ",
                $q,
                ", ",
                $q,
                ", q1;"
            ),
            concat!("vrshl.s32 ", $q, ", ", $q, ", ", $shift, ";"),
            concat!("vadd.i32 ", $q, ", ", $q, ", ", $zero, ";"),
            concat!("vqmovnb.s32 ", $q, ", ", $q, "; vqmovnb.s16 ", $q, ", ", $q),
        )
    };
}
pub(super) use narrow;

/// Adds four values at a time.
///
/// ```text
/// r0 r1  the addends    r2  their sums    lr  values left    r4 r5  their zero points, raised
/// r6 r7  the second's multiplier, and minus its shift    r8  -1 if it has a shift
/// r9  the sum's multiplier    q2  minus its shift    r11  its zero point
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
        "ldr r4, [sp, #36]; ldm r4, {{r4-r11}}; vdup.32 q2, r10; dlstp.32 lr, r3",
        "2: vldrb.s32 q0, [r1], #4; vshl.i32 q0, q0, #{headroom}; vsub.i32 q0, q0, r5",
        "vqrdmulh.s32 q0, q0, r6; vshr.u32 q1, q0, #31; vmla.s32 q0, q1, r8; vrshl.s32 q0, r7",
        "vldrb.s32 q1, [r0], #4; vshl.i32 q1, q1, #{headroom} - 1; vsub.i32 q1, q1, r4",
        "vadd.i32 q0, q0, q1; vqrdmulh.s32 q0, q0, r9",
        narrow!("q0", "q2", "r11"),
        "vstrb.32 q0, [r2], #4; letp lr, 2b",
        "pop {{r4-r11, pc}}",
        headroom = const Addition::HEADROOM,
    )
}

/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn add(addition: &Addition, [a, b]: [&Shared; 2], to: &Shared) {
    let (second, result) = (addition.second, addition.result);
    let settings = [
        i32::from(addition.zero_points[0]) << (Addition::HEADROOM - 1),
        i32::from(addition.zero_points[1]) << Addition::HEADROOM,
        second.multiplier,
        -i32::from(second.shift),
        -i32::from(second.shift > 0),
        result.multiplier,
        -i32::from(result.shift),
        addition.outlet.zero_point(),
    ];
    // SAFETY: the caller's.
    unsafe { sums(a.as_ptr(), b.as_ptr(), to.as_ptr(), to.len(), &settings) }
}

/// Takes the greater of 16 values at a time.
#[unsafe(naked)]
unsafe extern "C" fn greater(most: *const Cell<u8>, values: *const Cell<u8>, count: usize) {
    kernel!(
        "push {{lr}}; dlstp.8 lr, r2",
        "2: vldrb.8 q0, [r0]; vldrb.8 q1, [r1], #16; vmax.s8 q0, q0, q1",
        "vstrb.8 q0, [r0], #16; letp lr, 2b",
        "pop {{pc}}",
    )
}

#[inline(always)]
pub unsafe fn raise(most: &Shared, values: &Shared) {
    // SAFETY: the caller's.
    unsafe { greater(most.as_ptr(), values.as_ptr(), most.len()) }
}

/// Adds four values at a time to their sums.
#[unsafe(naked)]
unsafe extern "C" fn total(sums: *mut i32, values: *const Cell<u8>, count: usize) {
    kernel!(
        "push {{lr}}; dlstp.32 lr, r2",
        "2: vldrw.32 q0, [r0]; vldrb.s32 q1, [r1], #4; vadd.i32 q0, q0, q1",
        "vstrw.32 q0, [r0], #16; letp lr, 2b",
        "pop {{pc}}",
    )
}

#[inline(always)]
pub unsafe fn accumulate(sums: &mut [i32], values: &Shared) {
    // SAFETY: the caller's.
    unsafe { total(sums.as_mut_ptr(), values.as_ptr(), sums.len()) }
}
