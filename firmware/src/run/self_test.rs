//! Proves that this build, on this core, gives the answers that the trainer got.

use crate::error::Error;
use crate::input::draws::Draws;
use tinyvote_format::layout::self_test::SelfTest;

/// Compares each stored answer with what `answer` gives for the next draws.
pub fn compare(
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
