//! `value multiplier / 2^31` with a half rounded up, for a multiplier from 2^30.

/// The high word of a rounded product, plus `value`.
#[cfg(kernel = "portable")]
#[inline(always)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let less_one = i64::from(multiplier << 1);
    value.wrapping_add(((i64::from(value) * less_one + (1 << 31)) >> 32) as i32)
}

/// The portable form is one `SMMLAR`.
#[cfg(any(kernel = "dsp", kernel = "helium"))]
#[inline(always)]
#[allow(unsafe_code)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let result;
    // SAFETY: it only computes.
    unsafe {
        core::arch::asm!(
            env!("TINYVOTE_CPU"),
            "smmlar {0}, {1}, {2}, {1}",
            lateout(reg) result, in(reg) value, in(reg) multiplier << 1,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    result
}

/// From halves, since this core keeps only the low word of a product.
#[cfg(kernel = "thumb1")]
#[inline(always)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let factor = (multiplier as u32) << 1;
    let (high, low) = (value >> 16, value as u32 & 0xFFFF);
    let (above, below) = (factor >> 16, factor & 0xFFFF);
    let middle = high * below as i32 + ((low * below) >> 16) as i32;
    let carried = low * above + (middle as u32 & 0xFFFF) + 0x8000;
    high * above as i32 + (middle >> 16) + (carried >> 16) as i32
}

/// The low word's top bit is the rounding.
#[cfg(any(kernel = "rv32", kernel = "scalar"))]
#[inline(always)]
pub fn scaled(value: i32, multiplier: i32) -> i32 {
    let product = i64::from(value) * i64::from((multiplier as u32) << 1);
    (product >> 32) as i32 + (product as u32 >> 31) as i32
}
