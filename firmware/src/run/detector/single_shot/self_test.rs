//! A single-shot detector's self-test: every layer, on a small picture of noise.

use super::sweep::{Pass, Stop};
use crate::error::Error;
use crate::input::draws::Draws;
use crate::input::trunk::Source;
use crate::math::scratch::Arena;
use tinyvote_format::Model;
use tinyvote_format::proved::Proved;

/// A paced trunk's input is this many pixels past its unit, so that odd edges are met.
const PAST_UNIT: usize = 9;

fn prepare<'a>(model: &Model<'a>, arena: &mut Arena<'a>) -> (Pass<'a>, (usize, usize)) {
    let shot = model.single_shot().proved();
    let input = shot.trunk.input();
    let size = match shot.is_paced() {
        true => (input.width + PAST_UNIT, input.width + PAST_UNIT),
        false => (input.width, input.height),
    };
    (Pass::new(shot, &mut [size].into_iter(), arena), size)
}

#[inline(never)]
pub(crate) fn scratch_size(model: &Model<'_>) -> usize {
    let mut arena = Arena::new(&mut []);
    prepare(model, &mut arena);
    arena.needed()
}

/// The number of rows that the outputs make of the next `draws`, and a hash of their values.
#[inline(never)]
pub(crate) fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let mut arena = Arena::new(scratch);
    let (pass, size) = &mut prepare(model, &mut arena);
    arena.check()?;
    let (source, mut rows, mut hash) = (&mut Source::Draws(draws), 0u16, 0i32);
    loop {
        match &pass.advance(source, *size, 0, &mut { usize::MAX }) {
            Stop::Spent => {}
            Stop::End => return Ok((rows, hash)),
            Stop::Output(made) => pass.read(made, *size, &mut |_, row| {
                rows = rows.wrapping_add(1);
                for &value in row {
                    hash = hash.wrapping_mul(31).wrapping_add((value as i8).into());
                }
            }),
        }
    }
}
