//! A device that learns its own machine.

use super::{table, trained};
use crate::delivery::power_cuts::every_cut;
use crate::delivery::signed::{SECRET_PEM, key, keyed};
use crate::delivery::store::{boot, update, upload};
use crate::delivery::{models::small, strict_flash::StrictFlash};
use crate::{checked, frozen::thaw};
use tinyvote::data::{self, table::Labels};
use tinyvote::{Trained, testing::Random};
use tinyvote_firmware::store::{Error, MappedFlash, RamFlash, Store};
use tinyvote_firmware::{Classifier, Learning, Lesson, self_test};
use tinyvote_tests::{Shell, shell};

const HEADER: &str = "speed,current,heat";

/// The readings of a pump under this `load`, from numbers between -1 and 1.
pub fn pump(load: f32, [a, b, c, d]: [f32; 4]) -> [f32; 3] {
    [
        100.0 + 2.0 * (a + d) - 5.0 * load,
        10.0 + 0.5 * (b + d) + 1.5 * load,
        40.0 + c,
    ]
}

fn rows(load: f32, count: usize, seed: u64) -> String {
    let line = |draws| pump(load, draws).map(|it| it.to_string()).join(",");
    table(HEADER, (count, seed), line)
}

/// A shell with `m.tvm`, a model of the pump without load.
pub fn shipped() -> (Shell, Trained) {
    let shell = shell!();
    shell.write("idle.csv", rows(0.0, 600, 0));
    let trained = trained(&shell, "idle.csv --task novelty --max-bytes 600");
    (shell, trained)
}

/// The percent of new rows at `load` that `model` calls novel.
fn novel(shell: &Shell, model: &str, load: f32) -> f64 {
    shell.write("new.csv", rows(load, 2000, 9));
    shell
        .ok(&format!("predict {model} new.csv"))
        .matches("true,")
        .count() as f64
        / 20.0
}

fn teach(store: &mut Store<impl MappedFlash>, learning: Learning, load: f32) -> Result<(), Error> {
    let (model, random) = (store.model().unwrap(), &mut Random::new(0, "pump", 0));
    let (scratch, memory) = (&mut [0; 1024], &mut vec![0; Lesson::memory_size(&model)]);
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    let mut lesson = Lesson::new(&model, learning, memory).unwrap();
    while lesson.progress().wanted > 0 {
        let readings = pump(load, [(); 4].map(|()| random.between(-1.0, 1.0)));
        classifier.classify_floats(&readings).unwrap();
        lesson.learn(&mut classifier).unwrap();
    }
    store.keep(&lesson)
}

#[test]
fn a_state_is_added_or_replaces_all_or_is_forgotten_and_each_outlives_a_reset() {
    let (shell, trained) = shipped();
    shell.write("loaded.csv", rows(2.0, 400, 1));
    shell.write("light.csv", rows(-2.0, 400, 2));
    let (device, held) = ("--device sim:flash.bin", "held --device sim:flash.bin");
    let knows = |loads: [bool; 3]| {
        for (load, is_known) in [-2.0, 0.0, 2.0].into_iter().zip(loads) {
            let share = novel(&shell, held, load);
            assert!(
                if is_known { share <= 2.0 } else { share > 98.0 },
                "{load}: {share}"
            );
        }
    };
    shell.ok(&format!("flash m.tvm {device}"));
    knows([false, true, false]);
    let said = shell.json(&format!("device learn {device} --replay loaded.csv"));
    assert_eq!(
        (&said["examples"], &said["enough"]),
        (&400.into(), &true.into())
    );
    knows([false, true, true]);
    shell.ok(&format!("device learn {device} --replay light.csv"));
    knows([true, true, true]);

    shell.ok(&format!("export {held} -o back.tvm"));
    assert!(
        shell
            .ok("inspect back.tvm")
            .contains("learnt on a device: 2 states")
    );
    let answers = shell.ok("predict back.tvm loaded.csv --explain");
    assert_eq!(
        answers,
        shell.ok(&format!("predict {held} loaded.csv --explain"))
    );
    assert_eq!(
        answers,
        shell.ok("predict back.tvm loaded.csv --explain --device sim")
    );
    shell.ok("configure back.tvm --threshold 90 -o loose.tvm");
    assert_eq!(novel(&shell, "loose.tvm", 4.0), 0.0);

    shell.ok(&format!(
        "device learn {device} --replay loaded.csv --afresh"
    ));
    knows([false, false, true]);
    shell.ok(&format!("export {held} -o back.tvm"));
    shell.ok("configure back.tvm --threshold 0.25 -o strict.tvm");
    let novelty = &shell.json("inspect strict.tvm")["vote"]["novelty"];
    assert_eq!(novelty["learnt_states"][0]["threshold"], 0.25);
    shell.ok(&format!("device forget {device}"));
    shell.ok(&format!("export {held} -o back.tvm"));
    assert_eq!(shell.read("back.tvm"), trained.bytes());
}

