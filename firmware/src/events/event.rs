//! What an application acts on.

use tinyvote_format::link::{EventKind, Record, Time};
use tinyvote_format::{ClassId, Model};

/// Something that has just happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// The class that started or ended, or that of the object.
    pub class: ClassId,
    /// The index of the [line or zone](tinyvote_format::Model::places), or of the
    /// [region](tinyvote_format::Model::regions) in which the class started or ended.
    pub place: Option<u8>,
    /// The object's [id](super::Track::id), at a line or a zone.
    pub track: u32,
    /// The line's crossings in this direction so far, or the objects that are now in the zone.
    pub count: u32,
}

impl Event {
    /// This with the names that `model` gives, at this `time`.
    #[inline(never)]
    pub fn record<'m>(&self, model: &Model<'m>, time: Option<Time>) -> Record<'m> {
        let named = |index: u8| match self.kind {
            EventKind::Start | EventKind::End => Some(model.regions().nth(index.into())?.name()),
            _ => model.place_name(index.into()),
        };
        Record {
            kind: self.kind,
            time,
            class: model.class_name(self.class).unwrap_or(""),
            place: self.place.and_then(named).unwrap_or(""),
            track: self.track,
            count: self.count,
        }
    }
}

/// Takes each event.
pub type Sink<'s> = &'s mut dyn FnMut(Event);
