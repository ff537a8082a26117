//! Picture files, folders of them, and lists of boxes.

use super::says;
use image::codecs::{gif::GifEncoder, jpeg::JpegEncoder};
use image::{DynamicImage, Frame, GrayImage, ImageBuffer, ImageFormat, Luma, LumaA};
use std::fs;
use tinyvote::data::{self, Examples, FileNote, Note, pictures::Picture};
use tinyvote::error::{PictureFault, ReadFault};
use tinyvote::samples::PHOTO;
use tinyvote_tests::{Shell, shell};

fn photo() -> DynamicImage {
    image::load_from_memory(PHOTO).unwrap()
}

fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    picture.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// Each note on files, with how many it is about.
fn file_notes(notes: &[Note]) -> Vec<(FileNote, usize)> {
    let each = notes.iter().map(|note| match note {
        Note::Files { what, count, .. } => (*what, *count),
        other => panic!("{other}"),
    });
    each.collect()
}

fn noted(file: &[u8]) -> Vec<(FileNote, usize)> {
    file_notes(Picture::decode(file).unwrap().notes())
}

/// Writes each of `paths` as a small picture of its own shade, in PNG whatever its name.
fn write_pictures(shell: &Shell, paths: &[&str]) {
    for (shade, path) in (0..).zip(paths) {
        fs::create_dir_all(shell.path(path).parent().unwrap()).unwrap();
        let picture = GrayImage::from_pixel(4, 4, [20 * shade].into());
        shell.write(path, encoded(picture, ImageFormat::Png));
    }
}

fn training(shell: &Shell, folder: &str) -> Examples {
    data::for_training(&shell.path(folder), &Default::default(), None).unwrap()
}

#[test]
fn tiff_and_webp_give_the_pixels_of_png() {
    let read = |format| Picture::decode(&encoded(photo(), format)).unwrap();
    for format in [ImageFormat::Tiff, ImageFormat::WebP] {
        assert_eq!(read(format).bytes(), read(ImageFormat::Png).bytes());
        assert_eq!(read(format).notes(), []);
    }
}

#[test]
fn a_cut_jpeg_is_refused_even_with_its_end_marker() {
    let colour = encoded(photo().into_rgb8(), ImageFormat::Jpeg);
    for whole in [PHOTO, &colour] {
        for end in (1..20).map(|part| whole.len() * part / 20) {
            for marker in [&[0xFF, 0xD9][..], &[]] {
                let read = Picture::decode(&[&whole[..end], marker].concat());
                assert!(
                    matches!(read, Err(ReadFault::Picture(_))),
                    "{end} {marker:?}"
                );
            }
        }
    }
}

#[test]
fn stray_bytes_between_a_jpegs_headers_or_after_its_end_change_nothing() {
    let table = PHOTO
        .windows(2)
        .position(|pair| pair == [0xFF, 0xDB])
        .unwrap();
    let padded = [&PHOTO[..table], &[0; 9], &PHOTO[table..], &[0; 9]].concat();
    let read = |file| Picture::decode(file).unwrap();
    assert_eq!(read(&padded).bytes(), read(PHOTO).bytes());
}

#[test]
fn a_whole_jpeg_that_ends_in_the_decoders_grey_is_read() {
    let half = |x, y| Luma([if y < 32 { 4 * x as u8 } else { 128 }]);
    let mut file = Vec::new();
    JpegEncoder::new(&mut file)
        .encode_image(&GrayImage::from_fn(64, 64, half))
        .unwrap();
    assert_eq!(Picture::decode(&file).unwrap().bytes().last(), Some(&128));
}

#[test]
fn a_picture_is_not_read_with_nothing_left_to_see() {
    let deep = |step: u16| {
        let ramp = ImageBuffer::from_fn(16, 16, |x, y| Luma([(16 * y + x) as u16 * step]));
        encoded(ramp, ImageFormat::Png)
    };
    assert!(matches!(
        Picture::decode(&deep(16)),
        Err(ReadFault::Picture(PictureFault::Narrow {
            low: 0,
            high: 4080
        }))
    ));
    assert_eq!(noted(&deep(100)), []);
    assert_eq!(noted(&deep(257)), []);
    let drawing = |ink| {
        let strokes = ImageBuffer::from_fn(4, 4, |x, _| LumaA([ink, 255 * (x % 2) as u8]));
        encoded(strokes, ImageFormat::Png)
    };
    assert_eq!(
        Picture::decode(&drawing(255u8)).unwrap().bytes()[..2],
        [0, 255]
    );
    assert_eq!(Picture::decode(&drawing(0)).unwrap().bytes()[..2], [255, 0]);
}

#[test]
fn a_video_without_a_range_tag_is_read_in_the_range_that_it_has() {
    let shell = shell!();
    let drawn = |kind: &str, level: fn(u8) -> u8| {
        let luma = Vec::from_iter((0..64 * 64).map(|at| level([0, 128, 255][at % 3])));
        let chroma = vec![
            128;
            if kind.starts_with("mono") {
                0
            } else {
                2 * 32 * 32
            }
        ];
        let header = format!("YUV4MPEG2 W64 H64 F5:1 C{kind}\nFRAME\n");
        shell.write("v.y4m", [header.as_bytes(), &luma, &chroma].concat());
        shell.ok("detect face v.y4m --draw out");
        shell.read("out/v-000000.png")
    };
    let limited = |grey| (16.5 + f32::from(grey) * 219.0 / 255.0) as u8;
    let full = drawn("mono", |grey| grey);
    assert!(drawn("420jpeg", limited) == full);
    assert!(drawn("420jpeg", |grey| grey) == full);
    assert!(drawn("420jpeg XCOLORRANGE=FULL", limited) != full);
    assert!(drawn("mono", limited) != full);
}

