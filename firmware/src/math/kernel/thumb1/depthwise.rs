//! Depthwise convolutions for the Cortex-M0.
#![allow(unsafe_code)]

use crate::math::kernel::portable::depthwise::{Columns, channel_by};
use crate::math::kernel::work::{Filters, Shared, Strip};
use core::arch::naked_asm;
use core::cell::Cell;
use core::mem::offset_of;

/// What [`rows`] keeps on the stack.
#[repr(C)]
struct Frame {
    step: usize,
    sums: *mut i32,
    sources: *const [u32; 3],
    sources_end: *const [u32; 3],
    weights: Columns,
    /// The sums of a left column of padding, and of a right one.
    padding: [i32; 2],
    memory: *const Cell<u8>,
    /// The bytes of a row's sums whose windows end inside, and of that which padding ends.
    whole: usize,
    last: usize,
    starts_padded: usize,
    skips: usize,
}

macro_rules! column {
    () => {
        "ldrb r3, [r0]; sxtb r3, r3; ldrsb r4, [r0, r1]; ldrsb r5, [r0, r2]; add r0, r10"
    };
}

/// Sets `r7` to the column times the weights at `$offset`.
macro_rules! dot {
    ($offset:literal) => {
        concat!(
            concat!("ldr r7, [sp, #{weights} + ", $offset, "]; muls r7, r3, r7;"),
            concat!(
                "ldr r6, [sp, #{weights} + ",
                $offset,
                " + 4]; muls r6, r4, r6; adds r7, r7, r6;"
            ),
            concat!(
                "ldr r6, [sp, #{weights} + ",
                $offset,
                " + 8]; muls r6, r5, r6; adds r7, r7, r6"
            ),
        )
    };
}

/// As the portable `products`.
///
/// ```text
/// r0  top row    r1 r2  distances to the others    r3-r5  a column    r6 r7  products
/// r8  the sum that lacks one column    r9  that which lacks two    r10  step
/// r11  next sum    r12  the end of the row's whole ones    lr  next sources    stack  the frame
/// ```
#[unsafe(naked)]
unsafe extern "C" fn rows(frame: Frame) {
    naked_asm!(
        "push {{r0-r3}}; push {{r4-r7, lr}}",
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; push {{r4-r7}}",
        "mov r10, r0; mov r11, r1; mov lr, r2",
        "2: mov r3, lr; ldm r3!, {{r0-r2}}; mov lr, r3; subs r1, r1, r0; subs r2, r2, r0",
        "ldr r3, [sp, #{memory}]; adds r0, r0, r3; ldr r3, [sp, #{whole}]; add r3, r11; mov r12, r3",
        "ldr r7, [sp, #{padding}]; ldr r3, [sp, #{starts_padded}]; cmp r3, #0; bne 4f",
        column!(),
        "3:",
        dot!(0),
        "4: mov r9, r7",
        column!(),
        "5:",
        dot!(12),
        "add r7, r9; mov r8, r7; cmp r11, r12; beq 6f",
        dot!(0),
        "mov r9, r7",
        column!(),
        dot!(24),
        "add r7, r8; mov r6, r11; stm r6!, {{r7}}; mov r11, r6",
        "ldr r6, [sp, #{skips}]; cmp r6, #0; beq 5b; b 3b",
        "6: ldr r6, [sp, #{padding} + 4]; adds r7, r7, r6; mov r6, r11; str r7, [r6]",
        "ldr r6, [sp, #{whole} + 4]; add r11, r6; ldr r6, [sp, #{sources_end}]; cmp r6, lr; bne 2b",
        "pop {{r4-r7}}; mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
        "pop {{r4-r7}}; pop {{r0}}; add sp, #16; bx r0",
        sources_end = const 36 + offset_of!(Frame, sources_end),
        weights = const 36 + offset_of!(Frame, weights),
        padding = const 36 + offset_of!(Frame, padding),
        memory = const 36 + offset_of!(Frame, memory),
        whole = const 36 + offset_of!(Frame, whole),
        starts_padded = const 36 + offset_of!(Frame, starts_padded),
        skips = const 36 + offset_of!(Frame, skips),
    )
}

/// Returns true, since it finishes every channel.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the function below.
#[inline(always)]
pub unsafe fn slide(filters: &Filters, strip: &Strip, memory: &Shared, sums: &mut [i32]) -> bool {
    let products = |weights: &Columns, strip: &Strip, step, memory: &Shared, sums: &mut [i32]| {
        let padding = |[a, b, c]: [i32; 3]| (a + b + c) * i32::from(strip.zero_point);
        let frame = Frame {
            step,
            sums: sums.as_mut_ptr(),
            sources: strip.sources.as_ptr(),
            sources_end: strip.sources.as_ptr_range().end,
            weights: *weights,
            padding: [padding(weights[0]), padding(weights[2])],
            memory: memory.as_ptr(),
            whole: 4 * strip.whole_windows(),
            last: 4 * usize::from(strip.ends_padded),
            starts_padded: strip.starts_padded.into(),
            skips: strip.skips.into(),
        };
        // SAFETY: the caller's. The sums have one word to spare, for a row that ends inside.
        unsafe { rows(frame) }
    };
    for index in 0..filters.channels.len() {
        channel_by(products, filters, strip, index, memory, sums);
    }
    true
}

/// Any other depthwise convolution.
///
/// ```text
/// r0  weights    r1  memory, at this group of channels    r2  next tap    r7  end of the taps
/// r3  the tap's pixel    r4  channel    r5 r6  factors    r8-r11  sums
/// stack  first tap, next sums, their end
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
        "push {{r4-r7, lr}}",
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; push {{r2-r7}}",
        "ldr r7, [sp, #44]",
        "2: ldr r2, [sp]",
        "movs r4, #0; mov r8, r4; mov r9, r4; mov r10, r4; mov r11, r4",
        "3: ldm r2!, {{r3}}; adds r3, r3, r1",
        ".set .Llane, 0",
        ".irp sum, r8, r9, r10, r11",
        "movs r4, #.Llane; ldrsb r5, [r3, r4]; ldrsb r6, [r0, r4]",
        r"muls r5, r6, r5; add \sum, r5",
        ".set .Llane, .Llane + 1",
        ".endr",
        "adds r0, #4; cmp r2, r7; bne 3b",
        "mov r3, r8; mov r4, r9; mov r5, r10; mov r6, r11",
        "ldr r2, [sp, #4]; stm r2!, {{r3-r6}}; str r2, [sp, #4]",
        "adds r1, #4; ldr r3, [sp, #48]; cmp r2, r3; bne 2b",
        "pop {{r2-r7}}; mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
        "pop {{r4-r7, pc}}",
    )
}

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