#[test]
fn the_stored_rate_holds_for_a_machine_that_changes_state_during_the_lesson() {
    let (shell, _) = shipped();
    let more = |load, seed| rows(load, 500, seed).replace(&format!("{HEADER}\n"), "");
    shell.write(
        "cycle.csv",
        rows(2.5, 500, 1) + &more(-2.5, 2) + &more(2.5, 3) + &more(-2.5, 4),
    );
    for share in [0.01, 0.1] {
        shell.ok(&format!(
            "train idle.csv --task novelty --false-alarms {share} -o m.tvm"
        ));
        shell.ok("device learn m.tvm --device sim --replay cycle.csv --afresh -o own.tvm");
        let rate = (novel(&shell, "own.tvm", 2.5) + novel(&shell, "own.tvm", -2.5)) / 200.0;
        assert!(rate <= share, "{share}: {rate}");
        // No box spans the two states.
        assert_eq!(novel(&shell, "own.tvm", 0.0), 100.0);
    }
}

#[test]
fn a_lesson_of_any_length_finds_as_much_as_training_on_the_same_rows() {
    let shell = shell!();
    let (header, modes) = (
        "speed,current,heat,mode",
        ["eco", "low", "mid", "high", "top"],
    );
    let write = |name: &str, (load, fault): (f32, f32), rows: (usize, u64)| {
        let line = |[a, b, c, d]: [f32; 4]| {
            // Peaked, with tails that a long lesson sees more and more of.
            let [speed, current, heat] = pump(load, [a, b, c, d].map(|it| 2.0 * it.powi(5)));
            let mode = modes[(d.abs() * 1000.0) as usize % 5];
            format!("{speed},{},{heat},{mode}", current + fault)
        };
        shell.write(name, table(header, rows, line));
    };
    write("idle.csv", (0.0, 0.0), (600, 0));
    write("good.csv", (2.0, 0.0), (2000, 1));
    write("bad.csv", (2.0, 2.5), (500, 2));
    shell.ok("train idle.csv --task novelty -o m.tvm");
    for count in [300, 3000] {
        write("own.csv", (2.0, 0.0), (count, 3));
        shell.ok("device learn m.tvm --device sim --replay own.csv --afresh -o own.tvm");
        shell.ok("train own.csv --task novelty -o pc.tvm");
        let [false_alarms, found, by_pc] =
            ["own.tvm good.csv", "own.tvm bad.csv", "pc.tvm bad.csv"].map(|line| {
                shell
                    .ok(&format!("predict {line}"))
                    .matches("true,")
                    .count()
            });
        assert!(
            false_alarms < 40 && found + 10 >= by_pc && by_pc > 250,
            "{count}: {false_alarms}, {found}, {by_pc}"
        );
    }
}

#[test]
fn a_machine_that_starts_from_standing_still_or_warms_up_is_ordinary_throughout() {
    let (shell, _) = shipped();
    let more = |load, count, seed| rows(load, count, seed).replace(&format!("{HEADER}\n"), "");
    let still = "90,13,40\n".repeat(40) + &more(2.0, 600, 1);
    let warming = String::from_iter((0..40).map(|step| more(1.0 + step as f32 / 20.0, 30, step)));
    for (lesson, loads) in [(still, &[2.0][..]), (warming, &[1.1, 2.0, 2.9])] {
        shell.write("own.csv", format!("{HEADER}\n{lesson}"));
        shell.ok("device learn m.tvm --device sim --replay own.csv --afresh -o own.tvm");
        for &load in loads {
            let share = novel(&shell, "own.tvm", load);
            assert!(share <= 2.0, "{load}: {share}");
        }
        assert!(novel(&shell, "own.tvm", -1.0) > 98.0);
    }
}

