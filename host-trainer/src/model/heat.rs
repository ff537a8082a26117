//! A heat map: the score of each patch of a picture, as the PC keeps it.

use tinyvote_firmware::{Map, Score, scan::Rect};

/// A patch starts to show at this much short of the threshold, and shows fully as much beyond it.
const FADE: f32 = 2.0;

/// The scores of a frame's patches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heat {
    size: (u8, u8),
    bits: Vec<i32>,
}

impl From<Map<'_>> for Heat {
    fn from(map: Map<'_>) -> Self {
        Self {
            size: map.size(),
            bits: map.bits().into(),
        }
    }
}

impl Heat {
    /// As a device has it.
    pub fn map(&self) -> Map<'_> {
        Map::new(self.size, &self.bits).expect("it was made of a map")
    }

    /// The patches that show on a `frame` of that size, each with its red, green, blue and opacity:
    /// yellow short of the threshold, and red beyond it.
    pub(crate) fn tints(&self, frame: (u16, u16)) -> impl Iterator<Item = (Rect, [u8; 4])> {
        let tint = |(place, score): (Rect, Score)| {
            let strength = (score.to_num::<f32>() / FADE).clamp(-1.0, 1.0) + 1.0;
            let green = if score > 0 { 0 } else { 214 };
            (place, [255, green, 0, (70.0 * strength) as u8])
        };
        self.map().patches(frame).map(tint).filter(|it| it.1[3] > 0)
    }
}
