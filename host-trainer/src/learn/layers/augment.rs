//! Random views of a picture, so that a network learns its subject and not its pixels.

use crate::learn::random::Random;
use tinyvote_format::layout::layer::Size;

/// What one grey level is to a network, which sees 128 as zero.
pub const LEVEL: f32 = 1.0 / 64.0;

/// Pictures of one size, with their classes.
#[derive(Clone, Copy)]
pub struct Album<'a> {
    pub size: Size,
    pub pixels: &'a [Vec<u8>],
    pub labels: &'a [u16],
    pub classes: usize,
}

impl Album<'_> {
    /// These `rows` as a network sees them, each turned over by `symmetry`.
    pub fn batch(&self, rows: &[usize], symmetry: Symmetry) -> Vec<f32> {
        let (view, mut pictures) = (View::plain(symmetry), Vec::new());
        (rows.iter()).for_each(|&row| view.render(&self.pixels[row], self.size, &mut pictures));
        pictures
    }
}

/// A way of turning a picture over: the bits of [`MIRROR`], [`FLIP`] and [`SWAP`].
pub type Symmetry = u8;
/// Left for right.
pub const MIRROR: Symmetry = 1;
/// Top for bottom.
pub const FLIP: Symmetry = 2;
/// Across for down, in a square picture.
pub const SWAP: Symmetry = 4;

/// Which changes leave a picture's class as it is. Small shifts always do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Augmentation {
    /// Each of these is made half of the time.
    pub symmetries: Symmetry,
    /// Small turns, zooms and changes of light.
    pub distorts: bool,
}

/// One view of a picture.
pub struct View {
    /// From a pixel's place, counted from the centre, to the place that it shows.
    map: [[f32; 3]; 2],
    /// Each channel's gain and offset.
    light: [(f32, f32); 3],
}

impl View {
    /// The whole picture, turned over by `symmetry`.
    pub fn plain(symmetry: Symmetry) -> Self {
        let sign = |bit| if symmetry & bit == 0 { 1.0 } else { -1.0 };
        let mut map = [[sign(MIRROR), 0.0, 0.0], [0.0, sign(FLIP), 0.0]];
        if symmetry & SWAP != 0 {
            map.swap(0, 1);
        }
        Self {
            map,
            light: [(1.0, 0.0); 3],
        }
    }

    /// A random view of a picture of `size`.
    pub fn random(size: Size, augmentation: Augmentation, random: &mut Random) -> Self {
        let mut view = Self::plain(random.bits() as u8 & augmentation.symmetries);
        let mut within = |most: f32| random.between(-most, most);
        for (row, side) in view.map.iter_mut().zip([size.width, size.height]) {
            row[2] = within(side as f32 / 11.0 + 0.5).round();
        }
        if augmentation.distorts {
            let (zoom, turn) = (within(0.12), within(0.12));
            let [a, b] = view.map;
            for axis in 0..2 {
                view.map[0][axis] = (1.0 + zoom + within(0.05)) * a[axis] + turn * b[axis];
                view.map[1][axis] = (1.0 + zoom + within(0.05)) * b[axis] - turn * a[axis];
            }
            let (gain, offset) = (libm::expf(within(0.4)), within(0.5));
            view.light = view.light.map(|_| (gain, offset + within(0.1)));
        }
        view
    }

    /// Appends this view of `pixels` to `out`. Past the edge, the edge goes on.
    pub fn render(&self, pixels: &[u8], size: Size, out: &mut Vec<f32>) {
        let last = [size.width, size.height].map(|side| (side - 1) as f32);
        for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
            let (x, y) = (x as f32 - last[0] / 2.0, y as f32 - last[1] / 2.0);
            // The two pixels on each side of the place, and how far it is towards the second.
            let [(left, right, across), (top, bottom, down)] = [0, 1].map(|axis| {
                let [a, b, shift] = self.map[axis];
                let place = (a * x + b * y + shift + last[axis] / 2.0).clamp(0.0, last[axis]);
                let before = place as i32;
                (
                    before as usize,
                    (before + 1).min(last[axis] as i32) as usize,
                    place - before as f32,
                )
            });
            for (channel, (gain, offset)) in (0..size.channels).zip(self.light.into_iter().cycle())
            {
                let at = |x: usize, y: usize| {
                    f32::from(pixels[y * size.row() + x * size.channels + channel])
                };
                let line = |y| at(left, y) + (at(right, y) - at(left, y)) * across;
                let level = line(top) + (line(bottom) - line(top)) * down;
                out.push(
                    ((level - 128.0) * LEVEL * gain + offset).clamp(-128.0 * LEVEL, 127.0 * LEVEL),
                );
            }
        }
    }
}
