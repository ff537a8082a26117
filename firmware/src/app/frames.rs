//! The round of a camera.

use super::observer::{Event, Observer};
use super::options::Options;
use super::station::bytes;
use super::watch::{Occasion, Round, Watch};
use crate::error::Error;
use crate::events::{Plan, presence::PresenceState};
use crate::input::{frame::Frame, trunk::Input};
use crate::run::detector::boxes::Detections;
use crate::run::{classifier::Classifier, detector::any::Detector, lesson::teach, runner};
use crate::sensor::Sensor;
use embedded_hal::digital::OutputPin;
use tinyvote_format::{Decision, Model, Places, limits, proved::Proved};

impl<S: Sensor, W: OutputPin, B: Observer> Watch<S, W, B> {
    /// Takes a frame, if there is a model to look at it or a PC that asks, and scans or classifies it.
    #[inline(never)]
    pub fn frame(
        &mut self,
        model: Option<&Model<'_>>,
        [work, lesson]: [&mut [u8]; 2],
        occasion: Occasion,
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<Round, Error> {
        let colour = occasion == (Occasion::Look { colour: true })
            || model.is_some_and(runner::wants_colour);
        let usable = model.map(|model| self.station.check(model, colour).map(|()| model));
        let mut taken = None;
        if occasion != Occasion::Due || matches!(usable, Some(Ok(_))) {
            let layout = self.station.layout(colour)?;
            let (have, need) = (work.len() as u32, bytes(layout) as u32);
            let parts = work.split_at_mut_checked(bytes(layout));
            let (pixels, scratch) = parts.ok_or(Error::Scratch { have, need })?;
            let camera = self.station.camera().ok_or(Error::WrongModel)?;
            let captured = match colour {
                true => camera.capture_colour(pixels),
                false => camera.capture(pixels),
            };
            self.stamp();
            if let Err(error) = captured {
                self.presence.capture_failed();
                model.inspect(|model| self.skipped(model));
                self.tell(Event::CaptureFailed(error), false);
                return Ok(Round::Missed);
            }
            self.ahead = occasion == Occasion::Due && !colour && self.station.options.pause_ms == 0;
            self.work_ahead();
            self.station.report.captured(layout, pixels);
            taken = Some((Frame::new(pixels, layout)?, scratch));
        }
        let Some((model, (frame, scratch))) = usable.transpose()?.zip(taken) else {
            self.tell(Event::NoModel, false);
            return Ok(Round::Missed);
        };
        let before = self.presence.clone();
        if !self.presence.look(&frame) {
            self.skipped(model);
            self.tell(Event::Skipped, false);
        } else {
            self.gave_way = !match runner::finds_boxes(model) {
                true => self.scan(model, &frame, scratch, asked),
                false if model.regions().next().is_some() => {
                    self.classify_regions(model, &frame, [scratch, lesson], asked)
                }
                false => (self.decide(model, &frame, [scratch, lesson], asked))
                    .map(|decision| decision.map(|it| self.decided(model, it)).is_some()),
            }?;
            if self.gave_way {
                // Or a still scene would count as one that has been scanned.
                self.presence = before;
            }
        }
        Ok(Round::Taken)
    }

    /// Counts a frame that the model did not see. Its tracks wait, unless the camera is at fault.
    #[inline(never)]
    fn skipped(&mut self, model: &Model<'_>) {
        let is_blind = matches!(
            self.presence.state(),
            PresenceState::Covered | PresenceState::Dead
        );
        self.pass_on(model, |events, elapsed_ms, each| {
            if is_blind {
                events.missed(elapsed_ms, each);
            }
        });
    }

    /// As [`scan`](Self::scan), for a model with regions. It wakes if any of them does.
    #[inline(never)]
    fn classify_regions(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        [scratch, lesson]: [&mut [u8]; 2],
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Error> {
        let mut decisions = heapless::Vec::<_, { limits::REGIONS }>::new();
        for region in model.regions() {
            if !decisions.is_empty() && self.must_stop(asked) {
                return Ok(false);
            }
            match self.decide(model, &frame.region(&region)?, [scratch, lesson], asked)? {
                Some(decision) => decisions.push(decision).ok().proved(),
                None => return Ok(false),
            }
        }
        self.station.report.answered(&decisions, scratch)?;
        self.pass_on(model, |events, _, each| {
            (decisions.iter().zip(0..))
                .for_each(|(it, region)| events.decided_in(region, it, each));
        });
        let found = decisions.iter().any(|it| self.wakes(model, it));
        self.presence.scanned(found);
        self.tell(Event::Regions(&decisions), found);
        Ok(true)
    }

    /// The decision on `frame`, unless it gives way as a [`scan`](Self::scan) does.
    #[inline(never)]
    fn decide(
        &mut self,
        model: &Model<'_>,
        frame: &Frame<'_>,
        [scratch, lesson]: [&mut [u8]; 2],
        asked: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Decision>, Error> {
        let start = scratch.as_ptr().addr();
        let classifier = &mut Classifier::new(model, scratch);
        let classifier = classifier.as_mut().map_err(|error| *error)?;
        loop {
            let decision = classifier.advance(Input::Frame(frame), self.station.options.slice)?;
            if decision.is_some() {
                teach(lesson, classifier)?;
                if let Some(map) = classifier.map() {
                    self.station.report.mapped(map, start);
                    self.station.board.mapped(map);
                }
            }
            if decision.is_some() || self.must_stop(asked) {
                return Ok(decision);
            }
        }
    }

    fn work_ahead(&mut self) {
        if self.ahead
            && let Some(camera) = self.station.camera()
        {
            camera.work_ahead();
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
        let (Options { scan, slice, .. }, elapsed_ms) = (self.station.options, self.elapsed_ms());
        let counts = |mut places: Places<'_>| places.skips_still || places.next().is_some();
        let mut plan = match self.events.first_mut() {
            Some(events) if model.places().is_ok_and(counts) => {
                Some(events.plan(model, frame, &scan, elapsed_ms)?)
            }
            _ => None,
        };
        while let Some(part) = plan.as_mut().map_or(Some(scan), Plan::next) {
            let detector = &mut Detector::new(model, frame.size(), &part, scratch);
            let detector = detector.as_mut().map_err(|error| *error)?;
            loop {
                match (detector.advance(frame, slice)?, &mut plan) {
                    (Some(boxes), Some(plan)) => break plan.add(boxes),
                    // A plan would keep no more boxes than there are tracks.
                    (Some(boxes), None) => {
                        self.found(model, boxes, None);
                        return Ok(true);
                    }
                    (None, _) if self.must_stop(asked) => return Ok(false),
                    (None, _) => {}
                }
            }
        }
        if let Some(plan) = &plan {
            self.found(model, plan.boxes(), Some(scratch));
        }
        Ok(true)
    }

    /// Counts a frame's `boxes`, and tells of them. A PC gets the tracks too, in the `spare` scratch.
    #[inline(never)]
    fn found(&mut self, model: &Model<'_>, boxes: Detections<'_>, spare: Option<&mut [u8]>) {
        self.pass_on(model, |events, elapsed_ms, each| {
            events.detected(boxes.iter(), elapsed_ms, each)
        });
        if let Some((events, spare)) = self.events.first().zip(spare) {
            self.station.report.followed(model, events, spare);
        }
        self.presence.scanned(!boxes.is_empty());
        self.tell(Event::Scanned(boxes), !boxes.is_empty());
    }
}
