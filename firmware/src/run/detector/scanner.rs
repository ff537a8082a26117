//! The scan: from a frame's pixels to merged boxes.

use super::boxes::Detections;
use super::merge::{self, Cluster, Clusters, Passing};
use super::options::Options;
use super::plan::Plan;
use super::review::Review;
use crate::error::Error;
use crate::infer::columns::{self, Column};
use crate::infer::gate::{Gate, Seeds, Strip, Windows};
use crate::infer::stages::Stages;
use crate::input::frame::{Frame, Rect};
use crate::input::pyramid::{self, Octave, Octaves, Pass, Pixels};
use crate::math::contrast::Contrast;
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::{LONE_HIT, Shortcuts, Source, UPRIGHT_TILT};
use tinyvote_format::proved::Proved;
use tinyvote_format::{Model, Score};

/// What resizing one pixel counts against a slice, in multiplications: it reads two rows, blends
/// them, and then interpolates along the row.
const RESIZE_EFFORT: usize = 16;

/// A window that the gate let through.
pub struct Visit<'a> {
    /// Its place in the frame.
    pub rect: Rect,
    /// The bits of its scores, up to the first stage that it failed. A neighbour starts with its hit's.
    pub scores: &'a [i32],
    /// If it passed them all, its pixels and those of the half-size window.
    pub pixels: Option<(&'a [i8], &'a [i8])>,
}

/// Who is told of each window that the gate let through.
pub(crate) type Observer<'o> = Option<&'o mut dyn FnMut(&Visit<'_>)>;

/// A row of windows that is being swept.
#[derive(Clone, Copy)]
struct Band {
    octave: usize,
    /// The windows' top edge and the next one's left edge, in the half-size octave.
    y: usize,
    x: usize,
    windows: Windows,
}

/// A cascade's scan of frames of one size.
pub(crate) struct Scanner<'a> {
    plan: Plan<'a>,
    size: (u16, u16),
    threshold: Score,
    max_boxes: u16,
    shortcuts: Shortcuts,
    gate: Gate<'a>,
    /// The first stage that the gate has not run.
    first_stage: usize,
    stages: Stages<'a>,
    contrast: Contrast,
    rings: &'a mut [u32],
    columns: &'a mut [Column],
    scratch: &'a mut [u32],
    clusters: Clusters<'a>,
    review: Option<Review<'a>>,
    pass: usize,
    /// The next row of the pass's first octave; past its height, the next octave to finish.
    row: usize,
    band: Option<Band>,
    /// The effort that the slice may still spend.
    budget: u32,
}

impl<'a> Scanner<'a> {
    /// One that is yet to be [prepared](Self::prepare). Filling it in place keeps copies off the stack.
    #[inline(always)]
    pub(crate) fn blank() -> Self {
        Self {
            plan: Plan::default(),
            size: (0, 0),
            threshold: Score::ZERO,
            max_boxes: 0,
            shortcuts: Shortcuts::default(),
            gate: Gate::default(),
            first_stage: 0,
            stages: Stages::default(),
            contrast: Contrast::default(),
            rings: &mut [],
            columns: &mut [],
            scratch: &mut [],
            clusters: Clusters::new(&mut []),
            review: None,
            pass: 0,
            row: 0,
            band: None,
            budget: 0,
        }
    }

    #[inline(never)]
    pub(crate) fn prepare(
        &mut self,
        model: &Model<'a>,
        size: (u16, u16),
        options: &Options,
        arena: &mut Arena<'a>,
    ) -> Result<(), Error> {
        let mut cascade = model.cascade().ok_or(Error::WrongModel)?;
        let usual = Score::from_bits(cascade.settings.threshold);
        self.threshold = options.threshold.unwrap_or(usual);
        if options.tilt > UPRIGHT_TILT {
            cascade = match model.tilted() {
                Some((most, tilted)) if options.tilt <= most => tilted,
                other => Err(Error::Tilt {
                    most: other.map_or(UPRIGHT_TILT, |(most, _)| most),
                })?,
            };
        }
        let (cascade, settings) = (&cascade, cascade.settings);
        self.review = model.judge().map(|judge| Review::new(judge, options.tilt));
        let review = self.review.as_ref();
        let widths = review.map_or([0; 2], |review| review.judge.widths);
        let judging = review.map_or(0, |review| review.words(options.max_boxes));
        self.shortcuts = model.shortcuts();
        self.plan = Plan::new(cascade, widths, size, options)?;
        (self.size, self.max_boxes) = (size, options.max_boxes);
        self.stages.prepare(cascade, arena);
        self.contrast = Contrast::new(self.stages.window.count, settings.flat);
        let gate = self
            .stages
            .list
            .first()
            .and_then(|stage| stage.as_gate(&settings));
        self.first_stage = gate.is_some().into();
        self.gate = Gate::new(&settings, gate, arena);
        let (rings, columns, scratch) = self.plan.needs();
        self.rings = arena.take(rings.max(judging));
        self.columns = arena.take(columns);
        self.scratch = arena.take(scratch.max(self.stages.scratch_words));
        self.clusters = Clusters::new(arena.take(Clusters::room(options.max_boxes)));
        Ok(())
    }

