//! Boxes in any format, and the choice of classes among them.

use super::folder::Folder;
use super::marked::{Mark, Marked};
use super::sheet::{Sheet, Units};
use super::{coco, list, voc, yolo, yolo_names::Names};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use crate::base::file::has_ending;
use crate::data::Part;
use crate::data::note::{FileNote, Note};
use crate::data::{
    names::{fold, tidy, twin_words},
    table,
};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, hash_map::Entry};
use std::path::{Path, PathBuf};

/// Reads a table, a COCO JSON file, or a folder that a labelling tool exported. Unless `classes`
/// is empty, the boxes of other classes are dropped, and their photos stay.
pub(crate) fn read(
    path: &Path,
    options: &table::Options,
    classes: &[String],
) -> Result<(Vec<Marked>, Vec<Note>)> {
    Labelled::read(path, options, Part::Training)?.keep(classes)
}

/// Whether the folder at `path` holds labels.
pub(crate) fn is_labelled(path: &Path) -> bool {
    Folder::open(path).is_ok_and(|folder| Format::all_in(&folder).next().is_some())
}

/// The formats of a folder, in the order in which they are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Coco,
    Voc,
    Yolo,
}

impl Format {
    /// Each format that `folder` holds, with its files.
    fn all_in(folder: &Folder) -> impl Iterator<Item = (Self, Vec<&Path>)> {
        let formats = [
            (Self::Coco, "json", coco::is_meant as fn(&Path) -> bool),
            (Self::Voc, "xml", voc::is_meant),
            (Self::Yolo, "txt", yolo::is_meant),
        ];
        formats
            .into_iter()
            .filter_map(|(format, ending, is_meant)| {
                // Beside sound labels, a file with a photo's name is read whatever it holds.
                let belongs = |file: &&Path| {
                    (format != Self::Coco && folder.has_namesake(file)) || is_meant(file)
                };
                (folder.ending_in(ending).any(is_meant))
                    .then(|| (format, folder.ending_in(ending).filter(belongs).collect()))
            })
    }
}

/// All that some files say, before the boxes are checked.
#[derive(Debug)]
pub(crate) struct Labelled {
    path: PathBuf,
    sheets: Vec<Sheet>,
    notes: Vec<Note>,
}

impl Labelled {
    /// Of a data set that comes in parts, it reads the one nearest to `part`.
    pub fn read(path: &Path, options: &table::Options, part: Part) -> Result<Self> {
        let mut labelled = Self {
            path: path.into(),
            sheets: Vec::new(),
            notes: Vec::new(),
        };
        if path.is_dir() {
            labelled.add_folder(path)?;
            let note = part.keep(&mut labelled.sheets, |sheet| {
                sheet.photo.strip_prefix(path).unwrap_or(Path::new(""))
            });
            labelled.notes.extend(note);
        } else if has_ending(path, &["json"]) {
            labelled.sheets = coco::read(path)?;
        } else if has_ending(path, &["xml", "yaml", "yml"]) && path.exists() {
            return Err(Error::read(path, BoxFault::PartOfAFolder));
        } else {
            (labelled.sheets, labelled.notes) =
                list::read(path, options).map_err(|fault| Error::read(path, fault))?;
            return Ok(labelled);
        }
        if labelled.sheets.is_empty() {
            return Err(Error::read(path, BoxFault::NoPhotos));
        }
        for note in Vec::from_par_iter(labelled.sheets.par_iter_mut().map(Sheet::fit)) {
            labelled.notes.extend(note?);
        }
        labelled.group_copies();
        Ok(labelled)
    }

