//! Training, from a table to the answers of a device.

use serde_json::{Value, json};
use std::collections::BTreeSet;
use tinyvote_tests::{Shell, shell};

const METHODS: [&str; 4] = ["auto", "globoost", "adaboost-mg", "mlp"];

/// The `row`th of a sequence that fills 0 to 1 evenly, and differently for each `column`.
fn spread(row: usize, column: usize) -> f64 {
    (row as f64 * [2.0f64, 3.0, 5.0, 7.0][column].sqrt()).fract()
}

fn table(header: &str, rows: impl Iterator<Item = String>) -> String {
    rows.fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

/// The first field of each row that `predict` prints.
fn classes(shell: &Shell, arguments: &str) -> Vec<String> {
    let printed = shell.ok(&format!("predict {arguments}"));
    let class = |line: &str| line.split(',').next().unwrap().to_owned();
    printed.lines().skip(1).map(class).collect()
}

#[test]
fn the_demo_classifies_unseen_samples_on_the_simulated_device() {
    let demo = shell!().json("demo");
    let [network, rules] = demo["models"].as_array().unwrap().as_slice() else {
        panic!("{demo}");
    };
    assert_eq!(network["vote"], "1 network of 300-8-1");
    assert!(rules["vote"].as_str().unwrap().ends_with(" rules"));
    for run in [network, rules] {
        assert!(run["accuracy_pct"].as_f64().unwrap() > 93.0, "{run}");
        assert!(run["unseen_rows"].as_u64().unwrap() > 100, "{run}");
        assert_eq!(run["rows_equal_to_host"], run["unseen_rows"]);
    }
}

#[test]
fn skewed_outlying_tiny_huge_and_constant_columns_are_all_learnt_from() {
    let shell = shell!();
    // Each column gives one bit of the class, so losing any costs half of the rows.
    let row = |row: usize| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| spread(row, column));
        let class: String = [a, b, c, d]
            .map(|x| if x > 0.5 { 'H' } else { 'L' })
            .iter()
            .collect();
        let outlying = if d > 0.99 { 1e30 } else { d };
        format!(
            "{},{},7,{},{outlying},{class}",
            a * 1e-6,
            b * 1e9,
            (c * 30.0).exp()
        )
    };
    let header = "tiny,huge,constant,skewed,outlying,class";
    shell.write("train.csv", table(header, (0..800).map(row)));
    shell.write("test.csv", table(header, (800..1200).map(row)));
    for method in METHODS {
        shell.ok(&format!("train train.csv --method {method} -o m.tvm"));
        let error = shell.json("eval m.tvm test.csv")["error_pct"]
            .as_f64()
            .unwrap();
        assert!(error < 15.0, "{method}: {error}");
    }
}

#[test]
fn labels_come_back_by_name_whatever_the_row_order() {
    let shell = shell!();
    shell.write("new.csv", "x\n10\n110\n210\n");
    for names in [["3", "10", "2"], ["zebra", "Äpfel", "no entry"]] {
        let row = |row: usize| format!("{},{}", row % 3 * 100 + row / 3, names[row % 3]);
        for rows in [
            table("x,y", (0..60).map(row)),
            table("x,y", (0..60).rev().map(row)),
        ] {
            shell.write("t.csv", rows);
            for method in METHODS {
                shell.ok(&format!("train t.csv --method {method} -o m.tvm"));
                assert_eq!(classes(&shell, "m.tvm new.csv"), names, "{method}");
            }
        }
    }
}

#[test]
fn arff_with_nominal_and_missing_values_trains() {
    let shell = shell!();
    let header = "@relation r\n@attribute t numeric\n@attribute sky {sun,rain,fog}\n\
                  @attribute go {yes,no}\n@data";
    let row = |row: usize| {
        let (t, sky) = (spread(row, 0), ["sun", "rain", "fog"][row % 3]);
        match (sky, row % 4) {
            ("rain", 0) => "?,rain,no".into(),
            _ => format!(
                "{t},{sky},{}",
                if sky != "rain" && t > 0.4 {
                    "yes"
                } else {
                    "no"
                }
            ),
        }
    };
    shell.write("t.arff", table(header, (0..240).map(row)));
    shell.write("new.csv", "t,sky\n0.9,fog\n0.1,fog\n0.9,rain\n?,rain\n");
    for method in METHODS {
        shell.ok(&format!("train t.arff --method {method} -o m.tvm"));
        assert_eq!(
            classes(&shell, "m.tvm new.csv"),
            ["yes", "no", "no", "no"],
            "{method}"
        );
    }
}

