//! The loop that watches the camera.

use super::observer::{Event, Observer};
use super::options::Options;
use super::schedule::{NAP_MS, Schedule};
use super::sight::Report;
use super::station::{Station, bytes};
use crate::camera::Camera;
use crate::device::{Held, Link, Poll, Secret};
use crate::error::Error;
use crate::input::{frame::Frame, trunk::Input};
use crate::run::presence::{Presence, PresenceState};
use crate::run::{classifier::Classifier, detector::scanner::Detector, runner};
use crate::store::{MappedFlash, Store};
use embedded_hal::{delay::DelayNs, digital::OutputPin};
use embedded_io::{Read, ReadReady, Write};
use tinyvote_format::{Model, link::Request, proved::broken};

/// The least pause after a round without a frame.
const RETRY_MS: u32 = 100;

/// Why a frame is taken.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Due,
    /// A PC wants to see it, even if no model does.
    Look {
        colour: bool,
    },
}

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
    /// Whether the camera takes the next frame during this one.
    ahead: bool,
    /// The frames in a row that have shown nothing.
    quiet: u32,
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
                report: Report::new(false),
            },
            wake,
            sleep,
            schedule: Schedule::default(),
            model_id: None,
            gave_way: false,
            ahead: false,
            quiet: 0,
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
                    self.station.camera.discard();
                    if let Request::Look { colour } = request
                        && !self.station.board.withholds(Secret::Snapshots)
                    {
                        self.station.report = Report::new(true);
                        self.round(held.model(), work, Occasion::Look { colour }, &mut || false);
                    }
                    if let Ok(Poll::Update) = link.poll(&held, work, &mut self.station) {
                        break;
                    }
                } else if let Some(ms) = self.schedule.next_doze() {
                    self.doze(ms);
                } else if let Some(nap) = self.schedule.nap() {
                    self.sleep.delay_ms(nap);
                }
                if self.schedule.is_due() {
                    let mut asked = || matches!(link.peek(), Ok(Some(_)));
                    let taken = self.round(held.model(), work, Occasion::Due, &mut asked);
                    self.schedule = self.rest(taken);
                }
            }
            let _ = link.update(store, work, &mut self.station);
        }
    }

    /// What follows a round, in which a frame was `taken` or not.
    fn rest(&mut self, taken: bool) -> Schedule {
        let Options {
            presence,
            pause_ms,
            doze_ms,
            ..
        } = self.station.options;
        if doze_ms == 0 || self.station.board.is_stirred() {
            self.quiet = 0;
        }
        if self.quiet < u32::from(presence.settle) + u32::from(presence.window) {
            return Schedule::pause(if taken {
                pause_ms
            } else {
                pause_ms.max(RETRY_MS)
            });
        }
        // A camera that fails here fails its next capture too, which is reported.
        let _ = self.station.camera.power_down();
        self.presence.settle_again();
        self.quiet = 0;
        Schedule::doze(doze_ms)
    }

    fn doze(&mut self, ms: u32) {
        let slept = self.station.board.doze(ms).unwrap_or_else(|| {
            self.sleep.delay_ms(ms.min(NAP_MS));
            NAP_MS
        });
        let stirred = self.station.board.is_stirred();
        self.schedule.dozed(if stirred { u32::MAX } else { slept });
    }

    /// Returns whether a frame was looked at. `asked` says whether a request is waiting.
    fn round(
        &mut self,
        model: Option<&Model<'_>>,
        work: &mut [u8],
        occasion: Occasion,
        asked: &mut dyn FnMut() -> bool,
    ) -> bool {
        if self.model_id != model.map(Model::id) {
            self.model_id = model.map(Model::id);
            self.forget();
        }
        self.watch(model, work, occasion, asked)
            .unwrap_or_else(|error| {
                self.forget();
                self.tell(Event::Refused(error), false);
                false
            })
    }

    #[inline(never)]
    fn watch(
        &mut self,
        model: Option<&Model<'_>>,
        work: &mut [u8],
        occasion: Occasion,
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Error> {
        let colour = occasion == (Occasion::Look { colour: true })
            || model.is_some_and(runner::wants_colour);
        let usable = model.map(|model| self.station.check(model, colour).map(|()| model));
        let mut taken = None;
        if occasion != Occasion::Due || matches!(usable, Some(Ok(_))) {
            let layout = self.station.layout(colour)?;
            let (have, need) = (work.len() as u32, bytes(layout) as u32);
            let parts = work.split_at_mut_checked(bytes(layout));
            let (pixels, scratch) = parts.ok_or(Error::Scratch { have, need })?;
            let captured = match colour {
                true => self.station.camera.capture_colour(pixels),
                false => self.station.camera.capture(pixels),
            };
            if let Err(error) = captured {
                self.presence.capture_failed();
                self.tell(Event::CaptureFailed(error), false);
                return Ok(false);
            }
            self.ahead = occasion == Occasion::Due && !colour && self.station.options.pause_ms == 0;
            self.work_ahead();
            self.station.report.captured(layout, pixels);
            taken = Some((Frame::new(pixels, layout)?, scratch));
        }
        let Some((model, (frame, scratch))) = usable.transpose()?.zip(taken) else {
            self.tell(Event::NoModel, false);
            return Ok(false);
        };
        let before = self.presence.clone();
        if !self.presence.look(&frame) {
            self.tell(Event::Skipped, false);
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
        Ok(true)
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
                self.tell(Event::Classified(decision), found);
                return Ok(true);
            }
            if self.must_stop(asked) {
                return Ok(false);
            }
        }
    }

    fn work_ahead(&mut self) {
        if self.ahead {
            self.station.camera.work_ahead();
        }
    }

    /// What is done between slices.
    fn must_stop(&mut self, asked: &mut dyn FnMut() -> bool) -> bool {
        self.work_ahead();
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
                self.tell(Event::Scanned(detections), !detections.is_empty());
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

    /// Sets the pin and tells the observer of a frame, in which the object was `found` or not.
    #[inline(never)]
    fn tell(&mut self, event: Event<'_>, found: bool) {
        let state = self.presence.state();
        self.quiet = match found || state == PresenceState::Present {
            true => 0,
            false => self.quiet.saturating_add(1),
        };
        self.station.report.finish(event, state);
        // A pin that fails is set again after the next frame.
        let _ = self
            .wake
            .set_state((state == PresenceState::Present).into());
        self.station.board.observe(event, state);
    }
}
