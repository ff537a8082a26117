//! The run of training: batches of views, in rounds that each end with new hard negatives.

use super::render::{Canvas, Piece};
use super::views::{View, Views};
use crate::base::progress::Progress;
use crate::learn::nn::centres::Grid;
use crate::learn::nn::fit::Gradients;
use crate::learn::nn::fully_convolutional::{Batch, Network};
use crate::learn::nn::teacher::{Source, Teacher, locked};
use crate::learn::random::Random;
use crate::model::quantize::single_shot::Extremes;
use std::sync::Mutex;

/// The pixels that each part of a batch has at least.
const PART_PIXELS: usize = 60_000;
/// The batches for a thousand objects at an effort of one. They grow by the root, up to the most that
/// two slow cores finish in ten minutes.
const BATCHES: f32 = 16_000.0;
const BATCH_LIMITS: (f32, f32) = (5000.0, 36_000.0);
/// The batches of a round; the most hard negatives that it adds; and the most that are kept.
const ROUND: usize = 100;
const MINED: (usize, usize) = (300, 4000);
/// The log-odds from which a false box is a hard negative.
const HARD: f32 = -2.2;

/// The batches of a run on so many `objects`.
pub fn batches(objects: usize, effort: f32) -> usize {
    let usual = BATCHES * (objects as f32 / 1000.0).sqrt();
    (usual.clamp(BATCH_LIMITS.0, BATCH_LIMITS.1) * effort) as usize
}

/// A false box's log-odds, its part's number, and what it lies on.
type Mistake = (f32, usize, Piece);

impl Source for Views<'_> {
    const PARTS: usize = 4;
    const MEASURED_PARTS: usize = 48;
    type Tools = Canvas;
    type Target = View;

    fn part(&self, random: &mut Random, canvas: &mut Canvas, batch: &mut Batch) -> Vec<View> {
        let (mut views, mut pixels) = (Vec::new(), 0);
        while pixels < PART_PIXELS {
            views.push(self.draw(random, canvas, batch));
            pixels += canvas.size.0 * canvas.size.1;
        }
        views
    }
}

impl Teacher<Views<'_>> {
    fn gradients(
        &self,
        network: &Network,
        number: usize,
        mistakes: &Mutex<Vec<Mistake>>,
    ) -> Gradients {
        let (channels, halvings) = (network.last().channels, network.last().halvings);
        self.with_part("views", number, |batch, work, views| {
            network.gradients(batch, work, |mut outputs, mut gradients| {
                for (view, size) in views.iter().zip(batch.sizes(halvings)) {
                    let own = ..size.0 * size.1 * channels;
                    let grid = Grid {
                        outputs: outputs.split_off(own).expect("each view has outputs"),
                        size,
                        channels,
                        classes: self.source.classes(),
                    };
                    let gradients = gradients
                        .split_off_mut(own)
                        .expect("each output has a gradient");
                    if let Some((odds, area)) =
                        grid.loss(&view.targets, gradients).filter(|it| it.0 > HARD)
                    {
                        locked(mistakes)
                            .extend(view.hard_negative(&area).map(|piece| (odds, number, piece)));
                    }
                }
            })
        })
    }

    /// Trains `network` for so many `batches`, and returns the values that its layers then reach.
    pub fn train(
        mut self,
        network: &mut Network,
        batches: usize,
        progress: &dyn Progress,
    ) -> Vec<Extremes> {
        let (mut run, settled) = self.run(batches);
        let mut ends = Vec::from_iter((ROUND..batches).step_by(ROUND).chain([settled, batches]));
        ends.sort_unstable();
        ends.dedup();
        for end in ends {
            let mistakes = Mutex::default();
            run.until(
                end,
                network,
                |network, part| self.gradients(network, part, &mistakes),
                progress,
            );
            let mut mistakes = std::mem::take(&mut *locked(&mistakes));
            mistakes.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            let kept = &mut self.source.hard_negatives;
            kept.splice(..0, mistakes.iter().take(MINED.0).map(|mistake| mistake.2));
            kept.truncate(MINED.1);
            if end == settled {
                // From here on scenes are left whole, as a device sees them.
                self.source.pastes_on_scenes = false;
                self.settle(network);
            }
        }
        self.measure(network, "ranges", |work| Extremes::of(network, work))
    }
}
