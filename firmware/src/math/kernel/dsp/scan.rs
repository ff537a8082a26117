//! The scanner's kernels for the DSP extension of the Cortex-M4, M7 and M33.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::contrast::GAIN_BITS;
use crate::math::kernel::scan_entry as entry;
use crate::math::kernel::shapes::{Rectifiers, Tap};
use core::arch::asm;
use tinyvote_format::layout::networks::Neuron;

/// `SXTB16` widens every second byte, so each weight is paired with the one after next.
pub fn pack([a, b, c, d, e, f, g, h]: [i16; 8]) -> [u32; 4] {
    bytemuck::cast([a, c, b, d, e, g, f, h])
}

/// A word's even pixels, and then its odd ones, serve two windows that are four pixels apart.
///
/// ```text
/// r0  taps    r1  pixels    r3  the tap's pixels    r4-r7  its weights, in pairs    r8-r11  dots
/// r2 r12  words of pixels    lr  two of them, widened    stack  the end, and where the dots go
///
/// for each tap, which is eight weights:
///     for each window w from 0 to 3: dots[w] += weights . pixels[offset + 2 w ..]
/// ```
#[unsafe(naked)]
unsafe extern "C" fn four(
    taps: *const Tap,
    pixels: *const i8,
    end: *const Tap,
    dots: *mut [i32; 4],
) {
    /// Adds the word of pixels in `$word` to each dot, by its two words of weights.
    macro_rules! add {
        ($word:literal, $($dot:literal $even:literal $odd:literal),+) => {
            concat!(
                "sxtb16 lr, ", $word, "\n",
                $("smlad ", $dot, ", lr, ", $even, ", ", $dot, "\n",)+
                "sxtb16 lr, ", $word, ", ror #8\n",
                $("smlad ", $dot, ", lr, ", $odd, ", ", $dot, "\n",)+
            )
        };
    }
    kernel!(
        "push {{r2-r11, lr}}",
        ".irp acc, r8, r9, r10, r11",
        r"mov \acc, #0",
        ".endr",
        // Bit 2 of their bytes is set if the taps are odd in number.
        "subs r2, r0",
        "lsls r2, #30",
        "bcs 21f",
        ".irp entry, 2, 21",
        r"\entry: ldm r0!, {{r3-r7}}",
        "add r3, r1",
        "ldr r2, [r3]; ldr r12, [r3, #4]",
        add!("r2", "r8" "r4" "r5"),
        add!("r12", "r8" "r6" "r7", "r10" "r4" "r5"),
        "ldr r2, [r3, #8]; ldr r12, [r3, #2]",
        add!("r2", "r10" "r6" "r7"),
        add!("r12", "r9" "r4" "r5"),
        "ldr r2, [r3, #6]; ldr r12, [r3, #10]",
        r".if \entry == 21; ldr r3, [sp]; .endif",
        add!("r2", "r9" "r6" "r7", "r11" "r4" "r5"),
        add!("r12", "r11" "r6" "r7"),
        ".endr",
        "cmp r0, r3",
        "bne 2b",
        "ldr r3, [sp, #4]",
        "add sp, #8",
        "stm r3, {{r8-r11}}",
        "pop {{r4-r11, pc}}",
    )
}
entry::correlate!(four);

/// Copies a window out of the rings.
///
/// ```text
/// r0  taps    r1  pixels    r2  end    r3  to    r4  offset    r12 lr  eight pixels
///
/// for each tap: copy the two words at pixels + offset
/// ```
#[unsafe(naked)]
unsafe extern "C" fn rows(taps: *const Tap, pixels: *const i8, end: *const Tap, to: *mut [u32; 2]) {
    kernel!(
        "push {{r4, lr}}",
        // Bit 2 of their bytes is set if the taps are odd in number.
        "subs r4, r2, r0",
        "lsls r4, #30",
        "bcs 21f",
        ".irp entry, 2, 21",
        r"\entry: ldr r4, [r0], #20",
        "add r4, r1",
        "ldr r12, [r4]; ldr lr, [r4, #4]",
        "str lr, [r3, #4]; str r12, [r3], #8",
        ".endr",
        "cmp r0, r2",
        "bne 2b",
        "pop {{r4, pc}}",
    )
}
entry::gather!(rows);

/// Adding one with saturation clamps a value to 254, and the next step takes that one back.
///
/// ```text
/// r0  neurons    r1  dots    r2  weights    r3  neurons left    r4  gain    r5  shift
/// r6  z    r7  scale    r9  weight    r12  bias    r8  one    lr  sum
///
/// for each neuron:
///     z = ((dot * gain >> GAIN_BITS) * scale >> shift) + bias
///     sum += (clamp(z + 64 >> 7, 0, 254) - 127) * (weight - its zero point, 64)
/// ```
#[unsafe(naked)]
unsafe extern "C" fn units(
    neurons: *const Neuron,
    dots: *const i32,
    weights: *const u8,
    count: usize,
    gain: i32,
    shift: u32,
) -> i32 {
    kernel!(
        "push {{r4-r9, lr}}",
        "ldrd r4, r5, [sp, #28]",
        "mov r8, #1",
        "mov lr, #0",
        "adds r3, #1",
        "lsrs r3, #1",
        "bcc 21f",
        ".irp entry, 2, 21",
        r"\entry: ldr r6, [r1], #4",
        "ldr r12, [r0, #1]",
        "ldrb r7, [r0], #5",
        "ldrb r9, [r2], #1",
        "muls r6, r4",
        "asrs r6, #{bits}",
        "muls r6, r7",
        "asrs r6, r5",
        "add r6, r12",
        "adds r6, #64",
        "usat r6, #8, r6, asr #7",
        "uqadd8 r6, r6, r8",
        "subs r6, #128",
        "sub r9, #64",
        "mla lr, r6, r9, lr",
        ".endr",
        "subs r3, #1",
        "bne 2b",
        "mov r0, lr",
        "pop {{r4-r9, pc}}",
        bits = const GAIN_BITS,
    )
}
entry::rectify!(units);

/// As the portable `sums`.
///
/// ```text
/// even, word  the even and odd bytes, widened    ones  two ones (the compiler picks the registers)
///
/// for each word, on its even bytes and on its odd ones: squares += pair . pair; sum += pair . ones
/// ```
#[inline]
pub fn sums(words: &[u32]) -> (i32, u32) {
    let (mut sum, mut squares) = (0, 0);
    let mut add = |word: &u32| {
        // SAFETY: these instructions touch only their operands and the Q flag.
        unsafe {
            asm!(
                env!("TINYVOTE_CPU"),
                "sxtb16 {even}, {word}",
                "sxtb16 {word}, {word}, ror #8",
                "smlad {squares}, {even}, {even}, {squares}",
                "smlad {squares}, {word}, {word}, {squares}",
                "smlad {sum}, {even}, {ones}, {sum}",
                "smlad {sum}, {word}, {ones}, {sum}",
                word = inout(reg) *word => _, even = out(reg) _, ones = in(reg) 0x0001_0001,
                sum = inout(reg) sum, squares = inout(reg) squares,
                options(pure, nomem, nostack),
            );
        }
    };
    let (fives, rest) = words.as_chunks::<5>();
    fives.iter().for_each(|five| five.iter().for_each(&mut add));
    rest.iter().for_each(add);
    (sum, squares)
}
