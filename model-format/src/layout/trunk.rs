//! A network of int8 layers in front of a vote, with the plan by which it runs.
//!
//! The PC has placed every tensor in one block of memory, and listed the order in which rows are
//! made. Layers that take turns keep only a few rows of the tensors between them.
//!
//! ```text
//! turn: | layer: u8 | rows: u8 | first row: u16 |
//! ```

use super::columns::Columns;
use super::head::Grid;
use super::header::{CRC, tag};
use super::layer::{Layer, Op, Size, View, WORDS};
use super::names::NameLists;
use super::record::record;
use crate::error::{Error, Part};
use crate::limits;
use crate::proved::Proved;
use core::ops::Range;
use serde::{Deserialize, Serialize};

/// What the last layer's values are to the vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// The readings of its columns.
    #[default]
    Features,
    /// The evidence, with no head: each value less `zero`, times `gain`, is the bits of a score.
    Logits {
        /// The value that stands for zero.
        zero: i8,
        /// One step, in 4096ths.
        gain: u16,
    },
    /// The evidence, with no head: each is a probability in 256ths, less 128.
    Shares,
}

/// What a tensor's values stand for: `step` times their distance from `zero`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The size of one step.
    pub step: f32,
    /// The value that stands for zero.
    pub zero: i8,
}

/// A trunk, as it is stored.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Trunk<'a> {
    /// What its outputs mean.
    pub ending: Ending,
    /// The scales of its input and its outputs. They are for people: no layer reads them.
    pub scales: [Scale; 2],
    /// The bytes in which its tensors lie.
    pub memory: u32,
    /// See [`layer`](super::layer). The first, and no other, is the input.
    pub layers: &'a [u8],
    /// Which layer makes which rows, in order.
    pub turns: &'a [u8],
    /// The data of all layers.
    pub data: &'a [u8],
}

impl<'a> Trunk<'a> {
    /// Proves that every turn stays within the memory and the data, and that no sum overflows.
    /// A wrong order gives wrong values, which the self-test finds.
    pub fn check(section: &'a [u8]) -> Result<Self, Error> {
        let trunk: Self = record(section, Part::Trunk)?;
        let (count, memory) = (trunk.layer_count(), trunk.memory as usize);
        Part::Trunk.require(
            (1..=limits::LAYERS).contains(&count)
                && trunk.layers.len() == 2 * WORDS * count
                && trunk.turns.len().is_multiple_of(4)
                && memory <= limits::TRUNK_MEMORY,
        )?;
        for index in 0..count {
            let layer = trunk.layer(index).ok_or(Part::Trunk)?;
            let values = layer.output.size.row() as u64 * layer.output.size.height as u64;
            Part::Trunk.require(
                (layer.op == Op::Input) == (index == 0)
                    && layer.is_valid(memory)
                    && values <= limits::TRUNK_MEMORY as u64,
            )?;
        }
        for (index, rows) in (0..).map_while(|at| trunk.turn(at)) {
            let layer = trunk.layer(index).ok_or(Part::Trunk)?;
            Part::Trunk.require(!rows.is_empty() && rows.end <= layer.output.size.height)?;
        }
        let output = trunk.layer(count - 1).ok_or(Part::Trunk)?.output;
        Part::Trunk.require(output.rows == output.size.height)?;
        Ok(trunk)
    }

    /// The trunk in a `section` that has been checked.
    #[inline(never)]
    pub fn checked(section: &'a [u8]) -> Self {
        record(section, Part::Trunk).ok().proved()
    }

    /// The number of layers.
    pub fn layer_count(&self) -> usize {
        self.layers.len() / (2 * WORDS)
    }

    /// The layer at `index`, if there is one.
    pub fn layer(&self, index: usize) -> Option<Layer<'a>> {
        let records = self.layers.as_chunks::<2>().0.as_chunks().0;
        Layer::read(records.get(index)?, self.data)
    }

    /// All the layers.
    pub fn layers(self) -> impl Iterator<Item = Layer<'a>> {
        (0..).map_while(move |index| self.layer(index))
    }

    /// The layer and the rows of the turn at `index`, if there is one.
    pub fn turn(&self, index: usize) -> Option<(usize, Range<usize>)> {
        let &[layer, rows, low, high] = self.turns.as_chunks().0.get(index)?;
        let first = usize::from(u16::from_le_bytes([low, high]));
        Some((layer.into(), first..first + usize::from(rows)))
    }

    /// The size of its input.
    pub fn input(&self) -> Size {
        self.layer(0).proved().output.size
    }

    /// Whether it says how pixels become its input.
    pub fn takes_frames(&self) -> bool {
        !self.layer(0).proved().data.is_empty()
    }

    /// Whether its outputs are the evidence.
    pub fn is_headless(&self) -> bool {
        self.ending != Ending::Features
    }

    /// Where its outputs lie, all at once.
    pub fn output(&self) -> View {
        let last = self.layer_count().wrapping_sub(1);
        self.layer(last).proved().output
    }

    /// A checksum of the classes in `names`, and of the size and scale of its input tensor.
    pub(crate) fn fingerprint(&self, names: NameLists<'_>) -> u32 {
        let (size, Scale { step, zero }) = (self.input(), self.scales[0]);
        let mut digest = CRC.digest();
        let classes = names.fingerprint(tag::TRUNK, Columns::default());
        for word in [
            classes,
            size.width as u32,
            size.height as u32,
            size.channels as u32,
            step.to_bits(),
            zero as u32,
        ] {
            digest.update(&word.to_le_bytes());
        }
        digest.finalize()
    }

    /// Whether its outputs suit a vote over so many columns and classes. Two classes may share one.
    pub(crate) fn feeds(&self, columns: usize, grid: Grid, classes: usize) -> bool {
        let size = self.output().size;
        if grid.count() > 0 {
            let wanted = (grid.across.into(), grid.down.into(), columns);
            return (size.width, size.height, size.channels) == wanted && !self.is_headless();
        }
        let outputs = size.values();
        outputs == columns && (!self.is_headless() || outputs.max(2) == classes)
    }
}
