//! The link, over lines that misbehave.

use super::models::{self, Random, random, small};
use super::{store::boot, strict_flash::StrictFlash};
use rand::RngExt;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::time::Duration;
use tinyvote::deliver::{Connection, FlashOptions, Flashed, Patience, Port, Simulator};
use tinyvote_firmware::device::{Board, Error};
use tinyvote_firmware::store::{RamFlash, Store};
use tinyvote_format::link::{self, Job, MAX_DATA, MAX_PACKET, Receiver, Reply, Request, Span};

/// A simulator answers at once or never, so there is no point in waiting before a resend.
const PATIENCE: Patience = Patience {
    resend: Duration::ZERO,
    give_up: Duration::from_secs(60),
};

/// A board with a test-card camera. If it is `signed`, it wants a file's CRC as its signature.
#[derive(Default)]
pub struct TestBoard {
    pub signed: bool,
}

impl TestBoard {
    pub fn picture() -> Vec<u8> {
        (0..40 * 30).map(|at| (at * 7) as u8).collect()
    }
}

impl Board for TestBoard {
    fn name(&self) -> &str {
        "test \x1b[2J board with a name that goes on for longer than an answer has room for"
    }

    fn approve(&mut self, staged: &[u8], signature: &[u8]) -> Result<(), Error> {
        let valid = !self.signed || signature == Span::of(staged).crc.to_le_bytes();
        valid.then_some(()).ok_or(Error::Vetoed)
    }

    fn snapshot(&mut self, work: &mut [u8]) -> Result<(u16, u16), Error> {
        work[..1200].copy_from_slice(&Self::picture());
        Ok((40, 30))
    }
}

pub fn simulator(board: TestBoard) -> impl Port {
    Simulator::new(boot(StrictFlash::<4, 8192>::new()), 2048, board)
}

fn connect(port: impl Port + 'static) -> Connection {
    Connection::connect("test", Box::new(port), PATIENCE).unwrap()
}

/// Loses, repeats, corrupts and adds bytes, and repeats or holds back whole packets, both ways.
struct Lossy<P> {
    device: P,
    random: Random,
    replies: VecDeque<u8>,
}

impl<P> Lossy<P> {
    fn mangle(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut mangled = Vec::new();
        for &byte in bytes {
            match self.random.random_range(0..600) {
                0 => {}
                1 => mangled.extend([byte, byte]),
                2 => mangled.push(byte ^ 1 << self.random.random_range(0..8)),
                3 => mangled.extend([byte, self.random.random()]),
                _ => mangled.push(byte),
            }
        }
        mangled.repeat([0, 1, 1, 1, 2][self.random.random_range(0..5)])
    }
}

impl<P: Port> Write for Lossy<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let request = self.mangle(bytes);
        self.device.write_all(&request)?;
        let reply = drain(&mut self.device);
        let reply = self.mangle(&reply);
        self.replies.extend(reply);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<P> Read for Lossy<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.replies.is_empty() || self.random.random_ratio(1, 5) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.replies.read(buffer)
    }
}

/// All that a simulator has said.
pub fn drain(device: &mut impl Port) -> Vec<u8> {
    let mut bytes = Vec::new();
    let end = device.read_to_end(&mut bytes).unwrap_err();
    assert_eq!(end.kind(), io::ErrorKind::TimedOut);
    bytes
}

pub fn packet(sequence: u32, body: &impl serde::Serialize) -> Vec<u8> {
    let mut buffer = [0; MAX_PACKET];
    let length = link::encode(sequence, body, &mut buffer).unwrap();
    buffer[..length].to_vec()
}

/// Sends one packet, and gives the refusal if there is one.
fn refusal(device: &mut impl Port, packet: &[u8]) -> Option<Error> {
    device.write_all(packet).unwrap();
    let mut receiver = Receiver::default();
    assert!(drain(device).into_iter().any(|byte| receiver.push(byte)));
    let reply: Result<Reply, Error> = receiver.packet().unwrap().message().unwrap();
    reply.err()
}

#[test]
fn a_lossy_line_changes_no_result() {
    let (old, new) = (models::network(0, 40, 20), models::network(1, 40, 20));
    let rows = models::rows(&new, 50);
    for seed in 0..20 {
        let mut device = connect(Lossy {
            device: simulator(TestBoard::default()),
            random: random(seed),
            replies: b"boot ROM v1.2\r\n\0\xff\xfe".repeat(40).into(),
        });
        device.flash(&old, &Default::default(), &()).unwrap();
        device.flash(&new, &Default::default(), &()).unwrap();
        let decisions = device.classify_rows(&new.model(), &rows).unwrap();
        assert_eq!(decisions, models::decisions(&new, &rows));
        assert_eq!(device.snapshot().unwrap().pixels, TestBoard::picture());
        device.rollback().unwrap();
        assert_eq!(device.held().unwrap().bytes(), old.bytes());
        let status = device.info().unwrap().status;
        assert!(device.resent() > 20 && status.damaged_frames > 5);
        assert_eq!(status.refused_requests, 0, "no repeat was carried out");
    }
}

