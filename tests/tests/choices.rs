//! The options of `train` and `cv`.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tinyvote_tests::{Shell, shell};

/// Two overlapping classes, of which "fault" is one row in ten.
fn rare_faults(rows: usize, seed: u64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let row = |row: usize| {
        let (centre, class) = if row.is_multiple_of(10) {
            (0.6, "fault")
        } else {
            (0.0, "ok")
        };
        let [x, y] = [(); 2].map(|()| random.random::<[f32; 3]>().iter().sum::<f32>() + centre);
        format!("{x},{y},{class}\n")
    };
    "x,y,state\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

/// Trains with `options`, and returns the summary and the figures on new rows.
fn on_rare_faults(shell: &Shell, options: &str) -> (Value, Value) {
    shell.write("train.csv", rare_faults(1200, 1));
    shell.write("test.csv", rare_faults(3000, 2));
    let summary = shell.json(&format!("train train.csv {options} -o m.tvm"));
    (summary, shell.json("eval m.tvm test.csv"))
}

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

/// Each of `choices` gives a good model, whose scores are those of no other.
fn all_differ(shell: &Shell, method: &str, choices: &[&str]) {
    let mut seen = BTreeSet::new();
    for choice in choices {
        shell.ok(&format!(
            "train wine.csv --method {method} {choice} -o m.tvm"
        ));
        assert!(
            number(&shell.json("eval m.tvm wine.csv")["error_pct"]) < 5.0,
            "{choice}"
        );
        assert!(
            seen.insert(shell.ok("predict m.tvm wine.csv")),
            "{method} {choice}"
        );
    }
}

#[test]
fn every_option_of_the_rules_changes_the_result() {
    let choices = [
        "--weights coverage",
        "--weights frequency",
        "--weights uniform",
        "--rounds 50",
        "--seed 1",
        "--weights boosted",
    ];
    all_differ(&shell!(), "globoost", &choices[..5]);
    all_differ(&shell!(), "adaboost-mg", &choices);
}

#[test]
fn all_rules_keeps_more_of_them() {
    let shell = shell!();
    let line = "train digits.csv --method globoost -o m.tvm";
    let [usual, all] = ["", "--all-rules"]
        .map(|flag| number(&shell.json(&format!("{line} {flag}"))["vote"]["rule_count"]));
    assert!(usual < all, "{usual}, {all}");
}

#[test]
fn every_option_of_the_networks_changes_the_result() {
    let choices = [
        "--nu 0",
        "--nu 3",
        "--nu 3,0,0",
        "--nu 0,0,3",
        "--nu 3 --variance global",
        "--nu 3 --variance output",
        "--nu 3 --bags 3",
        "--nu 3 --hidden 5",
        "--nu 3 --epochs 4",
        "--nu 3 --patience 1",
    ];
    all_differ(&shell!(), "mlp", &choices);
}

#[test]
fn training_stops_early_by_itself() {
    let shell = shell!();
    let [long, endless] = [500, 1_000_000].map(|epochs| {
        on_rare_faults(&shell, &format!("--method mlp --epochs {epochs}"));
        shell.read("m.tvm")
    });
    assert_eq!(long, endless);
}

#[test]
fn the_default_is_one_vote_of_networks_and_rules_with_a_fitted_mix() {
    let shell = shell!();
    let clean = &shell.json("train wine.csv -o m.tvm")["vote"];
    assert_eq!(clean["networks"].as_array().unwrap().len(), 5);
    assert!(number(&clean["rule_count"]) > 0.0);
    // Rules fit the noise of overlapping classes, and validation shows it.
    let noisy = &on_rare_faults(&shell, "").0["vote"];
    assert!(
        number(&noisy["rule_gain"]) < number(&clean["rule_gain"]) / 2.0,
        "{noisy} {clean}"
    );
}

#[test]
fn options_that_cannot_apply_are_refused_and_the_old_model_stays() {
    let shell = shell!();
    shell.write("m.tvm", "old");
    for (options, message) in [
        ("--method globoost --nu 3", "has no networks"),
        ("--method mlp --rounds 5", "has no rules"),
        ("--weights boosted", "needs --method adaboost-mg"),
        ("--nu 1,2", "one for each of the 3 classes"),
        ("--nu 1,2,3 --variance global", "needs --variance class"),
        ("--nu NaN", "--nu must be"),
        ("--hidden 0", "--hidden must be"),
        ("--bags 100000", "--bags must be"),
        ("--max-bytes 4000M", "--max-bytes must be"),
        ("--recall 95", "a share from 0 to 1"),
        ("--unsure-below 0.3", "between 0.5 and 1"),
        ("--positive cultivar_1", "needs --recall"),
        (
            "--positive rose --recall 0.9",
            "the classes are cultivar_1, ",
        ),
        ("--class-weight cultivar_1=0", "CLASS=WEIGHT"),
    ] {
        shell.fails(&format!("train wine.csv {options} -o m.tvm"), message);
        assert_eq!(shell.read("m.tvm"), b"old");
    }
}

#[test]
fn the_smallest_size_that_is_named_fits_and_one_byte_less_does_not() {
    let shell = shell!();
    for method in [
        "auto",
        "globoost",
        "adaboost-mg",
        "mlp",
        "auto --hidden 8",
        "auto --bags 2",
        "mlp --bags 3 --hidden 40",
    ] {
        for extra in [
            "",
            "--recall 0.9",
            "--class-weight balanced",
            "--unsure-below 0.99",
        ] {
            let train = |bytes: usize| {
                format!("train wine.csv --method {method} {extra} --max-bytes {bytes} -o m.tvm")
            };
            let named = |bytes: usize| -> usize {
                let said = shell.fails(&train(bytes), "needs --max-bytes");
                said.split_whitespace().last().unwrap().parse().unwrap()
            };
            let smallest = named(1);
            shell.ok(&train(smallest));
            assert_eq!(shell.read("m.tvm").len(), smallest, "{method} {extra}");
            assert_eq!(named(smallest - 1), smallest, "{method} {extra}");
        }
    }
}

#[test]
fn every_budget_is_kept_and_put_to_use() {
    let shell = shell!();
    for method in [
        "auto",
        "globoost",
        "adaboost-mg",
        "mlp",
        "auto --recall 0.9",
    ] {
        let mut sizes = Vec::new();
        for budget in [600, 641, 700, 777, 1024, 1500, 2048, 4096] {
            let line = format!("train wine.csv --method {method} --max-bytes {budget} -o m.tvm");
            let summary = shell.json(&line);
            let size = shell.read("m.tvm").len();
            assert!(
                size <= budget && summary["model_bytes"] == size,
                "{line}: {size}"
            );
            sizes.push(size);
        }
        assert!(sizes[4] > 700, "{method}: {sizes:?}");
    }
}

/// Methods with few rounds, which are enough for two columns.
const QUICK: [&str; 3] = ["auto --rounds 200", "globoost --rounds 400", "mlp"];

#[test]
fn a_class_weight_finds_more_of_that_class() {
    let shell = shell!();
    for method in QUICK {
        let recall = |weight: &str| {
            let (_, new) = on_rare_faults(&shell, &format!("--method {method} {weight}"));
            number(&new["classes"][0]["recall_pct"])
        };
        let plain = recall("");
        for weight in ["balanced", "fault=9"] {
            let weighted = recall(&format!("--class-weight {weight}"));
            assert!(
                weighted > plain + 15.0,
                "{method} {weight}: {plain}, {weighted}"
            );
        }
    }
}

#[test]
fn a_stored_threshold_meets_its_target_on_held_out_rows_and_nearly_on_new_ones() {
    let shell = shell!();
    for method in QUICK {
        let (summary, new) = on_rare_faults(&shell, &format!("--method {method} --recall 0.8"));
        let point = &summary["threshold"];
        assert_eq!(
            [&point["class"], &point["positives"]],
            [&json!("fault"), &json!(30)]
        );
        assert!(number(&point["found"]) >= 24.0, "{method}: {point}");
        assert!(number(&new["classes"][0]["recall_pct"]) > 65.0, "{method}");

        let options = format!("--method {method} --positive ok --false-alarms 0.2");
        let (summary, new) = on_rare_faults(&shell, &options);
        assert!(
            number(&summary["threshold"]["false_alarms"]) <= 6.0,
            "{summary}"
        );
        let ok = &new["classes"][1];
        assert!(number(&ok["false_alarm_pct"]) < 35.0, "{method}: {ok}");
        assert!(number(&ok["recall_pct"]) > 30.0, "{method}: {ok}");
    }
}

#[test]
fn unsure_marks_the_rows_below_the_probability_and_they_hold_the_errors() {
    let shell = shell!();
    for method in QUICK {
        let (_, new) = on_rare_faults(&shell, &format!("--method {method} --unsure-below 0.85"));
        assert!(
            number(&new["sure_error_pct"]) < 0.8 * number(&new["error_pct"]),
            "{method}"
        );
        let printed = shell.ok("predict m.tvm test.csv --probability");
        assert!(printed.starts_with("class,score,unsure,probability\n"));
        assert_eq!(new["unsure"], printed.matches(",true,").count());
        for line in printed.lines().skip(1) {
            let excess = line.rsplit(',').next().unwrap().parse::<f64>().unwrap() - 0.85;
            assert!(
                excess.abs() < 0.005 || line.contains(",true,") == (excess < 0.0),
                "{line}"
            );
        }
    }
}

/// Forty people of eight like rows each, whose class has nothing to do with their readings.
fn people() -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let person = |person: usize| {
        let [x, y, z] = random.random::<[f32; 3]>();
        format!("p{person},{x},{y},{z},{}\n", ["calm", "tense"][person % 2])
    };
    // They take turns, so that only their names show which rows belong together.
    "person,x,y,z,mood\n".to_owned() + &(0..40).map(person).collect::<String>().repeat(8)
}

