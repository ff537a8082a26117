//! The loop that watches the camera.

use super::observer::{Event, Observer};
use super::options::Options;
use super::schedule::Schedule;
use super::station::Station;
use crate::camera::Camera;
use crate::device::{Held, Link, Poll};
use crate::error::Error;
use crate::input::{frame::Frame, trunk::Input};
use crate::run::presence::{Presence, PresenceState};
use crate::run::{classifier::Classifier, detector::scanner::Detector, runner};
use crate::store::{MappedFlash, Store};
use embedded_hal::{delay::DelayNs, digital::OutputPin};
use embedded_io::{Read, ReadReady, Write};
use tinyvote_format::{Model, proved::broken};

/// Watches a camera with the model in a store, and holds a pin high while the object is present.
pub struct App<C, W, D, B> {
    station: Station<C, B>,
    wake: W,
    sleep: D,
    schedule: Schedule,
    presence: Presence,
    /// The model whose frames `presence` has counted.
    model_id: Option<u32>,
    /// Whether the last scan was dropped for a request.
    gave_way: bool,
}

impl<C: Camera, W: OutputPin, D: DelayNs, B: Observer> App<C, W, D, B> {
    /// Puts the parts together. `sleep` is where the time between frames is spent, so it should
    /// stop the core. Fails if the presence options are out of range.
    pub fn new(camera: C, wake: W, sleep: D, board: B, options: Options) -> Result<Self, Error> {
        Ok(Self {
            presence: Presence::new(options.presence)?,
            station: Station {
                camera,
                board,
                options,
                ram: 0,
            },
            wake,
            sleep,
            schedule: Schedule::default(),
            model_id: None,
            gave_way: false,
        })
    }

    /// Runs until [`Observer::keep_running`] says no, which by default is for ever. Another call
    /// goes on from there.
    ///
    /// `work` holds a frame and the model's scratch. The port must keep what arrives during a
    /// capture or a sleep: 256 bytes of buffer are enough. Its errors are ignored, since a PC
    /// repeats a request that gets no answer.
    pub fn run(
        &mut self,
        link: &mut Link<impl Read + ReadReady + Write>,
        store: &mut Store<impl MappedFlash>,
        work: &mut [u8],
    ) {
        self.station.ram = work.len();
        loop {
            let held = Held::new(store);
            loop {
                if !self.station.board.keep_running() {
                    return;
                }
                if let Ok(Some(request)) = link.peek() {
                    self.schedule.heard(&request);
                    if let Ok(Poll::Update) = link.poll(&held, work, &mut self.station) {
                        break;
                    }
                } else if let Some(nap) = self.schedule.nap() {
                    self.sleep.delay_ms(nap);
                }
                if self.schedule.is_due() {
                    let mut asked = || matches!(link.peek(), Ok(Some(_)));
                    if let Err(error) = self.watch(held.model(), work, &mut asked) {
                        self.forget();
                        self.tell(Event::Refused(error));
                    }
                    self.schedule = Schedule::pause(self.station.options.pause_ms);
                }
            }
            let _ = link.update(store, work, &mut self.station);
        }
    }

    /// Takes one frame. `asked` says whether a request is waiting.
    #[inline(never)]
    fn watch(
        &mut self,
        model: Option<&Model<'_>>,
        work: &mut [u8],
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<(), Error> {
        if self.model_id != model.map(Model::id) {
            self.model_id = model.map(Model::id);
            self.forget();
        }
        let Some(model) = model else {
            self.tell(Event::NoModel);
            return Ok(());
        };
        let (pixels, scratch) = self.station.divide(model, work)?;
        let captured = match runner::wants_colour(model) {
            true => self.station.camera.capture_colour(pixels),
            false => self.station.camera.capture(pixels),
        };
        if let Err(error) = captured {
            self.presence.capture_failed();
            self.tell(Event::CaptureFailed(error));
            return Ok(());
        }
        let frame = Frame::new(pixels, self.station.layout(model)?)?;
        let before = self.presence.clone();
        if !self.presence.look(&frame) {
            self.tell(Event::Skipped);
        } else {
            self.gave_way = !match runner::finds_boxes(model) {
                true => self.scan(model, &frame, scratch, asked),
                false => self.classify(model, &frame, scratch, asked),
            }?;
            if self.gave_way {
                // Or a still scene would count as one that has been scanned.
                self.presence = before;
            }
        }
        Ok(())
    }

    /// As [`scan`](Self::scan), for a model of whole frames.
    #[inline(never)]
    fn classify(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        scratch: &mut [u8],
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Error> {
        let classifier = &mut Classifier::new(model, scratch);
        let classifier = classifier.as_mut().map_err(|error| *error)?;
        loop {
            if let Some(decision) =
                classifier.advance(Input::Frame(frame), self.station.options.slice)?
            {
                let found = decision.class == self.station.options.wake_class && !decision.unsure;
                self.presence.scanned(found);
                self.tell(Event::Classified(decision));
                return Ok(true);
            }
            if self.must_stop(asked) {
                return Ok(false);
            }
        }
    }

    fn must_stop(&mut self, asked: &mut dyn FnMut() -> bool) -> bool {
        !self.station.board.keep_running() || asked() && !self.gave_way
    }

    /// Returns whether the scan ran to its end. It gives way to a request, but never twice running,
    /// so that a PC that keeps asking cannot blind the camera.
    #[inline(never)]
    fn scan(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        scratch: &mut [u8],
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Error> {
        let Options { scan, slice, .. } = self.station.options;
        let mut detector = Detector::new(model, frame.size(), &scan, scratch)?;
        loop {
            if let Some(detections) = detector.advance(frame, slice)? {
                self.presence.scanned(!detections.is_empty());
                self.tell(Event::Scanned(detections));
                return Ok(true);
            }
            if self.must_stop(asked) {
                return Ok(false);
            }
        }
    }

    /// Starts again with the object absent.
    fn forget(&mut self) {
        match Presence::new(self.station.options.presence) {
            Ok(fresh) => self.presence = fresh,
            Err(_) => broken(),
        }
    }

    /// Sets the pin and tells the observer.
    fn tell(&mut self, event: Event<'_>) {
        let state = self.presence.state();
        // A pin that fails is set again after the next frame.
        let _ = self
            .wake
            .set_state((state == PresenceState::Present).into());
        self.station.board.observe(event, state);
    }
}
