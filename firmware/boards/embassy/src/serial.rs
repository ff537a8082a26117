//! A buffered UART as the link's port, alone or beside another.

use crate::sleep;
use core::task::Poll;
use embedded_io::{Error, ErrorKind, ErrorType, Read, ReadReady, Write};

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

/// Two ports as one. A reply goes to the port that spoke last.
pub struct Both<A, B> {
    ports: (A, B),
    second: bool,
}

impl<A, B> Both<A, B> {
    /// Listens on `first` and `second`.
    pub fn new(first: A, second: B) -> Self {
        Self {
            ports: (first, second),
            second: false,
        }
    }
}

/// Makes a call on the port that spoke last.
macro_rules! speaker {
    ($both:ident . $($call:tt)*) => {
        match $both.second {
            false => $both.ports.0.$($call)*.map_err(|error| error.kind()),
            true => $both.ports.1.$($call)*.map_err(|error| error.kind()),
        }
    };
}

impl<A, B> ErrorType for Both<A, B> {
    type Error = ErrorKind;
}

impl<A: ReadReady, B: ReadReady> ReadReady for Both<A, B> {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        // A line that is held low gives errors without end, and must not drown the other.
        Ok((0..2).any(|_| {
            let ready = speaker!(self.read_ready()) == Ok(true);
            self.second ^= !ready;
            ready
        }))
    }
}

impl<A: Read, B: Read> Read for Both<A, B> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        speaker!(self.read(buffer))
    }
}

impl<A: Write, B: Write> Write for Both<A, B> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        speaker!(self.write(bytes))
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        speaker!(self.flush())
    }
}
