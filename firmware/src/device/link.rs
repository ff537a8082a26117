//! Takes requests from the port, and answers them.

use super::board::Board;
use super::error::{Error, Secret};
use super::held::Held;
use super::jobs;
use super::lock::Lock;
use super::outbox::{Outbox, RequestId};
use super::samples;
use super::tuition::{Teacher, Tuition};
use super::work::{Output, split};
use crate::events::Queue;
use crate::run::classifier::Classifier;
use crate::run::lesson::Learning;
use crate::store::{MappedFlash, Store};
use embedded_io::{Read, ReadReady, Write};
use tinyvote_format::link::{
    Access, LINK_VERSION, MAX_DATA, MAX_PACKET, Order, Receiver, Reply, Request, Span, Status,
    TEXT_REQUEST,
};
use tinyvote_format::proved::{Proved, broken, paired};
use tinyvote_format::{FORMAT_VERSION, Model};

/// What [`Link::poll`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Poll {
    /// No whole request has arrived.
    Idle,
    /// A request was answered, and more are likely to follow.
    Answered,
    /// A request wants to change the store: drop the model and call [`Link::update`].
    Update,
}

/// Answers a PC's requests on a serial port.
pub struct Link<P> {
    port: P,
    receiver: Receiver,
    /// Whether the receiver holds a request that has not been taken up.
    arrived: bool,
    /// How much of the [`TEXT_REQUEST`] has just arrived.
    spelt: u8,
    outbox: Outbox,
    lock: Lock,
    pub(crate) tuition: Tuition,
}

impl<P: Read + ReadReady + Write> Link<P> {
    /// Listens on `port`.
    #[inline(never)]
    pub fn new(port: P) -> Self {
        Self {
            port,
            receiver: Receiver::default(),
            arrived: false,
            spelt: 0,
            outbox: Outbox {
                packet: [0; MAX_PACKET],
                length: 0,
                request: None,
                refused: 0,
            },
            lock: Lock::default(),
            tuition: Tuition::default(),
        }
    }

    /// The port.
    pub fn port_mut(&mut self) -> &mut P {
        &mut self.port
    }

    /// Reads the bytes that are waiting, up to one packet's worth, and answers at most one request.
    ///
    /// After a port error, such as an overrun, it may simply be called again.
    pub fn poll(
        &mut self,
        held: &Held<impl MappedFlash>,
        work: &mut [u8],
        board: &mut impl Board,
    ) -> Result<Poll, P::Error> {
        self.receive()?;
        if self.wants_text() {
            self.spelt = 0;
            if let Some(queue) = board.events() {
                self.print(queue, held.model())?;
            }
            return Ok(Poll::Answered);
        }
        let arrived = core::mem::take(&mut self.arrived);
        let Some(packet) = self.receiver.packet().filter(|_| arrived) else {
            return Ok(Poll::Idle);
        };
        let id = RequestId::of(&packet);
        if self.outbox.request != Some(id) {
            match packet.message() {
                Some(
                    Request::Begin { .. }
                    | Request::Write { .. }
                    | Request::Finish { .. }
                    | Request::Confirm
                    | Request::Rollback,
                ) => return Ok(Poll::Update),
                Some(Request::Learn(Order::Keep | Order::Forget)) if cfg!(feature = "learn") => {
                    return Ok(Poll::Update);
                }
                Some(Request::Learn(order)) if cfg!(feature = "learn") => {
                    self.learn(id, order, held, work, board)
                }
                // A scan is the deepest call of all, so as little as possible lies under it.
                Some(Request::Run {
                    model_id,
                    input,
                    job,
                }) if self.gives(Secret::Snapshots, held.store(), board).is_ok() => {
                    let learns = self.learns_from_jobs(held.store(), work, board);
                    let (rest, memory) = self.tuition.divide(work);
                    let memory = if learns { memory } else { &mut [] };
                    let output =
                        jobs::run(job, held.model(), model_id, input, [rest, memory], board);
                    self.outbox.put_output(id, output);
                    if learns {
                        self.tuition.seal(work);
                    }
                }
                Some(Request::Events { run, received }) => match board.events() {
                    Some(queue) => self
                        .outbox
                        .put_events(id, queue, held.model(), [run, received]),
                    None => self.outbox.put(id, &Err(Error::UnknownRequest)),
                },
                _ => self.answer(held.store(), self.tuition.divide(work).0, board),
            }
        }
        self.send()?;
        Ok(Poll::Answered)
    }

