//! The scanner's kernels.

use crate::math::kernel::shapes::{TAP_PIXELS, Tap};
use tinyvote_format::proved::{broken, paired};

/// As the portable `correlate`. Even pixels meet only even weights, so they have a pass of their own:
/// a whole tap would not fit the registers.
#[inline(never)]
pub fn correlate(taps: &[Tap], pixels: &[i8], reach: usize) -> [i32; 4] {
    debug_assert!(pixels.len() >= reach + TAP_PIXELS);
    half::<1>(taps, pixels, half::<0>(taps, pixels, [0; 4]))
}

#[inline(always)]
fn half<const ODD: usize>(taps: &[Tap], pixels: &[i8], mut dots: [i32; 4]) -> [i32; 4] {
    let Some(last) = pixels.len().checked_sub(TAP_PIXELS) else {
        return broken();
    };
    for [offset, weights @ ..] in taps {
        let (offset, weights): (_, &[i16; 8]) = (*offset as usize, bytemuck::cast_ref(weights));
        // The first test makes the second free.
        let row = (offset <= last).then(|| pixels.get(offset..)?.first_chunk::<TAP_PIXELS>());
        let Some(Some(row)) = row else {
            return broken();
        };
        macro_rules! weigh {
            ($($at:literal)*) => {$(
                let weight = i32::from(weights[ODD + $at]);
                dots[0] = dots[0].wrapping_add(weight * i32::from(row[ODD + $at]));
                dots[1] = dots[1].wrapping_add(weight * i32::from(row[ODD + $at + 2]));
                dots[2] = dots[2].wrapping_add(weight * i32::from(row[ODD + $at + 4]));
                dots[3] = dots[3].wrapping_add(weight * i32::from(row[ODD + $at + 6]));
            )*};
        }
        weigh!(0 2 4 6);
    }
    dots
}

/// As the portable `gather`, a byte at a time, which needs no call to copy from an odd place.
#[inline(never)]
pub fn gather(taps: &[Tap], pixels: &[i8], reach: usize, to: &mut [[u32; 2]]) {
    debug_assert!(pixels.len() >= reach + 12);
    for (to, tap) in paired(bytemuck::cast_slice_mut::<_, [i8; 8]>(to), taps) {
        let Some(row) = (pixels.get(tap[0] as usize..)).and_then(<[i8]>::first_chunk::<8>) else {
            return broken();
        };
        (to[0], to[1], to[2], to[3]) = (row[0], row[1], row[2], row[3]);
        (to[4], to[5], to[6], to[7]) = (row[4], row[5], row[6], row[7]);
    }
}
