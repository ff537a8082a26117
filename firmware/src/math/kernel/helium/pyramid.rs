//! The rows of the pyramid.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::cpu::kernel;
use crate::math::kernel::scan_entry as entry;

/// Blends two rows: the vertical half of bilinear resizing.
///
/// ```text
/// r0  upper    r1  lower    r2  to    r4  part    r12  256 - part    lr  pixels left
/// q0 q1  eight pixels of each, widened
///
/// for each 8 pixels: to = upper * (256 - part) + lower * part + 128 >> 8
/// ```
#[unsafe(naked)]
unsafe extern "C" fn between(
    upper: *const [u8; 4],
    lower: *const [u8; 4],
    to: *mut u32,
    words: usize,
    part: u32,
) {
    kernel!(
        "push {{r4, lr}}",
        "ldr r4, [sp, #8]",
        "rsb r12, r4, #256",
        "lsls r3, #2",
        "dlstp.16 lr, r3",
        "2: vldrb.u16 q0, [r0], #8",
        "vmul.i16 q0, q0, r12",
        "vldrb.u16 q1, [r1], #8",
        "vmul.i16 q1, q1, r4",
        "vadd.i16 q0, q0, q1",
        "vrshr.u16 q0, q0, #8",
        "vstrb.16 q0, [r2], #8",
        "letp lr, 2b",
        "pop {{r4, pc}}",
    )
}
entry::blend!(between);

/// Eight samples at a time. `q4` is their distances from the first, whose place is `r1`.
///
/// ```text
/// r0  from    r1  place    r2  to    r4  step    r5  the first's fraction    r6  its pixel
/// r7  128    lr  samples left    q0 q1  left and right pixels    q2  fractions    q3  offsets
///
/// for each 8 samples:
///     gather the pixels on either side of each
///     sample = 256 left + (right - left) * fraction + 128 >> 8
///     store them as signed pixels: less 128, and one more if that is negative
/// ```
#[unsafe(naked)]
unsafe extern "C" fn samples(from: *const u8, at: usize, to: *mut u32, words: usize, step: usize) {
    kernel!(
        "push {{r4-r7, lr}}",
        "ldr r4, [sp, #20]",
        "vpush {{d8, d9}}",
        "mov r12, #0",
        "vidup.u16 q4, r12, #1",
        "vmul.i16 q4, q4, r4",
        "movs r7, #128",
        "lsls r3, #2",
        "dlstp.16 lr, r3",
        "2: uxtb r5, r1",
        "add r6, r0, r1, lsr #8",
        "vadd.i16 q2, q4, r5",
        "vshr.u16 q3, q2, #8",
        "vldrb.u16 q0, [r6, q3]",
        "adds r6, #1",
        "vmovlb.u8 q2, q2",
        "vldrb.u16 q1, [r6, q3]",
        "vsub.i16 q1, q1, q0",
        "vmul.i16 q1, q1, q2",
        "vshl.i16 q0, q0, #8",
        "vadd.i16 q0, q0, q1",
        "vrshr.u16 q0, q0, #8",
        "vsub.i16 q0, q0, r7",
        "vshr.u16 q1, q0, #15",
        "vadd.i16 q0, q0, q1",
        "vstrb.16 q0, [r2], #8",
        "add r1, r1, r4, lsl #3",
        "letp lr, 2b",
        "vpop {{d8, d9}}",
        "pop {{r4-r7, pc}}",
    )
}
entry::interpolate!(samples);

/// Halves two rows by the mean of each 2x2 block.
///
/// ```text
/// r0  upper    r1  lower    r2  to    lr  pixels left    q0  pairs of pixels    q1  sums    q2  evens
///
/// for each 8 pixels: to = even + odd of upper + even + odd of lower + 2 >> 2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn means(
    upper: *const [u32; 2],
    lower: *const [u32; 2],
    to: *mut u32,
    words: usize,
) {
    kernel!(
        "push {{lr}}",
        "lsls r3, #2",
        "dlstp.16 lr, r3",
        "2: vldrh.u16 q0, [r0], #16",
        "vmovlb.s8 q1, q0",
        "vmovlt.s8 q0, q0",
        "vadd.i16 q1, q1, q0",
        "vldrh.u16 q0, [r1], #16",
        "vmovlb.s8 q2, q0",
        "vadd.i16 q1, q1, q2",
        "vmovlt.s8 q0, q0",
        "vadd.i16 q1, q1, q0",
        "vrshr.s16 q1, q1, #2",
        "vstrb.16 q1, [r2], #8",
        "letp lr, 2b",
        "pop {{pc}}",
    )
}
entry::halve!(means);

/// Makes grey pixels signed, from -127 to 127.
///
/// ```text
/// r0  from    r1  to    r3  128    lr  bytes left    q0  pixels    q1  their sign bits
///
/// for each 16 pixels: to = pixel - 128, and one more if that is negative
/// ```
#[unsafe(naked)]
unsafe extern "C" fn signs(from: *const [u8; 4], to: *mut u32, bytes: usize) {
    kernel!(
        "push {{lr}}",
        "movs r3, #128",
        "wlstp.8 lr, r2, 3f",
        "2: vldrb.u8 q0, [r0], #16",
        "vsub.i8 q0, q0, r3",
        "vshr.u8 q1, q0, #7",
        "vadd.i8 q0, q0, q1",
        "vstrb.8 q0, [r1], #16",
        "letp lr, 2b",
        "3: pop {{pc}}",
    )
}

/// As the portable `sign`.
#[inline(always)]
pub fn sign(from: &[[u8; 4]], to: &mut [u32]) {
    // SAFETY: the kernel reads and writes that many bytes.
    unsafe { signs(from.as_ptr(), to.as_mut_ptr(), 4 * from.len().min(to.len())) }
}
