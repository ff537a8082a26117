//! Trains the judge, on views of the objects and on the boxes that the detector gives without them.

use super::draft::Draft;
use super::geometry::Geometry;
use super::material::Object;
use super::render::{Canvas, Stance, chance, peaked};
use super::spool::{Spool, Stored};
use super::views::Views;
use super::watched::scan;
use super::windows::DEVIATION;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::pictures::boxes::Area;
use crate::data::pictures::picture::frame;
use crate::learn::layer::Layer;
use crate::learn::nn::Stage;
use crate::learn::nn::locator::{BATCH, Locator, Truth};
use crate::learn::random::Random;
use crate::model::quantize::network::{InputScale, Quantized};
use image::GrayImage;
use rayon::prelude::*;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::{Options, Rect};
use tinyvote_firmware::trainer::{Pose, Scene};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::judge::{Judge, PATCH};
use tinyvote_format::layout::vote::UNIT_GAIN;
use tinyvote_format::write;

const STAGES: [Stage; 4] = [
    Stage::new(16, true),
    Stage::new(24, true),
    Stage::new(32, false),
    Stage::new(32, false),
];
/// About the Cortex-M4 instructions that a box takes which is no object.
pub(crate) const COST: f64 = 1.25e6;
/// The shares of the training after which the judge's own near misses are collected.
const ROUNDS: [f32; 4] = [0.15, 0.4, 0.65, 1.0];
const NEAR_MISS: Score = Score::lit("-3");
/// Of each eight patches, this many show an object.
const OBJECTS: usize = 3;
/// The patches to learn from: some at an effort of one, and more for each window on an object.
const PATCHES: (f32, usize) = (700_000.0, 2);
/// The views to search in each round, for each of those windows.
const VIEWS: f32 = 0.015;

/// A trained judge.
#[derive(Clone)]
pub(crate) struct TrainedJudge {
    /// All of it but its layers.
    pub settings: Judge<'static>,
    layers: Vec<u8>,
}

impl TrainedJudge {
    fn new(layers: &[Layer], span: u16) -> Self {
        let mut quantized = Quantized::default();
        let input = InputScale {
            step: 1.0 / f64::from(DEVIATION),
            zeros: &[0.0],
        };
        quantized.add_network(layers, input);
        Self {
            settings: Judge {
                span,
                gain: UNIT_GAIN,
                pools: STAGES
                    .iter()
                    .rfold(0, |bits, stage| bits << 1 | u8::from(stage.pools)),
                ..Judge::default()
            },
            layers: write::layers(&quantized.layers),
        }
    }

    /// `draft` with this judge, and the `names` of its classes.
    pub fn after(&self, draft: &Draft, names: &[u8]) -> Draft {
        let section = write::record(&Judge {
            layers: &self.layers,
            ..self.settings
        });
        let sections = draft.sections.clone().with(tag::NAMES, names.into());
        Draft {
            sections: sections.with(tag::JUDGE, section),
            ..draft.clone()
        }
    }
}

/// What a judge learns from.
pub(crate) struct JudgeTraining<'a> {
    views: Views<'a>,
    span: u16,
    /// The indices of the objects, with those of rare classes repeated.
    objects: Vec<usize>,
    kinds: usize,
    /// The cascade's false boxes, and the hard negatives: those that the judge took for objects.
    proposed: Vec<Object<Stored>>,
    hard_negatives: Vec<Object<Stored>>,
    spool: Spool,
}

impl<'a> JudgeTraining<'a> {
    pub fn new(views: Views<'a>, geometry: Geometry, kinds: usize) -> Self {
        let (all, mut counts) = (&views.part.objects, vec![0usize; kinds]);
        all.iter().for_each(|object| counts[object.kind] += 1);
        let most = counts.iter().copied().max().unwrap_or(1);
        let repeats = |index: usize| vec![index; (4 * most / counts[all[index].kind]).isqrt()];
        Self {
            views,
            span: geometry.span,
            objects: (0..all.len()).flat_map(repeats).collect(),
            kinds,
            proposed: Vec::new(),
            hard_negatives: Vec::new(),
            spool: Spool::default(),
        }
    }

