//! The memory that every version of a kernel is given.

use core::mem::take;
use tinyvote_format::layout::columns::Columns;
use tinyvote_format::layout::index::{BLOCK_RULES, MASK_WORDS};
use tinyvote_format::layout::networks::Neuron;

/// What a block of an index is walked in: a weight byte for each rule, which is zeroed when the
/// rule is struck out, and then the mask of the rules that every column has let through.
pub type Sieve = [u32; BLOCK_RULES / 4 + MASK_WORDS];

/// Eight weights in a row of the gate: where their first pixel lies in the rings, in bytes, and
/// then the weights as the kernel's `pack` leaves them.
pub type Tap = [u32; 5];

/// What is left of a row that is being encoded. A form that the vote does not read is empty.
pub struct Unfilled<'r> {
    /// The columns, which have passed their check.
    pub columns: Columns<'r>,
    /// Their network inputs.
    pub features: &'r mut [i8],
    /// Their operands.
    pub operands: &'r mut [u8],
}

impl Unfilled<'_> {
    /// Passes over what has been filled in.
    #[inline(always)]
    pub fn advance(&mut self, features: usize, operands: usize) {
        fn past<T>(form: &mut [T], count: usize) -> &mut [T] {
            debug_assert!(form.is_empty() || count <= form.len());
            form.get_mut(count..).unwrap_or(&mut [])
        }
        self.features = past(take(&mut self.features), features);
        self.operands = past(take(&mut self.operands), operands);
    }
}

/// The pixels from a [`Tap`]'s offset that four windows, two pixels apart, have under it.
pub const TAP_PIXELS: usize = 14;

/// A hidden layer of rectifiers, and the output's weight for each.
#[derive(Clone, Copy)]
pub struct Rectifiers<'a> {
    /// Each one's scale and bias.
    pub neurons: &'a [Neuron],
    /// The layer's shift.
    pub shift: u8,
    /// The output's stored weights.
    pub weights: &'a [u8],
}

/// The sums over the rows of one window, from an octave's left edge up to and with this column.
/// They wrap, and the difference of two is a window's.
///
/// ```text
/// | sum: 17 bits | the scan's own: 15 bits | squares: 32 bits |
/// ```
pub type Column = [u32; 2];

/// Where a [`Column`]'s sum starts.
pub const SUM_SHIFT: u32 = 15;
