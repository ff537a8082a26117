//! A network of int8 layers as a front end. Tensors are held as bytes, and read as signed.

mod bench;
mod convolve;
mod depthwise;
mod each;
mod machine;
mod picture;
mod pool;
mod window;

pub use machine::{Input, Listener, Machine, Source, run};
