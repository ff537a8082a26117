//! Dot products at three instructions a product, with every sum of a block in a register.
#![allow(unsafe_code)]

use crate::math::kernel::blocks::{Block, by_blocks};
use core::arch::naked_asm;

/// Defines a [`Block`] for the `$count` accumulators `$acc`.
///
/// ```text
/// a0  weights    a1  input    a2  its end    a3  dots    a4-a7 t0-t3  sums    t4  input    t5  product
///
/// sums = dots[0]
/// for each byte of input:
///     for each neuron: sum += its weight * input
/// store sums in dots
/// ```
macro_rules! block {
    ($name:ident, $acc:literal, $count:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(_: *const u8, _: *const u32, _: *const u32, _: *mut i32) {
            naked_asm!(
                // The target's extensions do not reach the assembler under LTO.
                ".option push",
                ".option arch, +m",
                concat!(".irp acc, ", $acc),
                r"lw \acc, 0(a3)",
                ".endr",
                "2:",
                ".irp byte, 0, 1, 2, 3",
                r"lb t4, \byte(a1)",
                r".set .Lat, \byte",
                concat!(".irp acc, ", $acc),
                "lbu t5, .Lat(a0)",
                "mul t5, t5, t4",
                r"add \acc, \acc, t5",
                ".set .Lat, .Lat + 4",
                ".endr",
                ".endr",
                concat!("addi a0, a0, 4 * ", $count),
                "addi a1, a1, 4",
                "bne a1, a2, 2b",
                ".set .Lat, 0",
                concat!(".irp acc, ", $acc),
                r"sw \acc, .Lat(a3)",
                ".set .Lat, .Lat + 4",
                ".endr",
                "ret",
                ".option pop",
            )
        }
    };
}

block!(eight, "a4, a5, a6, a7, t0, t1, t2, t3", 8);
block!(four, "a4, a5, a6, a7", 4);
block!(one, "a4", 1);

/// As the portable `layer`.
#[inline(always)]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    by_blocks([eight as Block, four, one], weights, input, start, dots);
}
