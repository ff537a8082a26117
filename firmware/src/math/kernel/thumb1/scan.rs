//! The scanner's kernels.
#![allow(unsafe_code)]

use crate::math::contrast::GAIN_BITS;
use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Rectifiers, Tap};
use core::arch::naked_asm;
use tinyvote_format::layout::networks::Neuron;

/// The even weights, and then the odd ones.
pub fn pack([a, b, c, d, e, f, g, h]: [i16; 8]) -> [u32; 4] {
    bytemuck::cast([a, c, e, g, b, d, f, h])
}

/// Even pixels meet only even weights, so four weights stay in registers while seven pixels pass.
/// A product overwrites a pixel or a weight at its last use, and otherwise a copy.
///
/// ```text
/// r0  taps    r12  pixels    lr  end    r1  the tap's pixels    r2  pixel    r3  product
/// r4-r7  weights    r8-r11  dots    stack  where the dots go
///
/// for each tap, for its even pixels and then its odd ones:
///     load the four weights that meet them
///     for each of seven pixels p, and each window w that has it: dots[w] += weights[p - w] * pixel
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
        "push {{r4-r7}}",
        "mov r12, r1",
        "mov lr, r2",
        "movs r2, #0",
        ".irp acc, r8, r9, r10, r11",
        r"mov \acc, r2",
        ".endr",
        "2: ldm r0!, {{r1}}",
        "add r1, r12",
        ".irp odd, 0, 1",
        "ldm r0!, {{r4, r6}}",
        "asrs r5, r4, #16; sxth r4, r4; asrs r7, r6, #16; sxth r6, r6",
        r"ldrb r2, [r1, #\odd]; sxtb r2, r2",
        "muls r2, r4; add r8, r2",
        r"ldrb r2, [r1, #\odd + 2]; sxtb r2, r2",
        "movs r3, r2; muls r3, r4; add r9, r3",
        "muls r2, r5; add r8, r2",
        r"ldrb r2, [r1, #\odd + 4]; sxtb r2, r2",
        "movs r3, r2; muls r3, r4; add r10, r3",
        "movs r3, r2; muls r3, r5; add r9, r3",
        "muls r2, r6; add r8, r2",
        r"ldrb r2, [r1, #\odd + 6]; sxtb r2, r2",
        "muls r4, r2; add r11, r4",
        "movs r3, r2; muls r3, r5; add r10, r3",
        "movs r3, r2; muls r3, r6; add r9, r3",
        "muls r2, r7; add r8, r2",
        r"ldrb r2, [r1, #\odd + 8]; sxtb r2, r2",
        "muls r5, r2; add r11, r5",
        "movs r3, r2; muls r3, r6; add r10, r3",
        "muls r2, r7; add r9, r2",
        r"ldrb r2, [r1, #\odd + 10]; sxtb r2, r2",
        "muls r6, r2; add r11, r6",
        "muls r2, r7; add r10, r2",
        r"ldrb r2, [r1, #\odd + 12]; sxtb r2, r2",
        "muls r2, r7; add r11, r2",
        ".endr",
        "cmp r0, lr",
        "bne 2b",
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
