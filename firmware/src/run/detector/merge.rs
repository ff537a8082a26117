//! Windows that passed every stage, merged into boxes, and then non-maximum suppression.

use crate::input::frame::Rect;
use crate::math::curves::ln;

use tinyvote_format::Score;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::proved::{Proved, broken};

/// A box's centre across and down and its width, in eighths of a pixel, and then its weight.
pub(crate) type Cluster = [u16; 4];
/// Where a cluster has its weight.
pub(crate) const WEIGHT: usize = 3;

/// A hit joins a cluster whose centre is within this part of their two widths together, which is
/// a third of a box. Two objects that do not cover each other are further apart.
const NEAR: u32 = 6;
/// Their widths must also differ by at most this fraction of both together. That is a factor of
/// 1.8, so the hits of the steps within one octave join, and those an octave apart do not.
const ALIKE: (u32, u32) = (2, 7);
/// A box suppresses a weaker one with which it shares over this part of the smaller. IoU would
/// spare a small box inside a large one, such as an eye that was taken for a face.
const SHARED: u32 = 4;

/// The weight of a window that passed the last stage by `margin`: sixteenths, from 1 to 256.
pub fn weight(margin: i32) -> u16 {
    (margin >> 8).clamp(0, 255) as u16 + 1
}

/// The score of a box whose windows weigh `weight` together.
pub fn box_score(settings: &Settings, weight: u16) -> Score {
    let scaled = (ln(weight.into()) * i32::from(settings.box_gain)) >> 8;
    Score::from_bits(scaled + settings.box_offset)
}

/// The box of `cluster`, with its edges rounded to whole pixels.
pub(crate) fn rect(&[x, y, width, _]: &Cluster, settings: &Settings) -> Rect {
    let height = u32::from(width) * u32::from(settings.height) / u32::from(settings.width.max(1));
    let span = |centre: u16, size: u32| {
        let start = (2 * u32::from(centre) + 8).saturating_sub(size) >> 4;
        let end = (2 * u32::from(centre) + 8 + size) >> 4;
        (start as u16, (end - start) as u16)
    };
    let ((x, width), (y, height)) = (span(x, width.into()), span(y, height));
    Rect {
        x,
        y,
        width,
        height,
    }
}

/// The least score of a cluster that counts.
#[derive(Clone, Copy)]
pub(crate) struct Passing<'a> {
    pub settings: &'a Settings,
    pub threshold: Score,
}

impl Passing<'_> {
    fn weight(&self, weight: u16) -> bool {
        weight > 0 && box_score(self.settings, weight) >= self.threshold
    }
}

/// The boxes that are forming.
pub(crate) struct Clusters<'s> {
    all: &'s mut [Cluster],
    count: usize,
    /// The weight of the heaviest that there was no room for.
    lost: u16,
}

impl<'s> Clusters<'s> {
    /// The clusters to set aside: many come to nothing.
    pub fn room(max_boxes: u16) -> usize {
        usize::from(max_boxes) * 3 / 2 + 4
    }

    pub fn new(all: &'s mut [Cluster]) -> Self {
        Self {
            all,
            count: 0,
            lost: 0,
        }
    }

    pub fn clear(&mut self) {
        (self.count, self.lost) = (0, 0);
    }

    /// The first cluster of about the place and size of `hit`.
    #[inline(never)]
    fn near(&mut self, hit: &Cluster) -> Option<&mut Cluster> {
        self.all.iter_mut().take(self.count).find(|cluster| {
            let apart = |i: usize| u32::from(cluster[i].abs_diff(hit[i]));
            let widths = u32::from(cluster[2]) + u32::from(hit[2]);
            NEAR * apart(0).max(apart(1)) <= widths && ALIKE.1 * apart(2) <= ALIKE.0 * widths
        })
    }

    /// The weight of the cluster that `hit` would join, or else zero.
    pub fn weight_near(&mut self, hit: &Cluster) -> u16 {
        self.near(hit).map_or(0, |cluster| cluster[WEIGHT])
    }

    /// Adds `hit` to the first cluster of about its place and size, or starts one with it.
    pub fn add(&mut self, hit: Cluster) {
        if let Some(cluster) = self.near(&hit) {
            let total = cluster[WEIGHT].saturating_add(hit[WEIGHT]);
            for (mean, value) in cluster.iter_mut().zip(hit) {
                let pull = (i32::from(value) - i32::from(*mean)) * i32::from(hit[WEIGHT]);
                *mean = mean.wrapping_add((pull / i32::from(total.max(1))) as u16);
            }
            cluster[WEIGHT] = total;
        } else if let Some(free) = self.all.get_mut(self.count) {
            *free = hit;
            self.count += 1;
        } else if let Some(lightest) = self.all.iter_mut().min_by_key(|cluster| cluster[WEIGHT]) {
            self.lost = self.lost.max(lightest[WEIGHT].min(hit[WEIGHT]));
            if lightest[WEIGHT] < hit[WEIGHT] {
                *lightest = hit;
            }
        }
    }

    /// Moves the heaviest from place `next` on to that place, and returns it if it `passes`.
    #[inline(never)]
    pub fn heaviest(&mut self, next: usize, passes: Passing<'_>) -> Option<Cluster> {
        let (first, rest) = self.all.get_mut(next..self.count)?.split_first_mut()?;
        let order = |&[x, y, width, weight]: &Cluster| (weight, width, y, x);
        for other in rest {
            if order(other) > order(first) {
                core::mem::swap(other, first);
            }
        }
        passes.weight(first[WEIGHT]).then_some(*first)
    }

    /// Non-maximum suppression: takes the heaviest clusters in turn, but none that overlaps one
    /// already taken. Also returns whether any were dropped.
    pub fn suppress(&mut self, passes: Passing<'_>, max_boxes: u16) -> (&[Cluster], bool) {
        let (mut next, mut kept, mut dropped) = (0, 0, passes.weight(self.lost));
        while let Some(heaviest) = self.heaviest(next, passes) {
            next += 1;
            let new = rect(&heaviest, passes.settings);
            if (self.all.iter().take(kept)).any(|old| overlap(rect(old, passes.settings), new)) {
                continue;
            }
            if kept == usize::from(max_boxes) {
                dropped = true;
                break;
            }
            match self.all.get_mut(kept) {
                Some(place) => *place = heaviest,
                None => broken(),
            }
            kept += 1;
        }
        (self.all.get(..kept).proved(), dropped)
    }
}

/// Whether the better of them suppresses the other.
pub(crate) fn overlap(a: Rect, b: Rect) -> bool {
    let shared = |a: u16, a_size: u16, b: u16, b_size: u16| {
        u32::from((a + a_size).min(b + b_size).saturating_sub(a.max(b)))
    };
    let area = |rect: Rect| u32::from(rect.width) * u32::from(rect.height);
    SHARED * shared(a.x, a.width, b.x, b.width) * shared(a.y, a.height, b.y, b.height)
        > area(a).min(area(b))
}