#[test]
fn train_compares_floats_with_integers_only_where_there_are_networks() {
    let shell = shell!();
    let rules = shell.json("train wine.csv --method globoost -o m.tvm");
    assert_eq!(rules["quantization"], Value::Null);
    let line = "train breast_cancer.csv --method mlp -o m.tvm";
    let compared = &shell.json(line)["quantization"];
    assert_eq!(compared["rows"], 569);
    assert_eq!(
        compared["integer_wrong"],
        shell.json("eval m.tvm breast_cancer.csv")["wrong"]
    );
    assert!(compared["changed_decisions"].as_u64().unwrap() <= 2);
    assert_eq!(compared["clipped_weights"], 0);
    assert!(shell.ok(line).contains("in floats"));
}

#[test]
fn printed_bounds_are_exact_to_the_last_bit_of_a_reading() {
    let shell = shell!();
    for scale in [1e-6, -3.0, 1e9] {
        let row = |row: usize| {
            let x = spread(row, 0);
            format!("{},band{}", (x * 9.0).exp() * scale, (x * 5.0) as u8 % 2)
        };
        shell.write("t.csv", table("depth,band", (0..100).map(row)));
        shell.ok("train t.csv --method globoost -o m.tvm");
        let inspected = shell.json("inspect m.tvm");
        let range = |rule: &Value| {
            ["min", "max"].map(|end| {
                rule["conditions"][0][end]
                    .as_f64()
                    .map(|bound| bound as f32)
            })
        };
        let ranges: Vec<_> = inspected["rules"]
            .as_array()
            .unwrap()
            .iter()
            .map(range)
            .collect();
        assert_eq!(ranges.len(), 5);
        let bounds = ranges.iter().flatten().flatten();
        let probes: Vec<f32> = bounds
            .flat_map(|b| [b.next_down(), *b, b.next_up()])
            .collect();
        shell.write(
            "probes.csv",
            table("depth", probes.iter().map(f32::to_string)),
        );
        let (listed, explained) = (
            shell.ok("inspect m.tvm"),
            shell.ok("predict m.tvm probes.csv --explain"),
        );
        assert_eq!(explained.lines().count(), 1 + 3 * 8);
        for (&x, line) in probes.iter().zip(explained.lines().skip(1)) {
            let inside = |[min, max]: &[Option<f32>; 2]| {
                min.is_none_or(|min| x >= min) && max.is_none_or(|max| x <= max)
            };
            assert_eq!(
                ranges.iter().any(inside),
                !line.contains("no rule fired"),
                "{x}: {line}"
            );
            for bound in ranges
                .iter()
                .filter(|range| inside(range))
                .flatten()
                .flatten()
            {
                let bound = format!("{bound:?}");
                assert!(
                    line.contains(&bound) && listed.contains(&bound),
                    "{x}: {line}"
                );
            }
        }
    }
}

#[test]
fn explanations_use_the_tables_own_words() {
    let shell = shell!();
    shell.write(
        "t.csv",
        "skin,fruit\n".to_owned() + &"rough,pear\nsmooth,apple\n".repeat(5),
    );
    shell.ok("train t.csv --method globoost -o m.tvm");
    let explained = shell.ok("predict m.tvm t.csv --explain");
    assert_eq!(explained.lines().next(), Some("class,score,rules"));
    let rules = ["if skin is rough then pear", "if skin is smooth then apple"];
    for (line, rule) in explained.lines().skip(1).zip(rules.iter().cycle()) {
        assert!(
            line.contains(rule) && line.matches("if ").count() == 1,
            "{line}"
        );
    }
}

#[test]
fn a_device_prints_exactly_what_the_host_prints() {
    let shell = shell!();
    for method in METHODS {
        shell.ok(&format!(
            "train wine.csv --method {method} --unsure-below 0.9 -o m.tvm"
        ));
        for line in [
            "predict m.tvm wine.csv --probability --explain",
            "eval m.tvm wine.csv --json",
        ] {
            for device in ["sim", "qemu:m4"]
                .iter()
                .take(if method == "auto" { 2 } else { 1 })
            {
                let on_device = shell.ok(&format!("{line} --device {device}"));
                assert_eq!(on_device, shell.ok(line), "{method}, {device}");
            }
        }
    }
}

