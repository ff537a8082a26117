//! Boxes that mark objects in photos.

use crate::base::error::Error;
use crate::data::{Note, table};
use anyhow::ensure;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::Rect;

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
                let fault = anyhow::anyhow!(
                    "the box at {},{} is outside it, which is {width}x{height}",
                    area.x,
                    area.y
                );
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
    let read = || {
        let mut photos = BTreeMap::<PathBuf, Vec<_>>::new();
        for record in table::records(path, options, ["file", "group"], ["x", "y", "w", "h"])? {
            let (row, [file, group], values) = (record.row, record.texts, record.numbers);
            ensure!(!file.is_empty(), "row {row} names no file");
            let objects = photos.entry(file.into()).or_default();
            if !values.iter().all(|value| value.is_nan()) {
                let [x, y, width, height] = values;
                ensure!(
                    values.iter().all(|value| value.abs() < 1e5) && width.min(height) >= 1.0,
                    "row {row}: a box needs x, y, w and h in pixels, with w and h at least 1"
                );
                let area = Area {
                    x,
                    y,
                    width,
                    height,
                };
                objects.push((area, Some(group).filter(|group| !group.is_empty())));
            }
        }
        let folder = path.parent().unwrap_or(path);
        let marked = |(file, objects): (PathBuf, _)| Marked {
            path: folder.join(file),
            objects,
        };
        Ok((photos.into_iter().map(marked).collect(), Vec::new()))
    };
    read().map_err(|fault: anyhow::Error| Error::read(path, fault))
}
