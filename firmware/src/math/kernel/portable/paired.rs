//! For cores that multiply only whole words: two windows share one, and so one multiplication.
//!
//! A word holds `a + 65536 b`. Two products of bytes add up to less than 2^15, so after two
//! multiplications its rounded high half is exactly the sum for `b`. The sum for `a` is what is
//! left of the whole word's.

use crate::math::kernel::work::Packed;
use core::cell::Cell;

#[inline(always)]
fn both(low: &Cell<u8>, high: &Cell<u8>) -> u32 {
    (i32::from(low.get() as i8) + (i32::from(high.get() as i8) << 16)) as u32
}

/// For each two values of a word: both of the first two windows, and then both of the others.
#[allow(dead_code, reason = "only some cores pair their windows")]
pub fn pack([a, b, c, d]: [&[[Cell<u8>; 4]]; 4], packed: &mut [Packed]) {
    pair::<0>(a, b, packed);
    pair::<2>(c, d, packed);
}

#[inline(always)]
fn pair<const AT: usize>(low: &[[Cell<u8>; 4]], high: &[[Cell<u8>; 4]], packed: &mut [Packed]) {
    for (to, (low, high)) in packed.iter_mut().zip(low.iter().zip(high)) {
        (to[AT], to[AT + 1]) = (both(&low[0], &high[0]), both(&low[1], &high[1]));
        (to[AT + 4], to[AT + 5]) = (both(&low[2], &high[2]), both(&low[3], &high[3]));
    }
}
