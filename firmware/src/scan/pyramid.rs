//! The frame at ever smaller sizes, of which only the last few rows are kept.
//!
//! A pass shrinks the frame by one of the model's steps, a row at a time, and halves the result
//! again and again. Each of these octaves is both a level to scan and the half-size copy of the
//! one before. Pixels are stored less 128, from -127 to 127, as the networks take them.

use super::{Frame, Rect};
use core::ops::Range;

/// Words after the last ring, which the gate may read but not use.
const SLACK: usize = 4;
const LANES: u32 = 0x00FF_00FF;
const SIGNS: u32 = 0x8080_8080;

/// One trip down the frame.
#[derive(Clone, Debug)]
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
        bytemuck::cast_slice(rings.get(self.words(y)).unwrap_or_default())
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
    pub fn octave(&self, index: usize) -> Octave {
        let shrunk = |side: u16| usize::from(side) * 256 / self.step.max(1);
        let (width, height) = (shrunk(self.region.width), shrunk(self.region.height));
        let mut octave = Octave::default();
        for at in 0..=index {
            let summed = at > self.scanned.start + 1;
            octave = Octave {
                width: width >> at,
                height: height >> at,
                first_column: octave.first_column + if summed { octave.width } else { 0 },
                start: octave.start + octave.rows * octave.stride,
                stride: 2 * (width >> at).div_ceil(8),
                rows: if at < self.scanned.start {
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

    /// The words of all its rings, and its columns of running sums.
    pub fn needs(&self) -> (usize, usize) {
        let after = self.octave(self.scanned.end + 1);
        (after.start + SLACK, after.first_column)
    }

    /// The words that [`shrink`](Self::shrink) works in.
    pub fn work_words(&self) -> usize {
        2 * (usize::from(self.region.width) / 4 + 1)
    }

    /// Makes row `y` of the first octave, by bilinear interpolation between pixel centres.
    pub fn shrink(&self, frame: &Frame<'_>, y: usize, rings: &mut [u32], work: &mut [u32]) {
        let Some(work) = work.get_mut(..self.work_words()) else {
            return;
        };
        let (upper, lower) = work.split_at_mut(work.len() / 2);
        let read = |y: usize, words: &mut [u32]| {
            let y = self.region.y + y as u16;
            frame.read_row(self.region.x, y, bytemuck::cast_slice_mut(words));
        };
        let first = (self.step - 256) / 2;
        let at = first + y * self.step;
        read(at >> 8, upper);
        if let part @ 1.. = at as u32 & 255 {
            read((at >> 8) + 1, lower);
            for (upper, &lower) in upper.iter_mut().zip(&*lower) {
                let mix =
                    |a: u32, b: u32| (a & LANES) * (256 - part) + (b & LANES) * part + 0x0080_0080;
                *upper = mix(*upper, lower) >> 8 & LANES | mix(*upper >> 8, lower >> 8) & !LANES;
            }
        }
        // Raising the darker half by one keeps -128, which the kernels cannot take, from arising.
        let signed = |word: u32| (word + (!word >> 7 & 0x0101_0101)) ^ SIGNS;
        let octave = self.octave(0);
        let row = rings.get_mut(octave.words(y)).unwrap_or_default();
        if self.step == 256 {
            row.iter_mut()
                .zip(&*upper)
                .for_each(|(to, &word)| *to = signed(word));
            return;
        }
        let from: &[u8] = bytemuck::cast_slice(upper);
        let to: &mut [u8] = bytemuck::cast_slice_mut(row);
        let (mut at, last) = (first, from.len().saturating_sub(1));
        for to in to.iter_mut().take(octave.width) {
            if at >> 8 >= last {
                break;
            }
            let (left, right) = (i32::from(from[at >> 8]), i32::from(from[(at >> 8) + 1]));
            *to = (left + (((right - left) * (at as i32 & 255) + 128) >> 8)) as u8;
            at += self.step;
        }
        row.iter_mut().for_each(|word| *word = signed(*word));
    }
}

/// Makes row `y` of `half`, each pixel the rounded mean of four of `whole`.
pub(crate) fn halve(whole: &Octave, half: &Octave, y: usize, rings: &mut [u32]) {
    let target = half.words(y);
    let Some((before, row)) = rings.split_at_mut_checked(target.start) else {
        return;
    };
    let pairs = |y| {
        before
            .get(whole.words(y))
            .unwrap_or_default()
            .as_chunks::<2>()
            .0
    };
    let two = |upper: u32, lower: u32| {
        let (upper, lower) = (u32::from_le(upper) ^ SIGNS, u32::from_le(lower) ^ SIGNS);
        let sums = (upper & LANES) + (upper >> 8 & LANES) + (lower & LANES) + (lower >> 8 & LANES);
        let means = (sums + 0x0002_0002) >> 2 & LANES;
        (means | means >> 8) & 0xFFFF
    };
    for ((to, upper), lower) in row.iter_mut().zip(pairs(2 * y)).zip(pairs(2 * y + 1)) {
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
        let to = to.get_mut(..width * height).unwrap_or_default();
        let Some(last) = from.len().checked_sub(width) else {
            return;
        };
        for to in to.chunks_exact_mut(width) {
            let at = rows.take();
            if at <= last {
                to.copy_from_slice(&from[at..at + width]);
            }
        }
    }
    let from = bytemuck::cast_slice(rings).get(x..).unwrap_or_default();
    let to = bytemuck::cast_slice_mut(to);
    // A known width becomes a few loads and stores instead of a call.
    match size {
        (8, height) => copy(from, rows, 8, height, to),
        (15, height) => copy(from, rows, 15, height, to),
        (width, height) => copy(from, rows, width.max(1), height, to),
    }
}
