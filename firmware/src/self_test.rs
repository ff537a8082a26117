//! Proves that this build, on this core, gives the answers that the trainer got.

use crate::{Classifier, Error, scan};
use tinyvote_format::layout::columns::{Column, Columns, knot, rank};
use tinyvote_format::layout::self_test::SelfTest;
use tinyvote_format::{Kind, Model, Reading};

/// Runs the model on the inputs of its stored self-test and compares the answers.
///
/// `scratch` needs [`scratch_size`](crate::scratch_size) bytes.
pub fn self_test(model: &Model<'_>, scratch: &mut [u8]) -> Result<(), Error> {
    compare(model.self_test(), |draws| answer(model, scratch, draws))
}

pub(crate) fn compare(
    test: SelfTest<'_>,
    mut answer: impl FnMut(&mut Draws) -> Result<(u16, i32), Error>,
) -> Result<(), Error> {
    let mut draws = Draws(test.seed);
    for (vector, expected) in test.answers().enumerate() {
        if answer(&mut draws)? != expected {
            return Err(Error::SelfTest {
                vector: vector as u8,
            });
        }
    }
    Ok(())
}

/// The answer to the next input that `draws` gives: for a classifier, its class and score bits.
pub fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    if let Kind::Detector { .. } = model.kind() {
        return scan::self_test::answer(model, scratch, draws);
    }
    table_answer(model, scratch, draws)
}

/// Apart, so that a classifier and a detector's self-test are never on the stack together.
#[inline(never)]
fn table_answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    classify(
        &mut Classifier::new(model, scratch)?,
        model.encoding(),
        draws,
    )
}

pub(crate) fn classify(
    classifier: &mut Classifier<'_>,
    columns: Columns<'_>,
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    classifier.encode(columns.map(|column| reading(&column, draws.draw())))?;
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
