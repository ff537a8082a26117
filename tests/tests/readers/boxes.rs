//! COCO JSON, Pascal VOC and YOLO, laid out as labelling tools export them.
//!
//! Each export holds the same boxes as `TABLE`, and so must give the same figures and drawings.

use super::says;
use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, ImageEncoder, ImageFormat, Luma};
use serde_json::{Value, json};
use std::fs;
use tinyvote_tests::{Shell, shell};

const TABLE: &str =
    "file,x,y,w,h,class\na.png,8,10,20,30,cone\na.png,40,4,32,16,café\nb.png,,,,,\n";
const LINES: &str = "0 0.225 0.625 0.25 0.75\n1 0.7 0.3 0.4 0.4\n";
const NAMES: &str = "cone\ncafé\n";

/// A file's path, and its text. A picture has none.
type File<'a> = (&'a str, &'a str);

fn object(name: &str, [left, top, right, bottom]: [f32; 4]) -> String {
    format!(
        "<object><name>{name}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
    )
}

fn voc_of((width, height): (u32, u32), inside: &str) -> String {
    format!(
        "<annotation><size><width>{width}</width><height>{height}</height></size>{inside}</annotation>"
    )
}

fn voc(more: &str) -> String {
    let objects = object("cone", [8., 10., 28., 40.]) + &object("café", [40., 4., 72., 20.]);
    voc_of((80, 40), &(objects + more))
}

fn coco(folder: &str) -> Value {
    json!({
        "categories": [{"id": 0, "name": "all"}, {"id": 7, "name": "cone"}, {"id": 2, "name": "café"}],
        "images": [
            {"id": 5, "file_name": format!("{folder}b.png"), "width": 80, "height": 40},
            {"id": 1, "file_name": format!("{folder}a.png"), "width": 80, "height": 40},
        ],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 7, "bbox": [8, 10, 20, 30], "iscrowd": 0, "segmentation": []},
            {"id": 2, "image_id": 1, "category_id": 2, "bbox": [40.0, 4.0, 32.0, 16.0]},
        ],
    })
}

fn with(files: &[File]) -> Shell {
    let shell = shell!();
    for (name, text) in files {
        let path = shell.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match ImageFormat::from_path(&path) {
            Ok(_) => GrayImage::new(80, 40)
                .save_with_format(path, ImageFormat::Png)
                .unwrap(),
            Err(_) => shell.write(name, text),
        }
    }
    shell
}

/// The figures, and the drawing of the first photo, for each class in turn.
fn outcome(shell: &Shell, path: &str) -> [(Value, Vec<u8>); 2] {
    ["cone", "café"].map(|class| {
        let figures = shell.json(&format!("eval face {path} --class {class} --draw out"));
        (figures, shell.read("out/a.png"))
    })
}

fn expected() -> [(Value, Vec<u8>); 2] {
    let expected = outcome(
        &with(&[("t.csv", TABLE), ("a.png", ""), ("b.png", "")]),
        "t.csv",
    );
    assert_eq!(
        [&expected[0].0["photos"], &expected[0].0["objects"]],
        [2, 1]
    );
    assert_ne!(expected[0].1, expected[1].1);
    expected
}

/// Each export is the paths to give, the folder of its two photos, and its other files.
fn all_equal_the_table(exports: &[(&str, &str, &[File])]) {
    let expected = expected();
    for (paths, photos, files) in exports {
        let [a, b] = ["a", "b"].map(|name| format!("{photos}/{name}.png"));
        let shell = with(&[&[(&*a, ""), (&*b, "")], *files].concat());
        for path in paths.split(' ') {
            assert!(outcome(&shell, path) == expected, "{path}: {files:?}");
        }
    }
}

