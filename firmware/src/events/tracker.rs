//! Follows objects from frame to frame: each track takes the box that it finds likeliest.

use super::motion::{Motion, Spot};
use crate::input::frame::Rect;
use crate::run::detector::boxes::Detection;
use tinyvote_format::{ClassId, Score};

/// The most objects that are followed at once, and the most boxes of a frame that are looked at.
pub const MAX_TRACKS: usize = 32;
/// No box matches at this cost or more, which is in eighths.
const NO_MATCH: u8 = 100;
/// What it costs a track that is not yet believed, in eighths, to take a box.
const NEWCOMER: i32 = 16;
/// What a box under the threshold costs. It can keep a believed track going, and starts none.
const WEAK: i32 = 32;
/// A track that finds no box ahead may have stopped or turned. Within so many milliseconds of its
/// last box, it takes one near that for less than this cost.
const TURN_MS: u16 = 400;
const TURN: i32 = 80;
/// A box that scores this much under its track's last is likely of a part of the object. It turns
/// no track, and moves one less.
const FALL: Score = Score::from_bits(3 << 12);
/// Evidence is in sixteenths of a log-odds. A box gives this much, and its score over the threshold
/// up to `STRONGEST`; a frame without a box takes `MISS` away.
const SIGHTING: i32 = 16;
const STRONGEST: i32 = 80;
const MISS: i32 = 16;
/// The evidence at which a track is believed.
const BELIEVED: i32 = 80;
/// In milliseconds: a believed track outlasts misses for as long as it has been seen, within these bounds.
const LEAST_PATIENCE: u16 = 625;
const PATIENCE: u16 = 2000;
/// It is shown through misses for a quarter of that time, and this long at most.
const COASTING: u16 = 160;

/// An object that is being followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Track {
    /// Its number. They count from 1, and none is given twice.
    pub id: u32,
    /// Where it is: its boxes smoothed, or if it was just missed, where it should be.
    pub rect: Rect,
    /// The score of its last box.
    pub score: Score,
    /// What it is.
    pub class: ClassId,
}

/// A box, as a track is offered it.
#[derive(Clone, Copy, Default)]
struct Offer {
    spot: Spot,
    class: u16,
    handicap: u16,
}

/// A place for a track. With no evidence it is free.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub motion: Motion,
    /// Zero until it is believed.
    pub id: u32,
    score: Score,
    pub class: ClassId,
    evidence: i16,
    /// The milliseconds from its first box to its last, and since then.
    age: u16,
    missed: u16,
}

impl Slot {
    const FREE: Self = Self {
        motion: Motion::NONE,
        id: 0,
        score: Score::ZERO,
        class: ClassId(0),
        evidence: 0,
        age: 0,
        missed: 0,
    };

    pub fn is_free(&self) -> bool {
        self.evidence <= 0
    }

    /// Whether the last frame had its box.
    pub fn is_seen(&self) -> bool {
        !self.is_free() && self.missed == 0
    }

    /// Writes what each of `offers` would cost it.
    #[inline(never)]
    fn price(&self, offers: &[Offer], costs: &mut [u8; MAX_TRACKS]) {
        let forecast = self.motion.forecast();
        // Four times a weak box's handicap is no match.
        let (base, times) = if self.id == 0 { (NEWCOMER, 4) } else { (0, 1) };
        for (offer, cost) in offers.iter().zip(costs) {
            if offer.class == self.class.0
                && let Some(own) = forecast.cost(&offer.spot)
            {
                *cost = ((own >> 5) + base + times * i32::from(offer.handicap)).min(NO_MATCH.into())
                    as u8;
            }
        }
    }

    fn doubts(&self, found: &Detection) -> bool {
        found.score < self.score.saturating_sub(FALL)
    }

    /// Takes the likeliest of the `boxes` that have no owner, if it may just have turned to there.
    #[inline(never)]
    fn turns(&mut self, index: u8, boxes: &[Detection], owners: &mut [u8; MAX_TRACKS]) -> bool {
        if self.missed > TURN_MS {
            return false;
        }
        let turned = self.motion.turned(self.missed);
        let (forecast, mut best) = (turned.forecast(), (TURN << 5, None));
        for (found, owner) in boxes.iter().zip(owners) {
            if *owner == u8::MAX
                && found.class == self.class
                && !self.doubts(found)
                && let Some(cost) = forecast
                    .cost(&Spot::of(found.rect))
                    .filter(|&it| it < best.0)
            {
                best = (cost, Some(owner));
            }
        }
        best.1
            .map(|owner| (*owner, self.motion) = (index, turned))
            .is_some()
    }

