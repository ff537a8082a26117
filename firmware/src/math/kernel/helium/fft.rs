//! The steps of the real FFT, four lanes at a time.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::{self, cpu::kernel};
use crate::math::kernel::portable::fft::{FRACTION, Level, QUARTER, TURNS, stages, transformable};
use tinyvote_format::proved::broken;

/// Leaves the sum, the least and the greatest.
///
/// ```text
/// r0  frame    lr  samples left    r2  found    r4  sum    r5  least    r6  greatest    q0  samples
/// ```
#[unsafe(naked)]
unsafe extern "C" fn survey(frame: *const i16, count: usize, found: *mut [i32; 3]) {
    kernel!(
        "push {{r4-r6, lr}}",
        "movs r4, #0",
        "movw r5, #0x7FFF",
        "mvns r6, r5",
        "wlstp.16 lr, r1, 3f",
        "2: vldrh.u16 q0, [r0], #16",
        "vaddva.s16 r4, q0",
        "vminv.s16 r5, q0",
        "vmaxv.s16 r6, q0",
        "letp lr, 2b",
        "3: stm r2, {{r4-r6}}",
        "pop {{r4-r6, pc}}",
    )
}

/// As the portable `extent`.
#[inline(always)]
pub fn extent(frame: &[i16]) -> [i32; 3] {
    let mut found = [0; 3];
    // SAFETY: it reads the frame and nothing else.
    unsafe { survey(frame.as_ptr(), frame.len(), &mut found) };
    found
}

/// Levels the samples at `$near` and `$far`, and leaves their tapered sum in `$sum` and their
/// difference in `$less`. The near ones' weights are in `q4`.
macro_rules! fold {
    ($near:literal, $far:literal, $sum:literal, $less:literal) => {
        concat!(
            concat!(".irp sum, ", $sum, "\n.irp less, ", $less),
            concat!("\n vldrh.s32 \\less, ", $near, "\n vldrh.s32 q5, ", $far),
            r"
            vshl.s32 \less, r4; vsub.i32 \less, \less, r5
            vshl.s32 q5, r4; vsub.i32 q5, q5, r5
            vmlas.s32 \less, q4, r11
            vsub.i32 q4, q4, r12
            vmul.i32 q5, q5, q4
            vsub.i32 \sum, \less, q5; vshr.s32 \sum, \sum, #16
            vadd.i32 \less, \less, q5; vshr.s32 \less, \less, #16
            .endr
            .endr"
        )
    };
}

/// Applies the Hann window, and does the first two stages as DFTs of four points, two at once.
/// `quarter` is of the frame, and `stride` is a sample's in the table. Both are in bytes.
///
/// ```text
/// r0 r7 r1 r6  the frame's quarters    r8  points    r3  stride    r4  shift    r5  mean    r9  table
/// r10  offset in it    r11 r12  a half and one    r2  an address    q0-q3  a, b, c, d    q4  weights
/// q5  far samples    q6  offsets in the table    q7  offsets of the parts of two fours' first points
///
/// for each four samples in the first quarter:
///     a, b = fold(these and those 1/2 on, weight 1/2 - cos/2)
///     c, d = fold(those 1/4 and 3/4 on, weight 1/2 + sin/2)
///     points[4 * bit-reversed place ..] = (a + c)/2, (b - i d)/2, (a - c)/2, (b + i d)/2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn fours(
    frame: *const i16,
    points: *mut u32,
    quarter: usize,
    stride: usize,
    shift: i32,
    mean: i32,
    turns: *const u32,
) {
    kernel!(
        "push {{r4-r11, lr}}",
        "add r4, sp, #36",
        "ldm r4, {{r4, r5, r9}}",
        "vpush {{d8-d15}}",
        "mov r8, r1",
        "adds r7, r0, r2; adds r1, r7, r2; adds r6, r1, r2",
        "mov r10, #0",
        "vidup.u32 q6, r10, #1",
        "vmul.i32 q6, q6, r3",
        // The second four lies half the points after the first.
        "mov r12, #0; mov r11, #2",
        "vmov.32 q7[0], r12; vmov.32 q7[1], r11",
        "lsl r12, r2, #1; add r11, r12",
        "vmov.32 q7[2], r12; vmov.32 q7[3], r11",
        "mov r10, #0; mov r11, #0x8000; mov r12, #0x10000",
        "lsrs r2, #3",
        "dls lr, r2",
        "2: add r2, r9, r10",
        "vldrh.u32 q4, [r2, q6]",
        "vneg.s32 q4, q4; vadd.i32 q4, q4, r11",
        fold!("[r0], #8", "[r1], #8", "q0", "q1"),
        "adds r2, #2",
        "vldrh.u32 q4, [r2, q6]",
        "vadd.i32 q4, q4, r11",
        fold!("[r7], #8", "[r6], #8", "q2", "q3"),
        // The nine bits of the offset in the table, reversed, count the fours before these.
        "rbit r2, r10",
        "add r2, r8, r2, lsr #32 - 9 - 4",
        "vhadd.s32 q4, q0, q2; vstrh.32 q4, [r2, q7]; adds r2, #4",
        "vhcadd.s32 q4, q1, q3, #270; vstrh.32 q4, [r2, q7]; adds r2, #4",
        "vhsub.s32 q4, q0, q2; vstrh.32 q4, [r2, q7]; adds r2, #4",
        "vhcadd.s32 q4, q1, q3, #90; vstrh.32 q4, [r2, q7]",
        "add r10, r10, r3, lsl #2",
        "le lr, 2b",
        "vpop {{d8-d15}}",
        "pop {{r4-r11, pc}}",
    )
}

