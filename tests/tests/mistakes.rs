//! Ordinary slips are named, and lose nothing.

use image::GrayImage;
use std::fs;
use tinyvote_tests::{Shell, sample, shell};

/// A shell with a model of a table that has a nominal column, and a photo.
fn desk() -> Shell {
    let shell = shell!();
    let row = |i: u32| {
        format!(
            "{},{},{}\n",
            10 + i,
            ["eco", "boost"][i as usize % 2],
            i < 15
        )
    };
    let rows: String = (0..30).map(|i| row(i * 7 % 30)).collect();
    shell.write("motor.csv", format!("heat,mode,sound\n{rows}"));
    shell.ok("train motor.csv --method globoost --max-bytes 2K -o motor.tvm");
    fs::copy(sample("astronaut.jpg"), shell.path("photo.jpg")).unwrap();
    shell
}

#[test]
fn no_output_replaces_an_input_a_table_or_a_picture() {
    let shell = desk();
    shell.write("firmware.bin", [1; 64]);
    shell.write("scan.pbm", "P1 1 1 0");
    shell.write("boxes.csv", "file,x,y,w,h\nphoto.jpg,92,34,42,54\n");
    for (line, file) in [
        ("export motor.tvm --format c -o", "motor.tvm"),
        (
            "export face --format bin --board pico --join firmware.bin -o",
            "firmware.bin",
        ),
        ("eval face boxes.csv --report", "photo.jpg"),
        ("train motor.csv -o", "wine.csv"),
        (
            "train motor.csv --like motor.tvm -o new.tvm --report",
            "motor.tvm",
        ),
        ("cv motor.csv --like motor.tvm --report", "motor.tvm"),
        ("threshold face 3 -o", "photo.jpg"),
        ("threshold face 3 -o", "scan.pbm"),
    ] {
        let before = shell.read(file);
        shell.fails(&format!("{line} {file}"), "would be overwritten");
        assert_eq!(shell.read(file), before, "{line}");
    }
}

#[test]
fn wrong_files_and_idle_options_are_named() {
    let shell = desk();
    shell.write("cut.jpg", &shell.read("photo.jpg")[..3000]);
    shell.write("outside.csv", "file,x,y,w,h\nphoto.jpg,920,34,42,54\n");
    fs::create_dir(shell.path("mixed")).unwrap();
    shell.write("mixed/a.jpg", shell.read("photo.jpg"));
    shell.write("mixed/b.tif", "II*\0");
    let rows: String = (0..30).map(|i| format!("{i:#x},{}\n", i % 2)).collect();
    shell.write("hex.csv", format!("register,state\n{rows}"));
    shell.ok("flash motor.tvm --device sim:motor.flash");
    for (line, cause) in [
        ("predict motor.tvm photo.jpg", "is a picture"),
        ("train motor.tvm -o new.tvm", "is a model"),
        ("train hex.csv -o new.tvm", "\"0x0\" is not a number"),
        ("detect photo.jpg face", "cannot load photo.jpg"),
        ("detect face cut.jpg", "cut short"),
        ("detect face mixed", "b.tif: the file is cut short"),
        (
            "detect face photo.jpg --min-width 90 --max-width 20",
            "above --max-width",
        ),
        (
            "bench face photo.jpg --min-width 90 --max-width 20 --device sim",
            "above --max-width",
        ),
        ("eval face outside.csv", "is outside"),
        (
            "eval motor.tvm motor.csv --threshold 3",
            "only for detectors",
        ),
        ("eval motor.tvm motor.csv --fps 4", "folder of frames"),
        ("predict motor.tvm motor.csv --mirror", "only for pictures"),
        ("train mixed --sheet 2 -o new.tvm", "only for tables"),
        ("train mixed --label kind -o new.tvm", "only for tables"),
        ("flash motor.tvm --device motor.flash", "sim:motor.flash"),
        (
            "flash motor.tvm --device sim:none/flash",
            "error: cannot write",
        ),
        (
            "flash held --device sim:motor.flash",
            "a reset ends a trial",
        ),
        (
            "export face --format uf2 --board pico --address 0x40000 -o a.uf2",
            "no room",
        ),
    ] {
        shell.fails(line, cause);
    }
}

#[test]
fn the_ram_that_a_refusal_asks_for_is_enough() {
    let shell = desk();
    let line = "detect face photo.jpg --device sim --ram";
    let said = shell.fails(&format!("{line} 16K"), "needs");
    let needed = said.split("needs ").nth(1).unwrap().split(' ').next();
    shell.ok(&format!("{line} {}", needed.unwrap()));
}

#[test]
fn empty_columns_and_other_units_get_a_note() {
    let shell = desk();
    assert_eq!(shell.notes("predict motor.tvm motor.csv"), "");
    shell.write("fahrenheit.csv", "heat,mode\n68,\n95,\n30,\n");
    let said = shell.notes("predict motor.tvm fahrenheit.csv");
    assert!(said.contains("2 of 3 readings are outside"), "{said}");
    assert!(said.contains("\"mode\" has no values"), "{said}");
    assert!(shell.ok("inspect motor.tvm").contains("number, 10 to 39"));
}

#[test]
fn folds_are_read_as_numpy_and_spreadsheets_write_them() {
    let shell = desk();
    let figures = |ending: &str| {
        let folds: String = (0..30).map(|row| format!("{}{ending}", row % 3)).collect();
        shell.write("folds.txt", folds);
        shell.json("cv motor.csv --method globoost --folds folds.txt")
    };
    for ending in [".0e+00\n", ",\r\n", "\r"] {
        assert_eq!(figures(ending), figures("\n"), "{ending:?}");
    }
    shell.write("folds.txt", "0\r\n1.5\r\n");
    shell.fails("cv motor.csv --folds folds.txt", "row 2 holds \"1.5\"");
}

#[test]
fn exported_source_lists_the_categories() {
    let shell = desk();
    shell.ok("export motor.tvm --format c -o motor.h");
    let source = String::from_utf8(shell.read("motor.h")).unwrap();
    assert!(source.contains(r#"model_column_1_categories[] = {"boost", "eco", NULL}"#));
}

#[test]
fn grouped_pictures_stay_on_one_side_of_each_fold() {
    // Each day has its own grey level, which says nothing of the class on another day.
    let shell = shell!();
    for day in 0..8 {
        let folder = format!("door/{}/day{day}", ["open", "shut"][day % 2]);
        fs::create_dir_all(shell.path(&folder)).unwrap();
        let picture = GrayImage::from_pixel(4, 4, [30 * day as u8].into());
        for shot in 0..6 {
            picture
                .save(shell.path(&format!("{folder}/{shot}.png")))
                .unwrap();
        }
    }
    let figures = |more: &str| shell.json(&format!("cv door --method globoost {more}"));
    // Copies stay together unasked.
    assert!(figures("")["error_pct"].as_f64().unwrap() >= 50.0);
    let grouped = figures("--group folder");
    assert_eq!(grouped["folds"], 8);
    assert!(grouped["error_pct"].as_f64().unwrap() >= 50.0, "{grouped}");
    shell.fails("cv door --group day", "--group folder");
    shell.fails("cv door/open --group folder", "has no group");
}
