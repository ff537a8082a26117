//! The arithmetic of feature maps: pictures of any sizes, end to end, with the channels of a pixel
//! side by side. Buffers keep their room from one batch to the next.

use super::block::{EPSILON, Norm};
use super::product::{LANES, Terms};
use multiversion::multiversion;
use std::ops::{Deref, DerefMut};

/// The pixels of a 3x3 window.
pub const TAPS: usize = 9;
/// The most that a normalised value can be, as in MobileNet's ReLU6. An object sends a few values far
/// past the others, and a byte that had room for those would have coarse steps for all.
pub const CEILING: f32 = 6.0;
/// Work on single values takes whole pixels, at least this many values at a time.
const STRETCH: usize = 256;
/// The pixels whose windows' gradients are made at once, so that they stay in the cache.
const SCATTERED: usize = 96;

/// The width and height of a picture.
pub type Sides = (usize, usize);
type Lanes = [f32; LANES];

/// `sides` halved so many `times`, rounding up.
pub fn halved((width, height): Sides, times: u32) -> Sides {
    (width.div_ceil(1 << times), height.div_ceil(1 << times))
}

/// Values whose room is kept, and never cleared unasked.
#[derive(Default)]
pub struct Buffer {
    room: Vec<f32>,
    length: usize,
}

impl Buffer {
    /// Makes it `length` values long, which may be anything.
    pub fn sized(&mut self, length: usize) -> &mut [f32] {
        self.room.resize(length.max(self.room.len()), 0.0);
        self.length = length;
        self
    }

    /// Makes it `length` zeros.
    pub fn zeroed(&mut self, length: usize) -> &mut [f32] {
        self.sized(length).fill(0.0);
        self
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.room[..self.length]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.room[..self.length]
    }
}

/// A square window, and how it moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slide {
    /// The pixels along it. It is 3 but in a network's first layer.
    pub size: usize,
    pub stride: usize,
    /// The pixels that the first window starts before the picture.
    pub padding: usize,
}

impl Slide {
    pub const fn new(size: usize, stride: usize, padding: usize) -> Self {
        Self {
            size,
            stride,
            padding,
        }
    }
}

/// What each output pixel of a layer reads.
#[derive(Default)]
pub struct Windows {
    /// The pictures one below the other, with zeros around each.
    bordered: Buffer,
    /// Where each of their rows lies in that, and its length.
    lines: Vec<(usize, usize)>,
    /// Where each window starts, and the way from there to each of its values.
    starts: Vec<usize>,
    terms: Vec<usize>,
}

impl Windows {
    /// Each of so many `pixels` alone, where it lies.
    pub fn single(&mut self, pixels: usize, channels: usize) {
        self.starts.clear();
        self.starts
            .extend((0..pixels).map(|pixel| pixel * channels));
        self.terms.clear();
        self.terms.extend(0..channels);
    }

    /// The windows of `maps` of these `sizes`.
    pub fn slide(&mut self, mut maps: &[f32], sizes: &[Sides], channels: usize, slide: Slide) {
        let border = slide.size - 1;
        let pitch = (sizes.iter().map(|size| size.0).max().unwrap_or(0) + border) * channels;
        let rows = sizes.iter().map(|size| size.1 + border).sum::<usize>();
        let bordered = self.bordered.sized(rows * pitch);
        self.lines.clear();
        self.starts.clear();
        let (mut top, mut filled, corner) = (0, 0, slide.padding * (pitch + channels));
        for &(width, height) in sizes {
            for y in 0..height {
                let (start, length) = ((top + y) * pitch + corner, width * channels);
                let line = maps.split_off(..length).expect("the maps have these sizes");
                bordered[filled..start].fill(0.0);
                filled = start + length;
                bordered[start..filled].copy_from_slice(line);
                self.lines.push((start, length));
            }
            for y in (0..height).step_by(slide.stride) {
                let start = |x: usize| (top + y) * pitch + x * slide.stride * channels;
                self.starts
                    .extend((0..width.div_ceil(slide.stride)).map(start));
            }
            top += height + border;
        }
        bordered[filled..].fill(0.0);
        self.terms.clear();
        let line = |y: usize| y * pitch..y * pitch + slide.size * channels;
        self.terms.extend((0..slide.size).flat_map(line));
    }

