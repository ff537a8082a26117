//! Whole photos, as backgrounds to learn from and as a test of the threshold.

use super::watched::scan;
use crate::base::error::Result;
use crate::data::pictures::boxes::Area;
use crate::model::{ScanOptions, Trained};
use crate::task::detection::curve::leaving;
use crate::task::detection::spool::{Spool, Stored};
use image::{GrayImage, imageops};
use rayon::prelude::*;
use tinyvote_firmware::Score;

/// A photo is shrunk until no side is longer.
const LONGEST_SIDE: u32 = 800;
/// The most held-out photos that are scanned, and the sizes at which each is.
const MOST_TRIED: usize = 400;
const SIZES: [f32; 3] = [1.0, 0.91, 0.83];
/// The default threshold gives one false box in this many photos.
const PHOTOS_A_FALSE_BOX: usize = 50;

/// A photo with all of its objects, if it has any.
#[derive(Clone, Debug)]
pub(crate) struct Photo {
    /// The picture with its objects painted out.
    pub background: Stored,
    /// Each object, and the pixels that were painted over.
    objects: Vec<(Area, Stored)>,
}

/// `picture` at `scale` times its size.
pub(crate) fn resized(picture: &GrayImage, scale: f32) -> GrayImage {
    let side = |side: u32| ((side as f32 * scale).round() as u32).max(1);
    imageops::resize(
        picture,
        side(picture.width()),
        side(picture.height()),
        imageops::Triangle,
    )
}

/// `picture` and its `objects` at `scale` times their size, if that is less.
fn shrunk(picture: GrayImage, objects: Vec<Area>, scale: f32) -> (GrayImage, Vec<Area>) {
    if scale >= 1.0 {
        return (picture, objects);
    }
    let scaled = |area: Area| area.stretched(scale, scale);
    (
        resized(&picture, scale),
        objects.into_iter().map(scaled).collect(),
    )
}

/// The left, right, top and bottom of the pixels around `area` in `picture`.
fn border(area: &Area, picture: &GrayImage) -> [u32; 4] {
    let edge = |at: f32, side: u32| (at.max(0.0) as u32).min(side - 1);
    let (width, height) = picture.dimensions();
    [
        edge(area.x - 1.0, width),
        edge(area.x + area.width + 1.0, width),
        edge(area.y - 1.0, height),
        edge(area.y + area.height + 1.0, height),
    ]
}

/// Fills `area` with a blend of the pixels around it.
fn paint_out(picture: &mut GrayImage, area: &Area) {
    let [left, right, top, bottom] = border(area, picture);
    for y in top + 1..bottom {
        for x in left + 1..right {
            let around = [(left, y), (right, y), (x, top), (x, bottom)];
            let (mut sum, mut weights) = (0.0, 0.0);
            for (from_x, from_y) in around {
                let weight = 1.0 / (from_x.abs_diff(x) + from_y.abs_diff(y)) as f32;
                sum += weight * f32::from(picture[(from_x, from_y)].0[0]);
                weights += weight;
            }
            picture[(x, y)].0[0] = (sum / weights) as u8;
        }
    }
}

impl Photo {
    pub fn new(picture: GrayImage, objects: Vec<Area>, spool: &Spool) -> Result<Self> {
        let scale = LONGEST_SIDE as f32 / picture.width().max(picture.height()) as f32;
        let (mut picture, areas) = shrunk(picture, objects, scale);
        let with_pixels = |area: &Area| {
            let [left, right, top, bottom] = border(area, &picture);
            let patch = imageops::crop_imm(&picture, left, top, right - left, bottom - top);
            Ok((*area, spool.store(&patch.to_image())?))
        };
        let objects = areas.iter().map(with_pixels).collect::<Result<_>>()?;
        areas.iter().for_each(|area| paint_out(&mut picture, area));
        Ok(Self {
            background: spool.store(&picture)?,
            objects,
        })
    }

    /// The picture with its objects.
    pub fn picture(&self) -> GrayImage {
        let mut picture = self.background.load();
        for (area, patch) in &self.objects {
            let [left, _, top, _] = border(area, &picture);
            imageops::replace(&mut picture, &patch.load(), left.into(), top.into());
        }
        picture
    }
}

/// The scores of a detector's false boxes in some photos, best first.
pub(crate) struct FalseBoxes {
    scores: Vec<Score>,
    pub photos: usize,
}

impl FalseBoxes {
    /// Scans `photos` as `detect` would, and a little smaller too.
    pub fn find(trained: &Trained, photos: &[Photo]) -> Result<Self> {
        let photos = Vec::from_iter(
            photos
                .iter()
                .step_by(photos.len().div_ceil(MOST_TRIED).max(1)),
        );
        let (model, mut all) = (trained.model(), ScanOptions::default());
        all.threshold = Some(Score::MIN);
        let view = |index: usize| {
            let photo = photos[index / SIZES.len()];
            let objects = photo.objects.iter().map(|object| object.0).collect();
            let (picture, objects) = shrunk(photo.picture(), objects, SIZES[index % SIZES.len()]);
            let options = all.for_size(picture.dimensions())?;
            let mut boxes = scan(&model, &picture, &options, &mut |_| {})?.boxes;
            boxes.retain(|found| !objects.iter().any(|area| area.is_found_by(found.rect)));
            Ok(Vec::from_iter(boxes.iter().map(|found| found.score)))
        };
        let views = (0..photos.len() * SIZES.len()).into_par_iter().map(view);
        let mut scores = views.collect::<Result<Vec<_>>>()?.concat();
        scores.sort_unstable_by(|a, b| b.cmp(a));
        Ok(Self {
            scores,
            photos: photos.len(),
        })
    }

    /// The least threshold that gives this `rate` of false boxes a photo, or else the usual one.
    pub fn threshold(&self, rate: Option<f64>) -> Score {
        let views = self.photos * SIZES.len();
        let allowed = rate.map_or(views / PHOTOS_A_FALSE_BOX, |rate| {
            (rate * views as f64) as usize
        });
        leaving(&self.scores, allowed).unwrap_or(Score::MIN)
    }

    /// The false boxes to expect in a new photo. A threshold that was fitted to these photos
    /// flatters them, and so few cannot vouch for a low rate, so two more are counted.
    pub fn rate(&self, threshold: Score) -> f64 {
        let seen = self.scores.partition_point(|&score| score >= threshold);
        (seen as f64 / SIZES.len() as f64 + 2.0) / self.photos as f64
    }
}
