//! The frame at ever smaller sizes, of which only the last few rows are kept.
//!
//! A pass shrinks the frame by one of the model's steps, a row at a time, and halves the result
//! again and again. Each of these octaves is both a level to scan and the half-size copy of the
//! one before. Pixels are stored less 128, from -127 to 127, as the networks take them.

use super::frame::{Frame, Rect};
use crate::math::pixels::{SIGNS, signed};
use core::ops::Range;
use tinyvote_format::proved::{Proved, broken, paired};

/// Words after the last ring, which the gate may read but not use.
const SLACK: usize = 4;
const LANES: u32 = 0x00FF_00FF;

/// One trip down the frame.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub region: Rect,
    /// The frame's pixels to one of the first octave, in 256ths.
    pub step: usize,
    /// The octaves to scan; the one after them is made as well.
    pub scanned: Range<usize>,
    /// The height of the half-size window.
    pub half_height: usize,
}

/// An octave's size, and where its ring of rows lies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Octave {
    index: usize,
    pub width: usize,
    pub height: usize,
    /// The place of its first column among the running sums.
    pub first_column: usize,
    start: usize,
    stride: usize,
    rows: usize,
}

impl Octave {
    fn words(&self, y: usize) -> Range<usize> {
        let start = self.start + y % self.rows.max(1) * self.stride;
        start..start + self.stride
    }

    /// Row `y`, if it is still in the ring.
    pub fn row<'p>(&self, rings: &'p [u32], y: usize) -> &'p [i8] {
        bytemuck::cast_slice(rings.get(self.words(y)).proved())
    }

    /// The rows from `y` down.
    pub fn rows_from(&self, y: usize) -> Rows {
        Rows {
            at: 4 * self.words(y).start,
            stride: 4 * self.stride,
            start: 4 * self.start,
            end: 4 * (self.start + self.rows * self.stride),
        }
    }
}

/// Where one row after another starts, in bytes, going round a ring.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    at: usize,
    stride: usize,
    start: usize,
    end: usize,
}

impl Rows {
    #[inline(always)]
    pub fn take(&mut self) -> usize {
        let at = self.at;
        self.at += self.stride;
        if self.at == self.end {
            self.at = self.start;
        }
        at
    }
}

impl Pass {
    /// The octave that has been halved `index` times.
    #[inline(never)]
    pub fn octave(&self, index: usize) -> Octave {
        let shrunk = |side: u16| usize::from(side) * 256 / self.step.max(1);
        let (width, height) = (shrunk(self.region.width), shrunk(self.region.height));
        let mut octave = Octave::default();
        for at in 0..=index {
            let summed = at > self.scanned.start + 1;
            octave = Octave {
                index: at,
                width: width >> at,
                height: height >> at,
                first_column: octave.first_column + if summed { octave.width } else { 0 },
                start: octave.start + octave.rows * octave.stride,
                stride: 2 * (width >> at).div_ceil(8),
                rows: if at < self.scanned.start || self.is_frame(at) {
                    2
                } else if at < self.scanned.end {
                    // A window, and a row for its neighbours above and below.
                    2 * self.half_height + 2
                } else {
                    self.half_height + 1
                },
            };
        }
        octave
    }

    /// Whether `octave` is the frame itself, whose windows are read from there and need no ring.
    fn is_frame(&self, octave: usize) -> bool {
        self.step == 256 && octave == 0
    }

    /// The words of all its rings, and its columns of running sums.
    pub fn needs(&self) -> (usize, usize) {
        let after = self.octave(self.scanned.end + 1);
        (after.start + SLACK, after.first_column)
    }

    /// The words that [`shrink`](Self::shrink) needs.
    pub fn scratch_words(&self) -> usize {
        3 * (usize::from(self.region.width) / 4 + 1)
    }

    /// Makes row `y` of the first octave, by bilinear interpolation between pixel centres.
    #[inline(never)]
    pub fn shrink(&self, frame: &Frame<'_>, y: usize, rings: &mut [u32], scratch: &mut [u32]) {
        let Some(scratch) = scratch.get_mut(..self.scratch_words()) else {
            return broken();
        };
        let (upper, lower) = scratch.split_at_mut_checked(scratch.len() / 3).proved();
        let first = (self.step - 256) / 2;
        let at = first + y * self.step;
        let (x, top) = (self.region.x, self.region.y + (at >> 8) as u16);
        let octave = self.octave(0);
        let row = rings.get_mut(octave.words(y)).proved();
        if self.step == 256 {
            let from = frame
                .row(x, top, bytemuck::cast_slice_mut(upper))
                .as_chunks()
                .0;
            debug_assert!(4 * from.len().min(row.len()) >= octave.width);
            for (to, &word) in row.iter_mut().zip(from) {
                *to = signed(u32::from_ne_bytes(word));
            }
            return;
        }
        let (lower, blended) = lower.split_at_mut_checked(upper.len()).proved();
        let upper = frame.row(x, top, bytemuck::cast_slice_mut(upper));
        let lower = frame.row(x, top + 1, bytemuck::cast_slice_mut(lower));
        blend(
            upper.as_chunks().0,
            lower.as_chunks().0,
            at as u32 & 255,
            blended,
        );
        let to = bytemuck::cast_slice_mut(row)
            .get_mut(..octave.width)
            .proved();
        interpolate(bytemuck::cast_slice(blended), first, self.step, to);
        row.iter_mut().for_each(|word| *word = signed(*word));
    }

