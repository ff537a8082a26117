//! The named parts of a frame, for each of which a classifier answers.
//!
//! ```text
//! section: | frame's width: u16 | height: u16 | region ... |
//! region:  | x: u16 | y: u16 | width: u16 | height: u16 | length: u8 | name |
//! ```

use super::header::CRC;
use crate::error::{Error, Part};
use crate::limits;

/// A named rectangle, in the pixels of an upright frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region<'a> {
    /// The left edge.
    pub x: u16,
    /// The top edge.
    pub y: u16,
    /// The width.
    pub width: u16,
    /// The height.
    pub height: u16,
    frame: (u16, u16),
    name: &'a [u8],
}

impl<'a> Region<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        core::str::from_utf8(self.name).unwrap_or("\u{FFFD}")
    }

    /// The width and height of the frame that it was drawn on, if the model says. No other will do.
    pub fn frame(&self) -> Option<(u16, u16)> {
        (self.frame != (0, 0)).then_some(self.frame)
    }

    /// Whether it has pixels, which all lie in a frame of this width and height.
    #[inline(never)]
    pub fn lies_in(&self, (width, height): (u16, u16)) -> bool {
        let fits = |edge, length, side: u16| (1..=side.saturating_sub(edge)).contains(&length);
        fits(self.x, self.width, width) && fits(self.y, self.height, height)
    }
}

/// An iterator over the regions of a model.
#[derive(Clone, Debug, Default)]
pub struct Regions<'a> {
    frame: (u16, u16),
    rest: &'a [u8],
}

impl<'a> Regions<'a> {
    /// Those of `section`, as far as it is whole.
    #[doc(hidden)]
    pub fn new(section: &'a [u8]) -> Self {
        match section {
            [a, b, c, d, rest @ ..] => Self {
                frame: (u16::from_le_bytes([*a, *b]), u16::from_le_bytes([*c, *d])),
                rest,
            },
            _ => Self::default(),
        }
    }

    /// Checks that `section` is whole, and that each of its regions lies in its frame.
    pub(crate) fn check(section: &[u8]) -> Result<(), Error> {
        const LARGEST: (u16, u16) = (limits::FRAME_SIDE as u16, limits::FRAME_SIDE as u16);
        let (mut regions, mut count) = (Regions::new(section), 0);
        for region in &mut regions {
            Part::Inputs.require(region.lies_in(region.frame().unwrap_or(LARGEST)))?;
            count += 1;
        }
        Part::Inputs.require(regions.rest.is_empty() && (1..=limits::REGIONS).contains(&count))
    }

    /// `fingerprint` with their names. Their places are left out, so that a camera may be moved.
    #[cfg_attr(feature = "regions", inline(never))]
    pub(crate) fn fingerprint(self, fingerprint: u32) -> u32 {
        self.fold(fingerprint, |so_far, Region { name, .. }| {
            let mut digest = CRC.digest();
            digest.update(&so_far.to_le_bytes());
            digest.update(name);
            digest.finalize()
        })
    }
}

impl<'a> Iterator for Regions<'a> {
    type Item = Region<'a>;

    #[cfg_attr(feature = "regions", inline(never))]
    #[cfg_attr(not(feature = "regions"), inline(always))]
    fn next(&mut self) -> Option<Region<'a>> {
        // A build without regions can see that no model has any.
        cfg!(feature = "regions").then_some(())?;
        let (&[a, b, c, d, e, f, g, h, length], rest) = self.rest.split_first_chunk()?;
        let (name, rest) = rest.split_at_checked(length.into())?;
        self.rest = rest;
        Some(Region {
            x: u16::from_le_bytes([a, b]),
            y: u16::from_le_bytes([c, d]),
            width: u16::from_le_bytes([e, f]),
            height: u16::from_le_bytes([g, h]),
            frame: self.frame,
            name,
        })
    }
}
