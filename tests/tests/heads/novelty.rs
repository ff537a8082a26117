//! `--task novelty` and `--none-of-these`.

use super::{table, trained};
use tinyvote_firmware::{Classifier, Reading, Step, scratch_size};
use tinyvote_tests::{Shell, sample, shell};

/// A machine at one of two speeds, whose heat follows its speed.
fn ordinary(shell: &Shell, name: &str, rows: (usize, u64)) {
    let line = |[mode, a, b, c]: [f32; 4]| {
        let speed = if mode > 0.0 { 3000.0 } else { 1000.0 };
        format!(
            "{},{},{},{}",
            speed + 100.0 * a,
            if c > 0.0 { "left" } else { "right" },
            speed / 50.0 + b,
            5.0 + c * a
        )
    };
    shell.write(name, table("speed,side,heat,volts", rows, line));
}

#[test]
fn the_stated_rate_of_false_alarms_holds_on_new_rows() {
    let shell = shell!();
    ordinary(&shell, "train.csv", (1500, 0));
    ordinary(&shell, "new.csv", (4000, 1));
    for (option, share) in [("", 0.01), ("--false-alarms 0.1", 0.1)] {
        assert!(
            trained(&shell, &format!("train.csv --task novelty {option}"))
                .bytes()
                .len()
                <= 16 << 10
        );
        let alarms = shell.ok("predict m.tvm new.csv").matches("true,").count() as f64 / 4000.0;
        assert!(
            (share / 2.0..share * 2.0).contains(&alarms),
            "{alarms} for {share}"
        );
    }
    ordinary(&shell, "few.csv", (30, 0));
    assert!(
        shell
            .notes("train few.csv --task novelty -o m.tvm")
            .contains("below about 3.2%")
    );
}

#[test]
fn it_names_the_input_that_is_out_of_range() {
    let shell = shell!();
    ordinary(&shell, "train.csv", (500, 0));
    shell.ok("train train.csv --task novelty -o m.tvm");
    let rows = [
        "3000,left,60,5",
        "3000,left,60,9",
        "3000,left,20,5",
        "3000,up,60,5",
        ",left,60,5",
    ];
    shell.write(
        "odd.csv",
        format!("speed,side,heat,volts\n{}\n", rows.join("\n")),
    );
    let said = shell.ok("predict m.tvm odd.csv --explain");
    let lines = Vec::from_iter(said.lines());
    assert!(
        lines[0] == "novel,score,outside" && lines[1].starts_with("false,-"),
        "{said}"
    );
    // Each value of the third row is ordinary, but not with the others.
    for (line, words) in lines[2..].iter().zip([
        "volts is 9.0, not ",
        ", not ",
        "side is missing or unknown",
        "speed is missing",
    ]) {
        assert!(line.starts_with("true,") && line.contains(words), "{said}");
    }
}

#[test]
fn the_distance_is_the_mean_over_the_nearest_boxes() {
    let shell = shell!();
    ordinary(&shell, "train.csv", (200, 0));
    let trained = trained(&shell, "train.csv --task novelty");
    let (model, scratch) = (
        trained.model(),
        &mut vec![0; scratch_size(&trained.model())],
    );
    let (boxes, mut classifier) = (
        model.vote().boxes().unwrap(),
        Classifier::new(&model, scratch).unwrap(),
    );
    for step in 0..50 {
        let number = |by: f32| Reading::Number(by * step as f32);
        classifier
            .encode([
                number(90.0),
                Reading::Category(step % 3),
                number(2.0),
                number(0.2),
            ])
            .unwrap();
        let mut operands = Vec::new();
        let decision = classifier.decide_traced(|step| {
            if let Step::Slots(all) = step {
                operands.extend(all)
            }
        });
        let part = |((&bound, &value), [step, missing]): ((&u8, &u8), [u32; 2])| match value {
            255 => i64::from(missing),
            _ => (i64::from(bound) - i64::from(value)).max(0) * i64::from(step),
        };
        let mut all = Vec::from_iter(boxes.each().map(|bounds| {
            bounds
                .iter()
                .zip(&operands)
                .zip(boxes.costs())
                .map(part)
                .sum::<i64>()
        }));
        all.sort_unstable();
        let excess = all[..boxes.nearest].iter().sum::<i64>() / boxes.nearest as i64
            - i64::from(boxes.threshold);
        assert_eq!(
            (decision.class.0 == 1, i64::from(decision.score.to_bits())),
            (excess > 0, excess.abs())
        );
        assert_eq!(
            classifier
                .outside()
                .map(|far| i64::from(far.to_bits()))
                .sum::<i64>(),
            all[0]
        );
    }
}