#[test]
fn further_frames_are_noted() {
    let gif = |frames| {
        let (mut file, frame) = (Vec::new(), Frame::new(ImageBuffer::new(4, 4)));
        GifEncoder::new(&mut file)
            .encode_frames(vec![frame; frames])
            .unwrap();
        file
    };
    assert_eq!(noted(&gif(2)), [(FileNote::FirstFrame, 1)]);
    assert_eq!(noted(&gif(1)), []);
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_named() {
    let shell = shell!();
    shell.write("phone.jpg", b"\0\0\0\x18ftypheic\0\0\0\0");
    shell.write("page.jpg", "<!DOCTYPE html>");
    shell.fails("detect face phone.jpg", "HEIC");
    shell.fails("detect face page.jpg", "see --raw");
}

#[test]
fn a_folder_names_all_that_it_passes_over() {
    let shell = shell!();
    let kept = ["d/a/1.png", "d/a/2.jfif", "d/a/download", "d/b/deep/1.jpg"];
    let noted = ["d/a/3.png.crdownload", "d/b/.2.png"];
    let litter = [
        "d/a/._1.png",
        "d/__MACOSX/a/._1.png",
        "d/b/@eaDir/1.png",
        "d/b/Thumbs.db",
    ];
    write_pictures(&shell, &[&kept[..], &noted, &litter].concat());
    fs::create_dir(shell.path("d/c")).unwrap();
    shell.write("d/c/clip.mp4", "not a picture at all");
    let examples = training(&shell, "d");
    assert_eq!(examples.files().unwrap(), kept.map(|path| shell.path(path)));
    assert_eq!(examples.dataset.schema.classes, ["a", "b"]);
    let notes = [
        (FileNote::NotAPicture, 2),
        (FileNote::Hidden, 1),
        (FileNote::EmptyClass, 1),
    ];
    assert_eq!(file_notes(&examples.notes), notes);
}

#[test]
fn copies_are_noted_and_classes_that_barely_differ_are_refused() {
    let shell = shell!();
    write_pictures(&shell, &["d/cat/1.png", "d/dog/1.png"]);
    shell.write("d/cat/1 (1).png", shell.read("d/cat/1.png"));
    let examples = training(&shell, "d");
    let said = Vec::from_iter(examples.notes.iter().map(Note::to_string));
    assert!(said[0].contains(".png: a copy of another"), "{said:?}");
    assert_eq!(examples.dataset.groups, Some(vec![0, 0, 1]));
    write_pictures(&shell, &["d/Cat/2.png"]);
    // Where letter case does not count, the two folders are one.
    if fs::read_dir(shell.path("d")).unwrap().count() == 3 {
        shell.fails("train d -o m.tvm", "\"Cat\" and \"cat\" may be one class");
    }
}

#[test]
fn a_data_sets_parts_are_not_learnt_as_classes() {
    let shell = shell!();
    write_pictures(
        &shell,
        &["d/train/a/1.png", "d/train/b/1.png", "d/Test/a/1.png"],
    );
    shell.fails("train d -o m.tvm", "parts of a data set");
}

#[test]
fn folders_are_sorted_and_matched_as_a_tables_classes_are() {
    let shell = shell!();
    write_pictures(
        &shell,
        &["old/10/1.png", "old/2/1.png", "old/caf\u{e9}/1.png"],
    );
    write_pictures(&shell, &["new/2.0/1.png", "new/Cafe\u{301}/1.png"]);
    let old = training(&shell, "old").dataset;
    assert_eq!(old.schema.classes, ["2", "10", "caf\u{e9}"]);
    shell.ok("train old --method globoost --rounds 5 -o m.tvm");
    let inputs = tinyvote::Trained::load(shell.path("m.tvm"))
        .unwrap()
        .inputs()
        .unwrap();
    let new = data::for_training(&shell.path("new"), &Default::default(), Some(&inputs));
    assert_eq!(
        new.unwrap().dataset.targets,
        tinyvote::data::Targets::Classes(vec![0, 2])
    );
}

#[test]
fn every_spelling_of_a_boxs_path_is_one_photo() {
    let shell = shell!();
    fs::create_dir(shell.path("sub")).unwrap();
    shell.write("sub/a.jpg", PHOTO);
    let list = |first: &str, second: &str| {
        format!("file,x,y,w,h,label\n{first},92,34,42,54,face\n{second},10,150,42,54,face\n")
    };
    shell.write("b.csv", list("sub/a.jpg", "sub/a.jpg"));
    let clean = shell.json("eval face b.csv");
    assert_eq!([&clean["photos"], &clean["objects"]], [1, 2]);
    for other in [
        "./sub/a.jpg",
        "sub\\a.jpg",
        ".\\sub\\a.jpg",
        "sub/../sub//a.jpg",
    ] {
        shell.write("b.csv", list("sub/a.jpg", other));
        assert_eq!(shell.json("eval face b.csv"), clean, "{other}");
    }
    shell.write(
        "b.csv",
        list("sub/a.jpg", "sub/a.jpg") + "sub/a.jpg,92,34,42,54,helmet\n",
    );
    let notes = [
        "1 row repeating a box (first: row 4)",
        "several kinds (\"face\", \"helmet\")",
    ];
    says(&shell, "eval face b.csv", &notes);
    assert_eq!(shell.json("eval face b.csv"), clean);
}