#[test]
fn what_cannot_be_learnt_is_refused_and_changes_nothing() {
    let (shell, _) = shipped();
    let learn = "device learn --device sim:flash.bin";
    shell.fails(&format!("{learn} --replay idle.csv"), "no model");
    shell.fails("device forget --device sim:flash.bin", "no model");
    shell.ok("train wine.csv --method globoost -o wine.tvm");
    shell.fails(
        &format!("{learn} wine.tvm --replay wine.csv"),
        "finds novelty",
    );
    shell.fails(&format!("{learn} m.tvm --seconds 1"), "--replay");
    for _ in 0..4 {
        shell.ok(&format!("{learn} m.tvm --replay idle.csv"));
    }
    let flash = shell.read("flash.bin");
    shell.write("few.csv", rows(2.0, 15, 1));
    shell.fails(
        &format!("{learn} --replay few.csv --afresh"),
        "16 examples or more",
    );
    shell.fails(&format!("{learn} --replay idle.csv"), "afresh");
    shell.fails(
        &format!("{learn} --replay idle.csv --afresh --ram 400"),
        "RAM",
    );
    shell.ok("train idle.csv --task novelty -o other.tvm");
    for (replay, cause) in [("wine.csv", "speed"), ("few.csv", "16 examples")] {
        shell.fails(&format!("{learn} other.tvm --replay {replay}"), cause);
    }
    assert!(flash == shell.read("flash.bin"));
    shell.write("far.csv", rows(4.0, 100, 1));
    let said = shell.notes("device learn m.tvm --device sim --replay far.csv");
    assert!(
        said.contains("the model's range in") && !said.contains("heat"),
        "{said}"
    );
    assert_eq!(
        shell.notes("device learn m.tvm --device sim --replay idle.csv"),
        ""
    );
    shell.write("few.csv", rows(2.0, 16, 1));
    assert!(
        shell
            .ok(&format!("{learn} --replay few.csv --afresh"))
            .contains("184 more")
    );
}

#[test]
fn every_core_learns_the_same_bytes_of_readings_and_of_a_signal() {
    let (shell, of_readings) = shipped();
    shell.write("loaded.csv", rows(2.0, 100, 1));
    let sample = |[a, b, ..]: [f32; 4]| format!("{},{}", (90.0 * a) as i32, (9.0 * b) as i32);
    shell.write("hum.csv", table("a,b", (3000, 0), sample));
    let of_signal = trained(&shell, "hum.csv --task novelty --rate 100 --window 64");
    shell.write("hum.csv", table("b,a", (700, 1), sample));
    let mut devices = checked::devices();
    for (trained, file) in [(of_readings, "loaded.csv"), (of_signal, "hum.csv")] {
        let (inputs, mut learnt) = (trained.inputs().unwrap(), None);
        let read = data::for_model(
            &[shell.path(file)],
            &Default::default(),
            &inputs,
            Labels::Ignored,
        );
        let examples = read.unwrap();
        for (name, device) in &mut devices {
            device.flash(&trained, &Default::default(), &()).unwrap();
            (device.learn_from(Learning::Add, &trained, &examples, &())).unwrap();
            let held = device.held().unwrap();
            assert_eq!(held.model().learnt_states(), 1, "{name}");
            assert_eq!(&held, learnt.get_or_insert(held.clone()), "{name}");
        }
    }
}

