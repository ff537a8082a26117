//! From folders of recordings to models, and their figures.

use super::{csv, motion, put, put_motions, tone, wav};
use tinyvote::testing::Random;
use tinyvote_tests::shell;

#[test]
fn a_recording_counts_once_and_rules_read_in_hertz() {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 9, 20]);
    put_motions(&shell, "new", &[5, 9, 20]);
    shell.ok("train train --rate 100 --max-bytes 8K --report r.html -o m.tvm");
    assert!(shell.read("m.tvm").len() <= 8192);
    let figures = shell.json("eval m.tvm new");
    assert_eq!(
        (&figures["rows"], &figures["wrong"]),
        (&18.into(), &0.into())
    );
    assert_eq!(shell.ok("predict m.tvm new").lines().count(), 19);
    let text = shell.ok("inspect m.tvm");
    assert!(
        text.contains("at 100 Hz") && text.contains(" Hz (dB)") && text.contains("if x, "),
        "{text}"
    );
    let page = String::from_utf8(shell.read("r.html")).unwrap();
    assert!(page.contains("0 of 18 recordings") && page.contains(".csv"));

    let one_thread = shell
        .command("train train --rate 100 --max-bytes 8K -o again.tvm".split(' '))
        .env("RAYON_NUM_THREADS", "1")
        .output();
    assert!(one_thread.unwrap().status.success() && shell.read("again.tvm") == shell.read("m.tvm"));
    shell.ok("train new --like m.tvm --window 50 --max-bytes 4K -o next.tvm");
    assert_eq!(
        shell.json("inspect next.tvm")["fingerprint"],
        shell.json("inspect m.tvm")["fingerprint"]
    );
}

#[test]
fn features_are_shown_in_the_units_of_the_files() {
    let shell = shell!();
    for (class, size) in [("soft", 1000.0), ("loud", 4000.0)] {
        let line = |sample: i32| format!("{:.3}\n", 1013.0 + f64::from(sample) / 1000.0);
        put(
            &shell,
            &format!("train/{class}/a.csv"),
            "p\n".to_owned()
                + &String::from_iter(tone(0.1875, size, 2000, 0).into_iter().map(line)),
        );
    }
    shell.ok("train train --rate 128 --window 128 --method globoost -o m.tvm");
    let text = shell.ok("inspect m.tvm");
    // Sines of sizes 1 and 4 have powers of 0.5 and 8.
    for (feature, wanted) in [
        ("deviation", [0.71, 2.83]),
        ("maximum", [1014.1, 1017.4]),
        ("energy from 15 to 31 Hz (dB)", [-3.0, 9.0]),
    ] {
        let range = text
            .split_once(&format!("p, {feature}: number, "))
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap();
        let near = |(end, wanted): (&str, f64)| (end.parse::<f64>().unwrap() - wanted).abs() < 0.3;
        assert!(
            range.split(" to ").zip(wanted).all(near),
            "{feature}: {range}"
        );
    }
}

/// Each recording has a pitch of its own and a random class, which only a leak could learn.
#[test]
fn no_split_parts_the_windows_of_a_recording() {
    let (shell, random) = (shell!(), &mut Random::new(0, "classes", 0));
    for hertz in 3..43 {
        put(
            &shell,
            &format!("all/{}/{hertz}.csv", random.below(2)),
            csv(&motion(hertz, 600, hertz as usize)),
        );
    }
    let options = "all --window 128 --max-bytes 16K";
    assert!(
        shell
            .notes(&format!("train {options} -o m.tvm"))
            .contains("no better than guessing")
    );
    assert!(shell.json("eval m.tvm all")["error_pct"].as_f64().unwrap() < 10.0);
    let validated = shell.json(&format!("cv {options} --folds 4"));
    assert!(
        validated["rows"] == 40 && validated["error_pct"].as_f64().unwrap() > 25.0,
        "{validated}"
    );
}

#[test]
fn one_long_recording_a_class_is_enough_to_train() {
    let shell = shell!();
    for hertz in [5, 20] {
        put(
            &shell,
            &format!("all/{hertz}/long.csv"),
            csv(&motion(hertz, 3000, 0)),
        );
    }
    assert!(
        !shell
            .notes("train all --max-bytes 4K -o m.tvm")
            .contains("warning")
    );
    put_motions(&shell, "new", &[5, 20]);
    assert_eq!(shell.json("eval m.tvm new")["wrong"], 0);
}

