//! The frame at ever smaller sizes, of which only the last few rows are kept.
//!
//! A pass shrinks the frame by one of the model's steps, a row at a time, and halves the result
//! again and again. Each of these octaves is both a level to scan and the half-size copy of the
//! one before. Pixels are stored less 128, from -127 to 127, as the networks take them.

use super::frame::{Frame, Rect};
use crate::math::{kernel, pixels::signed};
use core::ops::Range;
use tinyvote_format::proved::{Proved, broken};

/// Words after the last ring, which the gate may read but not use.
const SLACK: usize = 4;
/// The fraction bits of the inverse of a ring's rows. A row's number times the rows is under 2^20.
const INVERSE_BITS: u32 = 20;

/// Where the pixels of the octaves lie.
#[derive(Clone, Copy)]
pub(crate) struct Pixels<'p> {
    /// The first octave, if the pass does not resize it.
    pub frame: &'p Frame<'p>,
    /// The latest rows of all others.
    pub rings: &'p [u32],
}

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
    /// The size of the first octave.
    pub size: (usize, usize),
    /// The inverse of one more than `half_height`, rounded up. Some cores cannot divide.
    inverse: usize,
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
    inverse: usize,
}

impl Octave {
    fn words(&self, y: usize) -> Range<usize> {
        let start =
            self.start + (y - ((y * self.inverse) >> INVERSE_BITS) * self.rows) * self.stride;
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

/// The first octaves of a pass, in which nearly all its rows lie. It is quicker to keep them than
/// to work them out for each row.
pub(crate) struct Octaves([Octave; 3]);

impl Octaves {
    #[inline(never)]
    pub fn new(pass: &Pass) -> Self {
        Self([pass.octave(0), pass.octave(1), pass.octave(2)])
    }

    /// Octave `index` of `pass` and the next. Those that are not kept are put in `spare`.
    #[inline(always)]
    pub fn pair<'o>(
        &'o self,
        pass: &Pass,
        index: usize,
        spare: &'o mut Option<[Octave; 2]>,
    ) -> &'o [Octave; 2] {
        match self.0.get(index..).and_then(<[Octave]>::first_chunk) {
            Some(pair) => pair,
            None => spare.insert([pass.octave(index), pass.octave(index + 1)]),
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
    /// Where the row that lies last in the ring starts.
    pub fn last(&self) -> usize {
        self.end - self.stride
    }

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
    /// The pass over `region` at `step` that scans these octaves.
    #[inline(never)]
    pub fn new(region: Rect, step: usize, scanned: Range<usize>, half_height: usize) -> Self {
        let shrunk = |side: u16| usize::from(side) * 256 / step.max(1);
        Self {
            region,
            step,
            scanned,
            half_height,
            size: (shrunk(region.width), shrunk(region.height)),
            inverse: (1_usize << INVERSE_BITS).div_ceil(half_height.saturating_add(1)),
        }
    }

    /// The octave that has been halved `index` times.
    #[inline(never)]
    pub fn octave(&self, index: usize) -> Octave {
        let mut octave = self.placed(0, 0, 0);
        while octave.index < index {
            octave = self.after(&octave);
        }
        octave
    }

    /// The octave that is half of `whole`.
    #[inline(never)]
    pub fn after(&self, whole: &Octave) -> Octave {
        let summed = whole.index > self.scanned.start;
        let first_column = whole.first_column + if summed { whole.width } else { 0 };
        self.placed(
            whole.index + 1,
            whole.start + whole.rows * whole.stride,
            first_column,
        )
    }

    #[inline(always)]
    fn placed(&self, index: usize, start: usize, first_column: usize) -> Octave {
        let (rows, inverse) = if index < self.scanned.start || self.is_frame(index) {
            (2, 1 << (INVERSE_BITS - 1))
        } else if index < self.scanned.end {
            // A window, and a row for its neighbours above and below.
            (2 * self.half_height + 2, (self.inverse + 1) >> 1)
        } else {
            (self.half_height + 1, self.inverse)
        };
        let (width, height) = (self.size.0 >> index, self.size.1 >> index);
        let stride = (width + 7) >> 3 << 1;
        Octave {
            index,
            width,
            height,
            first_column,
            start,
            stride,
            rows,
            inverse,
        }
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
        3 * self.row_words()
    }

    fn row_words(&self) -> usize {
        usize::from(self.region.width) / 4 + 1
    }

    /// Makes row `y` of the `first` octave, by bilinear interpolation between pixel centres.
    #[inline(never)]
    pub fn shrink(
        &self,
        frame: &Frame<'_>,
        first: &Octave,
        y: usize,
        rings: &mut [u32],
        scratch: &mut [u32],
    ) -> Option<()> {
        let centre = (self.step - 256) / 2;
        let at = centre + y * self.step;
        let (x, top) = (self.region.x, self.region.y + (at >> 8) as u16);
        let row = rings
            .get_mut(first.words(y).start..)?
            .get_mut(..(first.width + 3) >> 2)?;
        if let Some((pixels, start, stride)) = frame.in_place(x, top) {
            if self.step == 256 {
                if let Some(from) = pixels.get(start..start + 4 * row.len()) {
                    kernel::sign(from.as_chunks().0, row);
                    return Some(());
                }
            } else if let early = (pixels.as_ptr().addr() + start) % 4
                // From the word that the row starts in, since some cores load no other.
                && let words = (early + usize::from(self.region.width) + 3) >> 2
                && let Some(rows) = pixels.get(start.wrapping_sub(early)..)
                && let Some(upper) = rows.as_chunks().0.get(..words)
                && let Some(lower) = rows.get(stride..)?.as_chunks().0.get(..words)
            {
                kernel::blend(upper, lower, at as u32 & 255, scratch.get_mut(..words)?);
                let blended = bytemuck::cast_slice(scratch).get(early..)?;
                kernel::interpolate(blended, centre, self.step, row);
                return Some(());
            }
        }
        self.shrink_any(frame, at, row, scratch)
    }

    /// Makes the `row` that lies `at` 256ths of a pixel down a frame of any layout.
    #[inline(never)]
    fn shrink_any(
        &self,
        frame: &Frame<'_>,
        at: usize,
        row: &mut [u32],
        scratch: &mut [u32],
    ) -> Option<()> {
        let (words, centre) = (self.row_words(), (self.step - 256) / 2);
        let (blended, rest) = scratch.split_at_mut_checked(words)?;
        let (upper, lower) = rest.get_mut(..2 * words)?.split_at_mut_checked(words)?;
        let (x, top) = (self.region.x, self.region.y + (at >> 8) as u16);
        let upper = frame
            .row(x, top, bytemuck::cast_slice_mut(upper))
            .as_chunks()
            .0;
        if self.step == 256 {
            kernel::sign(upper.get(..row.len())?, row);
            return Some(());
        }
        let lower = frame
            .row(x, top + 1, bytemuck::cast_slice_mut(lower))
            .as_chunks()
            .0;
        kernel::blend(upper, lower, at as u32 & 255, blended);
        // The samples that pad the last word may come from past the blended row.
        kernel::interpolate(bytemuck::cast_slice(scratch), centre, self.step, row);
        Some(())
    }

    /// Makes the first `rows` rows of the first octave, and all that they give of the others.
    pub fn fill(&self, frame: &Frame<'_>, rows: usize, rings: &mut [u32], scratch: &mut [u32]) {
        for y in 0..rows {
            self.shrink(frame, &self.octave(0), y, rings, scratch)
                .proved();
            for at in 0..(y.trailing_ones() as usize).min(self.scanned.end) {
                halve(&self.octave(at), &self.octave(at + 1), y >> (at + 1), rings);
            }
        }
    }

    /// Copies the window of `size` at `x`, `y` in `octave`.
    #[inline(never)]
    pub fn window(
        &self,
        Pixels { frame, rings }: Pixels<'_>,
        octave: &Octave,
        (x, y): (usize, usize),
        size: (usize, usize),
        to: &mut [u32],
    ) {
        if !self.is_frame(octave.index) {
            return copy_window(
                bytemuck::cast_slice(rings),
                octave.rows_from(y),
                x,
                size,
                to,
            );
        }
        let (x, y) = (self.region.x + x as u16, self.region.y + y as u16);
        if let Some((pixels, at, stride)) = frame.in_place(x, y) {
            let rows = Rows {
                at,
                stride,
                start: 0,
                end: usize::MAX,
            };
            copy_window(pixels, rows, 0, size, to);
        } else {
            let rows = bytemuck::cast_slice_mut(to).chunks_mut(size.0.max(1));
            for (y, row) in (y..).zip(rows.take(size.1)) {
                frame.read_row(x, y, row);
            }
        }
        to.iter_mut().for_each(|word| *word = signed(*word));
        let padding = bytemuck::cast_slice_mut::<_, u8>(to)
            .iter_mut()
            .skip(size.0 * size.1);
        padding.for_each(|byte| *byte = 0);
    }
}

/// Makes row `y` of `half`, each pixel the rounded mean of four of `whole`.
#[inline(never)]
pub(crate) fn halve(whole: &Octave, half: &Octave, y: usize, rings: &mut [u32]) {
    let Some((before, row)) = rings.split_at_mut_checked(half.words(y).start) else {
        return broken();
    };
    // A ring that is halved has an even number of rows, so the two lie together.
    let words = (half.width + 3) >> 2;
    let upper = before
        .get(whole.words(2 * y).start..)
        .proved()
        .as_chunks()
        .0;
    let lower = upper.get(whole.stride / 2..).proved();
    match (upper.get(..words), lower.get(..words), row.get_mut(..words)) {
        (Some(upper), Some(lower), Some(row)) => kernel::halve(upper, lower, row),
        _ => broken(),
    }
}

/// Copies the window of `size` whose rows are `rows` and whose left edge is `x`.
#[inline(never)]
fn copy_window(from: &[u8], mut rows: Rows, x: usize, size: (usize, usize), to: &mut [u32]) {
    let (width, height) = size;
    let to: &mut [u8] = bytemuck::cast_slice_mut(to);
    for to in to.chunks_exact_mut(width.max(1)).take(height) {
        let Some(row) = from
            .get(x + rows.take()..)
            .and_then(|row| row.get(..to.len()))
        else {
            return broken();
        };
        // Where words load from anywhere, two pieces that may overlap are quicker than a call.
        if cfg!(any(kernel = "dsp", kernel = "helium"))
            && width <= 16
            && let (Some(first), Some(last)) = (row.first_chunk::<8>(), row.last_chunk::<8>())
        {
            to.first_chunk_mut().map(|to| *to = *first).proved();
            to.last_chunk_mut().map(|to| *to = *last).proved();
        } else {
            to.copy_from_slice(row);
        }
    }
}