#[test]
fn a_group_stays_on_one_side_of_every_split() {
    let shell = shell!();
    shell.write("t.csv", people());
    let [leaky, grouped] = ["--ignore", "--group"].map(|role| {
        let cv = shell.json(&format!(
            "cv t.csv --method globoost --folds 5 {role} person"
        ));
        let mix = shell.json(&format!("train t.csv {role} person -o m.tvm"));
        let held = shell.json(&format!("train t.csv --recall 1 {role} person -o m.tvm"));
        [
            &cv["error_pct"],
            &mix["vote"]["rule_gain"],
            &held["threshold"]["false_alarms"],
        ]
        .map(number)
    });
    // Only a split through a person lets the rules recognise anybody.
    assert!(
        leaky[0] == 0.0 && grouped[0] > 25.0,
        "{leaky:?} {grouped:?}"
    );
    assert!(leaky[1] > 2.0 * grouped[1], "{leaky:?} {grouped:?}");
    assert!(leaky[2] == 0.0 && grouped[2] > 0.0, "{leaky:?} {grouped:?}");
}

#[test]
fn a_class_with_only_one_or_two_recordings_is_still_learnt() {
    let shell = shell!();
    for (classes, recordings) in [(2, 2), (3, 3), (2, 4), (4, 7)] {
        let row = |row: usize| {
            let (recording, class) = (row % recordings, row % recordings % classes);
            format!("r{recording},{},c{class}\n", class * 100 + row % 23)
        };
        let rows: String = (0..40 * recordings).map(row).collect();
        shell.write("t.csv", format!("take,x,gesture\n{rows}"));
        for method in [
            "mlp",
            "mlp --bags 5",
            "auto",
            "auto --class-weight balanced",
        ] {
            shell.ok(&format!(
                "train t.csv --group take --method {method} -o m.tvm"
            ));
            assert_eq!(
                shell.json("eval m.tvm t.csv")["wrong"],
                0,
                "{method}, {recordings}"
            );
        }
    }
}

