//! From a stream of answers to what an application acts on.

mod debounce;
mod frame_check;
pub mod presence;
