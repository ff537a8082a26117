//! Training a detector.

use crate::errors::{invalid, raised};
use crate::{model::Model, options::Keywords, table::said, work};
use pyo3::prelude::*;
use tinyvote::train::cascade::{self, Options, Sources, Verifier};

/// Gives the model, its figures on the held-out photos as JSON, and what to warn of.
#[pyfunction]
pub fn fit_detector(
    py: Python<'_>,
    given: Keywords<'_>,
    threads: usize,
) -> PyResult<(Model, String, Vec<String>)> {
    let (mut sources, options) = (Sources::default(), options(&given)?);
    sources.boxes = given.get("boxes")?.unwrap_or_default();
    sources.crops = given.get("crops")?.unwrap_or_default();
    sources.backgrounds = given.get("backgrounds")?.unwrap_or_default();
    sources.classes = given.get("classes")?.unwrap_or_default();
    work::run(py, threads, move |progress| {
        let outcome = cascade::fit(&sources, &options, progress).map_err(raised)?;
        let figures = serde_json::to_string(&outcome.validation).map_err(invalid)?;
        let remarks = [said(&outcome.notes), said(&outcome.warnings)].concat();
        Ok((outcome.model.into(), figures, remarks))
    })
}

fn options(given: &Keywords<'_>) -> PyResult<Options> {
    let mut options = Options::default();
    options.window = given.get("window")?;
    options.sparse = given.get("sparse")?.unwrap_or_default();
    let cascade = (options.window.is_some() || options.sparse).then_some(Verifier::Auto);
    options.verifier = given.choice("verifier")?.or(cascade).unwrap_or_default();
    options.name = given.get("name")?;
    options.budget = given.get("budget")?;
    options.resize = given.get("resize")?;
    options.colour = given.get("colour")?;
    options.max_bytes = given.get("max_bytes")?;
    options.recall = given.get("recall")?;
    options.false_alarms = given.get("false_alarms")?;
    options.effort = given.get("effort")?.unwrap_or(options.effort);
    options.mirror = given.get("mirror")?;
    options.tilt = given.get("tilt")?.unwrap_or(options.tilt);
    options.nu = given.get("nu")?.unwrap_or(options.nu);
    options.seed = given.get("random_state")?.unwrap_or(options.seed);
    options.terms = given.get("terms")?;
    Ok(options)
}