    /// Trains a judge for the boxes of `cascades`, as long as suits so many `windows` on objects.
    pub fn train(
        mut self,
        cascades: &[Draft],
        names: &[u8],
        windows: usize,
        effort: f32,
        progress: &dyn Progress,
    ) -> Result<TrainedJudge> {
        let batches = (((PATCHES.0 * effort) as usize + PATCHES.1 * windows) / BATCH).max(100);
        let views = (windows as f32 * VIEWS) as usize / cascades.len() + 50;
        for cascade in cascades {
            self.proposed
                .extend(self.false_boxes(cascade, 2 * views, Score::MIN, progress)?);
        }
        let mut locator = Locator::new(&STAGES, self.kinds, batches, self.views.seed);
        let (mut done, mut rounds) = (0, ROUNDS.iter());
        loop {
            let end = rounds
                .next()
                .map_or(batches, |share| (batches as f32 * share) as usize);
            let draw = |place, random: &mut Random, patches: &mut Vec<f32>| {
                self.draw(place, random, patches)
            };
            progress.begin("training the judge", end - done);
            locator.learn(end, &draw, progress);
            let judge = TrainedJudge::new(&locator.layers(&draw), self.span);
            if end == batches {
                return Ok(judge);
            }
            for cascade in cascades {
                let judged = judge.after(cascade, names);
                self.hard_negatives
                    .extend(self.false_boxes(&judged, views, NEAR_MISS, progress)?);
            }
            done = end;
        }
    }

    /// The boxes of `draft` from a score up, in so many views without the object.
    fn false_boxes(
        &self,
        draft: &Draft,
        views: usize,
        least: Score,
        progress: &dyn Progress,
    ) -> Result<Vec<Object<Stored>>> {
        let file = draft.finish()?;
        let (model, purpose) = (file.model(), format!("boxes {}", file.model().id()));
        progress.begin("finding false boxes", views);
        let view = |index: usize| {
            let (view, widest) =
                self.views
                    .without_object(&mut Random::new(self.views.seed, &purpose, index));
            let mut options = Options::default();
            (options.threshold, options.max_width, options.max_boxes) = (Some(least), widest, 6);
            let found = scan(&model, &view, &options, &mut |_| {})?
                .boxes
                .into_iter();
            // In a close-up, the judge may have grown a box until it is on the object.
            let wrong = found.filter(|found| found.rect.width <= widest.saturating_add(widest / 6));
            let reach = 0.7 * f32::from(self.span) / 256.0 * self.aspect().min(1.0);
            progress.step();
            let cut =
                wrong.map(|found| Object::cut(&view, found.rect.into(), reach).store(&self.spool));
            cut.collect::<Result<Vec<_>>>()
        };
        let found: Result<Vec<_>> = (0..views).into_par_iter().map(view).collect();
        Ok(found?.into_iter().flatten().collect())
    }

    fn aspect(&self) -> f32 {
        f32::from(self.views.settings.width) / f32::from(self.views.settings.height)
    }

    fn draw(&self, place: usize, random: &mut Random, patches: &mut Vec<f32>) -> Truth {
        if place % 8 < OBJECTS || place % 32 == 7 {
            return self.on_object(place % 8 < OBJECTS, random, patches);
        }
        // A few hard boxes would be learnt by heart.
        let hard = chance(random, (self.hard_negatives.len() as f32 / 2000.0).min(0.5));
        let all = if hard {
            &self.hard_negatives
        } else {
            &self.proposed
        };
        // On plain backgrounds the cascade may make no mistake, which leaves the near misses.
        if all.is_empty() {
            return self.on_object(false, random, patches);
        }
        let other = &all[random.below(all.len())].load();
        // Lit and pasted as the objects are, or the light and the paste would give those away.
        if chance(random, 0.5) {
            let [across, down, size] = [0.12, 0.12, 0.15].map(|reach| peaked(random, reach));
            let stance = Stance::random(self.views.mirror, 0, random);
            self.view(other, stance, [across, down, size], random, patches);
            return None;
        }
        let width = other.window_width(self.aspect()) * libm::expf(peaked(random, 0.15));
        let (x, y) = other.area.centre();
        let centre = [x, y].map(|at| at + width * peaked(random, 0.12));
        let roll = peaked(random, 0.3 + f32::from(self.views.tilt).to_radians());
        let start = patches.len();
        self.cut(&other.picture, centre, width, roll, patches);
        if self.views.mirror && chance(random, 0.5) {
            for row in patches[start..].chunks_mut(2 * PATCH) {
                row.reverse();
                row.chunks_mut(4).for_each(|block| block.rotate_left(2));
            }
        }
        None
    }

