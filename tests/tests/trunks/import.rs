//! `import`, and what is done with its models.

use super::{GRAPHS, SAMPLES, tflite};
use std::fs;
use tinyvote::error::ImportFault;
use tinyvote::{Error, model, testing::Random};
use tinyvote_tests::{Shell, sample, shell};

pub(super) fn desk() -> Shell {
    let shell = shell!();
    for entry in fs::read_dir(tflite("")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), shell.path("").join(entry.file_name())).unwrap();
    }
    fs::copy(sample("astronaut.jpg"), shell.path("photo.jpg")).unwrap();
    shell
}

/// An array as `numpy.save` writes it.
fn npy(kind: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    [
        b"\x93NUMPY\x01\0\x76\0",
        format!("{header:117}\n").as_bytes(),
        values,
    ]
    .concat()
}

#[test]
fn the_outputs_are_those_of_the_reference_kernels() {
    let shell = desk();
    for name in SAMPLES.iter().chain(&GRAPHS) {
        shell.ok(&format!("import {name}.tflite -o m.tvm"));
        for device in ["", "--device sim", "--device qemu:m4"] {
            let printed = shell.ok(&format!("predict m.tvm {name}.npy --outputs {device}"));
            let (header, rows) = printed.split_once('\n').unwrap();
            assert!(header.starts_with("output_0"));
            assert_eq!(
                rows.as_bytes(),
                shell.read(&format!("{name}.csv")),
                "{name} {device}"
            );
        }
    }
}

#[test]
fn the_answer_is_the_largest_output_by_its_name() {
    let shell = desk();
    shell.ok("import classic.tflite --classes a,b,c,d -o m.tvm");
    let expected = String::from_utf8(shell.read("classic.csv")).unwrap();
    for (answer, outputs) in shell
        .ok("predict m.tvm classic.npy")
        .lines()
        .skip(1)
        .zip(expected.lines())
    {
        let shares = outputs
            .split(',')
            .map(|value| value.parse::<f32>().unwrap() + 128.5);
        let mut shares = Vec::from_iter(shares.zip(["a", "b", "c", "d"]));
        shares.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (class, score) = answer.split_once(',').unwrap();
        assert_eq!(class, shares[0].1);
        assert!((score.parse::<f32>().unwrap() - (shares[0].0 / shares[1].0).ln()).abs() < 0.002);
    }
    // One output is the probability of the second class.
    shell.ok("import branches.tflite --classes no,yes -o one.tvm");
    let expected = String::from_utf8(shell.read("branches.csv")).unwrap();
    for (answer, output) in shell
        .ok("predict one.tvm branches.npy")
        .lines()
        .skip(1)
        .zip(expected.lines())
    {
        assert_eq!(answer.starts_with("no"), output.starts_with('-'));
    }
}

#[test]
fn pictures_go_in_with_a_stated_scaling() {
    let shell = desk();
    for (name, scaling) in [
        ("classic", "0 to 255"),
        ("mobile", "-1 to 1"),
        ("branches", "0 to 1"),
    ] {
        assert!(
            shell
                .ok(&format!("import {name}.tflite -o m.tvm"))
                .contains(scaling)
        );
        let line = "predict m.tvm photo.jpg --outputs";
        assert_eq!(
            shell.ok(line),
            shell.ok(&format!("{line} --device qemu:m0 --ram 1M"))
        );
    }
    let each = "--pixels -1,1 --pixels -0.5,1 --pixels 0,0.5";
    shell.ok(&format!("import mobile.tflite {each} -o m.tvm"));
    let pixels = &shell.json("inspect m.tvm")["trunk"]["pixels"];
    assert_eq!(
        *pixels,
        serde_json::json!([[-1.0, 1.0], [-0.5, 1.0], [0.0, 0.5]])
    );
}

#[test]
fn floats_and_unsigned_bytes_are_quantized_as_the_networks_ends_do() {
    let shell = desk();
    shell.ok("import dense.tflite -o m.tvm");
    let scale = &shell.json("inspect m.tvm")["trunk"]["input_scale"];
    let [step, zero] = ["step", "zero"].map(|key| scale[key].as_f64().unwrap() as f32);
    let values = shell.read("dense.npy").split_off(128);
    let floats = values
        .iter()
        .flat_map(|&value| (step * (f32::from(value as i8) - zero)).to_le_bytes());
    shell.write("float.npy", npy("<f4", "6, 1, 13", &Vec::from_iter(floats)));
    shell.write(
        "byte.npy",
        npy(
            "|u1",
            "6, 13",
            &Vec::from_iter(values.iter().map(|value| value ^ 0x80)),
        ),
    );
    let outputs = |file| shell.ok(&format!("predict m.tvm {file}.npy --outputs"));
    assert_eq!(
        [outputs("float"), outputs("byte")],
        [outputs("dense"), outputs("dense")]
    );
}

