//! Proves that this build, on this core, gives the answers that the trainer got.

use crate::{Classifier, Error};
use tinyvote_format::layout::columns::{Column, knot, rank};
use tinyvote_format::{Model, Reading};

/// Runs the model on the inputs of its stored self-test and compares the answers.
///
/// `scratch` needs [`scratch_size`](crate::scratch_size) bytes.
pub fn self_test(model: &Model<'_>, scratch: &mut [u8]) -> Result<(), Error> {
    let test = model.self_test();
    let mut draws = Draws(test.seed);
    for (vector, expected) in test.answers().enumerate() {
        if answer(model, scratch, &mut draws)? != expected {
            return Err(Error::SelfTest {
                vector: vector as u8,
            });
        }
    }
    Ok(())
}

/// The class and score bits for the next input that `draws` gives.
pub fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let mut classifier = Classifier::new(model, scratch)?;
    classifier.encode(
        model
            .encoding()
            .map(|column| reading(&column, draws.draw())),
    )?;
    let decision = classifier.decide();
    Ok((decision.class.0, decision.score.to_bits()))
}

/// Marsaglia's xorshift32, from a seed that is not zero.
pub struct Draws(pub u32);

impl Draws {
    pub(crate) fn draw(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }
}

/// One reading in sixteen is missing; a number lies between two neighbouring knots.
fn reading(column: &Column<'_>, draw: u32) -> Reading {
    let pick = |count: usize| ((draw >> 4 & 0xFF) as usize * count) >> 8;
    let knots = column.knots;
    if draw & 15 == 0 {
        Reading::Missing
    } else if column.categories() > 0 {
        Reading::Category(pick(column.categories()) as u16)
    } else if let Some([low, above @ ..]) = knots.get(pick(knots.len())..) {
        let (low, high) = (
            rank(knot(low).0),
            rank(knot(above.first().unwrap_or(low)).0),
        );
        let between = low.wrapping_add_unsigned((high.abs_diff(low) >> 8) * (draw >> 24));
        Reading::Number(f32::from_bits(
            between.unsigned_abs() | between as u32 & 1 << 31,
        ))
    } else {
        Reading::Missing
    }
}
