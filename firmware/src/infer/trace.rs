//! The intermediate values of a classification, and who is told of them.

use tinyvote_format::Score;

/// An intermediate value of a classification, for comparing a device with the PC.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// The encoded input of the networks.
    Features(&'a [i8]),
    /// The encoded input of the rules.
    Slots(&'a [u8]),
    /// The values of a hidden layer.
    Hidden(&'a [i8]),
    /// One output of a network.
    Output(Score),
    /// A rule fired. The number is its position in the model.
    Fired(usize),
    /// No rule fired, and the one at this position was nearest.
    Nearest(usize),
    /// The evidence for each class, as the bits of a [`Score`].
    Evidence(&'a [i32]),
    /// How far the input is from the ordinary.
    Outside {
        /// The number of the nearest box.
        nearest: usize,
        /// The mean distance from the nearest few.
        distance: Score,
    },
    /// One row of what a layer of a trunk makes. Layers take turns, and each makes its rows in order.
    Layer {
        /// The layer's index, as `inspect` lists them; 0 is the input.
        layer: usize,
        /// The row's index.
        row: usize,
        /// Its values, pixel by pixel.
        values: &'a [i8],
    },
}

/// Whoever is told of each [`Step`].
pub(crate) trait Trace {
    /// If not, a kernel that cannot report its steps may be used.
    const LISTENS: bool;

    fn step(&mut self, step: Step<'_>);
}

impl<F: FnMut(Step<'_>)> Trace for F {
    const LISTENS: bool = true;

    fn step(&mut self, step: Step<'_>) {
        self(step);
    }
}

/// Nobody.
pub(crate) struct Silent;

impl Trace for Silent {
    const LISTENS: bool = false;

    #[inline(always)]
    fn step(&mut self, _: Step<'_>) {}
}
