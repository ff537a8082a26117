//! Finds objects: a pyramid, a cascade on each of its windows, and the merging of hits.

pub mod boxes;
pub mod merge;
pub mod options;
pub mod plan;
pub mod review;
pub mod scanner;
pub mod self_test;
pub mod trainer;
