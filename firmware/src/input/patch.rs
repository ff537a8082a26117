//! A square of the frame at any place, size and roll, as a detector's judge sees it.

use super::frame::{Frame, Rect};
use crate::math::contrast::{Contrast, GAIN_BITS};
use tinyvote_format::layout::judge::PATCH;
use tinyvote_format::proved::Proved;

/// A patch's pixels. Each four are a block of 2x2, and the blocks come row after row.
pub type Patch = [i8; PATCH * PATCH];

/// The fraction bits of a place in the frame, and of a roll.
const BITS: u32 = 12;
const ONE: i32 = 1 << BITS;
/// From these sides on, in eighths of a pixel, a pixel of the patch is the mean of 2x2 and of 4x4
/// of the frame's. Below them it is interpolated.
const COARSE: [i32; 2] = [384, 896];

/// Where an object is thought to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pose {
    /// Its centre across and down, in eighths of a pixel.
    pub centre: [u16; 2],
    /// The width of the window that fits it, in the same.
    pub width: u16,
    /// Its clockwise roll, in 4096ths of a radian; one radian at most.
    pub roll: i16,
}

impl Pose {
    /// The cosine and sine of the roll, in 4096ths.
    pub(crate) fn direction(&self) -> (i32, i32) {
        let roll = i32::from(self.roll);
        let square = (roll * roll) >> BITS;
        let fourth = (square * square) >> BITS;
        let sine = (roll * (ONE - square / 6 + fourth / 120)) >> BITS;
        (ONE - square / 2 + fourth / 24, sine)
    }
}

/// The part of a frame that may be read. Its edges repeat.
#[derive(Clone, Copy)]
pub struct Scene<'f> {
    /// The frame.
    pub frame: &'f Frame<'f>,
    /// The part, which lies in the frame and is not empty.
    pub region: Rect,
}

impl Scene<'_> {
    #[inline(always)]
    fn grey(&self, x: i32, y: i32) -> i32 {
        let (frame, region) = (self.frame, self.region);
        let within = |at: i32, start: u16, length: u16| {
            at.min(i32::from(start + length) - 1).max(start.into()) as isize
        };
        let at = frame.origin
            + within(x, region.x, region.width) * frame.across
            + within(y, region.y, region.height) * frame.down;
        let bytes = frame.bytes.get(at as usize..).proved();
        frame.format.grey(bytes).into()
    }

    /// The sum of so many samples across and down from `at`, a `step` apart.
    #[inline(never)]
    fn sum(&self, at: (i32, i32), step: (i32, i32), count: i32, weights: (i32, i32)) -> i32 {
        let (mut total, mut down) = (0, weights.1);
        for b in 0..count {
            let (mut x, mut y) = (at.0 - b * step.1, at.1 + b * step.0);
            let mut across = weights.0;
            for _ in 0..count {
                total += self.grey(x >> BITS, y >> BITS) * across * down;
                (x, y, across) = (x + step.0, y + step.1, 256 - across);
            }
            down = 256 - down;
        }
        total
    }

    /// Fills `patch` with the square about `pose` whose side is `span` 256ths of its width. The
    /// middle quarter sets the contrast, so that a bright background leaves a dark object plain.
    #[inline(never)]
    pub fn cut(&self, pose: Pose, span: u16, flat: u8, patch: &mut Patch) {
        let side = ((i32::from(pose.width) * i32::from(span)) >> 8).min(1 << 16);
        let doublings = u32::from(side >= COARSE[0]) + u32::from(side >= COARSE[1]);
        let (cosine, sine) = pose.direction();
        // Half the way from one sample to the next.
        let half = [cosine, sine].map(|part| (side * part) >> (9 + doublings));
        let centre = pose.centre.map(|at| i32::from(at) << (BITS - 3));
        let (mut sum, mut squares) = (0, 0);
        for (index, value) in patch.iter_mut().enumerate() {
            let (column, row) = (
                (index >> 1) & 30 | index & 1,
                (index >> 5) & 30 | (index >> 1) & 1,
            );
            let [u, v] = [column, row].map(|at| ((2 * at as i32 - PATCH as i32) << doublings) + 1);
            let x = centre[0] + u * half[0] - v * half[1];
            let y = centre[1] + u * half[1] + v * half[0];
            let total = if doublings == 0 {
                let (x, y) = (x - ONE / 2, y - ONE / 2);
                let share = |at: i32| 256 - ((at >> (BITS - 8)) & 255);
                self.sum((x, y), (ONE, 0), 2, (share(x), share(y)))
            } else {
                let step = (2 * half[0], 2 * half[1]);
                self.sum((x, y), step, 1 << doublings, (128, 128)) >> (2 * doublings - 2)
            };
            let grey = ((total + (1 << 15)) >> 16) - 128;
            *value = grey as i8;
            if (column.wrapping_sub(PATCH / 4) | row.wrapping_sub(PATCH / 4)) < PATCH / 2 {
                (sum, squares) = (sum + grey, squares + (grey * grey) as u32);
            }
        }
        let contrast = Contrast::new(PATCH * PATCH / 4, flat);
        let (mean, gain) = (sum >> 4, contrast.gain(contrast.spread(sum, squares)));
        for value in patch {
            let normalised = ((16 * i32::from(*value) - mean) * gain) >> (GAIN_BITS + 4);
            *value = normalised.clamp(-127, 127) as i8;
        }
    }
}
