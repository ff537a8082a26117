//! One long table whose label changes over time is a signal.

use super::{motion, put};
use tinyvote::testing::Random;
use tinyvote_tests::shell;

/// Four people, who each do three things for four seconds. No single row tells which.
fn log(header: &str, seed: usize, row: impl Fn(usize, [i32; 2], usize, u32) -> String) -> String {
    let stretches = (0..4).flat_map(|person| [5, 9, 20].map(|hertz| (person, hertz)));
    let samples = stretches.flat_map(|(person, hertz)| {
        let all = motion(hertz, 400, seed + 30 * person + hertz as usize);
        all.into_iter().map(move |sample| (sample, person, hertz))
    });
    let rows = samples
        .enumerate()
        .map(|(at, (sample, person, hertz))| row(at, sample, person, hertz) + "\n");
    format!("{header}\n{}", String::from_iter(rows))
}

fn timed(seed: usize) -> String {
    log("timestamp,x,y,label", seed, |at, [x, y], _, hertz| {
        format!("{},{x},{y},hz{hertz}", 10 * at)
    })
}

const SMALL: &str = "--method globoost --rounds 20";

#[test]
fn train_cv_and_eval_take_each_stretch_for_a_recording() {
    let shell = shell!();
    shell.write("a.csv", timed(0));
    shell.write("b.csv", timed(500));
    let notes = shell.notes(&format!("train a.csv {SMALL} -o m.tvm"));
    assert!(
        notes.contains("12 recordings: samples of 2 whole numbers (x, y) at 100 Hz"),
        "{notes}"
    );
    let validated = shell.json(&format!("cv a.csv {SMALL} --folds 2"));
    assert!(
        validated["rows"] == 12 && validated["wrong"] == 0,
        "{validated}"
    );
    let figures = shell.json("eval m.tvm b.csv");
    assert!(figures["rows"] == 12 && figures["wrong"] == 0, "{figures}");
    assert!(
        figures["labelled_events"] == 12 && figures["missed"] == 0,
        "{figures}"
    );

    shell.ok(&format!("train a.csv --rows {SMALL} -o rows.tvm"));
    assert!(
        shell.json("eval rows.tvm b.csv")["error_pct"]
            .as_f64()
            .unwrap()
            > 40.0
    );
}

#[test]
fn a_log_needs_no_clock_and_keeps_its_people_and_its_lost_rows_apart() {
    let shell = shell!();
    let plain = log("doing,x,y,person", 0, |_, [x, y], person, hertz| {
        format!("{hertz},{x},{y},{person}")
    });
    shell.write("plain.csv", plain);
    let notes = shell.notes(&format!("train plain.csv --label doing {SMALL} -o m.tvm"));
    assert!(
        notes.contains("12 recordings: samples of 2 whole numbers (x, y)"),
        "{notes}"
    );
    let validated = shell.json(&format!(
        "cv plain.csv --label doing --group person {SMALL}"
    ));
    assert!(
        validated["folds"] == 4 && validated["wrong"] == 0,
        "{validated}"
    );

    // Lost rows are put back, and the labels must stay with their samples.
    for (name, seed) in [("logs/a.csv", 0), ("logs/b.csv", 200)] {
        let all = timed(seed);
        let kept = all
            .split_inclusive('\n')
            .enumerate()
            .filter(|(at, _)| at % 8 != 3);
        put(&shell, name, String::from_iter(kept.map(|it| it.1)));
    }
    shell.ok(&format!("train logs {SMALL} --window 64 -o m.tvm"));
    let figures = shell.json("eval m.tvm logs");
    assert!(figures["rows"] == 24 && figures["wrong"] == 0, "{figures}");
    assert!(
        figures["worst_delay_seconds"].as_f64().unwrap() < 1.3,
        "{figures}"
    );
}

#[test]
fn slow_readings_and_drift_stay_a_table() {
    let (shell, random) = (shell!(), &mut Random::new(0, "readings", 0));
    let (mut text, mut drift) = (String::from("millis,level,drift,state\n"), 0.0);
    for at in 0..1200 {
        drift += random.peaked(1.0);
        text += &format!(
            "{},{},{drift},s{}\n",
            100 * at,
            (at / 300) as f32 + random.peaked(0.4),
            at / 300
        );
    }
    shell.write("slow.csv", text);
    assert!(
        shell
            .notes(&format!("train slow.csv {SMALL} -o m.tvm"))
            .contains("1200 rows")
    );
    assert!(
        shell
            .notes(&format!("train slow.csv {SMALL} --window 32 -o m.tvm"))
            .contains("4 recordings")
    );
}
