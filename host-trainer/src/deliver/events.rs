//! Fetches the events that a device has queued.

use super::connection::Connection;
use super::session::unexpected;
use crate::base::error::{DeviceFault, Error, OptionFault, Result};
use crate::model::{Event, Trained};
use std::{thread, time::Duration, time::Instant};
use tinyvote_firmware::app::sight::Seen;
use tinyvote_firmware::device;
use tinyvote_format::link::{EventKind, Record, Reply, Request};

/// The pause after a reply without events, and between tries to reach a device again.
const POLL: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(500);

/// How far a device's events have been read. Keep it when a connection is opened again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bookmark {
    run: Option<u32>,
    received: u32,
}

/// What a listener is told.
#[derive(Debug)]
#[non_exhaustive]
pub enum Heard {
    /// The device's next event.
    Event(Event),
    /// It is out of reach, for this reason. What it queues meanwhile comes later.
    Gone(Error),
    /// It answers again.
    Back,
}

impl Connection {
    /// The next few events after `bookmark`, which is moved past them. The device keeps them until
    /// the next call. They begin with a notice if it has been reset, or has lost some.
    pub fn events(&mut self, bookmark: &mut Bookmark) -> Result<Vec<Event>> {
        let request = Request::Events {
            run: bookmark.run.unwrap_or(0),
            received: bookmark.received,
        };
        let name = self.session.name.clone();
        let (run, next, mut records) = match self.session.ask(&request) {
            Ok(Reply::Events { run, next, records }) => (run, next, records),
            Ok(_) => return Err(unexpected()),
            Err(error) if error.is_refusal(device::Error::UnknownRequest) => {
                return Err(DeviceFault::NoEvents(name).into());
            }
            Err(error) => return Err(error),
        };
        let was_reset = bookmark.run.is_some_and(|known| known != run);
        let reset = was_reset.then(|| Record::notice(EventKind::Reset, 0).into());
        let mut events = Vec::from_iter(reset);
        while !records.is_empty() {
            let record: Record<'_>;
            (record, records) = postcard::take_from_bytes(records).map_err(|_| unexpected())?;
            events.push(record.into());
        }
        (bookmark.run, bookmark.received) = (Some(run), next);
        Ok(events)
    }

    /// Gives `each` the device's events as they come, for so `long` or for ever. If the device goes
    /// out of reach, `reopen` is tried until it is back.
    pub fn listen<E: From<Error>>(
        self,
        long: Option<Duration>,
        mut reopen: impl FnMut() -> Result<Self>,
        mut each: impl FnMut(Heard) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_out_of_reach = |it: &Error| matches!(it, Error::Device(it) if it.is_unreachable());
        let (started, mut bookmark, mut open) = (Instant::now(), Bookmark::default(), Some(self));
        loop {
            let is_over = long.is_some_and(|long| started.elapsed() >= long);
            let Some(device) = &mut open else {
                match reopen() {
                    Ok(device) => {
                        open = Some(device);
                        each(Heard::Back)?;
                    }
                    Err(error) if is_out_of_reach(&error) && !is_over => thread::sleep(RETRY),
                    Err(error) => Err(error)?,
                }
                continue;
            };
            match device.events(&mut bookmark) {
                // Only now does the device know that all the others have arrived.
                Ok(events) if events.is_empty() && is_over => return Ok(()),
                Ok(events) if events.is_empty() => thread::sleep(POLL),
                Ok(events) => events
                    .into_iter()
                    .try_for_each(|it| each(Heard::Event(it)))?,
                Err(error) if is_out_of_reach(&error) => {
                    open = None;
                    each(Heard::Gone(error))?;
                }
                Err(error) => Err(error)?,
            }
        }
    }

    /// Has a simulated or emulated device watch its timed replay once with `trained`, if that is
    /// known, and gives `each` the events. Returns false if it has no such replay.
    pub(crate) fn play<E: From<Error>>(
        &mut self,
        trained: Option<&Trained>,
        mut each: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<bool, E> {
        let Some(reel) = self.reel else {
            return Ok(false);
        };
        let is_placed = |it: &Trained| {
            let model = it.model();
            model.regions().next().is_some() || model.places().is_ok_and(|it| it.count() > 0)
        };
        let expected = "frames of one size, of at most 320 pixels a side: any others are shrunk, and the model's lines, zones or regions would not fit them";
        let fits = !reel.is_resized || !trained.is_none_or(is_placed);
        OptionFault::check(fits, "replay", expected).map_err(Error::from)?;
        let mut bookmark = Bookmark::default();
        for _ in 0..reel.frames {
            match self.sight(false)?.0.seen {
                Seen::NoModel => Err(Error::from(DeviceFault::NoModel(self.name().into())))?,
                Seen::Refused(error) => Err(self.session.refusal(error.into()))?,
                _ => {}
            }
            while let events = self.events(&mut bookmark)?
                && !events.is_empty()
            {
                events.into_iter().try_for_each(&mut each)?;
            }
        }
        Ok(true)
    }
}
