//! Convolutions for the DSP extension. Windows are widened once. Two filters then meet three pixels
//! at a time, which takes every register, and 27 cycles for 24 products.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::work::{Filters, Groups, Pixels, Runs, Shared};
use crate::math::rescale::USUAL_SHIFTS;
use core::mem::offset_of;
use tinyvote_format::layout::layer::Channel;

pub use super::depthwise::{depthwise, slide};
pub use super::pixelwise::{add, raise};
pub use crate::math::kernel::portable::pixelwise::accumulate;

pub const GROUP: usize = 3;
/// The rows of a 3x3 window are widened from where they lie.
pub const PARTS: usize = 3;
/// The words of a filter that one turn of the loop takes.
const UNROLLED: usize = 8;

/// A group is, for each word, the even values of its windows and then the odd ones; and then where
/// its outputs go.
pub const fn room(words: usize) -> (usize, usize) {
    (0, GROUP * (2 * words + 1))
}

/// A last group may have two pixels, but not one, and none is left to go by itself.
pub fn take(left: usize, most: usize) -> usize {
    let pixels = left.min(most).saturating_sub(usize::from(left == most + 1));
    pixels.saturating_sub(2 * usize::from(pixels % GROUP == 1))
}

/// What [`widen`] lays out.
#[repr(C)]
struct Part {
    from: *const u8,
    /// The first pixel's place in its group, at this part.
    to: *mut u32,
    /// The pixels that are left of that group.
    lanes: usize,
    count: usize,
    output: usize,
    output_step: usize,
    from_step: usize,
    /// The bytes from a place to where its output is noted, and from the last of a group to the next.
    to_output: usize,
    to_next_group: usize,
    words: usize,
}

/// Lays out one part of the windows of some pixels, and notes their outputs.
///
/// ```text
/// r0  part    r1  window    r2  its place    r3  lanes    r4  pixels left    r5  output
/// r6 r7  cursors in both    lr  words left    r8-r11  words    r12  a pair of values
///
/// for each pixel, and each word: store its even values, and three words on its odd ones
/// ```
#[unsafe(naked)]
unsafe extern "C" fn widen(part: &Part) {
    macro_rules! store {
        () => {
            r"sxtb16 r12, \word; sxtb16 \word, \word, ror #8; str r12, [r7], #12; str \word, [r7], #12"
        };
    }
    kernel!(
        "push {{r4-r11, lr}}",
        "ldm r0, {{r1-r5}}",
        "2: ldr r8, [r0, #20]; ldr r9, [r0, #24]; ldr r10, [r0, #28]; ldr lr, [r0, #36]",
        "str r5, [r2, r10]; add r5, r8; mov r6, r1; mov r7, r2; add r1, r9",
        "subs lr, #4; blo 4f",
        "3: ldr r9, [r6, #4]; ldr r10, [r6, #8]; ldr r11, [r6, #12]; ldr r8, [r6], #16",
        ".irp word, r8, r9, r10, r11",
        store!(),
        ".endr",
        "subs lr, #4; bhs 3b",
        "4: adds lr, #4; bne 6f",
        "5: adds r2, #4; subs r3, #1; beq 7f",
        "subs r4, #1; bne 2b",
        "pop {{r4-r11, pc}}",
        "6: ldr r8, [r6], #4",
        ".irp word, r8",
        store!(),
        ".endr",
        "subs lr, #1; bne 6b; b 5b",
        "7: ldr r8, [r0, #32]; add r2, r8; movs r3, #3; subs r4, #1; bne 2b",
        "pop {{r4-r11, pc}}",
    )
}

/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn lay(groups: &mut Groups, first: usize, pixels: &Pixels, channels: usize) {
    let (memory, group) = (groups.memory.as_ptr().cast::<u8>(), room(groups.words).1);
    let mut part = Part {
        from: memory,
        to: (groups.work.as_mut_ptr()).wrapping_add(first / GROUP * group + first % GROUP),
        lanes: GROUP - first % GROUP,
        count: pixels.count.into(),
        output: pixels.output,
        output_step: channels,
        from_step: pixels.window_step,
        to_output: 24 * groups.words,
        to_next_group: 24 * groups.words,
        words: groups.words / pixels.parts.max(1),
    };
    for &start in pixels.window.iter().take(pixels.parts) {
        part.from = memory.wrapping_add(start);
        // SAFETY: the caller's.
        unsafe { widen(&part) };
        part.to = part.to.wrapping_add(6 * part.words);
        part.to_output -= 24 * part.words;
    }
}

