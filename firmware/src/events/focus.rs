//! Chooses the parts of a fixed camera's frame that are worth a scan: those that have changed, and
//! those to which a track is moving. The boxes elsewhere stay as they were.

use super::motion::PIXEL;
use super::tracker::{MAX_TRACKS, Tracker};
use crate::error::Error;
use crate::input::frame::{Frame, Rect};
use crate::run::detector::boxes::{Detection, Detections};
use crate::run::detector::options::Options;
use crate::run::detector::review::{Judged, Verdict, verdict};
use heapless::Vec;

/// A frame is summarised as the means of at most this many square cells. Their side is a multiple
/// of `SIDE`, and so are the edges of each part, so that a network's cells lie as in the whole frame.
const CELLS: usize = 1200;
const SIDE: u16 = 8;
/// The pixels that are read along each side of a cell.
const SAMPLES: u16 = 4;
/// A cell has changed when its mean has moved by this many grey levels.
const CHANGE: u8 = 8;
/// The cells around a change or a box that are scanned with it.
const MARGIN: u16 = 1;
/// The most parts; more are scanned as one.
const PARTS: usize = 16;
/// Every so many frames one is scanned whole, for what came too slowly or faintly to be noticed.
const WHOLE_EVERY: u8 = 32;

/// A rectangle as its left, top, right and bottom edges.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Edges([u16; 4]);

impl Edges {
    const ALL: Self = Self([0, 0, u16::MAX, u16::MAX]);

    fn of(rect: Rect) -> Self {
        let Rect {
            x,
            y,
            width,
            height,
        } = rect;
        Self([x, y, x.saturating_add(width), y.saturating_add(height)])
    }

    /// With the margin, on the edges of cells of this `side`.
    fn padded(self, side: u16) -> Self {
        let before = |edge: u16| (edge / side.max(1)).saturating_sub(MARGIN) * side;
        let after = |edge: u16| {
            edge.div_ceil(side.max(1))
                .saturating_add(MARGIN)
                .saturating_mul(side)
        };
        let [left, top, right, bottom] = self.0;
        Self([before(left), before(top), after(right), after(bottom)])
    }

    fn joined(Self(a): Self, Self(b): Self) -> Self {
        Self([
            a[0].min(b[0]),
            a[1].min(b[1]),
            a[2].max(b[2]),
            a[3].max(b[3]),
        ])
    }

    /// What it shares with `other`, if anything.
    fn shared(self, other: Self) -> Option<Rect> {
        let (a, b) = (self.0, other.0);
        let (x, y) = (a[0].max(b[0]), a[1].max(b[1]));
        let width = a[2].min(b[2]).saturating_sub(x);
        let height = a[3].min(b[3]).saturating_sub(y);
        (width > 0 && height > 0).then_some(Rect {
            x,
            y,
            width,
            height,
        })
    }
}

/// Rectangles that do not overlap, so that no object is found twice.
#[derive(Clone, Debug, Default)]
struct Parts(Vec<Edges, PARTS>);

impl Parts {
    fn meeting(&self, area: Edges) -> Option<usize> {
        self.0.iter().position(|it| it.shared(area).is_some())
    }

    #[inline(never)]
    fn add(&mut self, mut area: Edges) {
        while let Some(at) = self.meeting(area).or(self.0.is_full().then_some(0))
            && let Some(last) = self.0.pop()
        {
            let met = self
                .0
                .get_mut(at)
                .map_or(last, |it| core::mem::replace(it, last));
            area = Edges::joined(area, met);
        }
        let _ = self.0.push(area);
    }
}

/// What a fixed camera has been showing.
#[derive(Clone, Debug)]
pub struct Focus {
    /// Each cell's mean, when it last changed.
    means: [u8; CELLS],
    /// What has changed since the last scan that was finished.
    changed: Parts,
    /// The frames until the next is scanned whole.
    until_whole: u8,
}

impl Focus {
    pub const NEW: Self = Self {
        means: [0; _],
        changed: Parts(Vec::new()),
        until_whole: 0,
    };

    /// Has the next frame scanned whole.
    pub fn restart(&mut self) {
        self.until_whole = 0;
    }

    /// Notes that a scan was finished.
    pub fn scanned(&mut self) {
        self.changed.0.clear();
        self.until_whole = self.until_whole.checked_sub(1).unwrap_or(WHOLE_EVERY - 1);
    }

