//! The memory that layers run in: their tensors, and then room that each layer uses in its own way.

use crate::math::kernel::work::{Packed, SUMS, Shared};
use crate::math::scratch::Arena;
use core::cell::Cell;
use tinyvote_format::layout::layer::{Layer, Op};
use tinyvote_format::proved::Proved;

/// The least room that layers need beside their tensors. They work in larger pieces if there is more.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Words for windows that are gathered, or for a pixel of padding.
    gathered: usize,
    /// Items of [`Packed`] windows, or of the places of taps.
    packed: usize,
}

impl Needs {
    /// Enough for `layer` too.
    pub fn with(self, layer: Layer<'_>) -> Self {
        let (size, words) = (layer.output.size, layer.terms().div_ceil(4));
        // No core multiplies more than four pixels at a time.
        let at_once = if size.width * size.height > 1 { 4 } else { 1 };
        let (gathered, packed) = match layer.op {
            Op::Conv | Op::Dense => (
                usize::from(!layer.is_pointwise()) * at_once * words,
                usize::from(at_once > 1) * (words + 1),
            ),
            Op::Depthwise => (size.channels.div_ceil(4), layer.taps().div_ceil(8)),
            _ => (0, 0),
        };
        Self {
            gathered: self.gathered.max(gathered),
            packed: self.packed.max(packed),
        }
    }
}

/// A trunk's memory.
pub struct Bench<'a> {
    /// The tensors, and then the room.
    pub memory: &'a mut [u8],
    /// Where the room starts.
    pub tensors: usize,
}

impl<'a> Bench<'a> {
    pub fn new(tensors: usize, needs: Needs, arena: &mut Arena<'a>) -> Self {
        let tensors = tensors.next_multiple_of(4);
        let room = 4 * (needs.gathered.max(1) + SUMS) + needs.packed * size_of::<Packed>();
        Self {
            memory: arena.take(tensors + room),
            tensors,
        }
    }

    /// The words of the room.
    #[inline(always)]
    pub fn room(&self) -> usize {
        self.memory.len().saturating_sub(self.tensors) / 4
    }

    /// The tensors with the first `words` of the room, and the rest of the room.
    #[inline(always)]
    pub fn split<T: bytemuck::Pod>(&mut self, words: usize) -> (&mut [u8], &mut [T]) {
        let halves = self.memory.split_at_mut_checked(self.tensors + 4 * words);
        let (memory, rest) = halves.proved();
        (memory, bytemuck::try_cast_slice_mut(rest).ok().proved())
    }
}

/// `memory`, to be written while it is read.
#[inline(always)]
pub fn shared(memory: &mut [u8]) -> &Shared {
    Cell::from_mut(memory).as_slice_of_cells()
}
