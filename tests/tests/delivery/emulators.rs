//! The images under QEMU, through the client.

use super::models;
use tinyvote::deliver::{Connection, Core, Options, Target};

pub fn open(core: Core, ram: Option<u32>) -> Connection {
    let mut options = Options::default();
    options.ram = ram;
    Connection::open(&Target::Qemu(core), &options).unwrap()
}

#[test]
fn every_core_takes_a_64_kib_model_and_gives_it_back() {
    let trained = models::network(1, 300, 205);
    assert!(trained.bytes().len() >= 64 << 10);
    let rows = models::rows(&trained, 70);
    for &core in Core::ALL {
        let mut device = open(core, None);
        device.flash(&trained, &Default::default(), &()).unwrap();
        assert_eq!(device.held().unwrap().bytes(), trained.bytes());
        let decisions = device.classify_rows(&trained.model(), &rows).unwrap();
        assert_eq!(decisions, models::decisions(&trained, &rows), "{core:?}");
    }
}

#[test]
fn wide_rows_go_in_batches_through_the_microbits_real_ram() {
    let trained = models::network(2, 1000, 4);
    let rows = models::rows(&trained, 9);
    let mut device = open(Core::M0, Some(16 << 10));
    device.flash(&trained, &Default::default(), &()).unwrap();
    let decisions = device.classify_rows(&trained.model(), &rows).unwrap();
    assert_eq!(decisions, models::decisions(&trained, &rows));
    let status = device.info().unwrap().status;
    assert!(status.work_bytes + status.peak_stack_bytes.unwrap() < 16 << 10);
}

#[test]
fn a_row_too_wide_for_the_ram_is_refused_with_the_size_needed() {
    let trained = models::network(2, 3000, 1);
    let mut device = open(Core::M0, Some(16 << 10));
    device.flash(&trained, &Default::default(), &()).unwrap();
    let refused = device.classify_rows(&trained.model(), models::rows(&trained, 1));
    let message = format!("{:#}", refused.unwrap_err());
    assert!(
        message.contains("bytes of RAM and its work buffer has"),
        "{message}"
    );
}

/// A timer that ticks more slowly than instructions would give counts that vary with its phase.
#[test]
fn instruction_counts_repeat_exactly_and_grow_with_the_model() {
    for &core in Core::ALL {
        let mut device = open(core, None);
        let costs = [8, 16].map(|hidden| {
            let trained = models::network(3, 300, hidden);
            device.flash(&trained, &Default::default(), &()).unwrap();
            let same = vec![models::rows(&trained, 1).remove(0); 130];
            let costs = device.bench_rows(&trained.model(), same).unwrap();
            assert_eq!(costs, vec![costs[0]; 130], "{core:?}");
            costs[0]
        });
        assert_eq!(costs[0].encode, costs[1].encode);
        let growth = f64::from(costs[1].decide) / f64::from(costs[0].decide);
        assert!((1.7..2.05).contains(&growth), "{core:?}: {costs:?}");
    }
}

/// However the command dies, its end of the pipe closes.
#[test]
fn an_emulator_ends_when_its_input_does() {
    for &core in Core::ALL {
        let mut command = core.emulator(&core.image().unwrap());
        command.args(["-semihosting-config", "arg=pipe,arg=16384"]);
        assert!(command.output().unwrap().status.success());
    }
}