#[test]
fn packets_are_the_documented_bytes() {
    let hello = [0, 2, 1, 6, 1, 0xB3, 0x83, 0x84, 0x89, 0];
    assert_eq!(packet(1, &Request::Hello { link_version: 1 }), hello);
    let mut device = simulator(TestBoard::default());
    device.write_all(&hello).unwrap();
    let reply = [0, 2, 1, 1, 7, 1, 1, 0x7A, 0xDF, 0x5E, 0x95, 0];
    assert_eq!(drain(&mut device), reply);
}

#[test]
fn the_longest_messages_fit_a_packet() {
    let (offset, bytes) = (u32::MAX, &[0xFF; MAX_DATA][..]);
    let mut receiver = Receiver::default();
    let request = Request::Write { offset, bytes };
    let sent = packet(u32::MAX, &request);
    assert!(sent.into_iter().any(|byte| receiver.push(byte)));
    assert_eq!(receiver.packet().unwrap().message(), Some(request));
    let board = connect(simulator(TestBoard::default()))
        .info()
        .unwrap()
        .board;
    assert_eq!(board, TestBoard::default().name()[..64]);
}

#[test]
fn a_request_from_a_later_version_is_refused_and_not_ignored() {
    let mut device = simulator(TestBoard::default());
    let refused = refusal(&mut device, &packet(1, &(200_u32, "something new")));
    assert_eq!(refused, Some(Error::UnknownRequest));
}

/// Answers every request with the same reply.
struct Canned(Result<Reply<'static>, Error>, VecDeque<u8>);

impl Write for Canned {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut receiver = Receiver::default();
        assert!(bytes.iter().any(|&byte| receiver.push(byte)));
        self.1
            .extend(packet(receiver.packet().unwrap().sequence, &self.0));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Canned {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer)
    }
}

#[test]
fn another_link_version_is_named() {
    let hello = Reply::Hello {
        link_version: 7,
        format_version: 1,
    };
    let port = Box::new(Canned(Ok(hello), VecDeque::new()));
    let error = Connection::connect("test", port, PATIENCE).err().unwrap();
    assert!(error.to_string().contains("speaks version 7"), "{error}");
}

#[test]
fn a_job_is_refused_if_its_input_or_its_model_has_changed() {
    let trained = small(0);
    let mut store = boot(RamFlash(vec![0xFF; 4096]));
    super::store::update(&mut store, trained.bytes()).unwrap();
    let mut device = Simulator::new(store, 1024, TestBoard::default());
    let (held, job) = (trained.model().id(), Job::ClassifyRows);
    let mut run = |model_id, bytes: &[u8]| {
        let input = Span::of(bytes);
        refusal(
            &mut device,
            &packet(
                1,
                &Request::Run {
                    model_id,
                    input,
                    job,
                },
            ),
        )
    };
    assert_eq!(run(held, &[1; 20]), Some(Error::InputChanged));
    assert_eq!(run(held, &[0; 19]), Some(Error::InputShape));
    assert_eq!(run(!held, &[0; 20]), Some(Error::OtherModel { held }));
}

#[test]
fn the_application_can_veto_an_upload_by_its_signature() {
    let mut device = connect(simulator(TestBoard { signed: true }));
    let (old, new) = (small(0), small(1));
    let mut options = FlashOptions::default();
    options.signature = Span::of(old.bytes()).crc.to_le_bytes().into();
    device.flash(&old, &options, &()).unwrap();
    let error = device.flash(&new, &options, &()).unwrap_err();
    assert!(matches!(
        error,
        tinyvote::Error::Device(fault @ tinyvote::error::DeviceFault::Refused { reason: Error::Vetoed, .. }) if fault.is_refusal()
    ));
    assert_eq!(device.held().unwrap().bytes(), old.bytes());
}

#[test]
fn a_needless_or_hopeless_upload_does_not_cost_the_previous_model() {
    let fingerprint = Some(small(0).model().fingerprint());
    let store = Store::open(StrictFlash::<4, 8192>::new(), fingerprint, &mut []).unwrap();
    let mut device = connect(Simulator::new(store, 512, TestBoard::default()));
    device.flash(&small(0), &Default::default(), &()).unwrap();
    device.flash(&small(1), &Default::default(), &()).unwrap();
    assert_eq!(
        device.flash(&small(1), &Default::default(), &()).unwrap(),
        Flashed::AlreadyHeld
    );
    for (hidden, columns, cause) in [(3, 6, "fingerprint"), (500, 5, "scratch")] {
        let error = device.flash(
            &models::network(0, columns, hidden),
            &Default::default(),
            &(),
        );
        assert!(format!("{:#}", error.unwrap_err()).contains(cause));
    }
    device.rollback().unwrap();
    assert_eq!(device.held().unwrap().bytes(), small(0).bytes());
}
