//! Convolutions for Helium, which adds up 16 products of bytes in one instruction.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::shapes::Packed;

pub use crate::math::kernel::dsp::convolve::{copy, scaled};

/// Interleaves four windows by the vector.
///
/// ```text
/// r4-r7  the windows    r1  packed    lr  bytes left, which masks the last turn    q0  values
///
/// for each 16 bytes: copy them from each window in turn
/// ```
#[unsafe(naked)]
unsafe extern "C" fn interleave(
    windows: *const [*const [u8; 4]; 4],
    packed: *mut Packed,
    bytes: usize,
) {
    kernel!(
        "push {{r4-r7, lr}}",
        "ldm r0, {{r4-r7}}; dlstp.8 lr, r2",
        "2:",
        ".irp window, r4, r5, r6, r7",
        r"vldrb.8 q0, [\window], #16; vstrb.8 q0, [r1], #16",
        ".endr",
        "letp lr, 2b",
        "pop {{r4-r7, pc}}",
    )
}

/// Sixteen values of each window in turn.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn pack(windows: [&[[u8; 4]]; 4], packed: &mut [Packed]) {
    // SAFETY: the caller's. Each four words or part of four take two items, and there is one spare.
    unsafe {
        interleave(
            &windows.map(<[_]>::as_ptr),
            packed.as_mut_ptr(),
            4 * windows[0].len(),
        )
    }
}

/// Defines `$name(weights, input, bytes, sums, their end)`, with a sum in each of `$sums`.
///
/// ```text
/// r0  next filter    r1  input    r2  bytes    r3  next sums    r12  their end    lr  bytes left
/// r5 r7  cursors in the filter and the input    q0  weights    q1  values    r4 (r6 r8 r10)  sums
///
/// for each filter:
///     sums = 0
///     for each 16 weights: each window's sum += weights . its 16 values
///     store sums
/// ```
macro_rules! filters {
    ($name:ident, $input:ty, $sum:ty, $sums:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            weights: *const [u8; 4],
            input: *const $input,
            bytes: usize,
            sums: *mut $sum,
            end: *mut $sum,
        ) {
            kernel!(
                "push {{r4-r10, lr}}",
                "ldr r12, [sp, #32]",
                "2: mov r5, r0; mov r7, r1; add r0, r2",
                concat!(".irp sum, ", $sums),
                r"mov \sum, #0",
                ".endr",
                "dlstp.8 lr, r2",
                "3: vldrb.8 q0, [r5], #16",
                concat!(".irp sum, ", $sums),
                r"vldrb.8 q1, [r7], #16; vmlava.s8 \sum, q0, q1",
                ".endr",
                "letp lr, 3b",
                concat!("stm r3!, {{", $sums, "}}"),
                "cmp r3, r12; bne 2b",
                "pop {{r4-r10, pc}}",
            )
        }
    };
}

filters!(on_four, Packed, [i32; 4], "r4, r6, r8, r10");
filters!(on_one, [u8; 4], i32, "r4");

#[inline(always)]
pub unsafe fn four(weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let (bytes, sums) = (4 * (packed.len() - 1), sums.as_mut_ptr_range());
    // SAFETY: the caller's.
    unsafe {
        on_four(
            weights.as_ptr(),
            packed.as_ptr(),
            bytes,
            sums.start,
            sums.end,
        )
    }
}

#[inline(always)]
pub unsafe fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    let sums = sums.as_mut_ptr_range();
    // SAFETY: the caller's.
    unsafe {
        on_one(
            weights.as_ptr(),
            window.as_ptr(),
            4 * window.len(),
            sums.start,
            sums.end,
        )
    }
}

/// A depthwise convolution, with a channel in each lane.
///
/// ```text
/// r0  weights    r1  memory, at this group of channels    r2  first tap    r3  next sums
/// r4  next tap    r5  its pixel    r6  taps    lr  taps left    r12  end of the sums
/// q0  values    q1  weights    q2  sums
///
/// for each group of four channels:
///     sums = 0
///     for each tap: sums += memory[tap ..] * weights
///     store sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn groups(
    weights: *const [u8; 4],
    memory: *const u8,
    taps: *const u32,
    sums: *mut [i32; 4],
    count: usize,
    end: *mut [i32; 4],
) {
    kernel!(
        "push {{r4-r6, lr}}",
        "ldrd r6, r12, [sp, #16]",
        "2: mov r4, r2; vmov.i32 q2, #0; dls lr, r6",
        "3: ldr r5, [r4], #4; add r5, r1; vldrb.s32 q0, [r5]; vldrb.s32 q1, [r0], #4",
        "vmul.i32 q0, q0, q1; vadd.i32 q2, q2, q0; le lr, 3b",
        "vstrw.32 q2, [r3], #16; adds r1, #4; cmp r3, r12; bne 2b",
        "pop {{r4-r6, pc}}",
    )
}

#[inline(always)]
pub unsafe fn depthwise(weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    let sums = sums.as_mut_ptr_range();
    // SAFETY: the caller's.
    unsafe {
        groups(
            weights.as_ptr(),
            memory.as_ptr(),
            taps.as_ptr(),
            sums.start,
            taps.len(),
            sums.end,
        )
    }
}
