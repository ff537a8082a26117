//! `train --method cnn` and `--trunk`, on pictures that are drawn here.

use super::tflite;
use image::RgbImage;
use std::fs;
use tinyvote::testing::Random;
use tinyvote_tests::{Shell, shell};

const SMALL: &str = "--max-bytes 9K --epochs 30";

/// Folders of 16x16 noise with a small hook somewhere in each. The classes are its two mirror
/// images, which shrunk pixels cannot tell apart, and which mirroring would ruin.
fn hooks(red: u8) -> Shell {
    let (shell, random) = (shell!(), &mut Random::new(0, "hooks", 0));
    for (part, count) in [("learn", 200), ("check", 100)] {
        for number in 0..count {
            let mut picture = RgbImage::from_fn(16, 16, |_, _| [random.below(90) as u8; 3].into());
            let (left, top, is_left) = (
                2 + random.below(8) as u32,
                2 + random.below(8) as u32,
                number % 2 == 0,
            );
            for along in 0..5 {
                picture.put_pixel(left + along, top + 4, [red, 220, 220].into());
                picture.put_pixel(
                    left + 4 * u32::from(!is_left),
                    top + along,
                    [red, 220, 220].into(),
                );
            }
            let folder = shell.path(&format!(
                "{part}/{}",
                ["right", "left"][usize::from(is_left)]
            ));
            fs::create_dir_all(&folder).unwrap();
            picture.save(folder.join(format!("{number}.png"))).unwrap();
        }
    }
    shell
}

fn error(shell: &Shell, model: &str) -> f64 {
    shell.json(&format!("eval {model} check"))["error_pct"]
        .as_f64()
        .unwrap()
}

#[test]
fn auto_keeps_the_convolutions_that_beat_plain_pixels_and_a_device_agrees() {
    let shell = hooks(220);
    let summary = shell.json(&format!(
        "train learn {SMALL} -o auto.tvm --report page.html"
    ));
    shell.ok(&format!("train learn {SMALL} --no-cnn -o plain.tvm"));
    assert!(error(&shell, "auto.tvm") <= 3.0 && error(&shell, "plain.tvm") >= 10.0);
    assert!(shell.read("auto.tvm").len() <= 9 << 10);
    assert!(
        summary["quantization"]["changed_decisions"]
            .as_u64()
            .unwrap()
            <= 1
    );
    let [auto, plain] = ["auto", "plain"].map(|name| shell.json(&format!("inspect {name}.tvm")));
    assert_eq!(auto["provenance"]["method"], "cnn");
    assert_eq!(
        auto["trunk"]["layers"][0]["output"],
        serde_json::json!([16, 16, 1])
    );
    assert_eq!(auto["fingerprint"], plain["fingerprint"]);
    let line = "predict auto.tvm check --explain";
    assert_eq!(
        shell.ok(line),
        shell.ok(&format!("{line} --device qemu:m4"))
    );
    let page = String::from_utf8(shell.read("page.html")).unwrap();
    assert!(
        page.matches("<img alt=\"\" src=\"data:image/png;base64,iVBOR")
            .count()
            >= 5
    );

    // Firmware that suits the old model may have no convolutions.
    shell.ok(&format!("train learn {SMALL} --like plain.tvm -o like.tvm"));
    assert!(shell.json("inspect like.tvm")["trunk"].is_null());
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let shell = hooks(100);
    let train = |more: &str| {
        shell.ok(&format!(
            "train check --method cnn --max-bytes 6K --epochs 2 {more} -o m.tvm"
        ));
        shell.read("m.tvm")
    };
    let first = train("--threads 1");
    assert!(first == train("--threads 3") && first != train("--seed 1"));
}

#[test]
fn the_shape_follows_the_budgets_the_size_and_the_colour() {
    let shell = hooks(100);
    let input = |more: &str| {
        shell.ok(&format!(
            "train check --method cnn --epochs 1 --force {more} -o m.tvm"
        ));
        shell.json("inspect m.tvm")["trunk"]["layers"][0]["output"].to_string()
    };
    assert_eq!(input("--grey --resize 70x66 --max-bytes 5K"), "[66,70,1]");
    assert!(shell.read("m.tvm").len() <= 5 << 10);
    assert_eq!(input("--budget 0.5"), "[16,16,3]");
    let cost = shell.json("bench m.tvm check/left/0.png --device qemu:m4")["mean_instructions"]
        .as_f64()
        .unwrap();
    assert!((250e3..=500e3).contains(&cost), "{cost}");

    let said = shell.fails(
        "train check --method cnn --max-bytes 1K -o m.tvm",
        "--max-bytes",
    );
    input(&format!(
        "--max-bytes {}",
        said.trim().rsplit(' ').next().unwrap()
    ));
    for (line, cause) in [
        ("check --method cnn --budget 0.001", "raise --budget"),
        ("check --method mlp --budget 3", "only for convolutions"),
        (
            "check --method cnn --no-cnn",
            "--no-cnn is only for the method auto",
        ),
        ("wine.csv --method cnn", "folder of pictures"),
        ("wine.csv --colour", "only for convolutions"),
    ] {
        shell.fails(&format!("train {line} -o m.tvm"), cause);
    }
}

#[test]
fn cross_validation_trains_a_trunk_in_each_fold_and_compares_its_floats() {
    let figures = hooks(220).json(&format!(
        "cv learn --method cnn {SMALL} --folds 2 --report page.html"
    ));
    assert!(figures["error_pct"].as_f64().unwrap() <= 10.0, "{figures}");
    let compared = &figures["quantization"];
    assert!(
        compared["rows"] == 200 && compared["changed_decisions"].as_u64().unwrap() <= 3,
        "{compared}"
    );
}

