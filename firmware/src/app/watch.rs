//! What is kept from one round to the next, and how an answer reaches the pin and the board.

use super::observer::{Event, Observer};
use super::options::Options;
use super::sight::Report;
use super::station::{STAGES, Station};
use crate::error::Error;
use crate::events::presence::{Presence, PresenceState};
use crate::events::{self, Events, Queue, Time};
use crate::sensor::Sensor;
use embedded_hal::digital::OutputPin;
use tinyvote_format::{Decision, Model, proved::broken};

/// What a round is taken to last beyond its pause, on a board without a clock.
const ROUND_MS: u32 = 100;

/// Why a round is done.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Due,
    /// A PC wants to see a frame, even if no model does.
    Look {
        colour: bool,
    },
}

/// What came of a round.
#[derive(Clone, Copy)]
pub(super) enum Round {
    /// The model has seen all that the sensor had.
    Taken,
    /// The sensor may have more already.
    More,
    /// The sensor gave nothing, or no model could look.
    Missed,
}

/// The sensor, and what the model has made of it so far. Each kind of sensor has its round in a
/// file of its own.
pub(super) struct Watch<S, W, B> {
    pub station: Station<S, B>,
    wake: W,
    pub presence: Presence,
    pub events: [Events; STAGES],
    /// When the input was taken, and when the last was that `events` has had.
    now: Option<Time>,
    last: Option<Time>,
    /// The model whose answers `presence` and `events` have counted.
    model_id: Option<u32>,
    /// Whether that has a trigger of its own, which then sets the pin.
    has_trigger: bool,
    /// The answers in a row that have shown nothing.
    pub quiet: u32,
    /// Whether the last scan was dropped for a request.
    pub gave_way: bool,
    /// Whether the camera takes the next frame during this one.
    pub ahead: bool,
    /// Whether the work buffer holds the samples that came just before the stream's next.
    pub streaming: bool,
}

impl<S: Sensor, W: OutputPin, B: Observer> Watch<S, W, B> {
    #[inline(always)]
    pub fn new(sensor: S, wake: W, board: B, options: Options, presence: Presence) -> Self {
        Self {
            presence,
            station: Station {
                sensor,
                board,
                options,
                ram: 0,
                report: Report::new(false),
                queue: [const { Queue::new() }; STAGES],
            },
            wake,
            events: [const { Events::blank() }; STAGES],
            now: None,
            last: None,
            model_id: None,
            has_trigger: false,
            quiet: 0,
            gave_way: false,
            ahead: false,
            streaming: false,
        }
    }

    /// Starts again if `model` is another than the last.
    pub fn follow(&mut self, model: Option<&Model<'_>>) -> Result<(), Error> {
        if self.model_id != model.map(Model::id) {
            self.forget();
            self.station.queue.iter_mut().for_each(Queue::clear);
            self.has_trigger = false;
            if let Some((events, model)) = self.events.first_mut().zip(model) {
                match self.station.camera() {
                    Some(_) => events.restart(model)?,
                    None => events.restart_trigger(model)?,
                }
                self.has_trigger = model.has_trigger();
            }
            self.model_id = model.map(Model::id);
        }
        Ok(())
    }

    /// Notes that an input has just been taken.
    pub fn stamp(&mut self) {
        if STAGES != 0 {
            self.now = self.station.board.uptime().map(Time::from);
        }
    }

    /// The milliseconds from the last input to this.
    pub fn elapsed_ms(&self) -> u32 {
        match self.now.zip(self.last) {
            Some((now, last)) => now.since(last),
            None => self.station.options.pause_ms.saturating_add(ROUND_MS),
        }
    }

    /// Has `step` give this input to the last stage, and passes on its events.
    #[inline(always)]
    pub fn pass_on(
        &mut self,
        model: &Model<'_>,
        step: impl FnOnce(&mut Events, u32, &mut dyn FnMut(events::Event)),
    ) {
        let (elapsed_ms, station, now) = (self.elapsed_ms(), &mut self.station, self.now);
        if let Some((events, queue)) = self.events.first_mut().zip(station.queue.first_mut()) {
            step(events, elapsed_ms, &mut |event| {
                queue.push(event, now);
                station.board.happened(event, model);
            });
        }
        self.last = now;
    }

    /// Gives up what a request spoils: a frame that was taken ahead, and if it `uses_work`, the
    /// samples that lie there.
    pub fn interrupt(&mut self, uses_work: bool) {
        self.streaming &= !uses_work;
        if let Some(camera) = self.station.camera() {
            camera.discard();
        }
    }

    /// Prepares for a doze.
    pub fn power_down(&mut self) {
        if let Some(camera) = self.station.camera() {
            // A camera that fails here fails its next capture too, which is reported.
            let _ = camera.power_down();
        }
        self.presence.settle_again();
        (self.quiet, self.streaming) = (0, false);
    }

    /// Counts a classifier's answer, and tells of it.
    pub fn decided(&mut self, model: &Model<'_>, decision: Decision) {
        self.pass_on(model, |events, _, each| events.decided(&decision, each));
        let found = self.wakes(model, &decision);
        self.presence.scanned(found);
        self.tell(Event::Classified(decision), found);
    }

    /// Whether `decision` counts as the object.
    pub fn wakes(&self, model: &Model<'_>, decision: &Decision) -> bool {
        let options = &self.station.options;
        !decision.unsure
            && match options.wake_unless {
                _ if STAGES != 0 && self.has_trigger => model
                    .trigger()
                    .is_ok_and(|it| it.idle != Some(decision.class)),
                Some(idle) => decision.class != idle,
                None => decision.class == options.wake_class,
            }
    }

    /// Starts again with the object absent.
    pub fn forget(&mut self) {
        self.streaming = false;
        match Presence::new(self.station.options.presence) {
            Ok(fresh) => self.presence = fresh,
            Err(_) => broken(),
        }
    }

    /// Sets the pin and tells the observer of an input, in which the object was `found` or not.
    #[inline(never)]
    pub fn tell(&mut self, event: Event<'_>, found: bool) {
        let state = match (self.presence.state(), event) {
            (state, Event::NoModel | Event::Refused(_)) => state,
            (PresenceState::Absent | PresenceState::Present, _) if self.has_trigger => {
                match self.events.first().and_then(|it| it.active().next()) {
                    Some(_) => PresenceState::Present,
                    None => PresenceState::Absent,
                }
            }
            (state, _) => state,
        };
        self.quiet = match found || state == PresenceState::Present {
            true => 0,
            false => self.quiet.saturating_add(1),
        };
        if self.station.camera().is_some() {
            self.station.report.finish(event, state);
        }
        // A pin that fails is set again after the next round.
        let _ = self
            .wake
            .set_state((state == PresenceState::Present).into());
        self.station.board.observe(event, state);
    }
}
