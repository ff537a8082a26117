//! Pictures as the rows of a whole-frame classifier. The firmware resizes them.

use super::{options::Options, picture::Picture, regions::Regions};
use crate::base::error::{Error, PictureFault};
use crate::data::dataset::{Column, Dataset, Schema};
use crate::data::examples::{FrontEnd, Inputs};
use crate::data::note::Note;
use crate::data::{classes, table::Roles};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tinyvote_format::limits;

/// The longer side that pictures are resized to, unless another size is asked for.
const LONGER_SIDE: u16 = 16;

type Result<T, E = PictureFault> = std::result::Result<T, E>;

/// Pictures that were read.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    pub front_end: FrontEnd,
    pub paths: Vec<PathBuf>,
    pub notes: Vec<Note>,
}

/// Reads a folder with a subfolder of pictures for each class. The classes are those of `like`, if
/// it is given.
pub(crate) fn training(
    folder: &Path,
    options: &Options,
    front_end: Option<FrontEnd>,
    roles: &Roles,
    like: Option<&Schema>,
) -> Result<Loaded, Error> {
    let (mut paths, mut notes) = options.list(&[folder.into()])?;
    let mut labelled = classes::training(folder, &mut paths, roles, like, &mut notes)?;
    let front_end = match front_end {
        Some(front_end) => front_end,
        None => {
            let (width, height) = fitting_size(&options.open(&paths[0])?, LONGER_SIDE);
            FrontEnd::Shrink { width, height }
        }
    };
    labelled.schema.columns = columns(&front_end).map_err(|fault| Error::read(folder, fault))?;
    rows(
        labelled,
        front_end,
        &Regions::default(),
        (paths, notes),
        options,
    )
}

/// Reads `inputs` for a `model`. If they are `labelled`, each is a
/// folder with a subfolder for each class.
pub(crate) fn matching(
    inputs: &[PathBuf],
    options: &Options,
    model: &Inputs,
    labelled: bool,
) -> Result<Loaded, Error> {
    let list = |input: &Path| options.list(&[input.into()]);
    let (labels, files) = classes::matching(inputs, list, &model.schema, labelled)?;
    rows(
        labels,
        model.front_end.clone(),
        &model.regions,
        files,
        options,
    )
}

/// A column for each pixel or output of `front_end`.
fn columns(front_end: &FrontEnd) -> Result<Vec<Column>> {
    let (width, height) = front_end.picture_size().unwrap_or_default();
    let pixel = |at| Column::numeric(format!("x{}y{}", at % width, at / width));
    match front_end.trunk() {
        Some(trunk) => Ok(trunk.columns()),
        None if width * height > limits::COLUMNS => Err(PictureFault::TooManyPixels),
        None => Ok((0..width * height).map(pixel).collect()),
    }
}

/// A size of the shape of `picture`, with at most `most` pixels a side.
pub(crate) fn fitting_size(picture: &Picture, most: u16) -> (u8, u8) {
    let (width, height) = picture.layout().size();
    let longer = u32::from(width.max(height).max(most));
    let side = |side: u16| ((u32::from(side) * u32::from(most) + longer / 2) / longer).max(1) as u8;
    (side(width), side(height))
}

/// A row for each of `paths`, or for each of its `regions`, in place of the cells of `labelled`.
pub(crate) fn rows(
    labelled: Dataset,
    front_end: FrontEnd,
    regions: &Regions,
    (paths, mut notes): (Vec<PathBuf>, Vec<Note>),
    options: &Options,
) -> Result<Loaded, Error> {
    let options = front_end.opening(options);
    let row = |path: &PathBuf| {
        let picture = options.open(path)?;
        let frames = regions
            .frames(&picture)
            .map_err(|fault| Error::read(path, fault))?;
        let rows = frames.iter().map(|frame| front_end.look(frame));
        Ok((
            rows.collect::<Result<Vec<_>, Error>>()?.concat(),
            picture.notes().to_vec(),
        ))
    };
    let mut cells = Vec::new();
    for row in paths.par_iter().map(row).collect::<Vec<Result<_, Error>>>() {
        let (row, said) = row?;
        cells.extend(row);
        notes.extend(said);
    }
    Ok(Loaded {
        dataset: Dataset { cells, ..labelled },
        front_end,
        paths,
        notes: Note::merged(notes),
    })
}
