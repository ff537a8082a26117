//! New views of a picture: moved, turned and lit as a camera might have seen it.

use super::material::Object;
use crate::data::pictures::boxes::Area;
use crate::learn::bilinear::{self, Between};
use crate::learn::random::Random;
use image::GrayImage;

/// The exposure is raised until the middle of an object varies by this much.
const LEAST_DEVIATION: f32 = 3.0 / 255.0;

/// The most radians by which an object is rolled, as a head or a sign is.
const UPRIGHT_ROLL: f32 = 0.35;
/// The most that a view is stretched, sheared and turned aside, in shares of its width: about as much as boxes are drawn amiss.
const STRETCH: f32 = 0.12;
const SHEAR: f32 = 0.1;
const YAW: f32 = 0.12;
/// The shares of the views that are lit from behind, shaded on one side, and partly hidden. Side light is the usual one indoors.
const BACKLIT: f32 = 0.12;
const SHADED: f32 = 0.5;
const OCCLUDED: f32 = 0.1;
/// From this many source pixels to one of a view's, one sample would alias.
const ALIASING_ZOOM: f32 = 1.8;

/// A picture in floats, from 0 to 1.
pub(crate) struct Canvas {
    width: usize,
    pixels: Vec<f32>,
}

/// The level, from 0 to 1, at `x`, `y`, where whole numbers are pixel centres. Edges repeat.
#[inline(always)]
pub(crate) fn sample(picture: &GrayImage, x: f32, y: f32) -> f32 {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let pixel = |x: usize, y: usize| picture.as_raw()[y * width + x];
    bilinear::sample(Between::new(x, width), Between::new(y, height), pixel) * (1.0 / 255.0)
}

/// How an object stands in a view.
#[derive(Clone, Copy)]
pub(crate) struct Stance {
    /// Clockwise, in radians.
    pub roll: f32,
    /// How much narrower, and taller, it is made.
    pub stretch: f32,
    mirrored: bool,
}

impl Stance {
    /// One that is a little off.
    pub fn random(mirror: bool, random: &mut Random) -> Self {
        Self {
            roll: random.peaked(UPRIGHT_ROLL),
            stretch: 1.0 + random.peaked(STRETCH),
            mirrored: mirror && random.chance(0.5),
        }
    }
}

