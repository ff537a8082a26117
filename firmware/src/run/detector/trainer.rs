//! What the trainer borrows, so that it learns from the very bytes that a scan sees.

use super::any::{Detector, Method};
use super::boxes::Detections;
use super::scanner::Visit;
use super::single_shot::Rows;
use crate::error::Error;
use crate::infer::stages::Stages;
use crate::input::frame::{Frame, Rect};
use crate::input::pyramid::{Pass, Pixels};
use crate::math::contrast::Contrast;
use crate::math::scratch::Arena;
use tinyvote_format::Model;
use tinyvote_format::layout::cascade::Settings;

/// As [`Detector::detect`], showing `observer` each window that the gate let through.
pub fn observe<'d>(
    detector: &'d mut Detector<'_>,
    frame: &Frame<'_>,
    observer: &mut dyn FnMut(&Visit<'_>),
) -> Result<Detections<'d>, Error> {
    match &mut detector.0 {
        Method::Cascade(scanner) => scanner.observe(frame, Some(observer)),
        Method::SingleShot(sweep) => sweep.detect(frame),
    }
}

/// As [`Detector::detect`] for a single-shot detector with one output, but `network` stands in for
/// its trunk. It is given each level's source and size, and puts out rows.
pub fn detect_with<'d>(
    detector: &'d mut Detector<'_>,
    frame: &Frame<'_>,
    network: impl FnMut(&Frame<'_>, (usize, usize), Rows<'_>),
) -> Result<Detections<'d>, Error> {
    match &mut detector.0 {
        Method::Cascade(_) => Err(Error::WrongModel),
        Method::SingleShot(sweep) => Ok(sweep.detect_with(frame, network)),
    }
}

/// Gives `take` the top left window of `frame` at `step` and `octave`, and then its half-size copy.
/// `scratch` needs twice as many words as the frame has pixels.
pub fn first_window(
    settings: &Settings,
    frame: &Frame<'_>,
    (step, octave): (u8, usize),
    scratch: &mut [u32],
    mut take: impl FnMut(&[i8]),
) {
    let (width, height) = frame.size();
    let region = Rect {
        x: 0,
        y: 0,
        width,
        height,
    };
    let pass = Pass::new(
        region,
        256 + usize::from(step),
        octave..octave + 1,
        settings.half().1,
    );
    let (scratch, rings) = scratch.split_at_mut(pass.scratch_words());
    pass.fill(frame, pass.half_height << (octave + 1), rings, scratch);
    let (rings, window) = rings.split_at_mut(pass.needs().0);
    for (octave, size) in [(octave, settings.window()), (octave + 1, settings.half())] {
        let window = &mut window[..(size.0 * size.1).div_ceil(4)];
        pass.window(
            Pixels { frame, rings },
            &pass.octave(octave),
            (0, 0),
            size,
            window,
        );
        take(&bytemuck::cast_slice(window)[..size.0 * size.1]);
    }
}

/// Runs a cascade's stages on single windows, whatever their thresholds.
pub struct Scorer<'a> {
    settings: Settings,
    stages: Stages<'a>,
    scratch: &'a mut [u32],
}

impl<'a> Scorer<'a> {
    /// `scratch` needs [`scratch_size`](crate::scratch_size) bytes.
    pub fn new(model: &Model<'a>, scratch: &'a mut [u8]) -> Result<Self, Error> {
        let cascade = model.cascade().ok_or(Error::WrongModel)?;
        let mut arena = Arena::new(scratch);
        let mut stages = Stages::default();
        stages.prepare(&cascade, &mut arena);
        let scratch = arena.take(stages.scratch_words);
        arena.check()?;
        Ok(Self {
            settings: cascade.settings,
            stages,
            scratch,
        })
    }

    /// The bits of the scores that the stages from `first` on give a window and its half-size copy.
    pub fn scores(&mut self, (window, half): (&[i8], &[i8]), first: usize) -> &[i32] {
        let stages = &mut self.stages;
        for (pixels, values) in [(&mut stages.window, window), (&mut stages.half, half)] {
            bytemuck::cast_slice_mut(pixels.words)[..values.len()].copy_from_slice(values);
            pixels.measure(&Contrast::new(values.len(), self.settings.flat));
        }
        &stages.score_all(first, &self.settings, self.scratch)[first..]
    }
}