    /// Whether the job that has arrived is part of a lesson.
    #[cfg_attr(feature = "learn", inline(never))]
    fn learns_from_jobs(
        &mut self,
        store: &Store<impl MappedFlash>,
        work: &mut [u8],
        board: &impl Board,
    ) -> bool {
        self.tuition.teacher() == Some(Teacher::Jobs)
            && self.gives(Secret::Lessons, store, board).is_ok()
            && self.tuition.check(work).is_ok()
    }

    /// The orders that leave the store as it is.
    #[inline(never)]
    fn learn(
        &mut self,
        id: RequestId,
        order: Order,
        held: &Held<impl MappedFlash>,
        work: &mut [u8],
        board: &mut impl Board,
    ) {
        let store = held.store();
        let mut obey = || {
            let Order::Begin {
                is_afresh,
                is_shown,
            } = order
            else {
                return Ok(());
            };
            self.gives(Secret::Lessons, store, board)?;
            let model = held.model().ok_or(Error::NoModel)?;
            let (teacher, busy) = match is_shown {
                true => (Teacher::Jobs, Classifier::scratch_size(model)),
                false => (Teacher::Pc, board.sensing_bytes(model)?),
            };
            let learning = if is_afresh {
                Learning::Afresh
            } else {
                Learning::Add
            };
            (self.tuition).begin((store, model), (teacher, learning), work, busy)
        };
        let reply = obey().map(|()| self.tuition.reply(store, work));
        self.outbox.put(id, &reply);
    }

