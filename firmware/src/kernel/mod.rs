//! The inner loops: dot products of a block of neurons with one input, and the tests of rules.
//!
//! `portable` defines what the kernels of dot products return.
//! Inputs are bytes from -127 to 127, four to a word in memory order.

#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(not(kernel = "dsp"))]
mod portable;
#[cfg(kernel = "dsp")]
mod rules;
#[cfg(kernel = "thumb1")]
mod thumb1;

#[cfg(not(kernel = "dsp"))]
pub(crate) use portable::sum;
#[cfg(kernel = "dsp")]
pub(crate) use {dsp::layer, dsp::sum, rules::tally};

#[cfg(kernel = "portable")]
use portable::block;
#[cfg(kernel = "thumb1")]
use thumb1::block;
use tinyvote_format::layout::networks::block_size;

/// Sets each of `dots` to `start` plus the sum of its neuron's stored weights times `input`.
#[cfg(not(kernel = "dsp"))]
#[inline]
pub(crate) fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    each_block(weights, input.len(), dots, |weights, dots| {
        block(weights, input, start, dots);
    });
}

/// Gives `run` the weights and dots of each block of a layer with `words` words of input.
#[inline(always)]
fn each_block(
    mut weights: &[u8],
    words: usize,
    mut dots: &mut [i32],
    run: impl Fn(&[u8], &mut [i32]),
) {
    while let size = block_size(dots.len())
        && let Some(block) = dots.split_off_mut(..size)
    {
        run(weights, block);
        weights = weights.get(4 * size * words..).unwrap_or_default();
    }
}
