//! A detector that is one trunk: which of its tensors are boxes, and how frames of any size run
//! through it.
//!
//! A *paced* trunk is stored for an input of one row, a *unit* wide. A frame that is `n` units wide
//! stretches every tensor and offset `n` times. Time goes in ticks, one for each row of the input,
//! and a layer makes its row `y` at the tick `(y << shift) + delay`.
//!
//! ```text
//! pace: | shift: u8 | delay: u8 |
//! ```

use super::layer::{Layer, Op, View};
use super::record::record;
use super::trunk::Trunk;
use crate::error::{Error, Part};
use crate::limits::FRAME_SIDE;
use crate::proved::Proved;
use core::ops::Range;
use serde::{Deserialize, Serialize};

/// The widest unit, and the most bytes of memory for each of its pixels. They keep offsets in 31 bits.
const MOST_UNIT: usize = 128;
const MOST_COLUMN_BYTES: usize = 1 << 14;
/// The most classes of object, so that a box's class is a byte.
const MOST_OBJECTS: usize = 255;
/// The side of a look-alike's picture.
pub const LOOK_SIDE: u8 = 16;
/// A look-alike: signed grey levels that sum to about zero, row after row.
pub type Look = [u8; LOOK_SIDE as usize * LOOK_SIDE as usize];
/// A box is like a [`Look`] if their dot product is this many times the length of its own pixels.
pub const LOOK_ALIKE: i32 = 340;

/// The channels that place a box of [`Decoder::Centres`], ahead of those of the classes.
pub const BOX_CHANNELS: usize = 4;
/// The steps of those channels in a cell, or in an octave.
pub const BOX_STEPS: i32 = 32;
/// The cells along a box whose channel is zero.
pub const BOX_CELLS: i32 = 4;
/// The steps of a class's channel in one of log-odds, and the value that stands for even odds.
pub const LOGIT_STEPS: i32 = 16;
/// See [`LOGIT_STEPS`].
pub const EVEN_ODDS: i32 = 32;

/// The most anchors of a cell, the parts of a pixel that they are in, and their channels before the classes'.
pub const MOST_ANCHORS: usize = 5;
/// See [`MOST_ANCHORS`].
pub const ANCHOR_PARTS: i32 = 16;
/// See [`MOST_ANCHORS`].
pub const ANCHOR_CHANNELS: usize = 5;
/// The most cells along a [`Decoder::Grid`], which bounds the joining of neighbours.
pub const GRID_SIDE: usize = 128;

/// How a tensor's values become boxes.
// Variants are only ever appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decoder {
    /// Each cell has a box's centre and size, and the log-odds of each class. It has no anchors.
    Centres {
        /// The least value of a class's channel that makes a box.
        floor: i8,
    },
    /// FOMO's grid: each cell has the probability of the background, and then of each class, in 256ths
    /// less 128. Neighbouring cells that are more likely than not are one box.
    Grid,
    /// Darknet's YOLO: for each anchor, a cell has a box's centre and size, the log-odds of an object,
    /// and those of each class.
    Anchors {
        /// The value that stands for zero.
        zero: i8,
        /// One step, in 65,536ths.
        step: u32,
        /// Their widths and heights, in [`ANCHOR_PARTS`] of a pixel. Those after the last are zero.
        anchors: [[u16; 2]; MOST_ANCHORS],
    },
}

/// A tensor that holds boxes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// The layer that makes it.
    pub layer: u8,
    /// What its values mean.
    pub decoder: Decoder,
}

impl Output {
    fn suits(&self, layer: &Layer<'_>, objects: usize, is_paced: bool) -> bool {
        let View { size, rows, .. } = layer.output;
        let channels = size.channels;
        match self.decoder {
            Decoder::Centres { .. } => channels >= BOX_CHANNELS + objects,
            // Only firmware that runs imported networks links their decoders.
            _ if !cfg!(feature = "conv") => false,
            Decoder::Grid => {
                !is_paced
                    && channels == 1 + objects
                    && rows == size.height
                    && size.width.max(size.height) <= GRID_SIDE
            }
            Decoder::Anchors { step, anchors, .. } => {
                let count = anchors.iter().take_while(|anchor| anchor[0] > 0).count();
                !is_paced && step < 1 << 20 && channels == count * (ANCHOR_CHANNELS + objects)
            }
        }
    }
}

