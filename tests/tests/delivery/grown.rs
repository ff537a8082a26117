//! A board whose store was written when its slots were 128 KiB keeps its models.

use super::models::{network, small};
use super::power_cuts::{booted, every_cut};
use super::store::{boot, update};
use super::strict_flash::StrictFlash;
use std::fs;
use tinyvote::Trained;
use tinyvote_firmware::store::{MemoryMap, RamFlash};
use tinyvote_tests::{root, shell};

type Flash = StrictFlash<4, 4096>;

const FORMER: usize = 128 << 10;

/// A board's flash, where a store of the former size has taken these `models` in turn.
fn released(models: &[Trained]) -> Flash {
    let mut store = boot(RamFlash(vec![0xFF; 2 * FORMER]));
    models
        .iter()
        .for_each(|model| update(&mut store, model.bytes()).unwrap());
    let mut flash = Flash::of_size(MemoryMap::PICO.store_size());
    flash.bytes[..2 * FORMER].copy_from_slice(&store.flash().0);
    flash
}

/// Longer than a former slot.
fn large(seed: u64) -> Trained {
    network(seed, 1000, 140)
}

fn update_large(flash: &mut Flash, trained: &Trained) {
    let mut store = boot(flash);
    store.begin(trained.bytes().len() as u32).unwrap();
    store.write(0, trained.bytes()).unwrap();
    store.finish(&mut [0; 4096]).unwrap();
    store.confirm().unwrap();
}

#[test]
fn both_models_are_kept_and_a_large_one_follows_them() {
    let (history, large) = ([0, 1, 2].map(small), [3, 4].map(large));
    assert!(large[0].bytes().len() > FORMER);
    for count in 2..=3 {
        let (mut flash, [previous, active]) = (
            released(&history[..count]),
            [2, 1].map(|back| history[count - back].bytes()),
        );
        assert_eq!(booted(&mut flash).unwrap(), active);
        let mut other = flash.clone();
        boot(&mut other).rollback().unwrap();
        assert_eq!(booted(&mut other).unwrap(), previous);

        let mut before = active;
        for next in [&large[0], &large[1], &history[0], &history[1], &large[0]] {
            update_large(&mut flash, next);
            assert!(booted(&mut flash).unwrap() == next.bytes());
            let mut other = flash.clone();
            boot(&mut other).rollback().unwrap();
            assert!(booted(&mut other).unwrap() == before);
            before = next.bytes();
        }
    }
}

#[test]
fn a_power_cut_while_the_slot_moves_loses_nothing() {
    let (history, new, last) = ([0, 1, 2].map(small), small(7), small(8));
    for count in 1..=3 {
        let action = |flash: &mut _| update(&mut boot(flash), new.bytes()).is_ok();
        let cuts = every_cut(&released(&history[..count]), action, |mut flash| {
            let now = booted(&mut flash).unwrap();
            assert!(now == history[count - 1].bytes() || now == new.bytes());
            update(&mut boot(&mut flash), last.bytes()).unwrap();
            assert_eq!(booted(&mut flash).unwrap(), last.bytes());
            boot(&mut flash).rollback().unwrap();
            assert_eq!(booted(&mut flash).unwrap(), now);
            0
        });
        assert!(cuts >= 25);
    }
}

#[test]
fn a_factory_image_of_either_layout_wins_over_a_store_of_the_other() {
    let shell = shell!();
    shell.write("m.tvm", small(5).bytes());
    let (old, mut new) = (released(&[0, 1].map(small)), released(&[]));
    (0..4).for_each(|seed| update(&mut boot(&mut new), small(seed).bytes()).unwrap());
    for (mut flash, size) in [(new, "128K"), (old, "316K")] {
        shell.ok(&format!(
            "export m.tvm --format bin --slot-size {size} -o m.bin"
        ));
        // A programmer skips pages of ones.
        for (image, page) in shell
            .read("m.bin")
            .chunks(4096)
            .zip(flash.bytes.chunks_mut(4096))
        {
            if image != [0xFF; 4096] {
                page.copy_from_slice(image);
            }
        }
        assert_eq!(booted(&mut flash).unwrap(), small(5).bytes());
        assert_eq!(boot(&mut flash).previous(), None);
        // So does firmware that still has the former slots.
        let former = boot(RamFlash(flash.bytes[..2 * FORMER].to_vec()));
        assert_eq!(former.model_bytes(), Some(small(5).bytes()));
    }
}

#[test]
fn the_released_store_boots_from_a_boards_flash() {
    let store = fs::read(root().join("tests/frozen/v1/store.bin")).unwrap();
    let mut flash = released(&[]);
    for (slot, bytes) in store.chunks(store.len() / 2).enumerate() {
        flash.bytes[slot * FORMER..][..bytes.len()].copy_from_slice(bytes);
    }
    assert_eq!(
        booted(&mut flash).unwrap(),
        fs::read(root().join("tests/frozen/v1/rules.tvm")).unwrap()
    );
}
