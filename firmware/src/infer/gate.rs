//! The sweep along a row of windows: it skips the flat ones, and runs a first stage that is a
//! single neuron over the half-size window without copying anything.

use super::columns::{self, Column};
use super::dense::clamped;
use crate::input::pyramid::Rows;
use crate::math::contrast::{Contrast, normalise};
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
    pub x: usize,
    /// The sum of its half-size pixels.
    pub sum: i32,
    /// Their gain.
    pub gain: i32,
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

    /// Points the gate at the windows whose rows are `rows`.
    pub fn aim(&mut self, mut rows: Rows) {
        let pieces = self.width.div_ceil(8);
        let (mut offset, mut left) = (0, 0);
        for tap in self.taps.iter_mut() {
            if left == 0 {
                (offset, left) = (rows.take(), pieces);
            }
            tap[0] = offset as u32;
            (offset, left) = (offset + 8, left - 1);
        }
        self.reach = rows.last() + 8 * pieces.saturating_sub(1);
    }

    /// Sweeps `windows` from `*x` on, in the row that has these `columns`. It stops when `seeds`
    /// may have no room for another group.
    #[inline(never)]
    pub fn sweep(
        &self,
        Strip { rings, columns }: Strip<'_>,
        windows: Windows,
        x: &mut usize,
        seeds: &mut Seeds,
    ) {
        let pixels: &[i8] = bytemuck::cast_slice(rings);
        let group = |x| kernel::correlate(self.taps, pixels.get(x..).proved(), self.reach);
        // No gain makes a product of zero or less pass, and half of all windows have one.
        let hopeless = if self.bias < self.threshold {
            0
        } else {
            i32::MIN
        };
        let (mut at, end) = (*x, (columns.len() + 1).saturating_sub(self.width));
        // Spelt out, since a build for size would keep a loop.
        macro_rules! each {
            ($($offset:literal $dot:expr),*) => {$(
                if $dot > hopeless {
                    self.admit(columns, at + $offset, $dot, seeds);
                }
            )*};
        }
        seeds.count = 0;
        while at < end && seeds.count <= GROUP {
            match windows {
                Windows::EverySecond => {
                    let dots = group(at);
                    each!(0 dots[0], 2 dots[1], 4 dots[2], 6 dots[3]);
                }
                Windows::All if seeds.count > 0 => break,
                Windows::All => {
                    let (even, odd) = (group(at), group(at + 1));
                    each!(0 even[0], 1 odd[0], 2 even[1], 3 odd[1]);
                    each!(4 even[2], 5 odd[2], 6 even[3], 7 odd[3]);
                }
                Windows::Wanted => {
                    let mut rest = columns.get(at..).proved().as_chunks::<2>().0.iter();
                    at += 2 * rest
                        .position(|[column, _]| columns::is_wanted(column))
                        .unwrap_or(end);
                    if at >= end {
                        break;
                    }
                    for (i, dot) in group(at).into_iter().enumerate() {
                        if columns
                            .get_mut(at + 2 * i)
                            .is_some_and(columns::take_wanted)
                        {
                            self.admit(columns, at + 2 * i, dot, seeds);
                        }
                    }
                }
            }
            at += 2 * GROUP;
        }
        *x = at;
    }

    /// Adds the window at `x` to `seeds` if it is in the row, is not flat, and its `dot` passes.
    #[inline(never)]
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
        let score = ((normalise(dot, gain) * self.scale) >> self.shift) + self.bias;
        if score >= self.threshold {
            let score = clamped(score);
            seeds.all[seeds.count % (2 * GROUP)] = Seed {
                x,
                sum,
                gain,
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
