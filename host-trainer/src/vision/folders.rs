//! Pictures as the rows of a whole-frame classifier. The firmware resizes them.

use super::picture::{self, Picture};
use crate::dataset::{Column, Dataset, Schema};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tinyvote_firmware::trainer::resized;
use tinyvote_format::limits;

/// The longer side that pictures are resized to, unless another size is asked for.
const LONGER_SIDE: u16 = 16;

/// The pictures in the subfolders of `folder`, each with its subfolder's name.
pub(crate) fn labelled(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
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
    picture::list(folder)?.into_iter().map(label).collect()
}

/// A number for each of `files`, by the name of the folder below its class's.
pub(crate) fn groups(folder: &Path, files: &[(PathBuf, String)]) -> Result<Vec<u32>> {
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
pub(crate) fn fitting_size(picture: &Picture) -> (u8, u8) {
    let (width, height) = picture.layout().size();
    let longer = u32::from(width.max(height).max(LONGER_SIDE));
    let side =
        |side: u16| ((u32::from(side) * u32::from(LONGER_SIDE) + longer / 2) / longer).max(1) as u8;
    (side(width), side(height))
}

/// A column for each pixel, and the classes among `files`.
pub(crate) fn schema((width, height): (u8, u8), files: &[(PathBuf, String)]) -> Result<Schema> {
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
pub(crate) fn labels(schema: &Schema, files: &[(PathBuf, String)]) -> Result<Vec<u16>> {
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

/// A row for each of `paths`, as `open` reads it, with no labels yet.
pub(crate) fn rows(
    schema: Schema,
    (width, height): (u8, u8),
    paths: &[PathBuf],
    open: impl Fn(&Path) -> Result<Picture> + Sync,
) -> Result<Dataset> {
    let row = |path: &PathBuf| Ok(resized(&open(path)?.frame(), width, height).collect());
    let mut cells = Vec::new();
    for row in paths.par_iter().map(row).collect::<Vec<Result<Vec<u8>>>>() {
        cells.extend(row?.into_iter().map(f32::from));
    }
    Ok(Dataset::new(schema, cells, Vec::new()))
}
