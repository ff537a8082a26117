//! Defects by patches, on drawn parts and cloth.

use crate::{checked, frozen::thaw};
use image::{GrayImage, Luma};
use std::fs;
use tinyvote::data::{self, table::Labels};
use tinyvote::model::{Pc, Runner};
use tinyvote::{Trained, testing::Random};
use tinyvote_firmware::scan::{Frame, Layout, PixelFormat};
use tinyvote_firmware::{Classifier, Model, scratch_size, self_test};
use tinyvote_format::write;
use tinyvote_tests::{Shell, shell};

const SIDE: u32 = 64;
/// Where the second of the plate's two screws is, and where scratches start.
const SCREW: [f32; 2] = [44.0, 44.0];
const SCRATCH: [f32; 2] = [14.0, 46.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    Scratch,
    FaintScratch,
    NoScrew,
}

/// A plate with two screws, or a cloth, in a place and a light of its own.
pub fn picture(is_plate: bool, flaw: Flaw, seed: usize) -> GrayImage {
    let random = &mut Random::new(0, "patches", seed);
    let reach = if is_plate { 1.5 } else { 20.0 };
    let [right, down] = [(); 2].map(|()| random.between(-reach, reach));
    let gain = random.between(0.92, 1.08);
    GrayImage::from_fn(SIDE, SIDE, |column, row| {
        let (x, y) = (column as f32 - right, row as f32 - down);
        let near = |[a, b]: [f32; 2]| (x - a).hypot(y - b) < 5.0;
        let level = match is_plate {
            false => 140.0 + 18.0 * (x * 0.9).sin() * (y * 0.7).sin(),
            true if near([20.0; 2]) || near(SCREW) && flaw != Flaw::NoScrew => 80.0,
            true if x.min(y) > 6.0 && x.max(y) < 58.0 => 170.0,
            true => 60.0,
        };
        let (along, across) = (column as f32 - SCRATCH[0], row as f32 - SCRATCH[1]);
        let deepest = match flaw {
            Flaw::Scratch if (0.0..18.0).contains(&along) => 70.0,
            Flaw::FaintScratch if (0.0..18.0).contains(&along) => 8.0,
            _ => 0.0,
        };
        let depth = (1.0 - (across - along / 4.0).abs() / 1.5).max(0.0);
        Luma([((level - deepest * depth) * gain + random.peaked(6.0)) as u8])
    })
}

fn save(
    shell: &Shell,
    folder: &str,
    (is_plate, flaw): (bool, Flaw),
    seeds: std::ops::Range<usize>,
) {
    fs::create_dir_all(shell.path(folder)).unwrap();
    for seed in seeds {
        let path = shell.path(&format!("{folder}/{seed}.png"));
        picture(is_plate, flaw, seed).save(path).unwrap();
    }
}

/// Whether each picture in `folder` is novel, and the middle of its worst patch.
fn answers(shell: &Shell, line: &str) -> Vec<(bool, [f32; 2])> {
    let printed = shell.ok(&format!("predict {line}"));
    assert!(
        printed.starts_with("novel,score,file,x,y,w,h\n"),
        "{printed}"
    );
    let answer = |line: &str| {
        let cells = Vec::from_iter(line.split(','));
        let middle = |at: usize| [at, at + 2].map(|at| cells[at].parse::<f32>().unwrap());
        (
            cells[0] == "true",
            [3, 4].map(middle).map(|[start, side]| start + side / 2.0),
        )
    };
    printed.lines().skip(1).map(answer).collect()
}

fn novel(shell: &Shell, line: &str) -> usize {
    answers(shell, line).iter().filter(|it| it.0).count()
}

fn finds_each(is_plate: bool, flaws: &[(Flaw, [f32; 2])]) -> Shell {
    let shell = shell!();
    save(&shell, "good", (is_plate, Flaw::None), 0..90);
    save(&shell, "check/good", (is_plate, Flaw::None), 100..500);
    // A part has more to learn.
    let epochs = if is_plate { 700 } else { 350 };
    shell.ok(&format!(
        "train good --task novelty --false-alarms 0.05 --epochs {epochs} -o m.tvm"
    ));
    let novelty = &shell.json("inspect m.tvm")["vote"]["novelty"];
    assert_eq!(novelty["placed"], is_plate);
    assert!(novel(&shell, "m.tvm check/good") <= 20);
    for (index, &(flaw, place)) in flaws.iter().enumerate() {
        save(
            &shell,
            &format!("check/{index}"),
            (is_plate, flaw),
            600..610,
        );
        for (is_novel, [x, y]) in answers(&shell, &format!("m.tvm check/{index}")) {
            let away = (x - place[0]).hypot(y - place[1]);
            assert!(
                is_novel && away < 18.0,
                "flaw {index}: {is_novel} at {x},{y}"
            );
        }
    }
    shell
}