/// The numbers of a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// The width and height of the smallest box of the usual shape that it learnt.
    pub window: [u8; 2],
    /// The width and height that frames are stretched to, or zeros for their own.
    pub size: [u16; 2],
    /// Each level is this many times smaller than the one before. Under 2, there is one level.
    pub shrink: u8,
    /// The size, as the root of the area, up to which a level finds objects in its own pixels.
    pub reach: u8,
    /// The least and greatest width that a scan provides for unless it sets its own, in 4096ths of
    /// the frame's longer side. Zero is no limit.
    pub widths: [u16; 2],
    /// The degrees of roll that it learnt.
    pub tilt: u8,
    /// Boxes of one class whose IoU is over this many 256ths are one object.
    pub overlap: u8,
    /// So are those that share over this many 256ths of the smaller one, unless this is zero.
    pub within: u8,
    /// What the decoders' log-odds are multiplied by, in 256ths.
    pub gain: u16,
    /// What is then added.
    pub offset: i32,
    /// The default least score of a box.
    pub threshold: i32,
}

impl Settings {
    /// The bits of the score of a box to which a decoder gave these `odds`, which fit 24 bits.
    pub fn score(&self, odds: i32) -> i32 {
        let score = ((i64::from(odds) * i64::from(self.gain)) >> 8) + i64::from(self.offset);
        score.clamp(-1 << 23, (1 << 23) - 1) as i32
    }
}

/// The section, as it is stored.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stored<'a> {
    /// Its numbers.
    pub settings: Settings,
    /// Each [`Output`], end to end, by rising layer.
    pub outputs: &'a [u8],
    /// A pace for each layer. With none, the trunk takes its own turns, at its own size.
    pub paces: &'a [u8],
    /// Each [`Look`] of something that is no object.
    pub look_alikes: &'a [u8],
}

/// A single-shot detector.
#[derive(Clone, Copy, Debug, Default)]
pub struct SingleShot<'a> {
    /// Its own section.
    pub head: Stored<'a>,
    /// Its layers.
    pub trunk: Trunk<'a>,
    /// The width of the trunk's input, as it is stored.
    unit: usize,
}

impl<'a> SingleShot<'a> {
    /// Proves that the trunk is sound at every size, and that its outputs suit their decoders. The
    /// two steps do not nest, since each takes much of a small core's stack.
    #[inline(always)]
    pub(crate) fn check(head: &'a [u8], trunk: &'a [u8], classes: usize) -> Result<(), Error> {
        Trunk::check(trunk)?;
        Self::check_head(head, trunk, classes)
    }

