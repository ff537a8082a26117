//! The board and its camera, as the link sees them.

use super::options::Options;
use super::sight::Report;
use crate::camera::Camera;
use crate::device::{self, Board, Secret};
use crate::error::Error;
use crate::input::frame::{Layout, PixelFormat};
use crate::run::runner;
use tinyvote_format::Model;

pub(super) struct Station<C, B> {
    pub camera: C,
    pub board: B,
    pub options: Options,
    /// The size of the work buffer.
    pub ram: usize,
    pub report: Report,
}

pub(super) fn bytes(layout: Layout) -> usize {
    (layout.stride as usize).saturating_mul(layout.height.into())
}

impl<C: Camera, B> Station<C, B> {
    fn pixels(&self) -> usize {
        let (width, height) = self.camera.size();
        usize::from(width) * usize::from(height)
    }

    /// The layout of a frame in grey or in `colour`.
    pub fn layout(&self, colour: bool) -> Result<Layout, Error> {
        let (width, height) = self.camera.size();
        match colour {
            true => self.camera.colour_layout().ok_or(Error::WrongModel),
            false => Ok(Layout::new(width, height, PixelFormat::Grey)),
        }
    }

    /// Whether the work buffer holds a frame and the scratch in which `model` looks at it.
    #[inline(never)]
    pub fn check(&self, model: &Model<'_>, colour: bool) -> Result<(), Error> {
        let scratch = runner::frame_scratch_size(model, self.camera.size(), &self.options.scan)?;
        let (have, need) = (
            self.ram as u32,
            (bytes(self.layout(colour)?) + scratch) as u32,
        );
        if have < need {
            return Err(Error::Scratch { have, need });
        }
        Ok(())
    }
}

impl<C: Camera, B: Board> Board for Station<C, B> {
    fn name(&self) -> &str {
        self.board.name()
    }

    /// The store knows only what a model's self-test needs, which is less than a frame does.
    #[inline(never)]
    fn approve(&mut self, staged: &[u8], signature: &[u8]) -> Result<(), device::Error> {
        self.board.approve(staged, signature)?;
        match Model::load(staged).map(|model| self.check(&model, runner::wants_colour(&model))) {
            Ok(Err(Error::Scratch { have, need })) => Err(device::Error::Ram {
                needed: need,
                available: have,
            }),
            // Or a camera without colour would give up a model that works for one that cannot.
            Ok(Err(error))
                if Model::load(staged).is_ok_and(|model| runner::wants_colour(&model)) =>
            {
                Err(error.into())
            }
            _ => Ok(()),
        }
    }

    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), device::Error> {
        let too_small = device::Error::Ram {
            needed: self.pixels() as u32,
            available: work.len() as u32,
        };
        let grey = work.get_mut(..self.pixels()).ok_or(too_small)?;
        let captured = self.camera.capture(grey);
        captured.map_err(|_| device::Error::CameraFailed)?;
        Ok(self.camera.size())
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), device::Error> {
        self.board.sample(put)
    }

    fn sight(&self) -> Result<&[u8], device::Error> {
        self.report.reply()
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