#[test]
fn a_signal_gives_a_number_or_is_found_novel() {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 10, 15, 20, 25]);
    put_motions(&shell, "new", &[5, 15, 25]);
    shell.ok("train train --task number --window 128 -o n.tvm");
    let figures = shell.json("eval n.tvm new");
    assert!(
        figures["rows"] == 18 && figures["rmse"].as_f64().unwrap() < 1.0,
        "{figures}"
    );

    shell.ok("train train --task novelty --ordinary 15 --rate 100 --window 128 -o o.tvm");
    assert_eq!(shell.json("eval o.tvm new")["auc"], 1.0);
    assert!(
        shell
            .ok("predict o.tvm new/25/0.csv --explain")
            .lines()
            .skip(1)
            .all(|line| line.starts_with("true,") && line.contains("\"x, "))
    );
    shell.write("one.wav", wav(&tone(0.1, 3e3, 40_000, 0), (8000, 1), 16));
    shell.write("other.wav", wav(&tone(0.2, 3e3, 4000, 0), (8000, 1), 16));
    shell.ok("train one.wav --task novelty -o o.tvm");
    let answers = shell.ok("predict o.tvm one.wav other.wav");
    assert!(
        answers.contains("\nfalse,") && answers.contains("\ntrue,"),
        "{answers}"
    );
}

/// A rising and a falling pair of tones have the same bands, so only their order tells them apart.
#[test]
fn convolutions_hear_the_order_of_sounds_within_the_budget_of_a_second() {
    let shell = shell!();
    for take in 0..24 {
        let [low, high] = [0.05, 0.2]
            .map(|cycles| tone(cycles, 500.0 * (take + 1) as f64, 3000 + 40 * take, take));
        let folder = if take % 4 == 0 { "new" } else { "train" };
        put(
            &shell,
            &format!("{folder}/up/{take}.wav"),
            wav(&[&low[..], &high].concat(), (8000, 1), 16),
        );
        put(
            &shell,
            &format!("{folder}/down/{take}.wav"),
            wav(&[high, low].concat(), (8000, 1), 16),
        );
    }
    shell.ok("train train --method cnn --epochs 40 --window 8000 -o m.tvm");
    assert!(
        shell.read("m.tvm").len() <= 48 << 10 && shell.ok("inspect m.tvm").contains("conv 3x1")
    );
    assert_eq!(shell.json("eval m.tvm new")["wrong"], 0);
    let line = "predict m.tvm new/up/0.wav new/down/4.wav";
    for core in ["m0", "m4", "m55", "rv32"] {
        assert_eq!(
            shell.ok(&format!("{line} --device qemu:{core}")),
            shell.ok(line)
        );
    }
    let cost = shell.json("bench m.tvm new/up/0.wav --device qemu:m4");
    println!("{cost}");
    assert!(
        (1e6..=6e6).contains(&cost["instructions_a_second"].as_f64().unwrap()),
        "{cost}"
    );
}

#[test]
fn one_short_recording_is_enough_for_novelty_and_a_flat_folder_is_ordinary() {
    let shell = shell!();
    let samples = motion(5, 4000, 0);
    put(&shell, "well/a.csv", csv(&samples[..2000]));
    put(&shell, "new/b.csv", csv(&samples[2000..]));
    shell.ok("train well --task novelty --rate 400 -o m.tvm");
    let figures = shell.json("eval m.tvm new");
    assert!(figures["rows"] == 1 && figures["wrong"] == 0, "{figures}");
}

#[test]
fn a_model_like_another_keeps_its_window_and_its_classes() {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 20]);
    shell.ok("train train --window 50 --hop 10 --none-of-these 0.1 --max-bytes 4K -o old.tvm");
    let again = "train train --like old.tvm --max-bytes 6K -o new.tvm";
    shell.fails(again, "--none-of-these must be given again");
    shell.ok(&format!("{again} --none-of-these 0.2"));
    let [old, new] = ["old", "new"].map(|name| shell.json(&format!("inspect {name}.tvm")));
    assert_eq!(old["fingerprint"], new["fingerprint"]);
    assert!(
        new["signal"]["window"] == 50 && new["signal"]["hop"] == 10,
        "{new}"
    );
}

