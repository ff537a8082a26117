//! Cuts the power at every step of an update, and again at every step of the next one.

use super::models;
use super::store::{boot, update};
use super::strict_flash::{StrictFlash, Tear};
use tinyvote::Trained;

/// The cuts that the tests below make. `docs/updates.md` quotes it.
const CUTS: usize = 106_670;

/// Runs `action` once for each step and tear, and gives `after` the flash that each cut leaves.
/// Returns the number of cuts, with those that `after` returns.
pub fn every_cut<const W: usize, const P: usize>(
    flash: &StrictFlash<W, P>,
    action: impl Fn(&mut StrictFlash<W, P>) -> bool,
    after: impl Fn(StrictFlash<W, P>) -> usize,
) -> usize {
    let mut cuts = 0;
    for tear in Tear::ALL {
        for steps in 0.. {
            let mut flash = flash.cut_after(steps, tear);
            let succeeded = action(&mut flash);
            let was_cut = flash.power_on();
            assert_eq!(succeeded, !was_cut);
            if !was_cut {
                break;
            }
            cuts += 1 + after(flash);
        }
    }
    cuts
}

pub fn booted<const W: usize, const P: usize>(flash: &mut StrictFlash<W, P>) -> Option<Vec<u8>> {
    let steps = flash.steps;
    let file = boot(&mut *flash)
        .model()
        .map(|model| model.bytes().to_vec());
    assert_eq!(flash.steps, steps, "boot must only read");
    file
}

/// Cuts an update to the first of `models` everywhere, and after each cut one to the next. In the
/// end an update with the power on must still work.
fn cut_updates<const W: usize, const P: usize>(
    mut flash: StrictFlash<W, P>,
    models: &[Trained],
) -> usize {
    let (new, later) = models.split_first().unwrap();
    let old = booted(&mut flash);
    if later.is_empty() {
        update(&mut boot(&mut flash), new.bytes()).unwrap();
        assert_eq!(booted(&mut flash).as_deref(), Some(new.bytes()));
        return 0;
    }
    let action = |flash: &mut _| update(&mut boot(flash), new.bytes()).is_ok();
    every_cut(&flash, action, |mut flash| {
        let now = booted(&mut flash);
        assert!(now == old || now.as_deref() == Some(new.bytes()));
        cut_updates(flash, later)
    })
}

fn cuts_survived<const W: usize, const P: usize>() -> usize {
    let history: Vec<_> = (0..3).map(models::small).collect();
    // Other sizes, so that no remnant of one model can complete another.
    let updates = [(20, 12), (12, 8), (5, 1)].map(|(columns, n)| models::network(9, columns, n));
    let mut flash = StrictFlash::<W, P>::new();
    // From no model, from one, and from two with the newer in either slot.
    let mut cuts = cut_updates(flash.clone(), &updates);
    for (count, model) in history.iter().enumerate() {
        update(&mut boot(&mut flash), model.bytes()).unwrap();
        cuts += cut_updates(flash.clone(), &updates);
        if count > 0 {
            let rollback = |flash: &mut _| boot(flash).rollback().is_ok();
            cuts += every_cut(&flash, rollback, |mut flash| {
                let now = booted(&mut flash).unwrap();
                assert!(now == model.bytes() || now == history[count - 1].bytes());
                cut_updates(flash, &updates[1..])
            });
        }
    }
    cuts
}

#[test]
fn a_power_cut_at_any_step_boots_the_old_model_or_the_new() {
    let cuts = cuts_survived::<1, 4096>() // RP2040
        + cuts_survived::<4, 1024>() // nRF51
        + cuts_survived::<8, 2048>() // STM32L4
        + cuts_survived::<32, 512>()
        + cuts_survived::<64, 256>()
        + cuts_survived::<2, 128>(); // a page smaller than the record area
    assert_eq!(cuts, CUTS);
}
