//! The PC's side of the link: what a device is, and which model it holds.

use super::cycles::Meter;
use super::replay::{Reel, Replay};
use super::session::{Session, unexpected};
use super::{Options, Patience, Port, Target, qemu::Emulator, sim};
use crate::base::error::{DeviceFault, Error, OptionFault, Result};
use crate::base::progress::Progress;
use crate::base::text::printable;
use crate::model::{PublicKey, SecretKey, Trained};
use serde::de::DeserializeOwned;
use std::time::Duration;
use tinyvote_firmware::device;
use tinyvote_firmware::store;
use tinyvote_format::link::{
    Access, Job, LINK_VERSION, MAX_DATA, MAX_PACKET, Order, Reply, Request, Span, Status, Stored,
};
use tinyvote_format::{Model, Task, layout::header::tag};

/// An open device. Dropping it locks it again and closes the port, or stops the emulator.
pub struct Connection {
    pub(super) session: Session,
    /// What traces it, if its cycles can be modelled.
    pub(super) meter: Option<Meter>,
    /// Its replay, if that is timed.
    pub(super) reel: Option<Reel>,
    format_version: u16,
    /// The ID of the model that [`held`](Self::held) has made with what the device has learnt, and the device's own.
    alias: Option<(u32, u32)>,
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

/// What a device gives, and to whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lock {
    /// Its frames and readings, and the running of its model.
    pub snapshots: Access,
    /// Its model's file.
    pub downloads: Access,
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

/// How long `auto` waits for a port that may be a device. A missing camera can keep one for 3 s.
#[cfg(feature = "serial")]
const GREETING: Duration = Duration::from_secs(4);

impl Connection {
    /// Opens the port, or starts the simulator or the emulator.
    pub fn open(target: &Target, options: &Options) -> Result<Self> {
        Self::open_with(target, options, sim::Changes::Saved)
    }

