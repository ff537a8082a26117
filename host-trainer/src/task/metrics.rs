//! The figures of a model's answers, in the type of its task.

use super::anomaly::metrics as anomaly;
use super::classification::metrics as classification;
use super::events::EventFigures;
use super::regression::metrics as regression;
use super::warning::Warning;
use serde::Serialize;

/// The figures that only one task has.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Metrics {
    /// Those of classes.
    Classification(classification::Metrics),
    /// Those of a number.
    Regression(regression::Metrics),
    /// Those of anomalies.
    Anomaly(anomaly::Metrics),
}

/// The figures of a set of answers. It serializes as its [`metrics`](Self::metrics) and its events.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The share of the answers that are wrong or, for a number, of its variance that they leave.
    #[serde(skip)]
    pub error_pct: f64,
    /// Whether they are no better than guessing.
    #[serde(skip)]
    pub warning: Option<Warning>,
    /// The task's own figures.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// For recordings, what a device's trigger makes of their windows.
    #[serde(flatten)]
    pub events: Option<EventFigures>,
    /// Two figures that rise as the answers get worse, by which inputs are ranked.
    #[serde(skip)]
    pub(crate) losses: [f64; 2],
}
