//! The steps of the real FFT, with both parts of a point in one register.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::portable::fft::{FRACTION, Level, QUARTER, TURNS, stages, transformable};
use bytemuck::cast;
use tinyvote_format::proved::broken;

/// Leaves the sum, and the least and greatest of the even and of the odd samples.
///
/// ```text
/// r0  frame    r1  its end    r2  found    r3  sum    r4 r5  least and greatest, by halves
/// r6 r7  pairs of samples    r12  the greater of them    lr  two ones
///
/// for each two pairs a, b:
///     sum += a + b
///     least = min(least, min(a, b)); greatest = max(greatest, max(a, b))
/// ```
#[unsafe(naked)]
unsafe extern "C" fn survey(frame: *const i16, end: *const i16, found: *mut [i32; 3]) {
    kernel!(
        "push {{r4-r7, lr}}",
        "movs r3, #0",
        "ldr r4, [r0]",
        "mov r5, r4",
        "mov lr, #0x00010001",
        "2: .rept 2",
        "ldr r6, [r0], #4",
        "ldr r7, [r0], #4",
        "smlad r3, r6, lr, r3",
        "smlad r3, r7, lr, r3",
        "ssub16 r12, r6, r7",
        "sel r12, r6, r7",
        "sel r6, r7, r6",
        "ssub16 r7, r6, r4",
        "sel r4, r4, r6",
        "ssub16 r7, r12, r5",
        "sel r5, r12, r5",
        ".endr",
        "cmp r0, r1",
        "bne 2b",
        "stm r2, {{r3-r5}}",
        "pop {{r4-r7, pc}}",
    )
}

/// As the portable `extent`.
#[inline(always)]
pub fn extent(frame: &[i16]) -> [i32; 3] {
    if frame.is_empty() || !frame.len().is_multiple_of(8) {
        return broken();
    }
    let (samples, mut found) = (frame.as_ptr_range(), [0; 3]);
    // SAFETY: it reads the frame, by eights.
    unsafe { survey(samples.start, samples.end, &mut found) };
    let [_, [a, b], [c, d]]: [[i16; 2]; 3] = cast(found);
    [found[0], a.min(b).into(), c.max(d).into()]
}

/// Levels and tapers the pairs of samples `$near` and `$far`, and leaves their sum in `$sum` and
/// their difference in `$less`. `$even` and `$odd` put the near samples' weights in `$less` and `lr`.
macro_rules! fold {
    ($near:literal, $far:literal, $sum:literal, $less:literal, $even:literal, $odd:literal) => {
        concat!(
            concat!(".irp near, ", $near, "\n.irp far, ", $far),
            concat!("\n.irp sum, ", $sum, "\n.irp less, ", $less),
            r"
            smlawb \sum, r4, \near, r5
            smlawt \near, r4, \near, r5
            smlawb lr, r4, \far, r5
            smlawt \far, r4, \far, r5
            ",
            $even,
            r"
            mla \sum, \sum, \less, r1
            rsb \less, \less, #0x10000
            mls \less, lr, \less, \sum
            rsb \sum, \less, \sum, lsl #1
            ",
            $odd,
            r"
            mla \near, \near, lr, r1
            rsb lr, lr, #0x10000
            mls lr, \far, lr, \near
            rsb \near, lr, \near, lsl #1
            pkhtb \sum, \near, \sum, asr #16
            pkhtb \less, lr, \less, asr #16
            .endr
            .endr
            .endr
            .endr"
        )
    };
}

