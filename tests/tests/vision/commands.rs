//! `detect`, `eval`, `threshold` and whole-frame models, as users run them.

use super::pictures::{self, astronaut};
use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, ImageEncoder, imageops};
use std::fs;
use tinyvote_tests::{Shell, sample, shell};

fn with_photo() -> (Shell, GrayImage) {
    let (shell, photo) = (shell!(), astronaut(200, (160, 120)));
    photo.save(shell.path("photo.png")).unwrap();
    (shell, photo)
}

/// The rows that `detect` prints, without their file.
fn boxes(shell: &Shell, arguments: &str) -> Vec<String> {
    let output = shell.ok(&format!("detect {arguments}"));
    assert!(output.starts_with("file,x,y,w,h,score\n"));
    output
        .lines()
        .skip(1)
        .map(|row| row.split_once(',').unwrap().1.into())
        .collect()
}

#[test]
fn every_form_of_a_picture_gives_the_same_box() {
    let (shell, photo) = with_photo();
    let expected = boxes(&shell, "face photo.png");
    assert_eq!(expected.len(), 1);
    let colour = image::DynamicImage::from(photo.clone());
    colour.to_rgba8().save(shell.path("photo.gif")).unwrap();
    colour.to_rgb8().save(shell.path("photo.bmp")).unwrap();
    colour.to_luma16().save(shell.path("deep.png")).unwrap();
    photo.save(shell.path("photo.pgm")).unwrap();
    shell.write("misnamed.jpg", shell.read("photo.png"));
    shell.write(
        "frame.bin",
        Vec::from_iter(
            imageops::rotate270(&photo)
                .iter()
                .flat_map(|&grey| [128, grey]),
        ),
    );
    for input in [
        "photo.gif",
        "photo.bmp",
        "deep.png",
        "photo.pgm",
        "misnamed.jpg",
        "photo.png --device sim",
        "frame.bin --raw uyvy --size 120x160 --turn 90",
    ] {
        assert_eq!(boxes(&shell, &format!("face {input}")), expected, "{input}");
    }
}

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let (shell, photo) = with_photo();
    for (name, orientation) in [("turned.jpg", 6), ("lying.jpg", 1)] {
        let mut file = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut file, 95);
        let exif = [
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
            &[orientation, 0, 0, 0, 0, 0, 0, 0][..],
        ]
        .concat();
        encoder.set_exif_metadata(exif).unwrap();
        imageops::rotate270(&photo)
            .write_with_encoder(encoder)
            .unwrap();
        shell.write(name, file);
    }
    assert_eq!(
        (
            boxes(&shell, "face-fast turned.jpg").len(),
            boxes(&shell, "face-fast lying.jpg").len()
        ),
        (1, 0)
    );
}

#[test]
fn drawings_show_the_box_and_replace_no_picture() {
    let (shell, photo) = with_photo();
    let found = boxes(&shell, "face photo.png --draw out/boxes").remove(0);
    let corner: Vec<u32> = found
        .split(',')
        .take(2)
        .map(|number| number.parse().unwrap())
        .collect();
    let drawing = image::open(shell.path("out/boxes/photo.png"))
        .unwrap()
        .into_rgb8();
    assert_eq!(drawing[(corner[0], corner[1])].0, [0, 230, 118]);
    assert_eq!(drawing[(0, 0)].0, [photo[(0, 0)][0]; 3]);
    shell.fails("detect face photo.png --draw .", "photo.png");
    photo.save(shell.path("photo.pgm")).unwrap();
    shell.fails(
        "detect face photo.png photo.pgm --draw out",
        "would both be drawn",
    );
}

#[test]
fn bad_pictures_and_options_are_named() {
    let (shell, _) = with_photo();
    shell.write("cut.png", &shell.read("photo.png")[..500]);
    shell.write("huge.pgm", "P5 9000 9000 255 ");
    shell.write("flat.csv", "file,x,y,w,h\nphoto.png,1,2,-3,4\n");
    fs::create_dir(shell.path("empty")).unwrap();
    shell.ok("train wine.csv --method globoost --rounds 5 -o wine.tvm");
    for (line, expected) in [
        ("detect face cut.png", "cut.png"),
        ("detect face huge.pgm", "at most 8191"),
        ("detect face empty", "holds no PNG"),
        (
            "detect face wine.csv --raw grey --size 160x120",
            "make 19200",
        ),
        (
            "detect face photo.png --region 100,0,80,80",
            "which is 160x120",
        ),
        ("detect wine.tvm photo.png", "not a detector"),
        ("threshold wine.tvm 1 -o other.tvm", "not a detector"),
        ("predict face wine.csv", "tinyvote detect"),
        ("eval face wine.csv", "needs the columns file,x,y,w,h"),
        ("eval face flat.csv", "row 2"),
        ("eval face .", "--fps"),
        ("bench face photo.png --device sim", "cannot count"),
    ] {
        shell.fails(line, expected);
    }
}

