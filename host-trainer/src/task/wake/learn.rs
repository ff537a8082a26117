//! Trains the network on scenes, and mines hard negatives as it goes.

use super::scenes::Material;
use super::sounds::BANDS;
use crate::base::progress::Progress;
use crate::learn::nn::convolutional::{PARTS, schedule};
use crate::learn::nn::fit::Run;
use crate::learn::nn::logistic_gradient;
use crate::learn::nn::temporal::{Network, Stage, reach};
use crate::learn::random::Random;
use rayon::prelude::*;

/// The scenes in a part of a batch: first words, then near misses, then any other sound, and then hard negatives.
const WORDS: usize = 6;
const NEAR_MISSES: usize = 3;
const OTHERS: usize = 2;
const HARD: usize = 5;
pub const WORDS_A_BATCH: usize = WORDS * PARTS;
/// The logits of a scene. A word ends just after the first one's window.
const LOGITS: usize = 10;
/// The frames of a word that the first logit has yet to hear.
const EARLY: usize = 2;
/// The logits in a row that a word must raise, so that it survives smoothing.
const RAISED: usize = 3;
/// The share of other sound that is spliced.
const SPLICED: f32 = 0.6;
/// The batches from one mining to the next.
const ROUND: usize = 50;
/// The scenes that are mined each time, and the rows of each: half an hour in all.
const MINED: (usize, usize) = (256, 400);
/// The hardest of them that are kept, and the most that are kept of all rounds.
const KEPT: (usize, usize) = (100, 1000);
/// The parts that fix the normalisation: for mining, and at the end.
const SETTLING: (usize, usize) = (4, 64);
/// The masks over bands. Each is narrower than so many bands, and that over time than so many frames.
const MASKS: usize = 2;
const MASK: (usize, usize) = (7, 5);

/// What to learn, and for how long.
pub struct Training<'a> {
    pub material: &'a Material<'a>,
    pub stages: &'a [Stage],
    pub batches: usize,
    pub seed: u64,
}

impl Training<'_> {
    /// The rows of a scene.
    pub fn rows(&self) -> usize {
        let (window, stride) = reach(self.stages);
        window + (LOGITS - 1) * stride
    }

    /// Trains a network, and tells `progress` of each batch. Also gives some scenes like those that it learnt.
    pub fn run(&self, progress: &dyn Progress) -> (Network, Vec<Vec<f32>>) {
        let mut network = Network::new(BANDS, self.stages, &mut Random::new(self.seed, "wake", 0));
        let (mut run, mut hard) = (Run::new(schedule(self.batches)), Vec::new());
        let parts = |hard: &[Vec<f32>], count: usize| {
            Vec::from_iter((0..count).map(|part| self.part(part, hard)))
        };
        for start in (0..self.batches).step_by(ROUND) {
            if start > 0 {
                let found = self.mine(
                    &network.settled(&parts(&hard, SETTLING.0), self.rows()),
                    start,
                );
                hard.splice(..0, found);
                hard.truncate(KEPT.1);
            }
            let gradients = |network: &Network, part: usize| {
                network.gradients(&self.part(part, &hard), self.rows(), loss)
            };
            run.until(
                self.batches.min(start + ROUND),
                &mut network,
                gradients,
                progress,
            );
        }
        let parts = parts(&hard, SETTLING.1);
        (network.settled(&parts, self.rows()), parts)
    }

    /// The scenes of one part of a batch.
    fn part(&self, number: usize, hard: &[Vec<f32>]) -> Vec<f32> {
        let (material, rows, end) = (self.material, self.rows(), reach(self.stages).0 + EARLY);
        let (random, mut all) = (&mut Random::new(self.seed, "scenes", number), Vec::new());
        for place in 0..WORDS + NEAR_MISSES + OTHERS + HARD {
            let mut scene = if place < WORDS {
                material.word(random.below(material.words.len()), rows, end, random)
            } else if place < WORDS + NEAR_MISSES {
                material.near_miss(rows, end, random)
            } else if place < WORDS + NEAR_MISSES + OTHERS || hard.is_empty() {
                material.other(rows, random.chance(SPLICED), random)
            } else {
                hard[random.below(hard.len())].clone()
            };
            mask(&mut scene, random);
            all.extend(scene);
        }
        all
    }

    /// The stretches of some new scenes without the word that `network` most takes for it.
    fn mine(&self, network: &Network, round: usize) -> Vec<Vec<f32>> {
        let (stride, (count, rows)) = (reach(self.stages).1, MINED);
        let hardest = |number: usize| {
            let random = &mut Random::new(self.seed, "mining", round * count + number);
            let scene = self.material.other(rows, random.chance(SPLICED), random);
            let logits = network.logits(&network.forward(&scene, rows));
            let best = peak(&logits);
            let first = best.saturating_sub(LOGITS / 2).min(logits.len() - LOGITS);
            (
                logits[best],
                scene[first * stride * BANDS..][..self.rows() * BANDS].to_vec(),
            )
        };
        let mut found: Vec<_> = (0..count).into_par_iter().map(hardest).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().take(KEPT.0).map(|it| it.1).collect()
    }
}

/// Flattens some neighbouring bands of `scene`, and holds one frame for a moment, as SpecAugment does.
fn mask(scene: &mut [f32], random: &mut Random) {
    let rows = scene.as_chunks_mut::<BANDS>().0;
    for _ in 0..MASKS {
        let width = random.below(MASK.0);
        let first = random.below(BANDS - width - 1);
        for row in &mut *rows {
            let (low, high) = (row[first], row[first + width + 1]);
            for step in 1..=width {
                row[first + step] = low + (high - low) * step as f32 / (width + 1) as f32;
            }
        }
    }
    let length = random.below(MASK.1);
    let first = random.below(rows.len() - length);
    let held = rows[first];
    rows[first..=first + length].fill(held);
}

fn peak(values: &[f32]) -> usize {
    (0..values.len()).fold(
        0,
        |best, at| if values[at] > values[best] { at } else { best },
    )
}

/// The gradients of a max-pooling loss: a word must raise a few logits in a row, wherever it does
/// so best, and any other scene none.
fn loss(logits: &[f32]) -> Vec<f32> {
    let mut gradients = vec![0.0; logits.len()];
    let scenes = logits.chunks(LOGITS).zip(gradients.chunks_mut(LOGITS));
    for (place, (logits, gradients)) in scenes.enumerate() {
        let (length, target) = if place < WORDS {
            (RAISED, 1.0)
        } else {
            (1, 0.0)
        };
        let first = peak(&Vec::from_iter(
            logits.windows(length).map(|run| run.iter().sum::<f32>()),
        ));
        for at in first..first + length {
            gradients[at] = logistic_gradient(logits[at], target) / length as f32;
        }
    }
    gradients
}
