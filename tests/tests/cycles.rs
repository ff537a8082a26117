//! The cycles that `bench` models, and those that `inspect` estimates.

use crate::vision::pictures::{astronaut, backgrounds, crowd, judged};
use serde_json::Value;
use std::fs;
use tinyvote_tests::{Shell, shell};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value}"))
}

/// The imported detector's weights are random, so each of its anchors gives a box. No estimate can
/// foresee what it takes to merge those.
fn is_crowd(model: &str, part: &Value) -> bool {
    model == "imported-anchors.tvm" && part["name"] == "merging"
}

/// Holds `inspect`'s estimate for `model` to what `bench` gives for `inputs`, and that to having
/// these `parts`.
#[track_caller]
fn assert_estimated(shell: &Shell, model: &str, inputs: &str, parts: &[&str]) {
    let estimate = &shell.json(&format!("inspect {model}"))["estimated_cycles"];
    for core in ["m0", "m4"] {
        let cost = shell.json(&format!("bench {model} {inputs} --device qemu:{core}"));
        let mean = number(&cost["mean_cycles"]);
        let found = cost["parts"].as_array().unwrap();
        let foreseen = found.iter().filter(|part| !is_crowd(model, part));
        let ratio = number(&estimate[core]) / foreseen.map(|it| number(&it["cycles"])).sum::<f64>();
        println!("{model} on {core}: {mean:.0} cycles, estimated at {ratio:.2} of that");
        assert!((0.85..=1.15).contains(&ratio), "{model}, {core}: {ratio}");
        let sum: f64 = found.iter().map(|part| number(&part["cycles"])).sum();
        assert!((sum - mean).abs() < 1.0, "{cost}");
        for name in parts {
            let is_it = |part: &Value| part["name"] == *name && number(&part["cycles"]) > 0.0;
            assert!(found.iter().any(is_it), "no {name} in {cost}");
        }
    }
}

/// Keeps the heading and every tenth row of `table` in `some.csv`.
fn thin(shell: &Shell, table: &str) {
    let text = String::from_utf8(shell.read(table)).unwrap();
    shell.write(
        "some.csv",
        Vec::from_iter(text.lines().step_by(10)).join("\n"),
    );
}

#[test]
fn the_estimate_of_a_row_is_within_15_percent() {
    let shell = shell!();
    let row = |at: usize| {
        format!(
            "{},{},{}\n",
            ["a", "b", "c"][at % 3],
            at % 17,
            at % 3 * 9 + at % 17
        )
    };
    shell.write(
        "mixed.csv",
        String::from("kind,size,y\n") + &String::from_iter((0..200).map(row)),
    );
    for (name, table, options, part) in [
        ("both", "wine.csv", "", "decision"),
        ("network", "breast_cancer.csv", "--method mlp", "networks"),
        ("indexed", "breast_cancer.csv", "--method globoost", "rules"),
        (
            "plain",
            "wine.csv",
            "--method globoost --max-bytes 3000",
            "rules",
        ),
        ("novelty", "wine.csv", "--task novelty", "boxes"),
        ("number", "mixed.csv", "--task number", "encoding"),
    ] {
        shell.ok(&format!("train {table} {options} -o {name}.tvm"));
        thin(&shell, table);
        assert_estimated(
            &shell,
            &format!("{name}.tvm"),
            "some.csv",
            &["encoding", part],
        );
    }
}

#[test]
fn the_estimate_of_a_signal_is_within_15_percent() {
    let shell = shell!();
    crate::signals::put_motions(&shell, "train", &[3, 11]);
    shell.ok("train train --rate 100 --window 128 -o m.tvm");
    assert_estimated(
        &shell,
        "m.tvm",
        "train/3/0.csv",
        &["samples", "features", "FFT"],
    );
}

#[test]
fn the_estimate_of_a_trunk_is_within_15_percent() {
    let shell = shell!();
    for name in ["classic", "mobile"] {
        let model = format!("{name}.tvm");
        shell.write(&model, crate::trunks::imported(name).bytes());
        let inputs = crate::trunks::tflite(&format!("{name}.npy"));
        fs::copy(inputs, shell.path("m.npy")).unwrap();
        assert_estimated(
            &shell,
            &model,
            "m.npy",
            &["layer 0, input", "layer 1, conv"],
        );
    }
}

#[test]
fn the_estimate_of_a_frame_is_within_15_percent() {
    let shell = shell!();
    let wide = backgrounds()
        .into_iter()
        .filter(|it| it.dimensions() == (160, 120));
    let frames = [astronaut(200, (160, 120))].into_iter().chain(wide);
    for (at, frame) in frames.take(24).enumerate() {
        let folder = shell.path(&format!("frames/{}", at % 4));
        fs::create_dir_all(&folder).unwrap();
        frame.save(folder.join(format!("{at}.png"))).unwrap();
    }
    shell.ok("train frames --no-cnn --method mlp --force -o m.tvm");
    assert_estimated(&shell, "m.tvm", "frames/0/0.png", &["encoding", "networks"]);
    let stages = [
        "pyramid", "windows", "stage 1", "stage 2", "stage 6", "merging",
    ];
    assert_estimated(&shell, "face-fast", "frames/0", &stages);

    let at = |size: &str| shell.json(&format!("inspect face-fast --frame {size}"));
    let [usual, large] = [at("160x120"), at("320x240")];
    assert!(
        number(&large["estimated_cycles"]["m4"]) > 3.0 * number(&usual["estimated_cycles"]["m4"])
    );
    for (board, core, mhz) in [(0, "m0", 125.0), (1, "m4", 64.0)] {
        let time = number(&usual["estimated_cycles"][core]) / mhz / 1e3;
        assert!((number(&usual["boards"][board]["estimated_ms"]) - time).abs() < 1e-6);
    }
    shell.fails("inspect face-fast --frame 9000x9000", "--frame");
}

