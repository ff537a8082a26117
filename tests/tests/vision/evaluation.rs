//! What `eval` counts, draws and reports for a detector.

use super::pictures::{astronaut, detect, face};
use image::{GrayImage, RgbImage};
use serde_json::{Value, json};
use tinyvote_firmware::scan::Rect;
use tinyvote_tests::{Shell, shell};

const GREEN: [u8; 3] = [0, 230, 118];
const RED: [u8; 3] = [255, 82, 82];
const BLUE: [u8; 3] = [64, 170, 255];
const YELLOW: [u8; 3] = [255, 214, 0];
/// A place in the photo where there is no face.
const ELSEWHERE: [u16; 4] = [4, 80, 30, 36];

/// A folder with `photo.png`, and the box that the face model gives there.
fn with_photo() -> (Shell, [u16; 4]) {
    let (shell, photo) = (shell!(), astronaut(200, (160, 120)));
    photo.save(shell.path("photo.png")).unwrap();
    let Rect {
        x,
        y,
        width,
        height,
    } = detect(&face(), &photo, &Default::default()).boxes[0].rect;
    (shell, [x, y, width, height])
}

/// Marks the photo in `b.json`, with each object's class, box and whether it is a crowd.
fn mark(shell: &Shell, objects: &[(&str, [u16; 4], bool)]) {
    let annotations = objects.iter().map(|(class, bbox, crowd)| json!({"image_id": 1, "category_id": class, "bbox": bbox, "iscrowd": crowd}));
    let file = json!({"images": [{"id": 1, "file_name": "photo.png"}], "annotations": Vec::from_iter(annotations)});
    shell.write("b.json", file.to_string());
}

fn counts(shell: &Shell, arguments: &str) -> Value {
    let figures = shell.json(&format!("eval face {arguments}"));
    json!(["objects", "found", "false_boxes", "average_precision"].map(|key| &figures[key]))
}

#[test]
fn average_precision_asks_for_half_an_overlap_at_any_threshold() {
    let (shell, face @ [x, y, w, h]) = with_photo();
    mark(&shell, &[("face", face, false), ("face", ELSEWHERE, false)]);
    assert_eq!(counts(&shell, "b.json"), json!([2, 1, 0, 0.5]));
    assert_eq!(
        counts(&shell, "b.json --threshold 500"),
        json!([2, 0, 0, 0.5])
    );
    assert!(
        shell
            .ok("eval face b.json")
            .contains("average precision at an overlap of 0.5: 0.500")
    );
    for (height, precision) in [(2 * h, 1.0), (2 * h + 1, 0.0)] {
        mark(&shell, &[("face", [x, y, w, height], false)]);
        assert_eq!(counts(&shell, "b.json"), json!([1, 1, 0, precision]));
    }
    mark(&shell, &[]);
    assert_eq!(counts(&shell, "b.json"), json!([0, 0, 1, null]));
}

#[test]
fn crowds_and_difficult_objects_are_neither_missed_nor_false() {
    let (shell, [x, y, w, h]) = with_photo();
    mark(
        &shell,
        &[("face", [0, 0, 160, 110], true), ("face", ELSEWHERE, false)],
    );
    assert_eq!(counts(&shell, "b.json"), json!([1, 0, 0, 0.0]));
    std::fs::remove_file(shell.path("b.json")).unwrap();
    for (difficult, expected) in [(1, json!([0, 0, 0, null])), (0, json!([1, 1, 0, 1.0]))] {
        let edges = format!(
            "<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{}</xmax><ymax>{}</ymax>",
            x + w,
            y + h
        );
        shell.write("photo.xml", format!("<annotation><object><difficult>{difficult}</difficult><bndbox>{edges}</bndbox></object></annotation>"));
        assert_eq!(counts(&shell, "."), expected);
        assert_eq!(shell.json("eval face .")["ignored"], difficult);
    }
}

#[test]
fn the_models_own_class_counts_unless_another_is_named() {
    let (shell, face) = with_photo();
    mark(&shell, &[("face", face, false), ("hat", ELSEWHERE, false)]);
    assert_eq!(counts(&shell, "b.json"), json!([1, 1, 0, 1.0]));
    assert!(
        shell
            .notes("eval face b.json")
            .contains("only the model's own count: \"face\"")
    );
    assert_eq!(counts(&shell, "b.json --class hat"), json!([1, 0, 1, 0.0]));

    mark(&shell, &[("head", face, false)]);
    assert!(shell.notes("eval face b.json").contains("called \"head\""));
    mark(&shell, &[("head", face, false), ("hat", ELSEWHERE, false)]);
    shell.fails("eval face b.json", "none is the model's");
    assert_eq!(
        counts(&shell, "b.json --class head --class hat"),
        json!([2, 1, 0, 0.5])
    );
    assert_eq!(
        shell.json("eval face b.json --class head --device sim")["classes"],
        json!([{"name": "head", "objects": 1, "found": 1, "false_boxes": 0, "average_precision": 1.0}])
    );
}

fn drawn(shell: &Shell, line: &str) -> RgbImage {
    shell.ok(&format!("{line} --draw out"));
    image::open(shell.path("out/photo.png"))
        .unwrap()
        .into_rgb8()
}

#[test]
fn drawings_show_scores_and_the_truth() {
    let (shell, [x, y, w, h]) = with_photo();
    let at = |drawing: &RgbImage, x: u16, y: u16| drawing[(x.into(), y.into())].0;
    let plain = drawn(&shell, "detect face photo.png");
    let tab = Vec::from_iter(
        (y - 9..y)
            .flat_map(|y| (x..x + 25).map(move |x| (x, y)))
            .map(|(x, y)| at(&plain, x, y)),
    );
    let [ink, paper] =
        [[0; 3], GREEN].map(|colour| tab.iter().filter(|&&pixel| pixel == colour).count());
    assert!(ink > 30 && ink + paper == tab.len(), "{ink} {paper}");

    mark(
        &shell,
        &[
            ("face", [x, y, w, h + 4], false),
            ("face", ELSEWHERE, false),
        ],
    );
    let judged = drawn(&shell, "eval face b.json");
    assert_eq!(
        [
            at(&judged, x, y),
            at(&judged, x, y + h + 3),
            at(&judged, 4, 100)
        ],
        [GREEN, BLUE, YELLOW]
    );
    mark(&shell, &[]);
    assert_eq!(at(&drawn(&shell, "eval face b.json"), x, y), RED);
    shell.fails("eval face b.json --draw .", "would be overwritten");
}

#[test]
fn the_report_shows_a_bounded_number_of_mistakes_and_keeps_names_as_text() {
    let (shell, _) = with_photo();
    let mut table = String::from("file,x,y,w,h,class\nphoto.png,,,,,\n");
    for number in 0..25 {
        let name = format!("{number}&amp.png");
        GrayImage::new(900, 24).save(shell.path(&name)).unwrap();
        table += &format!("{name},2,2,20,20,<b>\n");
    }
    shell.write("b.csv", table);
    shell.ok("eval face b.csv --class <b> --report page.html");
    let page = String::from_utf8(shell.read("page.html")).unwrap();
    assert_eq!(page.matches("<img").count(), 18 + 1);
    for part in [
        "18 of 25",
        "0&amp;amp.png: 1 missed, 0 false",
        "photo.png: 0 missed, 1 false",
        "for &lt;b&gt;",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<b>") && page.len() < 100_000);
}
