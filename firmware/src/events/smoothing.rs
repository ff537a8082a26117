//! Steadies a signal's answers: the last few vote, each for its class and with its score. Between
//! two classes, that is the sign of their mean log-odds.

use tinyvote_format::{ClassId, limits};

/// Only a signal's answers are smoothed, so firmware without signals keeps none.
const KEPT: usize = match cfg!(feature = "signal") {
    true => limits::SMOOTHED_ANSWERS,
    false => 0,
};

/// The last answers, the newest first: the class of each, if it gave one, and the bits of its score.
#[derive(Clone, Debug)]
pub struct Recent([(Option<ClassId>, i32); KEPT]);

impl Recent {
    pub const NONE: Self = Self([(None, 0); KEPT]);

    /// Takes the next `answer`, and gives the winner among the last `count`. A tie goes to the newest.
    #[inline(always)]
    pub fn vote(&mut self, answer: (Option<ClassId>, i32), count: u8) -> Option<ClassId> {
        let Some(voters @ [_, _, ..]) = self.0.get_mut(..count.into()) else {
            return answer.0;
        };
        voters
            .iter_mut()
            .fold(answer, |newer, place| core::mem::replace(place, newer));
        let total = |class| {
            let own = voters.iter().filter(|it| it.0 == class);
            own.fold(0, |sum: i32, it| sum.saturating_add(it.1))
        };
        voters.iter().rev().max_by_key(|it| total(it.0))?.0
    }
}
