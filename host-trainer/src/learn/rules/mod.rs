//! Rules, as Torre's GloBoost and AdaBoostMG grow them.

pub mod adaboost_mg;
pub mod additive;
pub mod boxes;
pub mod globoost;
mod least_general;
mod row_set;
pub mod rule;
mod sample;
pub mod selection;