#[test]
fn no_rule_fires_for_a_dead_sensor() {
    let shell = shell!();
    let row = |row: usize| match row % 10 {
        0 => "?,?,on".into(),
        _ => format!(
            "{row},{},{}",
            ["a", "b"][row % 2],
            if row > 30 { "on" } else { "off" }
        ),
    };
    shell.write("t.csv", table("x,mode,state", (0..60).map(row)));
    shell.write("dead.csv", "x,mode,state\n?,?,on\n");
    for method in &METHODS[..3] {
        shell.ok(&format!(
            "train t.csv --include x --method {method} -o m.tvm"
        ));
        assert_eq!(
            shell.json("eval m.tvm dead.csv --device sim")["no_rule_fired"],
            1
        );
        assert_eq!(
            shell.json("eval m.tvm t.csv")["no_rule_fired"],
            6,
            "{method}"
        );
        assert!(
            shell
                .ok("predict m.tvm dead.csv --explain")
                .ends_with(",no rule fired\n")
        );
    }
}

#[test]
fn tiny_tables_give_a_model_that_knows_its_rows() {
    let shell = shell!();
    let tables = [
        "x,y\n1,a\n2,b\n",
        "x,y\non,a\noff,b\n",
        "x,y\n1,a\n2,b\n3,c\n",
        "x,y\n1,a\n2,a\n3,a\n4,a\n5,a\n9,b\n",
        "x,z,y\n1,?,a\n2,5,b\n1,?,a\n2,5,b\n",
    ];
    for rows in tables {
        shell.write("t.csv", rows);
        for method in METHODS {
            shell.ok(&format!("train t.csv --method {method} -o m.tvm"));
            assert_eq!(
                shell.json("eval m.tvm t.csv")["wrong"],
                0,
                "{method}: {rows}"
            );
            let options = "--class-weight balanced --unsure-below 0.6";
            shell.ok(&format!("train t.csv --method {method} {options} -o m.tvm"));
        }
    }
}

#[test]
fn tables_with_nothing_to_learn_give_a_model_or_the_cause() {
    let shell = shell!();
    for method in METHODS {
        let train = format!("train t.csv --method {method} -o m.tvm");
        shell.write("t.csv", "x,y\n1,a\n1,b\n2,a\n2,b\n");
        shell.ok(&train);
        assert_eq!(shell.json("eval m.tvm t.csv")["wrong"], 2);
        shell.write("t.csv", "x,y\n1,a\n1,b\n");
        shell.fails(&train, "every column is constant");
        shell.write("t.csv", "x,y\n1,a\n2,b\n");
        shell.fails(&format!("{train} --recall 0.9"), "too few");
        shell.fails(
            &format!("cv t.csv --method {method} --folds 3"),
            "--folds must be from 2 to",
        );
        shell.fails(
            &format!("cv t.csv --method {method} --folds 2"),
            "in fold 0",
        );
    }
}

#[test]
fn class_names_stay_text_in_spreadsheets_and_terminals() {
    let shell = shell!();
    let names = [
        "=1+1",
        "\x1b[2Jwiped",
        "\"a,\"\"b\"\"\"",
        "\"two\nlines\"",
        "-1",
    ];
    let row = |row: usize| format!("{},{}", row / 12 * 100 + row, names[row / 12]);
    shell.write("t.csv", table("@x\x1b[1m,y\x07", (0..60).map(row)));
    for line in [
        "train t.csv --positive \x1b[2Jwiped --recall 0.9 -o m.tvm",
        "train t.csv --class-weight nobody=2 -o m.tvm",
        "train t.csv -o m.tvm",
        "cv t.csv --folds 2",
        "eval m.tvm t.csv",
        "inspect m.tvm",
        "predict m.tvm t.csv --explain",
    ] {
        let output = shell.run(line);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("\\u{1b}[2Jwiped"), "{line}: {said}");
        assert!(
            !said.contains(|c: char| c.is_control() && c != '\n'),
            "{line}: {said:?}"
        );
    }
    let printed = shell.ok("predict m.tvm t.csv");
    let cells = printed
        .lines()
        .skip(1)
        .map(|line| line.rsplit_once(',').unwrap().0);
    let safe = ["'=1+1", "\\u{1b}[2Jwiped", names[2], "two\\nlines", "-1"];
    assert_eq!(BTreeSet::from_iter(cells), safe.into());
    let exact = shell.json("inspect m.tvm");
    assert!(
        exact["classes"]
            .as_array()
            .unwrap()
            .contains(&json!("two\nlines"))
    );
}
