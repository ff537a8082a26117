//! Makes training windows from views of the material: on objects, and at the hard negatives of a draft.

use super::draft::Draft;
use super::material::{Object, Part};
use super::render::{Canvas, Stance};
use super::watched::scan;
use super::windows::{WindowSet, Windows};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::pictures::boxes::Area;
use crate::data::pictures::picture::frame;
use crate::learn::random::Random;
use image::GrayImage;
use rayon::prelude::*;
use tinyvote_firmware::scan::Options;
use tinyvote_firmware::trainer::first_window;
use tinyvote_format::layout::cascade::Settings;

/// Views are shared out in pieces of a fixed size, so that the thread count changes nothing.
const WINDOWS_A_PIECE: usize = 1000;
const VIEWS_A_PIECE: usize = 8;
const PIECES_A_ROUND: usize = 8;
/// Enough pieces for every thread, and few enough for memory.
const PIECES_AT_ONCE: usize = 64;
/// A view gives at most this many times its even share of hard negatives, so that no one view fills a set.
const MOST_SHARES: usize = 8;
/// A window in a close-up is under half the object's width, so that it shows only a part.
const PART_WIDTH: f32 = 0.47;

/// Makes views of some material for a detector of one geometry.
#[derive(Clone, Copy)]
pub(crate) struct Views<'a> {
    pub part: &'a Part,
    pub settings: Settings,
    pub steps: &'a [u8],
    pub mirror: bool,
    pub seed: u64,
}

impl Views<'_> {
    /// `count` windows on the objects, each as far off as the nearest window of a scan may be.
    pub fn objects(&self, count: usize) -> Result<WindowSet> {
        let (width, height) = self.settings.window();
        let piece = |piece: usize| {
            let random = &mut Random::new(self.seed, "object windows", piece);
            let mut windows = Windows::new(self.settings);
            let mut scratch = vec![0; 64 * width * height];
            for index in (piece * WINDOWS_A_PIECE..count).take(WINDOWS_A_PIECE) {
                let object = &self.part.objects[index % self.part.objects.len()].load();
                let level = (
                    self.steps[random.below(self.steps.len())],
                    random.below(3) / 2,
                );
                let view = self.around(object, level, random);
                first_window(
                    &self.settings,
                    &frame(&view),
                    level,
                    &mut scratch,
                    |pixels| windows.pixels.extend(pixels),
                );
            }
            windows
        };
        let mut all = WindowSet::new(self.settings);
        for pieces in Vec::from_iter(0..count.div_ceil(WINDOWS_A_PIECE)).chunks(PIECES_AT_ONCE) {
            let pieces: Vec<_> = pieces.par_iter().copied().map(piece).collect();
            pieces.iter().try_for_each(|piece| all.append(piece))?;
        }
        Ok(all)
    }

    /// A frame whose first window at this step and octave is on `object`.
    fn around(
        &self,
        object: &Object,
        (step, octave): (u8, usize),
        random: &mut Random,
    ) -> GrayImage {
        let scale = (1.0 + f32::from(step) / 256.0) * (1 << octave) as f32;
        let (width, height) = self.settings.half();
        let side = |half: usize| (2.0 * half as f32 * scale).ceil() as usize;
        let [window_width, window_height] =
            [self.settings.width, self.settings.height].map(|side| f32::from(side) * scale);
        let centre = [window_width, window_height]
            .map(|side| side / 2.0 + scale * random.between(-1.0, 1.0));
        let reach = 0.5 / self.steps.len() as f32;
        let size = libm::exp2f(random.between(-reach - 0.03, reach));
        let area = Area::around(centre.into(), window_width * size, window_height * size);
        let mut canvas = self.object((side(width), side(height)), object, area, random);
        canvas.shade(area, random);
        canvas.portrait(area, random)
    }

    /// A view of `object` in the window `area`.
    pub fn object(
        &self,
        size: (usize, usize),
        object: &Object,
        area: Area,
        random: &mut Random,
    ) -> Canvas {
        let stance = Stance::random(self.mirror, random);
        Canvas::of_object(size, object, area, stance, random)
    }

    /// The size of a view of a background: 160x120, or more for a window over 15x20.
    pub fn background_size(&self) -> (usize, usize) {
        let (width, height) = self.settings.window();
        (width.max(15) * 32 / 3, height.max(20) * 6)
    }

    /// A view of a background.
    pub fn background(&self, size: (usize, usize), random: &mut Random) -> Canvas {
        let backgrounds = &self.part.backgrounds;
        Canvas::of_background(
            size,
            &backgrounds[random.below(backgrounds.len())].load(),
            random,
        )
    }

    /// A view without the object, and the widest window to try in it. Some are close-ups of
    /// objects, whose parts must not be taken for wholes.
    pub fn without_object(&self, random: &mut Random) -> (GrayImage, u16) {
        let (width, height) = self.settings.window();
        if random.below(2) == 0 {
            let object = &self.part.objects[random.below(self.part.objects.len())].load();
            let zoom = random.between(2.0, 3.5);
            let margin = (object.picture.width() as f32 / object.area.width).min(1.8);
            let [width, height] = [width, height].map(|side| side as f32 * zoom);
            let size = (width * margin, height * (margin - 0.2).max(1.0));
            let area = Area::around((size.0 / 2.0, size.1 / 2.0), width, height);
            let canvas = self.object((size.0 as usize, size.1 as usize), object, area, random);
            return (canvas.photograph(random), (width * PART_WIDTH) as u16);
        }
        let mut canvas = self.background(self.background_size(), random);
        if random.below(4) == 0 {
            canvas.invert();
        }
        (canvas.photograph(random), u16::MAX)
    }

    /// Up to `count` windows that pass all of `draft`, from about `views` views without the
    /// object. If they are plentiful, each view gives only its share.
    pub fn hard_negatives(
        &self,
        draft: &Draft,
        count: usize,
        views: usize,
        progress: &dyn Progress,
    ) -> Result<WindowSet> {
        let file = draft.finish()?;
        let (model, purpose) = (file.model(), format!("mining {}", file.model().id()));
        let rounds = views.div_ceil(VIEWS_A_PIECE * PIECES_A_ROUND);
        progress.begin("finding false alarms", rounds);
        let share = (MOST_SHARES * count).div_ceil(views);
        let piece = |piece: usize| {
            let random = &mut Random::new(self.seed, &purpose, piece);
            let mut kept = Windows::new(self.settings);
            for _ in 0..VIEWS_A_PIECE {
                let (view, widest) = self.without_object(random);
                let mut options = Options::default();
                (options.max_width, options.max_boxes) = (widest, 1);
                let mut all = Windows::new(self.settings);
                scan(&model, &view, &options, &mut |visit| {
                    visit.pixels.into_iter().for_each(|pixels| all.push(pixels))
                })?;
                for index in random.sample(&Vec::from_iter(0..all.len()), share) {
                    kept.push(all.get(index));
                }
            }
            Ok(kept)
        };
        let mut all = WindowSet::new(self.settings);
        for round in 0..rounds {
            let pieces = (round * PIECES_A_ROUND..(round + 1) * PIECES_A_ROUND).into_par_iter();
            pieces
                .map(piece)
                .collect::<Result<Vec<_>>>()?
                .iter()
                .try_for_each(|piece| all.append(piece))?;
            progress.step();
            if all.len() >= count {
                break;
            }
        }
        Ok(all)
    }
}
