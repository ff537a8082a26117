//! The one job that trains a convolutional network, on pictures or on spectrograms: choose the
//! augmentation, see whether it beats a plainer front end, train, and quantize.

use super::fitted::{Fitted, StandIn, TrainedTrunk};
use super::job::Job;
use super::pilot::{self, Changes};
use super::shape::Shape;
use crate::base::error::{Result, TrainFault};
use crate::data::{Dataset, FrontEnd, Targets, Trunk};
use crate::learn::nn::augment::{Augmentation, Images};
use crate::learn::nn::backbone::{BATCH, Objective, Training};
use crate::learn::nn::convolutional::Network;
use crate::learn::random::Random;
use crate::model::quantize::{knots::standardised, trunk::FloatTrunk};
use rayon::prelude::*;
use std::borrow::Cow;
use tinyvote_firmware::Input;

/// The epochs of a small set.
const EPOCHS: usize = 120;
/// A large set has fewer, so that their forward passes take about this many multiplications.
const EFFORT: u64 = 1_300_000_000_000;
/// The fewest batches in the final run, unless its epochs are given.
const FEWEST_BATCHES: usize = 300;
/// A pilot is this many times shorter than the final run, and a stand-in this many.
const SHORTER: (usize, usize) = (6, 2);
/// Fewer held-out examples than this say nothing.
const FEWEST_HELD: usize = 4;
/// The examples that set the layers' ranges.
const RANGE_SAMPLES: usize = 1000;

/// What a network is to learn.
pub struct Material<'a> {
    pub shape: &'a Shape,
    pub images: Images<'a>,
    /// Their labels and groups.
    pub data: &'a Dataset,
    /// The most of them that make an epoch, since windows that overlap repeat each other.
    pub epoch: usize,
    pub changes: Changes,
    /// The error that a pilot must get below, if there is another front end to choose.
    pub rival: Option<f64>,
    /// The whole front end, given its trunk.
    pub front_end: &'a dyn Fn(Trunk) -> FrontEnd,
}

/// Trains a trunk, unless its pilot does not beat the rival.
pub fn fit(material: &Material<'_>, job: &Job<'_>) -> Result<Option<Fitted<'static>>> {
    let (data, progress) = (material.data, job.progress);
    let values = standardised(data.targets.values().unwrap_or_default());
    let rows = job.head.learnable(data);
    let mut training = Training {
        images: material.images,
        objective: match &data.targets {
            Targets::Classes(labels) => Objective::Classes(labels, data.schema.classes.len()),
            Targets::Values(_) => Objective::Values(&values),
            Targets::None => Objective::Pasted,
        },
        rows: &rows,
        stages: &material.shape.stages,
        augmentation: Augmentation {
            symmetries: 0,
            distorts: true,
        },
        batches: batches(rows.len().min(material.epoch), material.shape, job.epochs),
        seed: job.seed,
    };
    let split = job.validation_split(data, &rows);
    let can_validate = data.targets != Targets::None
        && split.held.len() >= FEWEST_HELD
        && !split.training.is_empty();
    let mut stand_in = None;
    if can_validate {
        let shorter = |batches: usize| Training {
            rows: &split.training,
            batches: batches.max(1),
            ..training
        };
        let half = training.batches / SHORTER.1;
        let short = shorter((training.batches / SHORTER.0).max(half.min(FEWEST_BATCHES)));
        let mut run = shorter(half);
        let piloted = pilot::run(short, &split.held, material.changes, progress);
        // A tie goes to the rival, which costs a device less.
        if (material.rival).is_some_and(|rival| f64::from(piloted.error) >= rival - 1e-6) {
            return Ok(None);
        }
        (run.augmentation, training.augmentation) = (piloted.augmentation, piloted.augmentation);
        let network = match short.batches >= run.batches {
            true => piloted.network,
            false => {
                progress.begin("training convolutions to calibrate by", run.batches);
                run.run(progress)
            }
        };
        let (_, front_end, rows) = quantized(network, &run, material, job)?;
        stand_in = Some(Box::new(StandIn::new(&rows, front_end, &split)));
    } else if material.rival.is_some() {
        return Ok(None);
    }
    progress.begin("training convolutions", training.batches);
    let (floats, front_end, made) = quantized(training.run(progress), &training, material, job)?;
    let trained = TrainedTrunk {
        unrounded: Dataset {
            cells: floats.cells(material.images),
            ..made.clone()
        },
        floats,
        unseen: (0..data.row_count())
            .filter(|row| rows.binary_search(row).is_err())
            .collect(),
        stand_in,
    };
    Ok(Some(Fitted {
        front_end,
        data: Cow::Owned(made),
        trained: Some(trained),
    }))
}

/// The batches in which a network of this `shape` learns so many `rows`.
fn batches(rows: usize, shape: &Shape, epochs: Option<usize>) -> usize {
    match epochs {
        Some(epochs) => (epochs * rows).div_ceil(BATCH),
        None => (EPOCHS * rows / BATCH)
            .max(FEWEST_BATCHES)
            .min((EFFORT / shape.multiplications) as usize / BATCH + 1),
    }
}

/// `network` with its ranges measured, its front end in integers, and the rows that this makes.
fn quantized(
    network: Network,
    training: &Training<'_>,
    material: &Material<'_>,
    job: &Job<'_>,
) -> Result<(FloatTrunk, FrontEnd, Dataset)> {
    let samples = Random::new(job.seed, "ranges", 0).sample(training.rows, RANGE_SAMPLES);
    let (floats, progress) = (
        FloatTrunk::new(network, material.images, &samples),
        job.progress,
    );
    let trunk = (floats.quantized())
        .ok_or_else(|| TrainFault::Malformed("a layer's sums must fit 32 bits".into()))?;
    progress.begin("quantizing", material.images.pixels.len());
    let row = |pixels: &Vec<u8>| {
        let tensor = Vec::from_iter(pixels.iter().map(|&pixel| (pixel ^ 0x80) as i8));
        trunk
            .outputs(Input::Tensor(&tensor))
            .inspect(|_| progress.step())
    };
    let rows: Result<Vec<_>> = material.images.pixels.par_iter().map(row).collect();
    let mut data = material.data.clone();
    (data.schema.columns, data.cells) = (trunk.columns(), rows?.concat());
    Ok((floats, (material.front_end)(trunk), data))
}