#[test]
fn pascal_voc_is_read_in_each_layout() {
    let (plain, empty) = (voc(""), voc_of((80, 40), ""));
    let stale = voc(r"<filename>b.JPG</filename><path>C:\old\b.JPG</path>");
    let part = "<part><name>tip</name><bndbox><xmin>1</xmin></bndbox></part>";
    let odd = format!("\u{feff}\r\n<?xml version=\"1.0\"?>\r\n{plain}")
        .replace("<object>", &format!("<object>{part}"))
        .replace(">8<", "> 8.0\r\n<")
        .replace('é', "&#233;");
    let masks = ("d/SegmentationClass/a.png", "");
    all_equal_the_table(&[
        ("d", "d", &[("d/a.xml", &plain)]),
        ("d", "d", &[("d/a.png.xml", &odd), ("d/b.xml", "")]),
        ("d", "d", &[("d/a.XML", &stale), ("d/b.xml", &empty)]),
        (
            "d",
            "d",
            &[("d/0001.xml", &voc(r"<filename>x\a.jpg</filename>"))],
        ),
        ("d", "d", &[("d/a.xml", &plain.replace(">80<", ">0<"))]),
        (
            "d d/Annotations d/JPEGImages",
            "d/JPEGImages",
            &[("d/Annotations/a.xml", &plain), masks],
        ),
        (
            "d d/val",
            "d/val/images",
            &[("d/val/annotations/a.xml", &plain)],
        ),
    ]);
}

#[test]
fn yolo_is_read_in_each_layout() {
    let list = "train: ../train/images\nnc: 2\nnames: ['cone', 'café']\n";
    let map = "\u{feff}names:\r\n  1: café # second\r\n  0: cone\r\n";
    let polygons = "0 0.1 0.25 0.35 0.5 0.2 1\n\n1 0.5 0.1 0.9 0.1 0.9 0.5 0.5 0.5";
    let (pose, poses) = (
        format!("{list}kpt_shape: [1, 2]"),
        LINES.replace('\n', " 0.1 0.1\n"),
    );
    let scored = format!(
        "\u{feff}{}",
        LINES.replace('\n', "\t0.9\r\n").replace('.', ",")
    );
    let darknet = [
        ("d/obj_train_data/a.txt", LINES),
        ("d/obj.names", NAMES),
        ("d/train.txt", "data/obj_train_data/a.png"),
    ];
    // The other part has files of the same names.
    let parts = [
        ("d/labels/val/a.txt", LINES),
        ("d/coco8.yaml", map),
        ("d/labels/train/b.txt", LINES),
        ("d/images/train/b.png", ""),
    ];
    all_equal_the_table(&[
        ("d", "d", &[("d/a.txt", LINES), ("d/classes.txt", NAMES)]),
        (
            "d",
            "d",
            &[
                ("d/a.txt", &scored),
                ("d/b.txt", ""),
                ("d/classes.txt", "cone\r\ncafé \r\n\r\n"),
            ],
        ),
        ("d", "d", &[("d/a.txt", &poses), ("d/data.yaml", &pose)]),
        ("d", "d/obj_train_data", &darknet),
        (
            "d d/valid d/valid/images",
            "d/valid/images",
            &[("d/valid/labels/a.txt", polygons), ("d/data.yaml", list)],
        ),
        ("d/images/val d/labels/val", "d/images/val", &parts),
    ]);
}

#[test]
fn coco_is_read_in_each_layout() {
    let [plain, windows, uploaded] =
        ["", "images\\", "/data/upload/3/"].map(|folder| coco(folder).to_string());
    let quoted = format!("\u{feff}{plain}")
        .replace("\"image_id\":1", "\"image_id\":\"1\"")
        .replace("[8,", "[\"8\",");
    all_equal_the_table(&[
        (
            "d d/_annotations.coco.json",
            "d",
            &[
                ("d/_annotations.coco.json", &quoted),
                ("d/notes.json", "{}"),
            ],
        ),
        (
            "d d/result.json",
            "d/images",
            &[("d/result.json", &windows)],
        ),
        ("d/result.json", "d/images", &[("d/result.json", &uploaded)]),
        (
            "d d/annotations/all.json",
            "d/images",
            &[("d/annotations/all.json", &plain)],
        ),
        (
            "d",
            "d/images/default",
            &[("d/annotations/instances_default.json", &plain)],
        ),
        (
            "d/annotations/instances_val2017.json",
            "d/val2017",
            &[("d/annotations/instances_val2017.json", &plain)],
        ),
    ]);
}