    fn add_folder(&mut self, path: &Path) -> Result<()> {
        let folder = Folder::open(path)?;
        let mut formats = Format::all_in(&folder);
        let (format, files) = formats
            .next()
            .ok_or_else(|| Error::read(path, BoxFault::NoLabels))?;
        let unread = formats.flat_map(|(_, files)| files);
        self.notes
            .extend(unread.map(|file| FileNote::OtherFormat.on(file)));
        let mut names = HashMap::new();
        let has_keypoints = format == Format::Yolo && yolo::are_keypoints(&files);
        for file in files {
            let sheets = match format {
                Format::Coco => coco::read(file)?,
                Format::Voc => Vec::from_iter(voc::read(file, &folder)?),
                Format::Yolo => {
                    let names = match names.entry(file.parent().unwrap_or(path)) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            let names = Names::near(new.key())?;
                            new.insert(names)
                        }
                    };
                    Vec::from_iter(yolo::read(file, &folder, names, has_keypoints)?)
                }
            };
            self.notes
                .extend(sheets.is_empty().then(|| FileNote::NoPhoto.on(file)));
            self.sheets.extend(sheets);
        }
        if format != Format::Coco {
            self.add_unlabelled(&folder);
        }
        Ok(())
    }

    /// Tools write no file for a photo without objects. A folder without any has not been labelled.
    fn add_unlabelled(&mut self, folder: &Folder) {
        let labelled: HashSet<_> = self
            .sheets
            .iter()
            .map(|sheet| sheet.photo.clone())
            .collect();
        let folders: HashSet<_> = labelled.iter().map(|photo| photo.parent()).collect();
        for photo in folder
            .photos
            .iter()
            .filter(|photo| !labelled.contains(*photo))
        {
            if folders.contains(&photo.parent()) {
                self.notes.push(FileNote::NoObjects.on(photo));
                self.sheets.push(Sheet::new(photo, photo, Units::Pixels));
            } else {
                self.notes.push(FileNote::NotLabelled.on(photo));
            }
        }
    }

    /// Roboflow calls its altered copies of a photo `NAME.rf.HASH`. No split may separate them.
    fn group_copies(&mut self) {
        for sheet in &mut self.sheets {
            let name = sheet
                .photo
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            let original = name.split_once(".rf.").map(|(original, _)| original);
            for (_, mark) in &mut sheet.marks {
                mark.group = original.map(String::from);
            }
        }
    }

    /// Whether the boxes were fitted to the photos as their files show them.
    pub fn is_fitted(&self) -> bool {
        self.sheets.iter().any(|sheet| sheet.size.is_some())
    }

    /// The classes that some box has, in order.
    pub fn classes(&self) -> Vec<String> {
        let marks = self.sheets.iter().flat_map(|sheet| &sheet.marks);
        let classes = BTreeSet::from_iter(marks.filter_map(|(_, mark)| mark.class.as_ref()));
        classes.into_iter().cloned().collect()
    }

    /// Each photo once, with its boxes of `classes`, or with all if that is empty.
    pub fn keep(self, classes: &[String]) -> Result<(Vec<Marked>, Vec<Note>)> {
        let known = self.classes();
        let classes = Vec::from_iter(classes.iter().map(|class| tidy(class).into_owned()));
        if let Some(class) = classes.iter().find(|class| !known.contains(class)) {
            return Err(Error::read(
                &self.path,
                BoxFault::NoSuchClass(class.clone(), known),
            ));
        }
        // Of two spellings of a label, one would silently be background or a class of its own.
        let is_near = |kind: &String| {
            classes.is_empty() || classes.iter().any(|class| fold(class) == fold(kind))
        };
        let near = Vec::from_iter(known.into_iter().filter(is_near));
        if let Some(both) =
            twin_words(&near).filter(|both| !both.iter().all(|it| classes.contains(it)))
        {
            return Err(Error::read(&self.path, BoxFault::TwinClasses(both)));
        }
        let mut photos = BTreeMap::<PathBuf, Vec<Mark>>::new();
        let (mut notes, mut first_spellings, mut repeats) = (self.notes, HashMap::new(), None);
        for sheet in &self.sheets {
            let real = sheet
                .photo
                .canonicalize()
                .unwrap_or_else(|_| sheet.photo.clone());
            let photo = first_spellings.entry(real).or_insert(&sheet.photo);
            let objects = photos.entry(photo.to_path_buf()).or_default();
            for (place, mark) in &sheet.marks {
                let is_named = mark
                    .class
                    .as_ref()
                    .is_some_and(|class| classes.contains(class));
                // One box may be an object of each of two classes that are both asked for.
                let repeats_it = |other: &Mark| {
                    other.area == mark.area && (!is_named || other.class == mark.class)
                };
                match (objects.iter().any(repeats_it), place) {
                    (true, BoxPlace::Row(row)) => repeats.get_or_insert((0, *row)).0 += 1,
                    (true, _) => notes.push(FileNote::RepeatedBox.on(&sheet.photo)),
                    (false, _) if !is_named && !classes.is_empty() => {}
                    (false, _) if mark.area.is_speck() => {
                        notes.push(FileNote::Speck.on(&sheet.photo))
                    }
                    (false, _) => {
                        sheet.check(*place, &mark.area)?;
                        objects.push(mark.clone());
                    }
                }
            }
        }
        notes.extend(repeats.map(|(rows, first)| Note::RepeatedBoxes { rows, first }));
        let marked = |(path, objects)| Marked { path, objects };
        Ok((
            photos.into_iter().map(marked).collect(),
            Note::merged(notes),
        ))
    }
}
