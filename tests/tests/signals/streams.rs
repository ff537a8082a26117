//! Streams are measured through the model's trigger, which `configure` moves.

use super::{csv, motion, pushed, put, put_motions, wav};
use tinyvote::Trained;
use tinyvote::model::Settings;
use tinyvote::testing::Random;
use tinyvote_firmware::events::Events;
use tinyvote_firmware::{ClassId, Decision, Score};
use tinyvote_tests::{Shell, root, shell};

/// A model of 5 Hz, which is idle, against 20 Hz; and a minute in which 20 Hz comes three times.
fn model_and_stream() -> (Shell, Vec<[i32; 2]>) {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 20]);
    shell.ok("train train --rate 100 --window 50 --max-bytes 3K -o m.tvm");
    shell.ok("configure m.tvm --idle 5 -o m.tvm");
    let parts = [
        (5, 10),
        (20, 5),
        (5, 15),
        (20, 5),
        (5, 10),
        (20, 5),
        (5, 10),
    ];
    let samples = Vec::from_iter(
        parts
            .iter()
            .flat_map(|&(hertz, seconds)| motion(hertz, 100 * seconds, seconds)),
    );
    put(&shell, "new/a.csv", csv(&samples));
    (shell, samples)
}

#[test]
fn labels_give_misses_false_events_and_delays_however_they_were_saved() {
    let (shell, _) = model_and_stream();
    // The third burst has no label, and nothing happens in the last label.
    let clean = "10.0\t15.0\t20\n30.0\t35.0\t20\n55.5\t56.5\t20\n";
    shell.write("new/a.txt", clean);
    let figures = shell.json("eval m.tvm new");
    let counts = [
        "labelled_events",
        "missed",
        "false_events",
        "false_events_an_hour",
    ];
    assert_eq!(
        counts.map(|it| figures[it].as_f64().unwrap()),
        [3.0, 1.0, 1.0, 60.0]
    );
    assert!(
        (0.5..=0.75).contains(&figures["delay_seconds"].as_f64().unwrap()),
        "{figures}"
    );
    assert!(
        shell
            .ok("eval m.tvm new/a.csv")
            .contains("the rate is under 280 an hour")
    );
    assert_eq!(
        shell.json("eval m.tvm new --needed 30 --of 30")["missed"],
        3
    );

    let utf16 = Vec::from_iter(
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let forms = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('.', ","),
        clean.replace('\t', "  "),
        clean.replace("\t20", "\t"),
        clean.replace('\n', "\n\\\t100.000000\t2000.000000\n\n"),
        clean.replace("55.5\t56.5", "56\t56"),
        String::from_iter(clean.split_inclusive('\n').rev()),
    ];
    for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        shell.write("new/a.txt", &form);
        assert_eq!(shell.json("eval m.tvm new"), figures, "{form:?}");
    }
    for (text, expected) in [
        ("1\t2\t20\n9\t8\t20\n", "line 2 is"),
        ("10000\t15000\t20\n", "starts after its recording"),
        ("1\t2\ttwenty\n", "the label \"twenty\" is none"),
    ] {
        shell.write("new/a.txt", text);
        shell.fails("eval m.tvm new", expected);
    }
}

#[test]
fn a_threshold_and_a_hop_move_without_training() {
    let (shell, samples) = model_and_stream();
    let answers = |name: &str| pushed(&Trained::load(shell.path(name)).unwrap(), &samples);
    let lead = |said: &Decision| {
        if said.class.0 == 1 {
            said.score
        } else {
            -said.score
        }
    };
    let old =
        shell.json("configure m.tvm --threshold 1.5 --hop 50 -o new.tvm")["previous_threshold"]
            .as_f64();
    let moved = |said| lead(said) + Score::from_num(old.unwrap() - 1.5);
    let before = answers("m.tvm");
    assert!(
        before
            .iter()
            .step_by(2)
            .map(moved)
            .eq(answers("new.tvm").iter().map(lead))
    );
    shell.ok("flash new.tvm --device sim");
    shell.fails(
        "configure m.tvm --hop 51 -o new.tvm",
        "from 1 to the window",
    );
    shell.fails(
        "configure face --hop 5 -o new.tvm",
        "only for models of a signal",
    );
    shell.fails("configure m.tvm --smooth 9 -o new.tvm", "from 1 to 8");

    // Each line of the table is what that threshold gives once it is stored.
    shell.ok("train train/5 --task novelty --rate 100 --window 50 -o n.tvm");
    shell.write("new/a.txt", "10\t15\tfault\n");
    for at in shell.json("eval n.tvm new")["by_threshold"]
        .as_array()
        .unwrap()
        .iter()
        .step_by(3)
    {
        shell.ok(&format!(
            "configure n.tvm --threshold {} -o new.tvm",
            at["threshold"]
        ));
        let figures = shell.json("eval new.tvm new");
        assert!(
            figures["false_events"] == at["false_events"]
                && figures["missed_pct"] == at["missed_pct"]
        );
    }
    shell.ok("configure n.tvm --threshold 4000 -o new.tvm");
    assert!(answers("new.tvm").iter().all(|said| said.class.0 == 0));
}