    /// The number of output pixels.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The windows as the rows of a matrix. Those of [`single`](Self::single) lie in `maps`.
    pub fn matrix<'a>(&'a self, maps: &'a [f32]) -> Terms<'a> {
        Terms {
            values: if self.lines.is_empty() {
                maps
            } else {
                &self.bordered
            },
            rows: &self.starts,
            columns: &self.terms,
        }
    }

    /// The way to each tap, in lanes.
    fn taps(&self) -> [usize; TAPS] {
        std::array::from_fn(|tap| self.terms[tap * self.terms.len() / TAPS] / LANES)
    }

    /// Takes the borders off `spread`, which is laid out as the bordered pictures are.
    fn unborder(&self, spread: &[f32], maps: &mut Buffer) {
        let mut rest = maps.sized(self.lines.iter().map(|line| line.1).sum());
        for &(start, length) in &self.lines {
            let line = rest.split_off_mut(..length).expect("it has room for all");
            line.copy_from_slice(&spread[start..][..length]);
        }
    }

    /// The gradients `below` a convolution from those `above` it, whose rows are pixels. `turned` has
    /// a row of weights for each output.
    pub fn scatter(&self, above: Terms<'_>, turned: &[f32], room: &mut Room, below: &mut Buffer) {
        let (terms, spread) = (self.terms.len(), room.spread.zeroed(self.bordered.len()));
        for (rows, starts) in above
            .rows
            .chunks(SCATTERED)
            .zip(self.starts.chunks(SCATTERED))
        {
            let windows = room.windows.sized(rows.len() * terms);
            Terms { rows, ..above }.times(turned, terms, windows);
            add_windows(windows, starts, self.terms[terms / 3], spread);
        }
        self.unborder(spread, below);
    }

    /// A convolution within each channel. `weights` has those of all channels for each tap.
    pub fn depthwise(&self, weights: &[f32], outputs: &mut Buffer) {
        let outputs = outputs.sized(self.count() * weights.len() / TAPS);
        depthwise(self, weights.as_chunks().0, outputs.as_chunks_mut().0);
    }

    /// The gradients of such a convolution's weights, and those `below` it, from those `above`.
    pub fn depthwise_back(
        &self,
        weights: &[f32],
        above: &[f32],
        room: &mut Room,
        below: &mut Buffer,
    ) -> Vec<f32> {
        let spread = room.spread.zeroed(self.bordered.len());
        let (weights, above) = (weights.as_chunks().0, above.as_chunks().0);
        let gradients = depthwise_back(self, weights, above, spread.as_chunks_mut().0);
        self.unborder(spread, below);
        gradients.into_flattened()
    }
}

/// Buffers that any layer may use.
#[derive(Default)]
pub struct Room {
    spread: Buffer,
    windows: Buffer,
}

#[inline(always)]
fn add_product(sums: &mut Lanes, a: &Lanes, b: &Lanes) {
    *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
}

