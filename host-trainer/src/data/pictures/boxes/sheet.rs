//! What one file says of one photo, and its boxes in the pixels of that photo.

use super::area::Area;
use super::marked::Mark;
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use crate::data::note::{FileNote, Note};
use crate::data::pictures::decode;
use image::metadata::Orientation;
use std::path::PathBuf;

/// No number of a box is this many pixels: it is far beyond the largest photo.
const FARTHEST: f32 = 1e5;

/// What the numbers of a box are measured in.
#[derive(Clone, Copy, Debug)]
pub(super) enum Units {
    /// Pixels of the upright photo.
    Pixels,
    /// Pixels of a photo of this width and height.
    Stated(f32, f32),
    /// Parts of the upright photo's width and height.
    Fractions,
}

impl Units {
    /// Tools that cannot tell a photo's size leave it out, or write zeros.
    pub fn stated(width: Option<f32>, height: Option<f32>) -> Self {
        match width.zip(height) {
            Some((width, height)) if width >= 1.0 && height >= 1.0 => Self::Stated(width, height),
            _ => Self::Pixels,
        }
    }
}

/// The boxes that `source` gives for `photo`.
#[derive(Clone, Debug)]
pub(super) struct Sheet {
    pub source: PathBuf,
    pub photo: PathBuf,
    pub units: Units,
    /// The upright photo's width and height, once it has been measured.
    pub size: Option<(u32, u32)>,
    pub marks: Vec<(BoxPlace, Mark)>,
}

impl Sheet {
    pub fn new(source: impl Into<PathBuf>, photo: impl Into<PathBuf>, units: Units) -> Self {
        Self {
            source: source.into(),
            photo: photo.into(),
            units,
            size: None,
            marks: Vec::new(),
        }
    }

    /// Reads the photo's header, and brings the boxes to pixels of the upright photo.
    pub fn fit(&mut self) -> Result<Option<Note>> {
        if self.marks.is_empty() {
            return Ok(None);
        }
        let (stored, orientation) =
            decode::shape(&self.photo).map_err(|fault| Error::read(&self.photo, fault))?;
        let (across, down, swapped) = turn_of(orientation);
        let size = if swapped {
            (stored.1, stored.0)
        } else {
            stored
        };
        let (width, height) = (size.0 as f32, size.1 as f32);
        // A resized photo's sides are rounded.
        let has_shape =
            |w: f32, h: f32| (w * height - h * width).abs() <= w.max(h).max(width.max(height));
        let (from, turned, note) = match self.units {
            Units::Pixels => ((width, height), false, None),
            Units::Fractions => ((1.0, 1.0), false, None),
            Units::Stated(w, h) if (w, h) == (width, height) => ((w, h), false, None),
            Units::Stated(w, h) if swapped && (h, w) == (width, height) => {
                ((h, w), true, Some(FileNote::BoxesTurned))
            }
            Units::Stated(w, h) if has_shape(w, h) => ((w, h), false, Some(FileNote::BoxesScaled)),
            Units::Stated(w, h) => {
                let (photo, stated) = (self.photo.clone(), (w as u32, h as u32));
                return Err(Error::read(
                    &self.source,
                    BoxFault::OtherSize {
                        photo,
                        stated,
                        size,
                    },
                ));
            }
        };
        let (wider, taller) = (width / from.0, height / from.1);
        for (_, Mark { area, .. }) in &mut self.marks {
            let Area {
                mut x,
                mut y,
                width: mut w,
                height: mut h,
            } = *area;
            if turned {
                (x, y, w, h) = (y, x, h, w);
                x = if across { width - x - w } else { x };
                y = if down { height - y - h } else { y };
            }
            *area = Area {
                x: x * wider,
                y: y * taller,
                width: w * wider,
                height: h * taller,
            };
        }
        (self.units, self.size) = (Units::Pixels, Some(size));
        Ok(note.map(|note| note.on(&self.photo)))
    }

    /// Fails unless `area` is a box in the photo.
    pub fn check(&self, place: BoxPlace, area: &Area) -> Result<()> {
        let Area {
            x,
            y,
            width,
            height,
        } = *area;
        let is_box = [x, y, width, height]
            .iter()
            .all(|value| value.abs() < FARTHEST)
            && width.min(height) >= 0.0;
        let fault = match self.size {
            _ if !is_box => BoxFault::NotABox(place),
            Some(size) if !area.is_within(size.0, size.1) => BoxFault::Outside {
                place,
                photo: self.photo.clone(),
                size,
            },
            _ => return Ok(()),
        };
        Err(Error::read(&self.source, fault))
    }
}

/// For an orientation that swaps x and y: whether x and y then run backwards, and true.
fn turn_of(orientation: Orientation) -> (bool, bool, bool) {
    match orientation {
        Orientation::Rotate90 => (true, false, true),
        Orientation::Rotate270 => (false, true, true),
        Orientation::Rotate90FlipH => (false, false, true),
        Orientation::Rotate270FlipH => (true, true, true),
        _ => (false, false, false),
    }
}
