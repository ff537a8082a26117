//! Reads picture files, cameras' raw frames, folders of them, videos, and boxes.

pub(crate) mod boxes;
mod decode;
pub(crate) mod error;
pub(crate) mod folders;
mod footage;
pub(crate) mod listing;
mod options;
pub(crate) mod picture;
mod regions;
mod video;
pub(crate) mod video_error;

pub(crate) use footage::{FOLDERS_DO_NOT_SAY, Footage, FrameClock, Taken};
pub use options::Options;
pub use picture::Picture;
pub use regions::{Region, Regions};
pub(crate) use video::Video;
pub(crate) use video::is_video;
