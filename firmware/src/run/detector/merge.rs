//! Windows that passed every stage, merged into boxes.

use crate::input::frame::Rect;
use crate::math::curves::ln;
use core::fmt;
use tinyvote_format::Score;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::proved::{Proved, broken};

/// A box's centre across and down and its width, in eighths of a pixel, and then its weight.
pub(crate) type Cluster = [u16; 4];
const WEIGHT: usize = 3;

/// The weight of a window that passed the last stage by `margin`: sixteenths, from 1 to 256.
pub fn weight(margin: i32) -> u16 {
    (margin >> 8).clamp(0, 255) as u16 + 1
}

/// The score of a box whose windows weigh `weight` together.
pub fn box_score(settings: &Settings, weight: u16) -> Score {
    let scaled = (ln(weight.into()) * i32::from(settings.box_gain)) >> 8;
    Score::from_bits(scaled + settings.box_offset)
}

/// An object that was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detection {
    /// Where it is.
    pub rect: Rect,
    /// The log-odds that it is real, as fitted on the trainer's validation scenes.
    pub score: Score,
}

impl Detection {
    #[doc(hidden)]
    pub fn new(rect: Rect, score: Score) -> Self {
        Self { rect, score }
    }
}

/// The boxes of one frame, best first.
#[derive(Clone, Copy)]
pub struct Detections<'a> {
    clusters: &'a [Cluster],
    settings: &'a Settings,
    dropped: bool,
}

impl<'a> Detections<'a> {
    /// The number of boxes.
    pub fn len(&self) -> usize {
        self.clusters.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.clusters.is_empty()
    }

    /// The boxes, best first.
    pub fn iter(&self) -> impl Iterator<Item = Detection> + use<'a> {
        let settings = self.settings;
        self.clusters.iter().map(move |cluster| Detection {
            rect: rect(cluster, settings),
            score: box_score(settings, cluster[WEIGHT]),
        })
    }

    /// Whether the frame was too crowded for `max_boxes`, so that weaker boxes were dropped.
    pub fn dropped(&self) -> bool {
        self.dropped
    }
}

impl fmt::Debug for Detections<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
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
            6 * apart(0).max(apart(1)) <= widths && 7 * apart(2) <= 2 * widths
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

    /// Takes the heaviest clusters in turn, but none that overlaps one already taken.
    pub fn finish<'a>(
        &'a mut self,
        settings: &'a Settings,
        threshold: Score,
        max_boxes: u16,
    ) -> Detections<'a> {
        let passes = |weight| weight > 0 && box_score(settings, weight) >= threshold;
        let all = self.all.get_mut(..self.count).proved();
        let (mut kept, mut dropped) = (0, passes(self.lost));
        for next in 0..all.len() {
            let order = |&[x, y, width, weight]: &Cluster| (weight, width, y, x);
            let mut heaviest = all[next];
            for other in all.iter_mut().skip(next + 1) {
                if order(other) > order(&heaviest) {
                    core::mem::swap(other, &mut heaviest);
                }
            }
            if !passes(heaviest[WEIGHT]) {
                break;
            }
            let new = rect(&heaviest, settings);
            if all
                .iter()
                .take(kept)
                .any(|old| overlap(rect(old, settings), new))
            {
                continue;
            }
            if kept == usize::from(max_boxes) {
                dropped = true;
                break;
            }
            match all.get_mut(kept) {
                Some(place) => *place = heaviest,
                None => broken(),
            }
            kept += 1;
        }
        Detections {
            clusters: all.get(..kept).proved(),
            settings,
            dropped,
        }
    }
}

/// Whether they share over a quarter of the smaller one.
fn overlap(a: Rect, b: Rect) -> bool {
    let shared = |a: u16, a_size: u16, b: u16, b_size: u16| {
        u32::from((a + a_size).min(b + b_size).saturating_sub(a.max(b)))
    };
    let area = |rect: Rect| u32::from(rect.width) * u32::from(rect.height);
    4 * shared(a.x, a.width, b.x, b.width) * shared(a.y, a.height, b.y, b.height)
        > area(a).min(area(b))
}
