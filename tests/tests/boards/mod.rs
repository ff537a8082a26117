//! From a camera to a wake pin: the driver, the application, the boards' images and the C library.

mod app;
mod c_api;
mod images;
mod kits;
mod learning;
mod mega;
mod mega_mock;
mod pico;
mod process;
mod replay;
pub mod rig;
pub mod scenes;
mod sensors;

use crate::delivery::{models, signed};
