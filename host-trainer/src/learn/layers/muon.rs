//! Trains a convolutional network. Its filters follow Jordan's Muon: momentum, made orthogonal
//! before each step, which needs far fewer epochs than plain descent. The other values follow Adam.

use super::augment::{Album, Augmentation, Symmetry, View};
use super::convolutions::{Network, Norm, Stage};
use super::product::Indexed;
use crate::learn::random::Random;
use rayon::prelude::*;

/// A batch has this many parts, which are normalised apart and so can run side by side.
const PARTS: usize = 4;
/// The pictures in each.
const PART: usize = 16;
/// The pictures in a batch.
pub const BATCH: usize = PARTS * PART;
/// The most pictures that the final normalisation is taken from.
const SETTLING: usize = 2048;
const MUON_RATE: f32 = 0.04;
const ADAM_RATE: f32 = 0.01;
const MOMENTUM: f32 = 0.9;

/// What to learn, and for how long.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub album: Album<'a>,
    /// The pictures to learn from.
    pub rows: &'a [usize],
    pub stages: &'a [Stage],
    pub augmentation: Augmentation,
    pub batches: usize,
    pub seed: u64,
}

impl Course<'_> {
    /// Trains a network, and calls `step` after each batch.
    pub fn learn(&self, step: impl Fn()) -> Network {
        let random = &mut Random::new(self.seed, "convolutions", 0);
        let mut network = Network::new(self.album.size, self.stages, self.album.classes, random);
        let (mut descent, mut queue) = (Descent::new(&mut network, self.batches), Vec::new());
        for batch in 0..self.batches {
            while queue.len() < BATCH {
                let mut epoch = self.rows.to_vec();
                random.shuffle(&mut epoch);
                queue.splice(..0, epoch);
            }
            let rows = queue.split_off(queue.len() - BATCH);
            let part = |(index, rows)| self.slopes(&network, rows, batch * PARTS + index);
            let parts: Vec<_> = rows.par_chunks(PART).enumerate().map(part).collect();
            descent.step(&mut network, &parts);
            step();
        }
        self.settle(&mut network, random);
        network
    }

    fn slopes(&self, network: &Network, rows: &[usize], part: usize) -> Vec<Vec<f32>> {
        let (album, random) = (self.album, &mut Random::new(self.seed, "views", part));
        let mut pictures = Vec::with_capacity(rows.len() * album.size.values());
        for &row in rows {
            let view = View::random(album.size, self.augmentation, random);
            view.render(&album.pixels[row], album.size, &mut pictures);
        }
        network.slopes(
            &pictures,
            &Vec::from_iter(rows.iter().map(|&row| album.labels[row])),
        )
    }

    /// Settles the normalisation on pictures like those of training.
    fn settle(&self, network: &mut Network, random: &mut Random) {
        let mut pictures = Vec::new();
        for _ in 0..SETTLING.min(BATCH * self.batches) {
            let row = self.rows[random.below(self.rows.len())];
            let view = View::random(self.album.size, self.augmentation, random);
            view.render(&self.album.pixels[row], self.album.size, &mut pictures);
        }
        settle(network, &pictures);
    }
}

/// The moments of a network's values, as it learns.
pub struct Descent {
    moments: Vec<(Vec<f32>, Vec<f32>)>,
    done: usize,
    batches: usize,
}

impl Descent {
    /// For a rate that falls to zero over so many `batches`.
    pub fn new(network: &mut Network, batches: usize) -> Self {
        let zeros = |values: &mut Vec<f32>| (vec![0.0; values.len()], vec![0.0; values.len()]);
        Self {
            moments: network.values_mut().map(zeros).collect(),
            done: 0,
            batches,
        }
    }

