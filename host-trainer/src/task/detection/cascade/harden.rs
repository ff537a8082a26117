//! Teaches a finished detector the look-alikes of one site, without its training data.
//!
//! A new stage remembers the windows that gave false boxes there, and stops those much like them.

use super::draft::Draft;
use super::material::each_picture;
use super::render::Canvas;
use super::site::Shot;
use super::watched::scan;
use super::windows::Windows;
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use crate::data::Note;
use crate::data::pictures::boxes::Area;
use crate::learn::layer::{Layer, Unit};
use crate::learn::random::Random;
use crate::model::sections::Sections;
use crate::model::{ScanOptions, Trained};
use image::GrayImage;
use rayon::prelude::*;
use serde::Serialize;
use std::path::PathBuf;
use tinyvote_firmware::Score;
use tinyvote_format::layout::cascade::{Cascade, Source};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::limits::STAGES;

/// A box that is this far under the threshold is a look-alike too.
const MARGIN: Score = Score::lit("1.5");
/// A picture with one is also scanned this many times, as if the camera or the light had moved.
const VIEWS: usize = 8;
/// The correlation with a remembered window from which another is stopped.
const ALIKE: f32 = 0.85;
/// The bytes of all remembered windows, and the most windows that they are chosen from.
const BYTES: usize = 16_000;
const MOST_WINDOWS: usize = 3000;
/// How far the threshold may rise against the false boxes that are left. A real object in the
/// pictures would otherwise raise it out of reach.
const MOST_RISE: Score = Score::lit("1.5");

/// A hit belongs to a box from this IoU. It is low, since non-maximum suppression merges hits of several sizes.
const PART_OF_BOX_IOU: f32 = 0.15;
/// A box that passes counts for this many that nearly do.
const PASSING_WEIGHT: u32 = 10;

/// A hardened detector, and what it gives in the site's pictures.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Hardened {
    /// The detector.
    #[serde(skip)]
    pub model: Trained,
    /// What the user should know about the reading of the pictures.
    #[serde(skip)]
    pub notes: Vec<Note>,
    /// The site's pictures.
    pub pictures: usize,
    /// The boxes that the detector gave in them.
    pub false_boxes_before: usize,
    /// Those that it gives now.
    pub false_boxes: usize,
    /// The windows that it remembers.
    pub look_alikes: usize,
    /// Its threshold.
    pub threshold: f64,
}

/// Hardens `trained` against the folders and Y4M videos `backgrounds`, none of which may show its object.
pub fn harden(
    trained: &Trained,
    backgrounds: &[PathBuf],
    progress: &dyn Progress,
) -> Result<Hardened> {
    let (model, threshold, mut notes) = (trained.model(), trained.threshold()?, Vec::new());
    let shots = Shot::all(backgrounds, &mut notes)?;
    let site = Site {
        shots: &Vec::from_iter(&shots),
        progress,
    };
    let before = site.scores(trained, threshold.saturating_sub(MARGIN), &mut notes)?;
    let false_boxes_before = (before.iter().flatten())
        .filter(|&&score| score >= threshold)
        .count();
    // Near misses alone are not worth the bytes.
    let suspect = (shots.iter().zip(&before))
        .filter(|(_, scores)| false_boxes_before > 0 && !scores.is_empty());
    let suspect = Site {
        shots: &Vec::from_iter(suspect.map(|(shot, _)| shot)),
        progress,
    };
    let upright = model.cascade().ok_or(ModelFault::Classifier)?;
    let (mut draft, mut look_alikes) = suspect.vetoed(trained, &upright, 0)?;
    if let Some((degrees, cascade)) = model.tilted() {
        let (tilted, more) = suspect.vetoed(trained, &cascade, degrees)?;
        (draft, look_alikes) = (draft.with_tilted(degrees, &tilted), look_alikes + more);
    }
    let left = site
        .scores(&draft.finish()?, threshold, &mut Vec::new())?
        .concat();
    let in_reach = left
        .iter()
        .filter(|&&score| score < threshold.saturating_add(MOST_RISE));
    let raised = in_reach
        .max()
        .map_or(threshold, |&score| score + Score::DELTA);
    draft.settings.threshold = raised.to_bits();
    Ok(Hardened {
        model: draft.finish()?,
        notes,
        pictures: shots.len(),
        false_boxes_before,
        false_boxes: left.iter().filter(|&&score| score >= raised).count(),
        look_alikes,
        threshold: raised.to_num(),
    })
}

struct Site<'a> {
    shots: &'a [&'a Shot],
    progress: &'a dyn Progress,
}

