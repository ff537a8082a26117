//! The link: a device answers each sound packet once, whatever it holds and whatever came before.

use crate::store::{Flash, blank, boot, image_of, keeps_its_word, takes_an_update};
use crate::{
    script,
    seeds::{MODELS, UPLOADS},
    steps,
};
use embedded_io::{ErrorType, Read, ReadReady, Write};
use serde::{Deserialize, Serialize, ser::SerializeTuple};
use std::{collections::VecDeque, convert::Infallible};
use tinyvote_firmware::device::{Board, Error, Link, frames::Header};
use tinyvote_firmware::scan::{Layout, Options, PixelFormat};
use tinyvote_firmware::store::Store;
use tinyvote_format::link::{self, Job, MAX_DATA, MAX_PACKET, Receiver, Reply, Request, Span};
use tinyvote_format::{Model, Reading, write};

#[derive(Serialize, Deserialize)]
enum Step<'a> {
    /// Bytes on the wire, as they are.
    Noise(&'a [u8]),
    /// The body of a packet, which is given its checksum.
    Body(&'a [u8]),
    /// Uploads one of the seed models, and puts it on trial.
    Upload(u8),
    /// Loads an input, and runs a job with its checksum and the right model ID.
    Run(Job, &'a [u8]),
    /// Sets the size of the work buffer.
    Work(u16),
    /// Reboots with a key.
    Key,
}

/// Bytes that postcard writes as they are.
struct Raw<'a>(&'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|b| tuple.serialize_element(b))?;
        tuple.end()
    }
}

#[derive(Default)]
struct Port {
    incoming: VecDeque<u8>,
    outgoing: Vec<u8>,
}

impl ErrorType for Port {
    type Error = Infallible;
}

impl Read for Port {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        Ok(std::io::Read::read(&mut self.incoming, bytes).unwrap())
    }
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.incoming.is_empty())
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.outgoing.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

struct Counting;

impl Board for Counting {
    fn name(&self) -> &str {
        "fuzz"
    }

    fn snapshot(&mut self, _: &mut [u8]) -> Result<(u16, u16), Error> {
        Ok((16, 12))
    }

    fn sample(&mut self, put: &mut dyn FnMut(&str, f32)) -> Result<(), Error> {
        put("volts", 1.0);
        Ok(())
    }

    fn count_instructions(&mut self, task: &mut dyn FnMut()) -> Option<u32> {
        task();
        Some(u32::MAX)
    }
}

struct Device {
    link: Link<Port>,
    store: Store<Flash>,
    work: Vec<u8>,
    sequence: u32,
}

impl Device {
    /// Returns the sequence numbers of the replies, each of which must parse.
    fn feed(&mut self, bytes: &[u8]) -> Vec<u32> {
        self.link.port_mut().incoming.extend(bytes);
        while !self.link.port_mut().incoming.is_empty() {
            let (store, work) = (&mut self.store, &mut self.work);
            let Ok(_) = self.link.serve(store, work, &mut Counting);
        }
        let mut receiver = Receiver::default();
        let replies = self.link.port_mut().outgoing.drain(..).filter_map(|byte| {
            receiver.push(byte);
            let packet = receiver.packet()?;
            assert!(packet.message::<Result<Reply, Error>>().is_some());
            Some(packet.sequence)
        });
        replies.collect()
    }

    fn ask(&mut self, body: &impl Serialize) {
        self.sequence += 1;
        let mut packet = [0; MAX_PACKET];
        if let Some(length) = link::encode(self.sequence, body, &mut packet) {
            // The opening zero may complete a packet that noise began.
            self.feed(&packet[..1]);
            assert_eq!(self.feed(&packet[1..length]), [self.sequence]);
        }
    }
}

fn pieces(bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    (0..).step_by(MAX_DATA).zip(bytes.chunks(MAX_DATA))
}

/// Runs the steps in `input`.
pub fn run(input: &[u8]) {
    let mut device = Device {
        link: Link::new(Port::default()),
        store: boot(blank(), false),
        work: vec![0; 4096],
        sequence: 0,
    };
    let mut floor = None;
    for step in steps(input) {
        match step {
            Step::Noise(bytes) => drop(device.feed(bytes)),
            Step::Body(bytes) => device.ask(&Raw(bytes)),
            Step::Upload(model) => {
                let file = &UPLOADS[usize::from(model) % UPLOADS.len()];
                let length = file.len() as u32;
                device.ask(&Request::Begin { length });
                for (offset, bytes) in pieces(file) {
                    device.ask(&Request::Write { offset, bytes });
                }
                device.ask(&Request::Finish { signature: &[] });
            }
            Step::Run(job, input) => {
                for (offset, bytes) in pieces(input) {
                    device.ask(&Request::Load { offset, bytes });
                }
                device.ask(&Request::Run {
                    model_id: device.store.active().map_or(0, |active| active.id),
                    input: Span::of(input),
                    job,
                });
            }
            Step::Work(size) => device.work.resize(size.into(), 0),
            Step::Key => device.store = boot(image_of(&device.store), true),
        }
        keeps_its_word(&device.store, &mut floor);
    }
    takes_an_update(device.store);
}

/// A conversation for each seed model and job.
pub fn seeds() -> Vec<Vec<u8>> {
    let layout = Layout::new(14, 12, PixelFormat::Grey);
    let mut frame = write::record(&Header::new(&layout, &Options::default()));
    frame.extend((0..14 * 12_u8).map(|at| at.wrapping_mul(at)));
    let mut seeds = Vec::new();
    for (index, file) in (0..).zip(MODELS.iter()) {
        let columns = Model::load(file).unwrap().column_count();
        let row = link::pack(Reading::Missing).repeat(columns);
        for (job, input, request) in [
            (Job::ClassifyRows, &row, Request::Confirm),
            (Job::BenchRows, &row, Request::Info),
            (Job::ClassifyFrame, &frame, Request::Snapshot),
            (Job::Detect, &frame, Request::ReadWork { offset: 0 }),
            (
                Job::DetectTilted,
                &[&[10], &frame[..]].concat(),
                Request::Info,
            ),
            (Job::BenchStill, &frame, Request::Rollback),
        ] {
            seeds.push(script(&[
                Step::Upload(index),
                Step::Run(job, input),
                Step::Noise(&[3, 1, 0, 2]),
                Step::Body(&write::record(&request)),
                Step::Work(64),
            ]));
        }
        let [confirm, rollback, key] =
            [Request::Confirm, Request::Rollback, Request::Key].map(|it| write::record(&it));
        seeds.push(script(&[
            Step::Key,
            Step::Upload(MODELS.len() as u8),
            Step::Body(&confirm),
            Step::Upload(MODELS.len() as u8 + index),
            Step::Body(&confirm),
            Step::Upload(index),
            Step::Body(&rollback),
            Step::Body(&key),
        ]));
    }
    seeds
}
