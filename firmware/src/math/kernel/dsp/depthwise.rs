//! Depthwise convolutions for the DSP extension.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::work::{Filters, Shared, Strip};
use crate::math::rescale::{USUAL_BIAS, USUAL_SHIFTS};
use core::mem::offset_of;
use tinyvote_format::layout::layer::Channel;

/// The windows that one turn of the loop takes, and the bytes of code for each, by the stride.
const UNROLLED: usize = 4;
const BLOCK: [usize; 2] = [44, 60];

/// What [`channels`] keeps on the stack.
#[repr(C)]
struct Frame {
    weights: *const [u8; 4],
    channels: *const Channel,
    count: usize,
    /// The input's zero point, in both halves.
    padding: u32,
    rows: *const [u32; 3],
    rows_end: *const [u32; 3],
    sums: *mut i32,
    /// Whether a row's first column is read.
    starts_inside: usize,
    /// The bytes of the sums that the loop makes, and of that which padding ends.
    whole: usize,
    last: usize,
    /// The bytes of code that are skipped.
    entry: usize,
    skips: usize,
    output: usize,
    /// Twice the outputs' zero point, plus one.
    zero: i32,
    /// It moves on with the channel.
    memory: *const u8,
}

/// Loads a column: its upper two values into `r3`, and the lowest into `r5`.
macro_rules! column {
    () => {
        "ldrsb.w r3, [r0]; ldrsb.n r4, [r0, r1]; ldrsb.n r5, [r0, r2]
        uxtah r0, r0, r12; pkhbt r3, r3, r4, lsl #16"
    };
}
macro_rules! left {
    () => {
        "smuad r6, r3, r8; smlabb r6, r5, r11, r6"
    };
}
macro_rules! middle {
    () => {
        "smlad r7, r3, r9, r6; smlabt r7, r5, r11, r7"
    };
}
macro_rules! right {
    () => {
        "smlad r4, r3, r10, r7; smlabt r4, r5, r12, r4; str r4, [lr], #4"
    };
}
/// Turns a sum into a byte. With the sum doubled, one `SMMLAR` scales it and adds the rounding.
macro_rules! finish {
    () => {
        r"add \sum, r8, \sum, lsl #1; add r12, r10, \sum, asr #31; smmlar \sum, \sum, r9, r12
        asr \sum, \sum, r11; ssat \sum, #8, \sum; strb \sum, [r2]; add r2, r3"
    };
}

/// Slides along a strip, a channel at a time. Returns the OR of each shift less one, and of each
/// bias as a number that is as small if it is usual.
///
/// ```text
/// r0  top row    r1 r2  distances to the others    r3-r5  a column    lr  next sum
/// r6  the sum that lacks two columns    r7  that which lacks one
/// r8-r10  the upper weights of each column    r11 r12  the lowest, and the step between columns
/// stack  channel, next row, the loop's last sum and its entry, padding's left and right sums, the OR;
///        saved registers; the frame
///
/// for each channel:
///     for each row:
///         far = first column . left; near = far + second . middle; far = second . left
///         for each further column:
///             store near + column . right
///             stride 1: near = far + column . middle; far = column . left
///             stride 2: near = column . left + next column . middle
///         store near + padding . right, if it ends in padding
///     each output = saturate(scaled(sum + bias) + rounding - (sum + bias < 0) >> shift)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn channels(frame: Frame) -> u32 {
    kernel!(
        "push {{r0-r3}}; push {{r4-r11, lr}}; sub sp, #28",
        "ldrd r1, r2, [sp, #{entry}]; adr r0, 5f; cbz r2, 1f; adr r0, 4f",
        "1: add r0, r1; str r0, [sp, #12]; movs r0, #0; str r0, [sp, #24]",
        "2: str r0, [sp]; bic r1, r0, #3",
        "ldr r2, [sp, #{weights}]; ldr r12, [sp, #{weights} + 8]; ldr r5, [sp, #{weights} + 12]",
        "ldr lr, [sp, #{rows} + 8]; add r2, r0; add r2, r2, r1, lsl #3",
        "ldrsb r8, [r2]; ldrsb r9, [r2, #4]; ldrsb r10, [r2, #8]",
        "ldrsb r0, [r2, #12]; ldrsb r1, [r2, #16]; ldrsb r3, [r2, #20]",
        "ldrsb r11, [r2, #24]; ldrsb r6, [r2, #28]; ldrsb r7, [r2, #32]; ldr r4, [sp, #{rows}]",
        "pkhbt r8, r8, r0, lsl #16; pkhbt r9, r9, r1, lsl #16; pkhbt r10, r10, r3, lsl #16",
        "pkhbt r11, r11, r6, lsl #16; pkhbt r12, r12, r7, lsl #16",
        "smuad r6, r5, r8; smlabb r6, r5, r11, r6; smuad r7, r5, r10; smlabt r7, r5, r12, r7",
        "str r6, [sp, #16]; str r7, [sp, #20]",
        "3: ldr r0, [r4]; ldr r1, [r4, #4]; ldr r2, [r4, #8]; ldr r3, [sp, #{output} + 8]",
        "ldr r6, [sp, #16]",
        "ldr r5, [sp, #{rows} + 12]; ldr r7, [sp, #{whole}]",
        "subs r1, r0; subs r2, r0; add r0, r3; adds r4, #12; str r4, [sp, #4]; add r7, lr; str r7, [sp, #8]",
        "cbnz r5, 1f",
        "20:",
        column!(),
        middle!(),
        left!(),
        "ldr r3, [sp, #12]; mov pc, r3",
        "1:",
        column!(),
        left!(),
        "b 20b",
        ".p2align 2",
        "4:",
        ".rept 4",
        column!(),
        right!(),
        left!(),
        column!(),
        middle!(),
        ".endr",
        "ldr r3, [sp, #8]; cmp r3, lr; bne 4b; b 6f",
        ".p2align 2",
        "5:",
        ".rept 4",
        column!(),
        right!(),
        middle!(),
        left!(),
        ".endr",
        "ldr r3, [sp, #8]; cmp r3, lr; bne 5b",
        "6: ldr r3, [sp, #20]; ldr r5, [sp, #{whole} + 4]; ldr r4, [sp, #4]; ldr r6, [sp, #{rows} + 4]",
        "add r3, r7; str r3, [lr]; add lr, r5; cmp r4, r6; bne 3b",
        "ldr r4, [sp]; ldr r5, [sp, #{weights} + 4]; ldr r3, [sp, #{weights} + 8]; ldr r6, [sp, #24]",
        "ldr r0, [sp, #{rows} + 8]; ldr r2, [sp, #{output}]; ldr r10, [sp, #{output} + 4]",
        "ldr r7, [sp, #{output} + 8]; add r2, r7; adds r7, #1; str r7, [sp, #{output} + 8]",
        "add r5, r4; add r5, r5, r4, lsl #3",
        "ldr r8, [r5]; ldr r9, [r5, #4]; ldrsb r11, [r5, #8]",
        "sub r4, r11, #1; lsl r10, r10, r4; orrs r6, r4",
        "add r4, r8, #{bias}; orr r6, r6, r4, lsr #{bias_shift}; str r6, [sp, #24]",
        "lsl r8, r8, #1; sub r1, lr, r0; subs r1, #16; blo 8f",
        "7: ldm r0!, {{r4-r7}}",
        ".irp sum, r4, r5, r6, r7",
        finish!(),
        ".endr",
        "subs r1, #16; bhs 7b",
        "8: adds r1, #16; beq 1f",
        "9: ldr r4, [r0], #4",
        ".irp sum, r4",
        finish!(),
        ".endr",
        "subs r1, #4; bne 9b",
        "1: ldr r0, [sp]; adds r0, #1; cmp r0, r3; bne 2b",
        "add sp, #24; pop {{r0, r4-r11, lr}}; add sp, #16; bx lr",
        weights = const 64 + offset_of!(Frame, weights),
        rows = const 64 + offset_of!(Frame, rows),
        whole = const 64 + offset_of!(Frame, whole),
        entry = const 64 + offset_of!(Frame, entry),
        output = const 64 + offset_of!(Frame, output),
        bias = const USUAL_BIAS,
        bias_shift = const (2 * USUAL_BIAS as u32 / USUAL_SHIFTS).ilog2(),
    )
}

