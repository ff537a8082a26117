//! The run of training: batches of views, in rounds that each end with new hard negatives.

use super::render::{Canvas, Piece};
use super::views::{View, Views};
use crate::base::progress::Progress;
use crate::learn::nn::centres::Grid;
use crate::learn::nn::fit::{Gradients, Run, Schedule};
use crate::learn::nn::fully_convolutional::{Batch, Network, Workspace};
use crate::learn::random::Random;
use crate::model::quantize::single_shot::Extremes;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// The parts of a batch, which are normalised apart, and the pixels that each has at least.
const PARTS: usize = 4;
const PART_PIXELS: usize = 60_000;
/// The batches for a thousand objects at an effort of one. They grow by the root, up to the most that
/// two slow cores finish in ten minutes.
const BATCHES: f32 = 16_000.0;
const BATCH_LIMITS: (f32, f32) = (5000.0, 36_000.0);
/// A run of this many batches learns at the optimiser's full rates, and a longer one by the root slower.
const FULL_RATE_BATCHES: f32 = 1500.0;
/// The full rate of the depthwise filters, the shifts and the last layer.
const ADAM_RATE: f32 = 0.01;
/// The share of the run after which the normalisation is fixed and scenes are left whole, so that the
/// rest fits what a device has and sees.
const SETTLED: f32 = 0.8;
/// The parts that it, and the ranges of the layers, are taken from.
const MEASURED_PARTS: usize = 48;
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

/// What one thread works in.
#[derive(Default)]
struct Desk {
    canvas: Canvas,
    batch: Batch,
    work: Workspace,
}

/// A false box's log-odds, its part's number, and what it lies on.
type Mistake = (f32, usize, Piece);

/// Trains networks on some views.
pub struct Teacher<'a> {
    views: Views<'a>,
    classes: usize,
    seed: u64,
    desks: Mutex<Vec<Desk>>,
}

fn locked<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Teacher<'a> {
    pub fn new(views: Views<'a>, classes: usize, seed: u64) -> Self {
        Self {
            views,
            classes,
            seed,
            desks: Mutex::default(),
        }
    }

    /// What `work` makes of the part of this `number`, drawn for this `purpose`.
    fn with_part<T>(
        &self,
        purpose: &str,
        number: usize,
        work: impl FnOnce(&mut Desk, &[View]) -> T,
    ) -> T {
        let mut desk = locked(&self.desks).pop().unwrap_or_default();
        let (random, mut views, mut pixels) =
            (&mut Random::new(self.seed, purpose, number), Vec::new(), 0);
        desk.batch.clear();
        while pixels < PART_PIXELS {
            views.push(self.views.draw(random, &mut desk.canvas, &mut desk.batch));
            pixels += desk.canvas.size.0 * desk.canvas.size.1;
        }
        let made = work(&mut desk, &views);
        locked(&self.desks).push(desk);
        made
    }

    /// What `read` finds in the workspace after `network` has run each of some parts.
    fn measure<T: Send>(
        &self,
        network: &Network,
        purpose: &str,
        read: impl Fn(&Workspace) -> T + Sync,
    ) -> Vec<T> {
        let part = |number| {
            self.with_part(purpose, number, |desk, _| {
                network.forward(&desk.batch, &mut desk.work);
                read(&desk.work)
            })
        };
        (0..MEASURED_PARTS).into_par_iter().map(part).collect()
    }

    fn gradients(
        &self,
        network: &Network,
        number: usize,
        mistakes: &Mutex<Vec<Mistake>>,
    ) -> Gradients {
        let (channels, halvings) = (network.last().channels, network.last().halvings);
        self.with_part("views", number, |Desk { batch, work, .. }, views| {
            network.gradients(batch, work, |mut outputs, mut gradients| {
                for (view, size) in views.iter().zip(batch.sizes(halvings)) {
                    let own = ..size.0 * size.1 * channels;
                    let grid = Grid {
                        outputs: outputs.split_off(own).expect("each view has outputs"),
                        size,
                        channels,
                        classes: self.classes,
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
        let mut run = Run::new(Schedule {
            batches,
            parts: PARTS,
            warmup: (batches / 50).max(20),
            peak: (FULL_RATE_BATCHES / batches as f32).sqrt().min(1.0),
            rate: ADAM_RATE,
            decay: 0.0,
        });
        let settled = (batches as f32 * SETTLED) as usize;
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
            let kept = &mut self.views.hard_negatives;
            kept.splice(..0, mistakes.iter().take(MINED.0).map(|mistake| mistake.2));
            kept.truncate(MINED.1);
            if end == settled {
                self.views.pastes_on_scenes = false;
                network.settle(&self.measure(network, "norms", Workspace::norms));
            }
        }
        self.measure(network, "ranges", |work| Extremes::of(network, work))
    }
}
