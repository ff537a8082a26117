//! What every front end writes and every head reads.

use crate::math::{kernel, scratch::Arena};
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::vote::Vote;

/// An encoded input, in the two forms that a vote reads. A form that it does not read is empty.
pub struct Codes<'s> {
    /// The networks' inputs, from -127 to 127, four to a word. Whoever fills it keeps its padding zero.
    pub features: &'s mut [u32],
    /// Their sum, as of the last [`seal`](Self::seal).
    pub sum: i32,
    /// The bytes that rules and boxes test.
    pub operands: &'s mut [u8],
    /// What the front end itself says for each class, if it is a network that needs no head.
    #[cfg(feature = "conv")]
    pub evidence: &'s mut [i32],
}

impl<'s> Codes<'s> {
    /// Takes from `arena` the forms that `vote` reads.
    pub fn new(vote: &Vote<'_>, arena: &mut Arena<'s>) -> Self {
        let networks = vote.network_count > 0;
        let rules = !vote.stored.rules.is_empty() || vote.boxes().is_some();
        let features = arena.take(usize::from(networks) * vote.shape.features.div_ceil(4));
        if let Some(padded) = features.last_mut() {
            *padded = 0;
        }
        // With at least 256, a one-byte index needs no bounds check.
        let operands = arena.take(usize::from(rules) * vote.shape.operands.max(256));
        Self {
            features,
            sum: 0,
            operands,
            #[cfg(feature = "conv")]
            evidence: &mut [],
        }
    }

    /// Whether the front end has evidence of its own.
    #[inline(always)]
    pub fn has_evidence(&self) -> bool {
        #[cfg(feature = "conv")]
        return !self.evidence.is_empty();
        #[cfg(not(feature = "conv"))]
        false
    }

    /// Ends the writing of an input.
    #[inline(always)]
    pub fn seal(&mut self) {
        if !self.features.is_empty() {
            self.sum = kernel::sum(self.features);
        }
    }

    /// Makes every input missing.
    pub fn clear(&mut self) {
        self.features.fill(0);
        self.sum = 0;
        self.operands.fill(MISSING);
        #[cfg(feature = "conv")]
        self.evidence.fill(0);
    }
}
