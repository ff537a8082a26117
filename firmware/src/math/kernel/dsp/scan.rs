//! The scanner's kernels for the DSP extension of the Cortex-M4, M7 and M33.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::shapes::Tap;
use core::arch::asm;
use tinyvote_format::proved::broken;

/// `SXTB16` widens every second byte, so each weight is paired with the one after next.
pub fn pack([a, b, c, d, e, f, g, h]: [i16; 8]) -> [u32; 4] {
    bytemuck::cast([a, c, b, d, e, g, f, h])
}

/// The pair of pixels at `n` and `n + 2` serves the windows at `n`, `n - 1`, `n - 4` and `n - 5`.
#[unsafe(naked)]
unsafe extern "C" fn four(taps: *const Tap, pixels: *const i8, end: *const Tap, dots: *mut i32) {
    kernel!(
        "push {{r3-r11, lr}}",
        ".irp acc, r8, r9, r10, r11",
        r"mov \acc, #0",
        ".endr",
        "2: ldm r0!, {{r3-r7}}",
        "add r3, r1",
        "ldr r12, [r3]",
        "sxtb16 lr, r12",
        "smlad r8, lr, r4, r8",
        "sxtb16 lr, r12, ror #8",
        "smlad r8, lr, r5, r8",
        "smlad r9, lr, r4, r9",
        "ldr r12, [r3, #2]",
        "sxtb16 lr, r12",
        "smlad r9, lr, r5, r9",
        "smlad r10, lr, r4, r10",
        "sxtb16 lr, r12, ror #8",
        "smlad r10, lr, r5, r10",
        "smlad r11, lr, r4, r11",
        "ldr r12, [r3, #4]",
        "sxtb16 lr, r12",
        "smlad r11, lr, r5, r11",
        "smlad r8, lr, r6, r8",
        "sxtb16 lr, r12, ror #8",
        "smlad r8, lr, r7, r8",
        "smlad r9, lr, r6, r9",
        "ldr r12, [r3, #6]",
        "sxtb16 lr, r12",
        "smlad r9, lr, r7, r9",
        "smlad r10, lr, r6, r10",
        "sxtb16 lr, r12, ror #8",
        "smlad r10, lr, r7, r10",
        "smlad r11, lr, r6, r11",
        "ldr r12, [r3, #8]",
        "sxtb16 lr, r12",
        "smlad r11, lr, r7, r11",
        "cmp r0, r2",
        "bne 2b",
        "pop {{r3}}",
        "stm r3, {{r8-r11}}",
        "pop {{r4-r11, pc}}",
    )
}

/// As the portable `correlate`.
#[inline(always)]
pub fn correlate(taps: &[Tap], pixels: &[i8], reach: usize) -> [i32; 4] {
    let mut dots = [0; 4];
    if pixels.len() < reach + 12 {
        return broken();
    }
    if !taps.is_empty() {
        let taps = taps.as_ptr_range();
        // SAFETY: the kernel reads the taps and, at any alignment, 12 pixels from each one's
        // offset, which `Gate::aim` keeps within `reach`. It writes four dots.
        unsafe { four(taps.start, pixels.as_ptr(), taps.end, dots.as_mut_ptr()) }
    }
    dots
}

/// As the portable `sums`.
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
