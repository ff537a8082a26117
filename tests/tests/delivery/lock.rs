//! A device with a key keeps its frames and its model for that key's owner.

use super::link::{drain, packet};
use super::models::small;
use super::signed::{SECRET_PEM, key, keyed, signed};
use super::store::update;
use std::io::Write;
use std::sync::{Arc, Mutex};
use tinyvote::deliver::{Port, Simulator};
use tinyvote_firmware::device::{Board, Error, Secret};
use tinyvote_firmware::store::{self, RamFlash, Trust};
use tinyvote_format::link::{self, Challenge, Job, Order, Receiver, Reply, Request, Span};
use tinyvote_tests::{sample, shell};

#[derive(Clone, Default)]
struct Gadget {
    /// What its generator gives next, and how much that then grows.
    random: Option<(u8, u8)>,
    shared: Option<Secret>,
    withheld: Option<Secret>,
    /// How many uploads it has been shown.
    shown: Arc<Mutex<usize>>,
    queue: tinyvote_firmware::events::Queue,
}

impl Board for Gadget {
    fn name(&self) -> &str {
        "gadget"
    }

    fn events(&mut self) -> Option<&mut tinyvote_firmware::events::Queue> {
        Some(&mut self.queue)
    }

    fn approve(&mut self, _: &[u8], _: &[u8]) -> Result<(), Error> {
        *self.shown.lock().unwrap() += 1;
        Ok(())
    }

    fn snapshot(&mut self, _: &mut [u8]) -> Result<(u16, u16), Error> {
        Ok((4, 3))
    }

    fn shares(&self, secret: Secret) -> bool {
        self.shared == Some(secret)
    }

    fn withholds(&self, secret: Secret) -> bool {
        self.withheld == Some(secret)
    }

    fn random(&mut self, bytes: &mut [u8]) -> bool {
        let Some((next, step)) = &mut self.random else {
            return false;
        };
        bytes.fill(*next);
        *next += *step;
        true
    }
}

/// A PC that sends requests one by one, to a device that has just been reset.
struct Pc {
    device: Box<dyn Port>,
    sequence: u32,
}

impl Pc {
    fn with(board: Gadget) -> Self {
        let mut store = keyed(RamFlash(vec![0xFF; 16 << 10]));
        update(&mut store, signed(1, 0).bytes()).unwrap();
        let device = Box::new(Simulator::new(store, 2048, board));
        Self {
            device,
            sequence: 900,
        }
    }

    /// With a generator that starts at `first`.
    fn new(first: u8) -> Self {
        Self::with(Gadget {
            random: Some((first, 1)),
            ..Gadget::default()
        })
    }

    /// The bytes of the reply, if it has any.
    fn ask(&mut self, request: Request) -> Result<Vec<u8>, Error> {
        self.sequence += 1;
        self.device
            .write_all(&packet(self.sequence, &request))
            .unwrap();
        let mut receiver = Receiver::default();
        assert!(
            drain(&mut self.device)
                .into_iter()
                .any(|byte| receiver.push(byte))
        );
        match receiver
            .packet()
            .unwrap()
            .message::<Result<Reply, Error>>()
            .unwrap()?
        {
            Reply::Bytes(bytes) => Ok(bytes.into()),
            _ => Ok(Vec::new()),
        }
    }

    fn challenge(&mut self) -> Challenge {
        self.ask(Request::Challenge).unwrap().try_into().unwrap()
    }

    fn answer(&mut self, signature: &[u8]) -> Result<(), Error> {
        self.ask(Request::Unlock { signature }).map(drop)
    }

    /// Returns the answer that did it.
    fn unlock(&mut self) -> [u8; 64] {
        let answer = key(1).answer(&self.challenge());
        self.answer(&answer).unwrap();
        assert_eq!(self.refusals(), [None; 2]);
        answer
    }

    /// Why it gives no frame, and no model.
    fn refusals(&mut self) -> [Option<Error>; 2] {
        [Request::Snapshot, Request::ReadModel { offset: 0 }].map(|request| self.ask(request).err())
    }
}

