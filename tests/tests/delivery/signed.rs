//! A store with a key, on every path by which a model can come to run.

use super::models::{network, small};
use super::power_cuts::every_cut;
use super::store::{boot, update, upload};
use super::strict_flash::StrictFlash;
use tinyvote::Trained;
use tinyvote::model::SecretKey;
use tinyvote_firmware::store::{Error, Keyed, MappedFlash, MemoryMap, RamFlash, Store, Trust};
use tinyvote_firmware::store::{RECORD_AREA, factory_record};
use tinyvote_format::write;

type Flash = StrictFlash<4, 256>;

/// The file of `key(1)`, whose secret is 32 bytes of 1.
pub const SECRET_PEM: &str = "-----BEGIN PRIVATE KEY-----
MC4CAQAwBQYDK2VwBCIEIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
-----END PRIVATE KEY-----
";

pub fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed([seed; 32]).unwrap()
}

/// The model from `small(seed)`, signed with the right key.
pub fn signed(seed: u64, release: u32) -> Trained {
    key(1).sign(&small(seed), release).unwrap()
}

pub fn keyed<F: MappedFlash>(flash: F) -> Store<Keyed<F>> {
    boot(Keyed(flash, Some(Trust::new(key(1).public().0, 0))))
}

fn holding(mut flash: Flash, models: &[&Trained]) -> Flash {
    for model in models {
        update(&mut keyed(&mut flash), model.bytes()).unwrap();
    }
    flash
}

/// The IDs of the active model and the previous one, after a reset.
fn ids(flash: impl MappedFlash) -> [Option<u32>; 2] {
    let store = keyed(flash);
    [store.active(), store.previous()].map(|model| model.map(|model| model.id))
}

fn id(trained: &Trained) -> Option<u32> {
    Some(trained.model().id())
}

/// With the byte at `at` changed, and the checksum made right again.
fn altered(trained: &Trained, at: usize) -> Vec<u8> {
    let mut file = trained.bytes().to_vec();
    file[at] ^= 1;
    write::seal(&mut file);
    file
}

/// What a store that is at release 5 must refuse, and why.
fn intruders() -> [(Vec<u8>, Error); 5] {
    let (release, oldest, good) = (4, 5, signed(9, 6));
    [
        (small(9).bytes().into(), Error::Unsigned),
        (altered(&good, good.bytes().len() / 2), Error::Signature),
        // The release number, which is now 7.
        (altered(&good, good.bytes().len() - 68), Error::Signature),
        (
            key(2).sign(&small(9), 6).unwrap().bytes().into(),
            Error::Signature,
        ),
        (
            signed(9, release).bytes().into(),
            Error::Older { release, oldest },
        ),
    ]
}

#[test]
fn a_refused_upload_costs_neither_model_wherever_it_waits() {
    let long = key(1).sign(&network(3, 30, 24), 5).unwrap();
    assert!(long.bytes().len() > 1400, "it leaves no room in its slot");
    let (first, second) = (signed(1, 5), signed(2, 5));
    for [previous, active] in [[&first, &second], [&long, &second], [&first, &long]] {
        let mut flash = holding(Flash::new(), &[previous, active]);
        for (file, why) in intruders() {
            let mut store = keyed(&mut flash);
            assert_eq!(update(&mut store, &file), Err(why));
            assert_eq!(store.confirm(), Err(Error::NothingOnTrial));
            assert_eq!(store.model_bytes(), Some(active.bytes()));
            assert_eq!(ids(&mut flash), [id(active), id(previous)]);
        }
        let next = signed(4, 5);
        assert_eq!(ids(holding(flash, &[&next])), [id(&next), id(active)]);
    }
}

#[test]
fn an_upload_with_no_room_to_wait_in_costs_the_previous_model_only() {
    let models = [1, 2, 3].map(|seed| key(1).sign(&network(seed, 30, 24), 0).unwrap());
    let mut flash = holding(Flash::new(), &[&models[0], &models[1]]);
    let refused = update(&mut keyed(&mut flash), network(4, 30, 24).bytes());
    assert_eq!(refused, Err(Error::Unsigned));
    assert_eq!(ids(&mut flash), [id(&models[1]), None]);
    assert_eq!(
        ids(holding(flash, &[&models[2]])),
        [id(&models[2]), id(&models[1])]
    );
}

#[test]
fn every_byte_is_signed_and_checked_before_the_model_runs() {
    let (good, mut store) = (signed(1, 0), keyed(Flash::new()));
    for at in 0..good.bytes().len() {
        let file = altered(&good, at);
        upload(&mut store, &file, 128).unwrap();
        // Without scratch, a model that got as far as its self-test would fail otherwise.
        match store.finish(&mut []) {
            Err(Error::Signature | Error::Unsigned) => {}
            // Sealing has undone a change to the length or the checksum.
            Err(Error::Ram { .. }) => assert_eq!(file, good.bytes()),
            other => panic!("byte {at}: {other:?}"),
        }
    }
}