impl Site<'_> {
    /// For each picture, the scores of its boxes from `least` up.
    fn scores(
        &self,
        trained: &Trained,
        least: Score,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Vec<Score>>> {
        self.progress.begin("scanning the site", self.shots.len());
        let model = trained.model();
        each_picture(
            self.shots,
            |shot| shot.read(),
            notes,
            |_, picture| {
                let mut options = ScanOptions::default().for_size(picture.dimensions())?;
                options.threshold = Some(least);
                self.progress.step();
                let found = scan(&model, &picture, &options, &mut |_| {})?;
                Ok(found.boxes.iter().map(|found| found.score).collect())
            },
        )
    }

    /// The `cascade` of `trained` for this `tilt`, with a stage that stops the look-alikes if it
    /// has room for one. Also returns their number.
    fn vetoed(&self, trained: &Trained, cascade: &Cascade<'_>, tilt: u8) -> Result<(Draft, usize)> {
        let mut draft = Draft::of(cascade, Sections::of(trained)?);
        if draft.stages.len() == STAGES
            || draft
                .stages
                .iter()
                .any(|stage| stage.source == Source::Scores)
        {
            return Ok((draft, 0));
        }
        self.progress
            .begin("collecting look-alikes", self.shots.len());
        let (model, least) = (trained.model(), trained.threshold()?.saturating_sub(MARGIN));
        let collect = |_: &&Shot, picture: GrayImage| {
            let mut options = ScanOptions::default().for_size(picture.dimensions())?;
            (options.threshold, options.tilt) = (Some(least), tilt);
            let (random, mut kept) = (&mut Random::new(0, "site", 0), Vec::new());
            for index in 0..=VIEWS {
                let view = if index == 0 {
                    picture.clone()
                } else {
                    Canvas::nudged(&picture, random)
                };
                let (mut hits, mut places) = (Windows::new(cascade.settings), Vec::new());
                let found = scan(&model, &view, &options, &mut |visit| {
                    visit
                        .pixels
                        .into_iter()
                        .for_each(|pixels| hits.push(pixels));
                    places.extend(visit.pixels.map(|_| Area::from(visit.rect)));
                })?;
                for (hit, place) in places.iter().enumerate() {
                    if let Some(found) = found
                        .boxes
                        .iter()
                        .find(|found| place.iou(&found.rect.into()) > PART_OF_BOX_IOU)
                    {
                        let mut window = vec![0.0; hits.inputs(Source::Window)];
                        hits.normalised(hit, Source::Window, &mut window);
                        kept.push((
                            window,
                            if found.score >= least + MARGIN {
                                PASSING_WEIGHT
                            } else {
                                1
                            },
                        ));
                    }
                }
            }
            self.progress.step();
            random.shuffle(&mut kept);
            kept.truncate(4 * MOST_WINDOWS / self.shots.len() + 1);
            Ok(kept)
        };
        let windows =
            each_picture(self.shots, |shot| shot.read(), &mut Vec::new(), collect)?.concat();
        let windows = Vec::from_iter(
            windows
                .iter()
                .step_by(windows.len().div_ceil(MOST_WINDOWS).max(1)),
        );
        let units = remember(&windows);
        let count = units.len();
        if count > 0 {
            let output = Unit {
                weights: vec![-1.0; count],
                bias: 0.1,
            };
            let layer = |(activation, units)| Layer { activation, units };
            let layers = [
                (Activation::Relu, units),
                (Activation::Output, vec![output]),
            ];
            draft.push_network(Source::Window, layers.map(layer).into());
            // The last stage's margin is a hit's weight, so that stage stays last.
            let last = draft.stages.len() - 1;
            draft.stages.swap(last - 1, last);
        }
        Ok((draft, count))
    }
}

/// Neurons that fire on the normalised `windows`: each time the one that covers most weight of those left.
fn remember(windows: &[&(Vec<f32>, u32)]) -> Vec<Unit> {
    /// A neuron rises by this much for a whole correlation.
    const STEEPNESS: f32 = 30.0;
    let Some(pixels) = windows.first().map(|window| window.0.len()) else {
        return Vec::new();
    };
    let neuron = |window: &[f32]| {
        let scale = STEEPNESS / (pixels as f32 * dot(window, window)).sqrt().max(1.0);
        Unit {
            weights: window.iter().map(|pixel| pixel * scale).collect(),
            bias: -STEEPNESS * ALIKE,
        }
    };
    let covered = |window: &&(Vec<f32>, u32)| {
        let Unit { weights, bias } = neuron(&window.0);
        Vec::from_iter(
            (0..windows.len()).filter(|&other| dot(&weights, &windows[other].0) + bias > 0.3),
        )
    };
    let covers: Vec<_> = windows.par_iter().map(covered).collect();
    let (mut left, mut units) = (
        Vec::from_iter(windows.iter().map(|window| window.1)),
        Vec::new(),
    );
    while (units.len() + 1) * pixels <= BYTES {
        let worth = |at: &usize| covers[*at].iter().map(|&other| left[other]).sum::<u32>();
        let Some(best) = (0..windows.len())
            .max_by_key(worth)
            .filter(|best| worth(best) > 1)
        else {
            break;
        };
        covers[best].iter().for_each(|&other| left[other] = 0);
        units.push(neuron(&windows[best].0));
    }
    units
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
