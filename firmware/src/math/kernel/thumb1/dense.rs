//! The kernel for the Cortex-M0, M0+ and M23.
//!
//! Only eight registers can load or multiply, but `ADD` reaches all of them, so most
//! accumulators live in the high ones. A product then takes three instructions, and each input
//! is loaded once for a whole block. Weights are read by the byte: these cores fault on an
//! unaligned word.
#![allow(unsafe_code)]

use crate::math::kernel::blocks::{Block, by_blocks};
use core::arch::naked_asm;

/// The loop over the words from `r1` up to `r7`, for `$count` accumulators `$acc`.
macro_rules! multiply {
    ($acc:literal, $count:literal) => {
        concat!(
            "movs r7, r2\n ldr r2, [r3]\n",
            ".irp acc, ",
            $acc,
            "\n mov \\acc, r2\n .endr\n",
            "2: ldm r1!, {{r6}}\n",
            ".irp byte, 0, 1, 2, 3\n",
            ".if \\byte == 3\n asrs r2, r6, #8\n .else\n",
            ".if \\byte > 0\n asrs r6, r6, #8\n .endif\n sxtb r2, r6\n .endif\n",
            ".set .Lat, \\byte\n",
            ".irp acc, ",
            $acc,
            "\n",
            "ldrb r3, [r0, #.Lat]\n muls r3, r2, r3\n add \\acc, r3\n .set .Lat, .Lat + 4\n",
            ".endr\n .endr\n",
            "adds r0, #4 * ",
            $count,
            "\n cmp r1, r7\n bne 2b\n",
        )
    };
}

/// Defines a [`Block`]. `$save` and `$restore` keep the caller's high registers.
///
/// ```text
/// r0  weights    r1  input    r7  its end    r6  a word of it    r2  a byte of that    r3  product
/// r4 r5 r8-r12 lr  sums    stack  dots
///
/// sums = dots[0]
/// for each byte of input:
///     for each neuron: sum += its weight * input
/// store sums in dots
/// ```
macro_rules! block {
    ($name:ident, $acc:literal, $count:literal, $save:literal, $restore:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(_: *const u8, _: *const u32, _: *const u32, _: *mut i32) {
            naked_asm!(
                "push {{r4-r7, lr}}",
                $save,
                "push {{r3}}",
                multiply!($acc, $count),
                "pop {{r3}}",
                concat!(".irp acc, ", $acc),
                r"mov r2, \acc",
                "stm r3!, {{r2}}",
                ".endr",
                $restore,
                "pop {{r4-r7, pc}}",
            )
        }
    };
}

block!(
    eight,
    "r4, r5, r8, r9, r10, r11, r12, lr",
    8,
    "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; push {{r4-r7}}",
    "pop {{r4-r7}}; mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7"
);
block!(four, "r4, r5, r12, lr", 4, "", "");
block!(one, "r4", 1, "", "");

/// As the portable `layer`.
#[inline(always)]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    by_blocks([eight as Block, four, one], weights, input, start, dots);
}
