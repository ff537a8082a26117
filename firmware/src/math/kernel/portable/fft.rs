//! The steps of the real FFT. `math/fft.rs` has their order, and says why nothing overflows.
//!
//! A point is a complex number in a word: two `i16`, the real part first. A frame of `n` samples
//! has `n / 2` points.

use bytemuck::{cast, cast_slice_mut};
use tinyvote_format::proved::{Proved, broken};

type Point = [i16; 2];

/// The steps in a quarter of a turn, which is a quarter of the longest frame.
pub const QUARTER: usize = 128;

/// What stands for one in [`TURNS`].
const ONE: i32 = i16::MAX as i32;

/// The twiddle factors: the cosine and sine of each step of a quarter of a turn, as points.
pub static TURNS: [u32; QUARTER] = {
    const fn sine(step: usize) -> [u8; 2] {
        let angle = step as f64 * core::f64::consts::FRAC_PI_2 / QUARTER as f64;
        let (mut sum, mut term, mut power) = (0.0, angle, 1.0);
        while power < 20.0 {
            sum += term;
            term *= -angle * angle / ((power + 1.0) * (power + 2.0));
            power += 2.0;
        }
        ((sum * ONE as f64 + 0.5) as i16).to_ne_bytes()
    }
    let mut table = [0; QUARTER];
    let mut step = 0;
    while step < QUARTER {
        let ([a, b], [c, d]) = (sine(QUARTER - step), sine(step));
        table[step] = u32::from_ne_bytes([a, b, c, d]);
        step += 1;
    }
    table
};

/// The fraction bits that a sample is given before it is scaled.
pub const FRACTION: u32 = 14;

/// How a sample `x` is centred and scaled: to `(x << FRACTION >> shift) - mean`.
#[derive(Clone, Copy, Default)]
pub struct Level {
    /// From 0 to 16.
    pub shift: u32,
    /// The frame's mean, scaled in the same way.
    pub mean: i32,
}

/// Whether there is a transform of so many points.
#[inline(always)]
pub fn transformable(points: usize) -> bool {
    points.wrapping_sub(8) <= 2 * QUARTER - 8 && points & (points - 1) == 0
}

#[inline(always)]
fn parts(point: Point) -> [i32; 2] {
    [point[0].into(), point[1].into()]
}

#[inline(always)]
fn point(re: i32, im: i32) -> Point {
    debug_assert!(i16::try_from(re).is_ok() && i16::try_from(im).is_ok());
    [re as i16, im as i16]
}

#[inline(always)]
fn turn(step: usize) -> [i32; 2] {
    debug_assert!(step < QUARTER);
    parts(cast(TURNS[step % QUARTER]))
}

/// The sum of a frame's samples, the least and the greatest.
pub fn extent(frame: &[i16]) -> [i32; 3] {
    let [mut sum, mut least, mut most] = [0, i16::MAX.into(), i16::MIN.into()];
    for &sample in frame {
        let sample = i32::from(sample);
        (sum, least, most) = (sum + sample, least.min(sample), most.max(sample));
    }
    [sum, least, most]
}

/// Levels `frame`, tapers it by a Hann window, and takes each even sample and the next as a point. Each four points
/// that lie a quarter of the frame apart give half their DFT, in the bit-reversed place.
pub fn taper(frame: &[i16], level: Level, points: &mut [u32]) {
    if !transformable(points.len()) || frame.len() != 2 * points.len() {
        return broken();
    }
    let (fours, _) = cast_slice_mut::<_, Point>(points).as_chunks_mut::<4>();
    let (quarter, stride) = (
        frame.len() / 4,
        (4 * QUARTER) >> frame.len().trailing_zeros(),
    );
    // The sum and difference of two tapered samples, half a frame apart. Their weights add to one.
    let fold = |at: usize, weight: i32| {
        let sample = |at: usize| {
            (i32::from(frame.get(at).copied().proved()) << FRACTION >> level.shift) - level.mean
        };
        let near = sample(at) * weight + (1 << 15);
        let far = sample(at + 2 * quarter) * ((1 << 16) - weight);
        [(near + far) >> 16, (near - far) >> 16]
    };
    let folds = |at: usize| {
        let [cos, sin] = turn(at * stride);
        [
            fold(at, (1 << 15) - cos),
            fold(at + quarter, (1 << 15) + sin),
        ]
    };
    let unused_bits = fours.len().leading_zeros() + 1;
    for (place, four) in fours.iter_mut().enumerate() {
        let at = 2 * (place.reverse_bits() >> unused_bits);
        let ([[ar, br], [cr, dr]], [[ai, bi], [ci, di]]) = (folds(at), folds(at + 1));
        *four = [
            point((ar + cr) >> 1, (ai + ci) >> 1),
            point((br + di) >> 1, (bi - dr) >> 1),
            point((ar - cr) >> 1, (ai - ci) >> 1),
            point((br - di) >> 1, (bi + dr) >> 1),
        ];
    }
}