#[test]
fn a_scratch_and_a_missing_screw_are_found_where_they_are_on_a_part() {
    let flaws = [(Flaw::Scratch, [23.0, 48.0]), (Flaw::NoScrew, SCREW)];
    let shell = finds_each(true, &flaws);
    shell.ok("predict m.tvm check/1/600.png check/good/100.png --draw drawn");
    let red = |name: &str| {
        let drawn = image::open(shell.path(name)).unwrap().to_rgb8();
        let pixels = drawn.enumerate_pixels().filter(|it| it.2.0 == [255, 0, 0]);
        Vec::from_iter(pixels.map(|(x, y, _)| (x as f32 - SCREW[0]).hypot(y as f32 - SCREW[1])))
    };
    let outline = red("drawn/600.png");
    assert!(!outline.is_empty() && outline.iter().all(|&away| away < 24.0));
    assert_eq!(red("drawn/100.png"), [0.0; 0]);
    let figures = shell.json("eval m.tvm check --ordinary good --report page.html --draw all");
    assert!(shell.read("all/1-600.png") == shell.read("drawn/600.png"));
    assert!(figures["auc"].as_f64().unwrap() > 0.98, "{figures}");
    assert!(
        shell
            .notes("eval m.tvm check/0")
            .contains("counted as ordinary")
    );
    for (from, to, seeds) in [
        ("good", "dim", 0..90),
        ("check/0", "dim-scratched", 600..610),
    ] {
        fs::create_dir(shell.path(to)).unwrap();
        for seed in seeds {
            let mut dim = image::open(shell.path(&format!("{from}/{seed}.png")))
                .unwrap()
                .to_luma8();
            dim.iter_mut()
                .for_each(|level| *level = (0.65 * f32::from(*level)) as u8);
            dim.save(shell.path(&format!("{to}/{seed}.png"))).unwrap();
        }
    }
    shell.ok("device learn m.tvm --device sim --replay dim --afresh -o own.tvm");
    assert!(novel(&shell, "own.tvm dim") <= 4);
    assert_eq!(novel(&shell, "own.tvm dim-scratched"), 10);
    let page = String::from_utf8(shell.read("page.html")).unwrap();
    assert!(page.contains("Red patches are novel") && page.contains("data:image/png"));
    let said = shell.ok("predict m.tvm check/0/600.png check/1/600.png --explain --draw both");
    assert!(
        said.contains("defect: higher than usual") && said.contains("edges rising: lower"),
        "{said}"
    );
    assert!(shell.read("both/1-600.png") == shell.read("drawn/600.png"));
    assert!(shell.read("both/0-600.png") != shell.read("drawn/600.png"));
}

#[test]
fn a_scratch_is_found_on_a_texture_that_is_never_in_one_place() {
    let shell = finds_each(false, &[(Flaw::Scratch, [23.0, 48.0])]);
    shell.ok("device learn m.tvm --device sim --replay good --afresh -o own.tvm");
    assert!(novel(&shell, "own.tvm check/good") <= 20);
    assert_eq!(novel(&shell, "own.tvm check/0"), 10);
}

#[test]
fn budgets_are_kept_and_what_has_no_use_is_refused() {
    let shell = shell!();
    save(&shell, "good", (true, Flaw::None), 0..6);
    let train = "train good --task novelty --epochs 1 -o m.tvm";
    for stray in ["good/-.png", "good/z.png"] {
        GrayImage::new(40, 40).save(shell.path(stray)).unwrap();
    }
    shell.ok(train);
    assert!(shell.ok("inspect m.tvm").contains("64x64"));
    shell.ok(&format!("{train} --max-bytes 12K --budget 1"));
    let cost = shell.json("bench m.tvm good/0.png --device qemu:m4");
    assert!(shell.read("m.tvm").len() <= 12 << 10);
    assert!(cost["mean_instructions"].as_f64().unwrap() <= 1e6, "{cost}");
    let estimate = shell.json("inspect m.tvm --frame 64x64")["estimated_cycles"]["m4"].as_f64();
    let ratio = estimate.unwrap() / cost["mean_cycles"].as_f64().unwrap();
    assert!((0.85..1.15).contains(&ratio), "{ratio}");
    shell.fails(&format!("{train} --max-bytes 2K"), "bytes");
    shell.fails(
        "train wine.csv --task novelty --epochs 3 -o m.tvm",
        "--epochs",
    );
    shell.ok("train good --task novelty --no-cnn -o whole.tvm");
    shell.fails("predict whole.tvm good --draw drawn", "patches");
}

