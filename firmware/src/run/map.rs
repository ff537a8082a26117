//! Where in a frame a model finds novelty.

use crate::infer::novelty;
use crate::input::frame::Rect;
use tinyvote_format::Score;

/// A score for each patch of a frame: its distance beyond the threshold, so above zero is novel. The
/// patches divide the frame evenly, and the frame's score is that of the worst.
///
/// ```
/// use tinyvote_firmware::scan::{Frame, Rect};
/// use tinyvote_firmware::{Classifier, Error};
///
/// fn defect(classifier: &mut Classifier, frame: &Frame) -> Result<Option<Rect>, Error> {
///     classifier.classify_frame(frame)?;
///     let map = classifier.map().ok_or(Error::WrongModel)?;
///     let (place, score) = map.worst(frame.size());
///     Ok((score > 0).then_some(place))
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Map<'a> {
    size: (u8, u8),
    bits: &'a [i32],
}

impl<'a> Map<'a> {
    /// The map of this `size`, if there are `bits` for each of its patches.
    #[doc(hidden)]
    pub fn new(size: (u8, u8), bits: &'a [i32]) -> Option<Self> {
        let is_whole = bits.len() == usize::from(size.0) * usize::from(size.1);
        (is_whole && !bits.is_empty()).then_some(Self { size, bits })
    }

    /// The patches across and down.
    pub fn size(&self) -> (u8, u8) {
        self.size
    }

    /// The bits of each patch's [`Score`], row by row.
    pub fn bits(&self) -> &'a [i32] {
        self.bits
    }

    /// Each patch of a `frame` of that width and height, row by row, and its score.
    pub fn patches(&self, frame: (u16, u16)) -> impl Iterator<Item = (Rect, Score)> + use<'a> {
        let map = *self;
        (0..self.bits.len()).map(move |index| map.patch(index, frame))
    }

    /// The worst of those.
    pub fn worst(&self, frame: (u16, u16)) -> (Rect, Score) {
        self.patch(self.worst_index(), frame)
    }

    /// Its place among them.
    pub fn worst_index(&self) -> usize {
        novelty::worst(self.bits)
    }

    fn patch(&self, index: usize, frame: (u16, u16)) -> (Rect, Score) {
        let span = |place: usize, patches: u8, pixels: u16| {
            let edge = |at: usize| (at * usize::from(pixels) / usize::from(patches.max(1))) as u16;
            (edge(place), (edge(place + 1) - edge(place)).max(1))
        };
        let across = usize::from(self.size.0.max(1));
        let (x, width) = span(index % across, self.size.0, frame.0);
        let (y, height) = span(index / across, self.size.1, frame.1);
        let place = Rect {
            x,
            y,
            width,
            height,
        };
        let bits = self.bits.get(index).copied().unwrap_or(0);
        (place, Score::from_bits(bits))
    }
}
