//! The pieces of a layer that its kernels are given. Places are offsets in a trunk's memory.

use crate::math::rescale::Outlet;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Channel, Rescale};
use tinyvote_format::proved::Proved;

/// Bytes that may be written while others are read.
pub type Shared = [Cell<u8>];

/// The `length` bytes of `memory` from `start`.
#[inline(always)]
pub fn cells(memory: &Shared, start: usize, length: usize) -> &Shared {
    memory.get(start..start + length).proved()
}

/// One word of each of four windows of a convolution, in the form that the core multiplies best.
pub type Packed = [u32; 8];

/// The words of sums that every layer has room for.
pub const SUMS: usize = 128;

/// Filters of a convolution.
#[derive(Clone, Copy)]
pub struct Filters<'a> {
    /// Each one's bias and rescale.
    pub channels: &'a [Channel],
    /// As the layer stores them.
    pub weights: &'a [[u8; 4]],
    /// The zero and range of their outputs.
    pub outlet: Outlet,
}

/// Pixels of a convolution that are made together, so that they share the work for each filter. The
/// core lays them out in groups, which it multiplies at once.
pub struct Groups<'a> {
    /// How many pixels there are, from two.
    pub pixels: usize,
    /// The words of a window.
    pub words: usize,
    /// Where the windows and outputs lie.
    pub memory: &'a Shared,
    /// What the core lays them out in.
    pub work: &'a mut [u32],
}

/// Neighbouring pixels of a convolution.
#[derive(Default)]
pub struct Pixels {
    /// How many there are.
    pub count: u8,
    /// The equally long parts that a window is in: one, or as many as the core takes.
    pub parts: usize,
    /// Where those of the first pixel lie.
    pub window: [usize; 3],
    /// From one pixel's window to the next's.
    pub window_step: usize,
    /// Where the first pixel's outputs go. The next one's follow.
    pub output: usize,
}

/// Rows of outputs of a 3x3 depthwise convolution, which lie one after another.
pub struct Strip<'a> {
    /// For each row: where the first column that is not padding lies, in the three rows it reads.
    pub sources: &'a [[u32; 3]],
    /// The pixels of each.
    pub pixels: usize,
    /// Whether windows are two columns apart, and not one.
    pub skips: bool,
    /// Whether the first column of a row's first window is padding.
    pub starts_padded: bool,
    /// Whether the last column of its last window is.
    pub ends_padded: bool,
    /// What padding reads as.
    pub zero_point: i8,
    /// Where the first output goes.
    pub output: usize,
}

impl Strip<'_> {
    /// Enough rows to share the work for each channel.
    pub const MOST_ROWS: usize = 8;
    /// The most pixels of all its rows.
    pub const MOST: usize = 64;

    /// The pixels of all its rows.
    pub fn outputs(&self) -> usize {
        self.sources.len() * self.pixels
    }

    /// The windows of a row whose last column is not padding.
    pub fn whole_windows(&self) -> usize {
        self.pixels - usize::from(self.ends_padded)
    }

    /// The columns that a kernel may read from each source. A stride of two reads one too many.
    pub fn columns(&self) -> usize {
        2 - usize::from(self.starts_padded) + (self.whole_windows() << usize::from(self.skips))
    }
}

/// Equally long runs of bytes, at equal distances in a source and in its copy.
#[derive(Clone, Copy)]
pub struct Runs {
    /// How many there are.
    pub count: u8,
    /// The bytes of each.
    pub length: usize,
    /// From one's start to the next's, in the source.
    pub from_step: usize,
    /// The same in the copy.
    pub to_step: usize,
}

/// A sum of two tensors, of which the first is rescaled by exactly a half.
#[derive(Clone, Copy)]
pub struct Addition {
    /// The zero points of both.
    pub zero_points: [i8; 2],
    /// The second's rescale, whose shift is not negative.
    pub second: Rescale,
    /// That of the sum, whose shift is from 1 to [`Self::MOST_SHIFT`].
    pub result: Rescale,
    /// The zero and range of the sum.
    pub outlet: Outlet,
}

impl Addition {
    /// Addends are raised by this many bits before they are brought to one scale.
    pub const HEADROOM: u32 = 20;
    /// With a greater shift, the zero point could not be added before it.
    pub const MOST_SHIFT: i8 = 23;
}
