//! From a model file to a device: the store, the link, the emulators and exported images.

mod capture;
mod commands;
mod emulators;
mod export;
mod frames;
mod grown;
mod keys;
pub mod link;
mod lock;
pub mod models;
mod parsers;
pub mod power_cuts;
#[cfg(unix)]
pub mod serial;
pub mod signed;
pub mod store;
pub mod strict_flash;
mod watch;
