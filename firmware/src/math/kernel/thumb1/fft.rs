//! The steps of the real FFT. What a loop only adds or copies is kept in the high registers.
#![allow(unsafe_code)]

use crate::math::kernel::portable::fft::{FRACTION, Level, QUARTER, TURNS, stages, transformable};
use core::arch::naked_asm;
use tinyvote_format::proved::broken;

/// `naked_asm!`, within the saving and restoring of every register that a caller keeps.
macro_rules! keeping {
    ($($line:expr),*; $($operand:tt)*) => {
        naked_asm!(
            "push {{r4-r7, lr}}",
            "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; push {{r4-r7}}",
            $($line,)*
            "pop {{r4-r7}}; mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
            "pop {{r4-r7, pc}}",
            ".ltorg",
            $($operand)*
        )
    };
}

/// Leaves the sum of the samples, the least and the greatest.
///
/// ```text
/// r0  frame    r1  offset, falling    r2  found    r3  sum    r4  least    r5  greatest    r6  sample
///
/// for each sample, from the last: sum += it; least = min(least, it); greatest = max(greatest, it)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn survey(frame: *const i16, bytes: usize, found: *mut [i32; 3]) {
    naked_asm!(
        "push {{r4-r6, lr}}",
        "movs r3, #0",
        "ldrsh r4, [r0, r3]",
        "movs r5, r4",
        "2: .rept 4",
        "subs r1, #2",
        "ldrsh r6, [r0, r1]",
        "adds r3, r6",
        "cmp r6, r4; bge 3f; movs r4, r6",
        "3: cmp r6, r5; ble 4f; movs r5, r6",
        "4:",
        ".endr",
        "cmp r1, #0",
        "bne 2b",
        "stm r2!, {{r3-r5}}",
        "pop {{r4-r6, pc}}",
    )
}

/// As the portable `extent`.
#[inline(always)]
pub fn extent(frame: &[i16]) -> [i32; 3] {
    if frame.is_empty() || !frame.len().is_multiple_of(4) {
        return broken();
    }
    let mut found = [0; 3];
    // SAFETY: it reads the frame, by fours.
    unsafe { survey(frame.as_ptr(), size_of_val(frame), &mut found) };
    found
}