#[test]
fn a_faulty_folds_file_is_named_with_its_cause() {
    let shell = shell!();
    shell.write("t.csv", people());
    for (folds, message) in [
        (
            "0\n".repeat(160) + &"1\n".repeat(160),
            "rows 1 and 161, counted without the header, are of one group",
        ),
        ("0\n1\n".into(), "2 fold numbers for 320 rows"),
        ("4\n".repeat(320), "all rows are in one fold"),
        ("0\nfirst\n".into(), "row 2"),
    ] {
        shell.write("folds.txt", folds);
        shell.fails("cv t.csv --group person --folds folds.txt", message);
    }
    shell.fails(
        "cv t.csv --group person --folds 41",
        "number of groups, which is 40",
    );
}

#[test]
fn cv_is_exactly_train_without_each_fold_and_eval_on_it() {
    let shell = shell!();
    // Each half has a category and a range of its own, which must not reach the other's encoding.
    let source = rare_faults(300, 4);
    let row = |(row, line): (usize, &str)| {
        let site = ["both", "all", "even", "odd"][row % 4];
        format!("{site},{},{line}\n", (row % 7) << (row % 2 * 10))
    };
    let mut rows: Vec<String> = source.lines().skip(1).enumerate().map(row).collect();
    for row in rows.iter_mut().skip(1).step_by(6) {
        *row = row.replace(",ok", ",fault");
    }
    let write = |name: &str, first: usize, step: usize| {
        let rows: String = rows[first..].iter().step_by(step).cloned().collect();
        shell.write(name, format!("site,load,x,y,state\n{rows}"));
    };
    write("all.csv", 0, 1);
    write("0.csv", 0, 2);
    write("1.csv", 1, 2);
    shell.write("folds.txt", format!("\u{feff}{}", "3\r\n8\r\n".repeat(150)));
    for method in ["auto", "globoost", "mlp --recall 0.9"] {
        let cv = shell.json(&format!("cv all.csv --folds folds.txt --method {method}"));
        let (mut bytes, mut confusion) = (0, [[0; 2]; 2]);
        for fold in 0..2 {
            shell.ok(&format!(
                "train {}.csv --method {method} -o m.tvm",
                1 - fold
            ));
            bytes += shell.read("m.tvm").len();
            let part = &shell.json(&format!("eval m.tvm {fold}.csv"))["confusion"];
            for (cell, count) in confusion.as_flattened_mut().iter_mut().enumerate() {
                *count += part[cell / 2][cell % 2].as_u64().unwrap();
            }
        }
        assert_eq!(cv["confusion"], json!(confusion), "{method}");
        assert_eq!(number(&cv["model_bytes"]), bytes as f64 / 2.0, "{method}");
    }
}

