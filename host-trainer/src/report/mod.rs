//! What people read about a model: figures, rules in their own words, plots and pages.

pub mod detector;
pub mod drift;
pub mod evaluation;
pub mod inspection;
pub mod page;
pub mod plot;
pub mod wording;
