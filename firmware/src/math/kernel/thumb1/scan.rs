//! The scanner's kernels.
#![allow(unsafe_code)]

use crate::math::contrast::GAIN_BITS;
use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Rectifiers, Tap};
use core::arch::naked_asm;
use tinyvote_format::layout::networks::Neuron;

/// Two weights to a word, of which the second is for the pixel after next.
pub fn pack([a, b, c, d, e, f, g, h]: [i16; 8]) -> [u32; 4] {
    let both = |low: i16, high: i16| (i32::from(low) + (i32::from(high) << 16)) as u32;
    [both(a, c), both(b, d), both(e, g), both(f, h)]
}

/// Adds the products of the pixels from `$at` in `$even` and `$odd`, and of the two that are four
/// on, which it leaves in `$odd` and `$free`. The low half goes to `$own`, and the high to `$before`.
macro_rules! products {
    ($at:literal, $even:literal, $odd:literal, $free:literal, $own:literal, $before:literal) => {
        concat!(
            concat!(
                ".irp at, ",
                $at,
                "\n.irp even, ",
                $even,
                "\n.irp odd, ",
                $odd
            ),
            concat!(
                "\n.irp free, ",
                $free,
                "\n.irp own, ",
                $own,
                "\n.irp before, ",
                $before
            ),
            r"
            .if \at < 4
            ldrb \even, [r1, #\at]; sxtb \even, \even
            ldrb \odd, [r1, #\at + 1]; sxtb \odd, \odd
            .endif
            muls \even, r2; muls \odd, r3; adds \even, \odd
            ldrb \odd, [r1, #\at + 4]; sxtb \odd, \odd
            mov r7, r12; muls r7, \odd; adds \even, r7
            ldrb \free, [r1, #\at + 5]; sxtb \free, \free
            mov r7, lr; muls r7, \free; adds \even, r7
            sxth r7, \even
            .if \at < 8; add \own, r7; .endif
            .if \at > 0; subs \even, r7; asrs \even, #16; add \before, \even; .endif
            .endr
            .endr
            .endr
            .endr
            .endr
            .endr"
        )
    };
}

/// A pixel times a word of weights has a product for one window in its low half, and one for the
/// window before in its high half. Each half has room for the sum of four.
///
/// ```text
/// r0  taps    r1  the tap's pixels    r2 r3 r12 lr  its weights    r4-r6  pixels and sums, in turn
/// r7  a product    r8-r11  dots    stack  pixels, end, where the dots go
///
/// for each tap, for w from 0 to 4:
///     sum = pixels[2 w], [2 w + 1], [2 w + 4] and [2 w + 5], each times its word of weights
///     dots[w] += the low half of sum; dots[w - 1] += the high half
/// ```
#[unsafe(naked)]
unsafe extern "C" fn four(
    taps: *const Tap,
    pixels: *const i8,
    end: *const Tap,
    dots: *mut [i32; 4],
) {
    naked_asm!(
        "push {{r3-r7, lr}}",
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11",
        "push {{r1, r2, r4-r7}}",
        "movs r2, #0",
        ".irp acc, r8, r9, r10, r11",
        r"mov \acc, r2",
        ".endr",
        "2: ldm r0!, {{r1-r5}}",
        "mov r12, r4; mov lr, r5",
        "ldr r4, [sp]",
        "adds r1, r4",
        products!(0, "r4", "r5", "r6", "r8", "none"),
        products!(4, "r5", "r6", "r4", "r10", "r9"),
        products!(8, "r6", "r4", "r5", "none", "r11"),
        products!(2, "r4", "r5", "r6", "r9", "r8"),
        products!(6, "r5", "r6", "r4", "r11", "r10"),
        "ldr r4, [sp, #4]",
        "cmp r0, r4",
        "bne 2b",
        "add sp, #8",
        "mov r0, r8; mov r1, r9; mov r2, r10; mov r3, r11",
        "pop {{r4-r7}}",
        "mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
        "pop {{r4}}",
        "stm r4!, {{r0-r3}}",
        "pop {{r4-r7, pc}}",
    )
}
entry::correlate!(four);

/// A row is two whole words of the rings, or else parts of three.
///
/// ```text
/// r0  taps    r12  pixels, aligned down    lr  end    r3  to    r4-r6  x, y, z    r7  part of y
/// r2  shift    r1  32 - shift
///
/// for each tap:
///     load three aligned words x, y, z from its offset
///     store x >> shift | y << 32 - shift, and y >> shift | z << 32 - shift
/// ```
#[unsafe(naked)]
unsafe extern "C" fn rows(taps: *const Tap, pixels: *const i8, end: *const Tap, to: *mut [u32; 2]) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov lr, r2",
        // Every offset is a multiple of four, so r2 is how far all the rows are off a word, in bits.
        "lsls r2, r1, #30",
        "lsrs r2, #27",
        "lsrs r1, #2",
        "lsls r1, #2",
        "mov r12, r1",
        "movs r1, #32",
        "subs r1, r2",
        "2: ldr r6, [r0]",
        "add r6, r12",
        "ldm r6, {{r4, r5, r6}}",
        "lsrs r4, r2",
        "movs r7, r5",
        "lsls r7, r1",
        "orrs r4, r7",
        "lsrs r5, r2",
        "lsls r6, r1",
        "orrs r5, r6",
        "stm r3!, {{r4, r5}}",
        "adds r0, #20",
        "cmp r0, lr",
        "bne 2b",
        "pop {{r4-r7, pc}}",
    )
}
entry::gather!(rows);

/// A hidden layer of rectifiers, and the output's dot product with it.
///
/// ```text
/// r0  neurons    r1  dots    r2  weights    r12  their end    r3  gain    r4  shift
/// r5  bias, loaded by the byte    r6  z    r7  scale, then weight    lr  sum
///
/// for each neuron:
///     z = ((dot * gain >> GAIN_BITS) * scale >> shift) + bias
///     sum += (clamp(z + 64 >> 7, 0, 254) - 127) * (weight - its zero point, 64)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn units(
    neurons: *const Neuron,
    dots: *const i32,
    weights: *const u8,
    count: usize,
    gain: i32,
    shift: u32,
) -> i32 {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "adds r3, r2",
        "mov r12, r3",
        "ldr r3, [sp, #20]",
        "ldr r4, [sp, #24]",
        "movs r5, #0",
        "mov lr, r5",
        "2: ldrb r5, [r0, #4]",
        ".irp byte, 3, 2, 1",
        "lsls r5, #8",
        r"ldrb r6, [r0, #\byte]",
        "adds r5, r6",
        ".endr",
        "ldm r1!, {{r6}}",
        "muls r6, r3",
        "asrs r6, #{bits}",
        "ldrb r7, [r0]",
        "muls r6, r7",
        "asrs r6, r4",
        "adds r6, r5",
        "adds r6, #64",
        "asrs r6, #7",
        "cmp r6, #254",
        "bls 3f",
        "mvns r6, r6",
        "asrs r6, #31",
        "movs r7, #254",
        "ands r6, r7",
        "3: subs r6, #127",
        "ldrb r7, [r2]",
        "subs r7, #64",
        "muls r6, r7",
        "add lr, r6",
        "adds r0, #5",
        "adds r2, #1",
        "cmp r2, r12",
        "bne 2b",
        "mov r0, lr",
        "pop {{r4-r7, pc}}",
        bits = const GAIN_BITS,
    )
}
entry::rectify!(units);
