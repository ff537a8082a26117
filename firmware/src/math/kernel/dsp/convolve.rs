//! Convolutions for the DSP extension. Windows are widened once. Two filters then meet three pixels
//! at a time, which takes every register, and 27 cycles for 24 products.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::work::{Batch, Filters, Runs, Shared};
use crate::math::rescale::USUAL_SHIFTS;
use core::mem::offset_of;
use tinyvote_format::layout::layer::Channel;

pub use super::depthwise::{depthwise, slide};
pub use super::pixelwise::raise;
pub use crate::math::kernel::portable::pixelwise::{accumulate, add};

pub const GROUP: usize = 3;
/// The words of a filter that one turn of the loop takes, and the bytes of code for each.
const UNROLLED: usize = 8;
const BLOCK: usize = 94;

/// A group is, for each word, the even values of its windows and then the odd ones; and then where
/// its outputs go.
pub const fn room(words: usize) -> (usize, usize) {
    (0, GROUP * (2 * words + 1))
}

/// Lays out groups.
///
/// ```text
/// r0  the batch, at this group    r1  packed    r2  its end    r3  words left    r4-r6  windows
/// r7-r9  their even values    r10-r12  their words, and then their odd values    lr  words
/// stack  memory
///
/// for each group:
///     for each word: store the three pairs of even values, and then the three of odd ones
///     store the three outputs
/// ```
#[unsafe(naked)]
unsafe extern "C" fn widen(
    batch: *const Batch,
    packed: *mut u32,
    end: *mut u32,
    memory: *const u8,
) {
    kernel!(
        "push {{r3-r11, lr}}",
        "ldr lr, [r0, #{words}]",
        "2: ldr r3, [sp]; ldr r4, [r0]; ldr r5, [r0, #4]; ldr r6, [r0, #8]",
        "add r4, r3; add r5, r3; add r6, r3",
        "adds r3, lr, #1; lsrs r3, #1; bcc 4f",
        "3:",
        ".irp half, 0, 1",
        r".if \half",
        "4:",
        ".endif",
        "ldr r10, [r4], #4; ldr r11, [r5], #4; ldr r12, [r6], #4",
        "sxtb16 r7, r10; sxtb16 r8, r11; sxtb16 r9, r12",
        "sxtb16 r10, r10, ror #8; sxtb16 r11, r11, ror #8; sxtb16 r12, r12, ror #8",
        "stm r1!, {{r7-r12}}",
        ".endr",
        "subs r3, #1; bne 3b",
        "ldr r4, [r0, #{outputs}]; ldr r5, [r0, #{outputs} + 4]; ldr r6, [r0, #{outputs} + 8]",
        "stm r1!, {{r4-r6}}; adds r0, #12; cmp r1, r2; bne 2b",
        "pop {{r3-r11, pc}}",
        words = const offset_of!(Batch, words),
        outputs = const offset_of!(Batch, outputs),
    )
}

/// What [`pairs`] keeps on the stack. The loop is entered part way, so that it ends with a filter's
/// last word; the cursors start that far back, and a word more.
#[repr(C)]
struct Frame {
    first: *const u8,
    second: *const u8,
    /// The first filter's cursor at its end.
    end: *const u8,
    /// The memory, at this pair's channel.
    output: *const u8,
    channels: *const Channel,
    channels_end: *const Channel,
    /// The bytes of two filters.
    pair: usize,
    /// The bytes of code that are skipped.
    entry: usize,
    packed: *const u32,
    packed_end: *const u32,
    /// From the cursor at the end of a group's values to the next group's.
    advance: isize,
    /// Twice the outputs' zero point, plus one.
    zero: i32,
}

