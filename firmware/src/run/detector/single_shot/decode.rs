//! The cells of an output tensor to boxes.

use super::cells::{Cells, Decoded};
use super::grid;
use crate::math::curves::{CERTAIN, exp2, fine_sigmoid, ln};
use tinyvote_format::layout::single_shot::{
    ANCHOR_CHANNELS, ANCHOR_PARTS, BOX_CELLS, BOX_CHANNELS, BOX_STEPS, Decoder, EVEN_ODDS,
    LOGIT_STEPS,
};
use tinyvote_format::proved::broken;

/// An anchor gives a box from this probability, in 65,536ths, which is one chance in 100.
const ANCHOR_FLOOR: u32 = CERTAIN / 100;

/// Gives `found` each box in `cells`.
#[inline(never)]
pub fn row(decoder: &Decoder, cells: Cells<'_>, found: &mut dyn FnMut(Decoded)) {
    let each = cells.values.chunks_exact(cells.size.channels.max(1));
    for (x, cell) in each.enumerate() {
        match *decoder {
            Decoder::Centres { floor } => centre(cell, x, &cells, floor, found),
            _ if !cfg!(feature = "conv") => return broken(),
            Decoder::Grid => return grid::boxes(&cells, found),
            Decoder::Anchors {
                zero,
                step,
                ref anchors,
            } => {
                let each = cell.chunks_exact(ANCHOR_CHANNELS + cells.objects.min(255));
                for (values, anchor) in each.zip(anchors) {
                    let real =
                        |value: u8| ((i32::from(value as i8) - i32::from(zero)) * step as i32) >> 4;
                    anchored(values, &real, *anchor, x, &cells, found);
                }
            }
        }
    }
}

/// The boxes of one `anchor`. `real` gives the bits of the score that a value stands for.
#[inline(never)]
fn anchored(
    values: &[u8],
    real: &dyn Fn(u8) -> i32,
    anchor: [u16; 2],
    x: usize,
    cells: &Cells<'_>,
    found: &mut dyn FnMut(Decoded),
) {
    /// The 32nds of an octave in the bit of a natural logarithm's score, in 65,536ths.
    const OCTAVES: i32 = 739;
    let Some((&[across, down, width, height, object], classes)) = values.split_first_chunk() else {
        return broken();
    };
    let (object, mut class) = (fine_sigmoid(real(object)), 0u8);
    for &value in classes.iter().take_while(|_| object >= ANCHOR_FLOOR) {
        class = class.wrapping_add(1);
        let chance = (object * fine_sigmoid(real(value))) >> 16;
        if chance >= ANCHOR_FLOOR {
            let middle = |axis, cell: usize, by| {
                cells.pixels(axis, 256 * cell + (fine_sigmoid(real(by)) >> 8) as usize)
            };
            let side = |anchor: u16, by| {
                let steps = (real(by).clamp(-1 << 16, 1 << 16) * OCTAVES + (1 << 15)) >> 16;
                let times = exp2(steps.clamp(-128, 127)) >> 6;
                times * i32::from(anchor) / (4 * ANCHOR_PARTS)
            };
            found(Decoded {
                centre: [middle(0, x, across), middle(1, cells.y, down)],
                size: [side(anchor[0], width), side(anchor[1], height)],
                odds: ln(chance) - ln(CERTAIN - chance),
                class,
            });
        }
    }
}

#[inline(always)]
fn centre(cell: &[u8], x: usize, cells: &Cells<'_>, floor: i8, found: &mut dyn FnMut(Decoded)) {
    let Some((place, classes)) = cell.split_first_chunk::<BOX_CHANNELS>() else {
        return broken();
    };
    for (index, &value) in classes.iter().take(cells.objects).enumerate() {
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
                class: (index + 1) as u8,
            });
        }
    }
}
