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

use super::cpu::kernel;
use crate::math::kernel::blocks::each_block;
use tinyvote_format::proved::{Proved, broken};

/// A dot product over this many words, its zero point removed, is under 2^23: 256 times it fits.
const WORDS: usize = 256;

/// Multiplies a word of input for the accumulators `$a` and `$b`, whose weights are in `r12` and `lr`.
macro_rules! multiply {
    ($a:literal $(, $b:literal)?) => {
        concat!(
            concat!("smlad ", $a, ", r12, r2, ", $a, "\n uxtb16 r12, r12\n"),
            concat!("smlad ", $a, ", r12, r3, ", $a, "\n"),
            $(
                concat!("smlad ", $b, ", lr, r2, ", $b, "\n uxtb16 lr, lr\n"),
                concat!("smlad ", $b, ", lr, r3, ", $b, "\n"),
            )?
        )
    };
}

/// One block of neurons, in the accumulators `r4` and `$more`. `$load` loads the first weights, and
/// `$body` multiplies all. Its loop has a copy of that for each of `$entries`, and `$enter` jumps to
/// the one that leaves a whole number of turns.
macro_rules! block {
    ($more:literal, $entries:literal, $enter:literal, $load:expr, $($body:expr),+) => {
        concat!(
            "str r3, [sp, #48]\n",
            ".irp acc, r4",
            $more,
            "\n .ifnc \\acc, r4\n mov \\acc, r4\n .endif\n .endr\n",
            "lsls r2, r2, #29\n", // bit 1 of the words to the carry, bit 0 to "not zero"
            $enter,
            "\n .irp entry, ",
            $entries,
            "\n \\entry: ldr r2, [r1], #4\n",
            $load,
            r"
            .if \entry == 21
            ldr r3, [sp, #4]
            cmp r1, r3
            .endif
            lsl r3, r2, #8
            and r3, r3, #0xFF00FF00
            sxtb16 r2, r2, ror #8
            ssub16 r3, r3, r2
            ",
            $($body,)+
            r"
            .endr
            bne 24b
            .irp acc, r4",
            $more,
            r"
            asrs \acc, \acc, #8
            .endr
            ldr r3, [sp, #8]
            stm r3!, {{r4",
            $more,
            "}}",
        )
    };
}

/// Loads the weights of two neurons. The second load takes one cycle, as it follows another.
macro_rules! two {
    () => {
        "ldr r12, [r0], #4\n ldr lr, [r0], #4\n"
    };
}

/// Runs the blocks of `neurons` neurons. The stack holds the input's start and end, the next dot
/// and, past the saved registers, the last two arguments.
///
/// ```text
/// r0  weights    r1  input    r4-r11  256 times the sums    r12 lr  words of weights
/// r2  the odd inputs, x1 and x3    r3  256 x0 - x1 and 256 x2 - x3
/// Between blocks: r5  neurons left    r4  256 times the start
///
/// while neurons are left, take a block of 8, 4 or 1:
///     sums = 256 * start
///     for each word of input:
///         for each neuron: sum += weights as halfwords . r2 + even weights . r3
///     store sums >> 8
/// ```
#[unsafe(naked)]
unsafe extern "C" fn blocks(
    weights: *const u8,
    input: *const u32,
    end: *const u32,
    dots: *mut i32,
    neurons: usize,
    start_times_256: i32,
) {
    kernel!(
        "push {{r1-r11, lr}}",
        "ldrd r5, r4, [sp, #48]",
        "2: subs r2, r2, r1",
        "subs r3, r5, #8",
        "bhs 8f",
        "subs r3, r5, #4",
        "bhs 4f",
        "subs r3, r5, #1",
        block!("", "21", "24:", "ldr r12, [r0], #4", multiply!("r4")),
        "3: ldrd r5, r4, [sp, #48]",
        "cbz r5, 5f",
        "str r3, [sp, #8]",
        "ldrd r1, r2, [sp]",
        "b 2b",
        "5: pop {{r1-r11, pc}}",
        "4:",
        block!(
            ", r5, r6, r7",
            "21",
            "24:",
            two!(),
            multiply!("r4", "r5"),
            two!(),
            multiply!("r6", "r7")
        ),
        "b 3b",
        "8:",
        block!(
            ", r5, r6, r7, r8, r9, r10, r11",
            "24, 23, 22, 21",
            "bhi 23f; bcs 22f; bne 21f",
            two!(),
            multiply!("r4", "r5"),
            two!(),
            multiply!("r6", "r7"),
            two!(),
            multiply!("r8", "r9"),
            two!(),
            multiply!("r10", "r11")
        ),
        "b 3b",
    )
}

/// As the portable `layer`, where `start` removes the weights'
/// zero point.
#[inline(always)]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    if input.len() > WORDS {
        long_layer(weights, input, start, dots);
    } else {
        short_layer(weights, input, start, dots);
    }
}

#[inline(always)]
fn short_layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    if (4 * dots.len() * input.len()).wrapping_sub(1) < weights.len() {
        let (input, neurons) = (input.as_ptr_range(), dots.len());
        let (weights, dots) = (weights.as_ptr(), dots.as_mut_ptr());
        // SAFETY: the kernel reads `input`, and 4 bytes of weights for each of its words and each
        // dot (at any alignment, which LDR allows), and writes `dots`. Neither may be empty.
        unsafe { blocks(weights, input.start, input.end, dots, neurons, start << 8) }
    } else {
        broken()
    }
}

/// Adds up pieces that are short enough to fit even with their zero point left in.
#[cold]
#[inline(never)]
fn long_layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    each_block(weights, input.len(), dots, |mut weights, dots| {
        let mut piece = [0; 8];
        let piece = piece.get_mut(..dots.len()).proved();
        let mut start = Some(start);
        for input in input.chunks(WORDS / 2) {
            short_layer(weights, input, 0, piece);
            dots.iter_mut()
                .zip(&*piece)
                .for_each(|(dot, piece)| *dot = start.unwrap_or(*dot) + piece);
            weights = weights.get(4 * input.len() * dots.len()..).proved();
            start = None;
        }
    });
}

