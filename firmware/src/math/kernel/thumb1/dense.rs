//! The kernel for the Cortex-M0, M0+ and M23.
//!
//! Only eight registers can load or multiply, but `ADD` reaches all of them, so most
//! accumulators live in the high ones. A product then takes three instructions, and each input
//! is loaded once for a whole block. Weights are read by the byte, since these cores fault on an
//! unaligned word, unless they happen to lie on one.
#![allow(unsafe_code)]

use crate::math::kernel::blocks::{Block, by_blocks};
use core::arch::naked_asm;
use tinyvote_format::proved::Proved;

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

/// Runs blocks of eight neurons, of `bytes` each, whose weights lie on a word. It takes off their
/// zero point.
///
/// A product's high half can hold two: `(w0 + 2^16 w2) (x2 + 2^16 x0)` has `w0 x0 + w2 x2` there.
/// With the odd weights' two, and less the zero point, the sum still fits that half. The even and
/// the odd weights need not be masked apart, since a word and its `REV16` are two independent sums
/// of them: `a` and `b` are the factors that undo the mixing, modulo 2^32. A neuron then takes nine
/// cycles for four products, against sixteen.
///
/// ```text
/// r0  weights    r1  a    r2  b    r3  what takes off the zero point, and keeps the low half positive
/// r6 r7  a word of weights, and its REV16    r4 r5 r8-r12 lr  sums
/// stack  the input less an eighth of r0, the block's end, the input, bytes, dots
///
/// for each block, for each word of input:
///     even = 65537 (x2 + 2^16 x0); odd = 65537 (x3 + 2^16 x1)
///     a = even - 256 odd; b = odd - 256 even; r3 = 64 (255 - even - odd)
///     for each neuron: sum += word * a + rev16(word) * b + r3 >> 16
/// ```
#[unsafe(naked)]
unsafe extern "C" fn aligned_eights(
    weights: *const u8,
    input: *const u32,
    bytes: usize,
    dots: *mut i32,
    end: *const i32,
) {
    naked_asm!(
        "push {{r4-r7, lr}}",
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11",
        "push {{r1-r7}}",
        "sub sp, #8",
        "1: lsrs r4, r0, #3",
        "subs r1, r4",
        "adds r2, r0",
        "str r1, [sp]; str r2, [sp, #4]",
        "movs r4, #0",
        r".irp acc, r5, r8, r9, r10, r11, r12, lr; mov \acc, r4; .endr",
        "2: ldr r7, [sp]",
        "lsrs r6, r0, #3",
        "ldr r6, [r7, r6]",
        "sxtb r7, r6; lsls r1, r6, #8; asrs r1, #24; adds r7, r1; lsls r7, #16; adds r1, r7",
        "asrs r2, r6, #24; lsls r6, #16; asrs r6, #24; adds r6, r2; lsls r6, #16; adds r2, r6",
        "movs r3, #255; subs r3, r1; subs r3, r2; lsls r3, #6",
        "lsls r6, r1, #8; lsls r7, r2, #8; subs r1, r7; subs r2, r6",
        ".irp acc, r4, r5, r8, r9, r10, r11, r12, lr",
        "ldm r0!, {{r6}}",
        "rev16 r7, r6",
        "muls r6, r1; muls r7, r2",
        "adds r6, r7; adds r6, r3",
        "asrs r6, #16",
        r"add \acc, r6",
        ".endr",
        "ldr r6, [sp, #4]",
        "cmp r0, r6",
        "bne 2b",
        "ldr r3, [sp, #16]",
        "mov r6, r8; mov r7, r9; stm r3!, {{r4-r7}}",
        "mov r4, r10; mov r5, r11; mov r6, r12; mov r7, lr; stm r3!, {{r4-r7}}",
        "ldr r4, [sp, #56]",
        "cmp r3, r4",
        "beq 3f",
        "str r3, [sp, #16]",
        "ldr r1, [sp, #8]; ldr r2, [sp, #12]",
        "b 1b",
        "3: add sp, #20",
        "pop {{r4-r7}}",
        "mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
        "pop {{r4-r7, pc}}",
    )
}

/// As the portable `layer`, where `start` removes the weights' zero point.
#[inline(always)]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    let (eights, bytes) = (dots.len() / 8, 32 * input.len());
    let mut done = 0;
    if weights.as_ptr().addr().is_multiple_of(4) && (eights * bytes).wrapping_sub(1) < weights.len()
    {
        let (from, to) = (weights.as_ptr(), dots.as_mut_ptr());
        // SAFETY: there is at least one block and one word of input, and all their weights and dots.
        unsafe { aligned_eights(from, input.as_ptr(), bytes, to, to.add(8 * eights)) };
        done = eights;
    }
    if let Some(rest @ [_, ..]) = dots.get_mut(8 * done..) {
        by_bytes(weights.get(done * bytes..).proved(), input, start, rest);
    }
}

#[inline(never)]
fn by_bytes(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    by_blocks([eight as Block, four, one], weights, input, start, dots);
}
