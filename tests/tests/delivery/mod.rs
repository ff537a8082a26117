//! From a model file to a device: the store, the link, the emulators and exported images.

mod commands;
mod emulators;
mod export;
mod frames;
mod grown;
mod link;
pub mod models;
mod parsers;
mod power_cuts;
#[cfg(unix)]
mod serial;
mod store;
mod strict_flash;
