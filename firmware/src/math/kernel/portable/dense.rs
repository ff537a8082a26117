//! Dot products of a layer of neurons with one input.

/// Sets each of `dots` to `start` plus the sum of its neuron's stored weights times `input`.
#[inline]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    crate::math::kernel::blocks::each_block(weights, input.len(), dots, |weights, dots| {
        block(weights, input, start, dots);
    });
}

/// Sets each of 8, 4 or 1 `dots` to `start` plus the sum of stored weight times input.
///
/// `weights` holds 4 bytes, each under 128, for each word of `input` and each dot. The format
/// allows under 2^15 inputs, so a dot stays under 2^29.
#[inline]
fn block(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    if let Some(dots) = dots.first_chunk_mut() {
        sized::<8>(weights, input, start, dots);
    } else if let Some(dots) = dots.first_chunk_mut() {
        sized::<4>(weights, input, start, dots);
    } else if let Some(dots) = dots.first_chunk_mut() {
        sized::<1>(weights, input, start, dots);
    }
}

fn sized<const N: usize>(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32; N]) {
    let mut sums = [start; N];
    let rows = weights.as_chunks::<4>().0.as_chunks::<N>().0;
    debug_assert!(rows.len() >= input.len() && !input.is_empty());
    for (row, word) in rows.iter().zip(input) {
        let values = word.to_ne_bytes().map(|byte| i32::from(byte as i8));
        for (sum, weights) in sums.iter_mut().zip(row) {
            let products = weights
                .iter()
                .zip(values)
                .map(|(&w, x)| i32::from(w).wrapping_mul(x));
            *sum = products.fold(*sum, i32::wrapping_add);
        }
    }
    *dots = sums;
}

/// The sum of the inputs.
pub fn sum(input: &[u32]) -> i32 {
    let mut total = 0;
    // Made unsigned, the bytes of 256 words add up in 16-bit lanes without a carry.
    for chunk in input.chunks(256) {
        let (mut all, mut odd) = (0u32, 0u32);
        let mut add = |word: &u32| {
            let unsigned = word ^ 0x8080_8080;
            all = all.wrapping_add(unsigned);
            odd += unsigned >> 8 & 0x00FF_00FF;
        };
        let (fours, rest) = chunk.as_chunks::<4>();
        fours.iter().for_each(|four| four.iter().for_each(&mut add));
        rest.iter().for_each(add);
        let even = all.wrapping_sub(odd << 8);
        total += (even & 0xFFFF) + (even >> 16) + (odd & 0xFFFF) + (odd >> 16);
    }
    total as i32 - 512 * input.len() as i32
}
