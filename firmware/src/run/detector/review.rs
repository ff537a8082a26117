//! The judge's review of the cascade's boxes, one look at a time.

use super::merge::{self, Clusters, Passing};
use super::plan::Plan;
use crate::infer::judge::Maps;
use crate::input::frame::{Frame, Rect};
use crate::input::patch::{Pose, Scene};
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::judge::{CORRECTIONS, Judge};
use tinyvote_format::proved::{Proved, broken};
use tinyvote_format::{ClassId, Score};

/// One, in the bits of a score.
const ONE: i32 = 4096;
/// A first look with this output earns a second, at the corrected box. It is odds of one to seven,
/// since an object in a badly placed box scores low.
const PROMISING: i32 = -2 * ONE;
/// A box with this output spares those that overlap it a look: at odds of twenty to one, they
/// would be suppressed anyway.
const SURE: i32 = 3 * ONE;
/// Of four parts of a box's output, those that come from the second look, which is better placed.
const SECOND_LOOK: i32 = 3;
/// A look corrects this many degrees of roll, beyond those that the scan was asked for.
const ROLL: i32 = 20;
/// A degree, in 4096ths of a radian.
const DEGREE: i32 = 71;

/// A judged box: its corner, its size, and its score above a byte for its class.
pub(crate) type Verdict = [u32; 3];

pub(crate) fn verdict(rect: Rect, score: i32, class: u8) -> Verdict {
    let pair = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    let score = (score.clamp(-1 << 23, (1 << 23) - 1) << 8) as u32;
    [
        pair(rect.x, rect.y),
        pair(rect.width, rect.height),
        score | u32::from(class),
    ]
}

/// The parts of a [`Verdict`].
pub(crate) trait Judged {
    fn rect(&self) -> Rect;
    fn score(&self) -> i32;
    fn class(&self) -> ClassId;
}

impl Judged for Verdict {
    fn rect(&self) -> Rect {
        let [corner, size, _] = *self;
        Rect {
            x: corner as u16,
            y: (corner >> 16) as u16,
            width: size as u16,
            height: (size >> 16) as u16,
        }
    }

    fn score(&self) -> i32 {
        self[2] as i32 >> 8
    }

    fn class(&self) -> ClassId {
        ClassId((self[2] as u8).into())
    }
}

/// What the judge makes of one pose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Look {
    /// The pose, corrected.
    pub pose: Pose,
    /// The logarithm of how much wider, and flatter, than the window the object is.
    pub shape: i32,
    pub class: u8,
    /// The output for that class.
    pub output: i32,
}

/// `value` times the exponential of `power`, of which at most one is taken.
fn grown(value: i32, power: i32) -> i32 {
    let power = power.clamp(-ONE, ONE);
    let square = (power * power) >> 12;
    (value * (ONE + power + square / 2 + ((square * power) >> 12) / 6)) >> 12
}

impl Look {
    /// Looks at `pose`, and corrects its roll by up to `tilt` degrees more than usual.
    #[inline(never)]
    pub fn at(
        judge: &Judge<'_>,
        maps: &mut Maps<'_>,
        scene: Scene<'_>,
        flat: u8,
        pose: Pose,
        tilt: u8,
    ) -> Self {
        let outputs = maps.run(judge, &|patch| scene.cut(pose, judge.span, flat, patch));
        let Some((&[across, down, size, shape, roll], classes)) =
            outputs.split_first_chunk::<CORRECTIONS>()
        else {
            return broken();
        };
        let (mut class, mut output) = (0, i32::MIN);
        for (index, &other) in (1..=u8::MAX).zip(classes) {
            if other > output {
                (class, output) = (index, other);
            }
        }
        let (width, (cosine, sine)) = (i32::from(pose.width), pose.direction());
        let [across, down] = [across, down].map(|part| (part.clamp(-ONE, ONE) * width) >> 12);
        let moved = |at: u16, by: i32| (i32::from(at) + (by >> 12)).clamp(0, 0xFFFF) as u16;
        let most = ((ROLL + i32::from(tilt)) * DEGREE).min(ONE);
        Self {
            pose: Pose {
                centre: [
                    moved(pose.centre[0], across * cosine - down * sine),
                    moved(pose.centre[1], across * sine + down * cosine),
                ],
                width: grown(width, size).clamp(8, 0xFFFF) as u16,
                roll: (i32::from(pose.roll) + roll).min(most).max(-most) as i16,
            },
            shape,
            class,
            output,
        }
    }

    /// Its box, cut to `region` but never to nothing.
    fn rect(&self, settings: &Settings, region: Rect) -> Rect {
        let width = u32::from(self.pose.width);
        let height = width * u32::from(settings.height) / u32::from(settings.width.max(1));
        let span = |centre: u16, size: i32, start: u16, length: u16| {
            let edge = |by: i32| (2 * i32::from(centre) + by + 8) >> 4;
            let (start, end) = (i32::from(start), i32::from(start + length));
            let first = edge(-size).min(end - 1).max(start);
            (first as u16, (edge(size).min(end) - first).max(1) as u16)
        };
        let [across, down] = self.pose.centre;
        let (x, width) = span(
            across,
            grown(width as i32, self.shape),
            region.x,
            region.width,
        );
        let height = grown(height.min(0xFFFF) as i32, -self.shape);
        let (y, height) = span(down, height, region.y, region.height);
        Rect {
            x,
            y,
            width,
            height,
        }
    }
}

