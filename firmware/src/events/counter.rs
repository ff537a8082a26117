//! Counts the tracks that cross lines, and that enter and leave zones.
//!
//! An object is where the middle of its box is. It has changed sides only once it is clear of the
//! line, so that one that lingers there counts once.

use super::event::{Event, Sink};
use super::motion::PIXEL;
use super::tracker::{MAX_TRACKS, Slot};
use tinyvote_format::limits::PLACES;
use tinyvote_format::link::EventKind;
use tinyvote_format::{ClassId, Outline, Place, Places};

/// How far is clear, in 256ths of the box's extent across the line.
const CLEARANCE: i64 = 32;
/// And how far to undo a crossing, or to leave a zone: further than somebody sways who stands there.
const RETURN: i64 = 112;

/// What has happened at a line or a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// The crossings forward, or the entries.
    pub forward: u32,
    /// The crossings back, or the exits.
    pub back: u32,
}

impl Count {
    /// The objects that are in a zone.
    pub fn inside(&self) -> u32 {
        self.forward.wrapping_sub(self.back)
    }
}

/// What is remembered of a track, with a bit for each place.
#[derive(Clone, Copy, Debug)]
struct Mark {
    id: u32,
    class: ClassId,
    /// Where it was last seen.
    centre: [i32; 2],
    /// It has been counted as past the line, or in the zone.
    counted: u16,
    /// When it last changed sides, it went between the line's ends and not round one.
    through: u16,
    /// It has crossed the line before.
    crossed: u16,
}

/// The counts at a model's places.
#[derive(Clone, Debug)]
pub struct Counter {
    places: heapless::Vec<(Place<'static>, Count), PLACES>,
    marks: [Mark; MAX_TRACKS],
}

/// Twice the area of this triangle. It is positive if `point` is past the line, which is to its
/// right in the picture if it runs downwards.
fn past([from, to]: [[i32; 2]; 2], point: [i32; 2]) -> i64 {
    let product = |a: i32, b: i32| i64::from(a) * i64::from(b);
    product(to[1] - from[1], point[0] - from[0]) - product(to[0] - from[0], point[1] - from[1])
}

impl Mark {
    /// Follows `slot` at the line whose bit this is, and says which way it has crossed.
    fn at_line(&mut self, line: [[i32; 2]; 2], bit: u16, slot: &Slot) -> Option<EventKind> {
        let (path, [width, height]) = ([self.centre, slot.motion.centre], slot.motion.size);
        let [before, now] = path.map(|point| past(line, point));
        let side = if now > 0 { bit } else { 0 };
        if slot.is_new() {
            self.counted |= side;
        } else if (before > 0) != (now > 0) {
            let [first, last] = line.map(|end| past(path, end).signum());
            self.through = self.through & !bit | if first * last <= 0 { bit } else { 0 };
        }
        let [[x1, y1], [x2, y2]] = line;
        let (across, down) = (i64::from(x2.abs_diff(x1)), i64::from(y2.abs_diff(y1)));
        let share = [CLEARANCE, RETURN][usize::from(self.crossed & bit != 0)];
        let clear = ((down * i64::from(width) + across * i64::from(height)) * share) >> 8;
        let is_clear = now.abs().min(past(line, slot.motion.seen) * now.signum()) > clear;
        (self.counted & bit != side && is_clear).then_some(())?;
        self.counted ^= bit;
        self.crossed |= bit;
        (self.through & bit != 0)
            .then_some([EventKind::Back, EventKind::Forward][usize::from(now > 0)])
    }

    /// As [`at_line`](Self::at_line), for a zone. An object enters at its edge, and leaves clear of it.
    fn at_zone(&mut self, [from, to]: [[i32; 2]; 2], bit: u16, slot: &Slot) -> Option<EventKind> {
        let was_inside = self.counted & bit != 0;
        let spans = |from: i32, to: i32, middle: i32, side: i32| {
            let clear = (side * RETURN as i32 * i32::from(was_inside)) >> 8;
            (from - clear..to + clear).contains(&middle)
        };
        let ([x, y], [width, height]) = (slot.motion.centre, slot.motion.size);
        let is_inside = spans(from[0], to[0], x, width) && spans(from[1], to[1], y, height);
        (is_inside != was_inside).then_some(())?;
        self.counted ^= bit;
        Some([EventKind::Exit, EventKind::Enter][usize::from(is_inside)])
    }
}

impl Counter {
    const UNMARKED: Mark = Mark {
        id: 0,
        class: ClassId(0),
        centre: [0; 2],
        counted: 0,
        through: 0,
        crossed: 0,
    };
    pub const EMPTY: Self = Self {
        places: heapless::Vec::new(),
        marks: [Self::UNMARKED; _],
    };

    /// Starts again, at these `places`.
    pub fn restart(&mut self, places: Places<'_>) {
        self.marks.fill(Self::UNMARKED);
        self.places.clear();
        for Place {
            outline, points, ..
        } in places
        {
            let name = "";
            let _ = (self.places).push((
                Place {
                    outline,
                    points,
                    name,
                },
                Count::default(),
            ));
        }
    }

    pub fn counts(&self) -> impl Iterator<Item = Count> {
        self.places.iter().map(|it| it.1)
    }

    /// Takes the tracker's `slots` after a frame.
    #[inline(never)]
    pub fn update(&mut self, slots: &[Slot; MAX_TRACKS], sink: Sink<'_>) {
        for (slot, mark) in slots.iter().zip(&mut self.marks) {
            if slot.is_free() || slot.is_new() {
                // A track that has ended has left every zone.
                let gone = core::mem::replace(mark, Self::UNMARKED);
                for ((place, count), index) in self.places.iter_mut().zip(0..) {
                    if place.outline == Outline::Zone && gone.counted >> index & 1 == 1 {
                        tell(EventKind::Exit, &gone, index, count, sink);
                    }
                }
            }
            // One that is not yet believed keeps the place where it came, and is caught up later.
            if !(slot.is_new() || slot.is_seen() && slot.id != 0) {
                continue;
            }
            (mark.id, mark.class) = (slot.id, slot.class);
            for ((place, count), index) in self.places.iter_mut().zip(0..) {
                let points = place
                    .points
                    .map(|point| point.map(|it| PIXEL * i32::from(it)));
                let kind = match place.outline {
                    Outline::Line => mark.at_line(points, 1 << index, slot),
                    Outline::Zone if slot.id != 0 => mark.at_zone(points, 1 << index, slot),
                    Outline::Zone => None,
                };
                if let Some(kind) = kind {
                    tell(kind, mark, index, count, sink);
                }
            }
            mark.centre = slot.motion.centre;
        }
    }
}

#[inline(never)]
fn tell(kind: EventKind, mark: &Mark, place: u8, count: &mut Count, sink: Sink<'_>) {
    let own = match kind {
        EventKind::Forward | EventKind::Enter => &mut count.forward,
        _ => &mut count.back,
    };
    *own = own.wrapping_add(1);
    let so_far = *own;
    sink(Event {
        kind,
        class: mark.class,
        place: Some(place),
        track: mark.id,
        count: match kind {
            EventKind::Enter | EventKind::Exit => count.inside(),
            _ => so_far,
        },
    });
}
