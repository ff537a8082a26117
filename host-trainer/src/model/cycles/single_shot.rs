//! The cycles of a single-shot detector.

use super::cpu::Cycles;
use super::trunk::{colouring, resizing, turn};
use tinyvote_firmware::{scan::Options, trainer::Levels};
use tinyvote_format::layout::single_shot::SingleShot;

/// What a turn takes beyond a classifier's: stretching its layer, and looking at each pace.
const STRETCH: Cycles = Cycles(600.0, 300.0);
const PACE: Cycles = Cycles(22.0, 16.0);
/// What a row of input takes beyond a classifier's, in a network of one size.
const FIXED_ROW: Cycles = Cycles(2200.0, 600.0);
/// Looking at a value of an output, for a box.
const VALUE: Cycles = Cycles(14.0, 10.0);

/// Each layer, for an input of this `size`.
pub fn each_layer(shot: &SingleShot<'_>, size: (usize, usize)) -> Vec<Cycles> {
    let layers = Vec::from_iter(shot.layers(size));
    let (mut costs, mut at) = (vec![Cycles::default(); layers.len()], 0);
    while let Some((index, rows)) = shot.turn(&mut at, size.1) {
        costs[index] += turn(&layers[index], rows.len()) + STRETCH * usize::from(shot.is_paced());
        at += 1;
    }
    costs
}

/// A scan of a `frame` with the default options, at all its levels. It is in RGB888 if `shot` reads
/// colours, and otherwise grey.
pub fn scan(shot: &SingleShot<'_>, frame: (u16, u16)) -> Option<Cycles> {
    let levels = Levels::new(&shot.head.settings, frame, &Options::default()).ok()?;
    let level = |size: (usize, usize)| {
        let outputs = shot
            .outputs()
            .filter_map(|it| shot.layer(it.layer.into(), size));
        Some(
            each_layer(shot, size).into_iter().sum::<Cycles>()
                + resizing(frame, &shot.layer(0, size)?)
                + colouring(frame) * usize::from(shot.takes_colour())
                + PACE * (shot.head.paces.len() / 2 * size.1)
                + FIXED_ROW * (size.1 * usize::from(!shot.is_paced()))
                + VALUE * outputs.map(|it| it.output.size.values()).sum::<usize>(),
        )
    };
    levels.iter().map(|it| level(it.size)).sum()
}