    /// Narrows `plan` to what needs a scan in `frame`, which comes `ms` after the one that had the
    /// `last` boxes.
    #[inline(never)]
    pub fn narrow(
        &mut self,
        plan: &mut Plan,
        frame: &Frame<'_>,
        last: &[Detection],
        tracker: &Tracker,
        ms: u16,
    ) {
        let side = self.compare(frame);
        if self.until_whole == 0 {
            return;
        }
        let parts = &mut plan.parts;
        parts.clone_from(&self.changed);
        for motion in (tracker.slots.iter().filter(|it| it.is_seen())).map(|it| &it.motion) {
            let ([x, y], [was_x, was_y]) = (motion.moved(ms.into()), motion.centre);
            if (x - was_x).abs() + (y - was_y).abs() >= PIXEL {
                parts.add(Edges::of(motion.rect([x, y])).padded(side));
            }
        }
        // A box is scanned whole or not at all, and a part that grows for one may reach the next.
        let mut kept = u32::MAX;
        while let Some((found, index)) = (last.iter().zip(0..MAX_TRACKS)).find(|(it, index)| {
            kept >> index & 1 == 1 && parts.meeting(Edges::of(it.rect)).is_some()
        }) {
            kept ^= 1 << index;
            parts.add(Edges::of(found.rect).padded(side));
        }
        for (&found, _) in (last.iter().zip(0..MAX_TRACKS)).filter(|it| kept >> it.1 & 1 == 1) {
            plan.keep(found);
        }
    }

    /// Adds the cells of `frame` that have changed, and returns their side.
    #[inline(never)]
    fn compare(&mut self, frame: &Frame<'_>) -> u16 {
        let (width, height) = frame.size();
        let cells = |side: u16| [width, height].map(|it| usize::from(it.div_ceil(side.max(1))));
        let mut side = SIDE;
        while cells(side)[0] * cells(side)[1] > CELLS {
            side += SIDE;
        }
        let (step, columns) = (side / SAMPLES, cells(side)[0].max(1));
        for (index, mean) in (self.means.iter_mut().enumerate()).take(columns * cells(side)[1]) {
            let [x, y] = [index % columns, index / columns].map(|it| it as u16 * side);
            let mut sum = 0;
            for down in 0..SAMPLES {
                for across in 0..SAMPLES {
                    sum += u16::from(frame.pixel(x + across * step, y + down * step));
                }
            }
            let now = (sum / (SAMPLES * SAMPLES)) as u8;
            if now.abs_diff(*mean) >= CHANGE {
                *mean = now;
                self.changed
                    .add(Edges([x, y, x + side, y + side]).padded(side));
            }
        }
        side
    }
}

/// The scans that one frame needs. Run a detector with each of these options, [add](Self::add) what
/// it finds, and give [`Events::detected`](super::Events::detected) the [boxes](Self::boxes).
#[derive(Clone, Debug)]
pub struct Plan {
    options: Options,
    /// What the options ask to be scanned.
    area: Edges,
    parts: Parts,
    found: Vec<Verdict, MAX_TRACKS>,
    dropped: bool,
}

impl Plan {
    /// One scan of all that `options` ask for, in a frame of this size.
    pub(super) fn whole(options: Options, size: (u16, u16)) -> Result<Self, Error> {
        let mut parts = Parts::default();
        parts.add(Edges::ALL);
        Ok(Self {
            area: Edges::of(options.checked_region(size)?),
            options,
            parts,
            found: Vec::new(),
            dropped: false,
        })
    }

    /// Scans all or nothing.
    pub(super) fn undivide(&mut self) {
        if !self.parts.0.is_empty() {
            self.parts.add(Edges::ALL);
            self.found.clear();
        }
    }

    /// Takes the boxes of one scan.
    #[inline(never)]
    pub fn add(&mut self, boxes: Detections<'_>) {
        self.dropped |= boxes.dropped();
        boxes.iter().for_each(|found| self.keep(found));
    }

    /// The best of the frame's boxes, once every scan has been added.
    pub fn boxes(&self) -> Detections<'_> {
        Detections::of(&self.found, self.dropped)
    }

    #[inline(never)]
    fn keep(&mut self, found: Detection) {
        let mut rest = verdict(found.rect, found.score.to_bits(), found.class.0 as u8);
        for better in &mut self.found {
            if rest.score() > better.score() {
                core::mem::swap(better, &mut rest);
            }
        }
        self.dropped |= self.found.push(rest).is_err();
    }
}

impl Iterator for Plan {
    type Item = Options;

    fn next(&mut self) -> Option<Options> {
        let area = self.area;
        let region = core::iter::from_fn(|| self.parts.0.pop()).find_map(|it| it.shared(area))?;
        Some(Options {
            region: Some(region),
            ..self.options
        })
    }
}
