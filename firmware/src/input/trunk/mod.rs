//! A network of int8 layers as a front end. Tensors are held as bytes, and read as signed.

mod bench;
mod convolve;
mod depthwise;
mod each;
mod enlarge;
mod machine;
mod picture;
mod pool;
mod window;

pub use bench::{Bench, Needs};
pub use machine::{Input, Listener, Machine, Source, affordable, piece, run, stream};
