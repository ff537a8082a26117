//! From the rows that a sensor sends to an upright grey frame.

use crate::input::frame::{Frame, Layout, PixelFormat, Turn};
use tinyvote_format::proved::{Proved, broken};

/// The widest picture that the driver asks for.
const WIDEST: usize = 320;
/// The most bytes that the sensor sends for one row of a frame.
pub(super) const MOST_RAW: usize = 4 * WIDEST;

/// A frame, and how the sensor sends it.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub layout: Layout,
    /// Whether the sensor's picture is twice as wide and high.
    pub halved: bool,
}

impl Rows {
    /// The bytes that are sent for each row.
    pub fn raw_size(&self) -> usize {
        usize::from(self.layout.width) * if self.halved { 8 } else { 2 }
    }

    /// The row that `raw` was sent for, still in the sensor's format.
    #[inline(never)]
    pub fn colour<'r>(&self, raw: &'r mut [u8]) -> &'r [u8] {
        let size = 2 * usize::from(self.layout.width);
        // Of eight bytes, the two that each of four is the mean of, with the two below them.
        let (pairs, below) = match self.layout.format {
            PixelFormat::Yuyv => ([[0, 2], [1, 5], [4, 6], [3, 7]], 2 * size),
            PixelFormat::Uyvy => ([[0, 4], [1, 3], [2, 6], [5, 7]], 2 * size),
            // The channels of RGB565 straddle its bytes, so one pixel stands for four.
            _ => ([[0, 0], [1, 1], [4, 4], [5, 5]], 0),
        };
        for at in (0..size).step_by(4).filter(|_| self.halved) {
            let eight = |at: usize| raw.get(at..).and_then(<[u8]>::first_chunk::<8>);
            let Some((upper, lower)) = eight(2 * at).zip(eight(2 * at + below)) else {
                return broken();
            };
            let column = |x: usize| u32::from(upper[x & 7]) + u32::from(lower[x & 7]);
            let means = pairs.map(|[left, right]| ((column(left) + column(right) + 2) / 4) as u8);
            match raw.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
                Some(place) => *place = means,
                None => broken(),
            }
        }
        raw.get(..size).proved()
    }

    /// Puts the sensor's row `y`, for which `raw` was sent, in its place in `grey`.
    #[inline(never)]
    pub fn put(&self, y: u16, raw: &mut [u8], grey: &mut [u8]) {
        let (Layout { width, format, .. }, mut row) = (self.layout, [0; WIDEST]);
        let row = row.get_mut(..usize::from(width)).proved();
        match Frame::new(self.colour(raw), Layout::new(width, 1, format)) {
            Ok(frame) => frame.read_row(0, 0, row),
            Err(_) => broken(),
        }
        let mut at = self.place(0, y);
        let step = self.place(1, y).wrapping_sub(at);
        for &pixel in &*row {
            match grey.get_mut(at) {
                Some(place) => *place = pixel,
                None => broken(),
            }
            at = at.wrapping_add(step);
        }
    }

    /// Where the sensor's pixel `x`, `y` lies in the upright frame.
    fn place(&self, x: u16, y: u16) -> usize {
        let (right, bottom) = (self.layout.width - 1, self.layout.height - 1);
        let (x, y) = match self.layout.turn {
            Turn::None => (x, y),
            Turn::Quarter => (bottom - y, x),
            Turn::Half => (right - x, bottom - y),
            Turn::ThreeQuarters => (y, right - x),
        };
        let (width, _) = self.layout.size();
        let x = if self.layout.mirror { width - 1 - x } else { x };
        usize::from(y) * usize::from(width) + usize::from(x)
    }
}
