//! An index of a vote's rules, which finds those that fire without testing each.
//!
//! A column's codes are cut into buckets. A bucket has a mask of the rules that pass somewhere in
//! it, and lists those of them that fail in a part of it. The masks of a row's buckets are ANDed,
//! and the rules that its lists name are struck out.
//!
//! All is in little-endian words. Rule `i` is the [`bit`] of word `i / 32` of a mask.
//!
//! ```text
//! block:   | length | words | runs | columns | weight bytes * 32 words | run * runs | column * columns | 0 | 0 |
//! run:     | mask | word << 16 | class |                       (two words)
//! column:  | bytes to the next << 16 | operand | entry ... | bucket ... |
//! entry:   | first code << 24 | bytes from after the entry to its bucket's mask |
//! bucket:  | ... strike, strike | mask | strike, strike ... |
//! strike:  | key << 9 | rule |                                 (half a word)
//! ```

use crate::error::{Error, Part};
use core::iter;

/// The most rules in a block.
pub const BLOCK_RULES: usize = 512;
/// The most words in a mask.
pub const MASK_WORDS: usize = BLOCK_RULES / 32;
/// The most codes in a bucket.
pub const BUCKET_CODES: usize = 128;
/// The bits of a strike that name its rule.
pub const RULE_BITS: u32 = 9;

/// The bit of `rule` in its word of a mask. The top bits of the four bytes stand for the first
/// four rules, and so on down, as their weights lie in a word.
pub const fn bit(rule: usize) -> u32 {
    0x80 << (rule % 4 * 8) >> (rule % 32 / 4)
}

/// The rules of one class in one word of a mask: their bits, and then the word and the class.
pub type Run = [u32; 2];

/// The index of up to [`BLOCK_RULES`] rules.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// A byte for each rule, and so eight words for each word of a mask.
    pub weights: &'a [[u32; 8]],
    /// The classes of the rules.
    pub runs: &'a [Run],
    /// The number of columns.
    pub count: u32,
    /// The columns, and two words that a kernel may read past the last mask.
    pub columns: &'a [u32],
}

/// An iterator over the blocks of an index.
#[derive(Clone, Copy, Debug, Default)]
pub struct Index<'a>(&'a [u32]);

impl<'a> Index<'a> {
    /// The index in `section`, for a vote over so many `operands` and `classes`. It is empty,
    /// and the rules are then tested one by one, if it does not lie on a word.
    pub(crate) fn check(section: &'a [u8], operands: usize, classes: usize) -> Result<Self, Error> {
        let (&padding, rest) = section.split_first().ok_or(Part::Rules)?;
        let bytes = rest.get(padding.into()..).ok_or(Part::Rules)?;
        let words = bytemuck::try_cast_slice(bytes).ok();
        let index = Self(
            words
                .filter(|_| cfg!(target_endian = "little"))
                .unwrap_or(&[]),
        );
        let mut blocks = index;
        let sound = blocks.all(|block| block.check(operands, classes).is_some());
        Part::Rules.require(sound && blocks.is_empty())?;
        Ok(index)
    }

    /// Whether it has no blocks.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Iterator for Index<'a> {
    type Item = Block<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Block<'a>> {
        let (&[length, words, runs, count], rest) = self.0.split_first_chunk()?;
        let (block, after) = rest.split_at_checked(length as usize)?;
        let (weights, rest) = block.split_at_checked(8 * usize::from(words as u8))?;
        let (runs, columns) = rest.split_at_checked(2 * usize::from(runs as u16))?;
        self.0 = after;
        Some(Block {
            weights: weights.as_chunks().0,
            runs: runs.as_chunks().0,
            count,
            columns,
        })
    }
}

impl Block<'_> {
    /// Proves that a walk stays in the block. A strike of zero ends any list, and each column has
    /// one before its first bucket and one at its end.
    fn check(&self, operands: usize, classes: usize) -> Option<()> {
        let words = self.weights.len();
        let mut sound =
            (1..=MASK_WORDS).contains(&words) && self.count > 0 && !self.runs.is_empty();
        for &[_, place] in self.runs {
            sound &= (place as usize >> 16) < words && (place as usize & 0xFFFF) < classes;
        }
        let mut rest = self.columns;
        for _ in 0..self.count {
            let &header = rest.first()?;
            let column;
            (column, rest) = rest.split_at_checked((header as usize >> 16) / 4)?;
            let entries = 1 + column.iter().skip(1).position(|entry| entry >> 24 == 0)?;
            sound &= header & 0x3_0000 == 0
                && (header as usize & 0xFFFF) < operands
                && *column.get(entries + 1)? as u16 == 0
                && column.last()? >> 16 == 0;
            for (at, &entry) in iter::zip(2.., column.get(1..=entries)?) {
                let mask = at + (entry as usize & 0xFFFF) / 4;
                sound &=
                    entry & 0xFF_0003 == 0 && mask > entries + 1 && mask + words < column.len();
            }
        }
        (sound && rest.len() == 2).then_some(())
    }
}