#[test]
fn boxes_follow_a_photo_that_was_resized() {
    let objects = object("cone", [24., 30., 84., 120.]) + &object("café", [120., 12., 216., 60.]);
    let shell = with(&[
        ("d/a.xml", &voc_of((240, 120), &objects)),
        ("d/a.png", ""),
        ("d/b.png", ""),
    ]);
    assert!(outcome(&shell, "d") == expected());
    says(
        &shell,
        "eval face d --class cone",
        &["a.png: labelled at another size"],
    );
}

#[test]
fn boxes_on_a_photo_as_it_is_stored_are_turned_with_it() {
    let on_the_patch = |x, y| {
        Luma([if (8..24).contains(&x) && (16..48).contains(&y) {
            255
        } else {
            0
        }])
    };
    for orientation in 5..=8 {
        let shell = with(&[(
            "d/a.xml",
            &voc_of((40, 80), &object("cone", [8., 16., 24., 48.])),
        )]);
        let mut file = Vec::new();
        let mut encoder = JpegEncoder::new(&mut file);
        let tag = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
        encoder
            .set_exif_metadata([tag, &[orientation, 0, 0, 0, 0, 0, 0, 0][..]].concat())
            .unwrap();
        GrayImage::from_fn(40, 80, on_the_patch)
            .write_with_encoder(encoder)
            .unwrap();
        shell.write("d/a.jpg", &file);
        let photo = tinyvote::data::pictures::Picture::decode(&file).unwrap();
        let first = photo.bytes().iter().position(|&grey| grey > 128).unwrap();
        let (x, y) = (first % 80, first / 80);
        shell.write("t.csv", format!("file,x,y,w,h\nd/a.jpg,{x},{y},32,16"));
        shell.ok("eval face t.csv --draw table");
        says(&shell, "eval face d --draw turned", &["turned upright"]);
        assert!(
            shell.read("turned/a.png") == shell.read("table/a.png"),
            "{orientation}"
        );

        let (x, y) = (x as f32, y as f32);
        shell.write(
            "d/a.xml",
            voc_of((80, 40), &object("cone", [x, y, x + 32., y + 16.])),
        );
        shell.ok("eval face d --draw upright");
        assert!(
            shell.read("upright/a.png") == shell.read("table/a.png"),
            "{orientation}"
        );
    }
}

#[test]
fn what_a_folder_leaves_out_or_assumes_is_said() {
    let twice = voc(&object("cone", [8., 10., 28., 40.]));
    let shell = with(&[
        ("d/train/a.png", ""),
        ("d/train/a.xml", &twice),
        ("d/train/b.png", ""),
        ("d/train/b.txt", LINES),
        ("d/val/a.png", ""),
        ("d/val/a.xml", &twice),
        ("d/val/b.xml", &voc("")),
        ("d/test/c.png", ""),
    ]);
    let notes = [
        "b.txt: passed over, as the folder also has labels in another format",
        "b.xml: passed over, as its picture is not here",
        "c.png: passed over, as no picture in its folder has labels",
        "b.png: without a file of labels",
        "a.png: a box is given twice",
        "only the data set's part \"val\" is read",
    ];
    shell.fails(
        "eval face d",
        "they are of \"café\", \"cone\"; give --class",
    );
    says(&shell, "eval face d --class cone --class café", &notes);
    for (folder, counts) in [("d", [1, 2]), ("d/train", [2, 2])] {
        let figures = shell.json(&format!("eval face {folder} --class cone --class café"));
        assert_eq!([&figures["photos"], &figures["objects"]], counts);
    }
}

