//! The kernel for the DSP extension of the Cortex-M4, M7 and M33.
//!
//! `SMLAD` multiplies pairs of halfwords, so bytes must usually be widened twice a word. Here a
//! halfword of weights, `256 w1 + w0`, is used as it is loaded:
//!
//! ```text
//! (256 w1 + w0) x1 + w0 (256 x0 - x1) = 256 (w0 x0 + w1 x1)
//! ```
//!
//! That takes four instructions for four products, the load included. It needs `w1` under 128
//! and `x0` above -128, which the format and the encoders guarantee.
#![allow(unsafe_code)]

use core::arch::{asm, naked_asm};

/// A dot product over this many words, its zero point removed, is under 2^23: 256 times it fits.
const WORDS: usize = 256;

/// Defines `$name(weights, input, words, dots)` over the accumulators `$acc`. It starts each
/// from `dots[0]`. The loop has a copy of its body for each of `$entries`, and `$enter` jumps to
/// the one that leaves a whole number of turns.
macro_rules! block {
    ($name:ident, $acc:literal, $saved:literal, $entries:literal, $enter:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            weights: *const u8,
            input: *const u32,
            words: usize,
            dots: *mut i32,
        ) {
            naked_asm!(
                concat!("push {{r3, ", $saved, ", lr}}"),
                "ldr r3, [r3]",
                concat!(".irp acc, ", $acc),
                r"lsl \acc, r3, #8",
                ".endr",
                "add r3, r1, r2, lsl #2",
                "push {{r3}}",
                "mov lr, #0xFF00FF00",
                "lsls r2, r2, #31", // bit 1 of the count to the carry, bit 0 to "not zero"
                $enter,
                concat!(".irp entry, ", $entries),
                r"\entry:",
                "ldr r2, [r1], #4",
                "and r3, lr, r2, lsl #8",
                "sxtb16 r2, r2, ror #8",
                "ssub16 r3, r3, r2",
                concat!(".irp acc, ", $acc),
                "ldr r12, [r0], #4",
                r"smlad \acc, r12, r2, \acc",
                "uxtb16 r12, r12",
                r"smlad \acc, r12, r3, \acc",
                ".endr",
                ".endr",
                "ldr r2, [sp]",
                "cmp r1, r2",
                "bne 24b",
                "pop {{r2, r3}}",
                concat!(".irp acc, ", $acc),
                r"asr \acc, \acc, #8",
                r"str \acc, [r3], #4",
                ".endr",
                concat!("pop {{", $saved, ", pc}}"),
            )
        }
    };
}

block!(
    eight,
    "r4, r5, r6, r7, r8, r9, r10, r11",
    "r4-r11",
    "24, 23, 22, 21",
    "bhi 23f; bcs 22f; bne 21f"
);
block!(four, "r4, r5, r6, r7", "r4-r7", "24, 21", "bne 21f");
block!(one, "r4", "r4", "24, 21", "bne 21f");

type Kernel = unsafe extern "C" fn(*const u8, *const u32, usize, *mut i32);

/// As the portable `block`, where `start` removes the weights' zero point.
#[inline(always)]
pub(crate) fn block(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    if input.len() > WORDS {
        long_block(weights, input, start, dots);
    } else {
        short_block(weights, input, start, dots);
    }
}

#[inline(always)]
fn short_block(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    let kernel: Kernel = match dots.len() {
        8 => eight,
        4 => four,
        1 => one,
        _ => return,
    };
    dots[0] = start;
    if !input.is_empty() && weights.len() >= 4 * dots.len() * input.len() {
        // SAFETY: the kernel reads `input`, and 4 bytes of weights for each of its words and
        // each dot (at any alignment, which LDR allows), and writes `dots`. It needs a word.
        unsafe {
            kernel(
                weights.as_ptr(),
                input.as_ptr(),
                input.len(),
                dots.as_mut_ptr(),
            )
        }
    }
}

/// Adds up pieces that are short enough to fit even with their zero point left in.
#[cold]
#[inline(never)]
fn long_block(mut weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    let mut piece = [0; 8];
    let piece = piece.get_mut(..dots.len()).unwrap_or_default();
    let mut start = Some(start);
    for input in input.chunks(WORDS / 2) {
        short_block(weights, input, 0, piece);
        dots.iter_mut()
            .zip(&*piece)
            .for_each(|(dot, piece)| *dot = start.unwrap_or(*dot) + piece);
        weights = weights.get(2 * WORDS * dots.len()..).unwrap_or_default();
        start = None;
    }
}

/// As the portable `sum`.
#[inline]
pub(crate) fn sum(input: &[u32]) -> i32 {
    let mut total = -512 * input.len() as i32;
    let mut add = |word: &u32| {
        // SAFETY: USADA8 touches only its operands.
        unsafe {
            asm!("usada8 {0}, {1}, {2}, {0}", inout(reg) total, in(reg) word ^ 0x8080_8080, in(reg) 0,
                options(pure, nomem, nostack, preserves_flags));
        }
    };
    let (fours, rest) = input.as_chunks::<4>();
    for [a, b, c, d] in fours {
        add(a);
        add(b);
        add(c);
        add(d);
    }
    rest.iter().for_each(add);
    total
}
