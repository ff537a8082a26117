//! An event as a device tells it: with names, so that its reader needs no model.

use core::time::Duration;
use serde::{Deserialize, Serialize};

/// The text for which a device prints the events that it holds, as [lines](Record::write_line).
pub const TEXT_REQUEST: &[u8] = b"events?";

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum EventKind {
    /// A class has come.
    Start,
    /// It has gone.
    End,
    /// An object has crossed a line: from left to right, if the line runs downwards.
    Forward,
    /// It has crossed the other way.
    Back,
    /// An object has come into a zone.
    Enter,
    /// It has left the zone, or is no longer seen.
    Exit,
    /// A device had no room for some events before they were read.
    Lost,
    /// A device has started again, so its clock and counts have too, and what it held is gone.
    Reset,
}

/// A time since a device, a video or a recording started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Time {
    /// The whole seconds.
    pub seconds: u32,
    /// The rest, in milliseconds.
    pub millis: u16,
}

impl From<Duration> for Time {
    fn from(time: Duration) -> Self {
        Self {
            seconds: time.as_secs() as u32,
            millis: time.subsec_millis() as u16,
        }
    }
}

impl Time {
    /// The time so many milliseconds later.
    pub fn after(self, ms: u32) -> Self {
        let millis = u32::from(self.millis) + ms % 1000;
        Self {
            seconds: self.seconds.wrapping_add(ms / 1000 + millis / 1000),
            millis: (millis % 1000) as u16,
        }
    }

    /// The milliseconds since `earlier`, if that was within 49 days.
    pub fn since(self, earlier: Self) -> u32 {
        let whole = self
            .seconds
            .wrapping_sub(earlier.seconds)
            .wrapping_mul(1000);
        whole.wrapping_add_signed(i32::from(self.millis) - i32::from(earlier.millis))
    }
}

/// An event, in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record<'a> {
    /// What happened.
    pub kind: EventKind,
    /// When, if that is known.
    pub time: Option<Time>,
    /// The name of the class, or nothing.
    pub class: &'a str,
    /// The name of the line, zone or region, or nothing.
    pub place: &'a str,
    /// The object's number, at a line or a zone.
    pub track: u32,
    /// The line's crossings this way so far, the objects now in the zone, or the events that were lost.
    pub count: u32,
}

impl Record<'_> {
    /// One that is about the stream of events itself.
    pub fn notice(kind: EventKind, count: u32) -> Self {
        Self {
            kind,
            time: None,
            class: "",
            place: "",
            track: 0,
            count,
        }
    }

    /// Gives `out` this as a line of JSON, in pieces. `core::fmt` would bring a panic into a device.
    pub fn write_line(&self, out: &mut dyn FnMut(&[u8])) {
        let (event, place, direction, count) = match self.kind {
            EventKind::Start => ("start", "region", "", ""),
            EventKind::End => ("end", "region", "", ""),
            EventKind::Forward => ("cross", "line", "forward", "count"),
            EventKind::Back => ("cross", "line", "back", "count"),
            EventKind::Enter => ("enter", "zone", "", "inside"),
            EventKind::Exit => ("exit", "zone", "", "inside"),
            EventKind::Lost => ("lost", "", "", "count"),
            EventKind::Reset => ("reset", "", "", ""),
        };
        let mut object = Object { out, opening: b'{' };
        if let Some(time) = self.time {
            object.number("seconds", time.seconds);
            (object.out)(b".");
            object.digits(time.millis.into(), 3);
        }
        object.text("event", event);
        object.text(place, self.place);
        object.text("direction", direction);
        object.text("class", self.class);
        if self.track != 0 {
            object.number("track", self.track);
        }
        if !count.is_empty() {
            object.number(count, self.count);
        }
        (object.out)(b"}\n");
    }
}

/// A JSON object, as it is written.
struct Object<'o> {
    out: &'o mut dyn FnMut(&[u8]),
    /// What goes before the next key.
    opening: u8,
}

impl Object<'_> {
    fn key(&mut self, key: &str) {
        (self.out)(&[core::mem::replace(&mut self.opening, b','), b'"']);
        (self.out)(key.as_bytes());
        (self.out)(b"\":");
    }

    fn number(&mut self, key: &str, value: u32) {
        self.key(key);
        self.digits(value, 1);
    }

    fn digits(&mut self, value: u32, least: u32) {
        if value >= 10 || least > 1 {
            self.digits(value / 10, least.saturating_sub(1));
        }
        (self.out)(&[b'0' + (value % 10) as u8]);
    }

    /// An empty `text` is left out.
    #[inline(never)]
    fn text(&mut self, key: &str, text: &str) {
        if text.is_empty() {
            return;
        }
        self.key(key);
        (self.out)(b"\"");
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 15)];
        for byte in text.bytes() {
            match byte {
                b'"' | b'\\' => (self.out)(&[b'\\', byte]),
                ..b' ' | 127 => (self.out)(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte)]),
                _ => (self.out)(&[byte]),
            }
        }
        (self.out)(b"\"");
    }
}
