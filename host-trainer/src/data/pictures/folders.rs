//! Pictures as the rows of a whole-frame classifier. The firmware resizes them.

use super::{listing, options::Options, picture::Picture};
use crate::base::error::{Error, PictureFault};
use crate::data::dataset::{Column, Dataset, Schema};
use crate::data::examples::FrontEnd;
use crate::data::names::{self, Names};
use crate::data::note::{FileNote, Note};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use tinyvote_format::limits;

/// The longer side that pictures are resized to, unless another size is asked for.
const LONGER_SIDE: u16 = 16;

/// What data sets call their parts.
const SPLITS: [&str; 8] = [
    "train",
    "training",
    "test",
    "testing",
    "val",
    "valid",
    "validation",
    "dev",
];

type Result<T, E = PictureFault> = std::result::Result<T, E>;

/// Pictures that were read.
pub(crate) struct Loaded {
    pub dataset: Dataset,
    pub front_end: FrontEnd,
    pub paths: Vec<PathBuf>,
    pub notes: Vec<Note>,
}

/// Reads a folder with a subfolder of pictures for each class. The classes are those of `like`, if
/// it is given. If they are `grouped`, the folder below its class's is a picture's group.
pub(crate) fn training(
    folder: &Path,
    options: &Options,
    front_end: Option<FrontEnd>,
    like: Option<&Schema>,
    grouped: bool,
) -> Result<Loaded, Error> {
    let fault = |fault: PictureFault| Error::read(folder, fault);
    let (paths, mut notes) = options.list(&[folder.into()])?;
    let files = labelled(folder, paths.clone()).map_err(fault)?;
    let front_end = match front_end {
        Some(front_end) => front_end,
        None => {
            let (width, height) = fitting_size(&options.open(&paths[0])?, LONGER_SIDE);
            FrontEnd::Shrink { width, height }
        }
    };
    let mut schema = schema(&front_end, &files).map_err(fault)?;
    match like {
        Some(like) => schema.classes = like.classes.clone(),
        None => {
            check_splits(&schema.classes).map_err(fault)?;
            let twins = names::twins(&schema.classes);
            notes.extend(twins.map(|names| Note::Twins {
                column: None,
                names,
            }));
            let empty = empty_classes(folder, &paths);
            notes.extend(empty.iter().map(|path| FileNote::EmptyClass.on(path)));
        }
    }
    let labels = labels(&schema, &files).map_err(fault)?;
    let groups = grouped.then(|| groups(folder, &files));
    let groups = groups.transpose().map_err(fault)?;
    let mut loaded = rows(schema, front_end, (paths, notes), options)?;
    (loaded.dataset.labels, loaded.dataset.groups) = (labels, groups);
    loaded.notes.extend(Note::merged(copies(&loaded)));
    Ok(loaded)
}

/// Reads `inputs` for a model of this `front_end` and `schema`. If they are `labelled`, each is a
/// folder with a subfolder for each class.
pub(crate) fn matching(
    inputs: &[PathBuf],
    options: &Options,
    front_end: &FrontEnd,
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
    let mut loaded = rows(schema.clone(), front_end.clone(), (paths, notes), options)?;
    loaded.dataset.labels = classes;
    Ok(loaded)
}

/// The pictures in the subfolders of `folder`, each with its subfolder's name.
fn labelled(folder: &Path, files: Vec<PathBuf>) -> Result<Vec<(PathBuf, String)>> {
    let label = |path: PathBuf| {
        let mut below = path.iter().skip(folder.iter().count());
        let Some(class) = below.next().filter(|_| below.next().is_some()) else {
            return Err(PictureFault::NoClass(path));
        };
        let class = names::tidy(&class.to_string_lossy()).into_owned();
        Ok((path, class))
    };
    files.into_iter().map(label).collect()
}

/// Refuses a data set's top folder, whose `train` and `test` would be learnt as classes.
fn check_splits(classes: &[String]) -> Result<()> {
    let is_split = |class: &String| SPLITS.contains(&names::fold(class).as_str());
    match classes.iter().all(is_split) {
        true => Err(PictureFault::Splits(classes.into())),
        false => Ok(()),
    }
}

/// The subfolders of `folder` that have none of the `pictures`.
fn empty_classes(folder: &Path, pictures: &[PathBuf]) -> BTreeSet<PathBuf> {
    let depth = folder.iter().count();
    let used: HashSet<_> = pictures
        .iter()
        .filter_map(|path| path.iter().nth(depth))
        .collect();
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let unused = entries.filter(|entry| {
        let name = entry.file_name();
        !used.contains(&*name) && !listing::is_passed_over(&name)
    });
    unused
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect()
}