/// Adds each of `windows` to its three runs in `spread`, which are a `pitch` apart.
#[multiversion(targets("x86_64+avx2"))]
fn add_windows(windows: &[f32], starts: &[usize], pitch: usize, spread: &mut [f32]) {
    let (windows, spread): (&[Lanes], &mut [Lanes]) =
        (windows.as_chunks().0, spread.as_chunks_mut().0);
    let run = windows.len() / starts.len() / 3;
    for (window, start) in windows.chunks_exact(3 * run).zip(starts) {
        for (y, line) in window.chunks_exact(run).enumerate() {
            for (sums, more) in spread[(start + y * pitch) / LANES..].iter_mut().zip(line) {
                // As in `depthwise`.
                add_product(sums, std::hint::black_box(more), &[1.0; LANES]);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn depthwise(windows: &Windows, weights: &[Lanes], outputs: &mut [Lanes]) {
    let (groups, taps) = (weights.len() / TAPS, windows.taps());
    for group in 0..groups {
        let weights: [Lanes; TAPS] = std::array::from_fn(|tap| weights[tap * groups + group]);
        let values = &windows.bordered.as_chunks().0[group..];
        for (start, pixel) in windows.starts.iter().zip(outputs.chunks_exact_mut(groups)) {
            // The compiler must work on the lanes of one pixel together, and not on several pixels.
            let (window, mut sums) = (std::hint::black_box(&values[start / LANES..]), [0.0; LANES]);
            for tap in 0..TAPS {
                add_product(&mut sums, &window[taps[tap]], &weights[tap]);
            }
            pixel[group] = sums;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn depthwise_back(
    windows: &Windows,
    weights: &[Lanes],
    above: &[Lanes],
    spread: &mut [Lanes],
) -> Vec<Lanes> {
    let (groups, taps) = (weights.len() / TAPS, windows.taps());
    let mut gradients = vec![[0.0; LANES]; weights.len()];
    for group in 0..groups {
        let (values, mut sums) = (
            &windows.bordered.as_chunks().0[group..],
            [[0.0; LANES]; TAPS],
        );
        for (start, pixel) in windows.starts.iter().zip(above.chunks_exact(groups)) {
            let (window, above) = (&values[start / LANES..], pixel[group]);
            for tap in 0..TAPS {
                add_product(&mut sums[tap], &window[taps[tap]], &above);
            }
        }
        for (tap, sums) in std::hint::black_box(sums).into_iter().enumerate() {
            gradients[tap * groups + group] = sums;
        }
        let weights: [Lanes; TAPS] = std::array::from_fn(|tap| weights[tap * groups + group]);
        for (start, pixel) in windows.starts.iter().zip(above.chunks_exact(groups)) {
            let (window, above) = (&mut spread[start / LANES + group..], pixel[group]);
            for tap in 0..TAPS {
                add_product(&mut window[taps[tap]], &weights[tap], &above);
            }
        }
    }
    gradients
}

/// A value for each channel, repeated to fill a [`STRETCH`].
fn stretched(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let values = Vec::from_iter(values);
    values.repeat(STRETCH.div_ceil(values.len()))
}

/// The mean of one `channel` over so many `pixels`, from `sums` that are [`stretched`].
fn mean(sums: &[f32], channel: usize, channels: usize, pixels: usize) -> f32 {
    sums[channel..].iter().step_by(channels).sum::<f32>() / pixels as f32
}

/// The normalisation of each channel of `values`.
#[multiversion(targets("x86_64+avx2"))]
pub fn measure(values: &[f32], channels: usize) -> Vec<Norm> {
    let mut sums = stretched((0..channels).map(|_| 0.0));
    let mut squares = sums.clone();
    for values in values.chunks(sums.len()) {
        for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(values) {
            (*sum, *square) = (*sum + value, *square + value * value);
        }
    }
    let norm = |channel: usize| {
        let [centre, square] =
            [&sums, &squares].map(|sums| mean(sums, channel, channels, values.len() / channels));
        let gain = 1.0 / ((square - centre * centre).max(0.0) + EPSILON).sqrt();
        Norm { centre, gain }
    };
    (0..channels).map(norm).collect()
}

/// What each value is multiplied by, and what is then added.
fn lines(norms: &[Norm], shifts: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let offsets = (norms.iter().zip(shifts)).map(|(norm, shift)| shift - norm.centre * norm.gain);
    (
        stretched(norms.iter().map(|norm| norm.gain)),
        stretched(offsets),
    )
}

/// `values` normalised and shifted, through a ReLU that stops at the `ceiling`.
#[multiversion(targets("x86_64+avx2"))]
pub fn activate(
    values: &[f32],
    norms: &[Norm],
    shifts: &[f32],
    ceiling: f32,
    outputs: &mut Buffer,
) {
    let (gains, offsets) = lines(norms, shifts);
    let outputs = outputs.sized(values.len());
    for (outputs, values) in outputs
        .chunks_mut(gains.len())
        .zip(values.chunks(gains.len()))
    {
        for (((output, value), gain), offset) in
            outputs.iter_mut().zip(values).zip(&gains).zip(&offsets)
        {
            let shifted = value * gain + offset;
            let shifted = if shifted > 0.0 { shifted } else { 0.0 };
            *output = if shifted < ceiling { shifted } else { ceiling };
        }
    }
}

/// Takes `gradients` back through [`activate`], and returns those of the shifts. Unless they are
/// `fixed`, the norms were [measured](measure) on these `values`.
#[multiversion(targets("x86_64+avx2"))]
pub fn activate_back(
    values: &[f32],
    norms: &[Norm],
    shifts: &[f32],
    ceiling: f32,
    fixed: bool,
    gradients: &mut [f32],
) -> Vec<f32> {
    let ((gains, offsets), channels) = (lines(norms, shifts), norms.len());
    let (length, pixels) = (gains.len(), values.len() / channels);
    let (mut sums, mut products) = (vec![0.0; length], vec![0.0; length]);
    for (gradients, values) in gradients.chunks_mut(length).zip(values.chunks(length)) {
        let settings = gains
            .iter()
            .zip(&offsets)
            .zip(sums.iter_mut().zip(&mut products));
        for ((gradient, value), ((gain, offset), (sum, product))) in
            gradients.iter_mut().zip(values).zip(settings)
        {
            let shifted = value * gain + offset;
            let passes = u32::from(shifted > 0.0) & u32::from(shifted < ceiling);
            let passed = f32::from_bits(gradient.to_bits() & passes.wrapping_neg());
            (*gradient, *sum, *product) = (passed * gain, *sum + passed, *product + passed * value);
        }
    }
    let level = |channel: usize| mean(&sums, channel, channels, pixels);
    if !fixed {
        let slope = |(channel, &Norm { centre, gain }): (usize, &Norm)| {
            (mean(&products, channel, channels, pixels) - centre * level(channel))
                * gain
                * gain
                * gain
        };
        let slopes = stretched(norms.iter().enumerate().map(slope));
        let base = |(channel, norm): (usize, &Norm)| {
            level(channel) * norm.gain - slopes[channel] * norm.centre
        };
        let bases = stretched(norms.iter().enumerate().map(base));
        for (gradients, values) in gradients.chunks_mut(length).zip(values.chunks(length)) {
            for (((gradient, value), slope), base) in
                gradients.iter_mut().zip(values).zip(&slopes).zip(&bases)
            {
                *gradient -= value * slope + base;
            }
        }
    }
    Vec::from_iter((0..channels).map(|channel| level(channel) * pixels as f32))
}

/// For each pixel of pictures of these `sizes`, the one that it comes from at half their size.
pub fn parents(sizes: &[Sides]) -> Vec<usize> {
    let (mut all, mut start) = (Vec::new(), 0);
    for &(width, height) in sizes {
        let half = halved((width, height), 1);
        (0..height).for_each(|y| all.extend((0..width).map(|x| start + y / 2 * half.0 + x / 2)));
        start += half.0 * half.1;
    }
    all
}

/// Adds `more` to `sums`.
pub fn add(sums: &mut [f32], more: &[f32]) {
    (sums.iter_mut().zip(more)).for_each(|(sum, more)| *sum += more);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_past_either_end_is_held_there_and_has_no_gradient() {
        let (values, mut gradients) = ([-1.0, 2.0, 40.0], [1.0; 3]);
        let (norms, outputs) = (
            [Norm {
                centre: 0.0,
                gain: 1.0,
            }],
            &mut Buffer::default(),
        );
        activate(&values, &norms, &[0.0], CEILING, outputs);
        activate_back(&values, &norms, &[0.0], CEILING, true, &mut gradients);
        assert_eq!(outputs[..], [0.0, 2.0, CEILING]);
        assert_eq!(gradients, [0.0, 1.0, 0.0]);
    }
}