/// Adds up the bytes, each raised by 128 to make it unsigned: eight words at a time, then singly.
///
/// ```text
/// r0  input    r1  words left    r2-r9  words    r12  sum    lr  zero
///
/// for each word: sum += the four bytes of word ^ 0x80808080
/// ```
#[unsafe(naked)]
unsafe extern "C" fn raised_sum(input: *const u32, words: usize) -> i32 {
    kernel!(
        "push {{r4-r9, lr}}",
        "mov r12, #0",
        "mov lr, #0",
        "subs r1, #8",
        "blo 3f",
        "2: ldm r0!, {{r2-r9}}",
        ".irp word, r2, r3, r4, r5, r6, r7, r8, r9",
        r"eor \word, \word, #0x80808080",
        r"usada8 r12, \word, lr, r12",
        ".endr",
        "subs r1, #8",
        "bhs 2b",
        "3: adds r1, #8",
        "beq 5f",
        "4: ldm r0!, {{r2}}",
        "eor r2, r2, #0x80808080",
        "usada8 r12, r2, lr, r12",
        "subs r1, #1",
        "bne 4b",
        "5: mov r0, r12",
        "pop {{r4-r9, pc}}",
    )
}

/// As the portable `sum`.
#[inline]
pub fn sum(input: &[u32]) -> i32 {
    // SAFETY: the kernel reads `input` and nothing else.
    unsafe { raised_sum(input.as_ptr(), input.len()) - 512 * input.len() as i32 }
}

/// Makes `words` words of pixels signed, and adds them up before their sign bits are flipped.
///
/// ```text
/// r0  from    r1  to    r2  words left    r3-r6  words    r7  four ones    r8  a word's darker half
/// r12  sum    lr  zero
///
/// for each word: word += 1 in each byte under 128; sum += its bytes; store word ^ 0x80808080
/// ```
#[unsafe(naked)]
unsafe extern "C" fn signs(from: *const [u8; 4], to: *mut u32, words: usize) -> i32 {
    macro_rules! words {
        ($words:literal) => {
            concat!(
                concat!(".irp word, ", $words, "\n ldr \\word, [r0], #4\n .endr\n"),
                concat!(".irp word, ", $words),
                r"
                bic r8, r7, \word, lsr #7
                add \word, r8
                usada8 r12, \word, lr, r12
                eor \word, \word, #0x80808080
                str \word, [r1], #4
                .endr"
            )
        };
    }
    kernel!(
        "push {{r4-r8, lr}}",
        "mov r7, #0x01010101",
        "mov r12, #0",
        "mov lr, #0",
        "subs r2, #4",
        "blo 3f",
        "2:",
        words!("r3, r4, r5, r6"),
        "subs r2, #4",
        "bhs 2b",
        "3: adds r2, #4",
        "beq 5f",
        "4:",
        words!("r3"),
        "subs r2, #1",
        "bne 4b",
        "5: mov r0, r12",
        "pop {{r4-r8, pc}}",
    )
}

/// As the portable `sign_and_sum`.
#[inline(always)]
pub fn sign_and_sum(from: &[[u8; 4]], to: &mut [u32]) -> i32 {
    let words = from.len().min(to.len());
    // SAFETY: the kernel reads and writes that many words.
    unsafe { signs(from.as_ptr(), to.as_mut_ptr(), words) - 512 * words as i32 }
}

/// As the portable `sign`.
#[inline(always)]
pub fn sign(from: &[[u8; 4]], to: &mut [u32]) {
    sign_and_sum(from, to);
}
