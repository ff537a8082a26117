//! One run: choose the shape and the augmentation, train, quantize, and hand the features to a head.

use super::pilot::{Piloted, pilot, wrong};
use super::shape::{SIDES, Shape};
use crate::base::error::{Error, Result, TrainFault};
use crate::base::progress::Progress;
use crate::data::pictures::{self, folders::fitting_size};
use crate::data::{Dataset, Examples, FrontEnd, Raw, Schema, Task};
use crate::learn::layers::augment::{Album, Augmentation};
use crate::learn::layers::muon::{BATCH, Course};
use crate::learn::{random::Random, split};
use crate::measure::warning::{self, Confusion, Warning};
use crate::measure::{Comparison, answers::Answers};
use crate::model::quantize::trunk::FloatTrunk;
use crate::train::head::{Head, Outcome, threshold_split};
use crate::train::options::{Method, Options, SLOT_BYTES};
use rayon::prelude::*;
use std::path::PathBuf;
use tinyvote_firmware::Input;
use tinyvote_format::layout::layer::Size;

/// The epochs of a small set of pictures.
const EPOCHS: usize = 120;
/// A large set has fewer, so that their forward passes take about this many multiplications.
const EFFORT: u64 = 1_300_000_000_000;
/// A pilot is this many times shorter than the final run.
const PILOT_SHORTER: usize = 6;
/// The fewest batches in the final run, unless its epochs are given.
const FEWEST_BATCHES: usize = 300;
/// About the most pictures that are held out for validation, and the fewest that say anything.
const HELD_OUT: (usize, usize) = (1000, 4);
/// The pictures that are looked at for colour, and those that set the layers' ranges.
const SAMPLES: (usize, usize) = (40, 1000);

/// A trunk that has been trained, and what it makes of its pictures.
pub struct Learnt {
    pub front_end: FrontEnd,
    data: Dataset,
    /// The same rows from its floats.
    unrounded: Dataset,
    floats: FloatTrunk,
    /// How a pilot answered pictures that it had not seen.
    held_out: Option<Confusion>,
}

