//! Finds objects: a pyramid, a cascade on each of its windows, and the merging of hits.

pub mod merge;
pub mod options;
pub mod plan;
pub mod scanner;
pub mod self_test;
pub mod trainer;