/// Applies the Hann window, and does the first two stages as DFTs of four points.
/// `quarter` is of the frame, and `stride` is a sample's in the table. Both are in bytes.
///
/// ```text
/// r0  frame    r1  0x8000, a half    r2  quarter    r3  stride    r4  gain    r5  offset
/// r6  twiddle factor    r7 r8  near and far pair of samples    lr  a product or a weight
/// r9 r10  sum and difference a, b    r11 r12  those a quarter on, c, d
/// stack  points, and the table's start and end
///
/// for each pair of samples in the first quarter:
///     c, d = fold(the pairs 1/4 and 3/4 on, weight 1/2 + sin/2)
///     a, b = fold(this pair and that 1/2 on, weight 1/2 - cos/2)
///     points[4 * bit-reversed place ..] = (a + c)/2, (b - i d)/2, (a - c)/2, (b + i d)/2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn fours(
    frame: *const i16,
    points: *mut u32,
    quarter: usize,
    stride: usize,
    gain: i32,
    offset: i32,
    turns: *const u32,
) {
    kernel!(
        "push {{r4-r11, lr}}",
        "add r4, sp, #36",
        "ldm r4, {{r4-r6}}",
        "add r7, r6, #{table}",
        "push {{r1, r6, r7}}",
        "mov r1, #0x8000",
        "2: adds r7, r0, r2",
        "ldr r8, [r7, r2, lsl #1]",
        "ldr r7, [r7]",
        fold!(
            "r7",
            "r8",
            "r11",
            "r12",
            "ldrh r12, [r6, #2]; add r12, r1",
            "ldr lr, [r6, r3]; add lr, r1, lr, lsr #16"
        ),
        "ldr r8, [r0, r2, lsl #1]",
        "ldr r7, [r0], #4",
        fold!(
            "r7",
            "r8",
            "r9",
            "r10",
            "ldrh r10, [r6]; sub r10, r1, r10",
            "ldrh lr, [r6, r3]; sub lr, r1, lr"
        ),
        "shadd16 r7, r9, r11",
        "shsax r8, r10, r12",
        "shsub16 r9, r9, r11",
        "shasx r10, r10, r12",
        // The nine bits of the offset in the table, reversed, count the fours before these.
        "ldm sp, {{r11, r12, lr}}",
        "sub r12, r6, r12",
        "rbit r12, r12",
        "add r11, r11, r12, lsr #32 - 9 - 4",
        "stm r11, {{r7-r10}}",
        "add r6, r6, r3, lsl #1",
        "cmp r6, lr",
        "bne 2b",
        "add sp, #12",
        "pop {{r4-r11, pc}}",
        table = const 4 * QUARTER,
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
    let gain = 1 << (16 + FRACTION) >> level.shift;
    // SAFETY: it reads the frame and the table, and writes each point once.
    unsafe { fours(from, to, count, stride, gain, -level.mean, TURNS.as_ptr()) }
}

/// Two butterflies of the points at `r0` and `r11`, by the turns in `r8` and `r9`. `$re` and `$im`
/// add the parts of a turned point. The means are left in `r6` and `r7`, the rest in `r4` and `r5`.
macro_rules! butterflies {
    ($re:literal, $im:literal) => {
        concat!(
            "ldrd r4, r5, [r0]\n ldrd r6, r7, [r11]\n",
            butterflies!($re, $im, "r4", "r6", "r8"),
            butterflies!($re, $im, "r5", "r7", "r9"),
        )
    };
    ($re:literal, $im:literal, $a:literal, $b:literal, $turn:literal) => {
        concat!(
            concat!(".irp a, ", $a, "\n.irp b, ", $b, "\n.irp turn, ", $turn),
            "\n smlabb r12, \\a, r10, r10\n smlatb lr, \\a, r10, r10\n",
            concat!($re, "\n", $im),
            "\n pkhtb \\b, lr, r12, asr #16\n ssub16 \\a, \\a, \\b\n",
            ".endr\n .endr\n .endr\n",
        )
    };
}

/// A stage of `join`. `size` is a quarter of a joined DFT, and `stride` is a point's in the table.
/// Both are in bytes.
///
/// ```text
/// r0 r11  the points a and b    r1  end    r2  size    r3  3 size    r8 r9  twiddle factors
/// r4 r5  two a, then the rests    r6 r7  two b, then the means    r10  0x7FFF, one
/// r12 lr  real and imaginary sums
/// Between columns: r4  table    r5  stride    r6  first point    r7  bytes left
///
/// for each two k below size, with w their twiddle factors:
///     for each joined DFT, whose quarters are A, C, B, D:
///         A[k], B[k] = butterfly(A[k], B[k], w)
///         D[k], C[k] = butterfly(C[k], D[k], w a quarter turn on)
/// ```
#[unsafe(naked)]
pub unsafe extern "C" fn stage(points: *mut u32, end: *mut u32, size: usize, stride: usize) {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldr r4, ={turns}",
        "mov r5, r3",
        "mov r6, r0",
        "mov r7, r2",
        "add r3, r2, r2, lsl #1",
        "movw r10, #0x7FFF",
        "2: ldr r8, [r4]",
        "ldr r9, [r4, r5]",
        "add r4, r4, r5, lsl #1",
        "mov r0, r6",
        "add r11, r6, r2, lsl #1",
        "adds r6, #8",
        "push {{r4-r7}}",
        "3:",
        butterflies!(r"smlad r12, \b, \turn, r12", r"smlsdx lr, \turn, \b, lr"),
        "strd r6, r7, [r0]",
        "strd r4, r5, [r11]",
        "add r0, r2",
        "add r11, r2",
        butterflies!(r"smlsdx r12, \b, \turn, r12", r"smlad lr, \b, \turn, lr"),
        "strd r4, r5, [r0]",
        "strd r6, r7, [r11]",
        "add r0, r3",
        "add r11, r3",
        "cmp r0, r1",
        "blo 3b",
        "pop {{r4-r7}}",
        "subs r7, #8",
        "bne 2b",
        "pop {{r4-r11, pc}}",
        ".ltorg",
        turns = sym TURNS,
    )
}

