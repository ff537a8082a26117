//! The blocks of neurons that a layer is stored in.

use tinyvote_format::layout::networks::block_size;
use tinyvote_format::proved::Proved;

/// Gives `run` the weights and dots of each block of a layer with `words` words of input.
#[inline(always)]
pub fn each_block(
    mut weights: &[u8],
    words: usize,
    mut dots: &mut [i32],
    run: impl Fn(&[u8], &mut [i32]),
) {
    while let size = block_size(dots.len())
        && let Some(block) = dots.split_off_mut(..size)
    {
        run(weights, block);
        weights = weights.get(4 * size * words..).proved();
    }
}
