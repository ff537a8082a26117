//! One request and its reply, over a line that may lose, repeat or damage bytes.

use super::Unreachable;
use anyhow::{Context, Result, anyhow, bail};
use std::hash::{BuildHasher, RandomState};
use std::io::{ErrorKind, Read, Write};
use std::time::{Duration, Instant};
use tinyvote_firmware::device;
use tinyvote_format::link::{self, MAX_FRAME, Receiver, Reply, Request};

/// A stream of bytes to a device. A `read` with nothing to give must soon fail with `TimedOut`.
pub trait Port: Read + Write + Send {}

impl<T: Read + Write + Send> Port for T {}

/// How long to wait for a reply.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// The silence after which a request is sent again.
    pub resend: Duration,
    /// The time after which it fails.
    pub give_up: Duration,
}

pub(super) struct Session {
    pub name: String,
    pub resent: u32,
    port: Box<dyn Port>,
    patience: Patience,
    receiver: Receiver,
    sequence: u32,
}

impl Session {
    pub fn new(name: String, port: Box<dyn Port>, patience: Patience) -> Self {
        Self {
            name,
            resent: 0,
            port,
            patience,
            receiver: Receiver::default(),
            // Random, so that nothing left over from an earlier command looks like a repeat or a reply.
            sequence: RandomState::new().hash_one(()) as u32,
        }
    }

    /// The reply to `request`. A refusal is an error that holds the [`device::Error`].
    pub fn ask(&mut self, request: &Request) -> Result<Reply<'_>> {
        self.exchange(request)?;
        let frame = self.receiver.frame();
        match frame.and_then(|frame| frame.message::<Result<Reply, device::Error>>()) {
            Some(reply) => reply.with_context(|| format!("{} refused", self.name)),
            None => bail!(
                "{} sent a reply that this tinyvote does not know; its firmware may be newer",
                self.name
            ),
        }
    }

    /// Asks for something that has no answer but "done".
    pub fn tell(&mut self, request: &Request) -> Result<()> {
        match self.ask(request)? {
            Reply::Done => Ok(()),
            _ => Err(unexpected()),
        }
    }

    fn exchange(&mut self, request: &Request) -> Result<()> {
        self.sequence = self.sequence.wrapping_add(1);
        let mut frame = [0; MAX_FRAME];
        let length = link::encode(self.sequence, request, &mut frame);
        let frame = &frame[..length.context("the request is too long for the link")?];
        let started = Instant::now();
        let mut heard = Heard::default();
        loop {
            match self.port.write_all(frame) {
                Err(error) if error.kind() != ErrorKind::TimedOut => return Err(self.lost(error)),
                _ => {}
            }
            let left = self.patience.give_up.saturating_sub(started.elapsed());
            if self.listen(request, left.min(self.patience.resend), &mut heard)? {
                return Ok(());
            }
            if started.elapsed() >= self.patience.give_up {
                let (name, time, why) = (&self.name, self.patience.give_up, heard.diagnosis());
                bail!(Unreachable(format!(
                    "no reply from {name} in {time:?}: {why}"
                )));
            }
            self.resent += 1;
        }
    }

    /// Whether the reply arrives within `time`.
    fn listen(&mut self, request: &Request, time: Duration, heard: &mut Heard) -> Result<bool> {
        let started = Instant::now();
        let mut buffer = [0; 4 * MAX_FRAME];
        loop {
            let count = match self.port.read(&mut buffer) {
                Ok(0) => return Err(self.lost(ErrorKind::UnexpectedEof.into())),
                Ok(count) => count,
                Err(e) if matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => 0,
                Err(error) => return Err(self.lost(error)),
            };
            heard.bytes += count;
            for &byte in &buffer[..count] {
                self.receiver.push(byte);
                match self.receiver.frame() {
                    Some(frame) if frame.sequence != self.sequence => {}
                    Some(frame) if frame.message() == Some(*request) => heard.echo = true,
                    Some(_) => return Ok(true),
                    None => {}
                }
            }
            if started.elapsed() >= time {
                return Ok(false);
            }
        }
    }

    /// Only the text is kept: a broken pipe to a device must not pass for a closed standard output.
    fn lost(&self, error: std::io::Error) -> anyhow::Error {
        Unreachable(format!("lost the connection to {}: {error}", self.name)).into()
    }
}

/// What came in place of a reply.
#[derive(Default)]
struct Heard {
    bytes: usize,
    echo: bool,
}

impl Heard {
    fn diagnosis(&self) -> &'static str {
        match (self.echo, self.bytes) {
            (true, _) => "it echoes what it is sent; is TX wired to RX, or a console running?",
            (_, 0) => "it is silent; check its power, wiring and firmware, or raise --timeout",
            _ => "it sent only noise; check --baud, and that it runs tinyvote's device loop",
        }
    }
}

pub(super) fn unexpected() -> anyhow::Error {
    anyhow!("the device's reply does not answer the request")
}