#[test]
fn the_ordinary_rows_give_one_model_with_or_without_their_label() {
    let shell = shell!();
    let text = String::from_utf8(shell.read("breast_cancer.csv")).unwrap();
    let own = Vec::from_iter(text.lines().filter(|line| !line.ends_with("malignant")));
    shell.write("labelled.csv", own.join("\n") + "\n");
    shell.write(
        "bare.csv",
        String::from_iter(
            own.iter()
                .map(|line| line.rsplit_once(',').unwrap().0.to_owned() + "\n"),
        ),
    );
    let areas = [
        "breast_cancer.csv --ordinary benign",
        "labelled.csv",
        "bare.csv",
    ]
    .map(|input| {
        shell.ok(&format!("train {input} --task novelty -o m.tvm"));
        shell.json("eval m.tvm breast_cancer.csv --ordinary benign --report r.html")["auc"]
            .as_f64()
            .unwrap()
    });
    assert!(
        areas[0] > 0.95 && areas.iter().all(|&area| area == areas[0]),
        "{areas:?}"
    );
    assert!(
        String::from_utf8(shell.read("r.html"))
            .unwrap()
            .contains("furthest out of range")
    );
    shell.fails("eval m.tvm breast_cancer.csv", "--ordinary must be");
    shell.fails(
        "train breast_cancer.csv --task novelty --ordinary Benin -o m.tvm",
        "\"benign\"",
    );
    shell.fails(
        "train breast_cancer.csv --ordinary benign -o m.tvm",
        "only for the task novelty",
    );
    let validated = shell.json("cv breast_cancer.csv --task novelty --ordinary benign --folds 3");
    assert!(validated["auc"].as_f64().unwrap() > 0.93 && validated["rows"] == 569);
}

#[test]
fn one_glitch_among_the_ordinary_does_not_blind_its_column() {
    let shell = shell!();
    let rows = table("a,b", (300, 0), |[a, b, ..]| format!("{a},{b}"));
    shell.write("train.csv", rows + "65535,0.5\n");
    shell.ok("train train.csv --task novelty -o m.tvm");
    shell.write("new.csv", "a,b\n0.5,0.5\n4,0.5\n");
    let answers = shell.ok("predict m.tvm new.csv");
    let novel = Vec::from_iter(answers.lines().map(|line| line.starts_with("true")));
    assert_eq!(novel, [false, false, true], "{answers}");
}

#[test]
fn pictures_need_no_subfolder_and_others_are_novel() {
    let shell = shell!();
    for name in ["faces", "backgrounds"] {
        std::fs::create_dir_all(shell.path("all")).unwrap();
        std::os::unix::fs::symlink(sample(name), shell.path(&format!("all/{name}"))).unwrap();
    }
    shell.ok("train all/faces --task novelty --no-cnn -o m.tvm");
    let figures = shell.json("eval m.tvm all --ordinary faces --device qemu:m4");
    assert!(
        figures["auc"].as_f64().unwrap() > 0.85,
        "{}",
        figures["auc"]
    );
}