/// Makes the outputs of pairs of filters. Returns the OR of each shift less one.
///
/// ```text
/// r0 r1  cursors in the filters    r2  cursor in the groups    r3 r4  weights    r5-r7  pairs of values
/// r8-r10  the first filter's sums    r11 r12 lr  the second's
/// stack  each filter's multiplier, rounding and shift; their biases; the OR; saved registers; the frame
///
/// for each two filters:
///     rounding = zero << shift - 1
///     for each group:
///         sums = bias
///         for each word, for its even weights and then its odd ones:
///             each sum += two weights . its window's two values
///         each output = saturate(scaled(sum) + rounding - (sum < 0) >> shift)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn pairs(frame: Frame) -> u32 {
    kernel!(
        "push {{r0-r3}}; push {{r4-r11, lr}}; movs r0, #0; push {{r0}}; sub sp, #32",
        "2: ldr r7, [sp, #{channels}]; ldr r12, [sp, #{zero}]; ldr lr, [sp, #32]",
        "ldr r8, [r7]; ldr r0, [r7, #4]; ldrsb r2, [r7, #8]",
        "ldr r11, [r7, #9]; ldr r3, [r7, #13]; ldrsb r5, [r7, #17]",
        "lsls r0, #1; subs r1, r2, #1; orr lr, lr, r1; lsl r1, r12, r1",
        "lsls r3, #1; subs r4, r5, #1; orr lr, lr, r4; lsl r4, r12, r4",
        "stm sp, {{r0-r5, r8, r11, lr}}",
        "ldr r2, [sp, #{packed}]",
        "3: ldr r8, [sp, #24]; ldr r11, [sp, #28]",
        "ldr r0, [sp, #{first}]; ldr r1, [sp, #{first} + 4]; ldr r3, [sp, #{entry}]",
        "mov r9, r8; mov r10, r8; mov r12, r11; mov lr, r11",
        "add pc, r3; nop",
        "4:",
        ".irp word, 0, 1, 2, 3, 4, 5, 6, 7",
        r"ldr.n r3, [r0, #4 * \word + 4]",
        r".if \word < 7",
        r"ldr.n r4, [r1, #4 * \word + 4]",
        ".endif",
        r"ldr.w r5, [r2, #24 * \word + 4]; ldr.w r6, [r2, #24 * \word + 8]",
        r"ldr.w r7, [r2, #24 * \word + 12]",
        r".if \word == 7",
        "ldr r4, [r1, #32]!",
        ".endif",
        "sxtb16 r3, r3; smlad r8, r3, r5, r8; smlad r9, r3, r6, r9; smlad r10, r3, r7, r10",
        "sxtb16 r3, r4; smlad r11, r3, r5, r11; smlad r12, r3, r6, r12; smlad lr, r3, r7, lr",
        r"ldr.w r5, [r2, #24 * \word + 16]; ldr.w r6, [r2, #24 * \word + 20]",
        r".if \word < 7",
        r"ldr.w r7, [r2, #24 * \word + 24]; ldr.n r3, [r0, #4 * \word + 4]",
        ".else",
        "ldr r7, [r2, #192]!; ldr r3, [r0, #32]!",
        ".endif",
        "sxtb16 r3, r3, ror #8; sxtb16 r4, r4, ror #8",
        "smlad r8, r3, r5, r8; smlad r9, r3, r6, r9; smlad r10, r3, r7, r10",
        "smlad r11, r4, r5, r11; smlad r12, r4, r6, r12; smlad lr, r4, r7, lr",
        ".endr",
        "ldr r3, [sp, #{first} + 8]; cmp r0, r3; bne 4b",
        "ldm sp, {{r0, r1, r3-r6}}",
        ".irp sum, r8, r9, r10",
        r"add r7, r1, \sum, asr #31; qadd r7, r7, \sum; smmlar \sum, \sum, r0, r7",
        r"asr \sum, \sum, r3; ssat \sum, #8, \sum",
        ".endr",
        ".irp sum, r11, r12, lr",
        r"add r7, r5, \sum, asr #31; qadd r7, r7, \sum; smmlar \sum, \sum, r4, r7",
        r"asr \sum, \sum, r6; ssat \sum, #8, \sum",
        ".endr",
        "ldr r0, [r2, #4]; ldr r1, [r2, #8]; ldr r3, [r2, #12]",
        "ldr r4, [sp, #{first} + 12]; ldr r5, [sp, #{packed} + 4]; ldr r6, [sp, #{packed} + 8]",
        "add r0, r4; add r1, r4; add r3, r4; add r2, r6",
        "strb r8, [r0]; strb r11, [r0, #1]; strb r9, [r1]; strb r12, [r1, #1]",
        "strb r10, [r3]; strb lr, [r3, #1]",
        "cmp r2, r5; bne 3b",
        "add r7, sp, #{first}; ldm r7, {{r0-r6}}",
        "add r0, r6; add r1, r6; add r2, r6; adds r3, #2; adds r4, #18",
        "stm r7!, {{r0-r4}}; cmp r4, r5; bne 2b",
        "add sp, #32; pop {{r0, r4-r11, lr}}; add sp, #16; bx lr",
        first = const 72 + offset_of!(Frame, first),
        channels = const 72 + offset_of!(Frame, channels),
        entry = const 72 + offset_of!(Frame, entry),
        packed = const 72 + offset_of!(Frame, packed),
        zero = const 72 + offset_of!(Frame, zero),
    )
}