#[test]
fn inspect_bench_and_trace_go_layer_by_layer() {
    let shell = desk();
    shell.ok("import mobile.tflite -o m.tvm");
    let inspection = shell.json("inspect m.tvm");
    let layers = inspection["trunk"]["layers"].as_array().unwrap();
    assert_eq!(layers[1]["output"], serde_json::json!([9, 11, 8]));
    assert_eq!(inspection["boards"][0]["fits"], true);
    let estimate = inspection["trunk"]["estimated_instructions"]
        .as_f64()
        .unwrap();
    let counted = shell.json("bench m.tvm mobile.npy --device qemu:m4")["mean_instructions"]
        .as_f64()
        .unwrap();
    assert!(
        (estimate / counted - 1.0).abs() < 0.25,
        "{estimate} {counted}"
    );

    assert!(
        shell
            .ok("bench m.tvm mobile.npy --device qemu:m4")
            .contains(&format!("mean {counted:.0}"))
    );

    let expected = String::from_utf8(shell.read("mobile.csv")).unwrap();
    let last = format!(
        "Layer({}, [{}])",
        layers.len() - 1,
        expected.lines().next().unwrap().replace(',', ", ")
    );
    assert!(
        shell
            .ok("predict m.tvm mobile.npy --trace")
            .lines()
            .nth(1)
            .unwrap()
            .contains(&last)
    );
}

#[test]
fn each_refusal_names_its_cause_and_what_to_do() {
    let shell = desk();
    shell.ok("import dense.tflite --task classes -o m.tvm");
    shell.write("cut.tflite", &shell.read("classic.tflite")[..3000]);
    shell.write(
        "unscaled.npy",
        npy("<f4", "13,", &200f32.to_le_bytes().repeat(13)),
    );
    shell.write("long.npy", npy("<i8", "1, 13", &[0; 104]));
    shell.write("cut.npy", npy("|i1", "99999999999, 13", &[0; 20]));
    for (line, cause) in [
        (
            "import float.tflite -o x",
            "FULLY_CONNECTED; convert it with full integer",
        ),
        (
            "import unknown.tflite -o x",
            "RESIZE_BILINEAR and TRANSPOSE_CONV; replace",
        ),
        ("import cut.tflite -o x", "cut short"),
        ("import m.tvm -o x", "not a TensorFlow Lite file"),
        ("import classic.tflite --classes a,b -o x", "4 classes"),
        (
            "import mobile.tflite --classes a,b,a -o x",
            "different names",
        ),
        ("import mobile.tflite --pixels 0,255 -o x", "range of -0.99"),
        (
            "import dense.tflite --pixels 0,1 -o x",
            "only for networks whose input",
        ),
        ("import dense.tflite -o dense.tflite", "overwritten"),
        ("predict dense.tflite dense.npy", "tinyvote import"),
        ("predict m.tvm mobile.npy", "inputs of [13]"),
        ("predict m.tvm long.npy", "astype"),
        ("predict m.tvm cut.npy", "cut short"),
        ("predict m.tvm unscaled.npy", "far outside"),
        (
            "bench m.tvm dense.npy photo.jpg --device sim",
            "all arrays or none",
        ),
        ("predict m.tvm photo.jpg", "not a .npy array"),
        ("eval m.tvm dense.npy", "no labelled example"),
    ] {
        shell.fails(line, cause);
    }
    assert!(!shell.path("x").exists());
    let float = model::import(&tflite("float.tflite"), &Default::default());
    assert!(matches!(
        float,
        Err(Error::Import {
            fault: ImportFault::Operators { .. },
            ..
        })
    ));
}

#[test]
fn a_damaged_file_is_refused_or_imported_without_a_panic() {
    let read = |name| fs::read(tflite(&format!("{name}.tflite"))).unwrap();
    let files = Vec::from_iter(SAMPLES.iter().chain(&GRAPHS).map(read));
    let mut options = [(); 3].map(|()| model::ImportOptions::default());
    options[1].task = Some(model::ImportTask::Boxes);
    options[2].anchors = vec![(8.0, 8.0); 4];
    let (random, mut refused) = (&mut Random::new(0, "damage", 0), 0);
    let rounds = std::env::var("DAMAGED_FILES").map_or(4000, |count| count.parse().unwrap());
    for round in 0..rounds {
        let at = round % files.len();
        let mut file = files[at].clone();
        // The two detectors are also read as such.
        let options = &options[if round % 2 == 0 && (6..8).contains(&at) {
            at - 5
        } else {
            0
        }];
        for _ in 0..1 + random.below(4) {
            // Offsets, counts and sizes are words, and seldom text.
            let words = file.as_chunks_mut::<4>().0;
            let at = (0..20)
                .map(|_| random.below(words.len()))
                .find(|&at| words[at][1..3] == [0, 0])
                .unwrap_or(0);
            let old = i32::from_le_bytes(words[at]);
            let new = [
                0,
                1,
                -1,
                old.wrapping_add(1),
                old.wrapping_sub(4),
                300,
                i32::MAX,
                i32::MIN,
                random.bits() as i32,
            ];
            words[at] = new[random.below(new.len())].to_le_bytes();
        }
        if round % 7 == 0 {
            let at = random.below(file.len());
            file[at] = random.bits() as u8;
        }
        refused += usize::from(model::import_bytes(&file, options).is_err());
    }
    assert!((rounds / 4..rounds).contains(&refused), "{refused}");
}
