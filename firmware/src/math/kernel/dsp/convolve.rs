//! Convolutions for the DSP extension. Windows are widened once, so that a word of weights and two
//! loads of four words feed eight `SMLAD`s: 13 instructions for 16 products.
#![allow(unsafe_code)]

use super::cpu::kernel;
use crate::math::kernel::shapes::Packed;
use core::arch::asm;
use tinyvote_format::proved::broken;

/// As the portable `scaled`.
///
/// ```text
/// return value + (value * (multiplier << 1) + 2^31 >> 32)      one SMMLAR, in any registers
/// ```
#[inline(always)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let result;
    // SAFETY: it only computes.
    unsafe {
        asm!(
            env!("TINYVOTE_CPU"),
            "smmlar {0}, {1}, {2}, {1}",
            lateout(reg) result, in(reg) value, in(reg) multiplier << 1,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    result
}

/// As the portable `copy`: by words at any alignment, and then by bytes.
///
/// ```text
/// from, to  cursors    n  bytes left    t  a word in passing (the compiler picks the registers)
///
/// while n >= 4: copy a word
/// while n > 0:  copy a byte
/// ```
#[inline(always)]
pub fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() != to.len() {
        return broken();
    }
    // SAFETY: it reads `from` and writes `to`, which are equally long.
    unsafe {
        asm!(
            "subs {n}, #4; blo 3f",
            "2: ldr {t}, [{from}], #4; str {t}, [{to}], #4; subs {n}, #4; bhs 2b",
            "3: adds {n}, #4; beq 5f",
            "4: ldrb {t}, [{from}], #1; strb {t}, [{to}], #1; subs {n}, #1; bne 4b",
            "5:",
            from = inout(reg) from.as_ptr() => _, to = inout(reg) to.as_mut_ptr() => _,
            n = inout(reg) from.len() => _, t = out(reg) _,
            options(nostack),
        );
    }
}

/// Widens a word of each of four windows to halfwords.
///
/// ```text
/// r0 r3 r12 lr  the windows    r1  packed    r2  words left
/// r4-r7  their even values     r8-r11  their words, and then their odd values
///
/// for each word:
///     load a word of each window
///     store the four pairs of even values, and then the four of odd ones
/// ```
#[unsafe(naked)]
unsafe extern "C" fn widen(windows: *const [*const [u8; 4]; 4], packed: *mut Packed, words: usize) {
    kernel!(
        "push {{r4-r11, lr}}",
        "ldm r0, {{r0, r3, r12, lr}}",
        "2: ldr r8, [r0], #4; ldr r9, [r3], #4; ldr r10, [r12], #4; ldr r11, [lr], #4",
        "sxtb16 r4, r8; sxtb16 r5, r9; sxtb16 r6, r10; sxtb16 r7, r11",
        ".irp word, r8, r9, r10, r11",
        r"sxtb16 \word, \word, ror #8",
        ".endr",
        "stm r1!, {{r4-r11}}; subs r2, #1; bne 2b",
        "pop {{r4-r11, pc}}",
    )
}

/// For each word: the even values of each window, and then the odd ones.
///
/// # Safety
/// See [`conv`](crate::math::kernel::conv), as for the functions below.
#[inline(always)]
pub unsafe fn pack(windows: [&[[u8; 4]]; 4], packed: &mut [Packed]) {
    // SAFETY: the caller's.
    unsafe {
        widen(
            &windows.map(<[_]>::as_ptr),
            packed.as_mut_ptr(),
            packed.len() - 1,
        )
    }
}

/// Defines `$name(weights, input, words, sums, their end)`. For each filter, it clears the sums
/// `$sums`, runs `$word` for each word, four at a time while it can, and stores them.
///
/// ```text
/// r0  weights    r1  input    r2  words left    r3  next sums    stack  input, words, end
/// on_four: r4-r7  sums    r8-r11  pairs of values    r12 lr  even and odd weights
/// on_one:  r4  sum        r5 r7  weights             r6 r8  values
///
/// for each filter:
///     sums = 0
///     for each word:
///         for its even weights, and then its odd ones:
///             each window's sum += the two weights . its two values
///     store sums
/// ```
macro_rules! filters {
    ($name:ident, $input:ty, $sum:ty, $sums:literal, $word:expr) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(
            weights: *const [u8; 4],
            input: *const $input,
            words: usize,
            sums: *mut $sum,
            end: *mut $sum,
        ) {
            kernel!(
                "push {{r1, r2, r4-r11, lr}}",
                "2: ldrd r1, r2, [sp]",
                concat!(".irp sum, ", $sums),
                r"movs \sum, #0",
                ".endr",
                "subs r2, #4; blo 4f",
                "3:",
                ".rept 4",
                $word,
                ".endr",
                "subs r2, #4; bhs 3b",
                "4: adds r2, #4; beq 6f",
                "5:",
                $word,
                "subs r2, #1; bne 5b",
                concat!("6: stm r3!, {{", $sums, "}}"),
                "ldr r2, [sp, #44]; cmp r3, r2; bne 2b",
                "pop {{r1, r2, r4-r11, pc}}",
            )
        }
    };
}

