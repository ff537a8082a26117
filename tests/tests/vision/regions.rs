//! Classifiers that answer for named parts of a frame.

use std::fs;
use tinyvote::data::pictures::{Region, Regions};
use tinyvote::testing::{Random, Sections};
use tinyvote::{Trained, model::Settings};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat::*, Rect, Turn};
use tinyvote_firmware::{Classifier, Error, Input};
use tinyvote_format::{layout::header::tag, write};
use tinyvote_tests::{Shell, root, sample, shell};

const PLACES: [(&str, [u32; 4]); 3] = [
    ("tens", [0, 0, 21, 33]),
    ("b", [31, 7, 50, 40]),
    ("a", [77, 55, 19, 9]),
];
const REGIONS: &str = "--region tens=0,0,21,33 --region b=31,7,50,40 --region a=77,55,19,9";

/// `trained` with regions of these names and places.
pub fn with_regions(
    trained: &Trained,
    frame: Option<(u16, u16)>,
    each: &[(String, [u16; 4])],
) -> Trained {
    let region = |(name, [x, y, width, height]): (String, [u16; 4])| Region {
        name,
        rect: Rect {
            x,
            y,
            width,
            height,
        },
    };
    let (each, mut settings) = (
        each.iter().cloned().map(region).collect(),
        Settings::default(),
    );
    settings.regions = Some(Regions { each, frame });
    trained.configured(&settings).unwrap()
}

fn frozen(name: &str) -> Trained {
    Trained::load(root().join(format!("tests/frozen/{name}.tvm"))).unwrap()
}

/// A shell with a model of each front end, a 96x64 `frame.png` in colour, and its regions as files.
fn prepared() -> Shell {
    let shell = shell!();
    for (name, from) in [
        ("pixels", "v1/image"),
        ("cnn", "v1-added/cnn"),
        ("imported", "v1-added/imported-mobile"),
        ("table", "v1/network"),
    ] {
        shell.write(&format!("{name}.tvm"), frozen(from).bytes());
    }
    let photo = image::open(sample("astronaut.jpg")).unwrap();
    let frame = photo.thumbnail_exact(96, 64);
    frame.save(shell.path("frame.png")).unwrap();
    photo
        .thumbnail_exact(192, 128)
        .save(shell.path("large.png"))
        .unwrap();
    for (name, [x, y, width, height]) in PLACES {
        let part = frame.crop_imm(x, y, width, height);
        part.save(shell.path(&format!("{name}.png"))).unwrap();
    }
    shell
}

#[test]
fn each_region_gets_the_answer_of_its_own_picture_on_the_pc_and_on_a_device() {
    let shell = prepared();
    for model in ["pixels", "cnn", "imported"] {
        shell.ok(&format!("configure {model}.tvm -o r.tvm {REGIONS}"));
        for options in ["", "--device sim", "--trace --probability"] {
            let crops = "tens.png b.png a.png";
            let mut expected = shell.ok(&format!("predict {model}.tvm {crops} {crops} {options}"));
            expected = expected.replacen("file", "file,region", 1);
            for (name, _) in PLACES {
                expected = expected.replace(&format!(",{name}.png"), &format!(",frame.png,{name}"));
            }
            let line = format!("predict r.tvm frame.png frame.png {options}");
            assert_eq!(shell.ok(&line), expected, "{model}: {line}");
        }
    }
    let outputs = shell.ok("predict r.tvm frame.png --outputs --device sim");
    let alone = shell.ok("predict imported.tvm a.png --outputs");
    let last = format!("{},frame.png,a", alone.lines().last().unwrap());
    assert_eq!(outputs.lines().nth(3), Some(&*last));
}