/// Trains a trunk if the options ask for one, or leave the choice and it beats the plain pixels.
pub fn learn_trunk(
    examples: &Examples,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Option<Learnt>> {
    let may = matches!(options.method, Method::Auto | Method::Cnn)
        && !options.no_cnn
        && examples.front_end.trunk().is_none()
        && examples.dataset.schema.task == Task::Classes;
    let (Raw::Frames(paths, opening), true) = (examples.raw(), may) else {
        return Ok(options.check_without_convolutions().map(|()| None)?);
    };
    let (data, is_open) = (&examples.dataset, options.method == Method::Auto);
    data.check()?;
    options.check(&data.schema)?;
    let shape = match Shape::choose(
        &inputs(paths, opening, options)?,
        options,
        &data.schema.classes,
    ) {
        Err(Error::Train(TrainFault::TooSmall { .. } | TrainFault::TooSlow(_))) if is_open => {
            return Ok(None);
        }
        shape => shape?,
    };
    let (rows, _) = threshold_split(data, options);
    let (learning, held) = validation_split(data, &rows, options);
    let rival = match is_open {
        true => rival(examples, (&learning, &held), options, progress),
        false => usize::MAX,
    };
    if rival == 0 {
        return Ok(None);
    }

    let pixels = pixels(paths, opening, shape.input)?;
    let album = Album {
        size: shape.input,
        pixels: &pixels,
        labels: &data.labels,
        classes: data.schema.classes.len(),
    };
    let course = Course {
        album,
        rows: &rows,
        stages: &shape.stages,
        augmentation: Augmentation {
            symmetries: 0,
            distorts: true,
        },
        batches: batches(rows.len(), &shape, options),
        seed: options.seed,
    };
    let batches = (course.batches / PILOT_SHORTER)
        .max(course.batches.min(2 * FEWEST_BATCHES) / 2)
        .max(1);
    let piloted = (held.len() >= HELD_OUT.1).then(|| {
        pilot(
            Course {
                rows: &learning,
                batches,
                ..course
            },
            &held,
            progress,
        )
    });
    if is_open
        && piloted
            .as_ref()
            .is_none_or(|piloted| wrong(&piloted.confusion) >= rival)
    {
        return Ok(None);
    }
    progress.begin("training convolutions", course.batches);
    let augmentation = piloted
        .as_ref()
        .map_or(course.augmentation, |piloted| piloted.augmentation);
    let network = Course {
        augmentation,
        ..course
    }
    .learn(|| progress.step());
    let samples = Random::new(options.seed, "ranges", 0).sample(&rows, SAMPLES.1);
    Learnt::new(
        FloatTrunk::new(network, album, &samples),
        album,
        data,
        piloted,
        progress,
    )
    .map(Some)
}

/// The batches in which a network of this `shape` learns so many `rows`.
pub fn batches(rows: usize, shape: &Shape, options: &Options) -> usize {
    match options.epochs {
        Some(epochs) => (epochs * rows).div_ceil(BATCH),
        None => (EPOCHS * rows / BATCH)
            .max(FEWEST_BATCHES)
            .min((EFFORT / shape.multiplications) as usize / BATCH + 1),
    }
}

/// The sizes that the network may see the pictures at.
fn inputs(paths: &[PathBuf], opening: &pictures::Options, options: &Options) -> Result<Vec<Size>> {
    let colour = match options.colour {
        Some(colour) => colour,
        None => {
            let some = Vec::from_iter(
                paths
                    .iter()
                    .step_by(paths.len().div_ceil(SAMPLES.0))
                    .cloned(),
            );
            let small = pixels(
                &some,
                opening,
                Size {
                    width: 16,
                    height: 16,
                    channels: 3,
                },
            )?
            .concat();
            // Compression leaves a grey picture a little off.
            small
                .as_chunks()
                .0
                .iter()
                .any(|&[red, green, blue]| red.abs_diff(green).max(blue.abs_diff(green)) > 4)
        }
    };
    let first = opening.open(&paths[0])?;
    let mut sides = Vec::from_iter(
        SIDES.map(|most| options.resize.unwrap_or_else(|| fitting_size(&first, most))),
    );
    sides.dedup();
    let size = |(width, height): (u8, u8)| Size {
        width: width.into(),
        height: height.into(),
        channels: if colour { 3 } else { 1 },
    };
    Ok(sides.into_iter().map(size).collect())
}

fn pixels(paths: &[PathBuf], opening: &pictures::Options, size: Size) -> Result<Vec<Vec<u8>>> {
    let opening = pictures::Options {
        colour: size.channels == 3,
        ..opening.clone()
    };
    paths
        .par_iter()
        .map(|path| Ok(opening.open(path)?.resized(size)))
        .collect()
}

/// Divides `rows` into those that pilots learn from and those that judge them.
pub fn validation_split(
    data: &Dataset,
    rows: &[usize],
    options: &Options,
) -> (Vec<usize>, Vec<usize>) {
    let (some, random) = (
        data.select(rows),
        &mut Random::new(options.seed, "pilots", 0),
    );
    let folds = split::stratified(
        &some.labels,
        some.groups.as_deref(),
        (rows.len() / HELD_OUT.0).max(5),
        random,
    );
    // The first fold has the largest group, so the second leaves more to learn from.
    let (learning, held) = split::apart(&folds, |fold| fold == 1);
    [learning, held]
        .map(|places| places.iter().map(|&place| rows[place]).collect())
        .into()
}

/// The mistakes on the `held` pictures of a head on the shrunk pixels.
fn rival(
    examples: &Examples,
    (learning, held): (&[usize], &[usize]),
    options: &Options,
    progress: &dyn Progress,
) -> usize {
    let (learning, held) = (
        examples.dataset.select(learning),
        examples.dataset.select(held),
    );
    let outcome = Head {
        progress,
        judges: false,
    }
    .fit(&learning, &options.for_trial(), &examples.front_end);
    // Pixels that no head can be trained on are no rival.
    (outcome.and_then(|outcome| Answers::new(&outcome.model, &held)))
        .map_or(usize::MAX, |answers| answers.wrong())
}

impl Learnt {
    /// Quantizes `floats`, and runs the pictures of `album`, which are the rows of `data`, through them.
    pub fn new(
        floats: FloatTrunk,
        album: Album<'_>,
        data: &Dataset,
        piloted: Option<Piloted>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let trunk = floats
            .quantized()
            .ok_or_else(|| TrainFault::Malformed("a layer's sums must fit 32 bits".into()))?;
        progress.begin("quantizing", album.pixels.len());
        let row = |pixels: &Vec<u8>| {
            let tensor = Vec::from_iter(pixels.iter().map(|&pixel| (pixel ^ 0x80) as i8));
            trunk
                .outputs(Input::Tensor(&tensor))
                .inspect(|_| progress.step())
        };
        let cells = album
            .pixels
            .par_iter()
            .map(row)
            .collect::<Result<Vec<_>>>()?
            .concat();
        let with = |cells| Dataset {
            schema: Schema {
                columns: trunk.columns(),
                ..data.schema.clone()
            },
            cells,
            ..data.clone()
        };
        Ok(Self {
            data: with(cells),
            unrounded: with(floats.cells(album)),
            front_end: FrontEnd::Trunk(trunk),
            floats,
            held_out: piloted.map(|piloted| piloted.confusion),
        })
    }

    /// The whole model.
    pub fn finish(self, options: &Options, head: Head<'_>) -> Result<Outcome> {
        let options = Options {
            method: Method::Cnn,
            max_bytes: options.max_bytes.or(Some(SLOT_BYTES)),
            epochs: None,
            ..options.clone()
        };
        let mut outcome = head.fit(&self.data, &options, &self.front_end)?;
        outcome.quantization = outcome.compare(&self.data, &self.unrounded)?;
        if let Some(comparison) = outcome.quantization.filter(|_| !options.force) {
            comparison.check()?;
        }
        // The head's own validation rows are ones that the trunk has learnt, so a pilot judges too.
        let guesses = |warning: &Warning| {
            matches!(
                warning,
                Warning::Guessing { .. } | Warning::GuessingClasses(_)
            )
        };
        if let Some(confusion) = self
            .held_out
            .filter(|_| !outcome.warnings.iter().any(guesses))
        {
            outcome
                .warnings
                .extend(warning::guessing(&confusion, &self.data.schema.classes));
        }
        outcome.float_trunk = Some(self.floats);
        Ok(outcome)
    }
}

/// Float against integer on `examples`, through the floats of the trunk too if it was trained.
pub fn compare(outcome: &Outcome, examples: &Examples) -> Result<Option<Comparison>> {
    let data = &examples.dataset;
    let (Some(floats), Raw::Frames(paths, opening)) = (&outcome.float_trunk, examples.raw()) else {
        return outcome.compare(data, data);
    };
    let size = floats.network.blocks[0].input;
    let album = Album {
        size,
        pixels: &pixels(paths, opening, size)?,
        labels: &data.labels,
        classes: data.schema.classes.len(),
    };
    outcome.compare(
        data,
        &Dataset {
            cells: floats.cells(album),
            ..data.clone()
        },
    )
}
