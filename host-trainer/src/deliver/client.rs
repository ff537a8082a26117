//! The PC's side of the link: what a device is, and which model it holds.

use super::session::{Session, unexpected};
use super::{Options, Patience, Port, Target, qemu::Emulator, serial, sim};
use crate::output::printable;
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::de::DeserializeOwned;
use std::time::Duration;
use tinyvote_firmware::device;
use tinyvote_firmware::store;
use tinyvote_format::Model;
use tinyvote_format::link::{
    Job, LINK_VERSION, MAX_DATA, MAX_FRAME, Reply, Request, Span, Status, Stored,
};

/// An open device. Dropping it closes the port, or stops the emulator.
pub struct Device {
    session: Session,
    format_version: u16,
}

/// What a device is and holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The name that its firmware gives.
    pub board: String,
    /// The version of the model format that it reads.
    pub format_version: u16,
    /// Its models, limits and counters.
    pub status: Status,
}

/// How to flash.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FlashOptions {
    /// Leave the model on trial, so that a reset brings back the old one.
    pub trial: bool,
    /// Bytes for the device's application to check the model against.
    pub signature: Vec<u8>,
}

/// What flashing did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flashed {
    /// The model was uploaded, checked and self-tested.
    Uploaded,
    /// The device was already running it, and keeps its previous model.
    AlreadyHeld,
}

/// A grey frame from a device's camera.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// Pixels a row.
    pub width: u16,
    /// Rows.
    pub height: u16,
    /// Row after row.
    pub pixels: Vec<u8>,
}

impl Device {
    /// Opens the port, or starts the simulator or the emulator.
    pub fn open(target: &Target, options: &Options) -> Result<Self> {
        let serial = matches!(target, Target::Serial(_));
        ensure!(
            options.firmware.is_none() || matches!(target, Target::Qemu(_)),
            "--firmware is for emulated cores, not for {target}"
        );
        ensure!(
            options.ram.is_none() || !serial,
            "--ram is for simulated and emulated devices, not for {target}"
        );
        let baud = options.baud.unwrap_or(115_200).max(1);
        let port: Box<dyn Port> = match target {
            Target::Sim(file) => Box::new(sim::boot(file.as_deref(), options.ram)?),
            Target::Qemu(core) => {
                let firmware = options.firmware.as_deref();
                Box::new(Emulator::start(*core, firmware, options.ram)?)
            }
            Target::Serial(name) => serial::open(name, baud)?,
        };
        // Only a serial line loses bytes. It takes ten bits a byte, and two frames a request.
        let resend = Duration::from_millis(300) + Duration::from_secs(20 * MAX_FRAME as u64) / baud;
        let (resend, give_up) = match serial {
            true => (resend, Duration::from_secs(10)),
            false => (Duration::MAX, Duration::from_secs(120)),
        };
        let give_up = options.timeout.unwrap_or(give_up);
        Self::connect(&target.to_string(), port, Patience { resend, give_up })
    }

    /// Greets the device at the other end of any stream of bytes. `name` is for error messages.
    pub fn connect(name: &str, port: Box<dyn Port>, patience: Patience) -> Result<Self> {
        let mut session = Session::new(printable(name), port, patience);
        let hello = Request::Hello {
            link_version: LINK_VERSION,
        };
        let Reply::Hello {
            link_version,
            format_version,
        } = session.ask(&hello)?
        else {
            return Err(unexpected());
        };
        ensure!(
            link_version == LINK_VERSION,
            "{} speaks version {link_version} of the link, and this tinyvote version {LINK_VERSION}",
            session.name
        );
        Ok(Self {
            session,
            format_version,
        })
    }

    /// What the device is and holds.
    pub fn info(&mut self) -> Result<Info> {
        let Reply::Info { board, status } = self.session.ask(&Request::Info)? else {
            return Err(unexpected());
        };
        Ok(Info {
            board: board.into(),
            format_version: self.format_version,
            status,
        })
    }

    /// How many requests had to be sent again.
    pub fn resent(&self) -> u32 {
        self.session.resent
    }

    /// Uploads `model`, has the device check and self-test it, and commits it.
    pub fn flash(&mut self, model: &Model) -> Result<Flashed> {
        self.flash_with(model, &FlashOptions::default())
    }

