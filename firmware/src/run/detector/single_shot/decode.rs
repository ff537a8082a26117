//! A row of an output tensor to boxes.

use crate::math::curves::exp2;
use tinyvote_format::layout::single_shot::{
    BOX_CELLS, BOX_CHANNELS, BOX_STEPS, Decoder, EVEN_ODDS, LOGIT_STEPS,
};
use tinyvote_format::proved::broken;

/// A box in a level, in 256ths of its pixels.
#[derive(Clone, Copy)]
pub struct Decoded {
    pub centre: [i32; 2],
    pub size: [i32; 2],
    /// The bits of its log-odds, within 24.
    pub odds: i32,
    /// From 1.
    pub class: u8,
}

/// One row of cells.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub values: &'a [u8],
    pub y: usize,
    pub channels: usize,
    /// The level's pixels along a cell.
    pub stride: usize,
    /// The model's classes of object.
    pub objects: usize,
}

/// Gives `found` each box in `cells`.
#[inline(never)]
pub fn row(decoder: Decoder, cells: Cells<'_>, found: &mut dyn FnMut(Decoded)) {
    for (x, cell) in cells.values.chunks_exact(cells.channels.max(1)).enumerate() {
        match decoder {
            Decoder::Centres { floor } => centre(cell, x, &cells, floor, found),
        }
    }
}

#[inline(always)]
fn centre(cell: &[u8], x: usize, cells: &Cells<'_>, floor: i8, found: &mut dyn FnMut(Decoded)) {
    let Some((place, classes)) = cell.split_first_chunk::<BOX_CHANNELS>() else {
        return broken();
    };
    let mut class = 0u8;
    for &value in classes.iter().take(cells.objects) {
        class += 1;
        if value as i8 >= floor {
            let [across, down, width, height] = place.map(|value| i32::from(value as i8));
            let pixels = |parts: i32| parts.saturating_mul(cells.stride as i32);
            let middle =
                |cell: usize, by: i32| pixels(256 * cell as i32 + 128 + by * (256 / BOX_STEPS));
            let side = |steps: i32| pixels((exp2(steps) * BOX_CELLS) >> 8);
            found(Decoded {
                centre: [middle(x, across), middle(cells.y, down)],
                size: [side(width), side(height)],
                odds: (i32::from(value as i8) - EVEN_ODDS) * (4096 / LOGIT_STEPS),
                class,
            });
        }
    }
}
