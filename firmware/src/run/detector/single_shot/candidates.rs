//! Boxes as they come, merged where they show one object, and then non-maximum suppression.

use super::look_alikes;
use crate::input::frame::{Frame, Rect};
use crate::math::curves::fine_sigmoid;
use crate::math::scratch::Arena;
use crate::run::detector::review::{Judged, Verdict, verdict};
use tinyvote_format::Score;
use tinyvote_format::layout::single_shot::{Settings, Stored};
use tinyvote_format::proved::{Proved, broken};

/// Boxes of two classes whose IoU is over this many 256ths show one object. The weaker is kept as a
/// second guess, with its log-odds less by one.
const SAME_PLACE: u8 = 179;
const SECOND_GUESS: i32 = 4096;

/// The boxes that are forming. Until [`finish`](Self::finish) they are in eighths of a pixel, with
/// their decoders' log-odds.
#[derive(Default)]
pub struct Candidates<'s> {
    all: &'s mut [Verdict],
    /// The weight of the boxes that each is the mean of.
    weights: &'s mut [u16],
    count: usize,
    /// The log-odds of the best that there was no room for.
    lost: Option<i32>,
    max_boxes: usize,
}

/// The area that two boxes share, the area that they cover, and that of the smaller.
struct Overlap {
    shared: u32,
    covered: u32,
    smaller: u32,
}

impl Overlap {
    #[inline(always)]
    fn of(a: Rect, b: Rect) -> Option<Self> {
        let shared = |a: u16, a_size: u16, b: u16, b_size: u16| {
            let end = (u32::from(a) + u32::from(a_size)).min(u32::from(b) + u32::from(b_size));
            end.checked_sub(a.max(b).into())
        };
        let across = shared(a.x, a.width, b.x, b.width)?;
        // Halved, so that two areas fit together.
        let shared = (across * shared(a.y, a.height, b.y, b.height)?) >> 1;
        let [a, b] = [a, b].map(|rect| (u32::from(rect.width) * u32::from(rect.height)) >> 1);
        Some(Self {
            shared,
            covered: a + b - shared,
            smaller: a.min(b),
        })
    }

    /// Whether they share over so many 256ths of `area`.
    #[inline(never)]
    fn exceeds(&self, parts: u8, area: u32) -> bool {
        self.shared > (area >> 8) * u32::from(parts) + (((area & 0xFF) * u32::from(parts)) >> 8)
    }

    fn iou_exceeds(&self, parts: u8) -> bool {
        self.exceeds(parts, self.covered)
    }
}

impl<'s> Candidates<'s> {
    /// With room for twice `max_boxes`, since many come to nothing.
    pub fn new(max_boxes: u16, arena: &mut Arena<'s>) -> Self {
        let room = 2 * usize::from(max_boxes) + 4;
        Self {
            all: arena.take(room),
            weights: arena.take(room),
            max_boxes: max_boxes.into(),
            ..Self::default()
        }
    }

    pub fn clear(&mut self) {
        (self.count, self.lost) = (0, None);
    }

    /// The boxes that a new one is compared with.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Merges a box into the first of its class that it overlaps, or else keeps it apart.
    #[inline(never)]
    pub fn add(&mut self, rect: Rect, odds: i32, class: u8, overlap: u8) {
        if self.lost >= Some(odds) {
            return;
        }
        // The square of its probability, so that a sure box outweighs many doubtful ones.
        let weight = (((fine_sigmoid(odds) >> 8).pow(2) >> 6) + 1) as u16;
        let mut weakest: Option<(&mut Verdict, &mut u16)> = None;
        for (old, total) in self.all.iter_mut().zip(&mut *self.weights).take(self.count) {
            let at = old.rect();
            if old.class().0 == u16::from(class)
                && Overlap::of(at, rect).is_some_and(|both| both.iou_exceeds(overlap))
            {
                *total = total.saturating_add(weight);
                let mean = |old: u16, new: u16| {
                    let pull = (i32::from(new) - i32::from(old)) * i32::from(weight);
                    old.wrapping_add((pull / i32::from((*total).max(1))) as u16)
                };
                // The edges are averaged, so that the mean stays within the frame.
                let span = |start: [u16; 2], size: [u16; 2]| {
                    let first = mean(start[0], start[1]);
                    let end = mean(start[0] + size[0], start[1] + size[1]);
                    (first, end.saturating_sub(first))
                };
                let (x, width) = span([at.x, rect.x], [at.width, rect.width]);
                let (y, height) = span([at.y, rect.y], [at.height, rect.height]);
                let merged = Rect {
                    x,
                    y,
                    width,
                    height,
                };
                *old = verdict(merged, odds.max(old.score()), class);
                return;
            }
            if (weakest.as_ref()).is_none_or(|(weakest, _)| old.score() < weakest.score()) {
                weakest = Some((old, total));
            }
        }
        let new = (verdict(rect, odds, class), weight);
        if let Some((old, total)) = weakest.filter(|_| self.count == 2 * self.max_boxes + 4) {
            self.lost = self.lost.max(Some(old.score().min(odds)));
            if old.score() < odds {
                (*old, *total) = new;
            }
        } else if let (Some(free), Some(total)) = (
            self.all.get_mut(self.count),
            self.weights.get_mut(self.count),
        ) {
            (*free, *total) = new;
            self.count += 1;
        }
    }

