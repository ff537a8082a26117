//! The cores whose cycles are modelled, and a count for each.

use serde::Serialize;
use std::ops::{Add, AddAssign, Mul};
use std::{fmt, iter::Sum};

/// A core whose cycles are modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Cpu {
    /// The Cortex-M0+, with its fast multiplier. It runs the Cortex-M0's code.
    #[serde(rename = "m0")]
    M0Plus,
    /// The Cortex-M4.
    #[serde(rename = "m4")]
    M4,
}

impl Cpu {
    /// Both.
    pub const ALL: [Self; 2] = [Self::M0Plus, Self::M4];
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::M0Plus => "Cortex-M0+",
            Self::M4 => "Cortex-M4",
        })
    }
}

/// Cycles on the Cortex-M0+, and then on the Cortex-M4.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cycles(pub f64, pub f64);

impl Cycles {
    pub fn on(self, cpu: Cpu) -> f64 {
        match cpu {
            Cpu::M0Plus => self.0,
            Cpu::M4 => self.1,
        }
    }
}

impl Add for Cycles {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl AddAssign for Cycles {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Cycles {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self(self.0 * times, self.1 * times)
    }
}

impl Mul<usize> for Cycles {
    type Output = Self;

    fn mul(self, times: usize) -> Self {
        self * times as f64
    }
}

impl Sum for Cycles {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
