//! The walk through a block of the rules' index.

use crate::math::kernel::shapes::Sieve;
use tinyvote_format::layout::columns::MISSING;
use tinyvote_format::layout::index::{BLOCK_RULES, BUCKET_CODES, Block, RULE_BITS, bit};
use tinyvote_format::proved::{Proved, paired};

/// Adds the weight of each rule of `block` that fires to its class.
pub fn sift(block: &Block<'_>, operands: &[u8], sieve: &mut Sieve, votes: &mut [u32]) {
    walk(block, operands, sieve, votes).proved()
}

fn walk(block: &Block<'_>, operands: &[u8], sieve: &mut Sieve, votes: &mut [u32]) -> Option<()> {
    let (weights, alive) = sieve.split_first_chunk_mut::<{ BLOCK_RULES / 4 }>()?;
    let (stored, alive) = (
        block.weights.as_flattened(),
        alive.get_mut(..block.weights.len())?,
    );
    paired(weights.get_mut(..stored.len())?, stored).for_each(|(to, from)| *to = *from);
    alive.fill(u32::MAX);
    let weights: &mut [u8; BLOCK_RULES] = bytemuck::cast_mut(weights);
    let mut rest = block.columns;
    for _ in 0..block.count {
        let (header, column) = (*rest.first()? as usize, rest);
        rest = rest.get(header >> 18..)?;
        match *operands.get(header & 0xFFFF)? {
            MISSING => {}
            code => narrow(column, code.into(), weights, alive)?,
        }
    }

    for &[mask, place] in block.runs {
        let word = place as usize >> 16;
        let weights: &[u8; 32] = weights.as_chunks().0.get(word)?;
        let (mut bits, mut sum) = (mask & alive.get(word)?, 0);
        while bits != 0 {
            let lowest = bits & bits.wrapping_neg();
            let rule = RULE_OF[(lowest.wrapping_mul(DE_BRUIJN) >> 27) as usize];
            sum += u32::from(weights[usize::from(rule) % 32]);
            bits ^= lowest;
        }
        *votes.get_mut(place as usize & 0xFFFF)? += sum;
    }
    Some(())
}

/// Applies the bucket of `column` that holds `code`.
#[inline(never)]
fn narrow(
    column: &[u32],
    code: u32,
    weights: &mut [u8; BLOCK_RULES],
    alive: &mut [u32],
) -> Option<()> {
    let mut rest = column.get(1..)?.iter();
    let entry = *rest.find(|&&entry| entry >> 24 <= code)?;
    let at = column.len() - rest.len() + (entry as usize & 0xFFFF) / 4;
    let (below, rest) = column.split_at_checked(at)?;
    let (mask, above) = rest.split_at_checked(alive.len())?;
    paired(alive, mask).for_each(|(alive, mask)| *alive &= mask);
    let offset = (code - (entry >> 24)) % BUCKET_CODES as u32;
    strike(
        below.iter().rev().map(|word| word.rotate_left(16)),
        offset,
        weights,
    );
    strike(
        above.iter().copied(),
        BUCKET_CODES as u32 - 1 - offset,
        weights,
    );
    Some(())
}

/// Strikes out rules while their keys are over `spared`. Of a pair, the nearer is the low half.
#[inline(always)]
fn strike(pairs: impl Iterator<Item = u32>, spared: u32, weights: &mut [u8; BLOCK_RULES]) {
    for pair in pairs {
        let goes_on = pair >> (16 + RULE_BITS) > spared;
        if goes_on || (pair & 0xFFFF) >> RULE_BITS > spared {
            weights[pair as usize % BLOCK_RULES] = 0;
        }
        if !goes_on {
            return;
        }
        weights[(pair as usize >> 16) % BLOCK_RULES] = 0;
    }
}

/// A word with one bit set, times this, has top five bits that say which: few cores can count zeros.
pub const DE_BRUIJN: u32 = 0x077C_B531;

/// The rule that those five bits stand for.
pub static RULE_OF: [u8; 32] = {
    let (mut table, mut rule) = ([0; 32], 0);
    while rule < 32 {
        table[(bit(rule).wrapping_mul(DE_BRUIJN) >> 27) as usize] = rule as u8;
        rule += 1;
    }
    table
};
