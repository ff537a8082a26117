//! FOMO's grid to boxes.
//!
//! Each peak of a class is an object. Its box grows over the neighbouring cells that are more likely
//! than not, so the boxes do not depend on the threshold.

use super::cells::{Cells, Decoded};
use crate::math::curves::ln;
use tinyvote_format::proved::Proved;

/// The least value of a peak, which is one chance in 32.
const FLOOR: i8 = -120;

/// The first cell and the last, across and then down.
type Area = [[usize; 2]; 2];

/// One class's channel.
struct Channel<'c> {
    cells: &'c Cells<'c>,
    class: usize,
}

impl Channel<'_> {
    fn at(&self, x: usize, y: usize) -> i8 {
        let size = self.cells.size;
        let at = (y * size.width + x) * size.channels + self.class;
        self.cells.values.get(at).copied().proved() as i8
    }

    /// `area` with the likely cells that touch it; or nothing, if one of them beats the `peak` at `start`.
    #[inline(never)]
    fn grown(&self, area: Area, start: (usize, usize), peak: i8) -> Option<Area> {
        let ([[left, right], [top, bottom]], size) = (area, self.cells.size);
        let mut grown = area;
        for y in top.saturating_sub(1)..size.height.min(bottom + 2) {
            for x in left.saturating_sub(1)..size.width.min(right + 2) {
                let value = self.at(x, y);
                if value > peak || value == peak && (y, x) < (start.1, start.0) {
                    return None;
                } else if value >= 0 {
                    let wider = |[first, last]: [usize; 2], at| [first.min(at), last.max(at)];
                    grown = [wider(grown[0], x), wider(grown[1], y)];
                }
            }
        }
        Some(grown)
    }

    /// The box of the peak at `x`, `y`, if there is one.
    fn peak(&self, x: usize, y: usize) -> Option<Decoded> {
        let peak = Some(self.at(x, y)).filter(|&value| value >= FLOOR)?;
        let mut area = [[x; 2], [y; 2]];
        while let grown = self.grown(area, (x, y), peak)?
            && grown != area
        {
            area = grown;
        }
        let span = |axis: usize| {
            let [first, last] = area[axis];
            [128 * (first + last + 1), 256 * (last + 1 - first)]
                .map(|parts| self.cells.pixels(axis, parts))
        };
        // The middle of its 256th, so that no probability is zero or one.
        let ([across, width], [down, height], peak) = (span(0), span(1), i32::from(peak));
        Some(Decoded {
            centre: [across, down],
            size: [width, height],
            odds: ln((257 + 2 * peak) as u32) - ln((255 - 2 * peak) as u32),
            class: self.class as u8,
        })
    }
}

/// Gives `found` each box in the whole grid of `cells`.
#[inline(never)]
pub fn boxes(cells: &Cells<'_>, found: &mut dyn FnMut(Decoded)) {
    for class in 1..cells.size.channels {
        let channel = Channel { cells, class };
        for y in 0..cells.size.height {
            (0..cells.size.width)
                .filter_map(|x| channel.peak(x, y))
                .for_each(&mut *found);
        }
    }
}
