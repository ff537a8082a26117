//! What the application tells a PC of the frame that it asked for with `Look`.
//!
//! The reply is a [`Sight`], and then as many [`Boxed`] as fit, best first.

use super::observer::Event;
use crate::device::{self, frames::LinkLayout};
use crate::error::Error;
use crate::events::{Events, presence::PresenceState};
use crate::input::frame::{Layout, Rect};
use crate::run::map::Map;
use crate::sensor::camera;
use serde::{Deserialize, Serialize};
use tinyvote_format::link::{MAX_DATA, MAX_ROW_OUTPUT, Span, Writer};
use tinyvote_format::proved::Proved;
use tinyvote_format::{Decision, Model, Place};

/// A frame at the start of the work buffer, and what became of it.
#[derive(Serialize, Deserialize)]
pub struct Sight {
    /// How the frame lies there, and its bytes.
    pub frame: (LinkLayout, Span),
    /// The state that the wake pin shows.
    pub state: PresenceState,
    /// What the model made of it.
    pub seen: Seen,
}

/// What a model made of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Seen {
    /// A detector found this many boxes.
    Boxes(u16),
    /// A model of whole frames decided this.
    Class(Decision),
    /// The frame needed no scan.
    Skipped,
    /// The store is empty.
    NoModel,
    /// The model cannot look at it.
    Refused(Error),
    /// A decision for each of the model's regions lies in the work buffer, just after the frame.
    Regions(Span),
    /// A detector that counts found this many boxes. Its [`Followed`] lie in the work buffer, just
    /// after the frame.
    Tracked(u16, Span),
    /// A model of patches decided this, and left its map in the work buffer.
    Mapped(Decision, MapPlace),
}

/// Where the words of a [`Map`] lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapPlace {
    /// The patches across and down.
    pub size: (u8, u8),
    /// The bytes from the end of the frame.
    pub offset: u32,
    /// What is there.
    pub span: Span,
}

/// A part of what a detector that counts has made of the frames so far.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Followed<'a> {
    /// A line or a zone, and its counts forward and back.
    Place(#[serde(borrow)] Place<'a>, [u32; 2]),
    /// A track's id and box.
    Track(u32, Rect),
}

/// A box, the bits of its score, and its class.
pub type Boxed = (Rect, i32, u16);

/// The reply, as it is made.
pub(super) struct Report {
    /// Whether a PC asked for the frame that is being taken.
    wanted: bool,
    frame: Option<(LinkLayout, Span)>,
    /// The decisions on its regions, or its tracks.
    answers: Span,
    map: Option<MapPlace>,
    bytes: [u8; MAX_DATA],
    length: Result<usize, device::Error>,
}

impl Report {
    pub fn new(wanted: bool) -> Self {
        Self {
            wanted,
            frame: None,
            answers: Span { length: 0, crc: 0 },
            map: None,
            bytes: [0; _],
            length: Err(device::Error::CameraFailed),
        }
    }

    pub fn captured(&mut self, layout: Layout, pixels: &[u8]) {
        self.frame = self.wanted.then(|| (layout.into(), Span::of(pixels)));
    }

    /// Leaves `decisions` for the PC in `rest`, the work buffer after the frame. A reply holds too few.
    pub fn answered(&mut self, decisions: &[Decision], rest: &mut [u8]) -> Result<(), Error> {
        if self.wanted {
            let (have, need) = (rest.len() as u32, (decisions.len() * MAX_ROW_OUTPUT) as u32);
            let mut writer = Writer::new(rest);
            let length = decisions.iter().try_fold(0, |_, it| writer.push(it));
            let length = length.ok_or(Error::Scratch { have, need })?;
            self.answers = Span::of(rest.get(..length).proved());
        }
        Ok(())
    }

    /// Notes where `map` lies, in the scratch that starts at this `address`.
    pub fn mapped(&mut self, map: Map<'_>, address: usize) {
        self.map = self.wanted.then(|| MapPlace {
            size: map.size(),
            offset: map.bits().as_ptr().addr().wrapping_sub(address) as u32,
            span: Span::of(bytemuck::try_cast_slice(map.bits()).ok().proved()),
        });
    }

    /// Likewise the places of `model`, and the tracks of its `events`, as far as they fit.
    #[inline(never)]
    pub fn followed(&mut self, model: &Model<'_>, events: &Events, rest: &mut [u8]) {
        if self.wanted {
            let places = (model.places().into_iter().flatten().zip(events.counts()))
                .map(|(place, count)| Followed::Place(place, [count.forward, count.back]));
            let all = places.chain(events.tracks().map(|it| Followed::Track(it.id, it.rect)));
            let mut writer = Writer::new(rest);
            let length = all.map_while(|it| writer.push(&it)).last().unwrap_or(0);
            self.answers = Span::of(rest.get(..length).proved());
        }
    }

    #[inline(never)]
    pub fn finish(&mut self, event: Event<'_>, state: PresenceState) {
        if core::mem::take(&mut self.wanted) {
            self.length = self.write(event, state);
        }
    }

    fn write(&mut self, event: Event<'_>, state: PresenceState) -> Result<usize, device::Error> {
        let (frame, seen) = match (self.frame, event) {
            (_, Event::CaptureFailed(cause)) => return Err(device::Error::Camera(cause)),
            (None, Event::Refused(error @ Error::Scratch { .. })) => return Err(error.into()),
            (None, _) => return Err(device::Error::Camera(camera::Error::Mode)),
            (Some(frame), Event::Scanned(found)) => match self.answers.length {
                0 => (frame, Seen::Boxes(found.len() as u16)),
                _ => (frame, Seen::Tracked(found.len() as u16, self.answers)),
            },
            (Some(frame), Event::Classified(decision)) => match self.map {
                Some(map) => (frame, Seen::Mapped(decision, map)),
                None => (frame, Seen::Class(decision)),
            },
            (Some(frame), Event::Regions(_)) => (frame, Seen::Regions(self.answers)),
            (Some(frame), Event::Skipped) => (frame, Seen::Skipped),
            (Some(frame), Event::NoModel) => (frame, Seen::NoModel),
            (Some(frame), Event::Refused(error)) => (frame, Seen::Refused(error)),
        };
        let mut writer = Writer::new(&mut self.bytes);
        let mut length = writer.push(&Sight { frame, state, seen }).proved();
        if let Event::Scanned(found) = event {
            let boxes = found
                .iter()
                .map(|it| (it.rect, it.score.to_bits(), it.class.0));
            let lengths = boxes.map_while(|boxed: Boxed| writer.push(&boxed));
            length = lengths.last().unwrap_or(length);
        }
        Ok(length)
    }

    pub fn reply(&self) -> Result<&[u8], device::Error> {
        self.length.map(|length| self.bytes.get(..length).proved())
    }
}
