//! The scanner's kernels.
#![allow(unsafe_code)]

use crate::math::contrast::GAIN_BITS;
use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Rectifiers, Tap};
use tinyvote_format::layout::networks::Neuron;

/// A tap's weights are one vector of halfwords, as the portable `pack` leaves them.
///
/// ```text
/// r0  taps    r1  pixels    r2  end    r3  where the dots go    r5  the tap's pixels
/// r4 r6 r8 r10  dots    q0  weights    q1  a window's pixels, widened
///
/// for each tap, which is eight weights:
///     for each window w from 0 to 3: dots[w] += weights . pixels[offset + 2 w ..]
/// ```
#[unsafe(naked)]
unsafe extern "C" fn four(
    taps: *const Tap,
    pixels: *const i8,
    end: *const Tap,
    dots: *mut [i32; 4],
) {
    kernel!(
        "push {{r4-r10, lr}}",
        ".irp acc, r4, r6, r8, r10",
        r"mov \acc, #0",
        ".endr",
        "2: vldrh.u16 q0, [r0, #4]",
        "ldr r5, [r0], #20",
        "add r5, r1",
        "vldrb.s16 q1, [r5]",
        "vmlava.s16 r4, q0, q1",
        "vldrb.s16 q1, [r5, #2]",
        "vmlava.s16 r6, q0, q1",
        "vldrb.s16 q1, [r5, #4]",
        "vmlava.s16 r8, q0, q1",
        "vldrb.s16 q1, [r5, #6]",
        "vmlava.s16 r10, q0, q1",
        "cmp r0, r2",
        "bne 2b",
        "stm r3, {{r4, r6, r8, r10}}",
        "pop {{r4-r10, pc}}",
    )
}
entry::correlate!(four);

/// Where the bytes of four neurons' biases lie.
static BIASES: [u8; 16] = [1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 16, 17, 18, 19];

/// Four neurons at a time.
///
/// ```text
/// r0  neurons    r1  dots    r2  weights    r4  gain    r5  minus the shift    r6  64    r7  127
/// r12  sum    lr  neurons left    q0  z    q1  an operand    q2 q3  offsets of biases and scales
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
    kernel!(
        "push {{r4-r8, lr}}",
        "ldrd r4, r5, [sp, #24]",
        "negs r5, r5",
        "movw r6, :lower16:{biases}",
        "movt r6, :upper16:{biases}",
        "vldrb.u8 q2, [r6]",
        "movs r6, #0",
        "vidup.u32 q3, r6, #1",
        "movs r7, #5",
        "vmul.i32 q3, q3, r7",
        "mov r12, #0",
        "movs r7, #127",
        "movs r6, #64",
        "dlstp.32 lr, r3",
        "2: vldrw.u32 q0, [r1], #16",
        "vmul.i32 q0, q0, r4",
        "vshr.s32 q0, q0, #{bits}",
        "vldrb.u32 q1, [r0, q3]",
        "vmul.i32 q0, q0, q1",
        "vshl.s32 q0, r5",
        "vldrb.u8 q1, [r0, q2]",
        "vadd.i32 q0, q0, q1",
        "vrshr.s32 q0, q0, #7",
        "vmov.i32 q1, #0",
        "vmax.s32 q0, q0, q1",
        "vmov.i32 q1, #254",
        "vmin.s32 q0, q0, q1",
        "vsub.i32 q0, q0, r7",
        "vldrb.u32 q1, [r2], #4",
        "vsub.i32 q1, q1, r6",
        "vmlava.s32 r12, q0, q1",
        "adds r0, #20",
        "letp lr, 2b",
        "mov r0, r12",
        "pop {{r4-r8, pc}}",
        bits = const GAIN_BITS,
        biases = sym BIASES,
    )
}
entry::rectify!(units);