/// `(a + wb) / 2`, rounded, and what that leaves of `a`. Here `w` is `cos - i sin`.
#[inline(always)]
fn butterfly(a: Point, b: Point, [cos, sin]: [i32; 2]) -> (Point, Point) {
    let ([ar, ai], [br, bi]) = (parts(a), parts(b));
    let re = (ar * ONE + ONE + br * cos + bi * sin) >> 16;
    let im = (ai * ONE + ONE + bi * cos - br * sin) >> 16;
    (point(re, im), point(ar - re, ai - im))
}

/// Joins DFTs of four points in pairs, halving each time, until one is left.
pub fn join(points: &mut [u32]) {
    let points: &mut [Point] = cast_slice_mut(points);
    let (mut size, mut stride) = (2, QUARTER / 2);
    while 4 * size <= points.len() {
        let mut rest = &mut *points;
        while let Some(a) = rest.split_off_mut(..size)
            && let Some(c) = rest.split_off_mut(..size)
            && let Some(b) = rest.split_off_mut(..size)
            && let Some(d) = rest.split_off_mut(..size)
        {
            for k in 0..size {
                let [cos, sin] = turn(k * stride);
                (a[k], b[k]) = butterfly(a[k], b[k], [cos, sin]);
                // These are a quarter turn on. Three quarters gives the same pair, swapped.
                (d[k], c[k]) = butterfly(c[k], d[k], [sin, -cos]);
            }
        }
        (size, stride) = (2 * size, stride / 2);
    }
}

/// For a tuned [`join`]: gives `stage` the points, and in bytes a quarter of a joined DFT and a
/// point's stride in the table. The points are a whole number of joined DFTs, and that quarter's
/// strides span the table.
#[cfg(any(kernel = "dsp", kernel = "helium", kernel = "thumb1"))]
#[inline(always)]
pub fn stages(points: &mut [u32], stage: impl Fn(&core::ops::Range<*mut u32>, usize, usize)) {
    if !transformable(points.len()) {
        return tinyvote_format::proved::broken();
    }
    let (count, all) = (points.len(), points.as_mut_ptr_range());
    let (mut size, mut stride) = (8, 2 * QUARTER);
    while size <= count {
        stage(&all, size, stride);
        (size, stride) = (2 * size, stride / 2);
    }
}

/// Turns the DFT of the points into that of the samples, but for the first and the middle bin.
pub fn split(points: &mut [u32]) {
    let stride = (2 * QUARTER).wrapping_shr(points.len().trailing_zeros());
    let mut rest = cast_slice_mut::<_, Point>(points).get_mut(1..).proved();
    let mut step = 0;
    while let [low, between @ .., high] = rest {
        step += stride;
        let ([ar, ai], [br, bi], [cos, sin]) = (parts(*low), parts(*high), turn(step));
        let (even_re, even_im) = ((ar + br) >> 1, (ai - bi) >> 1);
        let (odd_re, minus_odd_im) = ((ai + bi) >> 1, (ar - br) >> 1);
        let re = (cos * odd_re - sin * minus_odd_im + (1 << 14)) >> 15;
        let minus_im = (cos * minus_odd_im + sin * odd_re + (1 << 14)) >> 15;
        *low = point(even_re + re, even_im - minus_im);
        *high = point(even_re - re, -even_im - minus_im);
        rest = between;
    }
}

/// Replaces each point with the square of its magnitude.
pub fn square(points: &mut [u32]) {
    for word in points {
        let [re, im] = parts(cast(*word));
        *word = (re * re) as u32 + (im * im) as u32;
    }
}
