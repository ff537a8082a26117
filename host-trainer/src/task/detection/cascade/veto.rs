//! A new stage that remembers the windows which gave false boxes at a site, and stops those much like them.

use super::draft::Draft;
use super::render::Canvas;
use super::watched::scan;
use super::windows::Windows;
use crate::base::error::{ModelFault, Result};
use crate::data::pictures::{Picture, boxes::Area};
use crate::learn::layer::{Layer, Unit};
use crate::learn::random::Random;
use crate::model::sections::Sections;
use crate::model::{ScanOptions, Trained};
use crate::task::detection::site::{MARGIN, Site, VIEWS, remembered, weight};
use tinyvote_format::layout::cascade::{Cascade, Source};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::limits::STAGES;

/// The correlation with a remembered window from which another is stopped.
const ALIKE: f32 = 0.85;
/// A hit belongs to a box from this IoU. It is low, since non-maximum suppression merges hits of several sizes.
const PART_OF_BOX_IOU: f32 = 0.15;

/// `trained` with such a stage in each cascade that has room for one, and the windows that they remember.
pub(in super::super) fn vetoed(trained: &Trained, site: &Site<'_>) -> Result<(Trained, usize)> {
    let model = trained.model();
    let upright = model.cascade().ok_or(ModelFault::Classifier)?;
    let (mut draft, mut count) = with_stage(trained, &upright, 0, site)?;
    if let Some((degrees, cascade)) = model.tilted() {
        let (tilted, more) = with_stage(trained, &cascade, degrees, site)?;
        (draft, count) = (draft.with_tilted(degrees, &tilted), count + more);
    }
    Ok((draft.finish()?, count))
}

/// As that, for the `cascade` of `trained` for this `tilt`.
fn with_stage(
    trained: &Trained,
    cascade: &Cascade<'_>,
    tilt: u8,
    site: &Site<'_>,
) -> Result<(Draft, usize)> {
    let mut draft = Draft::of(cascade, Sections::of(trained)?);
    if draft.stages.len() == STAGES
        || draft
            .stages
            .iter()
            .any(|stage| stage.source == Source::Scores)
    {
        return Ok((draft, 0));
    }
    let (model, threshold) = (trained.model(), trained.threshold()?);
    let collect = |picture: &Picture, most: usize| {
        let (mut options, picture) = (ScanOptions::default().for_picture(picture)?, picture.grey());
        (options.threshold, options.tilt) = (Some(threshold.saturating_sub(MARGIN)), tilt);
        let (random, mut kept) = (&mut Random::new(0, "site", 0), Vec::new());
        for index in 0..=VIEWS {
            let view = match index {
                0 => picture.clone(),
                _ => Canvas::nudged(&picture, random),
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
                let mut boxes = found.boxes.iter();
                if let Some(found) = boxes.find(|it| place.iou(&it.rect.into()) > PART_OF_BOX_IOU) {
                    let mut window = vec![0.0; hits.inputs(Source::Window)];
                    hits.normalised(hit, Source::Window, &mut window);
                    kept.push((window, weight(found, threshold)));
                }
            }
        }
        random.shuffle(&mut kept);
        kept.truncate(most);
        Ok(kept)
    };
    let (windows, weights): (Vec<_>, _) = site.views(collect)?.into_iter().unzip();
    let all = Vec::from_iter(windows.iter().map(|window| neuron(window)));
    let fires = |at: usize, on: usize| dot(&all[at].weights, &windows[on]) + all[at].bias > 0.3;
    let chosen = remembered(weights, windows.first().map_or(1, Vec::len), fires);
    if !chosen.is_empty() {
        let output = Unit {
            weights: vec![-1.0; chosen.len()],
            bias: 0.1,
        };
        let layer = |(activation, units)| Layer { activation, units };
        let layers = [
            (
                Activation::Relu,
                chosen.iter().map(|&at| all[at].clone()).collect(),
            ),
            (Activation::Output, vec![output]),
        ];
        draft.push_network(Source::Window, layers.map(layer).into());
        // The last stage's margin is a hit's weight, so that stage stays last.
        let last = draft.stages.len() - 1;
        draft.stages.swap(last - 1, last);
    }
    Ok((draft, chosen.len()))
}

/// A neuron that fires on what is like this normalised `window`.
fn neuron(window: &[f32]) -> Unit {
    /// It rises by this much for a whole correlation.
    const STEEPNESS: f32 = 30.0;
    let scale = STEEPNESS / (window.len() as f32 * dot(window, window)).sqrt().max(1.0);
    Unit {
        weights: window.iter().map(|pixel| pixel * scale).collect(),
        bias: -STEEPNESS * ALIKE,
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