impl Canvas {
    fn from_fn((width, height): (usize, usize), pixel: impl Fn(f32, f32) -> f32) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            pixels.extend((0..width as i32).map(|x| pixel(x as f32 + 0.5, y as f32 + 0.5)));
        }
        Self { width, pixels }
    }

    fn size(&self) -> (usize, usize) {
        (self.width, self.pixels.len() / self.width)
    }

    fn change(&mut self, mut change: impl FnMut(f32, f32, f32) -> f32) {
        for (y, row) in self.pixels.chunks_mut(self.width).enumerate() {
            for (x, pixel) in (0i32..).zip(row) {
                *pixel = change(x as f32 + 0.5, y as f32 + 0.5, *pixel);
            }
        }
    }

    /// `object` in the window `area`, a little sheared and turned aside.
    pub fn of_object(
        size: (usize, usize),
        object: &Object,
        area: Area,
        stance: Stance,
        random: &mut Random,
    ) -> Self {
        let (sin, cos) = libm::sincosf(-stance.roll);
        let (shear, turn) = (random.peaked(SHEAR), random.peaked(YAW));
        let (from, to) = (object.area.centre(), area.centre());
        let width = object.window_width(area.width / area.height);
        let side = if stance.mirrored { -1.0 } else { 1.0 };
        let (across, down) = (side * stance.stretch * width, width / stance.stretch);
        let unit = 1.0 / area.width;
        let at = |x: f32, y: f32| {
            let (x, y) = ((x - to.0) * unit, (y - to.1) * unit);
            let (x, y) = (cos * x - sin * y + shear * y, sin * x + cos * y);
            // The middle of a round thing moves farther than its edges when it turns.
            let x = x + turn * (0.5 - 4.0 * x * x).max(-0.5);
            sample(
                &object.picture,
                from.0 - 0.5 + x * across,
                from.1 - 0.5 + y * down,
            )
        };
        Self::averaged(size, width * unit, at)
    }

    /// Takes four samples for each pixel if it is to cover `zoom` of the source's, and that is many.
    fn averaged(size: (usize, usize), zoom: f32, at: impl Fn(f32, f32) -> f32) -> Self {
        if zoom < ALIASING_ZOOM {
            return Self::from_fn(size, at);
        }
        Self::from_fn(size, |x, y| {
            (at(x - 0.25, y - 0.25)
                + at(x + 0.25, y - 0.25)
                + at(x - 0.25, y + 0.25)
                + at(x + 0.25, y + 0.25))
                / 4.0
        })
    }

    /// Some part of `picture`, at any size and angle, reflected at its edges.
    pub fn of_background(size: (usize, usize), picture: &GrayImage, random: &mut Random) -> Self {
        let (width, height) = (picture.width() as f32, picture.height() as f32);
        // Most edges in a room are level or upright.
        let angle = match random.below(4) {
            0 => random.between(-3.2, 3.2),
            1 => random.below(4) as f32 * std::f32::consts::FRAC_PI_2 + random.peaked(0.1),
            _ => random.peaked(0.2),
        };
        let (sin, cos) = libm::sincosf(angle);
        let widest = (width / size.0 as f32)
            .min(height / size.1 as f32)
            .clamp(0.7, 4.0);
        let zoom = libm::expf(random.between(-0.6, libm::logf(widest)));
        let across =
            zoom * (1.0 + random.peaked(0.3)) * if random.chance(0.5) { -1.0 } else { 1.0 };
        let mut inside = |side: f32, view: usize| {
            let slack = (side - 0.8 * zoom * view as f32).max(0.0) / 2.0;
            side / 2.0 + random.between(-slack, slack)
        };
        let centre = (inside(width, size.0), inside(height, size.1));
        let reflect = |at: f32, side: f32| (side - (side - at.abs()).abs()).abs();
        let at = |x: f32, y: f32| {
            let (x, y) = (
                (x - size.0 as f32 / 2.0) * across,
                (y - size.1 as f32 / 2.0) * zoom,
            );
            let (x, y) = (centre.0 + cos * x - sin * y, centre.1 + sin * x + cos * y);
            sample(picture, reflect(x, width), reflect(y, height))
        };
        Self::averaged(size, zoom, at)
    }

    /// `picture` as the same camera might see it on another day.
    pub fn nudged(picture: &GrayImage, random: &mut Random) -> GrayImage {
        let (zoom, shift) = (
            1.0 + random.peaked(0.08),
            [(); 2].map(|()| random.peaked(4.0)),
        );
        let size = (picture.width() as usize, picture.height() as usize);
        let at = |x: f32, y: f32| sample(picture, x * zoom + shift[0], y * zoom + shift[1]);
        Self::from_fn(size, at).photograph(random)
    }

    /// Fades into `behind` from a little outside `area`.
    pub fn surround(&mut self, area: Area, behind: &Self) {
        let ((centre_x, centre_y), mut behind) = (area.centre(), behind.pixels.iter());
        self.change(|x, y, pixel| {
            let out = ((x - centre_x).abs() / area.width).max((y - centre_y).abs() / area.height);
            let share = ((out - 0.55) * 6.0).clamp(0.0, 1.0);
            pixel + share * (behind.next().unwrap_or(&pixel) - pixel)
        });
    }

    /// Sometimes lights `area` from behind, shades one side of it, or hides a corner.
    pub fn shade(&mut self, area: Area, random: &mut Random) {
        let (centre_x, centre_y) = area.centre();
        if random.chance(BACKLIT) {
            let (dim, edge) = (random.between(0.25, 0.7), random.between(0.3, 0.55));
            let glare = random.between(0.0, 0.8);
            self.change(|x, y, pixel| {
                let (x, y) = ((x - centre_x) / area.width, (y - centre_y) / area.height);
                let out = ((x * x + 0.7 * y * y - edge) * 8.0).clamp(0.0, 1.0);
                dim * pixel + out * ((1.0 - dim) * pixel + glare * (1.0 - pixel))
            });
        }
        if random.chance(SHADED) {
            let (sin, cos) =
                libm::sincosf(random.peaked(2.0) + random.below(2) as f32 * std::f32::consts::PI);
            let (depth, edge) = (random.between(0.1, 0.8), random.peaked(0.4) * area.width);
            let steepness = random.between(0.8, 4.0) / area.width;
            self.change(|x, y, pixel| {
                let along = cos * (x - centre_x) + sin * (y - centre_y) - edge;
                pixel * (1.0 - depth * (0.5 + along * steepness).clamp(0.0, 1.0))
            });
        }
        if random.chance(OCCLUDED) {
            let (sin, cos) = libm::sincosf(random.between(-3.2, 3.2));
            let (grey, edge) = (random.between(0.0, 0.9), random.between(0.35, 0.55));
            self.change(|x, y, pixel| {
                let along = cos * (x - centre_x) / area.width + sin * (y - centre_y) / area.height;
                pixel + ((along - edge) * 12.0).clamp(0.0, 1.0) * (grey - pixel)
            });
        }
    }

    /// Swaps dark and light, which makes a new background out of an old one.
    pub fn invert(&mut self) {
        self.pixels
            .iter_mut()
            .for_each(|pixel| *pixel = 1.0 - *pixel);
    }

    /// Mixes `share` of each neighbour into every pixel; a negative share sharpens.
    fn blur(&mut self, share: f32) {
        for step in [1, self.width] {
            let before = self.pixels.clone();
            let around = before.iter().zip(before.iter().skip(2 * step));
            for (pixel, (a, b)) in self.pixels.iter_mut().skip(step).zip(around) {
                *pixel += share * (a + b - 2.0 * *pixel);
            }
        }
    }

    /// The deviation of the pixels in the middle of `area`.
    fn deviation(&self, area: Area) -> f32 {
        let ((x, y), (width, height)) = (area.centre(), self.size());
        let span = |centre: f32, size: f32, side: usize| {
            ((centre - 0.3 * size) as usize).min(side - 1)
                ..((centre + 0.3 * size).max(0.0) as usize + 1).min(side)
        };
        let rows = span(y, area.height, height)
            .map(|row| &self.pixels[row * width..][span(x, area.width, width)]);
        let [count, sum, squares] = (rows.flatten())
            .fold([0.0; 3], |[count, sum, squares], pixel| {
                [count + 1.0, sum + pixel, squares + pixel * pixel]
            });
        (count * squares - sum * sum).max(0.0).sqrt() / count
    }

    /// What a camera of random focus, response, exposure and noise makes of it.
    pub fn photograph(self, random: &mut Random) -> GrayImage {
        self.exposed(1.0, random)
    }

    /// The same, but what is in `area` can still be made out. A learner that is shown drowned
    /// objects takes any blank with their outline for one.
    pub fn portrait(self, area: Area, random: &mut Random) -> GrayImage {
        let deviation = self.deviation(area);
        self.exposed(deviation, random)
    }

    fn exposed(mut self, deviation: f32, random: &mut Random) -> GrayImage {
        match random.below(5) {
            0 => self.blur(random.between(0.05, 0.3)),
            1 | 2 => self.blur(random.between(-0.4, 0.0)),
            _ => {}
        }
        let bend = random.peaked(0.8) - 0.1;
        let gain = match random.below(10) {
            0..2 => random.between(0.2, 0.7),
            2 => random.between(1.3, 2.2),
            _ => random.between(0.7, 1.3),
        };
        let gain = gain.max((LEAST_DEVIATION / deviation).min(2.2));
        let black = if gain < 1.0 {
            random.between(0.0, 0.5) * (1.0 - gain)
        } else {
            random.between(0.6 * (1.0 - gain), 0.0)
        };
        let most = (0.05 * gain.sqrt()).min(0.6 * deviation * gain);
        let noise = random.peaked(most).abs() / (1u32 << 31) as f32;
        let ((width, height), seed) = (self.size(), random.bits() as u32);
        let expose = |(index, &pixel): (usize, &f32)| {
            let curve = |pixel: f32| pixel + bend * pixel * (1.0 - pixel);
            let hash = seed.wrapping_add(index as u32).wrapping_mul(0x9E37_79B9);
            let hash = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B);
            let grain = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35) as i32 as f32 * noise;
            (255.0 * (black + gain * curve(curve(pixel.clamp(0.0, 1.0))) + grain) + 0.5) as u8
        };
        let pixels = self.pixels.iter().enumerate().map(expose).collect();
        GrayImage::from_raw(width as u32, height as u32, pixels).expect("a canvas holds whole rows")
    }
}