#[test]
fn what_is_put_in_flash_behind_the_stores_back_does_not_boot() {
    let own = signed(1, 5);
    for (file, _) in intruders() {
        let mut flash = holding(Flash::new(), &[&own]);
        let forced = update(&mut boot(&mut flash), &file);
        // The altered weight may fail its self-test even there.
        assert_eq!(ids(&mut flash)[0], id(&own), "{forced:?}");
        assert!(keyed(&mut flash).rollback().is_err());
    }
}

#[test]
fn a_factory_image_boots_only_if_it_is_signed_and_new_enough() {
    let boots = |trained: &Trained| {
        let mut image = vec![0xFF; 4096];
        image[..20].copy_from_slice(&factory_record(&trained.model())[..20]);
        image[RECORD_AREA..][..trained.bytes().len()].copy_from_slice(trained.bytes());
        let trust = Trust::new(key(1).public().0, 5);
        boot(Keyed(RamFlash(image), Some(trust))).active().is_some()
    };
    let foreign = key(2).sign(&small(1), 5).unwrap();
    let booted = [small(1), foreign, signed(1, 4), signed(1, 5)].map(|model| boots(&model));
    assert_eq!(booted, [false, false, false, true]);
}

#[test]
fn a_rollback_never_lowers_the_release_and_a_trial_never_raises_it() {
    let (old, new, twin) = (signed(1, 1), signed(2, 2), signed(3, 2));
    let mut store = keyed(holding(Flash::new(), &[&old, &new]));
    assert_eq!(
        store.rollback(),
        Err(Error::Older {
            release: 1,
            oldest: 2
        })
    );
    update(&mut store, twin.bytes()).unwrap();
    store.rollback().unwrap();
    assert_eq!(store.model_bytes(), Some(new.bytes()));

    upload(&mut store, signed(4, 9).bytes(), 50).unwrap();
    store.finish(&mut [0; 1024]).unwrap();
    store.rollback().unwrap();
    assert_eq!(store.oldest_release(), Some(2));
}

#[test]
fn damage_to_the_newest_model_brings_back_no_older_one() {
    let mut flash = holding(Flash::new(), &[&signed(1, 1), &signed(2, 2)]);
    flash.bytes[2048 + RECORD_AREA + 40] ^= 1;
    assert_eq!(ids(&mut flash)[0], None);
    for _ in 0..3 {
        let refused = update(&mut keyed(&mut flash), signed(1, 1).bytes());
        assert_eq!(
            refused,
            Err(Error::Older {
                release: 1,
                oldest: 2
            })
        );
    }
    update(&mut keyed(&mut flash), signed(3, 2).bytes()).unwrap();
}

#[test]
fn no_upload_can_pose_as_a_slot_in_its_former_place() {
    let (former, size) = (128 << 10, MemoryMap::PICO.store_size());
    let (old, new) = (signed(1, 1), signed(2, 2));
    let mut flash = holding(Flash::of_size(size), &[&old, &new]);
    let mut file = vec![0; size / 2 - RECORD_AREA];
    let posing = &mut file[former - RECORD_AREA..];
    posing[..20].copy_from_slice(&factory_record(&old.model())[..20]);
    posing[RECORD_AREA..][..old.bytes().len()].copy_from_slice(old.bytes());
    assert_eq!(update(&mut keyed(&mut flash), &file), Err(Error::Unsigned));
    assert_eq!(ids(&mut flash)[0], id(&new));
}

/// The cuts that the test below makes. `docs/signing.md` quotes it.
const CUTS: usize = 390;

#[test]
fn a_power_cut_at_any_step_boots_a_signed_model_and_lowers_no_release() {
    let long = key(1).sign(&network(3, 30, 24), 5).unwrap();
    let (first, second, new) = (signed(1, 4), signed(2, 5), signed(3, 6));
    let mut cuts = 0;
    for history in [
        &[&second][..],
        &[&first, &second],
        &[&long, &second],
        &[&first, &long],
    ] {
        let flash = holding(Flash::new(), history);
        let before = ids(flash.clone());
        let action = |flash: &mut _| update(&mut keyed(flash), new.bytes()).is_ok();
        cuts += every_cut(&flash, action, |mut flash| {
            assert!([before[0], id(&new)].contains(&ids(&mut flash)[0]));
            let mut store = keyed(&mut flash);
            let older = update(&mut store, first.bytes());
            assert!(matches!(older, Err(Error::Older { .. })));
            update(&mut store, signed(4, 6).bytes()).unwrap();
            0
        });
        let refused =
            |flash: &mut _| update(&mut keyed(flash), small(9).bytes()) == Err(Error::Unsigned);
        cuts += every_cut(&flash, refused, |flash| {
            assert_eq!(ids(flash), before);
            0
        });
    }
    assert_eq!(cuts, CUTS);
}
