//! Things at a site that the network takes for objects, known again by their pixels.

use crate::input::frame::{Frame, Rect};
use crate::input::resize;
use tinyvote_format::layout::single_shot::{LOOK_ALIKE, LOOK_SIDE, Look};

/// The grey pixels of `rect`, which lies in `frame`, at the size of a look.
pub fn look(frame: &Frame<'_>, rect: Rect) -> Look {
    let (mut look, part, side) = ([0; _], frame.part(rect, 1), usize::from(LOOK_SIDE));
    for (y, row) in look.chunks_exact_mut(side).enumerate() {
        resize::row(&part, (side, side), y, row);
    }
    look
}

/// Whether `pixels` are like the `known` look, whatever their brightness and contrast.
#[inline(never)]
pub fn is_like(pixels: &Look, known: &Look) -> bool {
    let sum: usize = pixels.iter().map(|&pixel| usize::from(pixel)).sum();
    let (mean, mut dot, mut squares) = ((sum / pixels.len()) as i32, 0, 0);
    for (&pixel, &known) in pixels.iter().zip(known) {
        let pixel = i32::from(pixel) - mean;
        (dot, squares) = (
            dot + pixel * i32::from(known as i8),
            squares + pixel * pixel,
        );
    }
    dot > 0 && i64::from(dot).pow(2) >= i64::from(squares) * i64::from(LOOK_ALIKE.pow(2))
}

/// Whether what lies in `rect` is like any of the `known` looks.
#[inline(never)]
pub(super) fn is_among(known: &[u8], frame: &Frame<'_>, rect: Rect) -> bool {
    !known.is_empty() && {
        let pixels = look(frame, rect);
        (known.as_chunks().0.iter()).any(|known| is_like(&pixels, known))
    }
}