    /// As [`open`](Self::open), saying what becomes of `changes` to a simulator's file.
    pub(super) fn open_with(
        target: &Target,
        options: &Options,
        changes: sim::Changes,
    ) -> Result<Self> {
        let (serial, emulated) = (
            matches!(target, Target::Serial(_) | Target::Auto),
            matches!(target, Target::Qemu(_)),
        );
        OptionFault::refuse(
            [("firmware", options.firmware.is_some() && !emulated)],
            "emulated cores",
        )?;
        OptionFault::refuse(
            [
                ("ram", options.ram.is_some() && serial),
                ("replay", options.replay.is_some() && serial),
            ],
            "simulated and emulated devices",
        )?;
        let simulated = matches!(target, Target::Sim(_));
        OptionFault::refuse(
            [("public_key", options.public_key.is_some() && !simulated)],
            "the simulator; a board has its key built into its firmware",
        )?;
        let key = options.key.as_deref().map(SecretKey::load).transpose()?;
        let baud = options.baud.unwrap_or(115_200).max(1);
        #[cfg_attr(not(feature = "serial"), expect(unused_mut))]
        let mut name = target.to_string();
        let replay = (options.replay.as_deref()).map(|path| Replay::open(path, options.timed));
        let (mut meter, replay) = (None, replay.transpose()?);
        let reel = replay.as_ref().and_then(Replay::reel);
        let port: Box<dyn Port> = match target {
            Target::Sim(file) => Box::new(sim::boot(file.as_deref(), options, replay, changes)?),
            Target::Qemu(core) => {
                let firmware = options.firmware.as_deref();
                let emulator;
                (emulator, meter) = Emulator::start(*core, firmware, options.ram, replay)?;
                Box::new(emulator)
            }
            #[cfg(feature = "serial")]
            Target::Serial(name) => super::serial::open(name, baud)?,
            #[cfg(feature = "serial")]
            Target::Auto => {
                let answers = |port: &str| {
                    let patience = Patience {
                        resend: GREETING / 4,
                        give_up: GREETING,
                    };
                    let port = super::serial::open(port, baud);
                    port.is_ok_and(|port| Self::connect("", port, patience).is_ok())
                };
                name = super::serial::the_one(super::serial_ports()?, answers)?;
                super::serial::open(&name, baud)?
            }
            #[cfg(not(feature = "serial"))]
            Target::Serial(_) | Target::Auto => return Err(Error::Feature("serial")),
        };
        // Only a serial line loses bytes. It takes ten bits a byte, and two frames a request.
        let resend =
            Duration::from_millis(300) + Duration::from_secs(20 * MAX_PACKET as u64) / baud;
        let (resend, give_up) = match serial {
            true => (resend, Duration::from_secs(10)),
            false => (Duration::MAX, Duration::from_secs(120)),
        };
        let give_up = options.timeout.unwrap_or(give_up);
        let mut device = Self::connect(&name, port, Patience { resend, give_up })?;
        (device.meter, device.reel) = (meter, reel);
        key.map_or(Ok(()), |key| device.unlock(&key))?;
        Ok(device)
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
        if link_version != LINK_VERSION {
            return Err(DeviceFault::LinkVersion {
                device: session.name.clone(),
                version: link_version,
            }
            .into());
        }
        Ok(Self {
            session,
            meter: None,
            reel: None,
            alias: None,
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

    /// The key that the device checks models with, and the lowest release number that it takes.
    pub fn key(&mut self) -> Result<Option<(PublicKey, u32)>> {
        match self.session.ask(&Request::Key) {
            Ok(Reply::Key {
                key,
                oldest_release,
            }) => {
                let key = key.try_into().map_err(|_| unexpected())?;
                Ok(Some((PublicKey(key), oldest_release)))
            }
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Proves to a device with a key that this is its owner. It then gives its frames and its model
    /// to this connection alone. A device without a key has no lock, and nothing is done.
    pub fn unlock(&mut self, key: &SecretKey) -> Result<()> {
        let challenge = match self.session.ask(&Request::Challenge) {
            Ok(Reply::Bytes(bytes)) => bytes.try_into().map_err(|_| unexpected())?,
            Ok(_) => return Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => return Ok(()),
            Err(error) => return Err(error),
        };
        let signature = &key.answer(&challenge);
        self.session.has_unlocked = true;
        self.session.tell(&Request::Unlock { signature })
    }

    /// What the device gives, and to whom, unless its firmware is too old to say.
    pub fn lock(&mut self) -> Result<Option<Lock>> {
        match self.session.ask(&Request::Access) {
            Ok(Reply::Access {
                snapshots,
                downloads,
            }) => Ok(Some(Lock {
                snapshots,
                downloads,
            })),
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// What it was opened by, or the port that `auto` chose.
    pub fn name(&self) -> &str {
        &self.session.name
    }

    /// How many requests had to be sent again.
    pub fn resent(&self) -> u32 {
        self.session.resent
    }

    /// Uploads `trained`, has the device check and self-test it, and commits it.
    pub fn flash(
        &mut self,
        trained: &Trained,
        options: &FlashOptions,
        progress: &dyn Progress,
    ) -> Result<Flashed> {
        let model = &trained.model();
        let signature = &options.signature[..];
        OptionFault::check(
            signature.len() <= MAX_DATA,
            "signature",
            format_args!(
                "at most {MAX_DATA} bytes, which is what the link carries, and is {}",
                signature.len()
            ),
        )?;
        let stored = Stored::of(model);
        let status = self.info()?.status;
        let held = status.active == Some(stored);
        if !held {
            // An upload costs the device its previous model, so foresee a refusal where possible.
            store::admit(model, status.fingerprint, status.work_bytes as usize).map_err(
                |reason| DeviceFault::Inadmissible {
                    device: self.session.name.clone(),
                    reason,
                },
            )?;
            let length = stored.length;
            self.session.tell(&Request::Begin { length })?;
            progress.begin("uploading", model.bytes().len().div_ceil(MAX_DATA));
            for (offset, bytes) in pieces(model.bytes()) {
                self.session.tell(&Request::Write { offset, bytes })?;
                progress.step();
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

    /// Commits the model that is on trial, and returns its length and ID.
    pub fn confirm(&mut self) -> Result<Stored> {
        let active = self.active()?;
        if !self.info()?.status.on_trial {
            Err(DeviceFault::NothingOnTrial(active.id))?;
        }
        self.session.tell(&Request::Confirm)?;
        Ok(active)
    }

    /// The length and ID of the active model.
    pub(crate) fn active(&mut self) -> Result<Stored> {
        let active = self.info()?.status.active;
        Ok(active.ok_or_else(|| DeviceFault::NoModel(self.session.name.clone()))?)
    }

    /// Fails unless `model` is the active one.
    pub(crate) fn expect(&mut self, model: &Model) -> Result<()> {
        let active = self.info()?.status.active;
        if active != Some(Stored::of(model)) {
            Err(DeviceFault::OtherModel {
                device: self.session.name.clone(),
                held: active.map(|held| held.id),
                wanted: model.id(),
            })?;
        }
        Ok(())
    }

    /// Drops the active model, and goes back to the one before it.
    pub fn rollback(&mut self) -> Result<()> {
        self.session.tell(&Request::Rollback)
    }

    /// The bytes that the device has learnt beside its model: none, if its firmware cannot learn.
    pub fn learnt_bytes(&mut self) -> Result<u32> {
        Ok(self.learnt()?.length)
    }

    fn learnt(&mut self) -> Result<Span> {
        match self.session.ask(&Request::Learn(Order::Ask)) {
            Ok(Reply::Learning { learnt, .. }) => Ok(learnt),
            Ok(_) => Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => Ok(Span::of(&[])),
            Err(error) => Err(error),
        }
    }

    /// The active model. If the device has learnt, that is a new file which holds both, and is not signed.
    pub fn held(&mut self) -> Result<Trained> {
        let held = self.active()?;
        let file = self.download(held.length, |offset| Request::ReadModel { offset })?;
        let shipped = Trained::from_bytes(file)?;
        if shipped.model().task() != Task::Novelty {
            return Ok(shipped);
        }
        let span = self.learnt()?;
        let learnt = self.download(span.length, |offset| Request::ReadLearnt { offset })?;
        if Span::of(&learnt) != span {
            Err(DeviceFault::Overwritten(self.session.name.clone()))?;
        }
        if learnt.is_empty() {
            return Ok(shipped);
        }
        let taught = shipped.with_section(tag::LEARNT, Some(learnt))?;
        self.alias = Some((taught.model().id(), held.id));
        Ok(taught)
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
                if let Error::Device(DeviceFault::Refused {
                    reason: device::Error::Ram { needed, .. },
                    ..
                }) = &mut error
                {
                    *needed = needed.saturating_add(scratch as u32);
                }
                error
            })?;
        }
        let alias = self.alias.filter(|alias| alias.0 == model.id());
        let run = Request::Run {
            model_id: alias.map_or(model.id(), |alias| alias.1),
            input: Span::of(input),
            job,
        };
        let Reply::Output { offset, span } = self.session.ask(&run)? else {
            return Err(unexpected());
        };
        if let Some(meter) = &mut self.meter {
            meter.keep(model.id(), job, input);
        }
        self.read_work(offset, span)
    }

    pub(super) fn read_work(&mut self, start: u32, span: Span) -> Result<Vec<u8>> {
        let bytes = self.download(span.length, |offset| Request::ReadWork {
            offset: start.saturating_add(offset),
        })?;
        if Span::of(&bytes) != span {
            Err(DeviceFault::Overwritten(self.session.name.clone()))?;
        }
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
