//! The model file.
#![no_std]
pub mod link;