/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn convolve(
    filters: &Filters,
    batch: &mut Batch,
    memory: &Shared,
    work: &mut [u32],
) -> bool {
    let (words, count) = (batch.words, filters.channels.len());
    let (memory, packed) = (memory.as_ptr().cast::<u8>(), work.as_mut_ptr());
    let end = packed.wrapping_add(batch.count.div_ceil(GROUP) * room(words).1);
    // SAFETY: the caller's.
    unsafe { widen(batch, packed, end, memory) };
    let skipped = words.wrapping_neg() % UNROLLED;
    // An odd filter out is paired with the one before it.
    let (mut from, mut to, mut shifts) = (0, count & !1, 0);
    loop {
        let filter = filters.weights.as_ptr().wrapping_add(from * words);
        let first = filter.wrapping_sub(skipped + 1);
        let frame = Frame {
            first: first.cast(),
            second: first.wrapping_add(words).cast(),
            end: filter.wrapping_add(words - 1).cast(),
            output: memory.wrapping_add(from),
            channels: filters.channels.as_ptr().wrapping_add(from),
            channels_end: filters.channels.as_ptr().wrapping_add(to),
            pair: 8 * words,
            entry: BLOCK * skipped,
            packed: packed.wrapping_sub(6 * skipped + 1),
            packed_end: end.wrapping_sub(6 * skipped + 1),
            advance: 12 - 24 * skipped as isize,
            zero: 2 * filters.outlet.zero_point() + 1,
        };
        // SAFETY: the caller's.
        shifts |= unsafe { pairs(frame) };
        if to == count {
            return shifts < USUAL_SHIFTS;
        }
        (from, to) = (count - 2, count);
    }
}

/// Sets each sum to one filter's dot product, four words at a time while it can.
///
/// ```text
/// r0  weights    r1  window    r2  words left    r3  next sum    r4  sum    r5 r7  weights
/// r6 r8  values    stack  window, words, end of the sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn dots(
    weights: *const [u8; 4],
    window: *const [u8; 4],
    words: usize,
    sums: *mut i32,
    end: *mut i32,
) {
    macro_rules! word {
        () => {
            "ldr r5, [r0], #4; ldr r6, [r1], #4; sxtb16 r7, r5; sxtb16 r8, r6; smlad r4, r7, r8, r4
            sxtb16 r5, r5, ror #8; sxtb16 r6, r6, ror #8; smlad r4, r5, r6, r4"
        };
    }
    kernel!(
        "push {{r1, r2, r4-r8, lr}}",
        "ldr lr, [sp, #32]",
        "2: ldrd r1, r2, [sp]; movs r4, #0",
        "subs r2, #4; blo 4f",
        "3:",
        ".rept 4",
        word!(),
        ".endr",
        "subs r2, #4; bhs 3b",
        "4: adds r2, #4; beq 6f",
        "5:",
        word!(),
        "subs r2, #1; bne 5b",
        "6: str r4, [r3], #4; cmp r3, lr; bne 2b",
        "pop {{r1, r2, r4-r8, pc}}",
    )
}

#[inline(always)]
pub unsafe fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    let (words, sums) = (window.len(), sums.as_mut_ptr_range());
    // SAFETY: the caller's.
    unsafe {
        dots(
            weights.as_ptr(),
            window.as_ptr(),
            words,
            sums.start,
            sums.end,
        )
    }
}

/// Copies three pieces at a time, at any alignment. They overlap to end where a run does.
#[inline(never)]
pub unsafe fn copy(from: &[u8], to: &mut [u8], runs: Runs) {
    let (mut from, mut to, length) = (from.as_ptr(), to.as_mut_ptr(), runs.length);
    macro_rules! each_run {
        ($body:expr) => {
            for _ in 0..runs.count {
                // SAFETY: the caller's, and every piece lies within its run.
                unsafe { $body };
                (from, to) = (
                    from.wrapping_add(runs.from_step),
                    to.wrapping_add(runs.to_step),
                );
            }
        };
    }
    match length {
        ..4 => each_run!(three::<u8>(from, to, length / 2, length - 1)),
        4..=12 => each_run!(three::<u32>(from, to, (length - 4) / 2, length - 4)),
        _ => each_run!({
            let (mut from, mut to) = (from, to);
            let (last_from, last_to) = (from.add(length - 12), to.add(length - 12));
            while from < last_from {
                three::<u32>(from, to, 4, 8);
                (from, to) = (from.add(12), to.add(12));
            }
            three::<u32>(last_from, last_to, 4, 8);
        }),
    }
}

#[inline(always)]
unsafe fn three<T>(from: *const u8, to: *mut u8, second: usize, third: usize) {
    // SAFETY: the caller's.
    unsafe {
        let read = |at: usize| from.add(at).cast::<T>().read_unaligned();
        let (a, b, c) = (read(0), read(second), read(third));
        to.cast::<T>().write_unaligned(a);
        to.add(second).cast::<T>().write_unaligned(b);
        to.add(third).cast::<T>().write_unaligned(c);
    }
}
