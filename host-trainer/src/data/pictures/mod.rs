//! Reads picture files, cameras' raw frames, folders of them, and lists of boxes.

pub(crate) mod boxes;
mod decode;
pub(crate) mod folders;
mod listing;
mod options;
pub(crate) mod picture;

pub use options::Options;
pub use picture::Picture;
