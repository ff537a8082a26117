//! Pictures as the rows of a whole-frame classifier. The firmware resizes them.

use super::{Options, Picture};
use crate::base::error::Error;
use crate::data::{Column, Dataset, Note, Schema};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tinyvote_firmware::trainer::resized;
use tinyvote_format::limits;

/// The longer side that pictures are resized to, unless another size is asked for.
const LONGER_SIDE: u16 = 16;

/// Pictures that were read.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    /// The size that they were shrunk to.
    pub size: (u8, u8),
    pub paths: Vec<PathBuf>,
    pub notes: Vec<Note>,
}

/// Reads a folder with a subfolder of pictures for each class. The classes are those of `like`, if
/// it is given. If they are `grouped`, the folder below its class's is a picture's group.
pub(crate) fn training(
    folder: &Path,
    options: &Options,
    size: Option<(u8, u8)>,
    like: Option<&Schema>,
    grouped: bool,
) -> Result<Loaded, Error> {
    let fault = |fault: anyhow::Error| Error::read(folder, fault);
    let (paths, notes) = options.list(&[folder.into()])?;
    let files = labelled(folder, paths.clone()).map_err(fault)?;
    let size = match size {
        Some(size) => size,
        None => fitting_size(&options.open(&paths[0])?),
    };
    let mut schema = schema(size, &files).map_err(fault)?;
    if let Some(like) = like {
        schema.classes = like.classes.clone();
    }
    let labels = labels(&schema, &files).map_err(fault)?;
    let groups = grouped.then(|| groups(folder, &files));
    let groups = groups.transpose().map_err(fault)?;
    let mut loaded = rows(schema, size, (paths, notes), options)?;
    (loaded.dataset.labels, loaded.dataset.groups) = (labels, groups);
    Ok(loaded)
}

/// Reads `inputs` for a model of this `size` and `schema`. If they are `labelled`, each is a
/// folder with a subfolder for each class.
pub(crate) fn matching(
    inputs: &[PathBuf],
    options: &Options,
    size: (u8, u8),
    schema: &Schema,
    labelled: bool,
) -> Result<Loaded, Error> {
    let (mut paths, mut notes, mut classes) = (Vec::new(), Vec::new(), Vec::new());
    for input in inputs {
        let (files, more) = options.list(std::slice::from_ref(input))?;
        if labelled {
            let found = self::labelled(input, files.clone()).and_then(|f| labels(schema, &f));
            classes.extend(found.map_err(|fault| Error::read(input, fault))?);
        }
        paths.extend(files);
        notes.extend(more);
    }
    let mut loaded = rows(schema.clone(), size, (paths, notes), options)?;
    loaded.dataset.labels = classes;
    Ok(loaded)
}

/// The pictures in the subfolders of `folder`, each with its subfolder's name.
fn labelled(folder: &Path, files: Vec<PathBuf>) -> Result<Vec<(PathBuf, String)>> {
    let label = |path: PathBuf| {
        let mut below = path.strip_prefix(folder)?.iter();
        let class = below.next().filter(|_| below.next().is_some());
        let class = class.with_context(|| {
            format!(
                "{} has no class: put the pictures of each class in a subfolder",
                path.display()
            )
        })?;
        let class = class.to_string_lossy().into_owned();
        Ok((path, class))
    };
    files.into_iter().map(label).collect()
}

/// A number for each of `files`, by the name of the folder below its class's.
fn groups(folder: &Path, files: &[(PathBuf, String)]) -> Result<Vec<u32>> {
    let mut numbers = BTreeMap::new();
    let number = |(path, _): &(PathBuf, String)| {
        let folders = path.strip_prefix(folder)?.parent();
        let name = folders.and_then(|folders| folders.iter().nth(1));
        let name = name
            .with_context(|| format!("{} has no group: put it in CLASS/GROUP/", path.display()))?;
        let next = numbers.len() as u32;
        Ok(*numbers.entry(name.to_owned()).or_insert(next))
    };
    files.iter().map(number).collect()
}

/// A size of the shape of `picture` that is worth training at.
fn fitting_size(picture: &Picture) -> (u8, u8) {
    let (width, height) = picture.layout().size();
    let longer = u32::from(width.max(height).max(LONGER_SIDE));
    let side =
        |side: u16| ((u32::from(side) * u32::from(LONGER_SIDE) + longer / 2) / longer).max(1) as u8;
    (side(width), side(height))
}

/// A column for each pixel, and the classes among `files`.
fn schema((width, height): (u8, u8), files: &[(PathBuf, String)]) -> Result<Schema> {
    ensure!(
        usize::from(width) * usize::from(height) <= limits::COLUMNS,
        "a picture can be classified at up to {} pixels",
        limits::COLUMNS
    );
    let column = |x, y| Column::numeric(format!("x{x}y{y}"));
    let classes: BTreeSet<_> = files.iter().map(|(_, class)| class.clone()).collect();
    Ok(Schema {
        columns: (0..height)
            .flat_map(|y| (0..width).map(move |x| column(x, y)))
            .collect(),
        label: "folder".into(),
        classes: classes.into_iter().collect(),
    })
}

/// The index in `schema` of each file's class.
fn labels(schema: &Schema, files: &[(PathBuf, String)]) -> Result<Vec<u16>> {
    let index = |(_, class): &(PathBuf, String)| {
        let index = schema.classes.iter().position(|known| known == class);
        index.map(|index| index as u16).with_context(|| {
            format!(
                "the folder {class:?} is none of the model's classes, {:?}",
                schema.classes
            )
        })
    };
    files.iter().map(index).collect()
}

/// A row for each of `paths`, with no labels yet.
fn rows(
    schema: Schema,
    size: (u8, u8),
    (paths, notes): (Vec<PathBuf>, Vec<Note>),
    options: &Options,
) -> Result<Loaded, Error> {
    let row = |path: &PathBuf| Ok(resized(&options.open(path)?.frame(), size.0, size.1).collect());
    let mut cells = Vec::new();
    for row in paths
        .par_iter()
        .map(row)
        .collect::<Vec<Result<Vec<u8>, Error>>>()
    {
        cells.extend(row?.into_iter().map(f32::from));
    }
    Ok(Loaded {
        dataset: Dataset::new(schema, cells, Vec::new()),
        size,
        paths,
        notes,
    })
}
