//! The sweep along a row of windows: it skips the flat ones, and runs a first stage that is a
//! single neuron over the half-size window without copying anything.

use crate::input::pyramid::Rows;
use crate::math::contrast::{Contrast, normalise};
use crate::math::kernel::{self, Tap};
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::networks::{Layer, ZERO, neuron};
use tinyvote_format::layout::vote::MAX_OUTPUT;
use tinyvote_format::proved::{Proved, broken, paired};

/// Windows are swept this many at a time.
pub(crate) const GROUP: usize = 4;

/// For each column of a half-size octave, the sums over the rows of one window.
#[derive(Default)]
pub(crate) struct Columns<'s> {
    pub sums: &'s mut [i16],
    pub squares: &'s mut [u32],
}

impl Columns<'_> {
    /// Adds the row `entering` to the columns from `first` on, and takes away the row `leaving`.
    #[inline(never)]
    pub fn slide(&mut self, first: usize, entering: &[i8], leaving: Option<&[i8]>) {
        let place = first..first + entering.len();
        let sums = self.sums.get_mut(place.clone()).proved();
        let columns = paired(paired(sums, self.squares.get_mut(place).proved()), entering);
        let change = |((sum, squares), &new): ((&mut i16, &mut u32), &i8), old: i8| {
            let (new, old) = (i32::from(new), i32::from(old));
            *sum = sum.wrapping_add((new - old) as i16);
            *squares = squares.wrapping_add_signed((new - old) * (new + old));
        };
        match leaving {
            Some(row) => paired(columns, row).for_each(|(column, &old)| change(column, old)),
            None => columns.for_each(|column| change(column, 0)),
        }
    }
}

/// A window that the sweep let through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seed {
    /// Its left edge in the half-size octave.
    pub x: usize,
    /// The sum of its half-size pixels.
    pub sum: i32,
    /// Their gain.
    pub gain: i32,
    /// The gate's score.
    pub score: i32,
}

/// The first stage's neuron. Without one, every window that is not flat passes.
#[derive(Default)]
pub(crate) struct Gate<'s> {
    taps: &'s mut [Tap],
    reach: usize,
    width: usize,
    contrast: Contrast,
    scale: i32,
    shift: u8,
    bias: i32,
    pub threshold: i32,
}

impl<'s> Gate<'s> {
    #[inline(never)]
    pub fn new(
        settings: &Settings,
        stage: Option<(Layer<'_>, i32)>,
        arena: &mut Arena<'s>,
    ) -> Self {
        let (width, height) = settings.half();
        let mut gate = Self {
            width,
            contrast: Contrast::new(width * height, settings.flat),
            ..Self::default()
        };
        if let Some((layer, threshold)) = stage {
            let (scale, bias) = layer.neurons.first().map(neuron).proved();
            (gate.scale, gate.shift, gate.bias) = (scale.into(), layer.shift, bias);
            gate.threshold = threshold;
            gate.taps = arena.take(width.div_ceil(8) * height);
            let pieces = layer
                .weights
                .chunks(width.max(1))
                .flat_map(|row| row.chunks(8));
            for ([offset, packed @ ..], piece) in gate.taps.iter_mut().zip(pieces) {
                // The last piece of a row is padded with zeros.
                let weight = |i| piece.get(i).map_or(0, |&w| i16::from(w) - i16::from(ZERO));
                (*offset, *packed) = (0, kernel::pack(core::array::from_fn(weight)));
            }
        }
        gate
    }

    /// Points the gate at the windows whose rows are `rows`.
    pub fn aim(&mut self, mut rows: Rows) {
        let (mut row, mut x) = (0, self.width);
        self.reach = 0;
        for [offset, ..] in self.taps.iter_mut() {
            if x >= self.width {
                (row, x) = (rows.take(), 0);
            }
            *offset = (row + x) as u32;
            self.reach = self.reach.max(row + x);
            x += 8;
        }
    }

    /// Sweeps a row of windows from `*x` on, whose columns have these `sums` and `squares`.
    /// It stops when `seeds` has no room for another group, and returns how many it holds.
    #[inline(never)]
    pub fn sweep(
        &self,
        rings: &[u32],
        (sums, squares): (&[i16], &[u32]),
        x: &mut usize,
        seeds: &mut [Seed; 2 * GROUP],
    ) -> usize {
        let pixels: &[i8] = bytemuck::cast_slice(rings);
        let (start, last) = (*x, self.width - 1);
        let (Some(sums), Some(squares)) = (sums.get(start..), squares.get(start..sums.len()))
        else {
            return broken();
        };
        let (mut sum, mut square) = (0i32, 0u32);
        for (&column, &squares) in sums.iter().zip(squares).take(last) {
            (sum, square) = (sum + i32::from(column), square + squares);
        }
        let (Some(new_sums), Some(new_squares)) = (sums.get(last..), squares.get(last..)) else {
            return broken();
        };
        // The columns that enter and leave are read four at a time, past the row's end too.
        let windows = new_sums.len().saturating_sub(GROUP - 1);
        let entering = new_sums
            .as_chunks::<GROUP>()
            .0
            .iter()
            .zip(new_squares.as_chunks::<GROUP>().0);
        let leaving = sums
            .as_chunks::<GROUP>()
            .0
            .iter()
            .zip(squares.as_chunks::<GROUP>().0);
        let (mut count, mut at) = (0, start);
        for (entering, leaving) in entering.zip(leaving) {
            let (mut window_sums, mut spreads) = ([0; GROUP], [0; GROUP]);
            for i in 0..GROUP {
                sum += i32::from(entering.0[i]);
                square = square.wrapping_add(entering.1[i]);
                (window_sums[i], spreads[i]) = (sum, self.contrast.small_spread(sum, square));
                sum -= i32::from(leaving.0[i]);
                square = square.wrapping_sub(leaving.1[i]);
            }
            if !spreads.iter().all(|&spread| self.contrast.is_flat(spread)) {
                let pixels = pixels.get(at..).proved();
                let dots = kernel::correlate(self.taps, pixels, self.reach);
                for i in 0..GROUP {
                    // No gain makes such a product pass, and half of all windows have one.
                    if dots[i] <= 0 && self.bias < self.threshold {
                        continue;
                    }
                    let gain = self.contrast.gain(spreads[i]);
                    let score = ((normalise(dots[i], gain) * self.scale) >> self.shift) + self.bias;
                    if score >= self.threshold
                        && !self.contrast.is_flat(spreads[i])
                        && at + i < start + windows
                    {
                        seeds[count % (2 * GROUP)] = Seed {
                            x: at + i,
                            sum: window_sums[i],
                            gain,
                            score: score.clamp(-MAX_OUTPUT, MAX_OUTPUT),
                        };
                        count += 1;
                    }
                }
            }
            at += GROUP;
            if count > GROUP {
                break;
            }
        }
        *x = at;
        count
    }
}
