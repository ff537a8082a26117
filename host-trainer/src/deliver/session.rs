//! One request and its reply, over a line that may lose, repeat or damage bytes.

use crate::base::error::{DeviceFault, Error, Result, Silence};
use std::hash::{BuildHasher, RandomState};
use std::io::{ErrorKind, Read, Write};
use std::time::{Duration, Instant};
use tinyvote_firmware::device;
use tinyvote_format::link::{self, LINK_VERSION, MAX_PACKET, Receiver, Reply, Request};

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
    /// Whether the device must be locked again at the end.
    pub has_unlocked: bool,
    port: Box<dyn Port>,
    pub patience: Patience,
    receiver: Receiver,
    sequence: u32,
}

impl Session {
    pub fn new(name: String, port: Box<dyn Port>, patience: Patience) -> Self {
        Self {
            name,
            resent: 0,
            has_unlocked: false,
            port,
            patience,
            receiver: Receiver::default(),
            // Random, so that nothing left over from an earlier command looks like a repeat or a reply,
            // and so that no later one can go on with an unlocked device.
            sequence: RandomState::new().hash_one(()) as u32,
        }
    }

    /// The reply to `request`.
    pub fn ask(&mut self, request: &Request) -> Result<Reply<'_>> {
        self.exchange(request)?;
        let packet = self.receiver.packet();
        match packet.and_then(|packet| packet.message::<Result<Reply, device::Error>>()) {
            Some(Ok(reply)) => Ok(reply),
            Some(Err(reason)) => Err(self.refusal(reason)),
            None => Err(DeviceFault::UnknownReply(self.name.clone()).into()),
        }
    }

    pub fn refusal(&self, reason: device::Error) -> Error {
        let device = self.name.clone();
        DeviceFault::Refused { device, reason }.into()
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
        let mut packet = [0; MAX_PACKET];
        let length = link::encode(self.sequence, request, &mut packet);
        let packet = &packet[..length.expect("no request carries more than `MAX_DATA`")];
        let started = Instant::now();
        let mut heard = Silence::Nothing;
        loop {
            match self.port.write_all(packet) {
                Err(error) if error.kind() != ErrorKind::TimedOut => return Err(self.lost(error)),
                _ => {}
            }
            let left = self.patience.give_up.saturating_sub(started.elapsed());
            if self.listen(request, left.min(self.patience.resend), &mut heard)? {
                return Ok(());
            }
            if started.elapsed() >= self.patience.give_up {
                Err(DeviceFault::NoReply {
                    device: self.name.clone(),
                    waited: self.patience.give_up,
                    heard,
                })?;
            }
            self.resent += 1;
        }
    }

    /// Whether the reply arrives within `time`.
    fn listen(&mut self, request: &Request, time: Duration, heard: &mut Silence) -> Result<bool> {
        let started = Instant::now();
        let mut buffer = [0; 4 * MAX_PACKET];
        loop {
            let count = match self.port.read(&mut buffer) {
                Ok(0) => return Err(self.lost(ErrorKind::UnexpectedEof.into())),
                Ok(count) => count,
                Err(e) if matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => 0,
                Err(error) => return Err(self.lost(error)),
            };
            if count > 0 {
                *heard = Silence::Noise.max(*heard);
            }
            for &byte in &buffer[..count] {
                self.receiver.push(byte);
                match self.receiver.packet() {
                    Some(packet) if packet.sequence != self.sequence => {}
                    Some(packet) if packet.message() == Some(*request) => *heard = Silence::Echo,
                    Some(_) => return Ok(true),
                    None => {}
                }
            }
            if started.elapsed() >= time {
                return Ok(false);
            }
        }
    }

    fn lost(&self, cause: std::io::Error) -> Error {
        DeviceFault::Lost {
            device: self.name.clone(),
            cause,
        }
        .into()
    }
}

/// A greeting locks a device. Its reply is not awaited, since the device may be gone.
impl Drop for Session {
    fn drop(&mut self) {
        if self.has_unlocked {
            self.patience.give_up = Duration::ZERO;
            let _ = self.exchange(&Request::Hello {
                link_version: LINK_VERSION,
            });
        }
    }
}

pub(super) fn unexpected() -> Error {
    DeviceFault::WrongReply.into()
}
