//! `train-detector`, on the built-in samples.

use super::pictures::{self, astronaut};
use image::{GrayImage, Luma, imageops};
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
    let summary = shell.json("train-detector --boxes faces.csv --backgrounds backgrounds --verifier globoost --window 15x20 --effort 0.1 -o rules.tvm");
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
        let (x, y) = ((10 * x + 5) / side, (10 * y + 5) / side);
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
    let line = "train-detector --crops letters --backgrounds backgrounds --window 10x10 --name T --sparse --verifier mlp --effort 0.04";
    shell.ok(&format!("{line} --threads 1 -o one.tvm"));
    shell.ok(&format!("{line} --threads 3 -o three.tvm"));
    assert!(shell.read("one.tvm") == shell.read("three.tvm"));

    let mut photo = astronaut(200, (160, 120));
    imageops::replace(&mut photo, &letter(30, 200), 15, 70);
    photo.save(shell.path("photo.png")).unwrap();
    shell.write("truth.csv", "file,x,y,w,h\nphoto.png,15,70,30,30\n");
    let best = &shell.json("eval one.tvm truth.csv")["curve"][0];
    assert_eq!([&best["found"], &best["false_boxes"]], [1, 0]);
}

#[test]
fn a_network_learns_that_backgrounds_of_a_crops_size_are_look_alikes() {
    let shell = with_samples();
    // Each is a T with a bar under it too, and no other background is like it.
    let barred = |side, paper| {
        let (mut both, under) = (
            letter(side, paper),
            imageops::rotate180(&letter(side, paper)),
        );
        (both.iter_mut().zip(under.iter())).for_each(|(own, other)| *own = (*own).min(*other));
        both
    };
    fs::create_dir(shell.path("letters")).unwrap();
    for index in 0..24 {
        let (side, paper) = (20 + index, 130 + 5 * index as u8);
        for (folder, picture) in [
            ("letters", letter(side, paper)),
            ("backgrounds", barred(side, paper)),
        ] {
            picture
                .save(shell.path(&format!("{folder}/small{index}.png")))
                .unwrap();
        }
    }
    shell.ok("train-detector --crops letters --backgrounds backgrounds --name T --max-bytes 12K --effort 0.08 -o m.tvm");
    let mut photo = pictures::backgrounds().remove(0);
    imageops::replace(&mut photo, &letter(30, 200), 15, 70);
    imageops::replace(&mut photo, &barred(30, 200), 100, 20);
    photo.save(shell.path("photo.png")).unwrap();
    shell.write("truth.csv", "file,x,y,w,h\nphoto.png,15,70,30,30\n");
    let figures = shell.json("eval m.tvm truth.csv");
    assert_eq!([&figures["found"], &figures["false_boxes"]], [1, 0]);
}

/// A dark ring, `side` pixels square.
fn ring(side: u32, paper: u8) -> GrayImage {
    GrayImage::from_fn(side, side, |x, y| {
        let [x, y] = [x, y].map(|at| (at as f32 + 0.5) / side as f32 - 0.5);
        Luma([if (0.25..0.45).contains(&x.hypot(y)) {
            20
        } else {
            paper
        }])
    })
}

/// Writes photos of these backgrounds as a YOLO folder. Each has a T, a ring, and a T on its head,
/// which is not marked.
fn write_photos(shell: &Shell, folder: &str, backgrounds: &[GrayImage]) {
    fs::create_dir(shell.path(folder)).unwrap();
    shell.write(&format!("{folder}/classes.txt"), "T\nring\n");
    for (index, background) in (0..).zip(backgrounds) {
        let (mut photo, mut labels) = (background.clone(), String::new());
        let (side, paper) = (18 + index * 7 % 20, 140 + (index * 13 % 100) as u8);
        let things = [
            letter(side, paper),
            ring(side, paper),
            imageops::rotate180(&letter(side, paper)),
        ];
        for (class, thing) in (0..).zip(things) {
            let (x, y) = (
                8 + (class + index) % 3 * 50,
                5 + (index * 11 + class * 29) % 70,
            );
            imageops::replace(&mut photo, &thing, x.into(), y.into());
            let [x, y, side] = [x, y, side].map(|at| at as f32);
            let (x, y) = ((x + side / 2.0) / 160.0, (y + side / 2.0) / 120.0);
            if class < 2 {
                writeln!(labels, "{class} {x} {y} {} {}", side / 160.0, side / 120.0).unwrap();
            }
        }
        photo
            .save(shell.path(&format!("{folder}/{index}.png")))
            .unwrap();
        shell.write(&format!("{folder}/{index}.txt"), labels);
    }
}