    /// Whether that box was its first.
    pub fn is_new(&self) -> bool {
        self.is_seen() && self.age == 0
    }
}

/// Follows up to [`MAX_TRACKS`] objects through misses and crossings.
#[derive(Clone, Debug)]
pub struct Tracker {
    pub(super) slots: [Slot; MAX_TRACKS],
    pub(super) threshold: Score,
    /// The width and height of the frame, if it is known.
    pub(super) frame: Option<(u16, u16)>,
    last_id: u32,
}

impl Tracker {
    /// For a detector that reports boxes from a score of `threshold`. The further a box is above
    /// that, the sooner it is believed.
    #[inline(always)]
    pub const fn new(threshold: Score) -> Self {
        Self {
            slots: [Slot::FREE; _],
            threshold,
            frame: None,
            last_id: 0,
        }
    }

    /// As [`new`](Self::new), in place.
    pub(super) fn restart(&mut self, threshold: Score) {
        self.slots.fill(Slot::FREE);
        (self.threshold, self.frame, self.last_id) = (threshold, None, 0);
    }

    /// The objects in the last frame.
    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        let is_shown = |it: &&Slot| it.id != 0 && it.missed <= COASTING.min(it.age / 4);
        self.slots.iter().filter(is_shown).map(|slot| Track {
            id: slot.id,
            rect: slot.motion.rect(slot.motion.centre),
            score: slot.score,
            class: slot.class,
        })
    }

    /// Takes the `boxes` of a frame, best first, that came `elapsed_ms` after the last.
    #[inline(never)]
    pub fn update(&mut self, boxes: &[Detection], elapsed_ms: u32) {
        let boxes = boxes.get(..MAX_TRACKS).unwrap_or(boxes);
        let ms = elapsed_ms.clamp(1, u32::from(PATIENCE) + 1) as u16;
        for slot in self.slots.iter_mut().filter(|it| !it.is_free()) {
            // Whoever comes in where it went out is somebody else.
            let has_left = |frame| slot.missed > 0 && slot.motion.is_leaving(frame);
            if self.frame.is_some_and(has_left) {
                *slot = Slot::FREE;
                continue;
            }
            slot.missed += ms;
            match slot.missed <= slot.age.max(ms).clamp(LEAST_PATIENCE, PATIENCE) {
                true => slot.motion.predict(ms),
                false => *slot = Slot::FREE,
            }
        }
        let mut owners = self.assign(boxes);
        let mut missed = heapless::Vec::<u8, MAX_TRACKS>::new();
        for (slot, index) in self.slots.iter_mut().zip(0..) {
            if slot.id != 0 && !owners.contains(&index) && !slot.turns(index, boxes, &mut owners) {
                let _ = missed.push(index);
            }
        }
        for (found, &owner) in boxes.iter().zip(&owners) {
            let motion = |&index: &u8| &self.slots[usize::from(index) % MAX_TRACKS].motion;
            let is_merged = missed.iter().any(|it| motion(it).is_within(found.rect));
            if let Some(slot) = self.slots.get_mut(usize::from(owner)) {
                slot.motion
                    .correct(found.rect, slot.missed, is_merged || slot.doubts(found));
                slot.age = slot.age.saturating_add(core::mem::take(&mut slot.missed));
                self.sighted(owner.into(), found);
            }
        }
        for slot in self
            .slots
            .iter_mut()
            .filter(|it| it.id == 0 && it.missed > 0)
        {
            slot.evidence = (slot.evidence - MISS as i16).max(0);
        }
        for (found, _) in (boxes.iter().zip(owners)).filter(|it| usize::from(it.1) >= MAX_TRACKS) {
            if found.score >= self.threshold {
                self.start(found);
            }
        }
    }

    /// The slot that takes each box, or an index past them all. The likeliest pair goes first.
    #[inline(never)]
    fn assign(&self, boxes: &[Detection]) -> [u8; MAX_TRACKS] {
        let mut offers = [Offer::default(); MAX_TRACKS];
        for (offer, found) in offers.iter_mut().zip(boxes) {
            *offer = Offer {
                spot: Spot::of(found.rect),
                class: found.class.0,
                handicap: WEAK as u16 * u16::from(found.score < self.threshold),
            };
        }
        let offers = offers.get(..boxes.len()).unwrap_or(&[]);
        let mut costs = [[NO_MATCH; MAX_TRACKS]; MAX_TRACKS];
        for (slot, costs) in (self.slots.iter().zip(&mut costs)).filter(|it| !it.0.is_free()) {
            slot.price(offers, costs);
        }
        let mut owners = cheapest_first(boxes.len(), &costs);
        exchange(&mut owners, boxes.len(), &costs);
        owners
    }

    /// Gives `found` a free slot, or else that of the track that has been missed for longest.
    fn start(&mut self, found: &Detection) {
        let staleness = |it: &Slot| if it.is_free() { u16::MAX } else { it.missed };
        let stalest = (self.slots.iter_mut().enumerate().rev()).max_by_key(|it| staleness(it.1));
        if let Some((index, slot)) = stalest.filter(|it| !it.1.is_seen()) {
            *slot = Slot {
                motion: Motion::new(found.rect),
                class: found.class,
                ..Slot::FREE
            };
            self.sighted(index, found);
        }
    }

    fn sighted(&mut self, index: usize, found: &Detection) {
        let slot = &mut self.slots[index % MAX_TRACKS];
        let margin = found.score.saturating_sub(self.threshold).to_bits() >> 8;
        let evidence = i32::from(slot.evidence) + SIGHTING + margin.clamp(0, STRONGEST);
        (slot.score, slot.evidence) = (found.score, evidence.min(BELIEVED) as i16);
        if slot.id == 0 && evidence >= BELIEVED {
            self.last_id = self.last_id.wrapping_add(1).max(1);
            slot.id = self.last_id;
        }
    }
}

