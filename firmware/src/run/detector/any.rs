//! The detector that an application holds: a cascade, or a single-shot network.

use super::boxes::Detections;
use super::options::Options;
use super::scanner::Scanner;
use super::single_shot::Sweep;
use crate::error::Error;
use crate::input::frame::Frame;
use crate::math::scratch::Arena;
use tinyvote_format::Model;

/// Finds objects in frames of one size, in the caller's scratch.
pub struct Detector<'a>(pub(super) Method<'a>);

#[allow(clippy::large_enum_variant, reason = "there is no heap to box one in")]
pub(super) enum Method<'a> {
    Cascade(Scanner<'a>),
    SingleShot(Sweep<'a>),
}

/// Without it, none of the code of single-shot detectors is linked.
const SINGLE_SHOT: bool = cfg!(feature = "single-shot");

impl<'a> Detector<'a> {
    /// The bytes of scratch that [`new`](Self::new) needs, on a PC as on a device, at any alignment.
    #[inline(never)]
    pub fn scratch_size(
        model: &Model<'_>,
        size: (u16, u16),
        options: &Options,
    ) -> Result<usize, Error> {
        let mut arena = Arena::new(&mut []);
        Detector::blank().prepare(model, size, options, &mut arena)?;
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
        detector.prepare(model, size, options, &mut arena)?;
        arena.check()?;
        Ok(detector)
    }

    /// One that is yet to be [prepared](Self::prepare). Filling it in place keeps copies off the stack.
    #[inline(never)]
    pub(crate) fn blank() -> Self {
        Self(Method::Cascade(Scanner::blank()))
    }

    #[inline(always)]
    pub(crate) fn prepare(
        &mut self,
        model: &Model<'a>,
        size: (u16, u16),
        options: &Options,
        arena: &mut Arena<'a>,
    ) -> Result<(), Error> {
        match &mut self.0 {
            method if model.is_single_shot() => sweep(method, model, size, options, arena),
            Method::Cascade(scanner) => scanner.prepare(model, size, options, arena),
            Method::SingleShot(_) => Err(Error::WrongModel),
        }
    }

    /// Scans `frame` from the start, in one go.
    pub fn detect(&mut self, frame: &Frame<'_>) -> Result<Detections<'_>, Error> {
        match &mut self.0 {
            Method::Cascade(scanner) => scanner.observe(frame, None),
            Method::SingleShot(sweep) if SINGLE_SHOT => sweep.detect(frame),
            Method::SingleShot(_) => Err(Error::WrongModel),
        }
    }

    /// Forgets a scan that was left part-way, so that the next slice starts a new one.
    pub fn restart(&mut self) {
        match &mut self.0 {
            Method::Cascade(scanner) => scanner.restart(),
            Method::SingleShot(sweep) => sweep.restart(),
        }
    }

    /// Scans a slice of `frame`, which must not change until the boxes come back. They are those
    /// of [`detect`](Self::detect), and the next call starts a new scan.
    ///
    /// A slice ends once it has done `effort` multiplications or so. A network overshoots by at most
    /// one row of a layer, or the sorting of its boxes. A cascade does by one row of the pyramid,
    /// eight windows and their neighbours, or one look of its judge.
    pub fn advance(
        &mut self,
        frame: &Frame<'_>,
        effort: u32,
    ) -> Result<Option<Detections<'_>>, Error> {
        match &mut self.0 {
            Method::Cascade(scanner) => scanner.advance(frame, effort),
            Method::SingleShot(sweep) if SINGLE_SHOT => sweep.advance(frame, effort),
            Method::SingleShot(_) => Err(Error::WrongModel),
        }
    }
}

#[inline(never)]
fn sweep<'a>(
    method: &mut Method<'a>,
    model: &Model<'a>,
    size: (u16, u16),
    options: &Options,
    arena: &mut Arena<'a>,
) -> Result<(), Error> {
    *method = Method::SingleShot(Sweep::new(model, size, options, arena)?);
    Ok(())
}
