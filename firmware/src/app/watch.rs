//! What is kept from one round to the next, and how an answer reaches the pin and the board.

use super::observer::{Event, Observer};
use super::options::Options;
use super::sight::Report;
use super::station::Station;
use crate::error::Error;
use crate::events::presence::{Presence, PresenceState};
use crate::sensor::Sensor;
use embedded_hal::digital::OutputPin;
use tinyvote_format::{Decision, Model, proved::broken};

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
    /// The model whose answers `presence` has counted.
    model_id: Option<u32>,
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
    pub fn new(sensor: S, wake: W, board: B, options: Options) -> Result<Self, Error> {
        Ok(Self {
            presence: Presence::new(options.presence)?,
            station: Station {
                sensor,
                board,
                options,
                ram: 0,
                report: Report::new(false),
            },
            wake,
            model_id: None,
            quiet: 0,
            gave_way: false,
            ahead: false,
            streaming: false,
        })
    }

    /// Starts again if `model` is another than the last.
    pub fn follow(&mut self, model: Option<&Model<'_>>) {
        if self.model_id != model.map(Model::id) {
            self.model_id = model.map(Model::id);
            self.forget();
        }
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
    pub fn decided(&mut self, decision: Decision) {
        let found = self.wakes(&decision);
        self.presence.scanned(found);
        self.tell(Event::Classified(decision), found);
    }

    /// Whether `decision` counts as the object.
    pub fn wakes(&self, decision: &Decision) -> bool {
        let options = &self.station.options;
        !decision.unsure
            && match options.wake_unless {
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
        let state = self.presence.state();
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
