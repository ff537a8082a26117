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

/// A kernel for one size of block. It reads the words from `input` to `end`, of which there is at
/// least one, and four bytes of weights for each word and dot. Every dot starts from the first.
#[cfg(any(kernel = "rv32", kernel = "thumb1"))]
pub type Block =
    unsafe extern "C" fn(weights: *const u8, input: *const u32, end: *const u32, dots: *mut i32);

/// As the portable `layer`, by the `kernels` for blocks of eight, four and one.
#[cfg(any(kernel = "rv32", kernel = "thumb1"))]
#[inline(always)]
#[allow(unsafe_code)]
pub fn by_blocks(kernels: [Block; 3], weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    if (4 * dots.len() * input.len()).wrapping_sub(1) >= weights.len() {
        return tinyvote_format::proved::broken();
    }
    let (mut weights, mut dots, words) = (weights.as_ptr(), dots, input.as_ptr_range());
    while let size = block_size(dots.len())
        && let Some(block @ [_, ..]) = dots.split_off_mut(..size)
    {
        let kernel = match size {
            8 => kernels[0],
            4 => kernels[1],
            _ => kernels[2],
        };
        block[0] = start;
        // SAFETY: the input is not empty, and the weights of every block are there.
        unsafe {
            kernel(weights, words.start, words.end, block.as_mut_ptr());
            weights = weights.add(4 * size * input.len());
        }
    }
}
