//! The lines and zones at which a detector counts.

use crate::base::error::OptionFault;
use crate::base::text::{listed, quoted};
use serde::Serialize;
use std::fmt;
use tinyvote_format::limits::{FRAME_SIDE, PLACE_BYTES, PLACES};
use tinyvote_format::{Model, Outline, write};

/// A named line or zone, in the pixels of an upright frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// Its name.
    pub name: String,
    /// Which of the two it is.
    pub outline: Outline,
    /// A line's ends, or a zone's top left and bottom right corners, each as x and y.
    pub points: [[u16; 2]; 2],
}

impl Place {
    /// From a line's x1, y1, x2 and y2, or a zone's x, y, width and height.
    pub fn new(name: String, outline: Outline, [x, y, right, down]: [u16; 4]) -> Self {
        let last = match outline {
            Outline::Line => [right, down],
            Outline::Zone => [x.saturating_add(right), y.saturating_add(down)],
        };
        Self {
            name,
            outline,
            points: [[x, y], last],
        }
    }

    fn stored(&self) -> tinyvote_format::Place<'_> {
        tinyvote_format::Place {
            outline: self.outline,
            points: self.points,
            name: &self.name,
        }
    }
}

impl From<tinyvote_format::Place<'_>> for Place {
    fn from(place: tinyvote_format::Place<'_>) -> Self {
        Self {
            name: place.name.into(),
            outline: place.outline,
            points: place.points,
        }
    }
}

/// A line or a zone, and what has been counted there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counted {
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// The crossings forward, or the entries.
    pub forward: u32,
    /// The crossings back, or the exits.
    pub back: u32,
}

impl Counted {
    pub(crate) fn new(place: Place, [forward, back]: [u32; 2]) -> Self {
        Self {
            place,
            forward,
            back,
        }
    }
}

impl fmt::Display for Counted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, forward, back) = (&self.place.name, self.forward, self.back);
        match self.place.outline {
            Outline::Line => write!(f, "{name}: {forward} forward, {back} back"),
            Outline::Zone => {
                let inside = forward.wrapping_sub(back);
                write!(f, "{name}: {inside} inside, {forward} in, {back} out")
            }
        }
    }
}

/// The lines and zones of a detector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Places {
    /// Each, in the order of the counts.
    pub each: Vec<Place>,
    /// The width and height of the frame that they were drawn on. Any other is then refused.
    pub frame: Option<(u16, u16)>,
}

impl Places {
    /// Those of `model`.
    pub fn of(model: &Model<'_>) -> Self {
        let places = model.places().unwrap_or_default();
        Self {
            frame: places.frame,
            each: places.map(Place::from).collect(),
        }
    }

    /// What a detector with these does, for people.
    pub(crate) fn worded(&self, skips_still: bool) -> String {
        let named = |place: &Place| match place.outline {
            Outline::Line => format!("the line {}", quoted(&place.name)),
            Outline::Zone => format!("the zone {}", quoted(&place.name)),
        };
        let counts = match self.each.is_empty() {
            true => "nothing".into(),
            false => format!("at {}", listed(self.each.iter().map(named), "and")),
        };
        match skips_still {
            true => format!("it counts {counts}, and skips the still parts of a frame"),
            false => format!("it counts {counts}, and scans whole frames"),
        }
    }

    /// Fails unless a model can hold them.
    pub(super) fn check(&self) -> Result<(), OptionFault> {
        let frame = (self.frame).unwrap_or((FRAME_SIDE as u16, FRAME_SIDE as u16));
        for (index, place) in self.each.iter().enumerate() {
            let (option, drawn) = match place.outline {
                Outline::Line => ("line", "between two different points"),
                Outline::Zone => ("zone", "a pixel or more each way"),
            };
            let name = &place.name;
            let check = |holds, what: &str| {
                OptionFault::check(holds, option, format!("{what}; {} is not", quoted(name)))
            };
            check(
                index < PLACES,
                &format!("one of at most {PLACES} lines and zones"),
            )?;
            let is_named = !name.trim().is_empty() && name.len() <= PLACE_BYTES;
            check(is_named, &format!("named in 1 to {PLACE_BYTES} bytes"))?;
            check(
                self.each[..index].iter().all(|it| it.name != *name),
                "named once",
            )?;
            let is_within = (place.points.iter()).all(|&[x, y]| x <= frame.0 && y <= frame.1);
            let within = format!("within a frame of {}x{}", frame.0, frame.1);
            check(is_within && place.stored().meets(frame), &within)?;
            check(place.stored().is_valid(), drawn)?;
        }
        Ok(())
    }

    /// Their section of a model file.
    pub(super) fn section(&self, skips_still: bool) -> Vec<u8> {
        let each = (self.each.iter()).flat_map(|place| write::record(&place.stored()));
        (write::record(&(self.frame, skips_still))
            .into_iter()
            .chain(each))
        .collect()
    }
}
