//! `reproduce`, on small stand-ins for the public data that are made from the built-in samples.

use image::{GrayImage, imageops};
use serde_json::Value;
use std::{fs, path::PathBuf, process::Command};
use tinyvote::testing::Random;
use tinyvote_tests::{Shell, sample, shell};

/// The rows of a sample table, as cells.
fn rows(name: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(sample(name)).unwrap();
    let cells = |line: &str| line.split(',').map(String::from).collect();
    text.lines().skip(1).map(cells).collect()
}

/// Writes the UCI problem `name`. `kinds` has the ARFF type of each column.
fn write_problem(shell: &Shell, name: &str, kinds: &str, rows: &[Vec<String>]) {
    let mut text = format!("@relation {name}\n");
    for (number, kind) in (1..).zip(kinds.split(' ')) {
        text += &format!("@attribute A{number} {kind}\n");
    }
    text += "@data\n";
    text.extend(rows.iter().map(|row| row.join(",") + "\n"));
    fs::create_dir_all(shell.path("data/tables/uci")).unwrap();
    shell.write(&format!("data/tables/uci/{name}.arff"), text);
}

fn write_wine(shell: &Shell, name: &str) {
    let kinds = "real ".repeat(13) + "{cultivar_1,cultivar_2,cultivar_3}";
    write_problem(shell, name, &kinds, &rows("wine.csv"));
}

/// A table of crx's shape with breast cancer's readings, and the classes that `label` gives.
fn write_crx(shell: &Shell, mut label: impl FnMut(&str) -> bool) {
    let kinds =
        "{b,a} real real {u,y} {g,p} {c,ff} {v,o} real {t,f} {t,f} real {t,f} {g,s} real real";
    let row = |row: &Vec<String>| {
        let cell = |(kind, cell): (&str, &String)| {
            let choices = Vec::from_iter(kind.trim_matches(['{', '}']).split(','));
            let odd = usize::from(cell.bytes().last().unwrap() % 2);
            if kind == "real" {
                cell.clone()
            } else {
                choices[odd].into()
            }
        };
        let class = if label(row.last().unwrap()) { "+" } else { "-" };
        kinds
            .split(' ')
            .zip(row)
            .map(cell)
            .chain([class.into()])
            .collect()
    };
    let rows = Vec::from_iter(rows("breast_cancer.csv").iter().step_by(8).map(row));
    write_problem(shell, "crx", &format!("{kinds} {{+,-}}"), &rows);
}

fn pictures(folder: &str) -> Vec<(String, GrayImage)> {
    let files = fs::read_dir(sample(folder)).unwrap();
    let mut paths = Vec::from_iter(files.map(|file| file.unwrap().path()));
    paths.sort();
    let named = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy().into();
        (name, image::open(path).unwrap().into_luma8())
    };
    paths.iter().map(named).collect()
}

/// The sample faces as both archives and as test scenes, and the backgrounds as negatives.
fn write_faces(shell: &Shell) {
    let save = |picture: &GrayImage, name: &str| {
        fs::create_dir_all(shell.path(name).parent().unwrap()).unwrap();
        picture.save(shell.path(name)).unwrap();
    };
    let mut photos = pictures("backgrounds");
    let mut landmarks =
        String::from("file,eye_l_x,eye_l_y,eye_r_x,eye_r_y,mouth_x,mouth_y,group\n");
    // Of the twelve boxes, this first one holds no face.
    let mut boxes = String::from("file,x,y,w,h\n01_aa.png,85,20,38,50.7\n");
    for (name, face) in pictures("faces") {
        let person: u32 = name[..2].parse().unwrap();
        if person <= 2 {
            let mut scene = photos.pop().unwrap().1;
            imageops::replace(&mut scene, &face, 30, 20);
            save(&scene, &format!("data/faces/scenes/cmu_a/{name}.png"));
            boxes += &format!("{name}.png,32,20,38,50.7\n");
        } else if person < 20 {
            let square = imageops::crop_imm(&face, 1, 8, 40, 40).to_image();
            save(&square, &format!("lfwcrop/{name}.pgm"));
        } else {
            save(&face, &format!("caltech_web/{name}.jpg"));
            landmarks += &format!("caltech_web/{name}.jpg,12,18,30,18,21,38,{person}\n");
        }
    }
    for (name, photo) in photos {
        save(&photo, &format!("data/faces/negatives/{name}.png"));
    }
    fs::create_dir(shell.path("data/faces/crops")).unwrap();
    shell.write("data/faces/crops/caltech_web_36x36.csv", landmarks);
    shell.write("data/faces/scenes/cmu_a/boxes.csv", boxes);
    for (folder, size) in [("lfwcrop", "40x40"), ("caltech_web", "36x36")] {
        let archive = format!("data/faces/crops/{folder}_{size}.tar.gz");
        let mut tar = Command::new("tar");
        tar.args(["czf", &archive, folder])
            .current_dir(shell.path(""));
        assert!(tar.status().unwrap().success());
    }
}