    /// Non-maximum suppression: takes the best box in turn, and drops those that show the same
    /// object. Returns the boxes in whole pixels with their scores, and whether any found no room.
    #[inline(never)]
    pub fn finish(
        &mut self,
        head: &Stored<'_>,
        frame: &Frame<'_>,
        threshold: Score,
    ) -> (&[Verdict], bool) {
        let settings = &head.settings;
        let passes = |odds: i32| settings.score(odds) >= threshold.to_bits();
        let (mut kept, mut dropped) = (0, self.lost.is_some_and(passes));
        while let Some(best) = self
            .take_best(kept, settings)
            .filter(|best| passes(best.score()))
        {
            let rect = whole_pixels(best.rect());
            let is_known = look_alikes::is_among(head.look_alikes, frame, rect);
            if !is_known && kept == self.max_boxes {
                dropped = true;
                break;
            }
            let last = self.all.get(self.count - 1).copied().proved();
            let Some(place) = self.all.get_mut(kept) else {
                return broken();
            };
            if is_known {
                (*place, self.count) = (last, self.count - 1);
            } else {
                *place = verdict(rect, settings.score(best.score()), best.class().0 as u8);
                kept += 1;
            }
        }
        (self.all.get(..kept).proved(), dropped)
    }

    /// Moves the best from place `next` on to that place, and suppresses the others by it.
    fn take_best(&mut self, next: usize, settings: &Settings) -> Option<Verdict> {
        let (best, mut rest) = self.all.get_mut(next..self.count)?.split_first_mut()?;
        let order = |one: &Verdict| (one[2] as i32, one[0], one[1]);
        for other in &mut *rest {
            if order(other) > order(best) {
                core::mem::swap(other, best);
            }
        }
        while let Some(other) = rest.first().copied() {
            let (both, class) = (Overlap::of(best.rect(), other.rect()), other.class());
            let is_same = both.is_some_and(|both| match class == best.class() {
                true => {
                    both.iou_exceeds(settings.overlap)
                        || settings.within > 0 && both.exceeds(settings.within, both.smaller)
                }
                false => both.iou_exceeds(SAME_PLACE),
            });
            if is_same && class == best.class() {
                let last = *rest.split_off_last_mut()?;
                rest.iter_mut().take(1).for_each(|first| *first = last);
                self.count -= 1;
            } else {
                let odds = other.score() - i32::from(is_same) * SECOND_GUESS;
                *rest.split_off_first_mut()? = verdict(other.rect(), odds, class.0 as u8);
            }
        }
        Some(*best)
    }
}

/// A box in eighths, with its edges rounded.
fn whole_pixels(rect: Rect) -> Rect {
    let span = |start: u16, size: u16| {
        let [start, end] = [0, size].map(|more| (u32::from(start) + u32::from(more) + 4) >> 3);
        (start as u16, (end - start) as u16)
    };
    let ((x, width), (y, height)) = (span(rect.x, rect.width), span(rect.y, rect.height));
    Rect {
        x,
        y,
        width,
        height,
    }
}
