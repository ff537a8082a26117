//! Convolutions for Helium, which adds up 16 products of bytes in one instruction.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::portable::convolve::note;
use crate::math::kernel::work::{Filters, Groups, Pixels, Runs, Shared};
use core::{cell::Cell, mem::offset_of};
use tinyvote_format::layout::layer::Channel;

pub use super::depthwise::{depthwise, slide};
use super::pixelwise::narrow;
pub use super::pixelwise::{accumulate, add, raise};

pub use crate::math::kernel::portable::convolve::{GROUP, PARTS};

/// Windows are read where they lie.
pub const fn room(_words: usize) -> (usize, usize) {
    (0, 2 * GROUP)
}

pub fn take(left: usize, most: usize) -> usize {
    left.min(most)
}

#[inline(always)]
pub fn lay(groups: &mut Groups, first: usize, pixels: &Pixels, channels: usize) {
    let base = groups.memory.as_ptr().expose_provenance();
    note(groups, first, pixels, channels, base);
}

/// What [`each_filter`] keeps on the stack.
#[repr(C)]
struct Frame {
    /// One load starts four sums from the bias. They are in even registers, around the filter's.
    start: [i32; 3],
    filter: *const [u8; 4],
    last_start: i32,
    bytes: usize,
    channels: *const Channel,
    channels_end: *const Channel,
    groups: *const u32,
    groups_end: *const u32,
    memory: *const u8,
    zero_point: i32,
}

/// Makes the outputs of a batch. Returns the OR of each shift less one.
///
/// ```text
/// r0  next group    r11  their end    r1 r3 r5 r7  cursors in its windows    r9  cursor in the filter
/// r4 r6 r8 r10  sums    r2  multiplier    r12  the memory, at this channel    lr  bytes left
/// q0  weights, and then the sums    q1  values    q2  minus the shift    q3  zero point
/// stack  the frame, with the OR in place of the memory
///
/// for each filter, and each four pixels:
///     sums = bias
///     for each 16 weights: each window's sum += weights . its 16 values
///     rescale the sums as a vector, and scatter them
/// ```
#[unsafe(naked)]
unsafe extern "C" fn each_filter(frame: &Frame) -> i32 {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldm r0, {{r1-r12}}; push {{r1-r12}}",
        "vdup.32 q3, r12; mov r12, r11; mov r11, r10; movs r0, #0; str r0, [sp, #{memory}]",
        "2: ldr r1, [sp, #{channels}]; ldr r4, [r1]; ldr r2, [r1, #4]; ldrsb r3, [r1, #8]",
        "strd r4, r4, [sp]; str r4, [sp, #8]; str r4, [sp, #16]",
        "negs r3, r3; vdup.32 q2, r3; ldr r0, [sp, #{memory}]; orn r0, r0, r3; str r0, [sp, #{memory}]",
        "ldr r0, [sp, #{groups}]",
        "3: ldm r0!, {{r1, r3, r5, r7}}; ldm sp, {{r4, r6, r8, r9, r10, lr}}",
        "dlstp.8 lr, lr",
        "4: vldrb.8 q0, [r9], #16",
        "vldrb.8 q1, [r1], #16; vmlava.s8 r4, q0, q1; vldrb.8 q1, [r3], #16; vmlava.s8 r6, q0, q1",
        "vldrb.8 q1, [r5], #16; vmlava.s8 r8, q0, q1; vldrb.8 q1, [r7], #16; vmlava.s8 r10, q0, q1",
        "letp lr, 4b",
        "vmov q0[2], q0[0], r4, r8; vmov q0[3], q0[1], r6, r10; vqrdmulh.s32 q0, q0, r2",
        narrow!("q0", "q2", "q3"),
        "vldrw.32 q1, [r0], #16; vstrb.32 q0, [r12, q1]",
        "cmp r0, r11; bne 3b",
        "add r0, sp, #12; ldm r0, {{r0-r4}}; add r0, r2; adds r3, #9; add r12, #1",
        "str r0, [sp, #12]; str r3, [sp, #{channels}]; cmp r3, r4; bne 2b",
        "ldr r0, [sp, #{memory}]; add sp, #48; pop {{r4-r11, pc}}",
        channels = const offset_of!(Frame, channels),
        groups = const offset_of!(Frame, groups),
        memory = const offset_of!(Frame, memory),
    )
}

/// It finishes every channel whose shift is from 1.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    let (table, channels) = (groups.work.as_ptr(), filters.channels.as_ptr_range());
    let frame = Frame {
        start: [0; 3],
        filter: filters.weights.as_ptr(),
        last_start: 0,
        bytes: 4 * groups.words,
        channels: channels.start,
        channels_end: channels.end,
        groups: table,
        groups_end: table.wrapping_add(2 * groups.pixels.next_multiple_of(GROUP)),
        memory: groups.memory.as_ptr().cast(),
        zero_point: filters.outlet.zero_point(),
    };
    // SAFETY: the caller's.
    unsafe { each_filter(&frame) >= 0 }
}

/// Sets each sum to one filter's dot product.
///
/// ```text
/// r0  next filter    r1  window    r2  bytes    r3  next sum    r12  the sums' end    lr  bytes left
/// r5 r6  cursors in the filter and the window    q0  weights    q1  values    r4  sum
/// ```
#[unsafe(naked)]
unsafe extern "C" fn dots(
    weights: *const [u8; 4],
    window: *const [u8; 4],
    bytes: usize,
    sums: *mut i32,
    end: *mut i32,
) {
    kernel!(
        "push {{r4-r6, lr}}",
        "ldr r12, [sp, #16]",
        "2: mov r5, r0; mov r6, r1; add r0, r2; movs r4, #0; dlstp.8 lr, r2",
        "3: vldrb.8 q0, [r5], #16; vldrb.8 q1, [r6], #16; vmlava.s8 r4, q0, q1; letp lr, 3b",
        "str r4, [r3], #4; cmp r3, r12; bne 2b",
        "pop {{r4-r6, pc}}",
    )
}

#[inline(always)]
pub unsafe fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    let (bytes, sums) = (4 * window.len(), sums.as_mut_ptr_range());
    // SAFETY: the caller's.
    unsafe {
        dots(
            weights.as_ptr(),
            window.as_ptr(),
            bytes,
            sums.start,
            sums.end,
        )
    }
}

/// Copies runs by the vector.
///
/// ```text
/// r0 r1  this run, and its copy    r2  length    r3  runs left    r4 r5  steps    r6 r7  cursors
/// ```
#[unsafe(naked)]
unsafe extern "C" fn each_run(
    from: *const Cell<u8>,
    to: *const Cell<u8>,
    length: usize,
    count: usize,
    from_step: usize,
    to_step: usize,
) {
    kernel!(
        "push {{r4-r7, lr}}",
        "ldrd r4, r5, [sp, #20]",
        "2: mov r6, r0; mov r7, r1; dlstp.8 lr, r2",
        "3: vldrb.8 q0, [r6], #16; vstrb.8 q0, [r7], #16; letp lr, 3b",
        "add r0, r4; add r1, r5; subs r3, #1; bne 2b",
        "pop {{r4-r7, pc}}",
    )
}

#[inline(always)]
pub unsafe fn copy(from: &Shared, to: &Shared, runs: Runs) {
    let (from, to, count) = (from.as_ptr(), to.as_ptr(), runs.count.into());
    // SAFETY: the caller's.
    unsafe { each_run(from, to, runs.length, count, runs.from_step, runs.to_step) }
}