#[test]
fn smoothing_gives_the_class_with_the_most_score_among_the_last_answers() {
    let trained = Trained::load(root().join("tests/frozen/v1-added/signal.tvm")).unwrap();
    let random = &mut Random::new(0, "answers", 0);
    for smooth in 1..=8 {
        let mut settings = Settings::default();
        (
            settings.smooth,
            settings.needed,
            settings.of,
            settings.release,
        ) = (Some(smooth), Some(1), Some(1), Some(1));
        let trained = trained.configured(&settings).unwrap();
        let (mut events, mut all) = (Events::new(&trained.model()).unwrap(), Vec::new());
        for _ in 0..200 {
            let (class, bits) = (
                ClassId(random.below(3) as u16),
                1 + random.below(1 << 20) as i32,
            );
            events.decided(
                &Decision::new(class, Score::from_bits(bits), false, false),
                &mut |_| {},
            );
            all.push((class, bits));
            let last = all.iter().rev().take(smooth.into());
            let total = |class: &ClassId| {
                last.clone()
                    .filter(|it| it.0 == *class)
                    .map(|it| it.1)
                    .sum::<i32>()
            };
            let best = [0, 1, 2]
                .map(ClassId)
                .into_iter()
                .max_by_key(total)
                .unwrap();
            assert_eq!(Vec::from_iter(events.active()), [(None, best)]);
        }
    }
}

#[test]
fn a_folder_of_frames_with_a_label_file_is_a_stream() {
    let shell = shell!();
    let frozen = |name: &str| std::fs::read(root().join("tests/frozen/v1").join(name)).unwrap();
    shell.write("m.tvm", frozen("detector.tvm"));
    let scene = frozen("scene.png");
    let blank = [
        &b"P5 128 96 255\n"[..],
        &Vec::from_iter((0..128 * 96).map(|at| (at % 128) as u8)),
    ]
    .concat();
    for frame in 0..30 {
        match frame % 15 {
            5..9 => put(&shell, &format!("door/{frame}.png"), &scene),
            _ => put(&shell, &format!("door/{frame}.pgm"), &blank),
        }
    }
    shell.write("door.txt", "2.5\t4.5\tface\n");
    let figures = shell.json("eval m.tvm door --fps 2");
    let counts = ["missed_pct", "false_events_an_hour", "delay_seconds"];
    assert_eq!(
        counts.map(|it| figures[it].as_f64().unwrap()),
        [0.0, 240.0, 0.5]
    );
    shell.ok("configure m.tvm --needed 5 --of 5 -o m.tvm");
    assert_eq!(shell.json("eval m.tvm door --fps 2")["missed_pct"], 100.0);
}

#[test]
fn a_recording_with_a_label_file_trains_and_the_rest_of_it_is_idle() {
    let shell = shell!();
    for (name, seed) in [("train/a", 0), ("new/a", 50)] {
        let part =
            |at: usize| super::tone([0.05, 0.2][at % 2], 3e3, [4000, 2000][at % 2], seed + at);
        put(
            &shell,
            &format!("{name}.wav"),
            wav(&Vec::from_iter((0..13).flat_map(part)), (2000, 1), 16),
        );
        let labels = (0..6).map(|at| format!("{}\t{}\tbeep\n", 3 * at + 2, 3 * at + 3));
        shell.write(&format!("{name}.txt"), String::from_iter(labels));
    }
    let options = "--no-cnn --window 256 --max-bytes 3K";
    let notes = shell.notes(&format!("train train/a.wav {options} -o m.tvm"));
    assert!(notes.contains("beep (6), other (7)"), "{notes}");
    assert_eq!(
        shell.json(&format!("cv train {options} --folds 2"))["wrong"],
        0
    );
    let figures = shell.json("eval m.tvm new --report page.html");
    assert_eq!(
        ["rows", "wrong", "missed", "false_events"].map(|it| figures[it].as_u64().unwrap()),
        [13, 0, 0, 0]
    );
    assert!(!shell.ok("events m.tvm new/a.wav").contains("other"));
}
