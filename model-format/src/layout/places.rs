//! The lines and zones at which a detector's objects are counted.
//!
//! ```text
//! section: | frame: optional (width, height) | skips still: bool | place ... |
//! place:   | 0 for a line, 1 for a zone | x1 | y1 | x2 | y2 | name |
//! ```

use crate::error::{Error, Part};
use crate::limits;
use serde::{Deserialize, Serialize};

/// What a place is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outline {
    /// A line between its two points, which objects cross.
    #[default]
    Line,
    /// A rectangle between its top left and bottom right corners, which objects enter and leave.
    Zone,
}

/// A named line or zone, in the pixels of an upright frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place<'a> {
    /// Which of the two it is.
    pub outline: Outline,
    /// Its points, each as x and y.
    pub points: [[u16; 2]; 2],
    /// Its name.
    pub name: &'a str,
}

impl Place<'_> {
    /// Whether it has a length or an area, and its points could be in a frame.
    pub fn is_valid(&self) -> bool {
        let [from, to] = self.points;
        let is_drawn = match self.outline {
            Outline::Line => from != to,
            Outline::Zone => from[0] < to[0] && from[1] < to[1],
        };
        is_drawn && usize::from(from[0] | from[1] | to[0] | to[1]) <= limits::FRAME_SIDE
    }

    /// Whether it starts within a frame of this width and height.
    pub fn meets(&self, (width, height): (u16, u16)) -> bool {
        let [from, to] = self.points;
        from[0].min(to[0]) < width && from[1].min(to[1]) < height
    }
}

/// An iterator over the lines and zones of a model.
#[derive(Clone, Debug, Default)]
pub struct Places<'a> {
    /// The width and height of the frame that they were drawn on, if the model says. No other will do.
    pub frame: Option<(u16, u16)>,
    /// Whether the camera is fixed, so that the still parts of its frames need no scan.
    pub skips_still: bool,
    rest: &'a [u8],
}

impl<'a> Places<'a> {
    /// Those of `section`, up to the first that is malformed.
    #[inline(never)]
    pub(crate) fn read(section: &'a [u8]) -> Option<Self> {
        let ((frame, skips_still), rest) = postcard::take_from_bytes(section).ok()?;
        Some(Self {
            frame,
            skips_still,
            rest,
        })
    }

    pub(crate) fn check(section: &'a [u8]) -> Result<Self, Error> {
        let places = Self::read(section).ok_or(Part::Events)?;
        let (mut each, mut count) = (places.clone(), 0);
        for place in &mut each {
            Part::Events.require(place.is_valid() && place.name.len() <= limits::PLACE_BYTES)?;
            count += 1;
        }
        Part::Events.require(each.rest.is_empty() && count <= limits::PLACES)?;
        Ok(places)
    }
}

impl<'a> Iterator for Places<'a> {
    type Item = Place<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Place<'a>> {
        let (place, rest) = postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        Some(place)
    }
}
