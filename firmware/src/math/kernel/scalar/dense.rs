//! Dot products, four at a time: the sums and factors of eight would not fit the registers.

use crate::math::kernel::blocks::each_block;

/// A word of weights for each of `N` neurons, for each word of the input.
type Rows<'a, const N: usize> = &'a [[[u8; 4]; N]];

#[inline(always)]
fn weigh(sum: i32, weights: &[u8; 4], values: &[i8; 4]) -> i32 {
    let times = |weight: u8, value: i8| i32::from(weight) * i32::from(value);
    sum.wrapping_add(times(weights[0], values[0]) + times(weights[1], values[1]))
        .wrapping_add(times(weights[2], values[2]) + times(weights[3], values[3]))
}

/// Sets the four `dots` from `AT`, of a block of `N`.
#[inline(never)]
fn four<const N: usize, const AT: usize>(
    rows: Rows<'_, N>,
    input: &[[i8; 4]],
    start: i32,
    dots: &mut [i32; N],
) {
    let [mut a, mut b, mut c, mut d] = [start; 4];
    for (row, values) in rows.iter().zip(input) {
        (a, b) = (weigh(a, &row[AT], values), weigh(b, &row[AT + 1], values));
        (c, d) = (
            weigh(c, &row[AT + 2], values),
            weigh(d, &row[AT + 3], values),
        );
    }
    (dots[AT], dots[AT + 1], dots[AT + 2], dots[AT + 3]) = (a, b, c, d);
}

/// As the portable `layer`.
#[inline]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    let values: &[[i8; 4]] = bytemuck::cast_slice(input);
    each_block(weights, input.len(), dots, |weights, dots| {
        let words = weights.as_chunks().0;
        debug_assert!(words.len() >= dots.len() * input.len() && !input.is_empty());
        if let Some(dots) = dots.first_chunk_mut() {
            four::<8, 0>(words.as_chunks().0, values, start, dots);
            four::<8, 4>(words.as_chunks().0, values, start, dots);
        } else if let Some(dots) = dots.first_chunk_mut() {
            four::<4, 0>(words.as_chunks().0, values, start, dots);
        } else if let Some(dot) = dots.first_mut() {
            let pairs = words.iter().zip(values);
            *dot = pairs.fold(start, |sum, (weights, values)| weigh(sum, weights, values));
        }
    });
}
