//! A detector's judge: a small convolutional network that looks again at each box of the cascade,
//! names its class and corrects it. Its filters are ordinary layers, slid over 3x3 pixels.

use super::networks::{Activation, Layer, Layers};
use super::record::record;
use super::vote::{MAX_OFFSET, MAX_RULE_GAIN};
use crate::error::{Error, Part};
use crate::limits;
use serde::{Deserialize, Serialize};

/// The pixels along a side of the patch that it is shown.
pub const PATCH: usize = 32;
/// Each 2x2 pixels of the patch are the channels of one pixel of the first map.
pub const FIRST_MAP: Map = Map {
    side: PATCH / 2,
    channels: 4,
};
/// The outputs before those of the classes: across, down, size, shape and roll.
pub const CORRECTIONS: usize = 5;
/// What [`Judge::widths`] count in: these many make the longer side of a frame.
pub const WHOLE_SIDE: u16 = 4096;

/// The judge's section.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Judge<'a> {
    /// The side of the patch, in 256ths of the box's width.
    pub span: u16,
    /// Multiplies the network's output to give a box's score, in 256ths.
    pub gain: u16,
    /// Is then added, as the bits of a score.
    pub offset: i32,
    /// The least and greatest width that is scanned by default. Zero sets no limit.
    pub widths: [u16; 2],
    /// Bit `i` says that layer `i` keeps the greatest of each 2x2 pixels.
    pub pools: u8,
    /// Up to eight layers of rectifiers, and an output layer over the whole last map.
    pub layers: &'a [u8],
}

/// The size of a square map of values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Map {
    /// Its pixels, across and down.
    pub side: usize,
    /// The values of each, a multiple of four.
    pub channels: usize,
}

/// A layer, with what it reads and makes.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// Its neurons, one for each channel that it makes.
    pub layer: Layer<'a>,
    /// What it reads.
    pub input: Map,
    /// What it makes: a map of the same side or half of it, or one pixel of outputs.
    pub output: Map,
}

impl Block<'_> {
    /// The pixels along a side of what one neuron reads.
    pub fn reach(&self) -> usize {
        match self.layer.activation {
            Activation::Output => self.input.side,
            _ => 3,
        }
    }

    /// Those that it takes for one patch.
    pub fn multiplications(&self) -> usize {
        match self.layer.activation {
            Activation::Output => self.layer.weights.len(),
            _ => self.layer.weights.len() * self.input.side * self.input.side,
        }
    }
}

/// An iterator over a judge's layers.
pub struct Blocks<'a> {
    rest: &'a [u8],
    input: Map,
    pools: u8,
}

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Block<'a>> {
        let input = self.input;
        let (reach, side) = match *self.rest.get(2)? == Activation::Output as u8 {
            true => (input.side, 1),
            false => (3, input.side >> (self.pools & 1)),
        };
        let mut layers = Layers::new(self.rest, reach * reach * input.channels);
        let layer = layers.next()?;
        let channels = layer.neurons.len();
        (self.rest, self.pools) = (layers.rest(), self.pools >> 1);
        self.input = Map { side, channels };
        (channels <= limits::JUDGE_CHANNELS).then_some(Block {
            layer,
            input,
            output: self.input,
        })
    }
}

impl<'a> Judge<'a> {
    /// Checks a judge of so many `classes`, of which the first is the background.
    #[inline(never)]
    pub(crate) fn check(section: &'a [u8], classes: usize) -> Result<(), Error> {
        let judge: Self = record(section, Part::Cascade)?;
        let mut blocks = judge.blocks();
        for Block { layer, output, .. } in blocks.by_ref().take(9) {
            Part::Cascade.require(layer.is_sound())?;
            if layer.activation == Activation::Output {
                return Part::Cascade.require(
                    blocks.rest.is_empty()
                        && output.channels + 1 == CORRECTIONS + classes
                        && judge.span <= 8192
                        && judge.gain <= MAX_RULE_GAIN
                        && (-MAX_OFFSET..=MAX_OFFSET).contains(&judge.offset),
                );
            }
            Part::Cascade.require(
                layer.activation == Activation::Relu
                    && output.side * output.channels > 0
                    && output.channels.is_multiple_of(4),
            )?;
        }
        Err(Part::Cascade.into())
    }

    /// Its layers, in order.
    pub fn blocks(&self) -> Blocks<'a> {
        Blocks {
            rest: self.layers,
            input: FIRST_MAP,
            pools: self.pools,
        }
    }
}