/// As the portable `taper`.
#[inline(always)]
pub fn taper(frame: &[i16], level: Level, points: &mut [u32]) {
    let count = points.len();
    if !transformable(count) || frame.len() != 2 * count {
        return broken();
    }
    let (from, to, stride) = (frame.as_ptr(), points.as_mut_ptr(), 8 * QUARTER / count);
    let shift = FRACTION as i32 - level.shift as i32;
    // SAFETY: it reads the frame and the table, and writes each point once.
    unsafe { fours(from, to, count, stride, shift, level.mean, TURNS.as_ptr()) }
}

/// Four butterflies of the points at `$a` and `$b`, which leave the means in `q3` and the rest in
/// `q0`. `$parts` adds the turned parts of `q1` to the real ones in `q2` and the imaginary in `q3`.
macro_rules! butterflies {
    ($a:literal, $b:literal, $parts:literal) => {
        concat!(
            concat!("vldrw.u32 q0, ", $a, "\n vldrw.u32 q1, ", $b),
            r"
            vmullb.s16 q2, q0, q7; vadd.i32 q2, q2, r12
            vmullt.s16 q3, q0, q7; vadd.i32 q3, q3, r12
            ",
            $parts,
            "\n vsri.32 q3, q2, #16\n vsub.i16 q0, q0, q3",
        )
    };
}

/// One stage, for DFTs whose `quarter` has at least four points. It and `stride` are in bytes.
///
/// ```text
/// r0  the first DFT's next four    r1  the end of the points    r2  quarter    r3  stride    r4  table
/// r5  the end of the first quarter    r6-r9  a, c, b, d    r12 q7  one    q5  cos, sin    q6  sin, cos
///
/// for each four places in a quarter, for each DFT:
///     a, b = butterfly(a, b, turn); d, c = butterfly(c, d, three quarters of a turn on)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn stage(points: *mut u32, end: *mut u32, quarter: usize, stride: usize) {
    kernel!(
        "push {{r4-r9, lr}}",
        "movw r4, :lower16:{turns}",
        "movt r4, :upper16:{turns}",
        "vpush {{d8-d15}}",
        "movw r12, #0x7FFF",
        "vdup.16 q7, r12",
        "adds r5, r0, r2",
        "2: movs r6, #0",
        "vidup.u32 q6, r6, #1",
        "vmul.i32 q6, q6, r3",
        "vldrw.u32 q5, [r4, q6]",
        "vrev32.16 q6, q5",
        "mov r6, r0",
        "3: adds r7, r6, r2; add r8, r7, r2; add r9, r8, r2",
        butterflies!(
            "[r6]",
            "[r8]",
            "vmullb.s16 q4, q1, q5; vadd.i32 q2, q2, q4; vmullt.s16 q4, q1, q5; vadd.i32 q2, q2, q4
            vmullt.s16 q4, q1, q6; vadd.i32 q3, q3, q4; vmullb.s16 q4, q1, q6; vsub.i32 q3, q3, q4"
        ),
        "vstrw.32 q3, [r6]; vstrw.32 q0, [r8]",
        butterflies!(
            "[r7]",
            "[r9]",
            "vmullb.s16 q4, q1, q6; vadd.i32 q2, q2, q4; vmullt.s16 q4, q1, q6; vsub.i32 q2, q2, q4
            vmullt.s16 q4, q1, q5; vadd.i32 q3, q3, q4; vmullb.s16 q4, q1, q5; vadd.i32 q3, q3, q4"
        ),
        "vstrw.32 q3, [r9]; vstrw.32 q0, [r7]",
        "add r6, r9, r2",
        "cmp r6, r1",
        "blo 3b",
        "add r4, r4, r3, lsl #2",
        "adds r0, #16",
        "cmp r0, r5",
        "bne 2b",
        "vpop {{d8-d15}}",
        "pop {{r4-r9, pc}}",
        turns = sym TURNS,
    )
}

