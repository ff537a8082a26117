//! The window and the mirroring that suit some objects.

use super::material::Material;
use crate::data::pictures::picture::frame;
use crate::task::detection::likeness::{COMPARED, Turning, is_symmetric, quantile, thumbnail};
use crate::task::detection::options::Options;
use tinyvote_format::limits::WINDOW_SIDE;

/// The pixels of a window that is picked: fewer show too little, and more cost too much.
const WINDOW_PIXELS: (f32, f32) = (100.0, 300.0);
/// The share of the objects that may be smaller than it.
const TOO_SMALL: f32 = 0.04;

/// What was picked, or given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub window: (u8, u8),
    pub mirror: bool,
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
        let mirror = options.mirror.unwrap_or_else(|| {
            let some = objects
                .zip(origins)
                .step_by(material.objects.len().div_ceil(COMPARED));
            let thumbnails = some.map(|(object, origin)| {
                (
                    thumbnail(&frame(&object.picture.load()), &object.area),
                    origin.group,
                )
            });
            is_symmetric(&Vec::from_iter(thumbnails), Turning::Mirror)
        });
        Self { window, mirror }
    }
}