/// The slot that takes each of `count` boxes if the cheapest pair goes first, then the cheapest of
/// the rest, and so on. A chain of nearest neighbours finds those pairs without sorting: it goes
/// from a slot to its cheapest box and on to that box's cheapest slot, until the two agree.
#[inline(never)]
fn cheapest_first(count: usize, costs: &[[u8; MAX_TRACKS]; MAX_TRACKS]) -> [u8; MAX_TRACKS] {
    /// The index of the first of the least of `costs` among those that are not `taken`.
    #[inline(always)]
    fn cheapest<'c>(costs: impl Iterator<Item = &'c u8>, taken: u32) -> Option<usize> {
        let (mut least, mut at) = (NO_MATCH, None);
        for (index, &cost) in costs.enumerate() {
            if cost < least && taken >> (index % MAX_TRACKS) & 1 == 0 {
                (least, at) = (cost, Some(index % MAX_TRACKS));
            }
        }
        at
    }
    let (mut owners, mut chain) = (
        [u8::MAX; MAX_TRACKS],
        heapless::Vec::<u8, MAX_TRACKS>::new(),
    );
    let (mut boxes_taken, mut slots_done) = (0_u32, 0_u32);
    while slots_done != u32::MAX {
        let slot = chain
            .pop()
            .map_or(slots_done.trailing_ones() as usize, usize::from)
            % MAX_TRACKS;
        if let Some(found) = cheapest(costs[slot].iter().take(count), boxes_taken) {
            let column = costs.iter().map(|costs| &costs[found % MAX_TRACKS]);
            let rival = cheapest(column, slots_done).unwrap_or(slot);
            if rival != slot && chain.extend_from_slice(&[slot as u8, rival as u8]).is_ok() {
                continue;
            }
            owners[found % MAX_TRACKS] = slot as u8;
            boxes_taken |= 1 << (found % MAX_TRACKS);
        }
        slots_done |= 1 << slot;
    }
    owners
}

/// Swaps the `owners` of any two of the first `count` boxes, where that costs less in all. Without
/// this, of two objects that pass each other the first to choose often takes the other's box.
#[inline(never)]
fn exchange(owners: &mut [u8; MAX_TRACKS], count: usize, costs: &[[u8; MAX_TRACKS]; MAX_TRACKS]) {
    let cost = |owner: u8, found: usize| {
        u16::from((costs.get(usize::from(owner))).map_or(NO_MATCH, |it| it[found % MAX_TRACKS]))
    };
    for a in 0..count.min(MAX_TRACKS) {
        for b in 0..a {
            let (first, second) = (owners[a], owners[b]);
            if cost(first, b) + cost(second, a) < cost(first, a) + cost(second, b) {
                let kept = |owner, found| match cost(owner, found) < u16::from(NO_MATCH) {
                    true => owner,
                    false => u8::MAX,
                };
                (owners[a], owners[b]) = (kept(second, a), kept(first, b));
            }
        }
    }
}
