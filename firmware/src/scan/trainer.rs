//! What the trainer borrows, so that it learns from the very bytes that a scan sees.

pub use super::contrast::{Contrast, GAIN_BITS};
pub use super::merge::{box_score, weight as hit_weight};
pub use super::stages::score_feature;

use super::pyramid::{self, Pass};
use super::{Detections, Detector, Frame, Rect};
use crate::Error;
use tinyvote_format::layout::cascade::Settings;

/// A window that the gate let through.
pub struct Visit<'a> {
    /// Its place in the frame.
    pub rect: Rect,
    /// Whether it was tried as the neighbour of a hit, whose earlier scores it then has.
    pub neighbour: bool,
    /// The bits of its scores, up to the first stage that it failed.
    pub scores: &'a [i32],
    /// If it passed them all, its pixels and those of the half-size window.
    pub pixels: Option<(&'a [i8], &'a [i8])>,
}

/// As [`Detector::detect`], showing `observer` each window that the gate let through.
pub fn observe<'d>(
    detector: &'d mut Detector<'_>,
    frame: &Frame<'_>,
    observer: &mut dyn FnMut(&Visit<'_>),
) -> Result<Detections<'d>, Error> {
    detector.observe(frame, Some(observer))
}

/// Fills `window` and `half` with the top left window of `frame` at `step` and `octave`.
/// `scratch` needs as many words as the frame has pixels.
pub fn first_window(
    settings: &Settings,
    frame: &Frame<'_>,
    (step, octave): (u8, usize),
    scratch: &mut [u32],
    (window, half): (&mut [u32], &mut [u32]),
) {
    let (width, height) = frame.size();
    let pass = Pass {
        region: Rect {
            x: 0,
            y: 0,
            width,
            height,
        },
        step: 256 + usize::from(step),
        scanned: octave..octave + 1,
        half_height: settings.half().1,
    };
    let (work, rings) = scratch.split_at_mut(pass.work_words());
    for row in 0..pass.half_height << (octave + 1) {
        pass.shrink(frame, row, rings, work);
        for at in 0..(row.trailing_ones() as usize).min(octave + 1) {
            pyramid::halve(
                &pass.octave(at),
                &pass.octave(at + 1),
                row >> (at + 1),
                rings,
            );
        }
    }
    let rows = |octave| pass.octave(octave).rows_from(0);
    pyramid::copy_window(rings, rows(octave), 0, settings.window(), window);
    pyramid::copy_window(rings, rows(octave + 1), 0, settings.half(), half);
}

/// The pixels that a whole-frame model of `width` by `height` is given for `frame`.
pub fn resized(frame: &Frame<'_>, width: u8, height: u8) -> impl Iterator<Item = u8> {
    frame.resized(width, height)
}