const LOCKED: [Option<Error>; 2] = [
    Some(Error::Locked(Secret::Snapshots)),
    Some(Error::Locked(Secret::Downloads)),
];

#[test]
fn a_locked_device_gives_its_events() {
    let (mut pc, run, received) = (Pc::new(1), 0, 0);
    assert_eq!(pc.ask(Request::Events { run, received }).err(), None);
    assert_eq!(pc.refusals(), LOCKED);
}

#[test]
fn a_board_that_shares_all_else_takes_lessons_from_its_owner_alone() {
    let mut pc = Pc::with(Gadget {
        shared: Some(Secret::Lessons),
        ..Gadget::default()
    });
    let (is_afresh, is_shown) = (true, true);
    for order in [
        Order::Begin {
            is_afresh,
            is_shown,
        },
        Order::Keep,
        Order::Forget,
    ] {
        assert_eq!(
            pc.ask(Request::Learn(order)),
            Err(Error::Locked(Secret::Lessons))
        );
    }
    assert_eq!(pc.ask(Request::ReadLearnt { offset: 0 }).err(), LOCKED[1]);
}

#[test]
fn nothing_that_shows_a_frame_or_the_model_is_given_before_the_answer() {
    let mut pc = Pc::new(1);
    assert_eq!(pc.refusals(), LOCKED);
    let (model_id, input, job) = (signed(1, 0).model().id(), Span::of(&[]), Job::ClassifyRows);
    for request in [
        Request::Look { colour: false },
        Request::Sample,
        Request::ReadWork { offset: 0 },
        Request::Load {
            offset: 0,
            bytes: &[1],
        },
        Request::Run {
            model_id,
            input,
            job,
        },
    ] {
        assert_eq!(pc.ask(request).err(), LOCKED[0], "{request:?}");
    }
    pc.unlock();
}

#[test]
fn an_answer_works_once_and_only_with_the_right_key() {
    let mut pc = Pc::new(1);
    let recorded = pc.unlock();
    // Without a challenge, after a new one, and after a reset.
    for pc in [&mut pc, &mut Pc::new(50)] {
        for challenged in [false, true] {
            challenged.then(|| pc.challenge());
            assert_eq!(pc.answer(&recorded), Err(Error::WrongAnswer));
            assert_eq!(pc.refusals(), LOCKED);
        }
    }
    // A wrong answer spends the challenge.
    for wrong in [&key(2).answer(&[3; 16])[..], &[], &[0; 64]] {
        let challenge = pc.challenge();
        assert_eq!(pc.answer(wrong), Err(Error::WrongAnswer));
        assert_eq!(
            pc.answer(&key(1).answer(&challenge)),
            Err(Error::WrongAnswer)
        );
    }
}

#[test]
fn the_lock_shuts_for_whoever_has_the_port_next() {
    let mut pc = Pc::new(1);
    pc.unlock();
    pc.ask(Request::Hello { link_version: 1 }).unwrap();
    assert_eq!(pc.refusals(), LOCKED);

    // The owner's command was killed, and the next sends no greeting.
    pc.unlock();
    let owners = std::mem::replace(&mut pc.sequence, 5);
    assert_eq!(pc.refusals(), LOCKED);
    pc.sequence = owners - 1;
    assert_eq!(pc.ask(Request::ReadModel { offset: 0 }).err(), LOCKED[1]);
}

#[test]
fn without_fresh_random_numbers_it_stays_locked() {
    for random in [None, Some((0, 0)), Some((0xFF, 0))] {
        let mut pc = Pc::with(Gadget {
            random,
            ..Gadget::default()
        });
        assert_eq!(pc.ask(Request::Challenge), Err(Error::NoRandom));
        assert!(pc.answer(&key(1).answer(&[0; 16])).is_err());
    }
    let mut stuck = Pc::with(Gadget {
        random: Some((7, 0)),
        ..Gadget::default()
    });
    stuck.unlock();
    assert_eq!(stuck.ask(Request::Challenge), Err(Error::NoRandom));
}