#[test]
fn exported_source_says_what_firmware_must_give() {
    let shell = shell!();
    let model = tinyvote_tests::root().join("tests/frozen/v1-added/signal.tvm");
    shell.write("m.tvm", std::fs::read(model).unwrap());
    shell.ok("export m.tvm --format c -o m.h");
    shell.ok("export m.tvm --format rust -o m.rs");
    let facts =
        "MODEL_CHANNEL_COUNT == 3 && MODEL_WINDOW == 128 && MODEL_HOP == 64 && MODEL_RATE == 400.0";
    shell.write("main.c", format!("#include \"m.h\"\nint main(void) {{ return !({facts} && model_factors[2] == 1000 && *model_channels[1] == 'y'); }}"));
    shell.write("main.rs", format!("include!(\"m.rs\"); fn main() {{ assert!({facts} && MODEL_FACTORS[2] == 1000 && MODEL_CHANNELS[1] == \"y\"); }}"));
    let script = "cc -std=c99 main.c -o c && ./c && rustc -Awarnings main.rs && ./main";
    let mut sh = std::process::Command::new("sh");
    assert!(
        sh.args(["-c", script])
            .current_dir(shell.path(""))
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn one_long_recording_a_class_is_cross_validated_in_stretches() {
    let shell = shell!();
    for hertz in [3, 9, 20] {
        put(
            &shell,
            &format!("one/{hertz}/a.csv"),
            csv(&motion(hertz, 4000, hertz as usize)),
        );
    }
    let figures = shell.json("cv one --rate 100 --folds 4 --method globoost --report page.html");
    assert_eq!(
        (&figures["rows"], &figures["wrong"]),
        (&12.into(), &0.into())
    );
    assert!(
        String::from_utf8(shell.read("page.html"))
            .unwrap()
            .contains("x, the whole channel")
    );
}

#[test]
fn a_short_fault_makes_its_recording_novel_and_chance_does_not() {
    let shell = shell!();
    let mut samples = motion(9, 120_000, 0);
    put(&shell, "learn/a.csv", csv(&samples.split_off(100_000)));
    put(&shell, "new/steady/a.csv", csv(&samples));
    samples[50_000..50_100]
        .iter_mut()
        .for_each(|sample| sample[0] *= 3);
    put(&shell, "new/knock/a.csv", csv(&samples));
    shell.ok("train learn --task novelty --false-alarms 0.01 --rate 100 --window 128 -o m.tvm");
    let figures = shell.json("eval m.tvm new --ordinary steady --report page.html");
    assert_eq!(figures["confusion"], serde_json::json!([[1, 0], [0, 1]]));
    let windows = &figures["ordinary_windows"];
    let alarms = windows["false_alarms"].as_f64().unwrap();
    assert!((1.0..32.0).contains(&alarms), "{windows}");
    assert!((windows["false_alarms_an_hour"].as_f64().unwrap() / alarms - 3.6).abs() < 0.02);
}

#[test]
fn novelty_in_a_signal_is_held_to_a_rate_an_hour() {
    let shell = shell!();
    let sound =
        |cycles, seconds: usize, seed| wav(&tone(cycles, 3e3, 2000 * seconds, seed), (2000, 1), 16);
    put(&shell, "learn/a.wav", sound(0.1, 20, 0));
    put(&shell, "new/steady/a.wav", sound(0.1, 120, 1));
    put(&shell, "new/fast/a.wav", sound(0.12, 2, 2));
    let train = "train learn --task novelty --window 128 -o m.tvm";
    let said = shell.ok(train);
    assert!(
        said.contains("20 seconds of recordings are too short"),
        "{said}"
    );
    let figures = || shell.json("eval m.tvm new --ordinary steady");
    let strict = figures();
    assert!(
        strict["missed"] == 0 && strict["ordinary_windows"]["false_alarms"] == 0,
        "{strict}"
    );
    shell.ok(&format!("{train} --false-events 3000"));
    let loose = figures();
    let alarms = loose["ordinary_windows"]["false_alarms_an_hour"]
        .as_f64()
        .unwrap();
    assert!((1000.0..6000.0).contains(&alarms), "{loose}");
    assert!(loose["false_events_an_hour"].as_f64().unwrap() < 3000.0);
    shell.fails(
        "train wine.csv --task novelty --false-events 1 -o m.tvm",
        "only for recordings of known rate",
    );
}