    /// The request that the next [`poll`](Self::poll) will take up, if a whole one has arrived.
    /// One from a later version shows as `Info`, which likewise touches nothing, and a `Look`
    /// that has been answered as `Snapshot`, so that its frame stays.
    pub(crate) fn peek(&mut self) -> Result<Option<Request<'_>>, P::Error> {
        self.receive()?;
        if self.wants_text() {
            return Ok(Some(Request::Events {
                run: 0,
                received: 0,
            }));
        }
        let packet = self.receiver.packet().filter(|_| self.arrived);
        Ok(packet.map(|packet| match packet.message() {
            Some(Request::Look { .. }) if self.outbox.request == Some(RequestId::of(&packet)) => {
                Request::Snapshot
            }
            request => request.unwrap_or(Request::Info),
        }))
    }

    /// Fails unless the request that has arrived may have `secret`.
    pub(crate) fn gives(
        &self,
        secret: Secret,
        store: &Store<impl MappedFlash>,
        board: &impl Board,
    ) -> Result<(), Error> {
        match self.lock.access(secret, store.flash().trust(), board) {
            Access::Open | Access::Unlocked => Ok(()),
            Access::Locked => Err(Error::Locked(secret)),
            _ => Err(Error::Withheld(secret)),
        }
    }

    /// Carries out the request for which [`poll`](Self::poll) has just returned [`Poll::Update`].
    #[inline(never)]
    pub fn update(
        &mut self,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
        board: &mut impl Board,
    ) -> Result<(), P::Error> {
        let Some(packet) = self.receiver.packet() else {
            return Ok(());
        };
        let id = RequestId::of(&packet);
        if self.outbox.request == Some(id) {
            return Ok(());
        }
        if let (Some(Request::Learn(order)), true) = (packet.message(), cfg!(feature = "learn")) {
            let allowed = self.gives(Secret::Lessons, store, board);
            let outcome = allowed.and_then(|()| match order {
                Order::Keep => self.tuition.keep(store, work),
                _ => store.forget().map_err(Error::Store),
            });
            let reply = outcome.map(|()| self.tuition.reply(store, work));
            self.outbox.put(id, &reply);
            return self.send();
        }
        // A self-test takes the whole work buffer, and another model may follow.
        self.tuition.end();
        let outcome = match packet.message() {
            Some(Request::Begin { length }) => store.begin(length).map_err(Error::Store),
            Some(Request::Write { offset, bytes }) => {
                store.write(offset, bytes).map_err(Error::Store)
            }
            Some(Request::Finish { signature }) => store
                .authenticated()
                .map_err(Error::Store)
                .and_then(|staged| board.approve(staged, signature))
                .and_then(|()| store.put_on_trial(work).map_err(Error::Store)),
            Some(Request::Confirm) => store.confirm().map_err(Error::Store),
            Some(Request::Rollback) => store.rollback().map_err(Error::Store),
            _ => Err(Error::UnknownRequest),
        };
        self.outbox.put(id, &outcome.map(|()| Reply::Done));
        self.send()
    }

    /// Both levels of the loop in one call, for a caller that holds no model: answers requests until
    /// the link is idle. Returns [`Poll::Update`] if any of them went to the store, and otherwise
    /// whether there were any.
    pub fn serve(
        &mut self,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
        board: &mut impl Board,
    ) -> Result<Poll, P::Error> {
        let mut outcome = Poll::Idle;
        while self.wants_update(store, work, board, &mut outcome)? {
            outcome = Poll::Update;
            self.update(store, work, board)?;
        }
        Ok(outcome)
    }

    /// Answers requests until one is for the store, or none waits. It is not inlined, so that the
    /// model is off the stack during an update.
    #[inline(never)]
    fn wants_update(
        &mut self,
        store: &Store<impl MappedFlash>,
        work: &mut [u8],
        board: &mut impl Board,
        outcome: &mut Poll,
    ) -> Result<bool, P::Error> {
        let held = Held::new(store);
        loop {
            match self.poll(&held, work, board)? {
                Poll::Answered if *outcome == Poll::Idle => *outcome = Poll::Answered,
                Poll::Answered => {}
                polled => return Ok(polled == Poll::Update),
            }
        }
    }

    /// The requests that neither run the model nor change the store.
    #[inline(never)]
    fn answer(&mut self, store: &Store<impl MappedFlash>, work: &mut [u8], board: &mut impl Board) {
        let Some(packet) = self.receiver.packet() else {
            return broken();
        };
        let (request, trust) = (packet.message(), store.flash().trust());
        let secret = request.as_ref().and_then(secret_in);
        let allowed = secret.map_or(Ok(()), |secret| self.gives(secret, store, board));
        let reply = match request {
            _ if allowed.is_err() => allowed.map(|()| Reply::Done),
            Some(Request::Hello { .. }) => {
                self.lock.shut();
                if self.tuition.teacher() != Some(Teacher::Board) {
                    self.tuition.end();
                }
                Ok(Reply::Hello {
                    link_version: LINK_VERSION,
                    format_version: FORMAT_VERSION,
                })
            }
            Some(Request::Challenge) if trust.is_some() => {
                self.lock.challenge(board).map(|bytes| Reply::Bytes(bytes))
            }
            Some(Request::Unlock { signature }) => (trust.ok_or(Error::UnknownRequest))
                .and_then(|trust| self.lock.answer(trust, signature))
                .map(|()| Reply::Done),
            Some(Request::Access) => Ok(Reply::Access {
                snapshots: self.lock.access(Secret::Snapshots, trust, board),
                downloads: self.lock.access(Secret::Downloads, trust, board),
            }),
            Some(Request::Info) => Ok(Reply::Info {
                status: Status {
                    active: store.active(),
                    on_trial: store.on_trial(),
                    previous: store.previous(),
                    fingerprint: store.fingerprint(),
                    max_model_bytes: store.max_model_bytes(),
                    work_bytes: work.len() as u32,
                    peak_stack_bytes: board.peak_stack_bytes(),
                    damaged_frames: self.receiver.damaged(),
                    refused_requests: self.outbox.refused,
                },
                board: short(board.name()),
            }),
            Some(Request::ReadModel { offset }) => {
                let file = store.model_bytes().ok_or(Error::NoModel);
                file.map(|file| piece(file, offset))
            }
            Some(Request::ReadLearnt { offset }) if cfg!(feature = "learn") => {
                Ok(piece(store.learnt(), offset))
            }
            Some(Request::ReadWork { offset }) => Ok(piece(work, offset)),
            Some(Request::Load { offset, bytes }) => load(work, offset as usize, bytes),
            Some(Request::Snapshot) => snapshot(work, board),
            Some(Request::Sample) => sample(work, board),
            Some(Request::Samples) => match board.stream() {
                Some(stream) => samples::take(stream, work),
                None => Err(Error::NoSensors),
            },
            Some(Request::Look { .. }) => board.sight().map(Reply::Bytes),
            Some(Request::Key) => key(store).ok_or(Error::UnknownRequest),
            _ => Err(Error::UnknownRequest),
        };
        self.outbox.put(RequestId::of(&packet), &reply);
    }

    /// Bounded, so that a noisy line cannot starve the application.
    #[inline(never)]
    fn receive(&mut self) -> Result<(), P::Error> {
        for _ in 0..MAX_PACKET {
            let mut byte = [0];
            if self.arrived
                || self.wants_text()
                || !self.port.read_ready()?
                || self.port.read(&mut byte)? == 0
            {
                break;
            }
            self.spelt = match TEXT_REQUEST.get(usize::from(self.spelt)) == byte.first() {
                true => self.spelt + 1,
                false => (TEXT_REQUEST.first() == byte.first()).into(),
            };
            self.arrived = self.receiver.push(byte[0]);
            if self.arrived
                && let Some(packet) = self.receiver.packet()
            {
                self.lock.heard(packet.sequence);
            }
        }
        Ok(())
    }

    fn wants_text(&self) -> bool {
        usize::from(self.spelt) == TEXT_REQUEST.len()
    }

    /// Prints what waits in `queue`, and then an empty line. A port that fails leaves it all there.
    #[inline(never)]
    fn print(&mut self, queue: &mut Queue, model: Option<&Model<'_>>) -> Result<(), P::Error> {
        let mut outcome = Ok(());
        let next = queue.read(model, &mut |record| {
            record.write_line(&mut |piece| {
                if outcome.is_ok() {
                    outcome = write(&mut self.port, piece);
                }
            });
            true
        });
        outcome?;
        write(&mut self.port, b"\n")?;
        self.port.flush().map(|()| queue.drop_before(next))
    }

    #[inline(never)]
    fn send(&mut self) -> Result<(), P::Error> {
        write(
            &mut self.port,
            self.outbox.packet.get(..self.outbox.length).proved(),
        )?;
        self.port.flush()
    }
}

