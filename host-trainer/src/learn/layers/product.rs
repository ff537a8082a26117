//! The matrix product behind every convolution. Each sum is added in one order, with no fused
//! operations, so that all machines get the same bits.

use multiversion::multiversion;

/// Widths are multiples of this.
pub const LANES: usize = 8;
/// Rows that are summed together.
const TILE: usize = 6;
/// Terms that are taken at once, so that their rows of the right matrix stay in the cache.
const TERMS: usize = 256;

/// A matrix whose entry at row `r` and column `c` is `values[rows[r] + columns[c]]`. With pixels for
/// rows and taps for columns, it is a picture's windows without a copy.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub values: &'a [f32],
    pub rows: &'a [usize],
    pub columns: &'a [usize],
}

impl Indexed<'_> {
    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// This times `right`, whose rows are `width` long.
    pub fn times(self, right: &[f32], width: usize) -> Vec<f32> {
        let mut out = vec![0.0; self.rows.len() * width];
        for (columns, right) in self.columns.chunks(TERMS).zip(right.chunks(TERMS * width)) {
            add_product(Self { columns, ..self }, right, width, &mut out);
        }
        out
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_product(left: Indexed, right: &[f32], width: usize, out: &mut [f32]) {
    let span = left.columns.iter().max().map_or(0, |last| last + 1);
    for (starts, out) in left.rows.chunks(TILE).zip(out.chunks_mut(TILE * width)) {
        // A short last tile repeats a row, whose sums have nowhere to go.
        let mut rows = [&left.values[..span]; TILE];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = &left.values[starts[at.min(starts.len() - 1)]..][..span];
        }
        for first in (0..width).step_by(2 * LANES) {
            match width - first {
                LANES => add_tile::<LANES>(rows, left.columns, right, (first, width), out),
                _ => add_tile::<{ 2 * LANES }>(rows, left.columns, right, (first, width), out),
            }
        }
    }
}

#[inline(always)]
fn add_tile<const N: usize>(
    [a, b, c, d, e, f]: [&[f32]; TILE],
    columns: &[usize],
    right: &[f32],
    (first, width): (usize, usize),
    out: &mut [f32],
) {
    let mut sums = [[0.0f32; N]; TILE];
    // Written out, so that the sums stay in registers at any level of optimisation.
    let [to_a, to_b, to_c, to_d, to_e, to_f] = &mut sums;
    for (&at, right) in columns.iter().zip(right.chunks_exact(width)) {
        let right: &[f32; N] = right[first..]
            .first_chunk()
            .expect("a width is whole lanes");
        add_row(to_a, a[at], right);
        add_row(to_b, b[at], right);
        add_row(to_c, c[at], right);
        add_row(to_d, d[at], right);
        add_row(to_e, e[at], right);
        add_row(to_f, f[at], right);
    }
    for (out, sums) in out.chunks_mut(width).zip(std::hint::black_box(sums)) {
        (out[first..first + N].iter_mut().zip(sums)).for_each(|(out, sum)| *out += sum);
    }
}

#[inline(always)]
fn add_row<const N: usize>(sums: &mut [f32; N], value: f32, right: &[f32; N]) {
    let mut lane = 0;
    while lane < N {
        sums[lane] += value * right[lane];
        lane += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_with_ragged_tiles_is_the_plain_one() {
        let (height, terms, width) = (7, 300, 24);
        let values = Vec::from_iter((0..height * terms).map(|at| (at % 7) as f32));
        let right = Vec::from_iter((0..terms * width).map(|at| (at % 5) as f32));
        let (rows, columns) = (
            Vec::from_iter((0..height).map(|r| r * terms)),
            Vec::from_iter(0..terms),
        );
        let left = Indexed {
            values: &values,
            rows: &rows,
            columns: &columns,
        };
        for (at, &sum) in left.times(&right, width).iter().enumerate() {
            let term = |k: usize| values[at / width * terms + k] * right[k * width + at % width];
            assert_eq!(sum, (0..terms).map(term).sum::<f32>());
        }
    }
}
