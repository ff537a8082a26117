//! The store's calls, on strict flash.

use super::models::{self, small};
use super::strict_flash::{StrictFlash, Tear};
use tinyvote::Trained;
use tinyvote_firmware::scratch_size;
use tinyvote_firmware::store::{Error, MappedFlash, RECORD_AREA, RamFlash, Store};
use tinyvote_format::layout::header::VERSION;
use tinyvote_format::{link::Span, write};

type Flash = StrictFlash<4, 1024>;

pub fn boot<F: MappedFlash>(flash: F) -> Store<F> {
    Store::open(flash, None, &mut [0; 4096]).unwrap()
}

pub fn upload(
    store: &mut Store<impl MappedFlash>,
    file: &[u8],
    packet: usize,
) -> Result<(), Error> {
    store.begin(file.len() as u32)?;
    let mut packets = (0..).step_by(packet).zip(file.chunks(packet));
    packets.try_for_each(|(offset, bytes)| store.write(offset, bytes))
}

pub fn update(store: &mut Store<impl MappedFlash>, file: &[u8]) -> Result<(), Error> {
    upload(store, file, 37)?;
    store.finish(&mut [0; 1024])?;
    store.confirm()
}

fn holding(models: &[&Trained]) -> Flash {
    let mut flash = Flash::new();
    for model in models {
        update(&mut boot(&mut flash), model.bytes()).unwrap();
    }
    flash
}

#[track_caller]
fn assert_runs(store: &Store<impl MappedFlash>, trained: &Trained) {
    assert_eq!(store.model().unwrap().bytes(), trained.bytes());
}

#[test]
fn packets_of_any_size_make_the_same_model() {
    let (trained, mut flash) = (models::network(1, 20, 40), Flash::new());
    for packet in (1..=130).chain([trained.bytes().len()]) {
        let mut store = boot(&mut flash);
        upload(&mut store, trained.bytes(), packet).unwrap();
        assert_eq!(store.staged(), Ok(trained.bytes()));
    }
}

#[test]
fn each_update_keeps_the_one_before_as_previous() {
    let mut flash = holding(&[&small(0)]);
    for seed in 1..6 {
        update(&mut boot(&mut flash), small(seed).bytes()).unwrap();
        let store = boot(&mut flash);
        assert_runs(&store, &small(seed));
        assert_eq!(store.previous().unwrap().id, small(seed - 1).model().id());
    }
}

#[test]
fn an_unconfirmed_model_reverts_on_reset() {
    let mut flash = holding(&[&small(0), &small(1)]);
    let mut store = boot(&mut flash);
    for seed in [2, 3] {
        upload(&mut store, small(seed).bytes(), 64).unwrap();
        assert_runs(&store, &small(1));
        store.finish(&mut [0; 1024]).unwrap();
        assert!(store.on_trial());
        assert_runs(&store, &small(seed));
    }
    assert_runs(&boot(&mut flash), &small(1));
}

#[test]
fn rollback_undoes_a_trial_or_a_commit_but_never_leaves_the_store_empty() {
    let mut flash = holding(&[&small(0)]);
    let mut store = boot(&mut flash);
    upload(&mut store, small(1).bytes(), 64).unwrap();
    store.finish(&mut [0; 1024]).unwrap();
    store.rollback().unwrap();
    assert_eq!(store.confirm(), Err(Error::NothingOnTrial));
    assert_runs(&store, &small(0));
    update(&mut store, small(2).bytes()).unwrap();
    store.rollback().unwrap();
    assert_eq!(store.rollback(), Err(Error::NoPrevious));
    assert_runs(&store, &small(0));
    assert_runs(&boot(&mut flash), &small(0));
}

