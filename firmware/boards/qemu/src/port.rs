//! The link's port: the machine's UART, or a pipe through semihosting.
//!
//! QEMU's UARTs move a byte at a time and must be polled, which keeps a core of the PC busy. The pipe
//! moves blocks and sleeps while it waits, and when the PC's end closes, for whatever reason, it
//! ends the emulator.

use crate::machine;
use core::convert::Infallible;
use embedded_io::{ErrorType, Read, ReadReady, Write};
use semihosting::io::{self, Read as _, Write as _};
use semihosting::process::exit;

/// The link's port. The pipe is always ready, and blocks in `read`.
pub struct Port(Option<Pipe>);

struct Pipe {
    input: io::Stdin,
    output: io::Stdout,
    buffer: [u8; 32],
    start: u8,
    end: u8,
}

impl Port {
    pub(crate) fn new(pipe: bool) -> Self {
        Self(pipe.then(|| Pipe {
            input: io::stdin().unwrap_or_else(|_| exit(1)),
            output: io::stdout().unwrap_or_else(|_| exit(1)),
            buffer: [0; _],
            start: 0,
            end: 0,
        }))
    }
}

impl Pipe {
    fn next(&mut self) -> u8 {
        if self.start == self.end {
            (self.start, self.end) = match self.input.read(&mut self.buffer) {
                Ok(0) | Err(_) => exit(0),
                Ok(length) => (0, length as u8),
            };
        }
        self.start += 1;
        self.buffer[usize::from(self.start - 1)]
    }
}

impl ErrorType for Port {
    type Error = Infallible;
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(self.0.is_some() || machine::uart_ready())
    }
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let Some(first) = buffer.first_mut() else {
            return Ok(0);
        };
        *first = match &mut self.0 {
            Some(pipe) => pipe.next(),
            None => {
                while !machine::uart_ready() {}
                machine::uart_read()
            }
        };
        Ok(1)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        match &mut self.0 {
            Some(pipe) => pipe.output.write_all(bytes).unwrap_or_else(|_| exit(0)),
            None => bytes.iter().copied().for_each(machine::uart_write),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
