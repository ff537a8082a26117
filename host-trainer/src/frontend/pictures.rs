//! The front end for pictures: their shrunk pixels, or convolutions if those do better.

use super::convolutions::{self, Material};
use super::fitted::Fitted;
use super::job::Job;
use super::options::{Convolutions, Options};
use super::pilot::Changes;
use super::shape::{SIDES, Shape};
use crate::base::error::{Result, TrainFault};
use crate::data::pictures::{self, folders::fitting_size};
use crate::data::{Dataset, Examples, FrontEnd, Raw, Targets};
use crate::learn::nn::augment::Images;
use crate::model::quantize::trunk::FloatTrunk;
use rayon::prelude::*;
use std::path::PathBuf;
use tinyvote_format::layout::layer::Size;

/// The pictures that are looked at for colour.
const COLOUR_SAMPLES: usize = 40;

/// The front end for `examples`, which are the pictures at `paths`.
pub fn fit<'a>(
    examples: &'a Examples,
    paths: &[PathBuf],
    opening: &pictures::Options,
    job: &Job<'_>,
) -> Result<Fitted<'a>> {
    let (data, shrunk) = (&examples.dataset, Fitted::as_read(examples));
    if data.targets != Targets::None && data.rows().all(|row| row == data.row(0)) {
        Err(TrainFault::AllAlike("picture"))?;
    }
    if job.options.convolutions == Convolutions::Never {
        return Ok(shrunk);
    }
    let Some(shape) = Shape::choose(&sizes(paths, opening, job.options)?, data, job)? else {
        return Ok(shrunk);
    };
    let rival = (job.options.convolutions == Convolutions::Auto).then(|| {
        let split = job.validation_split(data, &job.head.learnable(data));
        // Pixels that no head can be trained on are no rival.
        (job.head.trial(data, &examples.front_end, &split, false)).unwrap_or(f64::INFINITY)
    });
    if rival == Some(0.0) {
        return Ok(shrunk);
    }
    let material = Material {
        shape: &shape,
        images: Images {
            size: shape.input,
            pixels: &pixels(paths, opening, shape.input)?,
        },
        data,
        epoch: usize::MAX,
        changes: Changes::Any,
        rival,
        front_end: &FrontEnd::Trunk,
    };
    Ok(convolutions::fit(&material, job)?.unwrap_or(shrunk))
}

/// The rows that `floats` make of `examples`, if those are pictures.
pub fn unrounded(floats: &FloatTrunk, examples: &Examples) -> Result<Option<Dataset>> {
    let Raw::Frames(paths, opening) = examples.raw() else {
        return Ok(None);
    };
    let size = floats.network.blocks[0].input;
    let pixels = &pixels(paths, opening, size)?;
    Ok(Some(Dataset {
        cells: floats.cells(Images { size, pixels }),
        ..examples.dataset.clone()
    }))
}

/// The sizes that a network may see the pictures at.
fn sizes(paths: &[PathBuf], opening: &pictures::Options, options: &Options) -> Result<Vec<Size>> {
    let colour = options
        .colour
        .map_or_else(|| have_colour(paths, opening), Ok)?;
    let first = opening.open(&paths[0])?;
    let mut sides =
        Vec::from(SIDES.map(|most| options.resize.unwrap_or_else(|| fitting_size(&first, most))));
    sides.dedup();
    let size = |(width, height): (u8, u8)| Size {
        width: width.into(),
        height: height.into(),
        channels: if colour { 3 } else { 1 },
    };
    Ok(sides.into_iter().map(size).collect())
}

pub(super) fn have_colour(paths: &[PathBuf], opening: &pictures::Options) -> Result<bool> {
    let opening = pictures::Options {
        colour: true,
        ..opening.clone()
    };
    let some = paths
        .par_iter()
        .step_by(paths.len().div_ceil(COLOUR_SAMPLES));
    let each: Result<Vec<_>> = some
        .map(|path| Ok(opening.open(path)?.has_colour()))
        .collect();
    Ok(each?.contains(&true))
}

pub(super) fn pixels(
    paths: &[PathBuf],
    opening: &pictures::Options,
    size: Size,
) -> Result<Vec<Vec<u8>>> {
    let opening = pictures::Options {
        colour: size.channels == 3,
        ..opening.clone()
    };
    paths
        .par_iter()
        .map(|path| Ok(opening.open(path)?.resized(size)))
        .collect()
}