/// What a kernel for pairs of filters keeps on the stack. The loop is entered part way, so that it ends with a filter's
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

/// Defines `$name`, which makes the outputs of pairs of filters for groups of three pixels or of
/// two. It returns the OR of each shift less one.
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
macro_rules! pairs {
    ($name:ident, $pixels:literal, $word:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(frame: Frame) -> u32 {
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
                "mov r9, r8; mov r12, r11",
                third!("mov r10, r8; mov lr, r11"),
                "add pc, r3; nop",
                // The last word's loads move the cursors on.
                "4:",
                ".irp word, 0, 1, 2, 3, 4, 5, 6, 7",
                $word,
                ".endr",
                "ldr r3, [sp, #{first} + 8]; cmp r0, r3; bne 4b",
                "ldm sp, {{r0, r1, r3-r6}}",
                finish!("r8", "r0", "r1", "r3"),
                finish!("r9", "r0", "r1", "r3"),
                third!(finish!("r10", "r0", "r1", "r3")),
                finish!("r11", "r4", "r5", "r6"),
                finish!("r12", "r4", "r5", "r6"),
                third!(finish!("lr", "r4", "r5", "r6")),
                "ldr r0, [r2, #4]; ldr r1, [r2, #8]; ldr r3, [r2, #12]; ldr r4, [sp, #{first} + 12]",
                "ldr r5, [sp, #{packed} + 4]; ldr r6, [sp, #{packed} + 8]",
                "add r0, r4; add r1, r4; add r2, r6",
                "strb r8, [r0]; strb r11, [r0, #1]; strb r9, [r1]; strb r12, [r1, #1]",
                third!("add r3, r4; strb r10, [r3]; strb lr, [r3, #1]"),
                "cmp r2, r5; bne 3b",
                "add r7, sp, #{first}; ldm r7, {{r0-r6}}",
                "add r0, r6; add r1, r6; add r2, r6; adds r3, #2; adds r4, #18",
                "stm r7!, {{r0-r4}}; cmp r4, r5; bne 2b",
                "add sp, #32; pop {{r0, r4-r11, lr}}; add sp, #16; bx lr",
                pixels = const $pixels,
                first = const 72 + offset_of!(Frame, first),
                channels = const 72 + offset_of!(Frame, channels),
                entry = const 72 + offset_of!(Frame, entry),
                packed = const 72 + offset_of!(Frame, packed),
                zero = const 72 + offset_of!(Frame, zero),
            )
        }
    };
}

/// Code for a group's third pixel.
macro_rules! third {
    ($code:expr) => {
        concat!(".if {pixels} > 2\n", $code, "\n.endif")
    };
}

/// Turns `$sum` into a byte, through `r7`.
macro_rules! finish {
    ($sum:literal, $multiplier:literal, $rounding:literal, $shift:literal) => {
        concat!(
            concat!(
                "add r7, ",
                $rounding,
                ", ",
                $sum,
                ", asr #31; qadd r7, r7, ",
                $sum,
                ";"
            ),
            concat!(
                "smmlar r7, ",
                $sum,
                ", ",
                $multiplier,
                ", r7; asrs r7, ",
                $shift,
                ";"
            ),
            concat!("ssat ", $sum, ", #8, r7"),
        )
    };
}

