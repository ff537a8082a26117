//! `tinyvote._native`: the library's calls in Python's types. The package beside this folder gives
//! them their public shape, and `_native.pyi` states their types.

mod detector;
mod device;
mod errors;
mod model;
mod options;
mod pictures;
mod table;
mod train;
mod watcher;
mod work;

use pyo3::prelude::*;
use std::{ffi::OsString, io::Write, path::PathBuf};

/// Runs the command line, and gives its exit code.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| tinyvote::run(arguments));
    // Only a Rust program does this as it ends.
    std::io::stdout().flush().ok();
    code
}

/// Says where the package keeps the ready-made programs.
#[pyfunction]
fn programs_in(folder: PathBuf) {
    tinyvote::deliver::programs::installed_in(folder);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        command, detector::fit_detector, device::held, device::keygen, errors::DeviceError,
        model::Model, programs_in, train::fit, watcher::Watcher,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
