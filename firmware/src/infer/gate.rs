//! The sweep along a row of windows: it skips the flat ones, and runs a first stage that is a
//! single neuron over the half-size window without copying anything.

use super::columns::{self, Column};
use super::dense::clamped;
use crate::input::pyramid::Rows;
use crate::math::contrast::{Contrast, GAIN_BITS, normalise};
use crate::math::kernel::{self, Tap};
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::networks::{Layer, ZERO_POINT, neuron};
use tinyvote_format::proved::Proved;

/// The kernel takes this many windows at a time, two pixels apart.
pub(crate) const GROUP: usize = 4;

/// The windows that a sweep tries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Windows {
    All,
    EverySecond,
    /// Those of every second that are [wanted](columns::want).
    Wanted,
}

/// A window that the sweep let through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seed {
    /// Its left edge in the half-size octave.
    pub x: u16,
    /// The gain of its half-size pixels, which is at most 2^14.
    pub gain: u16,
    /// Their sum.
    pub sum: i32,
    /// The gate's score.
    pub score: i32,
}

/// The windows that one sweep let through.
#[derive(Default)]
pub(crate) struct Seeds {
    all: [Seed; 2 * GROUP],
    count: usize,
}

impl Seeds {
    pub fn list(&self) -> &[Seed] {
        self.all.get(..self.count).proved()
    }
}

