//! The named parts of a picture, for each of which a classifier answers.

use super::picture::Picture;
use crate::base::error::{OptionFault, PictureFault};
use crate::base::text::quoted;
use serde::Serialize;
use tinyvote_firmware::scan::{Frame, Rect};
use tinyvote_format::layout::regions::Regions as Stored;
use tinyvote_format::limits::{FRAME_SIDE, NAME_BYTES, REGIONS};
use tinyvote_format::{Model, write};

/// A named rectangle, in the pixels of an upright picture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Region {
    /// Its name.
    pub name: String,
    /// Its place.
    #[serde(flatten)]
    pub rect: Rect,
}

/// The regions of a classifier. With none, it answers for the whole picture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regions {
    /// Each, in the order of the answers.
    pub each: Vec<Region>,
    /// The width and height of the frame that they were drawn on. Any other is then refused.
    pub frame: Option<(u16, u16)>,
}

impl Regions {
    /// Those of `model`.
    pub fn of(model: &Model<'_>) -> Self {
        let owned = |region: tinyvote_format::Region<'_>| Region {
            name: region.name().into(),
            rect: Rect::from(&region),
        };
        Self {
            each: model.regions().map(owned).collect(),
            frame: model.regions().next().and_then(|region| region.frame()),
        }
    }

    /// The frame that they were drawn on, or else the smallest that holds them and a frame of `least`.
    pub(crate) fn frame_from(&self, least: (u16, u16)) -> (u16, u16) {
        let grown = |(width, height): (u16, u16), Region { rect, .. }: &Region| {
            (
                width.max(rect.x.saturating_add(rect.width)),
                height.max(rect.y.saturating_add(rect.height)),
            )
        };
        self.frame
            .unwrap_or_else(|| self.each.iter().fold(least, grown))
    }

    /// Fails unless a model can hold them.
    pub(crate) fn check(&self) -> Result<(), OptionFault> {
        let often = format_args!("given at most {REGIONS} times");
        OptionFault::check(self.each.len() <= REGIONS, "region", often)?;
        let (width, height) = self.frame.unwrap_or((FRAME_SIDE as u16, FRAME_SIDE as u16));
        let is_frame = [width, height].map(|side| (1..=FRAME_SIDE).contains(&usize::from(side)));
        let sides = format_args!("from 1 to {FRAME_SIDE} a side");
        OptionFault::check(is_frame == [true; 2], "frame", sides)?;
        for (index, Region { name, rect }) in self.each.iter().enumerate() {
            let check = |holds, what: &str| {
                OptionFault::check(holds, "region", format!("{what}; {} is not", quoted(name)))
            };
            let is_named = !name.trim().is_empty() && name.len() <= NAME_BYTES;
            check(is_named, &format!("named in 1 to {NAME_BYTES} bytes"))?;
            let is_new = self.each[..index].iter().all(|other| other.name != *name);
            check(is_new, "named once")?;
            check(rect.width.min(rect.height) > 0, "a pixel or more each way")?;
            let is_within = rect.x.saturating_add(rect.width) <= width
                && rect.y.saturating_add(rect.height) <= height;
            check(is_within, &format!("within a frame of {width}x{height}"))?;
        }
        Ok(())
    }

    /// Their section of a model file.
    pub(crate) fn section(&self) -> Vec<u8> {
        let each = (self.each.iter())
            .map(|Region { name, rect }| (&**name, [rect.x, rect.y, rect.width, rect.height]));
        write::regions(self.frame, each)
    }

    /// What a model is shown of `picture`: each region as the firmware cuts it, or else all.
    pub(crate) fn frames<'p>(&self, picture: &'p Picture) -> Result<Vec<Frame<'p>>, PictureFault> {
        let (frame, section) = (picture.frame(), self.section());
        if self.each.is_empty() {
            return Ok(vec![frame]);
        }
        let cut = |region: tinyvote_format::Region<'_>| {
            frame.region(&region).map_err(|cause| PictureFault::Region {
                name: region.name().into(),
                size: frame.size(),
                cause,
            })
        };
        Stored::new(&section).map(cut).collect()
    }
}