/// The one figure whose table, row and column are `place`.
#[track_caller]
fn figure<'a>(findings: &'a Value, place: [&str; 3]) -> &'a Value {
    let is_there = |figure: &&Value| ["table", "row", "column"].map(|key| &figure[key]) == place;
    let figures = findings["figures"].as_array().unwrap();
    let found = Vec::from_iter(figures.iter().filter(is_there));
    assert_eq!(found.len(), 1, "{place:?}");
    found[0]
}

#[track_caller]
fn mean(findings: &Value, place: [&str; 3]) -> f64 {
    figure(findings, place)["mean"].as_f64().unwrap()
}

#[track_caller]
fn assert_drawn(shell: &Shell, plot: &str, line: &str) {
    let svg = String::from_utf8(shell.read(&format!("plots/{plot}.svg"))).unwrap();
    assert!(svg.contains("<polyline") && svg.contains(line), "{plot}");
}

#[test]
fn reweighing_rules_grown_once_gives_the_errors_of_cv() {
    let shell = shell!();
    write_wine(&shell, "wine");
    let findings = shell.json("reproduce globoost --data data --runs 2 --seed 5 --plots plots");
    let cases = [
        (
            "GloBoost, coverage",
            "globoost --weights coverage",
            100,
            Some(16.08),
        ),
        (
            "GloBoost, frequency",
            "globoost --weights frequency",
            1000,
            Some(12.5),
        ),
        ("AdaBoostMG", "adaboost-mg", 100, Some(15.57)),
        (
            "AdaBoostMG, uniform",
            "adaboost-mg --weights uniform",
            100,
            None,
        ),
    ];
    for (row, method, rounds, published) in cases {
        let [first, second] = [5, 6].map(|seed| {
            let options = format!("--method {method} --rounds {rounds} --all-rules --seed {seed}");
            let validated = shell.json(&format!(
                "cv data/tables/uci/wine.arff {options} --max-bytes 1000000"
            ));
            validated["error_pct"].as_f64().unwrap()
        });
        let ours = figure(
            &findings,
            ["Mean error, %", row, &format!("{rounds} rounds")],
        );
        let near = |key: &str, value: f64| (ours[key].as_f64().unwrap() - value).abs() < 1e-6;
        assert!(near("mean", first.midpoint(second)), "{ours}");
        assert!(
            near("ci95", 12.706 * (first - second).abs() / 2.0),
            "{ours}"
        );
        assert_eq!(ours["published"].as_f64(), published);
    }
    assert_drawn(&shell, "globoost-rounds", "GloBoost, uniform");
}

#[test]
fn the_report_is_the_same_from_a_subfolder_and_on_any_thread_count() {
    let shell = shell!();
    write_wine(&shell, "wine");
    let text = shell.ok("reproduce globoost --runs 2 --data data --threads 1");
    assert_eq!(
        text,
        shell.ok("reproduce globoost --runs 2 --data data/tables --threads 3")
    );
    assert!(
        text.contains("1 of the 20") && text.contains("do not compare"),
        "{text}"
    );
    assert!(text.contains("[12.71]"), "{text}");
}