/// As the portable `join`. The first stage's quarters are too short for a vector.
#[inline(always)]
pub fn join(points: &mut [u32]) {
    stages(points, |all, quarter, stride| {
        let kernel = if quarter < 16 { dsp::fft::stage } else { stage };
        // SAFETY: each stays within the points and the table, given what `stages` promises.
        unsafe { kernel(all.start, all.end, quarter, stride) }
    });
}

/// Splits so many `pairs`, from `low` up and from `high` down. `stride` is in bytes.
///
/// ```text
/// r0  low    r1  high, less three    r3  stride    r12  table    lr  pairs left
/// q0  low, then even_re and odd_re    q1  high, then even_im    q2  minus_odd_im and even_im
/// q3  turns, then minus_im    q4  the turns' parts swapped, then re    q6 q7  offsets of high and turns
///
/// for each four pairs: as the portable `split`
/// ```
#[unsafe(naked)]
unsafe extern "C" fn mirror(
    low: *mut u32,
    high: *mut u32,
    pairs: usize,
    stride: usize,
    turns: *const u32,
) {
    kernel!(
        "push {{r4, lr}}",
        "ldr r12, [sp, #8]",
        "vpush {{d8-d15}}",
        "movs r4, #1",
        "vidup.u32 q7, r4, #1",
        "vmul.i32 q7, q7, r3",
        "movs r4, #12",
        "vddup.u32 q6, r4, #4",
        "subs r1, #12",
        "dlstp.32 lr, r2",
        "2: vldrw.u32 q0, [r0]",
        "vldrw.u32 q1, [r1, q6]",
        "vldrw.u32 q3, [r12, q7]",
        "vhsub.s16 q2, q0, q1",
        "vhadd.s16 q0, q0, q1",
        "vrev32.16 q4, q3",
        "vmullb.s16 q5, q2, q4; vmullt.s16 q4, q0, q4; vsub.i32 q4, q4, q5; vrshr.s32 q4, q4, #15",
        "vmullb.s16 q5, q2, q3; vmullt.s16 q3, q0, q3; vadd.i32 q3, q3, q5; vrshr.s32 q3, q3, #15",
        "vshr.s32 q1, q2, #16",
        "vadd.i32 q2, q0, q4; vsub.i32 q5, q1, q3; vsli.32 q2, q5, #16",
        "vstrw.32 q2, [r0], #16",
        "vsub.i32 q2, q0, q4; vadd.i32 q5, q1, q3; vneg.s32 q5, q5; vsli.32 q2, q5, #16",
        "vstrw.32 q2, [r1, q6]",
        "subs r1, #16",
        "add r12, r12, r3, lsl #2",
        "letp lr, 2b",
        "vpop {{d8-d15}}",
        "pop {{r4, pc}}",
    )
}

/// As the portable `split`.
#[inline(always)]
pub fn split(points: &mut [u32]) {
    let (count, first) = (points.len(), points.as_mut_ptr());
    if !transformable(count) {
        return broken();
    }
    let (pairs, stride) = (count / 2 - 1, 8 * QUARTER / count);
    // SAFETY: it reads and writes all points but the first and the middle, and reads the table.
    unsafe {
        mirror(
            first.add(1),
            first.add(count - 1),
            pairs,
            stride,
            TURNS.as_ptr(),
        )
    }
}

/// ```text
/// r0  points    lr  points left    q0  points, then the squares of their imaginary parts    q1  of the real
/// ```
#[unsafe(naked)]
unsafe extern "C" fn squares(points: *mut u32, count: usize) {
    kernel!(
        "push {{lr}}",
        "wlstp.32 lr, r1, 3f",
        "2: vldrw.u32 q0, [r0]",
        "vmullb.s16 q1, q0, q0",
        "vmullt.s16 q0, q0, q0",
        "vadd.i32 q0, q0, q1",
        "vstrw.32 q0, [r0], #16",
        "letp lr, 2b",
        "3: pop {{pc}}",
    )
}

/// As the portable `square`.
#[inline(always)]
pub fn square(points: &mut [u32]) {
    // SAFETY: it reads and writes the points and nothing else.
    unsafe { squares(points.as_mut_ptr(), points.len()) }
}