    /// [`flash`](Self::flash), with options.
    pub fn flash_with(&mut self, model: &Model, options: &FlashOptions) -> Result<Flashed> {
        let signature = &options.signature[..];
        ensure!(
            signature.len() <= MAX_DATA,
            "the signature is {} bytes, and the link carries at most {MAX_DATA}",
            signature.len()
        );
        let stored = Stored::of(model);
        let status = self.info()?.status;
        let held = status.active == Some(stored);
        if !held {
            // An upload costs the device its previous model, so foresee a refusal where possible.
            store::admit(model, status.fingerprint, status.work_bytes as usize)
                .with_context(|| format!("{} cannot take the model", self.session.name))?;
            let length = stored.length;
            self.session.tell(&Request::Begin { length })?;
            let progress = progress("uploading", length);
            for (offset, bytes) in pieces(model.bytes()) {
                self.session.tell(&Request::Write { offset, bytes })?;
                progress.set_position(offset.into());
            }
            self.session.tell(&Request::Finish { signature })?;
        }
        if !options.trial && (!held || status.on_trial) {
            self.session.tell(&Request::Confirm)?;
        }
        self.expect(model)?;
        Ok(match held {
            true => Flashed::AlreadyHeld,
            false => Flashed::Uploaded,
        })
    }

    /// Fails unless `model` is the active one.
    pub fn expect(&mut self, model: &Model) -> Result<()> {
        let active = self.info()?.status.active;
        ensure!(
            active == Some(Stored::of(model)),
            "{} holds {}, not model {:08x}; flash it first, or name the model `held`",
            self.session.name,
            active.map_or("no model".into(), |held| format!("model {:08x}", held.id)),
            model.id()
        );
        Ok(())
    }

    /// Drops the active model, and goes back to the one before it.
    pub fn rollback(&mut self) -> Result<()> {
        self.session.tell(&Request::Rollback)
    }

    /// The active model's file.
    pub fn held_model(&mut self) -> Result<Vec<u8>> {
        let active = self.info()?.status.active;
        let held = active.with_context(|| format!("{} holds no model", self.session.name))?;
        self.download(held.length, |offset| Request::ReadModel { offset })
    }

    /// The grey frame that the device's model would see now.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        match self.session.ask(&Request::Snapshot)? {
            Reply::Snapshot {
                width,
                height,
                span,
            } if span.length == u32::from(width) * u32::from(height) => Ok(Snapshot {
                width,
                height,
                pixels: self.read_work(0, span)?,
            }),
            _ => Err(unexpected()),
        }
    }

    /// Loads `input`, runs `job` on it, and fetches what it put out. It needs `scratch` beside.
    pub(super) fn run(
        &mut self,
        model: &Model,
        job: Job,
        input: &[u8],
        scratch: usize,
    ) -> Result<Vec<u8>> {
        // The end goes first, so that an input that does not fit is refused at once.
        for (offset, bytes) in pieces(input).rev() {
            let loaded = self.session.tell(&Request::Load { offset, bytes });
            loaded.map_err(|mut error| {
                // The device does not know yet what the input is for.
                if let Some(device::Error::Ram { needed, .. }) = error.downcast_mut() {
                    *needed = needed.saturating_add(scratch as u32);
                }
                error
            })?;
        }
        let run = Request::Run {
            model_id: model.id(),
            input: Span::of(input),
            job,
        };
        let Reply::Output { offset, span } = self.session.ask(&run)? else {
            return Err(unexpected());
        };
        self.read_work(offset, span)
    }

    fn read_work(&mut self, start: u32, span: Span) -> Result<Vec<u8>> {
        let bytes = self.download(span.length, |offset| Request::ReadWork {
            offset: start.saturating_add(offset),
        })?;
        ensure!(
            Span::of(&bytes) == span,
            "{} overwrote the result before it was read; was it reset?",
            self.session.name
        );
        Ok(bytes)
    }

    fn download(&mut self, length: u32, at: impl Fn(u32) -> Request<'static>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < length as usize {
            match self.session.ask(&at(bytes.len() as u32))? {
                Reply::Bytes(piece @ [_, ..]) => bytes.extend(piece),
                _ => return Err(unexpected()),
            }
        }
        bytes.truncate(length as usize);
        Ok(bytes)
    }
}

/// The postcard values that `bytes` consists of.
pub(super) fn decode_all<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<Vec<T>> {
    let mut values = Vec::new();
    while !bytes.is_empty() {
        let value;
        (value, bytes) = postcard::take_from_bytes(bytes).map_err(|_| unexpected())?;
        values.push(value);
    }
    Ok(values)
}

/// `bytes` as message-sized pieces, each with its offset.
fn pieces(bytes: &[u8]) -> impl DoubleEndedIterator<Item = (u32, &[u8])> {
    let pieces = bytes.chunks(MAX_DATA).enumerate();
    pieces.map(|(index, piece)| ((index * MAX_DATA) as u32, piece))
}

/// A bar on standard error, if that is a terminal, which vanishes when dropped.
pub(super) fn progress(what: &'static str, total: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%");
    ProgressBar::new(total.into())
        .with_style(style.expect("the template is valid"))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}
