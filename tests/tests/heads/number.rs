//! `--task number`.

use super::{table, trained};
use tinyvote::data::{self, table::Labels};
use tinyvote_tests::{Shell, shell};

/// A curve, a step and a category, far from zero.
fn heat(shell: &Shell, name: &str, rows: (usize, u64)) {
    let line = |[a, b, c, noise]: [f32; 4]| {
        let heat =
            5000.0 + 40.0 * a * a + 30.0 * f32::from(b > 0.3) + 20.0 * f32::from(c > 0.0) + noise;
        format!("{a},{b},{},{heat}", if c > 0.0 { "open" } else { "shut" })
    };
    shell.write(name, table("a,b,door,heat", rows, line));
}

fn values(text: &str) -> Vec<f64> {
    text.lines()
        .skip(1)
        .map(|line| line.rsplit(',').next().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn each_method_predicts_in_the_labels_units_and_eval_agrees_with_predict() {
    let shell = shell!();
    heat(&shell, "train.csv", (500, 0));
    heat(&shell, "new.csv", (200, 1));
    let truths = values(&String::from_utf8(shell.read("new.csv")).unwrap());
    for (method, most) in [("auto", 3.5), ("globoost", 3.5), ("mlp", 7.0)] {
        shell.ok(&format!(
            "train train.csv --task number --method {method} -o m.tvm"
        ));
        let said = shell.ok("predict m.tvm new.csv");
        assert!(said.starts_with("value\n") && shell.read("m.tvm").len() <= 16 << 10);
        let squares = |of: &dyn Fn(usize) -> f64| {
            (0..200)
                .map(|row| (of(row) - truths[row]).powi(2))
                .sum::<f64>()
                / 200.0
        };
        let (said, mean) = (values(&said), truths.iter().sum::<f64>() / 200.0);
        let (error, variance) = (squares(&|row| said[row]), squares(&|_| mean));
        let figures = shell.json("eval m.tvm new.csv");
        let is = |key: &str, value: f64| (figures[key].as_f64().unwrap() - value).abs() < 1e-3;
        assert!(
            error.sqrt() < most && is("rmse", error.sqrt()) && is("r2", 1.0 - error / variance),
            "{method}: {figures}"
        );
        assert!(figures.get("error_pct").is_none());
    }
}

#[test]
fn the_rules_that_are_shown_add_up_to_the_value() {
    let shell = shell!();
    heat(&shell, "train.csv", (300, 0));
    let trained = trained(
        &shell,
        "train.csv --task number --method globoost --rounds 40",
    );
    let inspection = shell.json("inspect m.tvm");
    let read = data::for_model(
        &[shell.path("train.csv")],
        &Default::default(),
        &trained.inputs().unwrap(),
        Labels::Ignored,
    );
    let data = read.unwrap().dataset;
    for (row, decision) in data.rows().zip(trained.decide(&data).unwrap()) {
        let holds = |test: &serde_json::Value| {
            let at = data
                .schema
                .columns
                .iter()
                .position(|it| test["column"] == it.name)
                .unwrap();
            let end = |key: &str, none: f32| test[key].as_f64().map_or(none, |end| end as f32);
            match &data.schema.columns[at].categories {
                Some(names) => test["categories"]
                    .as_array()
                    .unwrap()
                    .contains(&names[row[at] as usize].as_str().into()),
                None => (end("min", f32::MIN)..=end("max", f32::MAX)).contains(&row[at]),
            }
        };
        let rules = inspection["rules"].as_array().unwrap().iter();
        let fired = rules.filter(|rule| rule["conditions"].as_array().unwrap().iter().all(holds));
        let sum = inspection["centre"].as_f64().unwrap()
            + fired
                .map(|rule| rule["adds"].as_f64().unwrap())
                .sum::<f64>();
        assert!((sum - f64::from(trained.model().value(&decision).unwrap())).abs() < 0.1);
    }
}

#[test]
fn cv_and_its_report_give_r2_and_noise_gets_a_warning() {
    let shell = shell!();
    heat(&shell, "train.csv", (200, 0));
    let figures = shell.json("cv train.csv --task number --folds 3 --max-bytes 2K --report r.html");
    assert!(
        figures["r2"].as_f64().unwrap() > 0.9 && figures["model_bytes"].as_f64().unwrap() <= 2048.0,
        "{figures}"
    );
    let page = String::from_utf8(shell.read("r.html")).unwrap();
    assert!(page.contains("R2 0.9") && page.contains("row ") && page.contains("door"));
    shell.write(
        "noise.csv",
        table("a,b", (200, 0), |[a, b, ..]| format!("{a},{b}")),
    );
    assert!(
        shell
            .notes("train noise.csv --task number -o m.tvm")
            .contains("no better than the mean")
    );
}

#[test]
fn labels_that_are_not_what_the_task_needs_are_named() {
    let shell = shell!();
    heat(&shell, "train.csv", (100, 0));
    shell.fails("train train.csv -o m.tvm", "--task number");
    shell.write(
        "rings.csv",
        table("a,rings", (200, 0), |[a, ..]| {
            format!("{a},{}", (15.0 * a) as i32)
        }),
    );
    assert!(
        shell
            .notes("train rings.csv --method globoost --rounds 50 -o m.tvm")
            .contains("--task number")
    );
    shell.fails(
        "train train.csv --task number --label door -o m.tvm",
        "row 2",
    );
    shell.fails(
        "train train.csv --task number --recall 0.9 -o m.tvm",
        "--recall is only for classes",
    );
    shell.write("same.csv", "a,b\n1,5\n2,5\n3,5\n");
    shell.fails("train same.csv --task number -o m.tvm", "same value");
    shell.write("holes.csv", "a;b\n1;0,5\n2;\n3;1,5\n4;-999\n5;2,5\n");
    let said = shell.notes("train holes.csv --task number --missing -999 -o m.tvm");
    assert!(
        said.contains("left out 2 rows") && said.contains("0.5 to 2.5"),
        "{said}"
    );
}
