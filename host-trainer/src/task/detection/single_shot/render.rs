//! Paints pieces of photos onto a canvas, each in its own pose and light.

use super::album::Album;
use crate::data::pictures::boxes::Area;
use crate::learn::nn::augment::LEVEL;
use crate::learn::nn::maps::Buffer;
use multiversion::multiversion;

/// The longest side of a canvas.
pub const SIDE: usize = 128;
/// A pixel is read from the largest copy of its photo in which it covers under twice this many pixels.
const LEAST_STEP: f32 = 0.75;
/// One, in places that are counted in integers.
const ONE: f32 = 65536.0;

pub type Point = (f32, f32);
type Row = [f32; SIDE];

/// The number of each column.
static COLUMNS: Row = {
    let (mut columns, mut at) = ([0.0; SIDE], 0);
    while at < SIDE {
        (columns[at], at) = (at as f32, at + 1);
    }
    columns
};

/// How the levels of a photo change. Black is zero and white is one.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// How much the middle tones rise, from -1 to 1.
    pub curve: f32,
    pub saturation: f32,
    /// Each channel's gain, and how much of it a pixel adds across and down from the anchor.
    pub gains: [f32; 3],
    pub slope: Point,
    pub offset: f32,
}

/// The part of a photo that is painted: a rounded box, which fades out at its edge.
#[derive(Clone, Copy, Debug)]
pub struct Cutting {
    pub area: Area,
    /// How steeply it does.
    pub hardness: f32,
}

/// A photo, or a part of one, on a canvas.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub photo: usize,
    /// A point of the photo, and where that lies on the canvas.
    pub anchor: Point,
    pub at: Point,
    /// The canvas's pixels to one of the photo's, across and down. Below zero it is turned over.
    pub scale: Point,
    /// Clockwise, in radians.
    pub roll: f32,
    /// Whether it has half the detail that it could.
    pub is_blurred: bool,
    pub light: Light,
    /// With none, it covers the canvas.
    pub cutting: Option<Cutting>,
}

impl Piece {
    /// Where a point of the photo lies on the canvas.
    fn to_canvas(self, (x, y): Point) -> Point {
        let (sin, cos) = libm::sincosf(self.roll);
        let (x, y) = (
            (x - self.anchor.0) * self.scale.0,
            (y - self.anchor.1) * self.scale.1,
        );
        (self.at.0 + cos * x - sin * y, self.at.1 + sin * x + cos * y)
    }

    /// The point of the photo under one of the canvas.
    pub fn to_photo(self, (x, y): Point) -> Point {
        let ((sin, cos), x, y) = (libm::sincosf(self.roll), x - self.at.0, y - self.at.1);
        (
            self.anchor.0 + (cos * x + sin * y) / self.scale.0,
            self.anchor.1 + (cos * y - sin * x) / self.scale.1,
        )
    }

    /// Where a box of the photo lies. It stays upright, and does not grow as it rolls.
    pub fn place(&self, area: &Area) -> Area {
        let (width, height) = (
            area.width * self.scale.0.abs(),
            area.height * self.scale.1.abs(),
        );
        Area::around(self.to_canvas(area.centre()), width, height)
    }

    /// The canvas's pixels to one of the photo's.
    pub fn zoom(&self) -> f32 {
        (self.scale.0 * self.scale.1).abs().sqrt()
    }
}

/// The least and greatest of where the corners of `area` go, across and down.
fn bounds(area: &Area, to: impl Fn(Point) -> Point) -> [Point; 2] {
    let (right, bottom) = (area.x + area.width, area.y + area.height);
    let corners = [
        (area.x, area.y),
        (right, area.y),
        (area.x, bottom),
        (right, bottom),
    ]
    .map(to);
    [
        corners.map(|corner| corner.0),
        corners.map(|corner| corner.1),
    ]
    .map(|all| {
        (
            all.into_iter().fold(f32::MAX, f32::min),
            all.into_iter().fold(f32::MIN, f32::max),
        )
    })
}

/// A picture that is being painted. Each row has its channels one after another.
#[derive(Default)]
pub struct Canvas {
    pub size: (usize, usize),
    channels: usize,
    levels: Buffer,
}

/// Some rows of a photo, and a line through them: where it starts and how it moves, in 65536ths.
struct Line<'a> {
    pixels: &'a [u8],
    width: usize,
    /// The last column and row.
    last: [i32; 2],
    start: [i32; 2],
    step: [i32; 2],
}

