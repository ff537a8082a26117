//! Frames, the detector, presence, events, the store, the link, the camera and the application, on inputs
//! that the compiler knows nothing of. It links only if none of that code can panic.
#![no_std]
#![no_main]

#[path = "../no_panic.rs"]
mod no_panic;

use core::hint::black_box;
use embedded_hal::{delay::DelayNs, digital, spi};
use embedded_io::{ErrorKind, Read, ReadReady, Write};
use tinyvote_firmware::app::{self, App, Observer};
use tinyvote_firmware::camera::{Ahead, Dma, Mega, MegaOptions};
use tinyvote_firmware::device::{self, Board, Link};
use tinyvote_firmware::events::Events;
use tinyvote_firmware::scan::{
    Detector, Frame, Layout, Options, PixelFormat, Presence, PresenceOptions,
};
use tinyvote_firmware::sensor::{Meter, Sample, Sensor, Source, Stream};
use tinyvote_firmware::store::{Keyed, RamFlash, Store};
use tinyvote_firmware::{Classifier, Error, Input, Model, self_test};

fn bytes() -> &'static mut [u8] {
    black_box(&mut [])
}

fn look(model: &Model<'static>) -> Result<(), Error> {
    self_test(model, bytes())?;
    let frame = Frame::new(bytes(), black_box(Layout::new(1, 1, PixelFormat::Grey)))?;
    frame.read_row(black_box(0), black_box(0), bytes());

    let mut presence = Presence::new(black_box(PresenceOptions::default()))?;
    let presence = black_box(&mut presence);
    black_box(presence.look(&frame));
    presence.scanned(black_box(true));
    presence.capture_failed();
    black_box(presence.state());

    let mut classifier = Classifier::new(model, bytes())?;
    black_box(classifier.classify_frame(&frame)?);
    for region in model.regions() {
        black_box((region.name(), classifier.classify_region(&frame, &region)?));
    }
    black_box(classifier.classify_floats(black_box(&[]))?);
    black_box(classifier.classify_integers::<i16>(black_box(&[]))?);
    black_box(classifier.classify_bytes(bytes())?);
    black_box(classifier.classify_tensor(black_box(&[]))?);
    black_box(classifier.advance(Input::Frame(&frame), black_box(1))?);
    black_box(classifier.classify_traced(Input::Frame(&frame), |step| _ = black_box(step))?);
    black_box(classifier.outputs());
    black_box(classifier.push::<i16>(black_box(&[]))?);
    classifier.restart();
    black_box(model.value(&classifier.decide()));
    let map = classifier.map();
    black_box(map.map(|it| {
        (
            it.worst(black_box((1, 1))),
            it.patches(black_box((1, 1))).last(),
        )
    }));
    classifier.outside().for_each(|far| _ = black_box(far));
    black_box(classifier.decide_traced(|step| _ = black_box(step)));

    let (size, options) = black_box(((1, 1), Options::default()));
    black_box(Detector::scratch_size(model, size, &options)?);
    let mut detector = Detector::new(model, size, &options, bytes())?;
    black_box(detector.advance(&frame, black_box(1))?);
    detector
        .detect(&frame)?
        .iter()
        .for_each(|found| _ = black_box(found));

    let mut events = Events::new(model)?;
    let events = black_box(&mut events);
    black_box(Events::scratch_size(model, size, &options)?);
    events.watch(
        model,
        &frame,
        &options,
        bytes(),
        black_box(0),
        &mut |event| {
            let record = event.record(model, black_box(None));
            record.write_line(&mut |piece| _ = black_box(piece));
        },
    )?;
    black_box((events.tracks().last(), events.counts().last()));
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        if let Ok(model) = Model::load(bytes()) {
            black_box((
                model.kind(),
                model.label(),
                model.provenance(),
                model.columns().last(),
            ));
            black_box(look(&model).ok());
        }
        // With any key, though not the curve's own code.
        let flash = Keyed(RamFlash(bytes()), black_box(None));
        let Ok(mut store) = Store::open(flash, black_box(None), bytes()) else {
            continue;
        };
        let mut link = Link::new(Unknown);
        black_box(link.serve(&mut store, bytes(), &mut Unknown).ok());
        let camera = Mega::new(Unknown, Unknown, black_box(MegaOptions::default()));
        let camera = Ahead::new(camera, bytes());
        let options = black_box(app::Options::default());
        if let Ok(mut app) = App::new(camera, Unknown, Unknown, Unknown, options) {
            app.run(&mut link, &mut store, bytes());
        }
        if let Ok(mut app) = App::new(Unknown, Unknown, Unknown, Unknown, options) {
            app.run(&mut link, &mut store, bytes());
        }
    }
}

/// A board and all its peripherals, which may answer anything.
struct Unknown;

impl Board for Unknown {
    fn name(&self) -> &str {
        black_box("")
    }

    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), device::Error> {
        black_box((work, Ok((0, 0)))).1
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), device::Error> {
        put(black_box(""), black_box(0.0));
        black_box(Ok(()))
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        black_box((bytes, true)).1
    }

    fn count_instructions(&mut self, task: &mut dyn FnMut()) -> Option<u32> {
        black_box(task)();
        black_box(None)
    }
}

impl Sensor for Unknown {
    fn source(&mut self) -> Source<'_> {
        match black_box(true) {
            true => Source::Readings(self),
            false => Source::Samples(self),
        }
    }
}

impl Meter for Unknown {
    fn read(&mut self) -> &[(&str, f32)] {
        black_box(&[])
    }
}

impl Stream for Unknown {
    fn take(&mut self) -> Sample<'_> {
        black_box(Sample::Pending)
    }
}

impl Observer for Unknown {
    fn uptime(&mut self) -> Option<core::time::Duration> {
        black_box(None)
    }

    fn wants_lesson(&mut self) -> Option<tinyvote_firmware::Learning> {
        black_box(None)
    }

    fn keep_running(&mut self) -> bool {
        black_box(true)
    }
}

impl embedded_io::ErrorType for Unknown {
    type Error = ErrorKind;
}

impl ReadReady for Unknown {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        black_box(Ok(true))
    }
}

impl Read for Unknown {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        black_box((buffer, Ok(0))).1
    }
}

impl Write for Unknown {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        black_box((bytes, Ok(0))).1
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        black_box(Ok(()))
    }
}

impl spi::ErrorType for Unknown {
    type Error = spi::ErrorKind;
}

impl spi::SpiDevice for Unknown {
    fn transaction(&mut self, steps: &mut [spi::Operation<'_, u8>]) -> Result<(), Self::Error> {
        black_box((steps, Ok(()))).1
    }
}

impl Dma for Unknown {
    const SIZE: usize = 3840;

    fn start(&mut self, command: &[u8], length: usize) {
        black_box((command, length));
    }

    fn finish(&mut self) -> bool {
        black_box(true)
    }

    fn finished(&mut self) -> &mut [u8] {
        bytes()
    }
}

impl digital::ErrorType for Unknown {
    type Error = digital::ErrorKind;
}

impl digital::OutputPin for Unknown {
    fn set_low(&mut self) -> Result<(), Self::Error> {
        black_box(Ok(()))
    }

    fn set_high(&mut self) -> Result<(), Self::Error> {
        self.set_low()
    }
}

impl DelayNs for Unknown {
    fn delay_ns(&mut self, ns: u32) {
        black_box(ns);
    }
}
