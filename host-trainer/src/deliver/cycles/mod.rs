//! Models the cycles of a Cortex-M0+ or M4, by pricing each instruction that QEMU runs.

mod meter;
mod parts;
mod program;
mod timing;
mod trace;

pub(super) use meter::{Log, Meter, Monitor};
pub(super) use parts::{Part, Plan};
pub use trace::{Call, Tracer};
