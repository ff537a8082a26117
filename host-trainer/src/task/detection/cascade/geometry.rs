//! The window, the range of sizes and the mirroring that suit some objects.

use super::material::{Material, Object};
use super::options::Options;
use super::render::sample;
use super::spool::Stored;
use rayon::prelude::*;
use serde::Serialize;
use tinyvote_format::layout::judge::WHOLE_SIDE;
use tinyvote_format::limits::WINDOW_SIDE;

/// The pixels of a window that is picked: fewer show too little, and more cost too much.
const WINDOW_PIXELS: (f32, f32) = (100.0, 300.0);
/// The share of the objects that may be smaller than it.
const TOO_SMALL: f32 = 0.04;
/// Sizes are scanned this many times past those of the examples, either way.
const LEEWAY: f32 = 1.6;
/// The side of the judge's patch, over the longer side of most objects.
const CONTEXT: f32 = 1.3;
/// Objects may be mirrored if that makes them at most this much less like the others.
const MIRROR_LOSS: f32 = 1.2;
/// The objects that are compared for that, and the side at which they are.
const COMPARED: usize = 400;
const THUMB: usize = 16;

/// What was picked, or given.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Geometry {
    pub window: (u8, u8),
    pub mirror: bool,
    /// As the judge stores them.
    #[serde(skip)]
    pub span: u16,
    #[serde(skip)]
    pub widths: [u16; 2],
}

fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let at = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}

impl Geometry {
    /// For `material`, which has objects.
    pub fn pick(material: &Material, options: &Options) -> Self {
        let (objects, origins) = (material.objects.iter(), material.origins.iter());
        let window = options.window.unwrap_or_else(|| {
            let aspects = objects
                .clone()
                .map(|object| object.area.width / object.area.height);
            let aspect = quantile(aspects, 0.5).clamp(0.2, 5.0);
            let pixels = quantile(origins.clone().map(|origin| origin.pixels), TOO_SMALL);
            let pixels = pixels.clamp(WINDOW_PIXELS.0, WINDOW_PIXELS.1);
            let side = |square: f32| square.sqrt().round().max(*WINDOW_SIDE.start() as f32) as u8;
            (side(pixels * aspect), side(pixels / aspect))
        });
        let aspect = f32::from(window.0) / f32::from(window.1);
        let longer = |object: &Object<Stored>| {
            object.area.width.max(object.area.height) / object.window_width(aspect)
        };
        let span = 256.0 * CONTEXT * quantile(objects.map(longer), 0.8);
        let shares = Vec::from_iter(origins.filter_map(|origin| {
            Some(
                (origin.pixels * aspect).sqrt() / origin.photo_side? as f32 * f32::from(WHOLE_SIDE),
            )
        }));
        // Crops say nothing of the sizes in a frame, and a window that is given is to be scanned.
        let known = 4 * shares.len() >= 3 * material.objects.len() && options.window.is_none();
        let width = |(share, leeway): (f32, f32)| match known {
            true => {
                (quantile(shares.iter().copied(), share) * leeway).min(WHOLE_SIDE.into()) as u16
            }
            false => 0,
        };
        Self {
            window,
            mirror: options.mirror.unwrap_or_else(|| is_symmetric(material)),
            span: span.min(8192.0) as u16,
            widths: [(0.0, 1.0 / LEEWAY), (1.0, LEEWAY)].map(width),
        }
    }
}

/// The object's box at a small size, with a mean of zero and a length of one.
fn thumbnail(Object { picture, area, .. }: &Object) -> Vec<f32> {
    let pixel = |at: usize| {
        let part =
            |index: usize, sub: usize| (index as f32 + 0.25 + 0.5 * sub as f32) / THUMB as f32;
        let corner = |sub: usize| {
            let x = area.x + area.width * part(at % THUMB, sub % 2);
            sample(
                picture,
                x - 0.5,
                area.y + area.height * part(at / THUMB, sub / 2) - 0.5,
            )
        };
        (0..4).map(corner).sum::<f32>()
    };
    let pixels = Vec::from_iter((0..THUMB * THUMB).map(pixel));
    let mean = pixels.iter().sum::<f32>() / pixels.len() as f32;
    let length = pixels
        .iter()
        .map(|pixel| (pixel - mean) * (pixel - mean))
        .sum::<f32>()
        .sqrt()
        + 1e-6;
    pixels.iter().map(|pixel| (pixel - mean) / length).collect()
}

/// Whether objects in a mirror are about as like those of other groups as they are themselves.
fn is_symmetric(material: &Material) -> bool {
    let all = material.objects.iter().zip(&material.origins);
    let some = all.step_by(material.objects.len().div_ceil(COMPARED));
    let thumbnails =
        Vec::from_iter(some.map(|(object, origin)| (thumbnail(&object.load()), origin.group)));
    let distances = |(own, group): &(Vec<f32>, u32)| {
        let mirrored = Vec::from_iter(own.chunks(THUMB).flat_map(|row| row.iter().rev().copied()));
        [own, &mirrored].map(|own| {
            let others = thumbnails.iter().filter(|other| other.1 != *group);
            let alike = others.map(|(other, _)| own.iter().zip(other).map(|(a, b)| a * b).sum());
            1.0 - alike.fold(-1.0, f32::max)
        })
    };
    let distances: Vec<_> = thumbnails.par_iter().map(distances).collect();
    let sum = |side: usize| distances.iter().map(|pair| pair[side]).sum::<f32>();
    sum(1) <= MIRROR_LOSS * sum(0) + 0.01 * distances.len() as f32
}