/// How far a review has come. Its memory is that of the pyramid, which is done with.
#[derive(Default)]
pub(crate) struct Review<'a> {
    pub judge: Judge<'a>,
    pub tilt: u8,
    /// The clusters that have been taken, and the verdicts that stand.
    taken: u32,
    standing: u32,
    /// A first look that awaits its second.
    first: Option<(Pose, i32)>,
    /// The cascade's own score for the cluster in hand.
    prior: i32,
}

impl<'a> Review<'a> {
    pub fn new(judge: Judge<'a>, tilt: u8) -> Self {
        Self {
            judge,
            tilt,
            ..Self::default()
        }
    }

    fn divide<'m>(&self, arena: &mut Arena<'m>, max_boxes: u16) -> (&'m mut [Verdict], Maps<'m>) {
        (
            arena.take(Clusters::room(max_boxes)),
            Maps::new(&self.judge, arena),
        )
    }

    /// The words of its memory.
    pub fn words(&self, max_boxes: u16) -> usize {
        let mut arena = Arena::new(&mut []);
        self.divide(&mut arena, max_boxes);
        arena.words()
    }

    pub fn restart(&mut self) {
        (self.taken, self.standing, self.first) = (0, 0, None);
    }

    fn score(&self, output: i32) -> i32 {
        (((output >> 4) * i32::from(self.judge.gain)) >> 4) + self.judge.offset
    }

    /// Takes one more look and returns its multiplications, unless none is left to take.
    #[inline(never)]
    pub fn advance(
        &mut self,
        frame: &Frame<'_>,
        plan: &Plan<'_>,
        clusters: &mut Clusters<'_>,
        max_boxes: u16,
        memory: &mut [u32],
    ) -> Option<usize> {
        let (verdicts, mut maps) = self.divide(&mut Arena::within(memory), max_boxes);
        let (settings, region) = (&plan.settings, plan.region);
        let first = self.first.take();
        let pose = match first {
            Some((pose, _)) => pose,
            None => self.next_pose(clusters, verdicts, settings)?,
        };
        let scene = Scene { frame, region };
        let look = Look::at(
            &self.judge,
            &mut maps,
            scene,
            settings.flat,
            pose,
            self.tilt,
        );
        match first {
            None if look.output >= PROMISING => self.first = Some((look.pose, look.output)),
            _ => {
                let output = first.map_or(look.output, |(_, first)| {
                    ((4 - SECOND_LOOK) * first + SECOND_LOOK * look.output) >> 2
                });
                let rect = look.rect(settings, region);
                self.add(
                    verdicts,
                    verdict(rect, self.score(output) + self.prior, look.class),
                );
            }
        }
        Some(
            self.judge
                .blocks()
                .map(|block| block.multiplications())
                .sum(),
        )
    }

    /// The heaviest cluster that is left, of those that do not overlap a sure box.
    fn next_pose(
        &mut self,
        clusters: &mut Clusters<'_>,
        verdicts: &[Verdict],
        settings: &Settings,
    ) -> Option<Pose> {
        let (standing, sure) = (
            verdicts.get(..self.standing as usize).proved(),
            self.score(SURE),
        );
        loop {
            // The judge looks at those that the cascade gives even odds.
            let proposed = Passing {
                settings,
                threshold: Score::ZERO,
            };
            let cluster = clusters.heaviest(self.taken as usize, proposed)?;
            self.taken += 1;
            let rect = merge::rect(&cluster, settings);
            if !(standing.iter()).any(|old| old.score() >= sure && merge::overlap(old.rect(), rect))
            {
                let [x, y, width, weight] = cluster;
                self.prior = merge::box_score(settings, weight).to_bits();
                return Some(Pose {
                    centre: [x, y],
                    width,
                    roll: 0,
                });
            }
        }
    }

    /// Non-maximum suppression, a box at a time: keeps the verdicts in falling order,
    /// and of two that overlap only the better.
    #[inline(never)]
    fn add(&mut self, verdicts: &mut [Verdict], new: Verdict) {
        let (mut kept, mut waiting, mut placed) = (0, new, false);
        for index in 0..self.standing as usize {
            let Some(&old) = verdicts.get(index) else {
                return broken();
            };
            placed |= old.score() < new.score();
            if merge::overlap(old.rect(), new.rect()) {
                if placed {
                    continue;
                }
                return;
            }
            if placed {
                verdicts
                    .get_mut(kept)
                    .map(|place| *place = waiting)
                    .proved();
                waiting = old;
            }
            kept += 1;
        }
        verdicts
            .get_mut(kept)
            .map(|place| *place = waiting)
            .proved();
        self.standing = kept as u32 + 1;
    }

    /// The verdicts from `threshold` up, and whether there were more than `max_boxes`.
    pub fn finish<'m>(
        &self,
        memory: &'m mut [u32],
        threshold: Score,
        max_boxes: u16,
    ) -> (&'m [Verdict], bool) {
        let verdicts: &[Verdict] = Arena::within(memory).take(self.standing as usize);
        let passing = verdicts
            .iter()
            .take_while(|verdict| verdict.score() >= threshold.to_bits());
        let (count, most) = (passing.count(), usize::from(max_boxes));
        (verdicts.get(..count.min(most)).proved(), count > most)
    }
}
