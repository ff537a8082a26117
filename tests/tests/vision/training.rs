//! `train-detector`, on the built-in samples.

use super::pictures::astronaut;
use image::{GrayImage, Luma};
use std::{fmt::Write, fs};
use tinyvote_tests::{Shell, sample, shell};

/// A folder with `backgrounds/`, and `faces.csv` for the samples of `faces/`.
fn with_samples() -> Shell {
    let (shell, mut csv) = (shell!(), String::from("file,x,y,w,h,group\n"));
    for file in sample("faces").read_dir().unwrap().map(Result::unwrap) {
        writeln!(
            csv,
            "\"{}\",6,8,30,40,{}",
            file.path().display(),
            &file.file_name().to_string_lossy()[..2]
        )
        .unwrap();
    }
    shell.write("faces.csv", csv);
    fs::create_dir(shell.path("backgrounds")).unwrap();
    for file in sample("backgrounds")
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
    {
        fs::copy(
            file.path(),
            shell.path("backgrounds").join(file.file_name()),
        )
        .unwrap();
    }
    shell
}

#[test]
fn a_detector_with_a_rule_vote_learns_faces_and_runs_on_the_smallest_core() {
    let shell = with_samples();
    let summary = shell.json("train-detector --boxes faces.csv --backgrounds backgrounds --verifier globoost --effort 0.1 -o rules.tvm");
    let stages = summary["validation"]["stages"].as_array().unwrap();
    assert_eq!(
        stages[3]["vote"]["networks"][0],
        serde_json::json!([300, 8, 1])
    );
    assert!(stages[7]["vote"]["rule_count"].as_u64().unwrap() > 0);
    assert!(
        stages[7]["recall_pct"].as_f64().unwrap() > 50.0,
        "{summary}"
    );
    astronaut(150, (96, 96))
        .save(shell.path("photo.png"))
        .unwrap();
    let boxes = shell.ok("detect rules.tvm photo.png --all");
    assert!(boxes.lines().count() > 1);
    assert_eq!(
        shell.ok("detect rules.tvm photo.png --all --device qemu:m0"),
        boxes
    );
}

/// A dark letter T, `side` pixels square, on `paper`.
fn letter(side: u32, paper: u8) -> GrayImage {
    GrayImage::from_fn(side, side, |x, y| {
        let (x, y) = (10 * x / side, 10 * y / side);
        let ink = (1..9).contains(&x) && (1..3).contains(&y)
            || (4..6).contains(&x) && (1..9).contains(&y);
        Luma([if ink { 20 } else { paper }])
    })
}

#[test]
fn any_object_is_learnt_from_crops_with_the_same_bytes_on_any_threads() {
    let shell = with_samples();
    fs::create_dir(shell.path("letters")).unwrap();
    for index in 0..24 {
        letter(20 + index, 130 + 5 * index as u8)
            .save(shell.path(&format!("letters/{index}.png")))
            .unwrap();
    }
    let line = "train-detector --crops letters --backgrounds backgrounds --window 10x10 --name T --sparse --effort 0.04";
    shell.ok(&format!("{line} --threads 1 -o one.tvm"));
    shell.ok(&format!("{line} --threads 3 -o three.tvm"));
    assert!(shell.read("one.tvm") == shell.read("three.tvm"));

    let mut photo = astronaut(200, (160, 120));
    image::imageops::replace(&mut photo, &letter(30, 200), 15, 70);
    photo.save(shell.path("photo.png")).unwrap();
    shell.write("truth.csv", "file,x,y,w,h\nphoto.png,15,70,30,30\n");
    let best = &shell.json("eval one.tvm truth.csv")["curve"][0];
    assert_eq!([&best["found"], &best["false_boxes"]], [1, 0]);
}

#[test]
fn unusable_material_is_refused_with_the_reason() {
    let shell = with_samples();
    fs::create_dir(shell.path("blank")).unwrap();
    for name in ["blank/1.png", "blank/2.png"] {
        GrayImage::new(1, 1).save(shell.path(name)).unwrap();
    }
    shell.write("outside.csv", "file,x,y,w,h\nblank/1.png,50,50,10,10\n");
    for (arguments, expected) in [
        ("--boxes faces.csv", "2 backgrounds"),
        (
            "--boxes faces.csv --backgrounds blank --effort 0.01",
            "blank",
        ),
        (
            "--crops blank --backgrounds backgrounds",
            "at least 16 objects",
        ),
        ("--boxes outside.csv", "is outside"),
        ("--boxes faces.csv --window 40x40", "at most 1024 pixels"),
        ("--boxes faces.csv --effort nan", "--effort"),
        ("--backgrounds backgrounds", "--crops"),
    ] {
        shell.fails(&format!("train-detector {arguments} -o none.tvm"), expected);
    }
    assert!(!shell.path("none.tvm").exists());
}
