//! Heads: codes to scores. They do not know where the codes came from.

pub mod columns;
pub mod dense;
pub mod gate;
pub mod judge;
pub mod least_general;
pub mod novelty;
pub mod rules;
pub mod stages;
pub mod tail;
pub mod trace;
pub mod vote;
