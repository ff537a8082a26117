//! Waiting by the PC's clock. The emulated one runs as fast as it can, and a second of it would be
//! over before a PC had sent its next request.

use core::convert::Infallible;
use embedded_hal::delay::DelayNs;
use embedded_io::{ErrorType, Read, ReadReady, Write};
use semihosting::sys::arm_compat::sys_elapsed;
use tinyvote_qemu::Port;

/// Waits `ns`, which are QEMU's ticks, or until `done`.
fn wait(ns: u32, mut done: impl FnMut() -> bool) {
    let end = sys_elapsed().unwrap_or(0) + u64::from(ns);
    while !done() && sys_elapsed().is_ok_and(|now| now < end) {}
}

pub struct Sleep;

impl DelayNs for Sleep {
    fn delay_ns(&mut self, ns: u32) {
        wait(ns, || false);
    }
}

/// QEMU's UARTs take the next byte only once the last has been read. Within a request this waits
/// for it, as a real board's buffer would have it ready.
pub struct Paced {
    port: Port,
    within_request: bool,
}

impl Paced {
    pub fn new(port: Port) -> Self {
        Self {
            port,
            within_request: false,
        }
    }
}

impl ErrorType for Paced {
    type Error = Infallible;
}

impl ReadReady for Paced {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        if core::mem::take(&mut self.within_request) {
            wait(20_000_000, || self.port.read_ready() == Ok(true));
        }
        self.port.read_ready()
    }
}

impl Read for Paced {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        self.within_request = true;
        self.port.read(buffer)
    }
}

impl Write for Paced {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.port.write(bytes)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        self.port.flush()
    }
}
