//! What some objects have in common: their usual measures, and whether they look the same turned over.

use crate::data::pictures::boxes::Area;
use rayon::prelude::*;
use tinyvote_firmware::scan::{Frame, Rect};
use tinyvote_firmware::trainer::look;
use tinyvote_format::layout::single_shot::{LOOK_SIDE, Look};

/// The most objects that are compared.
pub(super) const COMPARED: usize = 400;
const SIDE: usize = LOOK_SIDE as usize;

/// A way of turning an object over.
#[derive(Clone, Copy)]
pub(super) enum Turning {
    Mirror,
    Flip,
}

/// The value that this `share` of `values` are under. There are some.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let at = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}

/// What `frame` shows of `area`, at a small size.
pub(super) fn thumbnail(frame: &Frame<'_>, area: &Area) -> Look {
    let span = |start: f32, length: f32, side: u16| {
        let first = (start.round() as u16).min(side - 1);
        (
            first,
            ((start + length).round() as u16).clamp(first + 1, side) - first,
        )
    };
    let (x, width) = span(area.x, area.width, frame.size().0);
    let (y, height) = span(area.y, area.height, frame.size().1);
    look(
        frame,
        Rect {
            x,
            y,
            width,
            height,
        },
    )
}

/// The pixels of `look`, with a mean of zero and a length of one.
pub(super) fn normalised(look: &Look) -> Vec<f32> {
    let pixels = look.map(f32::from);
    let mean = pixels.iter().sum::<f32>() / pixels.len() as f32;
    let squares: f32 = pixels
        .iter()
        .map(|pixel| (pixel - mean) * (pixel - mean))
        .sum();
    Vec::from_iter(
        pixels
            .iter()
            .map(|pixel| (pixel - mean) / (squares.sqrt() + 1e-6)),
    )
}

/// Whether objects that are turned over are about as like those of other groups as they are
/// themselves. Each is a thumbnail and its group.
pub(super) fn is_symmetric(objects: &[(Look, u32)], turning: Turning) -> bool {
    let some = objects
        .iter()
        .step_by(objects.len().div_ceil(COMPARED).max(1));
    let thumbnails = Vec::from_iter(some.map(|(look, group)| (normalised(look), *group)));
    let distances = |(own, group): &(Vec<f32>, u32)| {
        let rows = own.chunks(SIDE);
        let turned = match turning {
            Turning::Mirror => Vec::from_iter(rows.flat_map(|row| row.iter().rev().copied())),
            Turning::Flip => Vec::from_iter(rows.rev().flatten().copied()),
        };
        [own, &turned].map(|own| {
            let others = thumbnails.iter().filter(|other| other.1 != *group);
            let alike = others.map(|(other, _)| own.iter().zip(other).map(|(a, b)| a * b).sum());
            1.0 - alike.fold(-1.0, f32::max)
        })
    };
    let distances: Vec<_> = thumbnails.par_iter().map(distances).collect();
    let sum = |side: usize| distances.iter().map(|pair| pair[side]).sum::<f32>();
    // How many times less alike they may become, and a distance that is small in any case, since a
    // thumbnail's blocks are not quite symmetric. Most things have a top, so a flip needs better evidence.
    let (times, small) = match turning {
        Turning::Mirror => (1.2, 0.1),
        Turning::Flip => (1.03, 0.0),
    };
    let count = distances.len() as f32;
    sum(1) <= (times * sum(0) + 0.01 * count).max(small * count)
}