#[test]
fn a_refused_model_leaves_the_old_one() {
    let (old, good) = (small(0), small(1));
    let changed = |at: usize, reseal: bool| {
        let mut file = good.bytes().to_vec();
        file[at] ^= 0x40;
        if reseal {
            write::seal(&mut file);
        }
        file
    };
    let swapped = models::sections(1, 5, 3, ["on", "off"]).finish().unwrap();
    let greedy = models::network(1, 5, 90);
    let ram = scratch_size(&old.model());
    // The self-test ends the file.
    let last_answer = good.bytes().len() - 2;

    type Check = fn(Error) -> bool;
    let cases: [(Vec<u8>, Check); 7] = [
        (vec![], |e| matches!(e, Error::Model(_))),
        (vec![0; 4096], |e| matches!(e, Error::TooLarge { .. })),
        (changed(40, false), |e| matches!(e, Error::Model(_))),
        (changed(VERSION.start, true), |e| {
            e.to_string().contains("version")
        }),
        (changed(last_answer, true), |e| {
            matches!(e, Error::SelfTest(_))
        }),
        (swapped.bytes().into(), |e| {
            matches!(e, Error::Fingerprint { .. })
        }),
        (greedy.bytes().into(), |e| matches!(e, Error::Ram { .. })),
    ];
    for (index, (file, expected)) in cases.into_iter().enumerate() {
        let (mut flash, scratch) = (holding(&[&old]), &mut vec![0; ram]);
        let fingerprint = Some(old.model().fingerprint());
        let mut store = Store::open(&mut flash, fingerprint, scratch).unwrap();
        let error = upload(&mut store, &file, 64).and_then(|()| store.finish(scratch));
        assert!(expected(error.unwrap_err()), "case {index}: {error:?}");
        assert_eq!(store.confirm(), Err(Error::NothingOnTrial));
        assert_runs(&store, &old);
        assert_runs(&boot(&mut flash), &old);
    }
}

#[test]
fn calls_out_of_order_change_nothing_and_say_where_to_go_on() {
    let (trained, mut store) = (small(0), boot(Flash::new()));
    let (file, length) = (trained.bytes(), trained.bytes().len() as u32);
    assert_eq!(store.write(0, file), Err(Error::NotBegun));
    store.begin(length).unwrap();
    store.write(0, &file[..10]).unwrap();
    for offset in [0, 11] {
        let expected = Error::OutOfOrder { expected: 10 };
        assert_eq!(store.write(offset, &file[..10]), Err(expected));
    }
    assert_eq!(store.write(10, file), Err(Error::PastTheEnd { length }));
    let written = 10;
    assert_eq!(
        store.finish(&mut []),
        Err(Error::Incomplete { length, written })
    );
    store.write(10, &file[10..]).unwrap();
    store.finish(&mut [0; 1024]).unwrap();
    assert_runs(&store, &trained);
}

#[test]
fn a_slot_takes_a_file_of_its_stated_size_and_not_a_byte_more() {
    let mut flash = holding(&[&small(0)]);
    let mut store = boot(&mut flash);
    let capacity = store.max_model_bytes();
    let mut padded = small(1).bytes().to_vec();
    padded.resize(capacity as usize, 0);
    update(&mut store, &padded).unwrap();
    let length = capacity + 1;
    assert_eq!(
        store.begin(length),
        Err(Error::TooLarge { length, capacity })
    );
    assert!(store.previous().is_some());
    assert_runs(&boot(&mut flash), &small(1));
}

#[test]
fn a_flipped_bit_in_the_newer_slot_boots_the_older_model() {
    let (old, new) = (small(0), small(1));
    let flash = holding(&[&old, &new]);
    let slot = flash.bytes.len() / 2;
    for at in (0..20).chain(RECORD_AREA..RECORD_AREA + new.bytes().len()) {
        let mut flash = flash.clone();
        flash.bytes[slot + at] ^= 1 << (at % 8);
        assert_runs(&boot(flash), &old);
    }
}

#[test]
fn boot_passes_over_a_model_that_this_firmware_cannot_use() {
    let (old, other) = (small(0), models::network(0, 6, 3));
    let fingerprint = Some(old.model().fingerprint());
    let store = Store::open(holding(&[&old, &other]), fingerprint, &mut [0; 1024]).unwrap();
    assert_runs(&store, &old);
    assert_eq!(store.previous(), None);
}

#[test]
fn sequence_numbers_may_wrap() {
    let mut flash = holding(&[&small(0)]);
    flash.bytes[4..8].fill(0xFF);
    let crc = Span::of(&flash.bytes[..16]).crc;
    flash.bytes[16..20].copy_from_slice(&crc.to_le_bytes());
    update(&mut boot(&mut flash), small(1).bytes()).unwrap();
    let store = boot(&mut flash);
    assert_runs(&store, &small(1));
    assert!(store.previous().is_some());
}

#[test]
fn a_flash_failure_ends_the_update_and_the_old_model_runs_on() {
    let mut store = boot(holding(&[&small(0)]).cut_after(2, Tear::Random));
    assert_eq!(upload(&mut store, small(1).bytes(), 64), Err(Error::Flash));
    assert_eq!(store.write(64, &[0]), Err(Error::NotBegun));
    assert_runs(&store, &small(0));
}

#[test]
fn flash_that_is_not_two_slots_of_whole_pages_is_refused() {
    for size in [0, 1024, 3072] {
        let store = Store::open(RamFlash(vec![0xFF; size]), None, &mut []);
        assert_eq!(store.err(), Some(Error::Geometry));
    }
}
