//! From examples to a model file.

pub use crate::frontend::{Convolutions, Options as FrontEndOptions};
pub use crate::learn::vmse::Variance;
pub use crate::task::cross_validation::{Folds, Validated, cross_validate};
pub use crate::task::fit::{fit, read};
pub use crate::task::options::{Options, Task};
pub use crate::task::outcome::{HeldOut, OperatingPoint, Outcome};
pub use crate::task::vote::Networks;
pub use crate::task::{anomaly, classification, regression, shard, wake};

/// Detectors of either kind: single-shot, which is the default, and cascades.
pub mod cascade {
    pub use crate::task::detection::fit::fit;
    pub use crate::task::detection::options::{Options, Verifier};
    pub use crate::task::detection::outcome::{Outcome, Summary};
    pub use crate::task::detection::sources::Sources;
}