#[test]
fn a_classifier_says_none_of_these_and_keeps_its_classes() {
    let shell = shell!();
    let text = String::from_utf8(shell.read("digits.csv")).unwrap();
    let known = |line: &&str| !line.ends_with(",4");
    shell.write(
        "train.csv",
        Vec::from_iter(text.lines().step_by(2).filter(known)).join("\n") + "\n",
    );
    shell.ok("train train.csv --none-of-these 0.03 --max-bytes 32K --report r.html -o m.tvm");
    assert!(shell.read("m.tvm").len() <= 32 << 10);
    let figures = shell.json("eval m.tvm digits.csv");
    let last = &figures["classes"][9];
    assert_eq!(last["name"], "none of these");
    let (found, alarms) = (
        last["recall_pct"].as_f64().unwrap(),
        last["false_alarm_pct"].as_f64().unwrap(),
    );
    assert!(
        found > 50.0
            && alarms < 6.0
            && figures["classes"][0]["recall_pct"].as_f64().unwrap() > 95.0,
        "{found} {alarms}"
    );
    let vote = &shell.json("inspect m.tvm")["vote"];
    assert!(vote["network_gain"].as_f64().unwrap() > 0.1, "{vote}");
    shell.ok("train train.csv --like m.tvm --none-of-these 0.1 --max-bytes 8K -o next.tvm");
    assert_eq!(
        shell.json("inspect next.tvm")["fingerprint"],
        shell.json("inspect m.tvm")["fingerprint"]
    );
    assert_eq!(
        shell.json("cv wine.csv --none-of-these 0.05 --folds 3")["classes"][3]["name"],
        "none of these"
    );
}

#[test]
fn rare_states_neither_alarm_nor_hide_what_lies_between_them() {
    let shell = shell!();
    for seed in 0..30 {
        let random = &mut tinyvote::testing::Random::new(seed, "states", 0);
        let (count, columns) = (2 + seed as usize % 4, 2 + random.below(5));
        // In each column the states lie 30 deviations or more apart, in any order.
        let places = Vec::from_iter((0..columns).map(|_| {
            let mut places = Vec::from_iter(
                (0..count).map(|state| 40.0 * state as f32 + random.between(0.0, 10.0)),
            );
            random.shuffle(&mut places);
            places
        }));
        let mut write = |name: &str, rows: usize, off: f32| {
            let mut text = Vec::from_iter((0..columns).map(|at| format!("s{at}"))).join(",");
            for _ in 0..rows {
                // Each state has a third of the rows of the one before.
                let state = (1..count).take_while(|_| random.below(3) == 0).count();
                let odd = random.below(columns);
                let cells = places.iter().enumerate().map(|(at, places)| {
                    let noise: f32 = (0..12).map(|_| random.between(-0.5, 0.5)).sum();
                    (places[state] + if at == odd && off != 0.0 { off } else { noise }).to_string()
                });
                text += &format!("\n{}", Vec::from_iter(cells).join(","));
            }
            shell.write(name, text + "\n");
        };
        write("train.csv", 1500, 0.0);
        write("new.csv", 3000, 0.0);
        write("odd.csv", 200, [10.0, -10.0][seed as usize / 4 % 2]);
        shell.ok("train train.csv --task novelty -o m.tvm");
        let [alarms, found] = ["new", "odd"].map(|name| {
            shell
                .ok(&format!("predict m.tvm {name}.csv"))
                .matches("true,")
                .count()
        });
        assert!(
            alarms <= 60 && found == 200,
            "seed {seed}: {alarms} of 3000, and {found} of 200"
        );
    }
}

#[test]
fn a_state_that_was_seen_briefly_does_not_take_the_false_alarms() {
    let shell = shell!();
    let write = |name: &str, rows: (usize, u64), rare: f32| {
        let line = |[mode, a, b, c]: [f32; 4]| {
            format!("{},{b},{c}", a + if mode < rare { 50.0 } else { 0.0 })
        };
        shell.write(name, table("speed,heat,volts", rows, line));
    };
    write("train.csv", (3000, 0), -0.98);
    write("rare.csv", (1000, 1), 1.0);
    shell.ok("train train.csv --task novelty -o m.tvm");
    let alarms = shell.ok("predict m.tvm rare.csv").matches("true,").count();
    assert!(alarms < 100, "{alarms}");
}
