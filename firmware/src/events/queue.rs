//! Keeps events until a host has read them.

use super::event::Event;
use tinyvote_format::link::{EventKind, MAX_RECORDS, Record, Time, Writer};
use tinyvote_format::{ClassId, Model, limits};

/// The most events that wait. One more pushes out the oldest.
const HELD: usize = 32;
/// As much of a class's name as is sure to fit a reply.
const CLASS_BYTES: usize = 64;

/// The events that no host has yet acknowledged. The [link](crate::device::Link) gives them out.
#[derive(Clone, Debug)]
pub struct Queue {
    /// Events are numbered from zero, and each lies at its number's remainder.
    ring: [(Event, Option<Time>); HELD],
    /// The numbers of the first that no host has, the first that is still here, and the next.
    unread: u32,
    oldest: u32,
    next: u32,
    /// What tells this run of the device from those before a reset. The first host to ask gives it.
    run: Option<u32>,
}

impl Default for Queue {
    fn default() -> Self {
        Self::new()
    }
}

impl Queue {
    /// An empty one.
    pub const fn new() -> Self {
        // All its bytes are zero, so that as a constant it takes neither flash nor stack.
        const NONE: Event = Event {
            kind: EventKind::Start,
            class: ClassId(0),
            place: None,
            track: 0,
            count: 0,
        };
        Self {
            ring: [(NONE, None); _],
            unread: 0,
            oldest: 0,
            next: 0,
            run: None,
        }
    }

    /// Adds an `event` of the store's active model, which happened at this `time` if the device has a clock.
    pub fn push(&mut self, event: Event, time: Option<Time>) {
        self.ring[self.next as usize % HELD] = (event, time);
        self.next = self.next.wrapping_add(1);
        if self.next.wrapping_sub(self.oldest) as usize > HELD {
            self.oldest = self.oldest.wrapping_add(1);
        }
    }

    /// Counts all that wait as lost. Call it when the model changes, since their names are the old one's.
    pub fn clear(&mut self) {
        self.oldest = self.next;
    }

    /// Drops the events before number `received`, if they are this `run`'s, and returns which run
    /// this is. Its first call names the run after `sequence`.
    pub(crate) fn acknowledge(&mut self, run: u32, received: u32, sequence: u32) -> u32 {
        if self.run == Some(run) {
            self.drop_before(received);
        }
        *self
            .run
            .get_or_insert(sequence.wrapping_add((sequence == run).into()))
    }

    pub(crate) fn drop_before(&mut self, received: u32) {
        let [read, lost, all] =
            [received, self.oldest, self.next].map(|it| it.wrapping_sub(self.unread));
        if read <= all {
            self.oldest = self.unread.wrapping_add(read.max(lost));
            self.unread = received;
        }
    }

    /// Gives `each` what waits, until it says no, and returns the number after the last that it took.
    #[inline(never)]
    pub(crate) fn read(
        &self,
        model: Option<&Model<'_>>,
        each: &mut dyn FnMut(Record<'_>) -> bool,
    ) -> u32 {
        let lost = self.oldest.wrapping_sub(self.unread);
        if lost > 0 && !each(Record::notice(EventKind::Lost, lost)) {
            return self.unread;
        }
        let mut number = self.oldest;
        while number != self.next
            && let (Some(model), (event, time)) = (model, self.ring[number as usize % HELD])
            && each(event.record(model, time))
        {
            number = number.wrapping_add(1);
        }
        number
    }

    /// Writes as many records as fit, and returns their length and the number after them.
    pub(crate) fn write(
        &self,
        model: Option<&Model<'_>>,
        bytes: &mut [u8; MAX_RECORDS],
    ) -> (usize, u32) {
        let (mut writer, mut length) = (Writer::new(bytes), 0);
        let next = self.read(model, &mut |record| {
            let [class, place] = [
                (record.class, CLASS_BYTES),
                (record.place, limits::PLACE_BYTES),
            ]
            .map(|(name, most)| name.get(..name.floor_char_boundary(most)).unwrap_or(""));
            let pushed = writer.push(&Record {
                class,
                place,
                ..record
            });
            length = pushed.unwrap_or(length);
            pushed.is_some()
        });
        (length, next)
    }
}
