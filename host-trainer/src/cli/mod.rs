//! The command line: arguments in, one library call, printing out.

mod advice;
mod ask;
mod bench;
mod capture;
mod choices;
mod commands;
mod configure;
mod cv;
mod demo;
mod detect;
mod detector;
mod device;
mod eval;
mod events;
mod export;
mod flash;
mod import;
mod inspect;
pub mod learning;
mod lesson;
mod placement;
mod predict;
pub(crate) mod reading;
mod reproduce;
mod samples;
mod scan;
mod signing;
mod size;
mod terminal;
mod track;
mod train;
pub mod training;

pub use commands::{command, main, run};
