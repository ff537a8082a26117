//! A detector's self-test: the pyramid, the gate and every stage, on a row of windows of noise,
//! and then a look of its judge.
//!
//! It runs at boot, under the store's calls, so it does without a `Detector` and its stack.

use super::review::Look;
use crate::error::Error;
use crate::infer::columns::{self, Column};
use crate::infer::gate::{GROUP, Gate, Seed, Seeds, Strip, Windows};
use crate::infer::judge::Maps;
use crate::infer::stages::Stages;
use crate::input::draws::Draws;
use crate::input::frame::{Frame, Layout, PixelFormat, Rect};
use crate::input::patch::{Pose, Scene};
use crate::input::pyramid::{Pass, Pixels};
use crate::math::contrast::Contrast;
use crate::math::scratch::Arena;
use tinyvote_format::Model;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::judge::Judge;
use tinyvote_format::proved::Proved;

/// The side of the frame that a judge looks at.
const NOISE_SIDE: u16 = 16;

/// The model's last step over a frame that holds one group of windows, and the memory for it.
#[derive(Default)]
struct Trial<'a> {
    settings: Settings,
    pass: Pass,
    stages: Stages<'a>,
    gate: Gate<'a>,
    first_stage: usize,
    pixels: &'a mut [u8],
    rings: &'a mut [u32],
    scratch: &'a mut [u32],
}

impl<'a> Trial<'a> {
    /// Returns whether the model has such a cascade.
    #[inline(never)]
    fn prepare(&mut self, model: &Model<'a>, tilted: bool, arena: &mut Arena<'a>) -> bool {
        let cascade = match tilted {
            true => model.tilted().map(|(_, cascade)| cascade),
            false => model.cascade(),
        };
        let Some(cascade) = &cascade else {
            return false;
        };
        self.settings = cascade.settings;
        let step = 256 + usize::from(cascade.steps.last().copied().proved());
        let (half_width, half_height) = self.settings.half();
        let [width, height] = [half_width + GROUP - 1, half_height]
            .map(|side| (2 * side * step).div_ceil(256) as u16);
        let region = Rect {
            x: 0,
            y: 0,
            width,
            height,
        };
        self.pass = Pass::new(region, step, 0..1, half_height);
        self.stages.prepare(cascade, arena);
        let gate = self
            .stages
            .list
            .first()
            .and_then(|stage| stage.as_gate(&self.settings));
        self.first_stage = gate.is_some().into();
        self.gate = Gate::new(&self.settings, gate, arena);
        self.gate.pass_from(i32::MIN);
        let (rings, columns) = self.pass.needs();
        self.pixels = arena.take(usize::from(width) * usize::from(height));
        self.rings = arena.take(rings);
        // The pyramid, the columns' sums and the stages have the scratch in turn.
        let words = self.pass.scratch_words().max(2 * columns);
        self.scratch = arena.take(words.max(self.stages.scratch_words));
        true
    }

    #[inline(never)]
    fn run(&mut self, hash: &mut i32) -> Result<u16, Error> {
        let mut seeds = Seeds::default();
        self.shrink()?;
        self.sweep(&mut seeds);
        for seed in seeds.list() {
            self.load(seed)?;
            mix(
                hash,
                self.stages
                    .score_all(self.first_stage, &self.settings, self.scratch),
            );
        }
        Ok(seeds.list().len() as u16)
    }

    #[inline(never)]
    fn shrink(&mut self) -> Result<(), Error> {
        let (pass, rows) = (&self.pass, 2 * self.pass.half_height);
        pass.fill(&frame(self.pixels, pass)?, rows, self.rings, self.scratch);
        Ok(())
    }

    #[inline(never)]
    fn sweep(&mut self, seeds: &mut Seeds) {
        let (pass, half) = (&self.pass, self.pass.octave(1));
        let sums: &mut [Column] = self
            .scratch
            .as_chunks_mut()
            .0
            .get_mut(..half.width)
            .proved();
        sums.fill([0; 2]);
        for y in 0..pass.half_height {
            columns::slide(
                sums,
                half.row(self.rings, y).get(..half.width).proved(),
                None,
            );
        }
        self.gate.aim(half.rows_from(0));
        self.gate.sweep(
            Strip {
                rings: self.rings,
                columns: sums,
            },
            Windows::All,
            &mut 0,
            seeds,
        );
    }