/// A note on each file that is a copy of an earlier one, as `photo (1).jpg` is. Only files whose
/// rows agree are read again.
fn copies(loaded: &Loaded) -> Vec<Note> {
    let (mut firsts, mut seen, hasher) = (HashMap::new(), HashSet::new(), RandomState::new());
    let mut is_new =
        |path| std::fs::read(path).map_or(true, |file| seen.insert(hasher.hash_one(file)));
    let mut notes = Vec::new();
    for (path, row) in loaded.paths.iter().zip(loaded.dataset.rows()) {
        let pixels = hasher.hash_one(Vec::from_iter(row.iter().map(|&pixel| pixel as i16)));
        let Some(first) = firsts.get_mut(&pixels) else {
            firsts.insert(pixels, Some(path));
            continue;
        };
        if let Some(first) = first.take() {
            is_new(first);
        }
        notes.extend((!is_new(path)).then(|| FileNote::Copy.on(path)));
    }
    notes
}

/// A number for each of `files`, by the name of the folder below its class's.
fn groups(folder: &Path, files: &[(PathBuf, String)]) -> Result<Vec<u32>> {
    let mut numbers = BTreeMap::new();
    let number = |(path, _): &(PathBuf, String)| {
        let name = path
            .parent()
            .and_then(|above| above.iter().nth(folder.iter().count() + 1));
        let name = name.ok_or_else(|| PictureFault::NoGroup(path.clone()))?;
        let next = numbers.len() as u32;
        Ok(*numbers.entry(name.to_owned()).or_insert(next))
    };
    files.iter().map(number).collect()
}

/// A size of the shape of `picture`, with at most `most` pixels a side.
pub(crate) fn fitting_size(picture: &Picture, most: u16) -> (u8, u8) {
    let (width, height) = picture.layout().size();
    let longer = u32::from(width.max(height).max(most));
    let side = |side: u16| ((u32::from(side) * u32::from(most) + longer / 2) / longer).max(1) as u8;
    (side(width), side(height))
}

/// A column for each pixel or output of `front_end`, and the classes among `files`.
fn schema(front_end: &FrontEnd, files: &[(PathBuf, String)]) -> Result<Schema> {
    let (width, height) = front_end.picture_size().unwrap_or_default();
    let pixel = |at| Column::numeric(format!("x{}y{}", at % width, at / width));
    let columns = match front_end.trunk() {
        Some(trunk) => trunk.columns(),
        None if width * height > limits::COLUMNS => return Err(PictureFault::TooManyPixels),
        None => (0..width * height).map(pixel).collect(),
    };
    let classes: BTreeSet<_> = files
        .iter()
        .map(|(_, class)| names::category(class).into_owned())
        .collect();
    let mut classes = Vec::from_iter(classes);
    names::sort_categories(&mut classes);
    Ok(Schema {
        columns,
        label: "folder".into(),
        classes,
    })
}

/// The index in `schema` of each file's class.
fn labels(schema: &Schema, files: &[(PathBuf, String)]) -> Result<Vec<u16>> {
    let classes = Names::new(&schema.classes);
    let index = |(_, class): &(PathBuf, String)| match classes.find(class) {
        Some(index) => Ok(index as u16),
        None => Err(PictureFault::UnknownClass(
            class.clone(),
            schema.classes.clone(),
        )),
    };
    files.iter().map(index).collect()
}

/// A row for each of `paths`, with no labels yet.
pub(crate) fn rows(
    schema: Schema,
    front_end: FrontEnd,
    (paths, mut notes): (Vec<PathBuf>, Vec<Note>),
    options: &Options,
) -> Result<Loaded, Error> {
    let options = front_end.opening(options);
    let row = |path: &PathBuf| {
        let picture = options.open(path)?;
        Ok((front_end.look(&picture)?, picture.notes().to_vec()))
    };
    let mut cells = Vec::new();
    for row in paths.par_iter().map(row).collect::<Vec<Result<_, Error>>>() {
        let (row, said) = row?;
        cells.extend(row);
        notes.extend(said);
    }
    Ok(Loaded {
        dataset: Dataset::new(schema, cells, Vec::new()),
        front_end,
        paths,
        notes: Note::merged(notes),
    })
}
