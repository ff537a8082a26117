//! A detector's self-test: every stage on a row of windows of noise.

use super::gate::GROUP;
use super::{Detector, Frame, Layout, Options, PixelFormat};
use crate::Error;
use crate::scratch::Arena;
use crate::self_test::Draws;
use tinyvote_format::Model;
use tinyvote_format::layout::cascade::Cascade;

/// A detector for one row of windows at the model's last step, and the frame that holds them.
fn prepare<'a>(
    model: &Model<'a>,
    arena: &mut Arena<'a>,
) -> Result<(Detector<'a>, &'a mut [u8], Layout), Error> {
    let cascade = model.cascade().ok_or(Error::WrongModel)?;
    let steps = cascade
        .steps
        .get(cascade.steps.len().saturating_sub(1)..)
        .unwrap_or_default();
    let step = 256 + steps.first().map_or(0, |&step| usize::from(step));
    let (width, height) = cascade.settings.half();
    let [width, height] = [width + GROUP - 1, height].map(|side| (2 * side * step).div_ceil(256));
    let layout = Layout::new(width as u16, height as u16, PixelFormat::Grey);
    let detector = Detector::within(
        &Cascade { steps, ..cascade },
        layout.size(),
        &Options::default(),
        arena,
    )?;
    Ok((detector, arena.take(width * height), layout))
}

pub(crate) fn scratch_size(model: &Model<'_>) -> usize {
    let mut arena = Arena::new(&mut []);
    prepare(model, &mut arena).map_or(0, |_| arena.needed())
}

/// The number of windows in the next frame that `draws` gives, and a hash of their scores.
pub(crate) fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let mut arena = Arena::new(scratch);
    let (mut detector, pixels, layout) = prepare(model, &mut arena)?;
    arena.check()?;
    pixels.fill_with(|| (draws.draw() >> 24) as u8);
    detector.gate.threshold = i32::MIN;
    detector
        .stages
        .list
        .iter_mut()
        .for_each(|stage| stage.threshold = i32::MIN);
    detector.plan.settings.revisit = u8::MAX;
    let (mut count, mut hash) = (0, 0i32);
    super::trainer::observe(&mut detector, &Frame::new(pixels, layout)?, &mut |visit| {
        count += 1;
        for &score in visit.scores {
            hash = hash.wrapping_mul(31).wrapping_add(score);
        }
    })?;
    Ok((count, hash))
}