#[test]
fn bad_labels_are_named_with_their_file() {
    let changed = |pointer: &str, value: Value| {
        let mut file = coco("");
        *file.pointer_mut(pointer).unwrap() = value;
        file.to_string()
    };
    let plain = coco("").to_string();
    for (file, text, expected) in [
        (
            "a.xml",
            voc(&object("cone", [30., 5., 20., 9.])),
            "object 3 is not a box",
        ),
        (
            "a.xml",
            voc(&object("cone", [f32::NAN, 5., 20., 9.])),
            "object 3 is not a box",
        ),
        (
            "a.xml",
            voc(&object("cone", [90., 5., 120., 9.])),
            "a.png, which is 80x40",
        ),
        (
            "a.xml",
            voc("<object><name>cone</name></object>"),
            "object 3 needs a bndbox",
        ),
        (
            "a.xml",
            voc("").replace(">40</h", ">80</h"),
            "as 80x80, but that is 80x40",
        ),
        ("a.xml", voc("")[..90].into(), "not Pascal VOC XML"),
        (
            "a.xml",
            "<annotations/>".into(),
            "starts with <annotations>",
        ),
        (
            "a.txt",
            format!("{LINES}0 18 25 20 30"),
            "line 3 needs a class number",
        ),
        (
            "a.txt",
            format!("{LINES}0 0.5 0.5 0.2"),
            "line 3 needs a class number",
        ),
        (
            "a.txt",
            format!("{LINES}0 0.5 0.5 -0.1 0.2"),
            "line 3 is not a box",
        ),
        (
            "a.txt",
            format!("{LINES}2 0.5 0.5 0.2 0.2"),
            "line 3 is of the class \"2\"",
        ),
        (
            "c.json",
            changed("/annotations/1/bbox", json!([1, 2, 3])),
            "annotation 2 needs a bbox",
        ),
        (
            "c.json",
            changed("/annotations/1/bbox/2", json!(-4)),
            "annotation 2 is not a box",
        ),
        (
            "c.json",
            changed("/annotations/0/image_id", json!(9)),
            "the image \"9\"",
        ),
        (
            "c.json",
            changed("/annotations/0/category_id", json!(9)),
            "the class \"9\"",
        ),
        (
            "c.json",
            changed("/images/0/id", json!(1)),
            "two of its images",
        ),
        (
            "c.json",
            changed("/images/0/file_name", json!("gone.png")),
            "\"gone.png\" is not beside it",
        ),
        ("c.json", plain[..plain.len() - 9].into(), "not COCO JSON"),
    ] {
        let shell = with(&[
            (&format!("d/{file}"), &text),
            ("d/a.png", ""),
            ("d/b.png", ""),
            ("d/classes.txt", NAMES),
        ]);
        let said = shell.fails("eval face d", expected);
        assert!(said.contains(&format!("{file}: ")), "{said}");
    }
}

#[test]
fn a_wrong_path_or_class_is_explained() {
    let shell = with(&[
        ("d/a.xml", &voc(&object("slip", [5., 5., 5., 5.]))),
        ("d/a.png", ""),
        ("alone/a.xml", &voc("")),
        ("twins/a.xml", &voc("")),
        ("twins/a.png", ""),
        ("twins/a.jpg", ""),
        ("numbered/a.txt", LINES),
        ("numbered/a.png", ""),
        ("yaml/a.txt", LINES),
        ("yaml/a.png", ""),
        (
            "two.csv",
            "file,x,y,w,h,class\nd/a.png,1,2,3,4,cone\nd/a.png,9,2,3,4,CONE",
        ),
        ("yaml/data.yaml", "names: [cone"),
        ("t.csv", "file,x,y,w,h\nd/a.png,1,2,3,4"),
    ]);
    for (line, expected) in [
        (
            "d --class Cone",
            "class \"Cone\"; they are of \"café\", \"cone\", \"slip\"",
        ),
        ("numbered --class cone", "they are of \"0\", \"1\""),
        ("t.csv --class cone", "none has a class"),
        ("two.csv --class cone", "both \"CONE\" and \"cone\""),
        ("d/a.xml", "give the folder"),
        ("d --turn 90", "--turn is only for a table of boxes"),
        ("alone", "export the pictures"),
        ("twins", "a.jpg or twins"),
        ("yaml", "data.yaml: it is not YOLO's YAML"),
    ] {
        shell.fails(&format!("eval face {line}"), expected);
    }
    says(
        &shell,
        "eval face d --class slip --class cone",
        &["a.png: a box is under a pixel"],
    );
    assert_eq!(
        shell.json("eval face d --class slip --class cone")["objects"],
        1
    );
    assert_eq!(shell.json("eval face d --class cone")["objects"], 1);
}