impl Canvas {
    pub fn clear(&mut self, size: (usize, usize), channels: usize) {
        (self.size, self.channels) = (size, channels);
        self.levels.zeroed(size.0 * size.1 * channels);
    }

    pub fn area(&self) -> Area {
        Area::between((0.0, 0.0), (self.size.0 as f32, self.size.1 as f32))
    }

    pub fn paint(&mut self, album: &Album, piece: &Piece) {
        let covered = piece.cutting.map_or([(0.0, ONE); 2], |it| {
            bounds(&it.area, |at| piece.to_canvas(at))
        });
        let [columns, rows] = [(covered[0], self.size.0), (covered[1], self.size.1)]
            .map(|((first, last), side)| first as usize..(last.ceil() as usize).min(side));
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let copies = &album.training[piece.photo].copies;
        let halvings =
            (1..copies.len()).take_while(|&it| piece.zoom() * (1 << it) as f32 * LEAST_STEP <= 1.0);
        let halvings = (halvings.count() + usize::from(piece.is_blurred)).min(copies.len() - 1);
        let (copy, shrink) = (&copies[halvings], 1.0 / (1 << halvings) as f32);
        // Whole numbers are the middles of the copy's pixels.
        let source = |at: Point| {
            let (x, y) = piece.to_photo(at);
            (x * shrink - 0.5, y * shrink - 0.5)
        };
        let corner = (columns.start as f32 + 0.5, rows.start as f32 + 0.5);
        let painted = Area::between(corner, (columns.end as f32, rows.end as f32));
        let (top, bottom) = bounds(&painted, source)[1];
        let [top, bottom] = [top, bottom + 1.0].map(|y| (y as usize).min(copy.height - 1));
        let pixels = album.rows(copy, top..bottom + 1);
        let [start, right, below] = [(0.0, 0.0), (SIDE as f32, 0.0), (0.0, SIDE as f32)]
            .map(|(x, y)| source((corner.0 + x, corner.1 + y)));
        let [across, down] =
            [right, below].map(|(x, y)| [x - start.0, y - start.1].map(|by| by / SIDE as f32));
        let (mut samples, mut cover) = ([[0.0; SIDE]; 3], [1.0; SIDE]);
        for (line, y) in rows.enumerate() {
            let start = [
                start.0 + line as f32 * down[0],
                start.1 + line as f32 * down[1],
            ];
            let line = Line {
                pixels: &pixels,
                width: copy.width,
                last: [copy.width - 1, bottom - top].map(|last| last as i32),
                start: [start[0], start[1] - top as f32].map(|at| (at * ONE).round() as i32),
                step: across.map(|by| (by * ONE).round() as i32),
            };
            sample(&line, columns.len(), &mut samples[..self.channels]);
            if let Some(Cutting { area, hardness }) = piece.cutting {
                let (centre, half) = (
                    <[f32; 2]>::from(area.centre()),
                    [area.width / 2.0, area.height / 2.0],
                );
                let from =
                    [0, 1].map(|axis| ((start[axis] + 0.5) / shrink - centre[axis]) / half[axis]);
                let by = [0, 1].map(|axis| across[axis] / shrink / half[axis]);
                fade(from, by, hardness, &mut cover[..columns.len()]);
            }
            let Light { slope, .. } = piece.light;
            let shade = 1.0 + slope.0 * (corner.0 - piece.at.0) + slope.1 * (y as f32 - piece.at.1);
            let row =
                &mut self.levels[y * self.size.0 * self.channels..][..self.size.0 * self.channels];
            blend(
                &mut samples,
                &piece.light,
                shade,
                &cover[..columns.len()],
                row,
                columns.start,
                self.size.0,
            );
        }
    }

    /// Fills `pixels` with the picture as a network sees it, with `noise` times `grain` added.
    pub fn finish(&self, noise: &[f32], grain: f32, pixels: &mut [f32]) {
        develop(self, noise, grain, pixels);
    }
}

