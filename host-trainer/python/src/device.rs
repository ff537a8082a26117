//! Keys, and reaching a device.

use crate::errors::{invalid, raised};
use crate::{model::Model, options::Keywords, work};
use pyo3::prelude::*;
use std::{path::PathBuf, time::Duration};
use tinyvote::Progress;
use tinyvote::deliver::{Connection, Options, Target};
use tinyvote::model::SecretKey;

/// Writes a pair of keys, and gives the public one.
#[pyfunction]
pub fn keygen(path: PathBuf) -> PyResult<[u8; 32]> {
    Ok(SecretKey::create(&path).map_err(raised)?.public().0)
}

/// The model that `device` runs.
#[pyfunction]
pub fn held(py: Python<'_>, device: String, given: Keywords<'_>) -> PyResult<Model> {
    Ok(with_device(py, device, &given, |device, _| device.held())?.into())
}

/// Opens `device` as the `given` keywords say, and does `job` with it.
pub fn with_device<T: Send + 'static>(
    py: Python<'_>,
    device: String,
    given: &Keywords<'_>,
    job: impl FnOnce(&mut Connection, &dyn Progress) -> tinyvote::Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut options = Options::default();
    let timeout = given.get("timeout")?.map(Duration::try_from_secs_f64);
    options.timeout = timeout.transpose().map_err(invalid)?;
    options.baud = given.get("baud")?;
    (options.key, options.public_key) = (given.get("key")?, given.get("public_key")?);
    work::run(py, 1, move |progress| {
        Target::named(&device)
            .and_then(|target| Connection::open(&target, &options))
            .and_then(|mut device| job(&mut device, progress))
            .map_err(raised)
    })
}