/// Returns false if it may have left wrong outputs for channels that are not usual.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the function below.
#[inline(always)]
pub unsafe fn slide(filters: &Filters, strip: &Strip, memory: &Shared, sums: &mut [i32]) -> bool {
    let (memory, whole) = (memory.as_ptr().cast::<u8>(), strip.whole_windows());
    let rows = strip.sources.as_ptr_range();
    let skipped = match whole {
        0 => UNROLLED,
        _ => whole.wrapping_neg() % UNROLLED,
    };
    let frame = Frame {
        weights: filters.weights.as_ptr(),
        channels: filters.channels.as_ptr(),
        count: filters.channels.len(),
        padding: u32::from(i16::from(strip.zero_point) as u16) * 0x1_0001,
        rows: rows.start,
        rows_end: rows.end,
        sums: sums.as_mut_ptr(),
        starts_inside: usize::from(!strip.starts_padded),
        whole: 4 * whole,
        last: 4 * usize::from(strip.ends_padded),
        entry: skipped * BLOCK[usize::from(strip.skips)],
        skips: strip.skips.into(),
        output: strip.output,
        zero: 2 * filters.outlet.zero_point() + 1,
        memory,
    };
    // SAFETY: the caller's. The sums have one word to spare, for a row that ends inside.
    unsafe { channels(frame) < USUAL_SHIFTS }
}

/// One tap, whose place is in `r8`, for the four sums `r4` to `r7`.
macro_rules! tap {
    () => {
        "ldr r8, [r1, r8]; ldr r9, [r0], #4; sxtb16 r10, r8; sxtb16 r11, r9
        smlabb r4, r10, r11, r4; smlatt r6, r10, r11, r6
        sxtb16 r8, r8, ror #8; sxtb16 r9, r9, ror #8
        smlabb r5, r8, r9, r5; smlatt r7, r8, r9, r7"
    };
}

/// Takes three taps at a time while it can.
///
/// ```text
/// r0  weights    r1  memory, at this group of channels    r2  next tap    r3  next sums
/// r4-r7  sums    r8 r10  odd and even values    r9 r11  odd and even weights
/// r12  taps left    lr  end of the sums    stack  first tap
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
    count: usize,
    end: *mut [i32; 4],
) {
    kernel!(
        "push {{r2, r4-r11, lr}}",
        "2: ldr r2, [sp]; ldrd r12, lr, [sp, #40]",
        "movs r4, #0; movs r5, #0; movs r6, #0; movs r7, #0",
        "subs r12, #3; blo 4f",
        "3:",
        ".rept 3",
        "ldr r8, [r2], #4",
        tap!(),
        ".endr",
        "subs r12, #3; bhs 3b",
        "4: adds r12, #3; beq 6f",
        "5: ldr r8, [r2], #4",
        tap!(),
        "subs r12, #1; bne 5b",
        "6: stm r3!, {{r4-r7}}; adds r1, #4; cmp r3, lr; bne 2b",
        "pop {{r2, r4-r11, pc}}",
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