#[test]
fn like_keeps_the_fingerprint_through_reordered_columns_and_absent_values() {
    let shell = shell!();
    let old = "1,red,ant\n2,green,ant\n5,blue,bee\n6,red,bee\n9,green,cat\n";
    shell.write("old.csv", format!("size,colour,kind\n{}", old.repeat(5)));
    let new = "red,3,50,bee\ngreen,4,60,bee\ngreen,3,90,cat\n";
    shell.write(
        "new.csv",
        format!("colour,extra,size,kind\n{}", new.repeat(8)),
    );
    let fingerprint = |line: &str| {
        shell.ok(&format!("train {line} -o m.tvm"));
        shell.json("inspect m.tvm")["fingerprint"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let old = fingerprint("old.csv");
    shell.write("old.tvm", shell.read("m.tvm"));
    assert_ne!(fingerprint("new.csv"), old);
    for method in ["auto", "globoost", "mlp", "auto --class-weight balanced"] {
        assert_eq!(
            fingerprint(&format!("new.csv --like old.tvm --method {method}")),
            old
        );
        assert_eq!(shell.json("eval m.tvm new.csv")["wrong"], 0, "{method}");
    }
    shell.write("new.csv", "size,colour,kind\n1,red,ant\n2,red,dog\n");
    shell.fails("train new.csv --like old.tvm -o m.tvm", "dog");
}
