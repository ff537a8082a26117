//! The part of a window that is not padding.

use core::ops::Range;
use tinyvote_format::layout::layer::Axis;

/// The taps for `output` that lie within an input of this `side`.
#[inline(always)]
pub fn inside(axis: &Axis, output: usize, side: usize) -> Range<usize> {
    let taps_before = |pixel: usize| {
        let pixels = (pixel + axis.padding).saturating_sub(output * axis.stride);
        match axis.dilation {
            ..=1 => pixels.min(axis.size),
            dilation => pixels.div_ceil(dilation).min(axis.size),
        }
    };
    taps_before(0)..taps_before(side)
}