filters!(
    on_four,
    Packed,
    [i32; 4],
    "r4, r5, r6, r7",
    r"ldr lr, [r0], #4; sxtb16 r12, lr; sxtb16 lr, lr, ror #8
    .irp half, r12, lr
    ldm r1!, {{r8-r11}}
    smlad r4, r8, \half, r4; smlad r5, r9, \half, r5
    smlad r6, r10, \half, r6; smlad r7, r11, \half, r7
    .endr"
);
filters!(
    on_one,
    [u8; 4],
    i32,
    "r4",
    "ldr r5, [r0], #4; ldr r6, [r1], #4; sxtb16 r7, r5; sxtb16 r8, r6; smlad r4, r7, r8, r4
    sxtb16 r5, r5, ror #8; sxtb16 r6, r6, ror #8; smlad r4, r5, r6, r4"
);

#[inline(always)]
pub unsafe fn four(weights: &[[u8; 4]], packed: &[Packed], sums: &mut [[i32; 4]]) {
    let sums = sums.as_mut_ptr_range();
    // SAFETY: the caller's.
    unsafe {
        on_four(
            weights.as_ptr(),
            packed.as_ptr(),
            packed.len() - 1,
            sums.start,
            sums.end,
        )
    }
}

#[inline(always)]
pub unsafe fn one(weights: &[[u8; 4]], window: &[[u8; 4]], sums: &mut [i32]) {
    let sums = sums.as_mut_ptr_range();
    // SAFETY: the caller's.
    unsafe {
        on_one(
            weights.as_ptr(),
            window.as_ptr(),
            window.len(),
            sums.start,
            sums.end,
        )
    }
}

/// One tap, whose place is in `r8`, for the four sums `r4` to `r7`.
macro_rules! tap {
    () => {
        "ldr r8, [r1, r8]; ldr r9, [r0], #4; sxtb16 r10, r8; sxtb16 r11, r9
        smlabb r4, r10, r11, r4; smlatt r6, r10, r11, r6
        sxtb16 r8, r8, ror #8; sxtb16 r9, r9, ror #8
        smlabb r5, r8, r9, r5; smlatt r7, r8, r9, r7"
    };
}

/// Takes three taps at a time while it can.
///
/// ```text
/// r0  weights    r1  memory, at this group of channels    r2  next tap    r3  next sums
/// r4-r7  sums    r8 r10  odd and even values    r9 r11  odd and even weights
/// r12  taps left    lr  end of the sums    stack  first tap
///
/// for each group of four channels:
///     sums = 0
///     for each tap:
///         for each channel c: sums[c] += memory[tap + c] * weights[c]
///     store sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn groups(
    weights: *const [u8; 4],
    memory: *const u8,
    taps: *const u32,
    sums: *mut [i32; 4],
    count: usize,
    end: *mut [i32; 4],
) {
    kernel!(
        "push {{r2, r4-r11, lr}}",
        "2: ldr r2, [sp]; ldrd r12, lr, [sp, #40]",
        "movs r4, #0; movs r5, #0; movs r6, #0; movs r7, #0",
        "subs r12, #3; blo 4f",
        "3:",
        ".rept 3",
        "ldr r8, [r2], #4",
        tap!(),
        ".endr",
        "subs r12, #3; bhs 3b",
        "4: adds r12, #3; beq 6f",
        "5: ldr r8, [r2], #4",
        tap!(),
        "subs r12, #1; bne 5b",
        "6: stm r3!, {{r4-r7}}; adds r1, #4; cmp r3, lr; bne 2b",
        "pop {{r2, r4-r11, pc}}",
    )
}

#[inline(always)]
pub unsafe fn depthwise(weights: &[[u8; 4]], memory: &[u8], taps: &[u32], sums: &mut [[i32; 4]]) {
    let sums = sums.as_mut_ptr_range();
    // SAFETY: the caller's.
    unsafe {
        groups(
            weights.as_ptr(),
            memory.as_ptr(),
            taps.as_ptr(),
            sums.start,
            taps.len(),
            sums.end,
        )
    }
}
