//! The cores whose cycles are modelled.

use serde::Serialize;
use std::fmt;
use tinyvote_format::layout::cascade::{Cascade, Source};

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

/// Whether the first stage of `cascade` is one neuron, which the sweep runs itself.
pub(crate) fn has_gate(cascade: &Cascade<'_>) -> bool {
    cascade.stages().next().is_some_and(|stage| {
        let vote = stage.vote(cascade.settings.shape(stage.source, 0));
        stage.source == Source::Half
            && vote.is_some_and(|vote| stage.is_direct(&vote) && vote.layers().count() == 1)
    })
}