#[test]
fn a_trunk_that_only_memorises_is_guessing() {
    let shell = hooks(220);
    for number in (0..200).filter(|number| number % 4 < 2) {
        let [from, to] = [number, number + 1]
            .map(|n| format!("learn/{}/{number}.png", ["left", "right"][n % 2]));
        fs::rename(shell.path(&from), shell.path(&to)).unwrap();
    }
    let said = shell.notes(&format!(
        "train learn --method cnn {SMALL} --force -o m.tvm"
    ));
    assert!(said.contains("no better than guessing"), "{said}");
}

#[test]
fn an_imported_trunk_is_kept_up_to_its_last_pooling_and_gets_a_head() {
    let shell = hooks(220);
    // A network of random weights still tells colours apart.
    for entry in ["learn", "check"]
        .iter()
        .flat_map(|part| fs::read_dir(shell.path(part).join("left")).unwrap())
    {
        let path = entry.unwrap().path();
        let mut picture = image::open(&path).unwrap().into_rgb8();
        picture
            .pixels_mut()
            .for_each(|pixel| pixel[0] = pixel[0].saturating_add(60));
        picture.save(path).unwrap();
    }
    for name in ["mobile.tflite", "dense.tflite", "keyword.tflite"] {
        fs::copy(tflite(name), shell.path(name)).unwrap();
    }
    shell.ok("train learn --trunk mobile.tflite -o m.tvm");
    assert_eq!(error(&shell, "m.tvm"), 0.0);
    let inspection = shell.json("inspect m.tvm");
    let last = inspection["trunk"]["layers"]
        .as_array()
        .unwrap()
        .last()
        .unwrap();
    assert_eq!(last["operation"], "mean 5x6");
    assert!(inspection["vote"]["rule_count"] != 0 && inspection["vote"]["network_bytes"] != 0);
    assert_eq!(
        shell.ok("predict m.tvm check"),
        shell.ok("predict m.tvm check --device sim")
    );
    assert_eq!(
        shell.json("cv check --trunk mobile.tflite --folds 2")["error_pct"],
        0.0
    );
    for (line, cause) in [
        ("learn --trunk dense.tflite", "no pooling"),
        ("learn --trunk keyword.tflite", "--pixels"),
        ("learn --trunk mobile.tflite --resize 8x8", "--resize"),
        ("learn --trunk mobile.tflite --method cnn", "--method"),
        ("learn --trunk mobile.tflite --grey", "--grey"),
        ("learn --trunk mobile.tflite --no-cnn", "--no-cnn"),
        ("learn --pixels 0,1", "only for an imported trunk"),
        ("wine.csv --trunk mobile.tflite", "only for pictures"),
    ] {
        shell.fails(&format!("train {line} -o m.tvm"), cause);
    }
}

#[test]
fn convolutions_learn_a_number_and_novelty_too() {
    let shell = hooks(220);
    for part in ["learn", "check"] {
        for (side, value) in [("left", 10), ("right", 30)] {
            fs::rename(
                shell.path(&format!("{part}/{side}")),
                shell.path(&format!("{part}/{value}")),
            )
            .unwrap();
        }
    }
    shell.ok(&format!(
        "train learn --task number --method cnn {SMALL} -o m.tvm"
    ));
    assert!(shell.json("eval m.tvm check")["r2"].as_f64().unwrap() > 0.8);
    shell.ok(&format!(
        "train learn/10 --task novelty --false-alarms 0.05 --method cnn {SMALL} -o m.tvm"
    ));
    assert!(shell.json("inspect m.tvm")["trunk"].is_object());
    assert!(shell.ok("predict m.tvm check/10").matches("true,").count() <= 5);
    fs::create_dir(shell.path("blot")).unwrap();
    let mut picture = image::open(shell.path("check/10/0.png")).unwrap().to_rgb8();
    (0..49).for_each(|at| picture.put_pixel(4 + at % 7, 4 + at / 7, [255; 3].into()));
    picture.save(shell.path("blot/0.png")).unwrap();
    assert!(shell.ok("predict m.tvm blot").contains("true,"));
}

#[test]
fn a_network_that_learnt_noise_by_heart_does_not_sound_sure() {
    let (shell, random) = (shell!(), &mut Random::new(0, "noise", 0));
    for number in 0..400 {
        let folder = shell.path(&format!(
            "{}/{}",
            ["learn", "check"][number % 2],
            number / 2 % 2
        ));
        fs::create_dir_all(&folder).unwrap();
        let picture = RgbImage::from_fn(16, 16, |_, _| [random.below(256) as u8; 3].into());
        picture.save(folder.join(format!("{number}.png"))).unwrap();
    }
    shell.ok("train learn --method cnn --max-bytes 12K --epochs 60 --unsure-below 0.9 -o m.tvm");
    let figures = shell.json("eval m.tvm check");
    assert!(
        error(&shell, "m.tvm") > 35.0
            && shell.json("eval m.tvm learn")["error_pct"]
                .as_f64()
                .unwrap()
                < 25.0
    );
    assert!(
        figures["probabilities"]["stated_pct"].as_f64().unwrap() < 65.0,
        "{}",
        figures["probabilities"]
    );
    assert!(figures["unsure"].as_u64().unwrap() >= 190);
}
