//! From a model file to a device: the store, the link, the emulators and exported images.

mod capture;
mod commands;
mod emulators;
mod export;
mod frames;
mod grown;
mod keys;
mod link;
pub mod models;
mod parsers;
mod power_cuts;
#[cfg(unix)]
mod serial;
pub mod signed;
mod store;
mod strict_flash;
mod watch;