// There is no register to keep the first filter's word in, so it is loaded twice.
pairs!(
    on_three,
    3,
    r"ldr.n r3, [r0, #4 * \word + 4]; ldr.w r5, [r2, #24 * \word + 4]
    ldr.w r6, [r2, #24 * \word + 8]; ldr.w r7, [r2, #24 * \word + 12]
    .if \word < 7; ldr.n r4, [r1, #4 * \word + 4]; .else; ldr r4, [r1, #32]!; .endif
    sxtb16 r3, r3; smlad r8, r3, r5, r8; smlad r9, r3, r6, r9; smlad r10, r3, r7, r10
    sxtb16 r3, r4; smlad r11, r3, r5, r11; smlad r12, r3, r6, r12; smlad lr, r3, r7, lr
    ldr.w r5, [r2, #24 * \word + 16]; ldr.w r6, [r2, #24 * \word + 20]
    .if \word < 7; ldr.w r7, [r2, #24 * \word + 24]; ldr.n r3, [r0, #4 * \word + 4]
    .else; ldr r7, [r2, #192]!; ldr r3, [r0, #32]!; .endif
    sxtb16 r3, r3, ror #8; smlad r8, r3, r5, r8; smlad r9, r3, r6, r9; smlad r10, r3, r7, r10
    sxtb16 r4, r4, ror #8; smlad r11, r4, r5, r11; smlad r12, r4, r6, r12; smlad lr, r4, r7, lr"
);
// `r7` and `r10` take the odd values, and `lr` each two weights.
pairs!(
    on_two,
    2,
    r"ldr.w r5, [r2, #24 * \word + 4]; ldr.w r6, [r2, #24 * \word + 8]
    ldr.w r7, [r2, #24 * \word + 16]; ldr.w r10, [r2, #24 * \word + 20]
    .if \word < 7; ldr.n r3, [r0, #4 * \word + 4]; ldr.n r4, [r1, #4 * \word + 4]
    .else; ldr r3, [r0, #32]!; ldr r4, [r1, #32]!; adds r2, #192; .endif
    sxtb16 lr, r3; smlad r8, lr, r5, r8; smlad r9, lr, r6, r9
    sxtb16 lr, r3, ror #8; smlad r8, lr, r7, r8; smlad r9, lr, r10, r9
    sxtb16 lr, r4; smlad r11, lr, r5, r11; smlad r12, lr, r6, r12
    sxtb16 lr, r4, ror #8; smlad r11, lr, r7, r11; smlad r12, lr, r10, r12"
);

/// The bytes of code for one word, in the kernel for so many `pixels`.
const fn block(pixels: usize) -> usize {
    if pixels == 3 { 94 } else { 68 }
}

#[inline(always)]
pub unsafe fn convolve(filters: &Filters, groups: &mut Groups) -> bool {
    let (words, count, whole) = (groups.words, filters.channels.len(), groups.pixels / GROUP);
    let (skipped, group) = (words.wrapping_neg() % UNROLLED, room(words).1);
    let start = groups.work.as_ptr().wrapping_sub(6 * skipped + 1);
    let middle = start.wrapping_add(whole * group);
    // An odd filter out is paired with the one before it.
    let (mut from, mut to, mut shifts) = (0, count & !1, 0);
    loop {
        let filter = filters.weights.as_ptr().wrapping_add(from * words);
        let first = filter.wrapping_sub(skipped + 1);
        let frame = |pixels, packed, packed_end| Frame {
            first: first.cast(),
            second: first.wrapping_add(words).cast(),
            end: filter.wrapping_add(words - 1).cast(),
            output: groups.memory.as_ptr().wrapping_add(from).cast(),
            channels: filters.channels.as_ptr().wrapping_add(from),
            channels_end: filters.channels.as_ptr().wrapping_add(to),
            pair: 8 * words,
            entry: block(pixels) * skipped,
            packed,
            packed_end,
            advance: 12 - 24 * skipped as isize,
            zero: 2 * filters.outlet.zero_point() + 1,
        };
        if whole > 0 {
            // SAFETY: the caller's.
            shifts |= unsafe { on_three(frame(3, start, middle)) };
        }
        if groups.pixels > GROUP * whole {
            // SAFETY: the caller's, and what `take` leaves over is two pixels.
            shifts |= unsafe { on_two(frame(2, middle, middle.wrapping_add(group))) };
        }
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
pub unsafe fn copy(from: &Shared, to: &Shared, runs: Runs) {
    let (mut from, length) = (from.as_ptr().cast::<u8>(), runs.length);
    let mut to = to.as_ptr().cast::<u8>().cast_mut();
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
