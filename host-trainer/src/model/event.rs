//! Events with their names, and those that a classifier's answers give.

use super::trained::Trained;
use crate::base::error::{OptionFault, Result};
use crate::data::{Examples, Raw, pictures::FrameClock};
use std::{fmt, time::Duration};
use tinyvote_firmware::Decision;
use tinyvote_firmware::events::{EventKind, Events, Record, Time};

/// Something that happened. It displays as a line of JSON, without the line's end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// When, since the input or the device started, if that is known.
    pub time: Option<Time>,
    /// The name of the class, or nothing.
    pub class: String,
    /// The name of the line, zone or region, or nothing.
    pub place: String,
    /// The object's number, at a line or a zone.
    pub track: u32,
    /// The line's crossings this way so far, the objects now in the zone, or the events that were lost.
    pub count: u32,
}

impl From<Record<'_>> for Event {
    fn from(record: Record<'_>) -> Self {
        Self {
            kind: record.kind,
            time: record.time,
            class: record.class.into(),
            place: record.place.into(),
            track: record.track,
            count: record.count,
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let record = Record {
            kind: self.kind,
            time: self.time,
            class: &self.class,
            place: &self.place,
            track: self.track,
            count: self.count,
        };
        let mut line = Vec::new();
        record.write_line(&mut |piece| line.extend(piece));
        f.write_str(String::from_utf8_lossy(&line).trim_end())
    }
}

impl Trained {
    /// Fails unless its answers can start an event.
    pub(crate) fn check_events(&self) -> Result<()> {
        use tinyvote_firmware::Task::{Classes, Novelty};
        Ok(OptionFault::check(
            matches!(self.model().task(), Classes | Novelty),
            "model",
            "one that gives classes, novelty or boxes, since a number or bare outputs start no event",
        )?)
    }

    /// The events of its `decisions` on `examples`: the windows of one recording, or the rows of a
    /// table. A window has the time of its end. Rows have times if their `rate` a second is given.
    pub fn events(
        &self,
        examples: &Examples,
        decisions: &[Decision],
        rate: Option<f64>,
    ) -> Result<Vec<Event>> {
        self.check_events()?;
        rate.map(|_| FrameClock::new(rate, "")).transpose()?;
        let seconds: Vec<Option<f64>> = match examples.raw() {
            Raw::Samples(windows, signal) => {
                let is_one = windows.windows(2).all(|it| it[0].is_beside(&it[1]));
                OptionFault::check(is_one, "inputs", "one recording, not a folder of them")?;
                let rate = signal.rate().map(f64::from).or(rate);
                let ends = windows.iter().map(|it| it.samples(signal.window).end);
                ends.map(|end| Some(end as f64 / rate?)).collect()
            }
            _ => Vec::from_iter((0..decisions.len()).map(|row| Some(row as f64 / rate?))),
        };
        let (model, mut all) = (self.model(), Vec::new());
        let mut events = Events::new(&model)?;
        for (decision, seconds) in decisions.iter().zip(seconds) {
            let time = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
            events.decided(decision, &mut |event| {
                all.push(event.record(&model, time.map(Time::from)).into());
            });
        }
        Ok(all)
    }
}