    /// Makes the first `rows` rows of the first octave, and all that they give of the others.
    pub fn fill(&self, frame: &Frame<'_>, rows: usize, rings: &mut [u32], scratch: &mut [u32]) {
        for y in 0..rows {
            self.shrink(frame, y, rings, scratch);
            for at in 0..(y.trailing_ones() as usize).min(self.scanned.end) {
                halve(&self.octave(at), &self.octave(at + 1), y >> (at + 1), rings);
            }
        }
    }

    /// Copies the window of `size` at `x`, `y` in `octave`.
    #[inline(never)]
    pub fn window(
        &self,
        (frame, rings): (&Frame<'_>, &[u32]),
        octave: &Octave,
        (x, y): (usize, usize),
        size: (usize, usize),
        to: &mut [u32],
    ) {
        if !self.is_frame(octave.index) {
            return copy_window(rings, octave.rows_from(y), x, size, to);
        }
        let rows = bytemuck::cast_slice_mut(to)
            .chunks_mut(size.0.max(1))
            .take(size.1);
        for (y, row) in (self.region.y + y as u16..).zip(rows) {
            frame.read_row(self.region.x + x as u16, y, row);
        }
        to.iter_mut().for_each(|word| *word = signed(*word));
        let padding = bytemuck::cast_slice_mut::<_, u8>(to)
            .iter_mut()
            .skip(size.0 * size.1);
        padding.for_each(|byte| *byte = 0);
    }
}

/// Goes `part` 256ths of the way from `upper` to `lower`, rounding to nearest.
#[inline(never)]
fn blend(upper: &[[u8; 4]], lower: &[[u8; 4]], part: u32, to: &mut [u32]) {
    let mix = |a: u32, b: u32| (a & LANES) * (256 - part) + (b & LANES) * part + 0x0080_0080;
    for ((to, &upper), &lower) in paired(paired(to, upper), lower) {
        let (upper, lower) = (u32::from_ne_bytes(upper), u32::from_ne_bytes(lower));
        *to = mix(upper, lower) >> 8 & LANES | mix(upper >> 8, lower >> 8) & !LANES;
    }
}

/// Samples `from` every `step` 256ths of a pixel, starting `at` one of them.
#[inline(never)]
fn interpolate(from: &[u8], mut at: usize, step: usize, to: &mut [u8]) {
    let Some((_, next)) = from.split_first() else {
        return broken();
    };
    for to in to {
        let Some(&right) = next.get(at >> 8) else {
            return broken();
        };
        let (left, right) = (i32::from(from[at >> 8]), i32::from(right));
        *to = (left + (((right - left) * (at as i32 & 255) + 128) >> 8)) as u8;
        at += step;
    }
}

/// Makes row `y` of `half`, each pixel the rounded mean of four of `whole`.
#[inline(never)]
pub(crate) fn halve(whole: &Octave, half: &Octave, y: usize, rings: &mut [u32]) {
    let target = half.words(y);
    let Some((before, row)) = rings.split_at_mut_checked(target.start) else {
        return broken();
    };
    // The padding of a whole row can make a word more than a half row holds.
    let row = row.get_mut(..half.stride).proved();
    let pairs = |y| before.get(whole.words(y)).proved().as_chunks::<2>().0;
    let two = |upper: u32, lower: u32| {
        let (upper, lower) = (u32::from_le(upper) ^ SIGNS, u32::from_le(lower) ^ SIGNS);
        let sums = (upper & LANES) + (upper >> 8 & LANES) + (lower & LANES) + (lower >> 8 & LANES);
        let means = (sums + 0x0002_0002) >> 2 & LANES;
        (means | means >> 8) & 0xFFFF
    };
    debug_assert!(4 * row.len().min(whole.stride / 2) >= half.width);
    for (to, (upper, lower)) in row.iter_mut().zip(paired(pairs(2 * y), pairs(2 * y + 1))) {
        *to = ((two(upper[0], lower[0]) | two(upper[1], lower[1]) << 16) ^ SIGNS).to_le();
    }
}

/// Copies the window of `size` whose rows are `rows` and whose left edge is `x`.
#[inline(never)]
pub(crate) fn copy_window(
    rings: &[u32],
    rows: Rows,
    x: usize,
    size: (usize, usize),
    to: &mut [u32],
) {
    #[inline(always)]
    fn copy(from: &[u8], mut rows: Rows, width: usize, height: usize, to: &mut [u8]) {
        let to = to.get_mut(..width * height).proved();
        let Some(last) = from.len().checked_sub(width) else {
            return broken();
        };
        for to in to.chunks_exact_mut(width) {
            let at = rows.take();
            match from.get(at..at.wrapping_add(width)).filter(|_| at <= last) {
                Some(row) if row.len() == width => to.copy_from_slice(row),
                _ => broken(),
            }
        }
    }
    let from = bytemuck::cast_slice(rings).get(x..).proved();
    let to = bytemuck::cast_slice_mut(to);
    // A known width becomes a few loads and stores instead of a call.
    match size {
        (8, height) => copy(from, rows, 8, height, to),
        (15, height) => copy(from, rows, 15, height, to),
        (width, height) => copy(from, rows, width.max(1), height, to),
    }
}
