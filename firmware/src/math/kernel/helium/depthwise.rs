//! Depthwise convolutions for Helium, with a channel in each of four lanes.
#![allow(unsafe_code)]

use super::pixelwise::narrow;
use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::work::{Filters, Shared, Strip};
use core::mem::offset_of;
use tinyvote_format::layout::layer::Channel;

/// What [`lanes`] works on.
#[repr(C)]
struct Frame {
    weights: *const [u8; 4],
    count: usize,
    zero_point: i32,
    sources_end: *const [u32; 3],
    memory: *const u8,
    channels: *const Channel,
    sources: *const [u32; 3],
    output: usize,
    padding: i32,
    whole_windows: usize,
    skips: bool,
    starts_padded: bool,
    ends_padded: bool,
}

/// Loads a column, and for each `$to = $from + column . weights` does that, in order. The weights
/// are named by their offset in a row of the window.
macro_rules! column {
    ($($to:ident = $from:ident + $weights:literal),*) => {
        concat!(
            ".irp row, 0, 1, 2\n",
            r"vldrb.s32 q0, [r\row]; add r\row, r4", "\n",
            $(
                r"vldrb.s32 q1, [r3, #12 * \row + ", $weights, "]; vmul.i32 q1, q1, q0\n",
                r".if \row", "\nvadd.i32 ", stringify!($to), ", ", stringify!($to), ", q1\n",
                ".else\nvadd.i32 ", stringify!($to), ", ", stringify!($from), ", q1\n.endif\n",
            )*
            ".endr",
        )
    };
}

/// Rescales `q2`, and stores the lanes that have a channel.
macro_rules! finish {
    () => {
        concat!(
            "vqrdmulh.s32 q2, q2, q6;",
            narrow!("q2", "q7", "r6"),
            "; vpst; vstrbt.32 q2, [r5]; add r5, r4",
        )
    };
}

/// Slides along a strip, as the DSP kernel does. Returns the least shift.
///
/// ```text
/// r0-r2  cursors in the rows    r3  weights    r4  channels    r5  next output    r6  its zero point
/// r7  next sources    r8  their end    r9  the memory, at these channels    r10  least shift
/// r11  first channel    r12  frame    lr  windows left    p0  the lanes that have a channel
/// q0  values    q1  products    q2  a whole sum    q3  one that lacks a column    q4  two
/// q5  biases    q6  multipliers    q7  minus the shifts    stack  padding's left and right sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn lanes(frame: &Frame) -> i32 {
    kernel!(
        "push {{r4-r11, lr}}; vpush {{d8-d15}}; sub sp, #32",
        "mov r12, r0; ldm r0, {{r3, r4, r6, r8, r9}}; mov r10, #1; mov r11, #0",
        "2: sub r0, r4, r11; vctp.32 r0",
        "ldr r2, [r12, #{channels}]; add r2, r11; add r2, r2, r11, lsl #3",
        ".irp lane, 0, 1, 2, 3",
        r".if \lane",
        r"cmp r0, #\lane; it hi; addhi r2, #9",
        ".endif",
        r"ldr r1, [r2]; vmov.32 q5[\lane], r1",
        r"ldr r1, [r2, #4]; vmov.32 q6[\lane], r1",
        r"ldrsb r1, [r2, #8]; vmov.32 q7[\lane], r1",
        ".endr",
        "vminv.s32 r10, q7; vneg.s32 q7, q7",
        "ldr r7, [r12, #{sources}]; ldr r5, [r12, #{output}]; ldr r0, [r12, #{padding}]; add r5, r9",
        ".irp side, 0, 8",
        r"vldrb.s32 q0, [r3, #\side]; vldrb.s32 q1, [r3, #\side + 12]; vadd.i32 q0, q0, q1",
        r"vldrb.s32 q1, [r3, #\side + 24]; vadd.i32 q0, q0, q1; vmul.i32 q0, q0, r0",
        r"vstrw.32 q0, [sp, #2 * \side]",
        ".endr",
        "3: ldm r7!, {{r0-r2}}; add r0, r9; add r1, r9; add r2, r9",
        "vldrw.32 q4, [sp]; vadd.i32 q4, q4, q5",
        "ldrb lr, [r12, #{starts_padded}]; cmp lr, #0; bne 4f",
        column!(q4 = q5 + 0),
        "4:",
        column!(q3 = q4 + 4, q4 = q5 + 0),
        "ldrb lr, [r12, #{skips}]; cmp lr, #0; ldr lr, [r12, #{whole_windows}]; bne 6f",
        "wls lr, lr, 8f",
        "5:",
        column!(q2 = q3 + 8, q3 = q4 + 4, q4 = q5 + 0),
        finish!(),
        "le lr, 5b; b 8f",
        "6: wls lr, lr, 8f",
        "7:",
        column!(q2 = q3 + 8, q3 = q5 + 0),
        finish!(),
        column!(q3 = q3 + 4),
        "le lr, 7b",
        "8: ldrb r0, [r12, #{ends_padded}]; cbz r0, 9f",
        "vldrw.32 q2, [sp, #16]; vadd.i32 q2, q2, q3",
        finish!(),
        "9: cmp r7, r8; bne 3b",
        "adds r3, #36; add r9, #4; add r11, #4; cmp r11, r4; blo 2b",
        "mov r0, r10; add sp, #32; vpop {{d8-d15}}; pop {{r4-r11, pc}}",
        channels = const offset_of!(Frame, channels),
        sources = const offset_of!(Frame, sources),
        output = const offset_of!(Frame, output),
        padding = const offset_of!(Frame, padding),
        whole_windows = const offset_of!(Frame, whole_windows),
        skips = const offset_of!(Frame, skips),
        starts_padded = const offset_of!(Frame, starts_padded),
        ends_padded = const offset_of!(Frame, ends_padded),
    )
}

/// It finishes every channel whose shift is from 1, and returns whether all were such.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the function below.
#[inline(always)]
pub unsafe fn slide(filters: &Filters, strip: &Strip, memory: &Shared, _: &mut [i32]) -> bool {
    let frame = Frame {
        weights: filters.weights.as_ptr(),
        count: filters.channels.len(),
        zero_point: filters.outlet.zero_point(),
        sources_end: strip.sources.as_ptr_range().end,
        memory: memory.as_ptr().cast(),
        channels: filters.channels.as_ptr(),
        sources: strip.sources.as_ptr(),
        output: strip.output,
        padding: strip.zero_point.into(),
        whole_windows: strip.whole_windows(),
        skips: strip.skips,
        starts_padded: strip.starts_padded,
        ends_padded: strip.ends_padded,
    };
    // SAFETY: the caller's.
    unsafe { lanes(&frame) > 0 }
}

/// Any other depthwise convolution.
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