    #[inline(never)]
    fn load(&mut self, seed: &Seed) -> Result<(), Error> {
        let (pass, settings, stages) = (&self.pass, &self.settings, &mut self.stages);
        let pixels = Pixels {
            frame: &frame(self.pixels, pass)?,
            rings: self.rings,
        };
        (stages.half.sum, stages.half.gain, stages.scores[0]) =
            (seed.sum, seed.gain.into(), seed.score);
        pass.window(
            pixels,
            &pass.octave(1),
            (seed.x.into(), 0),
            settings.half(),
            stages.half.words,
        );
        pass.window(
            pixels,
            &pass.octave(0),
            (2 * usize::from(seed.x), 0),
            settings.window(),
            stages.window.words,
        );
        stages
            .window
            .measure(&Contrast::new(stages.window.count, settings.flat));
        Ok(())
    }
}

fn frame<'p>(pixels: &'p [u8], pass: &Pass) -> Result<Frame<'p>, Error> {
    Frame::new(
        pixels,
        Layout::new(pass.region.width, pass.region.height, PixelFormat::Grey),
    )
}

fn judge_memory<'s>(judge: &Judge<'_>, arena: &mut Arena<'s>) -> (&'s mut [u8], Maps<'s>) {
    (
        arena.take(usize::from(NOISE_SIDE * NOISE_SIDE)),
        Maps::new(judge, arena),
    )
}

#[inline(never)]
fn judge_size(model: &Model<'_>) -> usize {
    let mut arena = Arena::new(&mut []);
    if let Some(judge) = model.judge() {
        judge_memory(&judge, &mut arena);
    }
    arena.needed()
}

#[inline(never)]
fn cascade_size(model: &Model<'_>, tilted: bool) -> usize {
    let mut arena = Arena::new(&mut []);
    Trial::default().prepare(model, tilted, &mut arena);
    arena.needed()
}

#[inline(always)]
pub(crate) fn scratch_size(model: &Model<'_>) -> usize {
    (judge_size(model).max(cascade_size(model, false))).max(cascade_size(model, true))
}

/// The number of windows in the next frames that `draws` gives, and a hash of all the results.
#[inline(never)]
pub(crate) fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let (have, need) = (scratch.len() as u32, scratch_size(model) as u32);
    if have < need {
        return Err(Error::Scratch { have, need });
    }
    let (mut windows, mut hash) = (0, 0);
    for tilted in [false, true] {
        windows += sweep_noise(model, tilted, scratch, draws, &mut hash)?;
    }
    look_at_noise(model, scratch, draws, &mut hash)?;
    Ok((windows, hash))
}

fn mix(hash: &mut i32, values: &[i32]) {
    *hash = (values.iter()).fold(*hash, |hash, &value| {
        hash.wrapping_mul(31).wrapping_add(value)
    });
}

#[inline(never)]
fn sweep_noise(
    model: &Model<'_>,
    tilted: bool,
    scratch: &mut [u8],
    draws: &mut Draws,
    hash: &mut i32,
) -> Result<u16, Error> {
    let mut trial = Trial::default();
    if !trial.prepare(model, tilted, &mut Arena::new(scratch)) {
        return Ok(0);
    }
    trial.pixels.fill_with(|| (draws.draw() >> 24) as u8);
    trial.run(hash)
}

#[inline(never)]
fn look_at_noise(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
    hash: &mut i32,
) -> Result<(), Error> {
    let Some(judge) = &model.judge() else {
        return Ok(());
    };
    let (pixels, mut maps) = judge_memory(judge, &mut Arena::new(scratch));
    pixels.fill_with(|| (draws.draw() >> 24) as u8);
    let (width, height) = (NOISE_SIDE, NOISE_SIDE);
    let scene = Scene {
        frame: &Frame::new(pixels, Layout::new(width, height, PixelFormat::Grey))?,
        region: Rect {
            x: 0,
            y: 0,
            width,
            height,
        },
    };
    let pose = Pose {
        centre: [4 * NOISE_SIDE; 2],
        width: 4 * NOISE_SIDE,
        roll: 1024,
    };
    let Look {
        pose,
        shape,
        class,
        output,
    } = Look::at(judge, &mut maps, scene, 1, pose, u8::MAX);
    let [x, y, width] = [pose.centre[0], pose.centre[1], pose.width].map(i32::from);
    mix(
        hash,
        &[x, y, width, pose.roll.into(), shape, class.into(), output],
    );
    Ok(())
}
