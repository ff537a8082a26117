//! Builds a trunk from its layers, and plans how it runs in the least memory.

pub mod graph;
mod pace;
mod plan;
mod prune;
