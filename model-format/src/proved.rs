//! What the code does where loading has proved that nothing can go wrong.
//!
//! A device must not panic, so a lookup that cannot fail still needs a way out. With debug
//! assertions, as in the tests and under fuzzing, that way out is a panic. Without them it stays
//! within its buffers, and links no panic.

/// Marks a state that the checks on loading, or the caller's own arithmetic, have ruled out.
#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
pub fn broken<T: Default>() -> T {
    debug_assert!(false, "an invariant is broken");
    T::default()
}

/// An option that is known to hold a value.
pub trait Proved<T> {
    /// The value. Its absence is [`broken`].
    fn proved(self) -> T;
}

impl<T: Default> Proved<T> for Option<T> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn proved(self) -> T {
        match self {
            Some(value) => value,
            None => broken(),
        }
    }
}

/// Pairs the items of two sequences that are known to be equally long.
#[inline(always)]
#[cfg_attr(debug_assertions, track_caller)]
pub fn paired<A, B>(a: A, b: B) -> core::iter::Zip<A::IntoIter, B::IntoIter>
where
    A: IntoIterator<IntoIter: ExactSizeIterator>,
    B: IntoIterator<IntoIter: ExactSizeIterator>,
{
    let (a, b) = (a.into_iter(), b.into_iter());
    debug_assert!(a.len() == b.len(), "an invariant is broken");
    a.zip(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "an invariant is broken"]
    fn tests_hear_of_a_missing_value() {
        None::<u8>.proved();
    }

    #[test]
    #[should_panic = "an invariant is broken"]
    fn tests_hear_of_unequal_lengths() {
        paired([1, 2], [1]).for_each(drop);
    }
}
