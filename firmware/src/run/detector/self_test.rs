//! A detector's self-test: the pyramid, the gate and every stage, on a row of windows of noise.
//!
//! It runs at boot, under the store's calls, so it does without a `Detector` and its stack.

use crate::error::Error;
use crate::infer::columns::{self, Column};
use crate::infer::gate::{GROUP, Gate, Seed, Seeds, Windows};
use crate::infer::stages::Stages;
use crate::input::draws::Draws;
use crate::input::frame::{Frame, Layout, PixelFormat, Rect};
use crate::input::pyramid::Pass;
use crate::math::contrast::Contrast;
use crate::math::scratch::Arena;
use tinyvote_format::Model;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::proved::Proved;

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
    #[inline(never)]
    fn prepare(&mut self, model: &Model<'a>, arena: &mut Arena<'a>) -> Result<(), Error> {
        let cascade = model.cascade().ok_or(Error::WrongModel)?;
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
        self.stages.prepare(&cascade, arena);
        let gate = self
            .stages
            .list
            .first()
            .and_then(|stage| stage.as_gate(&self.settings));
        self.first_stage = gate.is_some().into();
        self.gate = Gate::new(&self.settings, gate, arena);
        self.gate.threshold = i32::MIN;
        let (rings, columns) = self.pass.needs();
        self.pixels = arena.take(usize::from(width) * usize::from(height));
        self.rings = arena.take(rings);
        // The pyramid, the columns' sums and the stages have the scratch in turn.
        let words = self.pass.scratch_words().max(2 * columns);
        self.scratch = arena.take(words.max(self.stages.scratch_words));
        Ok(())
    }

    #[inline(never)]
    fn run(&mut self) -> Result<(u16, i32), Error> {
        let (mut seeds, mut hash) = (Seeds::default(), 0i32);
        self.sweep(&mut seeds)?;
        for seed in seeds.list() {
            self.load(seed)?;
            for &score in self
                .stages
                .score_all(self.first_stage, &self.settings, self.scratch)
            {
                hash = hash.wrapping_mul(31).wrapping_add(score);
            }
        }
        Ok((seeds.list().len() as u16, hash))
    }

    #[inline(never)]
    fn sweep(&mut self, seeds: &mut Seeds) -> Result<(), Error> {
        let (pass, half) = (&self.pass, self.pass.octave(1));
        pass.fill(
            &frame(self.pixels, pass)?,
            2 * pass.half_height,
            self.rings,
            self.scratch,
        );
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
        self.gate
            .sweep((self.rings, sums), (Windows::All, &mut 0), seeds);
        Ok(())
    }

    #[inline(never)]
    fn load(&mut self, seed: &Seed) -> Result<(), Error> {
        let (pass, settings, stages) = (&self.pass, &self.settings, &mut self.stages);
        let pixels = (&frame(self.pixels, pass)?, &*self.rings);
        (stages.half.sum, stages.half.gain, stages.scores[0]) = (seed.sum, seed.gain, seed.score);
        pass.window(
            pixels,
            &pass.octave(1),
            (seed.x, 0),
            settings.half(),
            stages.half.words,
        );
        pass.window(
            pixels,
            &pass.octave(0),
            (2 * seed.x, 0),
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

#[inline(never)]
pub(crate) fn scratch_size(model: &Model<'_>) -> usize {
    let mut arena = Arena::new(&mut []);
    Trial::default().prepare(model, &mut arena).ok().proved();
    arena.needed()
}

/// The number of windows in the next frame that `draws` gives, and a hash of their scores.
#[inline(never)]
pub(crate) fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let (mut trial, mut arena) = (Trial::default(), Arena::new(scratch));
    trial.prepare(model, &mut arena)?;
    arena.check()?;
    trial.pixels.fill_with(|| (draws.draw() >> 24) as u8);
    trial.run()
}
