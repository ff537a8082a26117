//! The rounds of the sensors that give rows of numbers: a meter's readings, and a stream's samples.

use super::observer::Observer;
use super::watch::{Round, Watch};
use crate::error::Error;
use crate::run::{classifier::Classifier, lesson::teach};
use crate::sensor::{Sample, Sensor, Source};
use embedded_hal::digital::OutputPin;
use tinyvote_format::{Kind, Model, Reading, proved::Proved};

impl<S: Sensor, W: OutputPin, B: Observer> Watch<S, W, B> {
    /// Reads the meter, and classifies its row.
    #[inline(never)]
    pub fn readings(
        &mut self,
        model: &Model<'_>,
        [work, lesson]: [&mut [u8]; 2],
    ) -> Result<Round, Error> {
        let (Source::Readings(meter), Kind::Table) = (self.station.sensor.source(), model.kind())
        else {
            return Err(Error::WrongModel);
        };
        let classifier = &mut Classifier::new(model, work);
        let classifier = classifier.as_mut().map_err(|error| *error)?;
        let readings = meter.read();
        let named = |name: &str| readings.iter().position(|&(its, _)| its == name);
        // Training may have left columns out. If a name is unknown, only the order is left to go
        // by, and the names that are known must bear it out.
        let by_name = model.columns().all(|column| named(column.name).is_some());
        let (have, need) = (readings.len() as u16, model.column_count() as u16);
        let in_order = |(place, name)| named(name).is_none_or(|found| found == place);
        if !by_name
            && (have != need || !model.columns().map(|it| it.name).enumerate().all(in_order))
        {
            return Err(if have == need {
                Error::WrongModel
            } else {
                Error::Readings { have, need }
            });
        }
        classifier.encode(model.columns().enumerate().map(|(place, column)| {
            let reading = readings.get(named(column.name).unwrap_or(place));
            Reading::Number(reading.map(|&(_, value)| value).proved())
        }))?;
        self.stamp();
        self.decided(model, classifier.decide());
        teach(lesson, classifier)?;
        Ok(Round::Taken)
    }

    /// Gives the model the samples that are waiting, up to its next answer.
    #[inline(never)]
    pub fn samples(
        &mut self,
        model: &Model<'_>,
        [work, lesson]: [&mut [u8]; 2],
    ) -> Result<Round, Error> {
        let (Source::Samples(stream), Kind::Signal { .. }) =
            (self.station.sensor.source(), model.kind())
        else {
            return Err(Error::WrongModel);
        };
        let classifier = &mut match core::mem::replace(&mut self.streaming, true) {
            true => Classifier::resume(model, work),
            false => Classifier::new(model, work),
        };
        let classifier = classifier.as_mut().map_err(|error| *error)?;
        loop {
            match stream.take() {
                Sample::Next(sample) => {
                    if let Some(decision) = classifier.push(sample)? {
                        self.stamp();
                        self.decided(model, decision);
                        teach(lesson, classifier)?;
                        return Ok(Round::More);
                    }
                }
                Sample::Gap => {
                    classifier.restart();
                    return Ok(Round::More);
                }
                Sample::Pending => return Ok(Round::Taken),
            }
        }
    }
}