#[test]
fn a_region_is_cut_from_the_upright_frame_in_any_format_and_never_skipped() {
    let (random, place) = (&mut Random::new(0, "regions", 0), [3, 5, 17, 11]);
    for name in ["v1/image", "v1-added/cnn"] {
        let (plain, scratch) = (frozen(name), &mut [[0; 16 << 10]; 2]);
        let trained = with_regions(&plain, None, &[("a".into(), place)]);
        let ([first, second], model) = (scratch, trained.model());
        let mut whole = Classifier::new(&plain.model(), first).unwrap();
        let mut parted = Classifier::new(&model, second).unwrap();
        let region = model.regions().next().unwrap();
        for round in 0..48 {
            let format = [Grey, Rgb565Le, Rgb565Be, Yuyv, Uyvy, Rgb888][round % 6];
            let mut layout = Layout::new(24, 20, format);
            layout.turn = [Turn::None, Turn::Quarter, Turn::Half, Turn::ThreeQuarters][round / 12];
            layout.mirror = round / 6 % 2 == 1;
            let bytes = Vec::from_iter((0..480 * format.bytes()).map(|_| random.bits() as u8));
            let (frame, mut grey) = (Frame::new(&bytes, layout).unwrap(), [0; 17 * 11]);
            (5..)
                .zip(grey.chunks_mut(17))
                .for_each(|(y, row)| frame.read_row(3, y, row));
            let crop = Frame::new(&grey, Layout::new(17, 11, Grey)).unwrap();
            let expected = whole.classify_frame(&crop).unwrap();
            assert_eq!(parted.classify_region(&frame, &region), Ok(expected));
            assert_eq!(parted.classify_frame(&frame), Err(Error::WholeFrame));
            assert_eq!(
                parted.advance(Input::Frame(&frame), 9),
                Err(Error::WholeFrame)
            );
            assert_eq!(
                parted.classify_region(&crop, &region),
                Err(Error::RegionOutside)
            );
        }
        assert_eq!(
            Classifier::scratch_size(&model),
            Classifier::scratch_size(&plain.model())
        );
    }
}

#[test]
fn a_frame_that_the_regions_do_not_suit_is_refused() {
    let shell = prepared();
    let note = shell.notes(&format!("configure pixels.tvm -o any.tvm {REGIONS}"));
    assert!(note.contains("--frame"), "{note}");
    shell.ok(&format!(
        "configure pixels.tvm -o one.tvm --frame 96x64 {REGIONS}"
    ));
    assert_eq!(
        shell.ok("predict one.tvm frame.png"),
        shell.ok("predict any.tvm frame.png")
    );
    for device in ["", "--device sim"] {
        shell.fails(
            &format!("predict any.tvm b.png {device}"),
            "is 50x40, and has no region \"b\"",
        );
        shell.fails(
            &format!("predict one.tvm large.png {device}"),
            "for 96x64 frames",
        );
    }
    shell.fails("inspect one.tvm --frame 160x120", "for 96x64 frames");
    fs::create_dir_all(shell.path("test/faces")).unwrap();
    fs::copy(shell.path("frame.png"), shell.path("test/faces/1.png")).unwrap();
    shell.fails("eval one.tvm test", "--no-regions");
}

#[test]
fn bad_settings_are_refused_and_write_nothing() {
    let shell = prepared();
    let many = String::from_iter((0..65).map(|at| format!(" --region r{at}=0,0,1,1")));
    let long = format!("--region {}=0,0,1,1", "n".repeat(256));
    for (line, expected) in [
        ("pixels.tvm", "--region"),
        ("pixels.tvm --region 0,0,4,4", "a name"),
        ("pixels.tvm --region a=0,0,4", "four whole numbers"),
        ("pixels.tvm --region =0,0,4,4", "named in 1 to 255"),
        (&format!("pixels.tvm {long}"), "named in 1 to 255"),
        ("pixels.tvm --region a=0,0,0,4", "a pixel or more"),
        (
            "pixels.tvm --region a=0,0,4,4 --region a=4,0,4,4",
            "named once",
        ),
        ("pixels.tvm --region a=65535,0,9,4", "within a frame"),
        ("pixels.tvm --region a=7,0,4,4 --frame 10x10", "of 10x10"),
        ("pixels.tvm --region a=0,0,4,4 --frame 9000x10", "8191"),
        (&format!("pixels.tvm {many}"), "at most 64"),
        ("pixels.tvm --line a=0,0,4,4", "detectors"),
        ("table.tvm --region a=0,0,4,4", "classifiers of pictures"),
        ("face --region a=0,0,4,4", "classifiers of pictures"),
    ] {
        shell.fails(&format!("configure {line} -o out.tvm"), expected);
        assert!(!shell.path("out.tvm").exists());
    }
}

#[test]
fn loading_refuses_regions_that_are_damaged_or_on_another_kind_of_model() {
    let loads = |name: &str, section: &[u8]| {
        let sections = Sections::of(&frozen(name)).unwrap();
        sections.with(tag::REGIONS, section.into()).finish().is_ok()
    };
    let good = write::regions(Some((9, 9)), [("ab", [1, 2, 8, 7])]);
    assert!(loads("v1/image", &good) && loads("v1-added/cnn", &good));
    for name in ["v1/network", "v1/detector", "v1-added/signal-cnn"] {
        assert!(!loads(name, &good), "{name}");
    }
    let cut = (0..good.len()).map(|length| good[..length].to_vec());
    for section in cut.chain([
        [&good[..], &[0]].concat(),
        write::regions(Some((9, 8)), [("a", [1, 2, 8, 7])]),
        write::regions(None, [("a", [1, 2, 0, 7])]),
        write::regions(None, [("a", [65_535, 2, 2, 7])]),
        write::regions(None, [("a", [0, 0, 1, 1]); 65]),
    ]) {
        assert!(!loads("v1/image", &section), "{section:?}");
    }
}