/// `write_all` would panic if the port took nothing. The PC then repeats its request.
fn write<P: Write>(port: &mut P, mut rest: &[u8]) -> Result<(), P::Error> {
    while !rest.is_empty()
        && let taken @ 1.. = port.write(rest)?
    {
        rest = rest.get(taken..).proved();
    }
    Ok(())
}

/// What the answer to `request` could give away. One that is not known to be harmless counts.
fn secret_in(request: &Request<'_>) -> Option<Secret> {
    match request {
        Request::Hello { .. }
        | Request::Info
        | Request::Key
        | Request::Challenge
        | Request::Unlock { .. }
        | Request::Access
        | Request::Events { .. } => None,
        Request::ReadModel { .. } | Request::ReadLearnt { .. } => Some(Secret::Downloads),
        _ => Some(Secret::Snapshots),
    }
}

fn load(work: &mut [u8], offset: usize, bytes: &[u8]) -> Result<Reply<'static>, Error> {
    let (start, _) = split(work, offset.saturating_add(bytes.len()))?;
    paired(start.get_mut(offset..).proved(), bytes).for_each(|(to, byte)| *to = *byte);
    Ok(Reply::Done)
}

fn snapshot(work: &mut [u8], board: &mut impl Board) -> Result<Reply<'static>, Error> {
    let (width, height) = board.snapshot(work)?;
    let (pixels, _) = split(work, usize::from(width) * usize::from(height))?;
    Ok(Reply::Snapshot {
        width,
        height,
        span: Span::of(pixels),
    })
}

fn sample(work: &mut [u8], board: &mut impl Board) -> Result<Reply<'static>, Error> {
    let (mut output, mut length) = (Output::new(work), Ok(0));
    board.sample(&mut |name, reading| length = length.and(output.push(&(name, reading))))?;
    let available = work.len() as u32;
    let length = length.map_err(|_| Error::Ram {
        needed: available.saturating_add(1),
        available,
    })?;
    let span = Span::of(work.get(..length).proved());
    Ok(Reply::Output { offset: 0, span })
}

fn key(store: &Store<impl MappedFlash>) -> Option<Reply<'_>> {
    Some(Reply::Key {
        key: store.flash().trust()?.key(),
        oldest_release: store.oldest_release()?,
    })
}

fn piece(bytes: &[u8], offset: u32) -> Reply<'_> {
    // A PC may read past the end, and gets nothing.
    let rest = bytes.get(offset as usize..).unwrap_or(&[]);
    Reply::Bytes(&rest[..rest.len().min(MAX_DATA)])
}

/// As much of a board's name as is sure to fit a packet beside the longest status.
const NAME_BYTES: usize = 64;

fn short(name: &str) -> &str {
    name.get(..name.floor_char_boundary(NAME_BYTES)).proved()
}
