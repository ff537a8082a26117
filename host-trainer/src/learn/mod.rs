//! The learners. They know nothing of files, terminals or devices.

pub mod adaboost_mg;
pub mod bagging;
pub mod globoost;
mod least_general;
pub mod mix;
pub mod network;
pub mod random;
mod row_set;
pub mod rule;
mod sample;
pub mod selection;
pub mod split;
pub mod vmse;
