//! What a user may choose about a regression.

use crate::task::vote::Networks;
use serde::{Deserialize, Serialize};

/// A way of learning a number. `rounds` is the most rules to grow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Options {
    /// Networks and rules, mixed on validation data.
    Auto {
        networks: Networks,
        rounds: Option<usize>,
    },
    /// Rules alone.
    Rules { rounds: Option<usize> },
    /// Networks alone.
    Networks(Networks),
}

impl Default for Options {
    fn default() -> Self {
        Self::Auto {
            networks: Networks::default(),
            rounds: None,
        }
    }
}

impl Options {
    /// Its name in a model's provenance.
    pub(super) fn method(&self) -> &'static str {
        match self {
            Self::Auto { .. } => "auto",
            Self::Rules { .. } => "globoost",
            Self::Networks(_) => "mlp",
        }
    }

    pub(super) fn networks(&self) -> Option<&Networks> {
        match self {
            Self::Auto { networks, .. } | Self::Networks(networks) => Some(networks),
            Self::Rules { .. } => None,
        }
    }

    /// The rules to grow, unless training is to choose.
    pub(super) fn rounds(&self) -> Option<usize> {
        match self {
            Self::Auto { rounds, .. } | Self::Rules { rounds } => *rounds,
            Self::Networks(_) => Some(0),
        }
    }
}
