//! Runs models.
#![no_std]
pub mod device;
pub mod store;
