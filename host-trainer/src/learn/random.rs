//! Random choices that are the same on every machine and for every thread count.
//!
//! Only the generator's raw output is fixed across releases of `rand`, so ranges and shuffles
//! are derived from it here.

use rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};

/// One stream of random numbers.
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The stream of member `index` of the work named `purpose`. Streams are independent, so
    /// members can be made in any order, on any machine.
    pub fn new(seed: u64, purpose: &str, index: usize) -> Self {
        let mix =
            |state: u64, with: u64| Xoshiro256PlusPlus::seed_from_u64(state).next_u64() ^ with;
        let state = purpose.bytes().map(u64::from).fold(seed, mix);
        Self(Xoshiro256PlusPlus::seed_from_u64(mix(state, index as u64)))
    }

    /// Any 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number from 0 up to, but not including, `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// A number from `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// A number from `-reach` to `reach`, and most often near zero.
    pub fn peaked(&mut self, reach: f32) -> f32 {
        (self.between(-reach, reach) + self.between(-reach, reach)) / 2.0
    }

    /// True for this `share` of the calls.
    pub fn chance(&mut self, share: f32) -> bool {
        self.between(0.0, 1.0) < share
    }

    /// Puts `items` in random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// At most `count` of `items`, without repeats. If that is all of them, they keep their order.
    pub fn sample<T: Copy>(&mut self, items: &[T], count: usize) -> Vec<T> {
        let mut items = items.to_vec();
        if count < items.len() {
            for first in 0..count {
                let other = first + self.below(items.len() - first);
                items.swap(first, other);
            }
            items.truncate(count);
        }
        items
    }
}
