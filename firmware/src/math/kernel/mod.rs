//! The inner loops. `portable` defines what each returns, and `build.rs` picks the core's folder.
//!
//! A core's folder passes on the whole of a plainer one, and replaces the kernels that it has
//! tuned. So a new kernel needs only its portable form, and then runs on every core.
//!
//! Each assembly function lists its registers and then its loop. There `a . b` is a dot product,
//! and `>>` binds as in Rust, less tightly than `+`.
//!
//! Inputs are bytes from -127 to 127, four to a word in memory order.

#[cfg_attr(not(kernel = "portable"), allow(dead_code))]
mod blocks;
pub mod conv;
pub mod scaled;
mod shapes;
pub mod work;

#[cfg_attr(not(kernel = "portable"), allow(dead_code, unused_imports))]
mod portable;

#[cfg(any(kernel = "dsp", kernel = "helium", kernel = "thumb1"))]
mod rule_entry;
#[cfg(not(any(kernel = "portable", kernel = "scalar")))]
#[allow(unused_macros, unused_imports)]
mod scan_entry;

#[cfg(any(kernel = "dsp", kernel = "helium"))]
#[cfg_attr(kernel = "helium", allow(dead_code, unused_imports))]
mod dsp;
#[cfg(kernel = "helium")]
mod helium;
#[cfg(kernel = "rv32")]
mod rv32;
#[cfg(any(kernel = "rv32", kernel = "scalar"))]
#[cfg_attr(kernel = "rv32", allow(dead_code, unused_imports))]
mod scalar;
#[cfg(kernel = "thumb1")]
mod thumb1;

pub use shapes::*;

#[cfg(kernel = "dsp")]
pub use dsp::*;
#[cfg(kernel = "helium")]
pub use helium::*;
#[cfg(kernel = "portable")]
pub use portable::*;
#[cfg(kernel = "rv32")]
pub use rv32::*;
#[cfg(kernel = "scalar")]
pub use scalar::*;
#[cfg(kernel = "thumb1")]
pub use thumb1::*;
