//! Random views of a picture, so that a network learns its subject and not its pixels.

use crate::learn::bilinear::{Between, sample};
use crate::learn::random::Random;
use tinyvote_format::layout::layer::Size;

/// What one grey level is to a network, which sees 128 as zero.
pub const LEVEL: f32 = 1.0 / 64.0;

/// A view is shifted by up to one part in this many of its side.
const SHIFT_ONE_IN: f32 = 11.0;
/// The most that a distortion turns, in radians, and zooms; and the most that it then stretches.
const WARP: (f32, f32) = (0.12, 0.05);
/// The most that it changes the contrast, as a logarithm; the brightness; and each channel's own.
const LIGHT: [f32; 3] = [0.4, 0.5, 0.1];
/// The least and greatest side of a pasted patch, as shares of the picture's.
const PATCH: (f32, f32) = (0.08, 0.4);

/// Pictures of one size.
#[derive(Clone, Copy)]
pub struct Images<'a> {
    pub size: Size,
    pub pixels: &'a [Vec<u8>],
}

impl Images<'_> {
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
            row[2] = within(side as f32 / SHIFT_ONE_IN + 0.5).round();
        }
        if augmentation.distorts {
            let (zoom, turn) = (within(WARP.0), within(WARP.0));
            let [a, b] = view.map;
            for axis in 0..2 {
                view.map[0][axis] = (1.0 + zoom + within(WARP.1)) * a[axis] + turn * b[axis];
                view.map[1][axis] = (1.0 + zoom + within(WARP.1)) * b[axis] - turn * a[axis];
            }
            let (gain, offset) = (libm::expf(within(LIGHT[0])), within(LIGHT[1]));
            view.light = view.light.map(|_| (gain, offset + within(LIGHT[2])));
        }
        view
    }

    /// Appends this view of `pixels` to `out`. Past the edge, the edge goes on.
    pub fn render(&self, pixels: &[u8], size: Size, out: &mut Vec<f32>) {
        let last = [size.width, size.height].map(|side| (side - 1) as f32);
        for (x, y) in (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y))) {
            let (x, y) = (x as f32 - last[0] / 2.0, y as f32 - last[1] / 2.0);
            let [x, y] = [(0, size.width), (1, size.height)].map(|(axis, side)| {
                let [a, b, shift] = self.map[axis];
                Between::new(a * x + b * y + shift + last[axis] / 2.0, side)
            });
            for (channel, (gain, offset)) in (0..size.channels).zip(self.light.into_iter().cycle())
            {
                let level = sample(x, y, |x, y| {
                    pixels[y * size.row() + x * size.channels + channel]
                });
                out.push(
                    ((level - 128.0) * LEVEL * gain + offset).clamp(-128.0 * LEVEL, 127.0 * LEVEL),
                );
            }
        }
    }
}

/// Copies a random patch of `picture` to another place in it, in another light.
pub fn cut_and_paste(picture: &mut [f32], size: Size, random: &mut Random) {
    let [(width, [from_x, to_x]), (height, [from_y, to_y])] =
        [size.width, size.height].map(|side| {
            let length = (side as f32 * random.between(PATCH.0, PATCH.1)).ceil() as usize;
            (length, [(); 2].map(|()| random.below(side - length + 1)))
        });
    let (source, offset) = (picture.to_vec(), random.between(-LIGHT[1], LIGHT[1]));
    for row in 0..height {
        let [from, to] = [(from_x, from_y), (to_x, to_y)]
            .map(|(x, y)| (y + row) * size.row() + x * size.channels);
        for at in 0..width * size.channels {
            picture[to + at] = source[from + at] + offset;
        }
    }
}
