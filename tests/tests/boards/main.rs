//! From a camera to a wake pin: the driver, the application, the boards' images and the C library.

mod app;
mod c_api;
mod images;
mod mega;
#[allow(dead_code)]
#[path = "../delivery/models.rs"]
mod models;
mod process;
mod replay;
mod rig;
mod scenes;