/// Interpolates `count` pixels along `line`, into a row for each channel. Past the edge, the edge goes on.
#[multiversion(targets("x86_64+avx2"))]
fn sample(line: &Line, count: usize, rows: &mut [Row]) {
    let (count, pitch) = (count.min(SIDE), line.width * rows.len());
    let (mut places, mut shares) = ([0u32; SIDE], [[0.0f32; SIDE]; 2]);
    let (start, step, last) = (line.start, line.step, line.last.map(|last| last << 16));
    for at in 0..count {
        let along = |axis: usize| {
            (start[axis].wrapping_add((at as i32).wrapping_mul(step[axis])))
                .min(last[axis])
                .max(0)
        };
        let (x, y) = (along(0), along(1));
        places[at] = ((y >> 16) as u32)
            .wrapping_mul(pitch as u32)
            .wrapping_add((x >> 16) as u32);
        (shares[0][at], shares[1][at]) = ((x & 0xFFFF) as f32 / ONE, (y & 0xFFFF) as f32 / ONE);
    }
    let mut squares = [0u32; SIDE];
    for (channel, row) in rows.iter_mut().enumerate() {
        let below = &line.pixels[channel * line.width + pitch..];
        let above = &line.pixels[channel * line.width..][..below.len()];
        for (square, &place) in squares.iter_mut().zip(&places[..count]) {
            let pair = |pixels: &[u8]| {
                let pair = pixels[place as usize..place as usize + 2].try_into();
                u32::from(u16::from_le_bytes(pair.expect("it is two bytes")))
            };
            *square = pair(above) | pair(below) << 16;
        }
        for at in 0..count {
            let level = |byte: u32| (squares[at] >> byte & 0xFF) as i32 as f32;
            let top = level(0) + (level(8) - level(0)) * shares[0][at];
            let bottom = level(16) + (level(24) - level(16)) * shares[0][at];
            row[at] = (top + (bottom - top) * shares[1][at]) * (1.0 / 255.0);
        }
    }
}

/// `value` within 0 and 1, in a way that vectorises.
#[inline(always)]
fn bounded(value: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < 1.0 { value } else { 1.0 }
}

/// How much each pixel of a line is covered by a rounded box, whose edges are at -1 and 1.
#[multiversion(targets("x86_64+avx2"))]
fn fade(from: [f32; 2], by: [f32; 2], hardness: f32, cover: &mut [f32]) {
    for (cover, at) in cover.iter_mut().zip(&COLUMNS) {
        let fourth = |axis: usize| {
            let place = from[axis] + at * by[axis];
            (place * place) * (place * place)
        };
        *cover = bounded((1.0 - fourth(0) - fourth(1)) * hardness);
    }
}

/// Lays `samples` over a `row` of a canvas of this `width`, from the column `first`. `shade` is the
/// share of the gain at that column.
#[multiversion(targets("x86_64+avx2"))]
fn blend(
    samples: &mut [Row; 3],
    light: &Light,
    shade: f32,
    cover: &[f32],
    row: &mut [f32],
    first: usize,
    width: usize,
) {
    let Light {
        curve,
        saturation,
        gains,
        slope,
        offset,
    } = *light;
    let count = cover.len().min(SIDE);
    if row.len() > width {
        let [red, green, blue] = samples;
        for at in 0..count {
            let grey = (red[at] + green[at] + blue[at]) * ((1.0 - saturation) / 3.0);
            red[at] = grey + saturation * red[at];
            green[at] = grey + saturation * green[at];
            blue[at] = grey + saturation * blue[at];
        }
    }
    for ((row, samples), gain) in row.chunks_mut(width).zip(&*samples).zip(gains) {
        let (row, cover) = (&mut row[first..][..count], &cover[..count]);
        for at in 0..count {
            let new = samples[at];
            let new = (new + curve * new * (1.0 - new)) * gain * (shade + slope.0 * COLUMNS[at]);
            row[at] += cover[at] * (bounded(new + offset) - row[at]);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn develop(canvas: &Canvas, noise: &[f32], grain: f32, pixels: &mut [f32]) {
    let (width, length) = (canvas.size.0, canvas.size.0 * canvas.channels);
    let value = |level: f32, noise: f32| (bounded(level + grain * noise) * 255.0 - 128.0) * LEVEL;
    let rows = canvas.levels.chunks(length).zip(noise.chunks(length));
    for (pixels, (levels, noise)) in pixels.chunks_mut(length).zip(rows) {
        if length == width {
            for ((pixel, &level), &noise) in pixels.iter_mut().zip(levels).zip(noise) {
                *pixel = value(level, noise);
            }
            continue;
        }
        let planes = levels
            .iter()
            .zip(&levels[width..])
            .zip(&levels[2 * width..]);
        for ((pixel, ((&red, &green), &blue)), &noise) in
            pixels.as_chunks_mut().0.iter_mut().zip(planes).zip(noise)
        {
            *pixel = [value(red, noise), value(green, noise), value(blue, noise)];
        }
    }
}
