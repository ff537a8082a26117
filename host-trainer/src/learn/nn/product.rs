//! The matrix product behind every layer.

use multiversion::multiversion;

/// Widths are multiples of this.
pub const LANES: usize = 8;
/// Rows that are summed together.
const TILE: usize = 6;
/// Terms that are taken at once, so that their rows of the right matrix stay in the cache.
const TERMS: usize = 256;

/// A matrix whose entry at row `r` and column `c` is `values[rows[r] + columns[c]]`. With pixels for
/// rows and taps for columns, it is a picture's windows without a copy.
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
}

/// [`add_product`], or its plain form.
type Kernel = fn(Terms<'_>, &[f32], usize, &mut [f32], bool);

/// A [`Matrix`] that borrows its rows and columns.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub values: &'a [f32],
    pub rows: &'a [usize],
    pub columns: &'a [usize],
}

impl Terms<'_> {
    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// Sets `out` to this times `right`, whose rows are `width` long.
    pub fn times(self, right: &[f32], width: usize, out: &mut [f32]) {
        self.times_by(add_product, right, width, out);
    }

    fn times_by(self, kernel: Kernel, right: &[f32], width: usize, out: &mut [f32]) {
        let parts = self.columns.chunks(TERMS).zip(right.chunks(TERMS * width));
        for (index, (columns, right)) in parts.enumerate() {
            kernel(Self { columns, ..self }, right, width, out, index == 0);
        }
    }
}

impl<'a> Matrix<'a> {
    /// `values` as rows of `width`.
    pub fn new(values: &'a [f32], width: usize) -> Self {
        Self {
            values,
            rows: (0..values.len()).step_by(width).collect(),
            columns: (0..width).collect(),
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            values: self.values,
        }
    }

    /// This times `right`, whose rows are `width` long.
    pub fn times(&self, right: &[f32], width: usize) -> Vec<f32> {
        self.times_by(add_product, right, width)
    }

    fn times_by(&self, kernel: Kernel, right: &[f32], width: usize) -> Vec<f32> {
        let (values, rows, columns) = (self.values, &self.rows[..], &self.columns[..]);
        let mut out = vec![0.0; rows.len() * width];
        Terms {
            values,
            rows,
            columns,
        }
        .times_by(kernel, right, width, &mut out);
        out
    }
}

/// Adds `left` times `right` to `out`, which counts as zeros if this is the `first` product.
#[multiversion(targets("x86_64+avx2"))]
fn add_product(left: Terms, right: &[f32], width: usize, out: &mut [f32], first: bool) {
    plain_add_product(left, right, width, out, first);
}

#[inline(always)]
fn plain_add_product(left: Terms, right: &[f32], width: usize, out: &mut [f32], is_first: bool) {
    let span = left.columns.iter().max().map_or(0, |last| last + 1);
    for (starts, out) in left.rows.chunks(TILE).zip(out.chunks_mut(TILE * width)) {
        // A short last tile repeats a row, whose sums have nowhere to go.
        let mut rows = [&left.values[..span]; TILE];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = &left.values[starts[at.min(starts.len() - 1)]..][..span];
        }
        for first in (0..width).step_by(2 * LANES) {
            match width - first {
                LANES => put(
                    tile::<LANES>(rows, left.columns, right, first, width),
                    out,
                    first,
                    width,
                    is_first,
                ),
                _ => put(
                    tile::<{ 2 * LANES }>(rows, left.columns, right, first, width),
                    out,
                    first,
                    width,
                    is_first,
                ),
            }
        }
    }
}

#[inline(always)]
fn put<const N: usize>(
    sums: [[f32; N]; TILE],
    out: &mut [f32],
    first: usize,
    width: usize,
    is_first: bool,
) {
    for (row, sums) in std::hint::black_box(&sums).iter().enumerate() {
        let rest = out.get_mut(first.wrapping_add(row.wrapping_mul(width))..);
        let Some(out) = rest.and_then(<[f32]>::first_chunk_mut::<N>) else {
            return;
        };
        *out = match is_first {
            true => *sums,
            false => std::array::from_fn(|lane| out[lane] + sums[lane]),
        };
    }
}

#[inline(always)]
fn tile<const N: usize>(
    [a, b, c, d, e, f]: [&[f32]; TILE],
    columns: &[usize],
    right: &[f32],
    first: usize,
    width: usize,
) -> [[f32; N]; TILE] {
    let mut sums = [[0.0f32; N]; TILE];
    // Written out, so that the sums stay in registers at any level of optimisation.
    let [to_a, to_b, to_c, to_d, to_e, to_f] = &mut sums;
    let mut start = first;
    for &at in columns {
        let right: &[f32; N] = right[start..]
            .first_chunk()
            .expect("a width is whole lanes");
        start = start.wrapping_add(width);
        add_row(to_a, a[at], right);
        add_row(to_b, b[at], right);
        add_row(to_c, c[at], right);
        add_row(to_d, d[at], right);
        add_row(to_e, e[at], right);
        add_row(to_f, f[at], right);
    }
    sums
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
        let left = Matrix::new(&values, terms);
        for (at, &sum) in left.times(&right, width).iter().enumerate() {
            let term = |k: usize| values[at / width * terms + k] * right[k * width + at % width];
            assert_eq!(sum, (0..terms).map(term).sum::<f32>());
        }
    }

    #[test]
    fn avx_gives_the_same_bits() {
        let random = &mut crate::learn::random::Random::new(0, "test", 0);
        let mut drawn = |count| Vec::from_iter((0..count).map(|_| random.between(-1.0, 1.0)));
        let (left, right) = (drawn(13 * 300), drawn(300 * 40));
        let bits = |kernel| {
            Vec::from_iter(
                Matrix::new(&left, 300)
                    .times_by(kernel, &right, 40)
                    .into_iter()
                    .map(f32::to_bits),
            )
        };
        assert_eq!(bits(add_product as Kernel), bits(plain_add_product));
    }
}
