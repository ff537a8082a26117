//! Sums and pooling in plain Rust.

use crate::math::kernel::scaled::scaled;
use crate::math::kernel::work::{Addition, Shared};
use tinyvote_format::layout::layer::Rescale;
use tinyvote_format::proved::paired;

#[inline(never)]
pub fn add(addition: &Addition, [first, second]: [&Shared; 2], to: &Shared) {
    const HEADROOM: u32 = Addition::HEADROOM;
    let (Rescale { multiplier, shift }, result) = (addition.second, addition.result);
    let ([first_zero, second_zero], outlet) =
        (addition.zero_points.map(i32::from), addition.outlet);
    // A negative half rounds down, unless there is no shift.
    let (half, down) = (
        (1u32.wrapping_shl(shift as u32) >> 1) as i32,
        i32::from(shift > 0),
    );
    for (to, (first, second)) in paired(to, paired(first, second)) {
        let raised = (i32::from(second.get() as i8) - second_zero) << HEADROOM;
        let second = scaled(raised, multiplier);
        let second = (second + half - (down & second >> 31)).wrapping_shr(shift as u32);
        let first = (i32::from(first.get() as i8) - first_zero) << (HEADROOM - 1);
        to.set(outlet.usual_byte(first + second, result));
    }
}

#[inline(always)]
pub fn raise(most: &Shared, values: &Shared) {
    for (most, value) in paired(most, values) {
        most.set((most.get() as i8).max(value.get() as i8) as u8);
    }
}

#[inline(always)]
pub fn accumulate(sums: &mut [i32], values: &Shared) {
    paired(sums, values).for_each(|(sum, value)| *sum += i32::from(value.get() as i8));
}