#[test]
fn every_core_gives_the_pcs_answers_and_learns_the_same_bytes() {
    let shell = thaw();
    let trained = Trained::load(shell.path("patches.tvm")).unwrap();
    save(&shell, "cloth", (false, Flaw::None), 0..16);
    let inputs = trained.inputs().unwrap();
    let read = data::for_model(
        &[shell.path("cloth")],
        &Default::default(),
        &inputs,
        Labels::Ignored,
    );
    let examples = read.unwrap();
    let mut learnt = None;
    for (name, mut device) in checked::devices() {
        device.flash(&trained, &Default::default(), &()).unwrap();
        (device.learn_from(Default::default(), &trained, &examples, &())).unwrap();
        let held = device.held().unwrap();
        assert_eq!(&held, learnt.get_or_insert(held.clone()), "{name}");
        let [there, here] = [&mut device as &mut dyn Runner, &mut Pc]
            .map(|runner| runner.classify(&held, &examples, &()).unwrap());
        assert_eq!(there, here, "{name}");
    }
}

#[test]
fn a_device_takes_a_changed_part_for_ordinary_and_still_finds_scratches() {
    let shell = thaw();
    save(&shell, "learn", (true, Flaw::NoScrew), 0..60);
    save(&shell, "good", (true, Flaw::NoScrew), 100..140);
    save(&shell, "scratched", (true, Flaw::Scratch), 200..210);
    assert_eq!(novel(&shell, "patches.tvm good"), 40);
    let said =
        shell.notes("device learn patches.tvm --device sim --replay learn --seconds 1 -o m.tvm");
    assert!(said.contains("shown whole"), "{said}");
    assert!(novel(&shell, "m.tvm good") <= 2);
    assert_eq!(novel(&shell, "m.tvm scratched"), 10);
}

#[test]
fn a_lesson_of_the_same_part_finds_most_faint_scratches_that_training_does() {
    let shell = thaw();
    save(&shell, "learn", (true, Flaw::None), 0..200);
    save(&shell, "faint", (true, Flaw::FaintScratch), 200..240);
    shell.ok("device learn patches.tvm --device sim --replay learn --afresh -o m.tvm");
    let [trained, learnt] = ["patches.tvm faint", "m.tvm faint"].map(|line| novel(&shell, line));
    assert!(
        trained >= 20 && 4 * learnt >= 3 * trained,
        "{trained}, {learnt}"
    );
}

#[test]
fn a_map_has_the_decisions_score_and_a_damaged_file_is_refused_or_runs() {
    let (file, random) = (thaw().read("patches.tvm"), &mut Random::new(0, "damage", 0));
    let pixels = picture(true, Flaw::NoScrew, 7);
    let frame = Frame::new(&pixels, Layout::new(64, 64, PixelFormat::Grey)).unwrap();
    let mut loaded = 0;
    // The sections after the trunk lie at the end.
    for at in (file.len() - 1200..file.len())
        .step_by(7)
        .chain(file.len() - 130..file.len())
    {
        let mut bytes = file.clone();
        bytes[at] = random.bits() as u8;
        write::seal(&mut bytes);
        let Ok(model) = Model::load(&bytes) else {
            continue;
        };
        let scratch = &mut vec![0xA5; scratch_size(&model)];
        let _ = self_test(&model, scratch);
        let mut classifier = Classifier::new(&model, scratch).unwrap();
        let decision = classifier.classify_frame(&frame).unwrap();
        let map = classifier.map().unwrap();
        assert_eq!(map.worst((64, 64)).1.abs(), decision.score);
        assert_eq!(map.patches((64, 64)).count(), 64);
        loaded += 1;
    }
    assert!(loaded > 100, "{loaded}");
}
