//! The scan: from a frame's pixels to merged boxes.

use super::merge::{self, Cluster, Clusters, Detections};
use super::options::Options;
use super::plan::Plan;
use crate::error::Error;
use crate::infer::gate::{Columns, GROUP, Gate, Seed};
use crate::infer::stages::Stages;
use crate::input::frame::{Frame, Rect};
use crate::input::pyramid::{self, Octave, Pass};
use crate::math::contrast::Contrast;
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::{Cascade, Source};
use tinyvote_format::proved::{Proved, broken};
use tinyvote_format::{Model, Score};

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
}

/// Finds objects in frames of one size, in the caller's scratch.
pub struct Detector<'a> {
    plan: Plan<'a>,
    size: (u16, u16),
    threshold: Score,
    max_boxes: u16,
    gate: Gate<'a>,
    /// The first stage that the gate has not run.
    first_stage: usize,
    stages: Stages<'a>,
    contrast: Contrast,
    rings: &'a mut [u32],
    columns: Columns<'a>,
    /// For each column, one more than the last row in which its window was a hit.
    hit_rows: &'a mut [u16],
    scratch: &'a mut [u32],
    clusters: Clusters<'a>,
    pass: usize,
    /// The next row of the pass's first octave; past its height, the next octave to finish.
    row: usize,
    band: Option<Band>,
    /// The effort that the slice may still spend.
    budget: u32,
}

impl<'a> Detector<'a> {
    /// The bytes of scratch that [`new`](Self::new) needs, on a PC as on a device, at any alignment.
    #[inline(never)]
    pub fn scratch_size(
        model: &Model<'_>,
        size: (u16, u16),
        options: &Options,
    ) -> Result<usize, Error> {
        let mut arena = Arena::new(&mut []);
        Detector::blank().prepare(
            &model.cascade().ok_or(Error::WrongModel)?,
            size,
            options,
            &mut arena,
        )?;
        Ok(arena.needed())
    }

    /// Prepares to run `model` on upright frames of `size`, their width and height.
    #[inline(never)]
    pub fn new(
        model: &Model<'a>,
        size: (u16, u16),
        options: &Options,
        scratch: &'a mut [u8],
    ) -> Result<Self, Error> {
        let (mut detector, mut arena) = (Self::blank(), Arena::new(scratch));
        detector.prepare(
            &model.cascade().ok_or(Error::WrongModel)?,
            size,
            options,
            &mut arena,
        )?;
        arena.check()?;
        Ok(detector)
    }

    /// One that is yet to be [prepared](Self::prepare). Filling it in place keeps copies off the stack.
    fn blank() -> Self {
        Self {
            plan: Plan::default(),
            size: (0, 0),
            threshold: Score::ZERO,
            max_boxes: 0,
            gate: Gate::default(),
            first_stage: 0,
            stages: Stages::default(),
            contrast: Contrast::default(),
            rings: &mut [],
            columns: Columns::default(),
            hit_rows: &mut [],
            scratch: &mut [],
            clusters: Clusters::new(&mut []),
            pass: 0,
            row: 0,
            band: None,
            budget: 0,
        }
    }

    #[inline(never)]
    fn prepare(
        &mut self,
        cascade: &Cascade<'a>,
        size: (u16, u16),
        options: &Options,
        arena: &mut Arena<'a>,
    ) -> Result<(), Error> {
        let settings = cascade.settings;
        self.plan = Plan::new(cascade, size, options)?;
        (self.size, self.max_boxes) = (size, options.max_boxes);
        self.threshold = options
            .threshold
            .unwrap_or(Score::from_bits(settings.threshold));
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
        self.rings = arena.take(rings);
        self.columns.sums = arena.take(columns);
        self.columns.squares = arena.take(columns);
        self.hit_rows = arena.take(columns);
        self.scratch = arena.take(scratch.max(self.stages.scratch_words));
        self.clusters = Clusters::new(arena.take(Clusters::room(options.max_boxes)));
        Ok(())
    }