/// Stores the sum and the difference of sample `r0` and the one half a frame on, levelled and
/// tapered, at `$to` and a word on from `r1`. `r4` is the near one's weight. The products may wrap,
/// but only above the bits that are stored.
macro_rules! fold {
    ($to:literal) => {
        concat!(
            r"
            ldrh r5, [r0]
            ldrh r6, [r0, r2]
            mov r7, r9
            .irp sample, r5, r6
            lsls \sample, #16
            asrs \sample, r7
            add \sample, r10
            .endr
            subs r5, r6
            muls r5, r4, r5
            add r5, r8
            asrs r7, r5, #16
            adds r7, r6
            strh r7, [r1, #",
            $to,
            r"]
            lsls r4, #1
            muls r4, r6, r4
            adds r5, r4
            asrs r5, #16
            subs r5, r6
            strh r5, [r1, #4 + ",
            $to,
            "]"
        )
    };
}

/// The first stage of `taper`, for the even or the odd samples: it fills in the real or the
/// imaginary parts. `with` holds half the frame and two samples' stride in the table, both in
/// bytes, then the shift of a sample from the top of a word, and what is added to it.
///
/// ```text
/// r0  sample    r1  where its four points lie    r2  half the frame    r3  twiddle factor
/// r4  weight    r5 r6  near and far sample    r7  a result    r8  0x8000, a half
/// r9  shift    r10  what is added    r11  stride    r12  to    lr  bit-reversed place
///
/// for each second sample in the first quarter:
///     points 0 and 1 = fold(it and that 1/2 on, weight 1/2 - cos/2)
///     points 2 and 3 = fold(those 1/4 and 3/4 on, weight 1/2 + sin/2)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn folds(from: *const i16, to: *mut i16, turn: *const u32, with: &[i32; 4]) {
    keeping!(
        "mov r12, r1",
        "mov r1, r2",
        "ldm r3!, {{r2, r4-r6}}",
        "movs r3, r1",
        "mov r11, r4; mov r9, r5; mov r10, r6",
        "movs r4, #1; lsls r4, #15; mov r8, r4",
        "movs r1, #0",
        "2: mov lr, r1",
        "add r1, r12",
        "ldrh r4, [r3]",
        "negs r4, r4",
        "add r4, r8",
        fold!("0"),
        "lsrs r4, r2, #1",
        "adds r0, r4",
        "ldrh r4, [r3, #2]",
        "add r4, r8",
        fold!("8"),
        "lsrs r4, r2, #1",
        "subs r0, r4",
        "adds r0, #4",
        "add r3, r11",
        // Counts the place up from its top bit. It comes back to zero after the last.
        "mov r1, lr",
        "movs r4, r2",
        "3: eors r1, r4",
        "tst r1, r4",
        "bne 2b",
        "lsrs r4, #1",
        "cmp r4, #8",
        "bne 3b";
    )
}

/// The second stage of `taper`.
///
/// ```text
/// r0  points    r1  their end    r2 r3 r4 r12  the points a, b, c, d, then their imaginary parts
/// r6 r5  real parts
///
/// for each four points: a, b, c, d = (a + c)/2, (b - i d)/2, (a - c)/2, (b + i d)/2
/// ```
#[unsafe(naked)]
unsafe extern "C" fn fours(points: *mut u32, end: *mut u32) {
    naked_asm!(
        "push {{r4-r6, lr}}",
        "2: ldm r0!, {{r2-r5}}",
        "subs r0, #16",
        "sxth r6, r2; asrs r2, #16; mov r12, r5",
        "sxth r5, r4; asrs r4, #16",
        "adds r6, r5; asrs r6, #1; strh r6, [r0]",
        "subs r6, r5; strh r6, [r0, #8]",
        "adds r2, r4; asrs r2, #1; strh r2, [r0, #2]",
        "subs r2, r4; strh r2, [r0, #10]",
        "sxth r6, r3; asrs r3, #16; mov r4, r12",
        "sxth r5, r4; asrs r4, #16",
        "adds r6, r4; asrs r6, #1; strh r6, [r0, #4]",
        "subs r6, r4; strh r6, [r0, #12]",
        "adds r3, r5; asrs r3, #1; strh r3, [r0, #14]",
        "subs r3, r5; strh r3, [r0, #6]",
        "adds r0, #16",
        "cmp r0, r1",
        "bne 2b",
        "pop {{r4-r6, pc}}",
    )
}

/// As the portable `taper`.
#[inline(always)]
pub fn taper(frame: &[i16], level: Level, points: &mut [u32]) {
    let count = points.len();
    if !transformable(count) || frame.len() != 2 * count {
        return broken();
    }
    let (stride, all) = ((2 * QUARTER) >> count.ilog2(), points.as_mut_ptr_range());
    let shift = level.shift + 16 - FRACTION;
    let with = [
        2 * count as i32,
        8 * stride as i32,
        shift as i32,
        -level.mean,
    ];
    let (from, to, turns) = (frame.as_ptr(), all.start.cast::<i16>(), TURNS.as_ptr());
    // SAFETY: they read the frame and the table, and write each part of each point.
    unsafe {
        folds(from, to, turns, &with);
        folds(from.add(1), to.add(1), turns.add(stride), &with);
        fours(all.start, all.end);
    }
}

/// A butterfly of the points at `r0` and `r1`, by the turn in `r2` and `r3`. `$re` and `$im` hold
/// the parts of the turned point after `$sign`. The mean goes to `$mean` and the rest to `$rest`.
macro_rules! butterfly {
    ($re:literal, $im:literal, $sign:literal, $mean:literal, $rest:literal) => {
        concat!(
            r"
            ldr r5, [r1]
            sxth r4, r5
            asrs r5, #16
            movs r6, r2
            muls r6, r4, r6
            movs r7, r3
            muls r7, r5, r7
            adds r6, r7
            muls r5, r2, r5
            muls r4, r3, r4
            ",
            $sign,
            concat!("\n.irp mean, ", $mean, "\n.irp rest, ", $rest),
            concat!("\n.set .Lat, 0\n.irp part, ", $re, ", ", $im),
            r"
            ldrh r4, [r0, #.Lat]
            sxth r4, r4
            mov r7, r8
            muls r7, r4, r7
            add r7, r8
            adds r7, \part
            asrs r7, #16
            strh r7, [\mean, #.Lat]
            subs r4, r7
            strh r4, [\rest, #.Lat]
            .set .Lat, 2
            .endr
            .endr
            .endr"
        )
    };
}

/// A stage of `join`. `size` is a quarter of a joined DFT, and `stride` is a point's in the table.
/// Both are in bytes.
///
/// ```text
/// r0 r1  the points a and b    r2 r3  cosine and sine    r4-r7  parts and products
/// r8  0x7FFF, one    r9  size    r10  3 size    r11  end    r12  stride
/// lr  end of the first quarter    stack  first point, table
///
/// for each k below size, with w its twiddle factor:
///     for each joined DFT, whose quarters are A, C, B, D:
///         A[k], B[k] = butterfly(A[k], B[k], w)
///         D[k], C[k] = butterfly(C[k], D[k], w a quarter turn on)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn stage(points: *mut u32, end: *mut u32, size: usize, stride: usize) {
    keeping!(
        "ldr r4, =0x7FFF; mov r8, r4",
        "mov r9, r2",
        "lsls r4, r2, #1; adds r4, r2; mov r10, r4",
        "mov r11, r1",
        "mov r12, r3",
        "adds r2, r0; mov lr, r2",
        "ldr r4, ={turns}",
        "2: ldrh r2, [r4]",
        "ldrh r3, [r4, #2]",
        "push {{r0, r4}}",
        "mov r1, r9; adds r1, r1; adds r1, r0",
        "3:",
        butterfly!("r6", "r5", "subs r5, r4", "r0", "r1"),
        "add r0, r9",
        "add r1, r9",
        butterfly!("r5", "r6", "subs r5, r4, r5", "r1", "r0"),
        "add r0, r10",
        "add r1, r10",
        "cmp r0, r11",
        "blo 3b",
        "pop {{r0, r4}}",
        "add r4, r12",
        "adds r0, #4",
        "cmp r0, lr",
        "bne 2b";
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
/// r0  low    r1  high    r8  table    r9  stride    r10  2^14, to round    r6 r7  cosine and sine
/// r11 r5  even part    r3 r4  conjugate of the odd part    r2 r3  then that of w odd
///
/// until low meets high:
///     even = (low + conj(high)) / 2; odd = (low - conj(high)) / 2i
///     low = even + w odd; high = conj(even - w odd)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn mirror(low: *mut u32, high: *mut u32, turns: *const u32, stride: usize) {
    keeping!(
        "mov r8, r2; mov r9, r3",
        "movs r2, #1; lsls r2, #14; mov r10, r2",
        "2: ldr r3, [r0]; sxth r2, r3; asrs r3, #16",
        "ldr r5, [r1]; sxth r4, r5; asrs r5, #16",
        // The even part is then in `r11` and `r5`, and the odd part's conjugate in `r3` and `r4`.
        "adds r2, r4; asrs r2, #1; subs r4, r2, r4; mov r11, r2",
        "adds r3, r5; asrs r3, #1; subs r5, r3, r5",
        "add r8, r9; mov r7, r8; ldrh r6, [r7]; ldrh r7, [r7, #2]",
        "movs r2, r6; muls r2, r3, r2; muls r6, r4, r6; muls r4, r7, r4; muls r3, r7, r3",
        "subs r2, r4; add r2, r10; asrs r2, #15",
        "adds r3, r6; add r3, r10; asrs r3, #15",
        "mov r4, r11",
        "adds r6, r4, r2; strh r6, [r0]",
        "subs r6, r5, r3; strh r6, [r0, #2]",
        "subs r4, r2; strh r4, [r1]",
        "adds r5, r3; negs r5, r5; strh r5, [r1, #2]",
        "adds r0, #4",
        "subs r1, #4",
        "cmp r0, r1",
        "bne 2b";
    )
}

/// As the portable `split`.
#[inline(always)]
pub fn split(points: &mut [u32]) {
    if !transformable(points.len()) {
        return broken();
    }
    let stride = (8 * QUARTER) >> points.len().ilog2();
    let all = points.as_mut_ptr_range();
    // SAFETY: the ends meet at the middle point, whose turn would be the first past the table.
    unsafe { mirror(all.start.add(1), all.end.sub(1), TURNS.as_ptr(), stride) }
}