/// The rows of the half-size octave that a gate sweeps.
pub(crate) struct Strip<'r> {
    /// Their pixels.
    pub rings: &'r [u32],
    /// Their sums, column by column.
    pub columns: &'r mut [Column],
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
    /// The least normalised dot product that passes.
    least: i32,
    /// No gain makes a dot product pass that is not above this, as over half are not.
    hopeless: i32,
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
        gate.pass_from(i32::MIN);
        if let Some((layer, threshold)) = stage {
            let (scale, bias) = layer.neurons.first().map(neuron).proved();
            (gate.scale, gate.shift, gate.bias) = (scale.into(), layer.shift, bias);
            gate.pass_from(threshold);
            gate.taps = arena.take(width.div_ceil(8) * height);
            let pieces = layer
                .weights
                .chunks(width.max(1))
                .flat_map(|row| row.chunks(8));
            for ([offset, packed @ ..], piece) in gate.taps.iter_mut().zip(pieces) {
                // The last piece of a row is padded with zeros.
                let weight = |i| {
                    piece
                        .get(i)
                        .map_or(0, |&w| i16::from(w) - i16::from(ZERO_POINT))
                };
                (*offset, *packed) = (0, kernel::pack(core::array::from_fn(weight)));
            }
        }
        gate
    }

    /// Lets windows through from a score of `threshold`.
    #[inline(never)]
    pub fn pass_from(&mut self, threshold: i32) {
        const MOST: i32 = 1 << (31 - GAIN_BITS);
        // A score never falls as the product rises.
        let (mut least, mut most) = (-MOST, MOST);
        while least < most {
            match (least + most) >> 1 {
                middle if self.score(middle) >= threshold => most = middle,
                middle => least = middle + 1,
            }
        }
        let most_gain = self.contrast.most_gain().max(1) as u32;
        self.least = least;
        self.hopeless = match least {
            1.. => ((((least as u32) << GAIN_BITS) - 1) / most_gain) as i32,
            _ => i32::MIN,
        };
    }

    #[inline(always)]
    fn score(&self, normalised: i32) -> i32 {
        ((normalised * self.scale) >> self.shift) + self.bias
    }

    /// Points the gate at the windows whose rows are `rows`.
    pub fn aim(&mut self, mut rows: Rows) {
        let pieces = self.width.div_ceil(8);
        self.reach = rows.last() + 8 * pieces.saturating_sub(1);
        if pieces == 1 {
            return self
                .taps
                .iter_mut()
                .for_each(|tap| tap[0] = rows.take() as u32);
        }
        let (mut offset, mut left) = (0, 0);
        for tap in self.taps.iter_mut() {
            if left == 0 {
                (offset, left) = (rows.take(), pieces);
            }
            tap[0] = offset as u32;
            (offset, left) = (offset + 8, left - 1);
        }
    }

    /// Sweeps `windows` from `*x` on, in the row that has these `columns`. It stops when `seeds`
    /// may have no room for another group.
    #[inline(always)]
    pub fn sweep(
        &self,
        Strip { rings, columns }: Strip<'_>,
        windows: Windows,
        x: &mut usize,
        seeds: &mut Seeds,
    ) {
        let pixels: &[i8] = bytemuck::cast_slice(rings);
        seeds.count = 0;
        *x = match windows {
            Windows::All => self.sweep_all(pixels, columns, *x, seeds),
            Windows::EverySecond => self.sweep_every_second(pixels, columns, *x, seeds),
            Windows::Wanted => self.sweep_wanted(pixels, columns, *x, seeds),
        };
    }

    /// The dot products of the group of windows from `x`.
    #[inline(always)]
    fn group(&self, pixels: &[i8], x: usize) -> [i32; GROUP] {
        kernel::correlate(self.taps, pixels.get(x..).proved(), self.reach)
    }

    /// One past the last window's left edge.
    #[inline(always)]
    fn end(&self, columns: &[Column]) -> usize {
        (columns.len() + 1).saturating_sub(self.width)
    }

    #[inline(never)]
    fn sweep_all(
        &self,
        pixels: &[i8],
        columns: &[Column],
        mut at: usize,
        seeds: &mut Seeds,
    ) -> usize {
        while at < self.end(columns) && seeds.count == 0 {
            let (even, odd) = (self.group(pixels, at), self.group(pixels, at + 1));
            // Spelt out, since a build for size would keep a loop.
            macro_rules! each {
                ($($offset:literal $dot:expr),*) => {$(
                    if $dot > self.hopeless {
                        self.try_window(columns, at + $offset, $dot, seeds);
                    }
                )*};
            }
            each!(0 even[0], 1 odd[0], 2 even[1], 3 odd[1]);
            each!(4 even[2], 5 odd[2], 6 even[3], 7 odd[3]);
            at += 2 * GROUP;
        }
        at
    }

    /// Most windows come this way, so their tests are in line.
    #[inline(never)]
    fn sweep_every_second(
        &self,
        pixels: &[i8],
        columns: &[Column],
        mut at: usize,
        seeds: &mut Seeds,
    ) -> usize {
        let end = self.end(columns);
        while at < end && seeds.count <= GROUP {
            let dots = self.group(pixels, at);
            macro_rules! each {
                ($($window:literal)*) => {$(
                    if dots[$window] > self.hopeless {
                        self.admit(columns, at + 2 * $window, dots[$window], seeds);
                    }
                )*};
            }
            each!(0 1 2 3);
            at += 2 * GROUP;
        }
        at
    }

    #[inline(never)]
    fn sweep_wanted(
        &self,
        pixels: &[i8],
        columns: &mut [Column],
        mut at: usize,
        seeds: &mut Seeds,
    ) -> usize {
        let end = self.end(columns);
        while at < end && seeds.count <= GROUP {
            let mut rest = columns.get(at..=end).proved().as_chunks::<2>().0.iter();
            match rest.position(|[column, _]| columns::is_wanted(column)) {
                Some(passed) => at += 2 * passed,
                None => return end,
            }
            for (i, dot) in self.group(pixels, at).into_iter().enumerate() {
                let x = at + 2 * i;
                if columns.get_mut(x).is_some_and(columns::take_wanted) && dot > self.hopeless {
                    self.try_window(columns, x, dot, seeds);
                }
            }
            at += 2 * GROUP;
        }
        at
    }

    /// One copy of [`admit`](Self::admit) for the sweeps that are in less of a hurry.
    #[inline(never)]
    fn try_window(&self, columns: &[Column], x: usize, dot: i32, seeds: &mut Seeds) {
        self.admit(columns, x, dot, seeds);
    }

    /// Adds the window at `x` to `seeds` if it is in the row, is not flat, and its `dot` passes.
    #[inline(always)]
    fn admit(&self, columns: &[Column], x: usize, dot: i32, seeds: &mut Seeds) {
        let Some(last) = columns.get(x + self.width - 1) else {
            return;
        };
        let (sum, squares) = columns::window(columns.get(x.wrapping_sub(1)), last);
        let spread = self.contrast.small_spread(sum, squares);
        if self.contrast.is_flat(spread) {
            return;
        }
        let gain = self.contrast.gain(spread);
        let normalised = normalise(dot, gain);
        if normalised >= self.least {
            let score = clamped(self.score(normalised));
            seeds.all[seeds.count % (2 * GROUP)] = Seed {
                x: x as u16,
                gain: gain as u16,
                sum,
                score,
            };
            seeds.count += 1;
        }
    }

    /// Copies the half-size window at `x` to `to`, if its rows are whole taps.
    #[inline(always)]
    pub fn copy(&self, rings: &[u32], x: usize, to: &mut [u32]) -> bool {
        let whole = self.width.is_multiple_of(8) && !self.taps.is_empty();
        if whole {
            let pixels = bytemuck::cast_slice(rings).get(x..).proved();
            kernel::gather(self.taps, pixels, self.reach, to.as_chunks_mut().0);
        }
        whole
    }
}