    /// Scans `frame` from the start, in one go.
    pub fn detect(&mut self, frame: &Frame<'_>) -> Result<Detections<'_>, Error> {
        self.observe(frame, None)
    }

    /// Forgets a scan that was left part-way, so that the next slice starts a new one.
    pub fn restart(&mut self) {
        (self.pass, self.row, self.band) = (0, 0, None);
    }

    /// Scans a slice of `frame`, which must not change until the boxes come back. They are those
    /// of [`detect`](Self::detect), and the next call starts a new scan.
    ///
    /// A slice ends once it has done `effort` multiplications or so. It overshoots by at most
    /// one row of the pyramid, or eight windows and their neighbours.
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
        self.clusters
            .finish(&self.plan.settings, self.threshold, self.max_boxes)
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
        }
        self.budget = effort.max(1);
        while let Some(pass) = self.plan.pass(self.pass) {
            let height = pass.octave(0).height;
            while !pass.scanned.is_empty()
                && (self.band.is_some() || self.row < height + pass.scanned.end)
            {
                if self.budget == 0 {
                    return Ok(false);
                }
                self.band = match self.band {
                    Some(band) => self.sweep(&pass, frame, band, observer),
                    None => self.next_row(&pass, frame, height),
                };
            }
            (self.pass, self.row) = (self.pass + 1, 0);
        }
        Ok(true)
    }

    fn spend(&mut self, effort: usize) {
        self.budget = self.budget.saturating_sub(effort as u32);
    }

    /// Makes one more row, and the half-size rows that it completes. As in a binary counter, the
    /// carry stops at an even row. That is the one below a band of windows, which is returned.
    #[inline(never)]
    fn next_row(&mut self, pass: &Pass, frame: &Frame<'_>, height: usize) -> Option<Band> {
        let (mut y, mut octave) = (self.row, 0);
        self.row += 1;
        if y == 0 {
            self.columns.sums.fill(0);
            self.columns.squares.fill(0);
            self.hit_rows.fill(0);
        }
        if y < height {
            self.spend(16 * usize::from(pass.region.width));
            pass.shrink(frame, y, self.rings, self.scratch);
            while y % 2 == 1 && octave < pass.scanned.end {
                let half = pass.octave(octave + 1);
                y /= 2;
                pyramid::halve(&pass.octave(octave), &half, y, self.rings);
                if octave >= pass.scanned.start {
                    let row = |y| half.row(self.rings, y).get(..half.width).proved();
                    let leaving = y.checked_sub(pass.half_height).map(row);
                    self.columns.slide(half.first_column, row(y), leaving);
                }
                octave += 1;
            }
        } else {
            // The last band of an octave of even height has no row below it to wait for.
            octave = y - height;
            y = height >> octave;
        }
        let top = (y / 2).checked_sub(pass.half_height)?;
        (y % 2 == 0 && pass.scanned.contains(&octave)).then_some(Band {
            octave,
            y: top,
            x: 0,
        })
    }

    /// Examines the windows of `band` while the budget lasts, and returns what is left of it.
    #[inline(never)]
    fn sweep(
        &mut self,
        pass: &Pass,
        frame: &Frame<'_>,
        mut band: Band,
        observer: &mut Observer<'_>,
    ) -> Option<Band> {
        let half = pass.octave(band.octave + 1);
        let level = Level {
            whole: pass.octave(band.octave),
            pass,
            frame,
            scale: pass.step << band.octave,
        };
        let half_rows = half.rows_from(band.y);
        self.gate.aim(half_rows);
        let columns = half.first_column..half.first_column + half.width + GROUP - 1;
        let mut seeds = [Seed::default(); 2 * GROUP];
        while band.x + self.plan.settings.half().0 <= half.width {
            if self.budget == 0 {
                return Some(band);
            }
            let sums = (
                self.columns.sums.get(columns.clone()).proved(),
                self.columns.squares.get(columns.clone()).proved(),
            );
            let from = band.x;
            let count = self.gate.sweep(self.rings, sums, &mut band.x, &mut seeds);
            self.spend((band.x - from) * self.stages.half.count);
            for seed in seeds.iter().take(count) {
                (self.stages.half.sum, self.stages.half.gain) = (seed.sum, seed.gain);
                self.stages.scores[0] = seed.score;
                let size = self.plan.settings.half();
                pyramid::copy_window(self.rings, half_rows, seed.x, size, self.stages.half.words);
                let place = (2 * seed.x, 2 * band.y);
                if self.examine(&level, place, self.first_stage, observer) {
                    self.neighbours(&level, half.first_column + seed.x, place, observer);
                }
            }
        }
        None
    }

    /// Examines the four windows a pixel away from a hit, but none that an earlier hit has.
    #[inline(never)]
    fn neighbours(
        &mut self,
        level: &Level,
        column: usize,
        (x, y): (usize, usize),
        observer: &mut Observer<'_>,
    ) {
        let (first, row) = (usize::from(self.plan.settings.revisit), (y / 2) as u16);
        if first >= self.stages.list.len() {
            return;
        }
        let (width, height) = self.plan.settings.window();
        let left = x > 0 && self.hit_rows.get(column - 1) != Some(&(row + 1));
        let Some(hit_row) = self.hit_rows.get_mut(column) else {
            return broken();
        };
        let above = core::mem::replace(hit_row, row + 1) != row && y > 0;
        for (wanted, x, y) in [
            (above, x, y.wrapping_sub(1)),
            (left, x.wrapping_sub(1), y),
            (x + width < level.whole.width, x + 1, y),
            (y + height < level.whole.height, x, y + 1),
        ] {
            if wanted {
                self.examine(level, (x, y), first, observer);
            }
        }
    }

    /// Runs the stages from `first` on. A window that passes them all is a hit, and is merged.
    #[inline(never)]
    fn examine(
        &mut self,
        level: &Level,
        (x, y): (usize, usize),
        first: usize,
        observer: &mut Observer<'_>,
    ) -> bool {
        let settings = &self.plan.settings;
        let stages = &mut self.stages;
        let (mut passed, mut copied) = (first, false);
        while let Some(stage) = stages.list.get(passed) {
            if stage.source == Source::Window && !core::mem::replace(&mut copied, true) {
                level.window(self.rings, (x, y), settings.window(), stages.window.words);
                stages.window.measure(&self.contrast);
            }
            self.budget = self.budget.saturating_sub(stage.effort());
            let score = stages.score(stage, passed, settings, self.scratch);
            stages.scores[passed % stages.scores.len()] = score;
            if score < stage.threshold {
                break;
            }
            passed += 1;
        }
        let hit = passed == stages.list.len();
        if hit || observer.is_some() {
            self.report(level, (x, y), passed, observer);
        }
        hit
    }

    /// Merges a window if it `passed` all stages, and shows it to the observer.
    #[inline(never)]
    fn report(
        &mut self,
        level: &Level,
        (x, y): (usize, usize),
        passed: usize,
        observer: &mut Observer<'_>,
    ) {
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
        if let (true, Some(score), Some(stage)) = (hit, scores.last(), stages.list.last()) {
            cluster[3] = merge::weight(score.saturating_sub(stage.threshold));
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
    }
}

/// Where a band's pixels lie.
struct Level<'l> {
    pass: &'l Pass,
    frame: &'l Frame<'l>,
    whole: Octave,
    /// The frame's pixels to one of its own, in 256ths.
    scale: usize,
}

impl Level<'_> {
    fn window(&self, rings: &[u32], at: (usize, usize), size: (usize, usize), to: &mut [u32]) {
        self.pass
            .window((self.frame, rings), &self.whole, at, size, to);
    }
}