    /// Follows the slopes of the `parts` of a batch.
    pub fn step(&mut self, network: &mut Network, parts: &[Vec<Vec<f32>>]) {
        let batch = self.done;
        self.done += 1;
        let pace = (1.0 - batch as f32 / self.batches as f32).min((batch + 1) as f32 / 20.0);
        let channels = Vec::from_iter(network.blocks.iter().map(|block| block.output.channels));
        let lists = Vec::from_iter(network.values_mut().zip(&mut self.moments).enumerate());
        lists
            .into_par_iter()
            .for_each(|(list, (values, (means, squares)))| {
                let slope = |at: usize| parts.iter().map(|part| part[list][at]).sum::<f32>();
                let slopes = Vec::from_iter((0..values.len()).map(slope));
                (means.iter_mut().zip(&slopes))
                    .for_each(|(mean, slope)| *mean += (1.0 - MOMENTUM) * (slope - *mean));
                match channels.get(list / 2).filter(|_| list % 2 == 0) {
                    Some(&channels) => muon(values, (&slopes, means), channels, MUON_RATE * pace),
                    None => adam(values, (&slopes, means, squares), batch, ADAM_RATE * pace),
                }
            });
    }
}

/// Fixes each block's normalisation at its mean over batches of `pictures`.
pub fn settle(network: &mut Network, pictures: &[f32]) {
    let norms = |batch| Vec::from_iter(network.forward(batch).into_iter().map(|pass| pass.norms));
    let size = BATCH * network.blocks[0].input.values();
    let all: Vec<Vec<Vec<Norm>>> = pictures.par_chunks(size).map(norms).collect();
    for (index, block) in network.blocks.iter_mut().enumerate() {
        let mean = |channel: usize| {
            let each = all.iter().map(|batch| batch[index][channel]);
            let (means, gains) =
                each.fold((0.0, 0.0), |sum, norm| (sum.0 + norm.0, sum.1 + norm.1));
            (means / all.len() as f32, gains / all.len() as f32)
        };
        block.norms = Some((0..block.output.channels).map(mean).collect());
    }
}

/// The features of `rows` of `album`, each turned over by `symmetry`.
pub fn features(
    network: &Network,
    album: Album<'_>,
    rows: &[usize],
    symmetry: Symmetry,
) -> Vec<Vec<f32>> {
    let part = |rows: &[usize]| network.features(&network.forward(&album.batch(rows, symmetry)));
    rows.par_chunks(PART).flat_map_iter(part).collect()
}

fn adam(
    values: &mut [f32],
    (slopes, means, squares): (&[f32], &[f32], &mut [f32]),
    batch: usize,
    rate: f32,
) {
    // An average that starts as a plain mean needs no correction.
    let share = (1.0 / (batch + 1) as f32).max(0.01);
    for ((value, slope), (mean, square)) in
        values.iter_mut().zip(slopes).zip(means.iter().zip(squares))
    {
        *square += share * (slope * slope - *square);
        *value -= rate * mean / (square.sqrt() + 1e-8);
    }
}

/// Normalisation makes the filters' length meaningless, so it is held at one for each channel.
fn muon(weights: &mut [f32], (slopes, means): (&[f32], &[f32]), channels: usize, rate: f32) {
    let ahead = slopes
        .iter()
        .zip(means)
        .map(|(slope, mean)| slope + MOMENTUM * (mean - slope));
    let direction = orthogonal(ahead.collect(), channels);
    let scale = (channels as f32).sqrt() / length(weights);
    (weights.iter_mut().zip(direction))
        .for_each(|(weight, step)| *weight = *weight * scale - rate * step);
}

fn length(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum::<f32>().sqrt() + 1e-12
}

/// `matrix` with its singular values brought near one, by a Newton-Schulz iteration.
fn orthogonal(mut matrix: Vec<f32>, width: usize) -> Vec<f32> {
    let [a, b, c] = [3.4445, -4.775, 2.0315];
    let (rows, columns) = (
        Vec::from_iter((0..matrix.len()).step_by(width)),
        Vec::from_iter(0..width),
    );
    let square_rows = Vec::from_iter((0..width * width).step_by(width));
    let scale = 1.0 / length(&matrix);
    matrix.iter_mut().for_each(|value| *value *= scale);
    for _ in 0..3 {
        let left = Indexed {
            values: &matrix,
            rows: &rows,
            columns: &columns,
        };
        let gram = left.transposed().times(&matrix, width);
        let mut factor = Indexed {
            values: &gram,
            rows: &square_rows,
            ..left
        }
        .times(&gram, width);
        for (at, (factor, gram)) in factor.iter_mut().zip(&gram).enumerate() {
            *factor = c * *factor + b * gram + if at % (width + 1) == 0 { a } else { 0.0 };
        }
        matrix = left.times(&factor, width);
    }
    matrix
}
