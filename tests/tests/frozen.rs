//! Files that were written once must load, and give the same answers, for good.

use std::{fs, path::PathBuf};
use tinyvote_firmware::{Kind, Model, scratch_size, self_test};
use tinyvote_tests::{Shell, root, shell};

const PICTURES: &str = "face.png background.png";

fn folder() -> PathBuf {
    root().join("tests/frozen/v1")
}

/// A shell in a copy of the frozen files.
pub fn thaw() -> Shell {
    let shell = shell!();
    let folders = [folder(), root().join("tests/frozen/v1-added")];
    for entry in folders.iter().flat_map(|at| fs::read_dir(at).unwrap()) {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        fs::copy(entry.path(), shell.path(&name)).unwrap();
    }
    shell
}

fn expected(name: &str) -> String {
    fs::read_to_string(folder().join(format!("{name}.csv"))).unwrap()
}

/// Self-tests the model, and compares its answers on the PC and on a device with the frozen ones.
fn check(name: &str, command: &str, inputs: &str) -> Kind {
    let shell = thaw();
    let file = shell.read(&format!("{name}.tvm"));
    let model = Model::load(&file).unwrap();
    self_test(&model, &mut vec![0; scratch_size(&model)]).unwrap();
    for device in ["", "--device sim"] {
        let line = format!("{command} {name}.tvm {inputs} {device}");
        let expected = String::from_utf8(shell.read(&format!("{name}.csv"))).unwrap();
        assert_eq!(shell.ok(&line), expected, "{line}");
    }
    model.kind()
}

#[test]
fn table_models_give_their_frozen_answers() {
    for name in ["network", "bagged", "rules", "joint"] {
        assert_eq!(check(name, "predict", "rows.csv"), Kind::Table);
    }
}

#[test]
fn a_model_with_an_index_uses_it_and_gives_its_frozen_answers() {
    let file = thaw().read("indexed.tvm");
    let index = Model::load(&file).unwrap().vote().index;
    assert!(index.is_some_and(|index| !index.is_empty()));
    check("indexed", "predict", "rows.csv");
}

#[test]
fn a_model_with_markers_gives_its_frozen_answers() {
    check("marked", "predict", "marked-rows.csv");
    let file = thaw().read("marked.tvm");
    let markers = Vec::from_iter(Model::load(&file).unwrap().markers(0));
    assert_eq!(markers, [9999.0, -999.0]);
}

#[test]
fn an_image_model_gives_its_frozen_answers() {
    let kind = check("image", "predict", PICTURES);
    assert!(matches!(kind, Kind::Image { .. }));
}

#[test]
fn a_model_with_regions_gives_its_frozen_answers_and_fingerprint() {
    check("regions", "predict", "scene.png");
    assert_eq!(
        thaw().json("inspect regions.tvm")["fingerprint"],
        "91ac42fb"
    );
}

#[test]
fn a_detector_finds_its_frozen_boxes() {
    let kind = check("detector", "detect", "scene.png --all");
    assert!(matches!(kind, Kind::Detector { .. }));
    assert!(expected("detector").lines().count() > 1);
}

#[test]
fn a_detector_with_shortcuts_finds_its_frozen_boxes() {
    check("sparse", "detect", "scene.png --all");
}

#[test]
fn a_detector_with_a_judge_finds_its_frozen_boxes_with_either_cascade() {
    check("judged", "detect", "scene.png --all");
    let shell = thaw();
    let tilted = shell.ok("detect judged.tvm scene.png --all --tilt 30");
    assert_eq!(tilted.as_bytes(), shell.read("judged-tilted.csv"));
}

#[test]
fn a_single_shot_detector_finds_its_frozen_boxes() {
    let kind = check("single-shot", "detect", "scene.png --all");
    assert!(matches!(kind, Kind::Detector { .. }));
}

#[test]
fn a_store_image_boots_and_rolls_back() {
    let shell = thaw();
    let predict = "predict held rows.csv --device sim:store.bin";
    assert_eq!(shell.ok(predict), expected("rules"));
    shell.ok("device rollback --device sim:store.bin");
    assert_eq!(shell.ok(predict), expected("network"));
}

#[test]
fn fingerprints_that_firmware_has_built_in_still_match() {
    for line in expected("fingerprints").lines() {
        let (name, fingerprint) = line.split_once(',').unwrap();
        let file = fs::read(folder().join(name)).unwrap();
        let model = Model::load(&file).unwrap();
        assert_eq!(
            format!("{:08x}", model.fingerprint()),
            fingerprint,
            "{name}"
        );
    }
}

#[test]
fn models_with_trunks_give_their_frozen_answers() {
    for name in ["cnn", "imported-mobile", "imported-branches"] {
        assert!(matches!(
            check(name, "predict", PICTURES),
            Kind::Trunk { .. }
        ));
    }
}

#[test]
fn imported_detectors_and_outputs_give_their_frozen_answers() {
    for name in ["imported-grid", "imported-anchors"] {
        check(name, "detect", "scene.png --all");
    }
    check("imported-planes", "predict", PICTURES);
}

#[test]
fn models_of_a_number_and_of_novelty_give_their_frozen_answers() {
    for name in ["number", "novelty", "none-of-these"] {
        assert_eq!(check(name, "predict", "rows.csv"), Kind::Table);
    }
}

#[test]
fn a_model_of_patches_gives_its_frozen_answers() {
    check("patches", "predict", PICTURES);
}

#[test]
fn what_a_device_has_learnt_gives_its_frozen_answers_in_a_file_and_in_a_store() {
    check("learnt", "predict", "rows.csv");
    let shell = thaw();
    shell.ok("export held --device sim:learnt-store.bin -o back.tvm");
    assert_eq!(shell.read("back.tvm"), shell.read("learnt.tvm"));
}

#[test]
fn models_of_signals_give_their_frozen_answers() {
    for name in ["signal", "signal-cnn"] {
        let kind = check(name, "predict", "motion.csv --windows");
        assert!(matches!(kind, Kind::Signal { .. }));
    }
}

#[test]
fn a_wake_word_gives_its_frozen_answers_and_events() {
    check("wake", "predict", "word.wav --windows");
    let shell = thaw();
    assert_eq!(
        shell.ok("events wake.tvm word.wav").as_bytes(),
        shell.read("wake.jsonl")
    );
}

#[test]
fn a_signed_model_verifies_and_a_keyed_store_keeps_its_release() {
    let shell = thaw();
    assert_eq!(
        shell.json("verify signed.tvm --public-key key.pub")["release"],
        2
    );
    shell.write("key", crate::delivery::signed::SECRET_PEM);
    let device = "--device sim:keyed-store.bin --public-key key.pub";
    assert_eq!(
        shell.ok(&format!("predict held rows.csv {device} --key key")),
        expected("rules")
    );
    shell.fails(&format!("device rollback {device}"), "none below 2");
}