    pub fn restart(&mut self) {
        (self.pass, self.row, self.band) = (0, 0, None);
    }

    pub fn advance(
        &mut self,
        frame: &Frame<'_>,
        effort: u32,
    ) -> Result<Option<Detections<'_>>, Error> {
        Ok(self.slice(frame, effort, &mut None)?.then(|| self.boxes()))
    }

    pub(crate) fn observe(
        &mut self,
        frame: &Frame<'_>,
        mut observer: Observer<'_>,
    ) -> Result<Detections<'_>, Error> {
        self.restart();
        while !self.slice(frame, u32::MAX, &mut observer)? {}
        Ok(self.boxes())
    }

    #[inline(never)]
    fn boxes(&mut self) -> Detections<'_> {
        self.restart();
        let (settings, threshold) = (&self.plan.settings, self.threshold);
        let mut boxes = Detections {
            clusters: &[],
            verdicts: &[],
            settings: Some(settings),
            dropped: false,
        };
        if let Some(review) = self.review.as_ref().filter(|_| cfg!(feature = "judge")) {
            (boxes.verdicts, boxes.dropped) = review.finish(self.rings, threshold, self.max_boxes);
        } else {
            let passing = Passing {
                settings,
                threshold,
            };
            (boxes.clusters, boxes.dropped) = self.clusters.suppress(passing, self.max_boxes);
        }
        boxes
    }

    /// Returns whether the scan is over.
    fn slice(
        &mut self,
        frame: &Frame<'_>,
        effort: u32,
        observer: &mut Observer<'_>,
    ) -> Result<bool, Error> {
        if frame.size() != self.size {
            let (width, height) = self.size;
            return Err(Error::FrameSize { width, height });
        }
        if (self.pass, self.row) == (0, 0) {
            self.clusters.clear();
            self.review.iter_mut().for_each(Review::restart);
        }
        self.budget = effort.max(1);
        while let Some(pass) = self.plan.pass(self.pass) {
            if !pass.scanned.is_empty() && !self.descend(&pass, frame, observer) {
                return Ok(false);
            }
            (self.pass, self.row) = (self.pass + 1, 0);
        }
        Ok(!cfg!(feature = "judge") || self.run_review(frame))
    }

    /// Goes on down the frame while the budget lasts. Returns whether `pass` is over.
    #[inline(never)]
    fn descend(&mut self, pass: &Pass, frame: &Frame<'_>, observer: &mut Observer<'_>) -> bool {
        let (octaves, mut seeds) = (Octaves::new(pass), Seeds::default());
        while self.band.is_some() || self.row < pass.size.1 + pass.scanned.end {
            if self.budget == 0 {
                return false;
            }
            let Some(band) = self.band else {
                self.next_row(pass, &octaves, frame);
                continue;
            };
            let mut spare = None;
            let [whole, half] = octaves.pair(pass, band.octave, &mut spare);
            let level = Level {
                pass,
                frame,
                whole,
                half,
                scale: pass.step << band.octave,
            };
            self.band = self.sweep(&level, band, &mut seeds, observer);
        }
        true
    }

    /// Returns whether the review, if there is one, is over.
    #[inline(never)]
    fn run_review(&mut self, frame: &Frame<'_>) -> bool {
        while let Some(review) = &mut self.review {
            if self.budget == 0 {
                return false;
            }
            match review.advance(
                frame,
                &self.plan,
                &mut self.clusters,
                self.max_boxes,
                self.rings,
            ) {
                Some(effort) => self.spend(effort),
                None => break,
            }
        }
        true
    }

    fn spend(&mut self, effort: usize) {
        self.budget = self.budget.saturating_sub(effort as u32);
    }

    /// Makes one more row, and the half-size rows that it completes. As in a binary counter, the
    /// carry stops at an even row. That is the one below a band of windows, which is the next to sweep.
    #[inline(never)]
    fn next_row(&mut self, pass: &Pass, octaves: &Octaves, frame: &Frame<'_>) {
        let (mut y, mut octave, height) = (self.row, 0, pass.size.1);
        self.row += 1;
        if y == 0 {
            self.columns.fill([0; 2]);
        }
        if y < height {
            self.spend(RESIZE_EFFORT * usize::from(pass.region.width));
            let mut spare = None;
            let [first, _] = octaves.pair(pass, 0, &mut spare);
            pass.shrink(frame, first, y, self.rings, self.scratch)
                .proved();
            while y % 2 == 1 && octave < pass.scanned.end {
                let [whole, half] = octaves.pair(pass, octave, &mut spare);
                y /= 2;
                pyramid::halve(whole, half, y, self.rings);
                if octave >= pass.scanned.start {
                    let row = |y| half.row(self.rings, y).get(..half.width).proved();
                    let leaving = y.checked_sub(pass.half_height).map(row);
                    columns::slide(columns_of(self.columns, half), row(y), leaving);
                }
                octave += 1;
            }
        } else {
            // The last band of an octave of even height has no row below it to wait for.
            octave = y - height;
            y = height >> octave;
        }
        if let Some(top) = (y / 2).checked_sub(pass.half_height)
            && y % 2 == 0
            && pass.scanned.contains(&octave)
        {
            let (windows, x) = match self.shortcuts.follow {
                0 => (Windows::All, 0),
                _ => (Windows::EverySecond, top % 2),
            };
            self.band = Some(Band {
                octave,
                y: top,
                x,
                windows,
            });
        }
    }

    /// Examines the windows of `band` while the budget lasts, and returns what is left of it.
    #[inline(never)]
    fn sweep(
        &mut self,
        level: &Level,
        mut band: Band,
        seeds: &mut Seeds,
        observer: &mut Observer<'_>,
    ) -> Option<Band> {
        self.gate.aim(level.half.rows_from(band.y));
        let size = self.plan.settings.half();
        loop {
            if band.x + size.0 > level.half.width {
                (band.windows == Windows::EverySecond).then_some(())?;
                (band.windows, band.x) = (Windows::Wanted, 1 - band.y % 2);
            }
            if self.budget == 0 {
                return Some(band);
            }
            let (from, columns) = (band.x, columns_of(self.columns, level.half));
            self.gate.sweep(
                Strip {
                    rings: self.rings,
                    columns,
                },
                band.windows,
                &mut band.x,
                seeds,
            );
            if band.windows != Windows::Wanted {
                self.spend((band.x - from) * self.stages.half.count);
            }
            for seed in seeds.list() {
                let (x, half) = (usize::from(seed.x), &mut self.stages.half);
                (half.sum, half.gain) = (seed.sum, seed.gain.into());
                self.stages.scores[0] = seed.score;
                if !self.gate.copy(self.rings, x, half.words) {
                    let place = (x, band.y);
                    level.pass.window(
                        Pixels {
                            frame: level.frame,
                            rings: self.rings,
                        },
                        level.half,
                        place,
                        size,
                        half.words,
                    );
                }
                let place = (2 * x, 2 * band.y);
                let passed = self.examine(level, place, self.first_stage);
                if passed >= usize::from(self.shortcuts.follow)
                    && band.windows == Windows::EverySecond
                {
                    // Its own column stands for the window below it.
                    let columns = columns_of(self.columns, level.half);
                    let near = columns.get_mut(x.saturating_sub(1)..x + 2);
                    near.proved().iter_mut().for_each(columns::want);
                }
                if (passed == self.stages.list.len() || observer.is_some())
                    && self.report(level, place, passed, self.shortcuts.enough, observer)
                {
                    self.neighbours(level, place, observer);
                }
            }
        }
    }

    /// Examines the four windows a pixel away from a hit, but none that an earlier hit has.
    #[inline(never)]
    fn neighbours(&mut self, level: &Level, (x, y): (usize, usize), observer: &mut Observer<'_>) {
        let first = usize::from(self.plan.settings.revisit);
        if first >= self.stages.list.len() {
            return;
        }
        let (width, height) = self.plan.settings.window();
        let (all, column, row) = (columns_of(self.columns, level.half), x / 2, y / 2);
        let is_new =
            |column: usize, row| !all.get(column).is_some_and(|at| columns::was_hit(at, row));
        // A bit each, as a list of the places would lie on the stack under every stage.
        let wanted = u8::from(y > 0 && is_new(column, row - 1))
            | u8::from(x > 0 && is_new(column - 1, row)) << 1
            | u8::from(x + width < level.whole.width && is_new(column + 1, row)) << 2
            | u8::from(y + height < level.whole.height) << 3;
        all.get_mut(column).map(|at| columns::hit(at, row)).proved();
        for (side, &[across, down]) in [[0, -1], [-1, 0], [1, 0], [0, 1]].iter().enumerate() {
            if wanted >> side & 1 == 1 {
                let place = (x.wrapping_add_signed(across), y.wrapping_add_signed(down));
                let passed = self.examine(level, place, first);
                self.report(level, place, passed, 0, observer);
            }
        }
    }

    /// Runs the stages from `first` on, and returns the number of the one that the window fails.
    #[inline(never)]
    fn examine(&mut self, level: &Level, (x, y): (usize, usize), first: usize) -> usize {
        let settings = &self.plan.settings;
        let stages = &mut self.stages;
        let (mut passed, mut copied) = (first, false);
        while let Some(stage) = stages.list.get(passed) {
            if !copied && stage.source == Source::Window {
                level.window(self.rings, (x, y), settings.window(), stages.window.words);
                stages.window.measure(&self.contrast);
                copied = true;
            }
            self.budget = self.budget.saturating_sub(stage.effort());
            let score = stages.score(stage, passed, settings, self.scratch);
            stages.scores[passed % stages.scores.len()] = score;
            if score < stage.threshold {
                break;
            }
            passed += 1;
        }
        passed
    }

    /// Merges a window if it `passed` all stages, and shows it to the observer. Returns whether it
    /// was a hit whose box did not have `enough` weight already.
    #[inline(never)]
    fn report(
        &mut self,
        level: &Level,
        (x, y): (usize, usize),
        passed: usize,
        enough: u16,
        observer: &mut Observer<'_>,
    ) -> bool {
        let (settings, region) = (&self.plan.settings, self.plan.region);
        let (width, height) = settings.window();
        let eighths = |start: u16, halves: usize| 8 * start + ((halves * level.scale) >> 6) as u16;
        let mut cluster: Cluster = [
            eighths(region.x, 2 * x + width),
            eighths(region.y, 2 * y + height),
            eighths(0, 2 * width),
            0,
        ];
        let stages = &mut self.stages;
        let scores = stages
            .scores
            .get(..stages.list.len().min(passed + 1))
            .proved();
        let hit = passed == stages.list.len();
        let lone = hit && (1..=self.clusters.weight_near(&cluster)).contains(&enough);
        if let (true, Some(score), Some(stage)) = (hit, scores.last(), stages.list.last()) {
            let times = if lone { LONE_HIT } else { 1 };
            cluster[merge::WEIGHT] = times * merge::weight(score.saturating_sub(stage.threshold));
            self.clusters.add(cluster);
        }
        if let Some(observer) = observer {
            if hit {
                level.window(self.rings, (x, y), (width, height), stages.window.words);
            }
            observer(&Visit {
                rect: merge::rect(&cluster, settings),
                scores,
                pixels: hit.then(|| (stages.window.values(), stages.half.values())),
            });
        }
        hit && !lone
    }
}

/// Those of all `columns` that belong to the octave `half`.
#[inline(always)]
fn columns_of<'c>(columns: &'c mut [Column], half: &Octave) -> &'c mut [Column] {
    columns
        .get_mut(half.first_column..half.first_column + half.width)
        .proved()
}

/// Where a band's pixels lie.
struct Level<'l> {
    pass: &'l Pass,
    frame: &'l Frame<'l>,
    whole: &'l Octave,
    half: &'l Octave,
    /// The frame's pixels to one of its own, in 256ths.
    scale: usize,
}

impl Level<'_> {
    fn window(&self, rings: &[u32], at: (usize, usize), size: (usize, usize), to: &mut [u32]) {
        self.pass.window(
            Pixels {
                frame: self.frame,
                rings,
            },
            self.whole,
            at,
            size,
            to,
        );
    }
}