/// As the portable `join`.
#[inline(always)]
pub fn join(points: &mut [u32]) {
    // SAFETY: `stages` gives whole DFTs, and strides that stay within the table.
    stages(points, |all, size, stride| unsafe {
        stage(all.start, all.end, size, stride)
    });
}

/// Works inward from `low` and `high` until they meet. `stride` is a bin's in the table, in bytes.
///
/// ```text
/// r0  low    r1  high    r2  table    r3  stride    r7  twiddle factor    lr  2^14, to round
/// r4  low point, then the even part    r5  high point, then the odd part    r6  a result
///
/// until low meets high:
///     even = (low + conj(high)) / 2; odd = (low - conj(high)) / 2i
///     low = even + w odd; high = conj(even - w odd)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn mirror(low: *mut u32, high: *mut u32, turns: *const u32, stride: usize) {
    kernel!(
        "push {{r4-r7, lr}}",
        "mov lr, #0x4000",
        "2: ldr r4, [r0]",
        "ldr r5, [r1]",
        "add r2, r3",
        "ldr r7, [r2]",
        "shadd16 r6, r4, r5",
        "shsub16 r5, r4, r5",
        "pkhbt r4, r6, r5",
        "pkhbt r5, r5, r6",
        "smlad r6, r7, r5, lr",
        "smlsdx r5, r7, r5, lr",
        "lsls r5, #1",
        "pkhtb r5, r5, r6, asr #15",
        "ssax r6, r4, r5",
        "str r6, [r0], #4",
        "sasx r6, r4, r5",
        // Negates the top half.
        "uxth r4, r6",
        "rsb r6, r6, r4, lsl #1",
        "str r6, [r1], #-4",
        "cmp r0, r1",
        "bne 2b",
        "pop {{r4-r7, pc}}",
    )
}

/// As the portable `split`.
#[inline(always)]
pub fn split(points: &mut [u32]) {
    if !transformable(points.len()) {
        return broken();
    }
    let (stride, all) = (8 * QUARTER / points.len(), points.as_mut_ptr_range());
    // SAFETY: the ends meet at the middle point, whose turn would be the first past the table.
    unsafe { mirror(all.start.add(1), all.end.sub(1), TURNS.as_ptr(), stride) }
}

/// The power of each bin.
///
/// ```text
/// r0  points    r1  their end    r2-r4 lr  four points
///
/// for each point: point = re^2 + im^2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn squares(points: *mut u32, end: *mut u32) {
    kernel!(
        "push {{r4, lr}}",
        "2: ldm r0, {{r2-r4, lr}}",
        ".irp point, r2, r3, r4, lr",
        r"smuad \point, \point, \point",
        ".endr",
        "stm r0!, {{r2-r4, lr}}",
        "cmp r0, r1",
        "bne 2b",
        "pop {{r4, pc}}",
    )
}

/// As the portable `square`.
#[inline(always)]
pub fn square(points: &mut [u32]) {
    if !transformable(points.len()) {
        return broken();
    }
    let all = points.as_mut_ptr_range();
    // SAFETY: the points are a whole number of fours.
    unsafe { squares(all.start, all.end) }
}
