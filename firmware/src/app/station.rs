//! The board and its sensor, as the link sees them.

use super::options::Options;
use super::sight::Report;
use crate::device::{self, Board, Secret};
use crate::error::Error;
use crate::events::{Events, Queue};
use crate::input::frame::{Layout, PixelFormat};
use crate::run::{classifier::Classifier, runner};
use crate::sensor::{Sensor, Source, Stream, camera::Camera};
use tinyvote_format::Model;

/// One with the feature "events". Without it, nothing of them takes RAM or flash.
pub(super) const STAGES: usize = cfg!(feature = "events") as usize;

pub(super) struct Station<S, B> {
    pub sensor: S,
    pub board: B,
    pub options: Options,
    /// The size of the work buffer.
    pub ram: usize,
    pub report: Report,
    pub queue: [Queue; STAGES],
}

pub(super) fn bytes(layout: Layout) -> usize {
    (layout.stride as usize).saturating_mul(layout.height.into())
}

impl<S: Sensor, B> Station<S, B> {
    /// The sensor, if it is a camera.
    #[inline(always)]
    pub fn camera(&mut self) -> Option<&mut dyn Camera> {
        match self.sensor.source() {
            Source::Frames(camera) => Some(camera),
            Source::Readings(_) | Source::Samples(_) => None,
        }
    }

    /// The layout of a frame in grey or in `colour`.
    pub fn layout(&mut self, colour: bool) -> Result<Layout, Error> {
        let camera = self.camera().ok_or(Error::WrongModel)?;
        let (width, height) = camera.size();
        match colour {
            true => camera.colour_layout().ok_or(Error::WrongModel),
            false => Ok(Layout::new(width, height, PixelFormat::Grey)),
        }
    }

    /// Whether the work buffer holds a frame and the scratch in which `model` looks at it.
    #[inline(never)]
    pub fn check(&mut self, model: &Model<'_>, colour: bool) -> Result<(), Error> {
        let (have, need) = (self.ram as u32, self.needs(model, colour)? as u32);
        if have < need {
            return Err(Error::Scratch { have, need });
        }
        Ok(())
    }

    /// The bytes of those.
    fn needs(&mut self, model: &Model<'_>, colour: bool) -> Result<usize, Error> {
        let size = self.camera().ok_or(Error::WrongModel)?.size();
        let options = match STAGES {
            0 => self.options.scan,
            _ => Events::suited(model, size, &self.options.scan)?,
        };
        let scratch = runner::frame_scratch_size(model, size, &options)?;
        Ok(bytes(self.layout(colour)?) + scratch)
    }
}

impl<S: Sensor, B: Board> Board for Station<S, B> {
    fn name(&self) -> &str {
        self.board.name()
    }

    /// The store knows only what a model's self-test needs, which is less than a frame does.
    #[inline(never)]
    fn approve(&mut self, staged: &[u8], signature: &[u8]) -> Result<(), device::Error> {
        self.board.approve(staged, signature)?;
        // The store says why a file does not load.
        let Some(model) = &self.camera().and_then(|_| Model::reload(staged).ok()) else {
            return Ok(());
        };
        let colour = runner::wants_colour(model);
        match self.check(model, colour) {
            Err(Error::Scratch { have, need }) => Err(device::Error::Ram {
                needed: need,
                available: have,
            }),
            Err(error @ (Error::RegionOutside | Error::RegionFrame { .. })) => Err(error.into()),
            // Or a camera without colour would give up a model that works for one that cannot.
            Err(error) if colour => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), device::Error> {
        let Some(camera) = self.camera() else {
            return self.board.snapshot(work);
        };
        let (width, height) = camera.size();
        let pixels = usize::from(width) * usize::from(height);
        let too_small = device::Error::Ram {
            needed: pixels as u32,
            available: work.len() as u32,
        };
        let captured = camera.capture(work.get_mut(..pixels).ok_or(too_small)?);
        captured.map_err(|_| device::Error::CameraFailed)?;
        Ok((width, height))
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), device::Error> {
        let Source::Readings(meter) = self.sensor.source() else {
            return self.board.sample(put);
        };
        meter
            .read()
            .iter()
            .for_each(|&(name, reading)| put(name, reading));
        Ok(())
    }

    fn stream(&mut self) -> Option<&mut dyn Stream> {
        match self.sensor.source() {
            Source::Samples(stream) => Some(stream),
            _ => self.board.stream(),
        }
    }

    fn events(&mut self) -> Option<&mut Queue> {
        self.queue.first_mut()
    }

    fn sensing_bytes(&mut self, model: &Model<'_>) -> Result<usize, device::Error> {
        Ok(match self.camera() {
            Some(_) => self.needs(model, runner::wants_colour(model))?,
            None => Classifier::scratch_size(model),
        })
    }

    fn sight(&mut self) -> Result<&[u8], device::Error> {
        self.camera().ok_or(device::Error::UnknownRequest)?;
        self.report.reply()
    }

    fn shares(&self, secret: Secret) -> bool {
        self.board.shares(secret)
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        self.board.random(bytes)
    }

    fn withholds(&self, secret: Secret) -> bool {
        self.board.withholds(secret)
    }

    fn count_instructions(&mut self, task: &mut dyn FnMut()) -> Option<u32> {
        self.board.count_instructions(task)
    }

    fn peak_stack_bytes(&self) -> Option<u32> {
        self.board.peak_stack_bytes()
    }
}
