//! What every other folder stands on: errors, progress, atomic files and escaping.

pub mod error;
pub mod file;
pub mod progress;
pub mod text;