#[test]
fn frames_with_other_files_beside_them_are_a_recording() {
    let shell = with(&[
        ("d/1.png", ""),
        ("d/1.txt", "exposure 1200"),
        ("d/1.xml", "<camera/>"),
        ("d/log.json", "{\"images\": 1}"),
        ("labelled/a.png", ""),
        ("labelled/a.xml", &voc("")),
    ]);
    shell.fails("eval face d", "is taken as a recording");
    for folder in ["d", "labelled"] {
        assert_eq!(
            shell.json(&format!("eval face {folder} --fps 5"))["frames"],
            1
        );
    }
}

#[test]
fn rotations_masks_and_accents_give_the_boxes_that_are_meant() {
    let mut turned = coco("");
    turned["annotations"][0]["bbox"] = json!([3, 15, 30, 20]);
    turned["annotations"][0]["attributes"] = json!({"occluded": false, "rotation": 270.0});
    turned["annotations"][1]["attributes"] = json!({"occluded": false});
    turned["annotations"][1]["iscrowd"] = json!(1);
    let mut masks = coco("");
    masks["categories"][2]["name"] = json!("cafe\u{301}");
    (0..2).for_each(|at| masks["annotations"][at]["iscrowd"] = json!(1));
    let rotation = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes></object>";
    let objects = object("cone", [3., 15., 33., 35.]).replace("</object>", rotation)
        + &object("café", [40., 4., 72., 20.]);
    all_equal_the_table(&[
        ("d", "d", &[("d/c.json", &turned.to_string())]),
        ("d", "d", &[("d/c.json", &masks.to_string())]),
        ("d", "d", &[("d/a.xml", &voc_of((80, 40), &objects))]),
    ]);
}

#[test]
fn numbers_after_a_yolo_box_are_told_from_a_polygons_corners() {
    let after = |first: &str, second: &str| {
        format!("0 0.225 0.625 0.25 0.75 {first}\n1 0.7 0.3 0.4 0.4 {second}\n")
    };
    for lines in [
        after("0.93 1", "0.5 1"),
        after("0.2 0.5 0.3 0.7", "0.6 0.2 0.8 0.4"),
        after("0.2 0.5 2 0 0 0", "0.6 0.2 1 0.8 0.4 1"),
        "0 0.1 0.25 0.35 0.25 0.35 1 0.1 1\n1 0.5 0.3 0.7 0.1 0.9 0.3 0.7 0.5".into(),
    ] {
        all_equal_the_table(&[("d", "d", &[("d/a.txt", &lines), ("d/classes.txt", NAMES)])]);
    }
}

#[test]
fn files_past_the_limits_are_refused_by_name() {
    let aliases =
        (1..9).map(|at| format!("a{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9)));
    let attributes = String::from_iter((0..99).map(|at| format!(" a{at}=''")));
    for (file, text) in [
        (
            "data.yaml",
            format!("names: [cone]\na0: &a0 [x]\n{}", String::from_iter(aliases)),
        ),
        (
            "data.yaml",
            format!("names: [cone]\nx:\n {}a", "- ".repeat(100_000)),
        ),
        (
            "data.yaml",
            format!("names: [cone]\n{}", "#".repeat(1 << 20)),
        ),
        ("a.xml", voc(&"<a>".repeat(100_000))),
        ("a.xml", voc(&format!("<a{attributes}/>"))),
    ] {
        let shell = with(&[
            (&format!("d/{file}"), &text),
            ("d/a.txt", LINES),
            ("d/a.png", ""),
        ]);
        shell.fails("eval face d", &format!("{file}: it passes the limit"));
    }
    let shell = with(&[]);
    fs::File::create(shell.path("c.json"))
        .unwrap()
        .set_len(513 << 20)
        .unwrap();
    shell.fails("eval face c.json", "c.json: it passes the limit of 512 MiB");
}
