//! Validation scenes, made of held-out objects and backgrounds, and the thresholds set on them.

use super::draft::Draft;
use super::views::Views;
use super::watched::scan;
use crate::base::error::Result;
use crate::data::pictures::boxes::Area;
use crate::learn::random::Random;
use crate::task::detection::curve::{Outcomes, leaving};
use image::GrayImage;
use rayon::prelude::*;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::Options;
use tinyvote_format::layout::vote::UNIT_GAIN;

/// The default threshold gives one false box in this many scenes without an object. A fixed
/// camera sees its false box in every frame, which no presence rule can vote away.
const SCENES_A_FALSE_BOX: usize = 300;
/// The scenes without an object whose every window is counted.
const COUNTED_SCENES: usize = 150;

/// A window is on an object from this IoU, a little under the usual half, since windows come in few sizes.
const ON_OBJECT_IOU: f32 = 0.45;
/// The frame that costs and false boxes are stated for.
const FRAME_PIXELS: f64 = 160.0 * 120.0;

/// Scenes with one object each, and scenes with none.
pub(crate) struct Scenes {
    with: Vec<(GrayImage, Area)>,
    without: Vec<GrayImage>,
}

/// What a cascade did with the scenes.
pub(crate) struct Trial {
    pub outcomes: Outcomes,
    /// For each object, the scores of every window on it that the gate let through.
    pub on_objects: Vec<Vec<Vec<i32>>>,
    /// The same for some scenes without an object, all together.
    pub elsewhere: Vec<Vec<i32>>,
    /// The area of those, in frames of 160x120.
    pub frames: f64,
    /// All the scenes without an object.
    pub empty: usize,
    /// The scores of their boxes, best first.
    false_boxes: Vec<Score>,
}

impl Scenes {
    /// `count` scenes with an object, from the window's size to thrice that, and a third as many without.
    pub fn new(views: &Views<'_>, count: usize) -> Self {
        let with = |index: usize| {
            let random = &mut Random::new(views.seed, "scene", index);
            let zoom = libm::exp2f(random.between(-0.1, 1.5));
            let [width, height] =
                [views.settings.width, views.settings.height].map(|side| f32::from(side) * zoom);
            let size = ((1.8 * width) as usize, (1.8 * height) as usize);
            let centre = (
                width * random.between(0.8, 1.0),
                height * random.between(0.8, 1.0),
            );
            let area = Area::around(centre, width, height);
            let object = &views.part.objects[index % views.part.objects.len()].load();
            let mut canvas = views.object(size, object, area, random);
            canvas.surround(area, &views.background(size, random));
            canvas.shade(area, random);
            (canvas.portrait(area, random), area)
        };
        let without = |index: usize| {
            let random = &mut Random::new(views.seed, "empty scene", index);
            views
                .background(views.background_size(), random)
                .photograph(random)
        };
        Self {
            with: (0..count).into_par_iter().map(with).collect(),
            without: (0..count.div_ceil(3))
                .into_par_iter()
                .map(without)
                .collect(),
        }
    }

    /// Scans them all, keeping every box.
    pub fn try_out(&self, draft: &Draft) -> Result<Trial> {
        let file = draft.finish()?;
        let (model, mut options) = (file.model(), Options::default());
        (options.threshold, options.max_boxes) = (Some(Score::MIN), 24);
        let run = |picture: &GrayImage, wanted: &dyn Fn(Area) -> bool| {
            let mut windows = Vec::new();
            let found = scan(&model, picture, &options, &mut |visit| {
                if wanted(visit.rect.into()) {
                    windows.push(visit.scores.to_vec());
                }
            })?;
            Ok((found.boxes, windows))
        };
        let with = self
            .with
            .par_iter()
            .map(|(picture, area)| run(picture, &|window| area.iou(&window) > ON_OBJECT_IOU));
        let without = self
            .without
            .par_iter()
            .enumerate()
            .map(|(index, picture)| run(picture, &|_| index < COUNTED_SCENES));
        let frames = |scenes: usize| {
            (self.without.iter().take(scenes))
                .map(|scene| scene.len() as f64 / FRAME_PIXELS)
                .sum()
        };
        let mut trial = Trial {
            outcomes: Outcomes::default(),
            on_objects: Vec::new(),
            elsewhere: Vec::new(),
            frames: frames(COUNTED_SCENES),
            empty: self.without.len(),
            false_boxes: Vec::new(),
        };
        for ((boxes, windows), (_, area)) in with
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .zip(&self.with)
        {
            trial.outcomes.add(&[*area], &boxes);
            trial.on_objects.push(windows);
        }
        for (boxes, windows) in without.collect::<Result<Vec<_>>>()? {
            trial.outcomes.add(&[], &boxes);
            trial
                .false_boxes
                .extend(boxes.iter().map(|found| found.score));
            trial.elsewhere.extend(windows);
        }
        trial.false_boxes.sort_unstable_by(|a, b| b.cmp(a));
        Ok(trial)
    }

    /// Turns the scores of `draft` into the log-odds of being right.
    pub fn calibrate(&self, draft: &mut Draft) -> Result<Trial> {
        (draft.settings.box_gain, draft.settings.box_offset) = (UNIT_GAIN, 0);
        (draft.settings.box_gain, draft.settings.box_offset) =
            self.try_out(draft)?.outcomes.calibration();
        self.try_out(draft)
    }
}

impl Trial {
    pub fn default_threshold(&self) -> Score {
        leaving(&self.false_boxes, self.empty.div_ceil(SCENES_A_FALSE_BOX)).unwrap_or(Score::ZERO)
    }
}
