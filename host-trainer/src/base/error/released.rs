//! Errors for the calls that return `anyhow::Error`.

use super::{DeviceFault, Error, ModelFault, ReadFault, WriteFault};

/// `error` as a chain whose innermost cause a caller can downcast to.
pub fn untyped(error: impl Into<Error>) -> anyhow::Error {
    let error = error.into();
    let whole = error.to_string();
    let cause: anyhow::Error = match error {
        Error::Model(fault) | Error::Load { fault, .. } => match fault {
            ModelFault::Io(cause) => cause.into(),
            ModelFault::Format(cause) => cause.into(),
            ModelFault::Run(cause) => cause.into(),
            ModelFault::Stranger(_) => tinyvote_format::Error::NotAModel.into(),
            other => other.into(),
        },
        Error::Read {
            fault: ReadFault::Io(cause),
            ..
        }
        | Error::Write {
            fault: WriteFault::Io(cause),
            ..
        } => cause.into(),
        Error::Device(DeviceFault::Refused { reason, .. }) => reason.into(),
        Error::Device(DeviceFault::Inadmissible { reason, .. }) => reason.into(),
        other => other.into(),
    };
    match whole.strip_suffix(&cause.to_string()).unwrap_or(&whole) {
        "" => cause,
        context => cause.context(context.trim_end_matches(": ").to_owned()),
    }
}
