//! A picture to draw labelled boxes on.

use crate::data::pictures::{Picture, boxes::Area};
use crate::model::Heat;
use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use image::{ImageFormat, Rgb, RgbImage, imageops};
use std::{io::Cursor, ops::Range};
use tinyvote_firmware::scan::Rect;

const BLACK: Rgb<u8> = Rgb([0, 0, 0]);
/// The side of a letter, in the font's dots.
const LETTER: i64 = 8;

pub(super) struct Canvas {
    image: RgbImage,
    /// Its pixels for each of the picture's.
    scale: f32,
}

impl Canvas {
    /// The picture that a model sees, shrunk until no side is over `side`.
    pub fn new(picture: &Picture, side: u32) -> Self {
        let mut image = picture.image().into_rgb8();
        let scale = (side as f32 / image.width().max(image.height()) as f32).min(1.0);
        if scale < 1.0 {
            let shrunk = |side: u32| ((side as f32 * scale).round() as u32).max(1);
            image = imageops::thumbnail(&image, shrunk(image.width()), shrunk(image.height()));
        }
        Self { image, scale }
    }

    /// One, and one more for each `step` pixels of the longer side.
    fn size_by(&self, step: u32) -> i64 {
        (1 + self.image.width().max(self.image.height()) / step).into()
    }

    fn edges(&self, area: Area) -> [i64; 4] {
        [area.x, area.y, area.x + area.width, area.y + area.height]
            .map(|edge| (edge * self.scale).round() as i64)
    }

    fn fill(&mut self, across: Range<i64>, down: Range<i64>, colour: Rgb<u8>) {
        let within = |range: Range<i64>, side: u32| range.start.max(0)..range.end.min(side.into());
        for y in within(down, self.image.height()) {
            for x in within(across.clone(), self.image.width()) {
                self.image[(x as u32, y as u32)] = colour;
            }
        }
    }

    /// Lays `heat` over `part` of the picture, and outlines its worst patch if that is novel.
    pub fn heat(&mut self, heat: &Heat, part: Rect) {
        let size = (part.width, part.height);
        let placed = |patch: Rect| {
            Area::from(Rect {
                x: part.x + patch.x,
                y: part.y + patch.y,
                ..patch
            })
        };
        for (patch, [tint @ .., opacity]) in heat.tints(size) {
            let [left, top, right, bottom] = self.edges(placed(patch));
            for (x, y) in (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y))) {
                let Some(pixel) = self.image.get_pixel_mut_checked(x as u32, y as u32) else {
                    continue;
                };
                for (level, tint) in pixel.0.iter_mut().zip(tint) {
                    let mixed = |level: u8, share: u8| u16::from(level) * u16::from(share);
                    *level = ((mixed(*level, !opacity) + mixed(tint, opacity)) / 255) as u8;
                }
            }
        }
        let (worst, score) = heat.map().worst(size);
        if score > 0 {
            self.outline(placed(worst), Rgb([255, 0, 0]));
        }
    }

    pub fn outline(&mut self, area: Area, colour: Rgb<u8>) {
        let [left, top, right, bottom] = self.edges(area);
        let line = self.size_by(250).min(right - left).min(bottom - top).max(1);
        self.fill(left..right, top..top + line, colour);
        self.fill(left..right, bottom - line..bottom, colour);
        self.fill(left..left + line, top..bottom, colour);
        self.fill(right - line..right, top..bottom, colour);
    }

    /// A straight line between two points of the picture.
    pub fn line(&mut self, points: [[u16; 2]; 2], colour: Rgb<u8>) {
        let [from, to] = points.map(|it| it.map(|at| (f32::from(at) * self.scale).round() as i64));
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()).max(1);
        let width = self.size_by(250);
        for step in 0..=steps {
            let [x, y] = [0, 1].map(|it| from[it] + (to[it] - from[it]) * step / steps - width / 2);
            self.fill(x..x + width, y..y + width, colour);
        }
    }

    /// The height of a label.
    pub fn label_height(&self) -> f32 {
        ((LETTER + 1) * self.size_by(700)) as f32 / self.scale
    }

    /// Writes `text` on a tab above `area`, or below it where there is no room.
    pub fn label(&mut self, area: Area, text: &str, colour: Rgb<u8>) {
        let ([left, top, _, bottom], dot) = (self.edges(area), self.size_by(700));
        let (width, height) = (
            (LETTER * text.chars().count() as i64 + 1) * dot,
            (LETTER + 1) * dot,
        );
        let left = left.min(i64::from(self.image.width()) - width).max(0);
        let top = match top >= height {
            true => top - height,
            false => bottom.min(i64::from(self.image.height()) - height),
        };
        self.fill(left..left + width, top..top + height, colour);
        for (place, letter) in (0..).zip(text.chars()) {
            for (row, bits) in (1..).zip(glyph(letter)) {
                for column in (0..LETTER).filter(|column| bits >> column & 1 == 1) {
                    let (x, y) = (left + (1 + LETTER * place + column) * dot, top + row * dot);
                    self.fill(x..x + dot, y..y + dot, BLACK);
                }
            }
        }
    }

    /// The file of the drawing, in PNG or JPEG.
    pub fn file(&self, format: ImageFormat) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        (self.image.write_to(&mut file, format))
            .expect("both formats take any picture with pixels, and so does memory");
        file.into_inner()
    }
}

fn glyph(letter: char) -> [u8; 8] {
    let known = BASIC_FONTS
        .get(letter)
        .or(LATIN_FONTS.get(letter))
        .or(GREEK_FONTS.get(letter));
    known.or(BASIC_FONTS.get('?')).unwrap_or_default()
}
