//! The scanner's kernels.
#![allow(unsafe_code)]

use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::Tap;
use core::arch::naked_asm;

/// Even pixels meet only even weights, so four weights stay in registers while seven pixels pass.
///
/// ```text
/// a0  taps    a1  pixels    a2  end    a3  where the dots go    a4-a7  dots
/// t0-t3  weights    t4  pixel    t5  product    t6  the tap's pixels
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
        ".option push",
        ".option arch, +m",
        ".irp acc, a4, a5, a6, a7",
        r"li \acc, 0",
        ".endr",
        "2: lw t6, 0(a0)",
        "add t6, t6, a1",
        ".irp odd, 0, 1",
        r"lh t0, 4 + 2 * \odd(a0); lh t1, 8 + 2 * \odd(a0)",
        r"lh t2, 12 + 2 * \odd(a0); lh t3, 16 + 2 * \odd(a0)",
        ".irp pixel, 0, 1, 2, 3, 4, 5, 6",
        r"lb t4, 2 * \pixel + \odd(t6)",
        ".irp window, 4, 5, 6, 7",
        ".irp weight, 0, 1, 2, 3",
        r".if \window - 4 + \weight == \pixel",
        r"mul t5, t4, t\weight",
        r"add a\window, a\window, t5",
        ".endif",
        ".endr",
        ".endr",
        ".endr",
        ".endr",
        "addi a0, a0, 20",
        "bne a0, a2, 2b",
        "sw a4, 0(a3); sw a5, 4(a3); sw a6, 8(a3); sw a7, 12(a3)",
        "ret",
        ".option pop",
    )
}
entry::correlate!(four);

/// A row is two whole words of the rings, or else parts of three.
///
/// ```text
/// a0  taps    a1  pixels, aligned down    a2  end    a3  to    a4-a6  x, y, z    a7  part of y
/// t0  shift    t1  31 - shift, since a shift by 32 would be none
///
/// for each tap:
///     load three aligned words x, y, z from its offset
///     store x >> shift | y << 32 - shift, and y >> shift | z << 32 - shift
/// ```
#[unsafe(naked)]
unsafe extern "C" fn rows(taps: *const Tap, pixels: *const i8, end: *const Tap, to: *mut [u32; 2]) {
    naked_asm!(
        // Every offset is a multiple of four, so t0 is how far all the rows are off a word, in bits.
        "andi t0, a1, 3",
        "sub a1, a1, t0",
        "slli t0, t0, 3",
        "xori t1, t0, 31",
        "2: lw a6, 0(a0)",
        "add a6, a6, a1",
        "lw a4, 0(a6); lw a5, 4(a6); lw a6, 8(a6)",
        "slli a7, a5, 1; sll a7, a7, t1; srl a4, a4, t0; or a4, a4, a7",
        "slli a6, a6, 1; sll a6, a6, t1; srl a5, a5, t0; or a5, a5, a6",
        "sw a4, 0(a3); sw a5, 4(a3)",
        "addi a0, a0, 20",
        "addi a3, a3, 8",
        "bne a0, a2, 2b",
        "ret",
    )
}
entry::gather!(rows);