    /// A patch that is `near` enough an object to be led to it, or else too far off to count.
    fn on_object(&self, near: bool, random: &mut Random, patches: &mut Vec<f32>) -> Truth {
        let object =
            &self.views.part.objects[self.objects[random.below(self.objects.len())]].load();
        let (first, aspect) = (chance(random, 0.5), self.aspect());
        let (shift, growth) = if first { (0.4, 0.55) } else { (0.12, 0.15) };
        let [mut across, mut down] = [1.0, 1.0 / aspect].map(|side| side * peaked(random, shift));
        let mut size = peaked(random, growth);
        match (near, random.below(4)) {
            (true, _) => {}
            (_, 0) => across = random.between(0.7, 1.0).copysign(across),
            (_, 1) => down = random.between(0.7, 1.0).copysign(down) / aspect,
            (_, _) => size = random.between(0.85, 1.2).copysign(size),
        }
        let tilt = if first && chance(random, 0.6) {
            self.views.tilt
        } else {
            0
        };
        let stance = Stance::random(self.views.mirror, tilt, random);
        let shape = self.view(object, stance, [across, down, size], random, patches);
        near.then(|| {
            (
                object.kind,
                [across, down, size, libm::logf(shape), stance.roll],
            )
        })
    }

    /// Appends a patch from which these corrections lead to `object`, and returns its shape.
    fn view(
        &self,
        object: &Object,
        stance: Stance,
        [across, down, size]: [f32; 3],
        random: &mut Random,
        patches: &mut Vec<f32>,
    ) -> f32 {
        let aspect = self.aspect();
        // Most boxes are about as small as the window.
        let zoom = random.between(0.0, 1.0);
        let width = f32::from(self.views.settings.width) * libm::exp2f(1.7 * zoom * zoom - 0.2);
        let side = (width * f32::from(self.span) / 256.0) as usize + 3;
        let centre = [(); 2].map(|()| side as f32 / 2.0 + random.between(-0.5, 0.5));
        let own = width * libm::expf(size);
        let area = Area::around(
            (centre[0] + across * width, centre[1] + down * width),
            own,
            own / aspect,
        );
        let mut canvas = Canvas::of_object((side, side), object, area, stance, random);
        let shape = (object.area.width / object.area.height / aspect).sqrt() / stance.stretch;
        let bare = object.picture.len() as f32 <= 1.3 * object.area.width * object.area.height;
        if chance(random, if bare { 0.9 } else { 0.25 }) {
            let outline = Area::around(area.centre(), area.width * shape, area.height / shape);
            canvas.surround(outline, &self.views.background((side, side), random));
        }
        canvas.shade(area, random);
        self.cut(&canvas.portrait(area, random), centre, width, 0.0, patches);
        shape
    }

    /// Appends the patch that a device would cut from `picture`.
    fn cut(
        &self,
        picture: &GrayImage,
        centre: [f32; 2],
        width: f32,
        roll: f32,
        patches: &mut Vec<f32>,
    ) {
        let (frame, mut patch) = (&frame(picture), [0; PATCH * PATCH]);
        let region = Rect {
            x: 0,
            y: 0,
            width: frame.size().0,
            height: frame.size().1,
        };
        let pose = Pose {
            centre: centre.map(|at| (8.0 * at + 0.5) as u16),
            width: (8.0 * width + 0.5) as u16,
            roll: (4096.0 * roll.clamp(-1.0, 1.0)) as i16,
        };
        Scene { frame, region }.cut(pose, self.span, self.views.settings.flat, &mut patch);
        patches.extend(patch.map(|value| f32::from(value) / DEVIATION));
    }
}
