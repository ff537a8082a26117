//! Boxes that mark objects in photos.

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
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

#[derive(Deserialize)]
struct Row {
    file: PathBuf,
    x: Option<f32>,
    y: Option<f32>,
    w: Option<f32>,
    h: Option<f32>,
    group: Option<String>,
}

/// Reads a CSV of `file,x,y,w,h` and perhaps `group`, whose files are relative to its folder.
/// A row without a box names a photo without objects.
pub(crate) fn read(path: &Path) -> Result<Vec<Marked>> {
    let read = || {
        let text = DecodeReaderBytes::new(File::open(path)?);
        let mut reader = csv::ReaderBuilder::new()
            .trim(csv::Trim::All)
            .from_reader(text);
        let header = reader.headers()?;
        for name in ["file", "x", "y", "w", "h"] {
            let found = header.iter().collect::<Vec<_>>();
            ensure!(
                found.contains(&name),
                "it needs the columns file,x,y,w,h, with commas between them, and has {found:?}"
            );
        }
        let mut photos = BTreeMap::<PathBuf, Vec<_>>::new();
        for (row, number) in reader.deserialize().zip(2..) {
            let row: Row = row?;
            let objects = photos.entry(row.file).or_default();
            let values = [row.x, row.y, row.w, row.h];
            if values != [None; 4] {
                let [x, y, width, height] = values.map(|value| value.unwrap_or(f32::NAN));
                ensure!(
                    [x, y, width, height].iter().all(|value| value.abs() < 1e5)
                        && width.min(height) >= 1.0,
                    "row {number}: a box needs x, y, w and h in pixels, with w and h at least 1"
                );
                objects.push((
                    Area {
                        x,
                        y,
                        width,
                        height,
                    },
                    row.group,
                ));
            }
        }
        ensure!(!photos.is_empty(), "it has no rows");
        let folder = path.parent().unwrap_or(path);
        let marked = |(file, objects)| Marked {
            path: folder.join(file),
            objects,
        };
        Ok(photos.into_iter().map(marked).collect())
    };
    read().with_context(|| format!("cannot read the boxes in {}", path.display()))
}