#[test]
fn two_classes_are_learnt_from_whole_photos_and_the_stated_rate_holds() {
    let (shell, backgrounds) = (shell!(), pictures::backgrounds());
    write_photos(&shell, "seen", &backgrounds[..33]);
    write_photos(&shell, "new", &backgrounds[33..]);
    let line =
        "train-detector --boxes seen --effort 0.08 --max-bytes 24K --report held.html -o m.tvm";
    let summary = &shell.json(line)["validation"];
    assert!(shell.read("m.tvm").len() <= 24 << 10);
    assert!(
        String::from_utf8(shell.read("held.html"))
            .unwrap()
            .contains("Photos with false boxes")
    );
    assert_eq!(summary["colour"], false);
    assert_eq!(summary["mirror"], true);
    assert_eq!(
        summary["classes"],
        serde_json::json!([["T", 33], ["ring", 33]])
    );

    let figures = shell.json("eval m.tvm new");
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    let lost = number(&summary["float_average_precision"]) - number(&summary["average_precision"]);
    assert!(lost <= 0.01, "{summary}");
    let promised = number(&summary["false_boxes_a_photo"]) * number(&figures["photos"]);
    assert!(number(&figures["false_boxes"]) <= promised, "{figures}");
    assert!(number(&figures["found_pct"]) > 80.0, "{figures}");
    for (class, name) in ["T", "ring"].into_iter().enumerate() {
        let class = &figures["classes"][class];
        assert_eq!(class["name"], name);
        assert!(number(&class["average_precision"]) > 0.85, "{figures}");
    }
    assert!(shell.ok("inspect m.tvm").contains("finds: T, ring\n"));
    shell.fails("train-detector --boxes seen -o seen/1.txt", "overwritten");
    shell.fails("eval m.tvm new --report new/classes.txt", "overwritten");
    let boxes = shell.ok("detect m.tvm new/0.png");
    assert!(boxes.starts_with("file,x,y,w,h,score,class\n") && boxes.contains(",ring\n"));
    assert_eq!(shell.ok("detect m.tvm new/0.png --device qemu:m0"), boxes);
    shell.fails(
        "train-detector --boxes seen --verifier mlp -o m.tvm",
        "--verifier cnn",
    );
}

#[test]
fn a_network_has_the_same_bytes_on_any_threads_and_the_threshold_that_is_asked_for() {
    let shell = with_samples();
    let line = "train-detector --boxes faces.csv --backgrounds backgrounds --colour --resize 64x48 --max-bytes 9K --effort 0.01";
    let summary = |more: &str| shell.json(&format!("{line} {more}"))["validation"].clone();
    let strict = summary("--false-alarms 0 --threads 1 -o one.tvm");
    assert_eq!(strict["false_boxes"], 0);
    let eager = summary("--recall 0.5 --threads 3 -o three.tvm");
    assert!(eager["found_pct"].as_f64().unwrap() >= 50.0, "{eager}");
    shell.ok(&format!(
        "threshold three.tvm {} -o three.tvm",
        strict["threshold"]
    ));
    assert!(shell.read("one.tvm") == shell.read("three.tvm"));
}

