//! Integer arithmetic, and the memory that it runs in.

pub mod contrast;
pub mod curves;
pub mod fft;
pub mod kernel;
pub mod line;
pub mod pixels;
pub mod rescale;
pub mod scratch;
