//! Boxes that mark objects in photos.

use crate::base::error::{Error, PictureFault, ReadFault, RowFault};
use crate::data::{note::Note, table};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use tinyvote_firmware::scan::Rect;
use unicode_normalization::UnicodeNormalization;

/// A box in pixels, which may be fractional and may leave its photo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub fn around((x, y): (f32, f32), width: f32, height: f32) -> Self {
        Self {
            x: x - width / 2.0,
            y: y - height / 2.0,
            width,
            height,
        }
    }

    pub fn centre(&self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    /// The area that they share over the area that they cover.
    pub fn overlap(&self, other: &Self) -> f32 {
        let shared = |a: f32, a_size: f32, b: f32, b_size: f32| {
            ((a + a_size).min(b + b_size) - a.max(b)).max(0.0)
        };
        let both = shared(self.x, self.width, other.x, other.width)
            * shared(self.y, self.height, other.y, other.height);
        both / (self.width * self.height + other.width * other.height - both)
    }

    /// Whether `found` counts as this object. People draw boxes tighter or looser than a
    /// detector's window, so this asks for less than the usual half.
    pub fn is_found_by(&self, found: Rect) -> bool {
        self.overlap(&found.into()) >= 0.3
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        Self {
            x: rect.x.into(),
            y: rect.y.into(),
            width: rect.width.into(),
            height: rect.height.into(),
        }
    }
}

/// A photo with all of its objects.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marked {
    pub path: PathBuf,
    /// Each object's box, and the person or recording that it belongs to, if the file says.
    pub objects: Vec<(Area, Option<String>)>,
}

impl Marked {
    /// Fails unless the middle of each box lies in a photo of this size.
    pub fn check_size(&self, width: u32, height: u32) -> Result<(), Error> {
        for (area, _) in &self.objects {
            let (x, y) = area.centre();
            if !((0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y)) {
                let (corner, size) = ((area.x, area.y), (width, height));
                let fault = PictureFault::BoxOutside { corner, size };
                return Err(Error::read(&self.path, fault));
            }
        }
        Ok(())
    }
}

/// Reads a table of `file,x,y,w,h` and perhaps `group`, whose files are relative to its folder.
/// A row without a box names a photo without objects.
pub(crate) fn read(
    path: &Path,
    options: &table::Options,
) -> Result<(Vec<Marked>, Vec<Note>), Error> {
    marked(path, options).map_err(|fault| Error::read(path, fault))
}

fn marked(path: &Path, options: &table::Options) -> Result<(Vec<Marked>, Vec<Note>), ReadFault> {
    let texts = ["file", "group", "class", "label", "category"];
    let (records, mut notes) = table::records(path, options, texts, ["x", "y", "w", "h"])?;
    let folder = path.parent().unwrap_or(path);
    let mut photos = BTreeMap::<PathBuf, Vec<(Area, _)>>::new();
    let mut first_spellings = HashMap::new();
    let (mut kinds, mut repeats) = (BTreeSet::new(), None);
    for record in records {
        let (row, [file, group, kind @ ..], values) = (record.row, record.texts, record.numbers);
        if file.is_empty() {
            return Err(RowFault::NoFile.at(row));
        }
        let file = located(folder, &file);
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        let file = first_spellings.entry(real).or_insert(file);
        let objects = photos.entry(file.clone()).or_default();
        if values.iter().all(|value| value.is_nan()) {
            continue;
        }
        let [x, y, width, height] = values;
        if !(values.iter().all(|value| value.abs() < 1e5) && width.min(height) >= 1.0) {
            return Err(RowFault::NotABox.at(row));
        }
        kinds.extend(kind.into_iter().find(|kind| !kind.is_empty()));
        let area = Area {
            x,
            y,
            width,
            height,
        };
        if objects.iter().any(|(other, _)| *other == area) {
            repeats.get_or_insert((0, row)).0 += 1;
        } else {
            objects.push((area, Some(group).filter(|group| !group.is_empty())));
        }
    }
    notes.extend(repeats.map(|(rows, first)| Note::RepeatedBoxes { rows, first }));
    notes.extend((kinds.len() > 1).then(|| Note::MixedBoxes(kinds.into_iter().collect())));
    let marked = |(path, objects)| Marked { path, objects };
    Ok((photos.into_iter().map(marked).collect(), notes))
}

/// The photo that a table in `folder` calls `file`, perhaps with Windows' backslashes, or with
/// accents that macOS stored decomposed.
fn located(folder: &Path, file: &str) -> PathBuf {
    let join = |file: &str| {
        let parts = Path::new(file).components();
        folder.join(PathBuf::from_iter(
            parts.filter(|part| *part != Component::CurDir),
        ))
    };
    let slashed = file.replace('\\', "/");
    let mut spellings = [file, &slashed, &String::from_iter(slashed.nfd())]
        .map(join)
        .into_iter();
    spellings
        .find(|path| path.exists())
        .unwrap_or_else(|| join(&slashed))
}
