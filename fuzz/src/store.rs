//! The store: from any flash contents, any calls leave it sound and able to take an update.
//! With a key, it holds only what was signed, and no call lowers its release number.

use crate::seeds::{MODELS, UPLOADS, key, sign};
use crate::{script, steps};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use tinyvote_firmware::store::{Error, Keyed, MappedFlash, RECORD_AREA, RamFlash, Store, Trust};
use tinyvote_format::{layout::header::CHECKSUM, link::Span, write};

const SLOT: usize = 2048;
const SCRATCH: usize = 4096;

#[derive(Serialize, Deserialize)]
enum Step<'a> {
    /// Fills a slot behind the store's back, with right checksums, and reboots.
    Forge {
        second: bool,
        sequence: u32,
        length: Option<u32>,
        file: &'a [u8],
    },
    /// Overwrites any bytes, and reboots.
    Damage(u16, &'a [u8]),
    Begin(u32),
    Write(u32, &'a [u8]),
    /// Begins and writes one of the seed models, in pieces of this size.
    Upload(u8, u8),
    Finish,
    Confirm,
    Rollback,
    /// Reboots with a key, or without.
    Key(bool),
}

pub(crate) type Flash = Keyed<RamFlash<Vec<u8>>>;

static TRUST: LazyLock<Trust> = LazyLock::new(|| Trust::new(key().public().0, 0));
/// Newer than any model that a script can send.
static NEWEST: LazyLock<Vec<u8>> = LazyLock::new(|| sign(&MODELS[0], u32::MAX));

pub(crate) fn blank() -> Vec<u8> {
    vec![0xFF; 2 * SLOT]
}

pub(crate) fn boot(image: Vec<u8>, keyed: bool) -> Store<Flash> {
    let flash = Keyed(RamFlash(image), keyed.then_some(*TRUST));
    Store::open(flash, None, &mut [0; SCRATCH]).unwrap()
}

pub(crate) fn image_of(store: &Store<Flash>) -> Vec<u8> {
    store.flash().mapped().into()
}

/// Checks a store that has a key, whose release number was `floor`, and brings that up to date.
pub(crate) fn keeps_its_word(store: &Store<Flash>, floor: &mut Option<u32>) {
    let Some(oldest) = store.oldest_release() else {
        return;
    };
    assert!(floor.replace(oldest) <= Some(oldest));
    if let Some(model) = store.model() {
        assert!(UPLOADS.iter().any(|file| file == model.bytes()));
        assert!(model.release() >= Some(oldest));
    }
}

fn upload(store: &mut Store<Flash>, file: &[u8], piece: usize) -> Result<(), Error> {
    store.begin(file.len() as u32)?;
    let mut pieces = (0..).step_by(piece).zip(file.chunks(piece));
    pieces.try_for_each(|(offset, bytes)| store.write(offset, bytes))
}

fn forge(slot: &mut [u8], sequence: u32, length: Option<u32>, file: &[u8]) {
    let (record, rest) = slot.split_at_mut(RECORD_AREA);
    let size = file.len().min(rest.len());
    rest[..size].copy_from_slice(&file[..size]);
    write::seal(&mut rest[..size]);
    let length = length.unwrap_or(size as u32).to_le_bytes();
    let content = [b"TVS1", &sequence.to_le_bytes(), &length, &rest[CHECKSUM]].concat();
    record[..16].copy_from_slice(&content);
    record[16..20].copy_from_slice(&Span::of(&content).crc.to_le_bytes());
}

/// Runs the steps in `input`.
pub fn run(input: &[u8]) {
    let (mut store, mut floor) = (boot(blank(), false), None);
    for step in steps(input) {
        let keyed = store.flash().trust().is_some();
        let outcome = match step {
            Step::Forge {
                second,
                sequence,
                length,
                file,
            } => {
                let mut image = image_of(&store);
                let slot = &mut image[usize::from(second) * SLOT..][..SLOT];
                forge(slot, sequence, length, file);
                (store, floor) = (boot(image, keyed), None);
                Ok(())
            }
            Step::Damage(at, bytes) => {
                let mut image = image_of(&store);
                let cells = image.iter_mut().skip(at.into());
                cells.zip(bytes).for_each(|(cell, &byte)| *cell = byte);
                (store, floor) = (boot(image, keyed), None);
                Ok(())
            }
            Step::Begin(length) => store.begin(length),
            Step::Write(offset, bytes) => store.write(offset, bytes),
            Step::Upload(model, piece) => {
                let file = &UPLOADS[usize::from(model) % UPLOADS.len()];
                upload(&mut store, file, 1 + usize::from(piece))
            }
            Step::Finish => store.finish(&mut [0; SCRATCH]),
            Step::Confirm => store.confirm(),
            Step::Rollback => store.rollback(),
            Step::Key(keyed) => {
                (store, floor) = (boot(image_of(&store), keyed), None);
                Ok(())
            }
        };
        keeps_its_word(&store, &mut floor);
        assert_ne!(outcome, Err(Error::Flash), "this flash never fails");
        let active = store.active().map(|active| active.id);
        assert_eq!(store.model().map(|model| model.id()), active);
    }
    takes_an_update(store);
}

/// Whatever came before, an update works and outlives a reset.
pub(crate) fn takes_an_update(mut store: Store<Flash>) {
    let file = NEWEST.as_slice();
    upload(&mut store, file, 128).unwrap();
    store.finish(&mut [0; SCRATCH]).unwrap();
    store.confirm().unwrap();
    let keyed = store.flash().trust().is_some();
    assert_eq!(boot(image_of(&store), keyed).model_bytes(), Some(file));
}

/// A script with every step, for each seed model.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |(index, file): (u8, &Vec<u8>)| {
        let forge = |second, sequence, file| Step::Forge {
            second,
            sequence,
            length: None,
            file,
        };
        script(&[
            Step::Key(usize::from(index) >= MODELS.len()),
            forge(false, u32::MAX, file),
            forge(true, 0, &UPLOADS[usize::from(index) ^ 1]),
            Step::Rollback,
            Step::Upload(index, 20),
            Step::Finish,
            Step::Confirm,
            Step::Damage(300, &[0]),
            Step::Begin(4),
            Step::Write(0, b"TVM\x1a"),
            Step::Finish,
        ])
    };
    (0..).zip(UPLOADS.iter()).map(seed).collect()
}