#[test]
fn hardening_silences_a_cascades_look_alikes_and_keeps_the_faces() {
    let shell = shell!();
    fs::create_dir(shell.path("site")).unwrap();
    // At this threshold, some of the backgrounds give boxes.
    shell.ok("threshold face-fast 1 -o eager.tvm");
    for (index, picture) in pictures::backgrounds().iter().enumerate() {
        picture
            .save(shell.path(&format!("site/{index}.png")))
            .unwrap();
    }
    astronaut(200, (160, 120))
        .save(shell.path("photo.png"))
        .unwrap();
    let count = |line: &str| shell.ok(&format!("detect {line}")).lines().count() - 1;
    let site =
        &shell.json("train-detector --from eager.tvm --backgrounds site -o hard.tvm")["site"];
    assert!(count("eager.tvm site") > 1);
    assert_eq!(site["false_boxes_before"], count("eager.tvm site"));
    assert_eq!(count("hard.tvm site"), 0);
    assert_eq!(count("hard.tvm photo.png --threshold 5"), 1);
    assert!(count("hard.tvm site --threshold 1") < count("eager.tvm site"));
    shell.ok("train-detector --from hard.tvm --backgrounds site -o again.tvm");
    assert!(shell.read("again.tvm") == shell.read("hard.tvm"));

    let frames = pictures::backgrounds()
        .into_iter()
        .map(|frame| [&b"FRAME\n"[..], &frame].concat());
    let header = b"YUV4MPEG2 W160 H120 F5:1 Cmono\n".to_vec();
    shell.write("site.y4m", [header, frames.flatten().collect()].concat());
    shell.ok("train-detector --from eager.tvm --backgrounds site.y4m -o filmed.tvm");
    assert!(shell.read("filmed.tvm") == shell.read("hard.tvm"));
    shell.fails(
        "train-detector --from face --backgrounds site --effort 2 -o a.tvm",
        "--effort",
    );
}

#[test]
fn hardening_silences_a_networks_look_alikes_and_keeps_the_faces() {
    let (shell, frozen) = (shell!(), tinyvote_tests::root().join("tests/frozen"));
    fs::copy(
        frozen.join("v1-added/single-shot.tvm"),
        shell.path("eager.tvm"),
    )
    .unwrap();
    fs::copy(frozen.join("v1/scene.png"), shell.path("scene.png")).unwrap();
    fs::create_dir(shell.path("site")).unwrap();
    for (index, picture) in pictures::backgrounds()[3..8].iter().enumerate() {
        picture
            .save(shell.path(&format!("site/{index}.png")))
            .unwrap();
    }
    let count = |line: &str| shell.ok(&format!("detect {line}")).lines().count() - 1;
    let site =
        &shell.json("train-detector --from eager.tvm --backgrounds site -o hard.tvm")["site"];
    assert!(count("eager.tvm site") > 1);
    assert_eq!(site["false_boxes_before"], count("eager.tvm site"));
    assert_eq!(count("hard.tvm site --threshold -3"), 0);
    assert_eq!(count("hard.tvm scene.png --threshold 0"), 2);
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
        (
            "--boxes faces.csv --verifier mlp --colour",
            "--verifier cnn",
        ),
        ("--boxes faces.csv --recall 85", "a share from 0 to 1"),
        (
            "--boxes faces.csv --backgrounds backgrounds --budget 1",
            "--budget must be at least",
        ),
        (
            "--boxes faces.csv --backgrounds backgrounds --max-bytes 2K",
            "2048",
        ),
        ("--boxes faces.csv --effort nan", "--effort"),
        ("--backgrounds backgrounds", "--crops"),
    ] {
        shell.fails(&format!("train-detector {arguments} -o none.tvm"), expected);
    }
    assert!(!shell.path("none.tvm").exists());
}

#[test]
fn small_photos_are_their_own_backgrounds() {
    let (shell, mut csv) = (shell!(), String::from("file,x,y,w,h\n"));
    for at in 0..20 {
        let (left, top) = (3 * at, 70 - 3 * at);
        let grey =
            |x: u32, y: u32| match (left..left + 20).contains(&x) && (top..top + 20).contains(&y) {
                true => Luma([250]),
                false => Luma([((x * x + 7 * x * y + at) % 160) as u8]),
            };
        GrayImage::from_fn(96, 96, grey)
            .save(shell.path(&format!("{at}.png")))
            .unwrap();
        writeln!(csv, "{at}.png,{left},{top},20,20").unwrap();
    }
    shell.write("b.csv", csv);
    shell.ok("train-detector --boxes b.csv --verifier mlp --effort 0.02 -o m.tvm");
    let figures = shell.json("eval m.tvm b.csv");
    assert!(
        figures["average_precision"].as_f64().unwrap() > 0.5,
        "{figures}"
    );
}
