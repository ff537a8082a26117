//! Finds objects: with a single-shot network, or with a cascade on each window of a pyramid.

pub mod any;
pub mod boxes;
pub mod merge;
pub mod options;
pub mod plan;
pub mod review;
pub mod scanner;
pub mod self_test;
pub mod single_shot;
pub mod trainer;