#[test]
fn the_fingerprint_has_the_names_in_order_and_not_the_places() {
    let plain = frozen("v1/image");
    let of = |names: &[&str], x| {
        let each = Vec::from_iter(names.iter().map(|&name| (name.into(), [x, 0, 4, 4])));
        with_regions(&plain, None, &each).model().fingerprint()
    };
    assert_eq!(of(&[], 0), plain.model().fingerprint());
    assert_eq!(of(&["a", "b"], 0), of(&["a", "b"], 9));
    let all = [&[][..], &["a"], &["ab"], &["a", "b"], &["b", "a"]].map(|names| of(names, 0));
    assert_eq!(std::collections::BTreeSet::from(all).len(), all.len());
}

#[test]
fn regions_are_shown_exported_unsigned_kept_by_like_and_removed_again() {
    let shell = prepared();
    shell.write("key", crate::delivery::signed::SECRET_PEM);
    shell.ok("sign pixels.tvm --key key --release 1 -o signed.tvm");
    let notes = shell.notes(&format!(
        "configure signed.tvm -o r.tvm --frame 96x64 {REGIONS}"
    ));
    assert!(notes.contains("not signed"), "{notes}");
    let (text, json) = (shell.ok("inspect r.tvm"), shell.json("inspect r.tvm"));
    assert!(
        text.contains("96x64 frame, in order:\n   0  tens=0,0,21,33\n   1  b="),
        "{text}"
    );
    assert!(json["regions"][2]["x"] == 77 && json["release"].is_null());
    let cycles = |json: &serde_json::Value| json["estimated_cycles"]["m4"].as_f64().unwrap();
    let alone = PLACES.map(|(_, [.., width, height])| {
        cycles(&shell.json(&format!("inspect pixels.tvm --frame {width}x{height}")))
    });
    assert!((cycles(&json) - alone.iter().sum::<f64>()).abs() < 3.0);

    shell.ok("export r.tvm --format c -o m.h");
    let source = String::from_utf8(shell.read("m.h")).unwrap();
    assert!(
        source.contains("_REGION_COUNT 3u")
            && source.contains(r#"_regions[] = {"tens", "b", "a", NULL}"#)
    );

    for class in ["faces", "backgrounds"] {
        fs::create_dir_all(shell.path("some").join(class)).unwrap();
        let mut files = Vec::from_iter(
            sample(class)
                .read_dir()
                .unwrap()
                .map(|it| it.unwrap().path()),
        );
        files.sort();
        for file in &files[..8] {
            fs::copy(
                file,
                shell
                    .path("some")
                    .join(class)
                    .join(file.file_name().unwrap()),
            )
            .unwrap();
        }
    }
    shell.ok("train some --like r.tvm --method globoost --rounds 10 -o new.tvm");
    let new = shell.json("inspect new.tvm");
    assert!(
        ["fingerprint", "regions", "frame"]
            .iter()
            .all(|key| new[key] == json[key])
    );

    shell.ok("configure r.tvm --no-regions -o r.tvm");
    assert_eq!(shell.read("r.tvm"), shell.read("pixels.tvm"));
    shell.ok("configure face-fast --threshold -1.5 -o a.tvm");
    shell.ok("threshold face-fast -1.5 -o b.tvm");
    assert_eq!(shell.read("a.tvm"), shell.read("b.tvm"));
}

#[test]
fn an_emulated_core_gives_the_same_answers_and_bench_counts_every_region() {
    let shell = prepared();
    shell.ok(&format!("configure cnn.tvm -o r.tvm {REGIONS}"));
    let on_pc = shell.ok("predict r.tvm frame.png");
    assert_eq!(shell.ok("predict r.tvm frame.png --device qemu:m4"), on_pc);
    let all = shell.json("bench r.tvm frame.png --device qemu:m4");
    let each = shell.json("bench cnn.tvm tens.png b.png a.png --device qemu:m4");
    for figure in ["mean_instructions", "mean_cycles"] {
        let ratio = all[figure].as_f64().unwrap() / each[figure].as_f64().unwrap();
        assert!((2.9..3.1).contains(&ratio), "{figure}: {ratio}");
    }
}
