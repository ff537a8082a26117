//! A buffered UART as the link's port.

use crate::sleep;
use core::task::Poll;
use embedded_io::{ErrorType, Read, ReadReady, Write};

/// A HAL's asynchronous UART as a blocking one.
pub struct Serial<U> {
    uart: U,
    /// The byte that `read_ready` found.
    next: Option<u8>,
}

impl<U> Serial<U> {
    /// `uart` must go on receiving into a buffer of its own while nobody reads it.
    pub fn new(uart: U) -> Self {
        Self { uart, next: None }
    }
}

impl<U: ErrorType> ErrorType for Serial<U> {
    type Error = U::Error;
}

impl<U: embedded_io_async::Read> ReadReady for Serial<U> {
    /// This really reads. After a line error, such as plugging a cable in, embassy-rp receives
    /// nothing until a read has taken the error, so its own `read_ready` would stay false for ever.
    fn read_ready(&mut self) -> Result<bool, U::Error> {
        let mut byte = [0];
        if self.next.is_none() && sleep::poll(self.uart.read(&mut byte))? == Poll::Ready(1) {
            self.next = Some(byte[0]);
        }
        Ok(self.next.is_some())
    }
}

impl<U: embedded_io_async::Read> Read for Serial<U> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, U::Error> {
        if let Some(first) = buffer.first_mut()
            && let Some(byte) = self.next.take()
        {
            *first = byte;
            return Ok(1);
        }
        sleep::until(self.uart.read(buffer))
    }
}

impl<U: embedded_io_async::Write> Write for Serial<U> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, U::Error> {
        sleep::until(self.uart.write(bytes))
    }

    fn flush(&mut self) -> Result<(), U::Error> {
        sleep::until(self.uart.flush())
    }
}
