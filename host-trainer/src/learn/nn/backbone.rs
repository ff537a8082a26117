//! Trains the convolutions that turn a picture or a spectrogram into features.

use super::augment::{Augmentation, Images, Symmetry, View, cut_and_paste};
use super::block::Stage;
use super::convolutional::{Network, PARTS, schedule};
use super::fit::Run;
use super::loss::{cross_entropy_gradient, huber_gradient, softmax};
use crate::base::progress::Progress;
use crate::learn::random::Random;
use rayon::prelude::*;

/// The pictures in each part of a batch.
const PART: usize = 16;
/// The pictures in a batch.
pub const BATCH: usize = PARTS * PART;
/// The most pictures that the final normalisation is taken from.
const SETTLING: usize = 2048;
/// The share of each label that is spread over all classes, so that no feature grows without end.
const SMOOTHING: f32 = 0.1;
/// A miss of more than this many deviations pulls no harder, since the label may be wrong.
const BEND: f32 = 1.0;

/// What the output layer learns, so that the features before it become useful.
#[derive(Clone, Copy)]
pub enum Objective<'a> {
    /// Each picture's class, among so many.
    Classes(&'a [u16], usize),
    /// Each picture's value, in standard deviations from the mean.
    Values(&'a [f32]),
    /// Whether a patch was pasted into it from elsewhere, which needs no label (Li and others' CutPaste).
    Pasted,
}

impl Objective<'_> {
    fn outputs(self) -> usize {
        match self {
            Self::Classes(_, classes) => classes,
            Self::Values(_) => 1,
            Self::Pasted => 2,
        }
    }

    /// The gradient at the `outputs` for picture `row`, at this `place` in its batch.
    fn gradient(self, row: usize, place: usize, outputs: &[f32]) -> Vec<f32> {
        match self {
            Self::Classes(labels, _) => {
                cross_entropy_gradient(outputs, labels[row].into(), SMOOTHING)
            }
            Self::Values(values) => vec![huber_gradient(outputs[0] - values[row], BEND)],
            Self::Pasted => cross_entropy_gradient(outputs, place % 2, SMOOTHING),
        }
    }

    /// How far the `outputs` are off for picture `row`, as it is.
    fn miss(self, row: usize, outputs: &[f32]) -> Miss {
        let label = match self {
            Self::Classes(labels, _) => labels[row].into(),
            Self::Pasted => 0,
            Self::Values(values) => {
                let loss = (outputs[0] - values[row]).powi(2);
                return Miss { loss, error: loss };
            }
        };
        let shares = softmax(outputs);
        let answer = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        Miss {
            loss: -libm::logf(shares[label].max(1e-6)),
            error: f32::from(answer != Some(label)),
        }
    }
}

/// How far a network is off, on average.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The cross-entropy, or the squared error.
    pub loss: f32,
    /// The share of wrong answers, or of the variance that is left.
    pub error: f32,
}

/// What to learn, and for how long.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub images: Images<'a>,
    pub objective: Objective<'a>,
    /// The pictures to learn from.
    pub rows: &'a [usize],
    pub stages: &'a [Stage],
    pub augmentation: Augmentation,
    pub batches: usize,
    pub seed: u64,
}

impl Training<'_> {
    /// Trains a network, and tells `progress` of each batch.
    pub fn run(&self, progress: &dyn Progress) -> Network {
        let random = &mut Random::new(self.seed, "convolutions", 0);
        let mut network = Network::new(
            self.images.size,
            self.stages,
            self.objective.outputs(),
            random,
        );
        let order = self.order(random);
        let gradients = |network: &Network, part: usize| {
            let (rows, mut pictures) = (&order[part * PART..][..PART], Vec::new());
            let random = &mut Random::new(self.seed, "views", part);
            (rows.iter().enumerate())
                .for_each(|(place, &row)| self.draw(row, place, random, &mut pictures));
            network.gradients(&pictures, |place, outputs| {
                self.objective.gradient(rows[place], place, outputs)
            })
        };
        Run::new(schedule(self.batches)).until(self.batches, &mut network, gradients, progress);
        let mut pictures = Vec::new();
        for place in 0..SETTLING.min(BATCH * self.batches) {
            self.draw(
                self.rows[random.below(self.rows.len())],
                place,
                random,
                &mut pictures,
            );
        }
        network.settle(&pictures);
        network
    }

    /// The rows of every batch, end to end: one shuffled epoch after another.
    fn order(&self, random: &mut Random) -> Vec<usize> {
        let (mut order, mut queue) = (Vec::new(), Vec::new());
        for _ in 0..self.batches {
            while queue.len() < BATCH {
                let mut epoch = self.rows.to_vec();
                random.shuffle(&mut epoch);
                queue.splice(..0, epoch);
            }
            order.extend(queue.drain(queue.len() - BATCH..));
        }
        order
    }

    /// Appends a random view of picture `row`, for this `place` in a batch.
    fn draw(&self, row: usize, place: usize, random: &mut Random, pictures: &mut Vec<f32>) {
        let (size, start) = (self.images.size, pictures.len());
        View::random(size, self.augmentation, random).render(
            &self.images.pixels[row],
            size,
            pictures,
        );
        if matches!(self.objective, Objective::Pasted) && place % 2 == 1 {
            cut_and_paste(&mut pictures[start..], size, random);
        }
    }

    /// How far `network` is off on the pictures `held`, each turned over by `symmetry`.
    pub fn validate(&self, network: &Network, held: &[usize], symmetry: Symmetry) -> Miss {
        let each = features(network, self.images, held, symmetry)
            .into_iter()
            .zip(held);
        let misses = Vec::from_iter(
            each.map(|(features, &row)| self.objective.miss(row, &network.outputs(&features))),
        );
        let mean =
            |part: fn(&Miss) -> f32| misses.iter().map(part).sum::<f32>() / held.len() as f32;
        Miss {
            loss: mean(|miss| miss.loss),
            error: mean(|miss| miss.error),
        }
    }
}

/// The features of `rows` of `images`, each turned over by `symmetry`.
pub fn features(
    network: &Network,
    images: Images<'_>,
    rows: &[usize],
    symmetry: Symmetry,
) -> Vec<Vec<f32>> {
    let part = |rows: &[usize]| network.features(&network.forward(&images.batch(rows, symmetry)));
    rows.par_chunks(PART).flat_map_iter(part).collect()
}

#[cfg(test)]
mod tests {
    use super::super::convolutional::tests::check_loss;
    use super::super::loss::tests::{cross_entropy, huber};
    use super::*;

    #[test]
    fn the_gradients_are_those_of_each_objective() {
        let check = |objective: Objective<'_>, cost: &dyn Fn(usize, &[f32]) -> f64| {
            let loss = |place, outputs: &[f32]| objective.gradient(place, place, outputs);
            check_loss(objective.outputs(), loss, cost);
        };
        let (labels, values) = ([0, 2, 1, 2], [0.3, -4.0, 1.0, 6.0]);
        check(Objective::Classes(&labels, 3), &|row, outputs| {
            cross_entropy(outputs, labels[row].into(), SMOOTHING)
        });
        check(Objective::Values(&values), &|row, outputs| {
            huber(outputs[0] - values[row], BEND)
        });
        check(Objective::Pasted, &|row, outputs| {
            cross_entropy(outputs, row % 2, SMOOTHING)
        });
    }
}
