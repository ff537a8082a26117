//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, create_exception};
use std::{fmt::Display, io};
use tinyvote::Error;
use tinyvote::error::{ExportFault, ModelFault, ReadFault, TrainFault, WriteFault};

create_exception!(
    tinyvote,
    DeviceError,
    PyOSError,
    "A device is out of reach, or refused."
);

/// A `ValueError` that says `fault`.
pub fn invalid(fault: impl Display) -> PyErr {
    PyValueError::new_err(fault.to_string())
}

/// The exception that a Python program expects of `error`.
pub fn raised(error: Error) -> PyErr {
    match &error {
        Error::Device(_) => DeviceError::new_err(error.to_string()),
        Error::Load {
            fault: ModelFault::Io(cause),
            ..
        }
        | Error::Read {
            fault: ReadFault::Io(cause),
            ..
        }
        | Error::Write {
            fault: WriteFault::Io(cause),
            ..
        } => io::Error::new(cause.kind(), error.to_string()).into(),
        Error::Write { .. } => PyOSError::new_err(error.to_string()),
        Error::Train(TrainFault::TooSmall { smallest, .. }) => invalid(format_args!(
            "{error}; these options need max_bytes={smallest}"
        )),
        Error::Export(ExportFault::NoAddress) => {
            invalid(format_args!("{error}, with `board` or `address`"))
        }
        _ => invalid(error),
    }
}
