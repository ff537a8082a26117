//! The inputs of a self-test, drawn from its seed.

use tinyvote_format::Reading;
use tinyvote_format::layout::columns::{Column, knot, rank};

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
pub fn reading(column: &Column<'_>, draw: u32) -> Reading {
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
