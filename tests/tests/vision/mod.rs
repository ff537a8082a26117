//! Frames, detectors, the presence signal and the commands for pictures.

mod commands;
mod devices;
mod evaluation;
mod frames;
mod odd_cascades;
pub mod pictures;
mod presence;
mod reference;
mod reference_judge;
pub mod regions;
mod scan;
mod single_shot;
mod training;
mod video;
