//! The kinds of failure that a factory script tells apart.

use std::fmt;
use tinyvote_firmware::{device, store};

/// The device cannot be opened, does not reply, or has gone.
#[derive(Debug)]
pub(super) struct Unreachable(pub String);

impl fmt::Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreachable {}

/// The command's exit code for `error`: 3 if a device was out of reach, 4 if it refused, otherwise 1.
pub fn exit_code(error: &anyhow::Error) -> u8 {
    if error.is::<Unreachable>() {
        3
    } else if error.is::<device::Error>() || error.is::<store::Error>() {
        4
    } else {
        1
    }
}