#[test]
fn only_the_leaky_protocol_seems_to_learn_random_classes() {
    let (shell, mut random) = (shell!(), Random::new(1, "classes", 0));
    write_crx(&shell, |_| random.below(2) == 0);
    let findings = shell.json("reproduce bagging --data data --runs 2 --plots plots");
    let error = |way| mean(&findings, [way, "MSE, bag of 10", "error, %"]);
    let (leaky, clean) = (error("Leaky protocol"), error("Clean protocol"));
    assert!(clean > 40.0 && leaky < clean - 8.0, "{leaky} and {clean}");
    assert_drawn(&shell, "bagging-leaky-error", "Leaky protocol");
    assert_drawn(&shell, "bagging-clean-variance-2", "VMSE 10");
}

#[test]
fn the_clean_protocol_learns_real_classes_with_each_cost() {
    let shell = shell!();
    write_crx(&shell, |class| class == "malignant");
    let findings = shell.json("reproduce bagging --data data/tables --runs 2");
    let squared = ["MSE", "VMSE 1", "VMSE 10"].map(|cost| {
        let row = format!("{cost}, bag of 10");
        let error = mean(&findings, ["Clean protocol", &row, "error, %"]);
        assert!(error < 25.0, "{cost}: {error}");
        mean(&findings, ["Clean protocol", &row, "MSE x 1000"])
    });
    assert!(squared[0] != squared[1] && squared[1] != squared[2]);
}

#[test]
fn vmse_learns_from_the_archives_and_finds_faces_in_scenes() {
    let shell = shell!();
    write_faces(&shell);
    let findings = shell.json("reproduce vmse --data data/faces --runs 2 --nu 3,0.5 --plots plots");
    assert!(mean(&findings, ["Test set, %", "nu = 0.5", "error"]) < 20.0);
    for row in ["MSE", "nu = 3"] {
        let error = mean(&findings, ["Test set, %", row, "error"]);
        assert!(error < 20.0, "{row}: {error}");
        let [real_faces, every_box] = ["at 90% of faces", "at 95% of faces"].map(|column| {
            mean(
                &findings,
                ["False alarms on CMU set A, % of windows", row, column],
            )
        });
        assert!(
            real_faces < 5.0 && every_box > real_faces,
            "{row}: {real_faces} and {every_box}"
        );
    }
    assert_drawn(&shell, "vmse-variance-faces", "VMSE");
    assert_drawn(&shell, "vmse-margin", "nu = 1");
    assert_drawn(&shell, "vmse-detection", "nu = 3");

    let archive = "data/faces/crops/lfwcrop_40x40.tar.gz";
    shell.write(archive, &shell.read(archive)[..5000]);
    shell.fails("reproduce vmse --data data", "lfwcrop_40x40.tar.gz: ");
}

#[test]
fn absent_or_wrong_data_is_named() {
    let shell = shell!();
    shell.fails(
        "reproduce globoost --data nowhere",
        "no tables/uci/NAME.arff",
    );
    shell.fails("reproduce bagging --data .", "no tables/uci/crx.arff");
    shell.fails(
        "reproduce vmse --data .",
        "no faces/crops/lfwcrop_40x40.tar.gz",
    );
    shell.fails("reproduce vmse --data . --nu NaN", "--nu must be from 0");
    shell.fails("reproduce bagging --data . --nu 2", "--nu is only for vmse");
    write_wine(&shell, "crx");
    shell.fails("reproduce bagging --data data", "crx has 15 attributes");
    shell.fails("reproduce globoost --data data --runs 1", "--runs");
    shell.fails(
        "reproduce globoost --data data --plots wine.csv",
        "cannot make the folder",
    );
}