#[test]
fn the_estimate_of_a_detector_with_a_trunk_is_within_15_percent() {
    let shell = shell!();
    let frozen = tinyvote_tests::root().join("tests/frozen/v1-added");
    for (name, size) in [("single-shot", (160, 120)), ("imported-anchors", (48, 32))] {
        let model = format!("{name}.tvm");
        fs::copy(frozen.join(&model), shell.path(&model)).unwrap();
        astronaut(200, size).save(shell.path("frame.png")).unwrap();
        assert_estimated(&shell, &model, "frame.png", &[]);
    }
}

#[test]
fn the_estimate_of_the_face_model_is_within_15_percent_on_an_empty_scene_and_a_crowd() {
    let shell = shell!();
    for frame in [&backgrounds()[0], &crowd()] {
        frame.save(shell.path("frame.png")).unwrap();
        assert_estimated(&shell, "face", "frame.png", &["layer 1, conv"]);
    }
}

/// A judge looks at each box that its cascade finds, so a busy scene takes twice a calm one.
#[test]
fn the_estimate_of_a_detector_with_a_judge_is_between_a_calm_scene_and_a_busy_one() {
    let shell = shell!();
    shell.write("judged.tvm", judged().bytes());
    backgrounds()[12].save(shell.path("calm.png")).unwrap();
    backgrounds()[24].save(shell.path("busy.png")).unwrap();
    let estimate = number(&shell.json("inspect judged.tvm")["estimated_cycles"]["m4"]);
    let [calm, busy] = ["calm", "busy"].map(|name| {
        number(&shell.json(&format!("bench judged.tvm {name}.png --device qemu:m4"))["mean_cycles"])
    });
    assert!(
        calm < estimate && estimate < busy.min(1.15 * calm),
        "{calm} {estimate} {busy}"
    );
}

#[test]
fn a_clock_gives_time_on_the_cores_that_have_cycles() {
    let shell = shell!();
    shell.ok("train wine.csv --method globoost -o m.tvm");
    let line = "bench m.tvm wine.csv --device";
    let cost = shell.json(&format!("{line} qemu:m4 --mhz 64"));
    assert!((number(&cost["mean_ms"]) * 64e3 - number(&cost["mean_cycles"])).abs() < 0.01);
    assert!(number(&cost["worst_cycles"]) > number(&cost["mean_cycles"]));
    assert!(
        shell
            .ok(&format!("{line} qemu:m0 --mhz 125"))
            .contains("time at 125 MHz")
    );
    assert!(shell.json(&format!("{line} qemu:rv32"))["mean_cycles"].is_null());
    shell.fails(&format!("{line} qemu:rv32 --mhz 64"), "--mhz");
    shell.fails(&format!("{line} qemu:m4 --mhz 0"), "--mhz");
    shell.fails("inspect m.tvm --frame 96x96", "--frame");
}

#[cfg(unix)]
#[test]
fn a_wrapper_that_traces_qemu_sees_each_input_once_and_changes_no_figure() {
    use std::os::unix::fs::PermissionsExt;
    let shell = shell!();
    shell.ok("train wine.csv --method mlp --epochs 5 --force -o m.tvm");
    thin(&shell, "wine.csv");
    let (path, wrapper) = (
        std::env::var("PATH").unwrap(),
        shell.path("qemu-system-arm"),
    );
    let script =
        format!("#!/bin/sh\nPATH='{path}' exec qemu-system-arm \"$@\" -d exec,nochain -D log\n");
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let line = "bench m.tvm some.csv --device qemu:m4 --json";
    let mut command = shell.command(line.split(' '));
    let wrapped = command.env("PATH", format!("{}:{path}", shell.path("").display()));
    let wrapped = String::from_utf8(wrapped.output().unwrap().stdout).unwrap();
    assert_eq!(wrapped, shell.ok(line));

    let image = fs::read(tinyvote::deliver::Core::M4.image().unwrap()).unwrap();
    let mut tracer = tinyvote::deliver::Tracer::new(tinyvote::model::Cpu::M4, &image).unwrap();
    for line in shell.read("log").split(|&byte| byte == b'\n') {
        tracer.follow(line);
    }
    let cost: Value = serde_json::from_str(&wrapped).unwrap();
    let cycles: u64 = tracer.calls().iter().map(|call| call.cycles).sum();
    assert!((cycles as f64 - number(&cost["rows"]) * number(&cost["mean_cycles"])).abs() < 1.0);
}
