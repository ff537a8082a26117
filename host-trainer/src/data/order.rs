//! The order of examples in time.

use super::targets::pick;
use serde::{Deserialize, Serialize};

/// When each example was recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    /// Each example's time, in rows or in samples. They never fall.
    pub times: Vec<u64>,
    /// Examples that are nearer in time than this are never on two sides of a split.
    pub gap: u64,
    /// Whether neighbours resemble each other beyond their groups.
    pub is_serial: bool,
}

impl Order {
    /// That of so many `rows`, in which only the groups say what belongs together.
    pub fn of_rows(rows: usize) -> Self {
        Self {
            times: (0..rows as u64).collect(),
            gap: 0,
            is_serial: false,
        }
    }

    /// The time that its examples cover, if each lasts for the gap.
    pub fn covered(&self) -> u64 {
        let steps = self
            .times
            .windows(2)
            .map(|pair| pair[1].abs_diff(pair[0]).min(self.gap));
        self.gap + steps.sum::<u64>()
    }

    /// That of some `rows`.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            times: pick(&self.times, rows),
            ..*self
        }
    }
}