#[test]
fn firmware_may_give_a_secret_to_anybody_or_to_nobody() {
    let mut pc = Pc::with(Gadget {
        random: Some((1, 1)),
        shared: Some(Secret::Snapshots),
        withheld: Some(Secret::Downloads),
        ..Gadget::default()
    });
    let expected = [None, Some(Error::Withheld(Secret::Downloads))];
    assert_eq!(pc.refusals(), expected);
    let answer = key(1).answer(&pc.challenge());
    pc.answer(&answer).unwrap();
    assert_eq!(pc.refusals(), expected);
}

#[test]
fn an_answer_is_no_models_signature_whatever_the_challenge() {
    // The challenge ends as a signed file does, and the file has its checksum's place put back.
    let mut challenge = [0; 16];
    challenge[10..12].copy_from_slice(&[255, 68]);
    let message = link::unlock_message(&challenge).concat();
    let file = [
        &message[..12],
        &[0; 4],
        &message[12..],
        &key(1).answer(&challenge),
    ]
    .concat();
    let checked = Trust::new(key(1).public().0, 0).check(&file);
    assert_eq!(checked, Err(store::Error::Unsigned));
    assert!(!message.starts_with(&small(1).bytes()[..4]));
}

#[test]
fn no_upload_reaches_the_application_before_its_signature_holds() {
    let board = Gadget::default();
    let mut pc = Pc::with(board.clone());
    for (model, shown) in [
        (small(2), 0),
        (key(2).sign(&small(2), 0).unwrap(), 0),
        (signed(2, 0), 1),
    ] {
        pc.ask(Request::Begin {
            length: model.bytes().len() as u32,
        })
        .unwrap();
        for (offset, bytes) in (0..).step_by(100).zip(model.bytes().chunks(100)) {
            pc.ask(Request::Write { offset, bytes }).unwrap();
        }
        assert_eq!(
            pc.ask(Request::Finish { signature: &[] }).is_ok(),
            shown == 1
        );
        assert_eq!(*board.shown.lock().unwrap(), shown);
    }
}

#[test]
fn the_simulator_gives_frames_readings_and_its_model_only_with_the_key() {
    let shell = shell!();
    std::fs::copy(sample("astronaut.jpg"), shell.path("a.jpg")).unwrap();
    std::fs::copy(
        tinyvote_tests::root().join("tests/frozen/v1-added/key.pub"),
        shell.path("k.pub"),
    )
    .unwrap();
    shell.write("k", SECRET_PEM);
    shell.ok("keygen -o other");
    shell.ok("sign face-fast --key k -o m.tvm");
    let device = "--device sim:store.bin --public-key k.pub";
    shell.ok(&format!("flash m.tvm {device}"));
    for command in [
        "device snapshot -o seen.png --replay a.jpg",
        "capture --label x -o frames --count 1 --colour --replay a.jpg",
        "capture --label x -o rows --count 1 --readings --replay wine.csv",
        "detect held a.jpg",
        "detect m.tvm a.jpg",
    ] {
        let line = format!("{command} {device}");
        assert!(shell.fails(&line, "locked").contains("--key"));
        shell.fails(&format!("{line} --key other"), "another key");
        shell.ok(&format!("{line} --key k"));
    }
    shell.fails(&format!("device watch {device} --replay a.jpg"), "locked");
    for (options, word) in [
        (device, "locked"),
        (&format!("{device} --key k"), "unlocked"),
        ("--device sim --key k", "open"),
    ] {
        let info = shell.json(&format!("device info {options}"));
        assert!(
            info["snapshots"] == word && info["downloads"] == word,
            "{info}"
        );
        assert_eq!(info["locked"], word == "locked");
    }
    assert!(
        shell
            .ok(&format!("device info {device}"))
            .contains("locked")
    );
}