    #[inline(never)]
    fn check_head(head: &'a [u8], trunk: &'a [u8], classes: usize) -> Result<(), Error> {
        let shot = Self::new(record(head, Part::Cascade)?, Trunk::checked(trunk));
        let (Self { head, trunk, unit }, objects) = (&shot, classes.wrapping_sub(1));
        let (settings, input) = (&head.settings, trunk.input());
        let [width, height] = settings.size.map(usize::from);
        Part::Cascade.require(
            (1..=MOST_OBJECTS).contains(&objects)
                && trunk.takes_frames()
                && !settings.window.contains(&0)
                && width.max(height) <= FRAME_SIDE
                && (width == 0) == (height == 0)
                && (settings.shrink < 2 || settings.reach > 0)
                && head.look_alikes.len().is_multiple_of(size_of::<Look>()),
        )?;
        Part::Trunk.require(match head.paces {
            [] => (width, height) == (input.width, input.height) && settings.shrink < 2,
            paces => {
                paces.len() == 2 * trunk.layer_count()
                    && unit.is_power_of_two()
                    && *unit <= MOST_UNIT
                    && trunk.memory as usize <= unit * MOST_COLUMN_BYTES
                    && (trunk.layers().zip(paces.as_chunks().0))
                        .all(|(layer, &[shift, _])| stretches(&layer, *unit, shift))
            }
        })?;
        let (mut rest, mut next) = (head.outputs, 0);
        loop {
            let (output, after): (Output, _) =
                postcard::take_from_bytes(rest).map_err(|_| Part::Cascade)?;
            let layer = trunk.layer(output.layer.into()).ok_or(Part::Cascade)?;
            Part::Cascade.require(
                usize::from(output.layer) >= next && output.suits(&layer, objects, shot.is_paced()),
            )?;
            (rest, next) = (after, usize::from(output.layer) + 1);
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    /// The detector in sections that have been checked.
    #[inline(never)]
    pub(crate) fn checked(head: &'a [u8], trunk: &'a [u8]) -> Self {
        let head = record(head, Part::Cascade).ok().proved();
        Self::new(head, Trunk::checked(trunk))
    }

    fn new(head: Stored<'a>, trunk: Trunk<'a>) -> Self {
        let unit = trunk.input().width;
        Self { head, trunk, unit }
    }

    /// Whether it runs at any size.
    pub fn is_paced(&self) -> bool {
        !self.head.paces.is_empty()
    }

    /// Whether it reads colours.
    pub fn takes_colour(&self) -> bool {
        self.trunk.input().channels == 3
    }

    /// Its outputs.
    pub fn outputs(&self) -> impl Iterator<Item = Output> + use<'a> {
        let mut rest = self.head.outputs;
        core::iter::from_fn(move || {
            let output;
            (output, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(output)
        })
    }

    /// The pixels of the input along a cell of the layer at `index`.
    #[inline(never)]
    pub fn stride(&self, index: usize) -> usize {
        let width = self.trunk.layer(index).proved().output.size.width;
        self.unit.checked_div(width).proved()
    }

    /// The units that hold an input of this `width`.
    fn units(&self, width: usize) -> usize {
        match self.is_paced() {
            true => (width + self.unit - 1) >> self.unit.trailing_zeros(),
            false => 1,
        }
    }

    /// The bytes in which the tensors lie, for an input of this `width`.
    pub fn memory(&self, width: usize) -> usize {
        self.trunk.memory as usize * self.units(width)
    }

    /// The layer at `index`, for an input of this `width` and `height`.
    #[inline(never)]
    pub fn layer(&self, index: usize, (width, height): (usize, usize)) -> Option<Layer<'a>> {
        let mut layer = self.trunk.layer(index)?;
        if self.is_paced() {
            let (units, bits) = (self.units(width), self.unit.trailing_zeros());
            let used = 1 + usize::from(index > 0) + usize::from(has_other(layer.op));
            let views = [&mut layer.output, &mut layer.input, &mut layer.other];
            for View { size, offset, .. } in views.into_iter().take(used) {
                let share = size.width;
                let side = |side: usize| (side * share + self.unit - 1) >> bits;
                (size.width, size.height, *offset) = (side(width), side(height), *offset * units);
            }
        }
        Some(layer)
    }

    /// Where that layer's output lies.
    #[inline(never)]
    pub fn view(&self, index: usize, size: (usize, usize)) -> View {
        self.layer(index, size).proved().output
    }

    /// All the layers, for an input of this `size`.
    pub fn layers(&self, size: (usize, usize)) -> impl Iterator<Item = Layer<'a>> {
        (0..).map_while(move |index| self.layer(index, size))
    }

    /// Moves `at` on to the first turn from there, and gives its layer and rows. The next is sought
    /// from one past that. The input has this `height`.
    #[inline(never)]
    pub fn turn(&self, at: &mut usize, height: usize) -> Option<(usize, Range<usize>)> {
        let paces: &[[u8; 2]] = self.head.paces.as_chunks().0;
        let Some(&[_, longest]) = paces.last() else {
            return self.trunk.turn(*at);
        };
        let (mut tick, mut first) = (*at >> 8, *at & 0xFF);
        while tick < height + usize::from(longest) {
            for (index, &[shift, delay]) in paces.iter().enumerate().skip(first) {
                let (row, shift) = (tick.wrapping_sub(delay.into()), shift % 8);
                if row < height && row >> shift << shift == row {
                    *at = tick << 8 | index;
                    return Some((index, row >> shift..(row >> shift) + 1));
                }
            }
            (tick, first) = (tick + 1, 0);
        }
        None
    }
}

fn has_other(op: Op) -> bool {
    matches!(op, Op::Add | Op::Multiply | Op::Join)
}

/// Whether a sound `layer` stays sound when it is stretched. Tensors of one width stay equal in size.
fn stretches(layer: &Layer<'_>, unit: usize, shift: u8) -> bool {
    let (output, other) = (layer.output.size, layer.other.size);
    let is_share = |view: &View| view.size.height == 1 && view.size.width <= unit;
    shift < 8
        && layer.op != Op::Transpose
        && output.width << shift == unit
        && is_share(&layer.output)
        && (layer.op == Op::Input || is_share(&layer.input))
        && (!has_other(layer.op)
            || is_share(&layer.other)
                && layer.other.rows > 0
                && [layer.input.size.width, other.width] == [output.width; 2])
}
