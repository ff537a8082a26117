//! The rows that rules grow on, indexed so that "does this rule cover a row of another class?"
//! is a few ANDs of bit masks.

use super::rule::Rows;
use std::ops::Range;

/// One bit for each of [`BLOCK`] rows.
pub type Mask = [u64; 4];
/// The rows in a [`Mask`].
pub const BLOCK: usize = 256;
/// No row.
pub const EMPTY: Mask = [0; 4];

/// The most rows in a sample. Growing a rule takes time in the square of this.
const ROWS: usize = 4096;
/// The most memory for one sample's masks.
const MASK_BYTES: usize = 128 << 20;

/// Rows in order of class, with each value replaced by its rank in its operand.
pub struct Sample {
    /// Slots in a row.
    pub width: usize,
    /// Each row's number in the whole table.
    pub origins: Vec<usize>,
    /// Each class that has rows here, and where they lie.
    pub classes: Vec<(u16, Range<usize>)>,
    ranks: Vec<u8>,
    /// The values that each operand takes, rising; operand `s` starts at `starts[s]`.
    values: Vec<u8>,
    starts: Vec<usize>,
    /// For each block of rows and each of `values`: the rows that have at least that value.
    masks: Vec<Mask>,
}

impl Sample {
    /// The most rows that a sample of `rows` may have.
    pub fn capacity(rows: Rows<'_>) -> usize {
        let values = distinct(rows, 0..rows.labels.len())
            .iter()
            .flatten()
            .filter(|&&seen| seen)
            .count();
        (8 * MASK_BYTES / values.max(1)).clamp(BLOCK, ROWS)
    }

    /// Indexes the rows `origins`.
    pub fn new(rows: Rows<'_>, mut origins: Vec<usize>) -> Self {
        origins.sort_by_key(|&row| (rows.labels[row], row));
        let mut classes: Vec<(u16, Range<usize>)> = Vec::new();
        for class in origins.chunk_by(|&a, &b| rows.labels[a] == rows.labels[b]) {
            let start = classes.last().map_or(0, |(_, last)| last.end);
            classes.push((rows.labels[class[0]], start..start + class.len()));
        }
        let (mut values, mut starts, mut rank_of) = (Vec::new(), vec![0], Vec::new());
        for seen in distinct(rows, origins.iter().copied()) {
            let (start, mut ranks) = (values.len(), [0; 256]);
            for value in (0..=255).filter(|&value| seen[usize::from(value)]) {
                ranks[usize::from(value)] = (values.len() - start) as u8;
                values.push(value);
            }
            rank_of.push(ranks);
            starts.push(values.len());
        }
        let ranked = |&row: &usize| rows.operands[row * rows.width..].iter().zip(&rank_of);
        let ranks: Vec<u8> = origins
            .iter()
            .flat_map(ranked)
            .map(|(&value, ranks)| ranks[usize::from(value)])
            .collect();

        let mut masks = vec![EMPTY; origins.len().div_ceil(BLOCK) * values.len()];
        for (masks, ranks) in masks
            .chunks_mut(values.len())
            .zip(ranks.chunks(BLOCK * rows.width))
        {
            for (row, ranks) in ranks.chunks(rows.width).enumerate() {
                for (start, &rank) in starts.iter().zip(ranks) {
                    masks[start + usize::from(rank)][row / 64] |= 1 << (row % 64);
                }
            }
            for operand in starts.windows(2) {
                for value in (operand[0] + 1..operand[1]).rev() {
                    masks[value - 1] =
                        std::array::from_fn(|word| masks[value - 1][word] | masks[value][word]);
                }
            }
        }
        Self {
            width: rows.width,
            origins,
            classes,
            ranks,
            values,
            starts,
            masks,
        }
    }

    /// The ranks of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u8] {
        &self.ranks[row * self.width..][..self.width]
    }

    /// The value that has `rank` in `operand`.
    pub fn value(&self, operand: usize, rank: u8) -> u8 {
        self.values[self.starts[operand] + usize::from(rank)]
    }

    /// The rows of `block` whose rank in `operand` is at least `rank`.
    #[inline(always)]
    pub fn at_least(&self, block: usize, operand: usize, rank: u8) -> &Mask {
        &self.masks[block * self.values.len() + self.starts[operand] + usize::from(rank)]
    }

    /// The rows outside `inside`, block by block.
    pub fn outside(&self, inside: Range<usize>) -> Vec<Mask> {
        let below = |end: usize, first: usize| {
            u64::MAX.unbounded_shr(64 - end.saturating_sub(first).min(64) as u32)
        };
        let word = |first| {
            below(inside.start, first)
                | below(self.origins.len(), first) & !below(inside.end, first)
        };
        (0..self.origins.len())
            .step_by(BLOCK)
            .map(|first| std::array::from_fn(|i| word(first + 64 * i)))
            .collect()
    }
}

/// Which values each operand takes in the rows `chosen`.
fn distinct(rows: Rows<'_>, chosen: impl Iterator<Item = usize>) -> Vec<[bool; 256]> {
    let mut seen = vec![[false; 256]; rows.width];
    for row in chosen {
        seen.iter_mut()
            .zip(rows.row(row))
            .for_each(|(seen, &value)| seen[usize::from(value)] = true);
    }
    seen
}

/// The rows in both masks.
#[inline(always)]
pub fn and(a: &Mask, b: &Mask) -> Mask {
    [a[0] & b[0], a[1] & b[1], a[2] & b[2], a[3] & b[3]]
}

/// Whether `mask` has no row.
#[inline(always)]
pub fn is_empty(mask: &Mask) -> bool {
    mask[0] | mask[1] | mask[2] | mask[3] == 0
}