#[test]
fn a_picture_is_read_at_the_limit_and_refused_one_past_it() {
    let shell = shell!();
    for (width, name) in [(8191, "widest.png"), (8192, "wider.png")] {
        GrayImage::new(width, 20).save(shell.path(name)).unwrap();
    }
    assert!(boxes(&shell, "face widest.png").is_empty());
    shell.fails("detect face wider.png", "at most 8191");
}

#[test]
fn boxes_are_read_as_spreadsheets_save_them() {
    let (shell, _) = with_photo();
    shell.write(
        "clean.csv",
        "file,x,y,w,h\nphoto.png,70.5,25,36,44\nphoto.png,0,80,30,40\n",
    );
    shell.write(
        "saved.csv",
        "Hallway\n\nH;W;Y;X;File;note\n44;36;25;70,5;photo.png;\n;;;;;\n40;30;80;0;photo.png;dim\n",
    );
    let clean = shell.json("eval face clean.csv");
    assert_eq!([&clean["objects"], &clean["found"]], [2, 1]);
    assert_eq!(shell.json("eval face saved.csv"), clean);
    shell.write("nameless.csv", "file,x,y,w,h\n,1,2,3,4\n");
    shell.fails("eval face nameless.csv", "row 2 names no file");
}

#[test]
fn eval_counts_found_and_false_and_its_threshold_can_be_stored() {
    let (shell, photo) = with_photo();
    photo.save(shell.path("unmarked.png")).unwrap();
    shell.write("boxes.csv", "\u{feff}file,x,y,w,h\r\nphoto.png,70,25,36,44\r\nphoto.png,0,80,30,40\r\nunmarked.png,,,,\r\n");
    let figures = shell.json("eval face boxes.csv --report curve.html");
    assert_eq!(
        [
            &figures["objects"],
            &figures["found"],
            &figures["false_boxes"]
        ],
        [2, 1, 1]
    );
    assert!(
        String::from_utf8(shell.read("curve.html"))
            .unwrap()
            .contains("<svg")
    );

    shell.ok(&format!(
        "threshold face {} -o strict.tvm",
        figures["curve"][0]["threshold"]
    ));
    assert_eq!(
        shell.json("eval strict.tvm boxes.csv --device sim")["false_boxes"],
        0
    );
    assert_eq!(
        boxes(&shell, "strict.tvm photo.png --all"),
        boxes(&shell, "face photo.png --all")
    );
    assert!(shell.ok("inspect strict.tvm").contains("terms: "));
}

#[test]
fn eval_counts_the_wakes_of_a_sequence_in_counting_order() {
    let ((shell, photo), empty) = (with_photo(), &pictures::backgrounds()[0]);
    fs::create_dir(shell.path("night")).unwrap();
    for number in 0..36 {
        let picture = if [9, 10, 30].contains(&number) {
            &photo
        } else {
            empty
        };
        picture
            .save(shell.path(&format!("night/{number}.png")))
            .unwrap();
    }
    let figures = shell.json("eval face night --fps 0.1");
    assert_eq!(
        [&figures["frames_with_a_box"], &figures["false_wakes"]],
        [3, 1]
    );
    assert_eq!(figures["false_wakes_an_hour"], 10.0);
}

#[test]
fn digits_saved_as_pictures_are_classified_on_a_device() {
    let shell = shell!();
    for (index, row) in fs::read_to_string(sample("digits.csv"))
        .unwrap()
        .lines()
        .skip(1)
        .enumerate()
    {
        let (pixels, digit) = row.rsplit_once(',').unwrap();
        let pixels = pixels
            .split(',')
            .map(|pixel| (pixel.parse::<f32>().unwrap() * 15.9) as u8);
        let picture = GrayImage::from_raw(8, 8, pixels.collect()).unwrap();
        // The test pictures are larger, so that the firmware has to resize them.
        let (part, side) = if index % 4 == 0 {
            ("test", 24)
        } else {
            ("train", 8)
        };
        fs::create_dir_all(shell.path(&format!("{part}/{digit}"))).unwrap();
        let picture = imageops::resize(&picture, side, side, imageops::Nearest);
        picture
            .save(shell.path(&format!("{part}/{digit}/{index}.png")))
            .unwrap();
    }
    shell.write("train/3/._1.png", "not a picture");
    shell.ok("train train --method mlp --bags 1 -o digits.tvm");
    let error = shell.json("eval digits.tvm test --device sim")["error_pct"]
        .as_f64()
        .unwrap();
    eprintln!("{error:.2}% error");
    assert!(error <= 5.0, "{error}");
    let expected = shell.ok("predict digits.tvm test/7");
    assert!(expected.starts_with("class,score,file\n7,"));
    assert_eq!(
        shell.ok("predict digits.tvm test/7 --device qemu:m0"),
        expected
    );
    assert!(shell.ok("inspect digits.tvm").contains("resized to 8x8"));
    shell.fails("train test/7 -o none.tvm", "in a subfolder");
    fs::rename(shell.path("test/7"), shell.path("test/seven")).unwrap();
    shell.fails(
        "eval digits.tvm test",
        "\"seven\" is none of the model's classes",
    );
}
