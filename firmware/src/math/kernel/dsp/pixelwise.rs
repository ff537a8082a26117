//! Pooling for the DSP extension.
#![allow(unsafe_code)]

use crate::math::kernel::portable::pixelwise as portable;
use crate::math::kernel::work::Shared;
use core::arch::asm;

/// Takes four values at a time while it can.
#[inline(always)]
pub fn raise(most: &Shared, values: &Shared) {
    let ((most, rest), (values, others)) = (most.as_chunks::<4>(), values.as_chunks::<4>());
    for (most, values) in most.iter().zip(values) {
        // SAFETY: it reads two words of cells, and writes the first.
        unsafe {
            asm!(
                env!("TINYVOTE_CPU"),
                "ldr {a}, [{most}]; ldr {b}, [{values}]; ssub8 {t}, {a}, {b}; sel {a}, {a}, {b}",
                "str {a}, [{most}]",
                most = in(reg) most.as_ptr(), values = in(reg) values.as_ptr(),
                a = out(reg) _, b = out(reg) _, t = out(reg) _,
                options(nostack),
            );
        }
    }
    portable::raise(rest, others);
}
