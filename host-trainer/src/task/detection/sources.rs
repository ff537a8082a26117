//! The files that a detector is learnt from, and the classes in them.

use crate::base::error::{OptionFault, Result};
use crate::data::pictures::boxes::{self, Marked};
use crate::data::{Note, pictures, table};
use crate::task::warning::Warning;
use std::collections::BTreeSet;
use std::path::PathBuf;
use tinyvote_format::{limits, write};

/// The fewest objects that are trained on.
pub(super) const LEAST_OBJECTS: usize = 16;
/// A marked photo with fewer pixels outside its boxes may be a crop, and no background.
const LEAST_OUTSIDE: f32 = 12_000.0;

/// The files that a detector is learnt from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// Folders of pictures that the object fills. Each subfolder is one person or specimen.
    pub crops: Vec<PathBuf>,
    /// Photos with every object marked: tables of `file,x,y,w,h`, COCO files, or VOC or YOLO folders.
    pub boxes: Vec<PathBuf>,
    /// The labels of the boxes to learn; all by default. Boxes of other labels are background.
    pub classes: Vec<String>,
    /// How those tables are parsed.
    pub reading: table::Options,
    /// Folders of photos without the object.
    pub backgrounds: Vec<PathBuf>,
}

/// A picture that one object fills.
#[derive(Clone, Debug)]
pub(super) struct Crop {
    pub path: PathBuf,
    /// Its subfolder, such as one person's, which is never split between training and validation.
    pub group: PathBuf,
}

/// What some [`Sources`] hold, before any picture is opened.
#[derive(Clone, Debug, Default)]
pub(super) struct Listing {
    pub crops: Vec<Crop>,
    /// The class of the crops.
    pub unlabelled: String,
    /// Each mark has the name of its class.
    pub photos: Vec<Marked>,
    pub backgrounds: Vec<PathBuf>,
    /// The objects' classes, in order.
    pub classes: Vec<String>,
    pub notes: Vec<Note>,
}

/// The pictures in `folders`.
pub(super) fn list(folders: &[PathBuf], notes: &mut Vec<Note>) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for folder in folders.chunks(1) {
        let (paths, said) = pictures::Options::default().list(folder)?;
        all.extend(paths);
        notes.extend(said);
    }
    Ok(all)
}

impl Listing {
    /// Lists `sources`. With a `name`, all objects are of that one class.
    pub fn read(sources: &Sources, name: Option<&str>) -> Result<Self> {
        let mut listing = Self::default();
        for folder in sources.crops.chunks(1) {
            let crop = |path: PathBuf| Crop {
                group: path.iter().take(folder[0].iter().count() + 1).collect(),
                path,
            };
            (listing.crops).extend(list(folder, &mut listing.notes)?.into_iter().map(crop));
        }
        for path in &sources.boxes {
            let (photos, notes) = boxes::read(path, &sources.reading, &sources.classes)?;
            listing.photos.extend(photos);
            listing.notes.extend(notes);
        }
        listing.backgrounds = list(&sources.backgrounds, &mut listing.notes)?;
        listing.name_classes(name);
        let (classes, most, bytes) = (&listing.classes, limits::OBJECTS, limits::NAME_BYTES);
        OptionFault::check(
            classes.len() <= most && classes.iter().all(|class| class.len() <= bytes),
            "class",
            format_args!("given, to pick at most {most} labels of at most {bytes} bytes"),
        )?;
        Ok(listing)
    }

    /// The labels of the objects that count, one for each.
    fn labels(&self) -> impl Iterator<Item = &str> {
        let marks = self.photos.iter().flat_map(|photo| &photo.objects);
        let crops = self.crops.iter().map(|_| &*self.unlabelled);
        (marks
            .filter(|mark| !mark.ignored)
            .filter_map(|mark| mark.class.as_deref()))
        .chain(crops)
    }

    /// Objects without a label join the only class, or else make one of their own.
    fn name_classes(&mut self, name: Option<&str>) {
        let crops = std::mem::take(&mut self.crops);
        let labels = Vec::from_iter(BTreeSet::from_iter(self.labels()));
        self.unlabelled = match (name, &labels[..]) {
            (Some(name), _) | (None, &[name]) => name.into(),
            _ => "object".into(),
        };
        self.crops = crops;
        for mark in self.photos.iter_mut().flat_map(|photo| &mut photo.objects) {
            if name.is_some() || mark.class.is_none() {
                mark.class = Some(self.unlabelled.clone());
            }
        }
        self.classes = BTreeSet::from_iter(self.labels())
            .into_iter()
            .map(String::from)
            .collect();
    }

    /// Each class, with the number of its objects.
    pub fn counts(&self) -> Vec<(String, usize)> {
        let count = |class: &String| self.labels().filter(|label| label == class).count();
        Vec::from_iter(
            self.classes
                .iter()
                .map(|class| (class.clone(), count(class))),
        )
    }

    pub fn rare_classes(&self) -> Option<Warning> {
        let mut rare = self.counts();
        rare.retain(|&(_, count)| count < LEAST_OBJECTS);
        (!rare.is_empty()).then_some(Warning::FewObjects(rare))
    }

    /// Whether the objects of `photo`, which has so many `pixels`, leave enough of it to learn the
    /// background from. Unless there are other backgrounds, half of a small one will do.
    pub fn is_scene(&self, photo: &Marked, pixels: usize) -> bool {
        let areas = photo
            .objects
            .iter()
            .map(|mark| mark.area.width * mark.area.height);
        let covered: f32 = areas.sum();
        let outside = pixels as f32 - covered;
        photo.objects.is_empty()
            || outside >= LEAST_OUTSIDE
            || self.backgrounds.is_empty() && outside >= covered
    }

    /// The model's section of names.
    pub fn names(&self) -> Vec<u8> {
        let objects = self.classes.iter().map(String::as_str);
        write::names("object", ["background"].into_iter().chain(objects), [])
    }
}