fn survives_cuts<const W: usize, const P: usize>(trained: &Trained) {
    type Step<F> = fn(&mut Store<F>) -> Result<(), Error>;
    let mut flash = StrictFlash::<W, P>::of_size(32 << 10);
    for model in [&small(1), trained] {
        update(&mut boot(&mut flash), model.bytes()).unwrap();
    }
    let state = |flash: &mut StrictFlash<W, P>| {
        let store = boot(flash);
        assert_eq!(store.model().unwrap().bytes(), trained.bytes());
        assert_eq!(store.previous().unwrap().id, small(1).model().id());
        store.learnt().to_vec()
    };
    for step in 0..5 {
        let take = |flash: &mut StrictFlash<W, P>| {
            let steps: [Step<_>; 5] = [
                |store| teach(store, Learning::Add, 1.0),
                |store| teach(store, Learning::Add, 2.0),
                |store| teach(store, Learning::Afresh, 3.0),
                |store| store.forget(),
                |store| teach(store, Learning::Add, 4.0),
            ];
            steps[step](&mut boot(flash)).is_ok()
        };
        let (mut before, old) = (flash.clone(), state(&mut flash));
        assert!(take(&mut flash) && state(&mut before) == old);
        let new = state(&mut flash);
        assert_ne!(old, new);
        let cuts = every_cut(&before, take, |mut flash| {
            assert!([&old, &new].contains(&&state(&mut flash)));
            teach(&mut boot(&mut flash), Learning::Afresh, 1.0).unwrap();
            0
        });
        assert!(cuts >= 10);
    }
}

#[test]
fn a_power_cut_at_any_step_leaves_the_old_state_or_the_new() {
    let trained = shipped().1;
    survives_cuts::<1, 4096>(&trained);
    survives_cuts::<4, 1024>(&trained);
    survives_cuts::<64, 256>(&trained);
    survives_cuts::<2, 128>(&trained);
}

#[test]
fn what_is_learnt_belongs_to_its_model_and_leaves_the_self_test_true() {
    let (trained, mut store) = (shipped().1, boot(RamFlash(vec![0xFF; 32 << 10])));
    let states = |store: &Store<_>| store.model().unwrap().learnt_states();
    update(&mut store, trained.bytes()).unwrap();
    teach(&mut store, Learning::Afresh, 2.0).unwrap();
    self_test(&store.model().unwrap(), &mut [0; 1024]).unwrap();
    update(&mut store, small(1).bytes()).unwrap();
    assert_eq!(store.learnt(), [0; 0]);
    store.rollback().unwrap();
    assert_eq!(states(&store), 1);
    // Sent again, into either slot, it is as it was shipped.
    for _ in 0..2 {
        upload(&mut store, trained.bytes(), 64).unwrap();
        store.finish(&mut [0; 1024]).unwrap();
        assert_eq!(
            teach(&mut store, Learning::Add, 2.0),
            Err(Error::OtherLesson)
        );
        store.confirm().unwrap();
        assert_eq!(states(&store), 0);
    }
    let mut tight = boot(RamFlash(vec![0xFF; 4 << 10]));
    update(&mut tight, trained.bytes()).unwrap();
    assert!(matches!(
        teach(&mut tight, Learning::Add, 2.0),
        Err(Error::NoRoom { .. })
    ));
}

#[test]
fn a_device_with_a_key_learns_only_for_its_owner_and_its_model_stays_signed() {
    let (shell, trained) = shipped();
    let signed = key(1).sign(&trained, 1).unwrap();
    signed.write(shell.path("signed.tvm")).unwrap();
    shell.write("key", SECRET_PEM);
    shell.write("key.pub", thaw().read("key.pub"));
    let device = "--device sim:flash.bin --public-key key.pub";
    let learn = format!("device learn signed.tvm {device} --replay idle.csv");
    shell.fails(&learn, "only the owner of its key may teach it");
    shell.ok(&format!("{learn} --key key"));
    shell.fails(&format!("device forget {device}"), "only the owner");
    let info = shell.json(&format!("device info {device}"));
    assert_eq!(info["model_id"], format!("{:08x}", signed.model().id()));
    assert!(info["learnt_bytes"].as_u64().unwrap() > 0);

    // No upload of any length, which anybody may send, reaches what either model has learnt.
    let mut flash = RamFlash(vec![0xFF; 32 << 10]);
    let mut store = keyed(&mut flash);
    for _ in 0..2 {
        update(&mut store, signed.bytes()).unwrap();
        teach(&mut store, Learning::Add, 2.0).unwrap();
    }
    let learnt = store.learnt().to_vec();
    for length in (1..store.max_model_bytes() as usize).step_by(700) {
        let mut copy = keyed(RamFlash(store.flash().mapped().to_vec()));
        upload(&mut copy, &vec![0; length], 128).unwrap();
        assert_eq!(copy.learnt(), learnt);
        assert!(copy.rollback().is_err() || copy.learnt() == learnt);
    }
}
