//! The host, an independent reference, the simulator and every emulated core give the same
//! integers on every row.

use crate::checked::devices;
use tinyvote::data::Dataset;
use tinyvote::deliver::Connection;
use tinyvote::testing::Random;
use tinyvote::{Method, train::classification::Weights, train::fit};
use tinyvote::{Trained, samples};
use tinyvote_firmware::{Classifier, Error, Model, Reading, scratch_size, self_test};
use tinyvote_format::write::{self, with_index};
use tinyvote_format::{ColumnInfo, layout::header::tag};
use tinyvote_tests::odd_models::{Sizes, rows};
use tinyvote_tests::{options, reference::Reference, sample};

fn assert_parity(
    what: &str,
    trained: &Trained,
    data: &Dataset,
    devices: &mut [(String, Connection)],
) {
    let host = trained.decide(data).unwrap();
    let reference = Reference::parse(trained.bytes());
    for (row, (cells, ours)) in data.rows().zip(&host).enumerate() {
        let ours = (
            ours.class.0,
            ours.score.to_bits(),
            ours.rule_fired,
            ours.unsure,
        );
        assert_eq!(
            ours,
            reference.classify(cells),
            "{what}, row {row}: the host against the reference"
        );
    }
    let readings: Vec<Vec<Reading>> = data
        .rows()
        .map(|row| data.schema.readings(row).collect())
        .collect();
    for (name, device) in devices {
        device
            .flash(trained, &Default::default(), &())
            .unwrap_or_else(|error| panic!("{what} on {name}: {error:#}"));
        assert_eq!(
            device.classify_rows(&trained.model(), &readings).unwrap(),
            host,
            "{what} on {name}"
        );
    }
}

#[test]
fn every_kind_of_trained_model_agrees_everywhere() {
    let kinds = [
        options(Method::Auto, |_| {}),
        options(Method::Auto, |o| o.max_bytes = Some(2048)),
        options(Method::Auto, |o| {
            (o.recall, o.unsure_below) = (Some(0.95), Some(0.9))
        }),
        options(Method::Globoost, |_| {}),
        options(Method::Globoost, |o| {
            (o.weights, o.class_weight) = (Some(Weights::Coverage), vec!["balanced".into()])
        }),
        options(Method::AdaboostMg, |_| {}),
        options(Method::Mlp, |_| {}),
        options(Method::Mlp, |o| (o.bags, o.hidden) = (Some(3), Some(13))),
    ];
    let (devices, random) = (&mut devices(), &mut Random::new(1, "rows", 0));
    let wine = tinyvote::data::for_training(&sample("wine.csv"), &Default::default(), None)
        .unwrap()
        .dataset;
    for (training, unseen) in [samples::table().unwrap(), (wine.clone(), wine)] {
        for options in &kinds {
            let trained = fit(&training.clone().into(), options, &()).unwrap().model;
            assert_parity(&format!("{options:?}"), &trained, &unseen, devices);
            assert_parity(
                &format!("{options:?}, odd rows"),
                &trained,
                &rows(&trained, 20, random),
                devices,
            );
        }
    }
}

#[test]
fn the_face_pre_filter_agrees_everywhere() {
    let (training, unseen) = samples::faces().unwrap();
    let trained = fit(
        &training.clone().into(),
        &options(Method::Mlp, |o| (o.hidden, o.epochs) = (Some(8), Some(5))),
        &(),
    )
    .unwrap()
    .model;
    assert_parity("300-8-1", &trained, &unseen, &mut devices());
}

#[test]
fn random_models_with_extreme_weights_and_odd_sizes_agree_everywhere() {
    let devices = &mut devices();
    let (mut scores, mut all) = (std::collections::BTreeSet::new(), 0);
    for seed in 0..400 {
        let random = &mut Random::new(seed, "model", 0);
        let trained = Sizes::random(random).model(random);
        let data = rows(&trained, 24, random);
        // The reference is quick and the emulators are not.
        let devices = if seed < 80 && trained.bytes().len() <= 64 << 10 {
            &mut devices[..]
        } else {
            &mut []
        };
        assert_parity(&format!("seed {seed}"), &trained, &data, devices);
        scores.extend(
            trained
                .decide(&data)
                .unwrap()
                .iter()
                .map(|decision| decision.score),
        );
        all += data.row_count();
    }
    assert!(
        scores.len() > all / 5,
        "saturated models would agree about anything"
    );
}

#[test]
fn long_layers_and_wide_rules_agree_everywhere() {
    let long = |numeric, hidden| Sizes {
        numeric,
        nominal: Vec::new(),
        classes: 2,
        networks: vec![vec![hidden]],
        rules: 40,
        line: None,
    };
    let cases = [
        long(128, 9),
        long(129, 9),
        long(390, 13),
        long(760, 13),
        long(800, 13),
        long(2100, 5),
        Sizes {
            networks: vec![vec![1024]],
            ..Sizes::default()
        },
        Sizes {
            networks: vec![vec![1025]],
            classes: 13,
            ..Sizes::default()
        },
        Sizes {
            classes: 256,
            rules: 500,
            ..Sizes::default()
        },
        Sizes {
            classes: 257,
            rules: 500,
            ..Sizes::default()
        },
    ];
    let devices = &mut devices();
    for (index, sizes) in cases.iter().enumerate() {
        for seed in 0..3 {
            let random = &mut Random::new(seed, "large", index);
            let trained = sizes.model(random);
            assert_parity(
                &format!("{sizes:?}, seed {seed}"),
                &trained,
                &rows(&trained, 8, random),
                devices,
            );
        }
    }
}

#[test]
fn an_index_of_the_rules_changes_no_answer_anywhere() {
    let devices = &mut devices();
    let (mut indexed, mut fired) = (0, 0);
    for seed in 0..60 {
        let random = &mut Random::new(seed, "index", 0);
        let sizes = Sizes {
            numeric: 1 + random.below(8),
            rules: [97, 128, 129, 300, 512, 513, 1100][seed as usize % 7],
            ..Sizes::random(random)
        };
        let plain = sizes.model(random);
        let Some(file) = with_index(&plain.model(), &[], 64 << 10) else {
            continue;
        };
        let trained = Trained::from_bytes(file).unwrap();
        assert!(!trained.model().vote().index.unwrap().is_empty());
        let data = rows(&trained, 40, random);
        let devices = if seed < 21 { &mut devices[..] } else { &mut [] };
        assert_parity(&format!("seed {seed}"), &trained, &data, devices);

        // Off a word, the index is passed over.
        let shifted = [&[0], trained.bytes()].concat();
        let model = Model::load(&shifted[1..]).unwrap();
        assert!(model.vote().index.unwrap().is_empty());
        self_test(&model, &mut vec![0; scratch_size(&model)]).unwrap();
        let decisions = trained.decide(&data).unwrap();
        fired += decisions.iter().filter(|d| d.rule_fired).count();
        indexed += 1;
    }
    assert!(indexed >= 50 && fired > 30 * indexed, "{indexed}, {fired}");
}

#[test]
fn a_damaged_index_is_refused_unless_it_changes_no_answer() {
    let (mut refused, mut harmless) = (0, 0);
    for seed in 0..6 {
        let random = &mut Random::new(seed, "damaged index", 0);
        let sizes = Sizes {
            rules: 97,
            nominal: vec![4],
            networks: Vec::new(),
            ..Sizes::default()
        };
        let plain = sizes.model(random);
        let data = rows(&plain, 300, random);
        let (file, expected) = (
            with_index(&plain.model(), &[], 64 << 10).unwrap(),
            plain.decide(&data).unwrap(),
        );
        for at in plain.bytes().len() + 8..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 1 << random.below(8);
            write::seal(&mut damaged);
            match Trained::from_bytes(damaged) {
                Ok(trained) => {
                    assert!(
                        trained.decide(&data).unwrap() == expected,
                        "seed {seed}, byte {at}"
                    );
                    harmless += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 2 * harmless, "{refused}, {harmless}");
}

#[test]
fn a_marker_is_missing_in_every_form_of_row_everywhere() {
    const MARKERS: [&[f32]; 3] = [&[255.0, 0.0], &[], &[255.0]];
    let devices = &mut devices();
    for index in 0..6 {
        let random = &mut Random::new(1, "markers", index);
        let sizes = Sizes {
            numeric: [5, 70][index % 2],
            nominal: vec![3; usize::from(index >= 2)],
            line: (index < 4).then_some((0.0, 255.0)),
            rules: 20,
            ..Sizes::default()
        };
        let sections = sizes.sections(random);
        let markers = write::markers(MARKERS.into_iter().cycle().take(sizes.numeric));
        let plain = sections.finish().unwrap();
        let marked = sections.with(tag::MARKERS, markers).finish().unwrap();
        let (plain, model) = (plain.model(), marked.model());
        assert_eq!(plain.fingerprint(), model.fingerprint());
        assert_eq!(Vec::from_iter(model.markers(3)), [0.0, 255.0]);

        let mut scratch = [vec![0; scratch_size(&model)], vec![0; scratch_size(&model)]];
        let [first, second] = &mut scratch;
        let mut unmarked = Classifier::new(&plain, first).unwrap();
        let mut classifier = Classifier::new(&model, second).unwrap();
        let (mut raw_rows, mut answers, mut changed) = (Vec::new(), Vec::new(), false);
        for _ in 0..12 {
            let byte = |_| [0, 1, 2, 90, 254, 255][random.below(6)];
            let bytes: Vec<u8> = (0..model.column_count()).map(byte).collect();
            let values = Vec::from_iter(bytes.iter().map(|&byte| i32::from(byte)));
            let raw = as_readings(&model, &values);
            let blanked = raw
                .iter()
                .enumerate()
                .map(|(column, &reading)| match reading {
                    Reading::Number(value) if MARKERS[column % 3].contains(&value) => {
                        Reading::Missing
                    }
                    _ => reading,
                });
            let expected = unmarked.classify(&Vec::from_iter(blanked));
            changed |= unmarked.classify(&raw) != expected;
            // With the zero that has a sign.
            let floats = Vec::from_iter(bytes.iter().map(|&byte| -(0.0 - f32::from(byte))));
            assert_eq!(classifier.classify(&raw), expected);
            assert_eq!(classifier.classify_floats(&floats), expected);
            assert_eq!(classifier.classify_integers(&values), expected);
            assert_eq!(classifier.classify_bytes(&bytes), expected);
            assert!(classifier.classify_floats(&floats[1..]).is_err());
            raw_rows.push(raw);
            answers.push(expected.unwrap());
        }
        assert!(changed, "{index}");
        for (name, device) in &mut *devices {
            device.flash(&marked, &Default::default(), &()).unwrap();
            assert_eq!(
                device.classify_rows(&model, &raw_rows).unwrap(),
                answers,
                "{index} on {name}"
            );
        }
    }
}

#[test]
fn a_marker_that_is_no_number_or_on_no_numeric_column_is_refused() {
    let sections = Sizes::default().sections(&mut Random::new(1, "markers", 0));
    let with = |columns: &[&[f32]]| {
        let markers = write::markers(columns.iter().copied());
        sections.clone().with(tag::MARKERS, markers).finish()
    };
    assert!(with(&[&[1.0], &[1.0]]).is_ok());
    assert!(with(&[&[f32::NAN]]).is_err());
    assert!(with(&[&[], &[], &[1.0]]).is_err());
    assert!(with(&[&[], &[], &[], &[1.0]]).is_err());
}

/// Without networks, these rows lie far from every rule.
#[test]
fn the_nearest_rule_is_the_same_everywhere() {
    let (devices, mut unfired) = (&mut devices(), 0);
    for seed in 0..40 {
        let random = &mut Random::new(seed, "nearest", 0);
        let sizes = Sizes {
            numeric: [9, 140][seed as usize % 2],
            classes: 13,
            networks: Vec::new(),
            rules: 3,
            ..Sizes::default()
        };
        let trained = sizes.model(random);
        let data = rows(&trained, 16, random);
        assert_parity(&format!("seed {seed}"), &trained, &data, devices);
        let decisions = trained.decide(&data).unwrap();
        unfired += decisions.iter().filter(|d| !d.rule_fired).count();
    }
    assert!(unfired > 100, "{unfired}");
}

const LINES: [(f32, f32); 8] = [
    (0.0, 255.0),
    (0.0, 4095.0),
    (-32768.0, 32767.0),
    (3.0, 17.0),
    (-900.0, -0.0),
    (0.1, 0.3),
    (-1e-40, 1e-36),
    (-3e9, 16_777_218.0),
];

fn alike(line: (f32, f32), random: &mut Random) -> Trained {
    let sizes = Sizes {
        numeric: 1 + random.below(150),
        nominal: Vec::new(),
        networks: vec![vec![8]],
        rules: [0, 20][random.below(2)],
        line: Some(line),
        ..Sizes::default()
    };
    sizes.model(random)
}

#[test]
fn columns_that_share_a_line_agree_everywhere() {
    let devices = &mut devices();
    for (index, line) in LINES.into_iter().cycle().take(16).enumerate() {
        let random = &mut Random::new(1, "alike", index);
        let trained = alike(line, random);
        let data = rows(&trained, 16, random);
        assert_parity(&format!("{line:?}"), &trained, &data, devices);
    }
}

/// `values` as the readings that they stand for.
fn as_readings(model: &Model, values: &[i32]) -> Vec<Reading> {
    let reading = |(column, &value): (ColumnInfo, &i32)| match column.categories {
        Some(_) => u16::try_from(value).map_or(Reading::Missing, Reading::Category),
        None => Reading::Number(value as f32),
    };
    model.columns().zip(values).map(reading).collect()
}

#[test]
fn floats_integers_and_bytes_give_the_answers_of_readings() {
    let devices = &mut devices();
    for index in 0..32 {
        let random = &mut Random::new(1, "whole numbers", index);
        let trained = match LINES.get(index % 10) {
            Some(&line) => alike(line, random),
            None => Sizes::random(random).model(random),
        };
        let model = trained.model();
        let mut scratch = vec![0; scratch_size(&model)];
        let mut classifier = Classifier::new(&model, &mut scratch).unwrap();
        let (mut byte_rows, mut answers) = (Vec::new(), Vec::new());
        for bits in [2, 8, 8, 8, 13, 17, 26, 32] {
            let value = |_| random.bits() as i32 >> (32 - bits);
            let values: Vec<i32> = (0..model.column_count()).map(value).collect();
            let expected = classifier.classify(&as_readings(&model, &values));
            let floats: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            assert_eq!(classifier.classify_integers(&values), expected, "{index}");
            assert_eq!(classifier.classify_floats(&floats), expected, "{index}");

            let bytes: Vec<u8> = values.iter().map(|&value| value as u8).collect();
            let readings = as_readings(&model, &Vec::from_iter(bytes.iter().map(|&b| b.into())));
            answers.push(classifier.classify(&readings).unwrap());
            assert_eq!(
                classifier.classify_bytes(&bytes).ok(),
                answers.last().copied()
            );
            byte_rows.push(readings);

            let need = bytes.len() as u16;
            let miscounted = |have| Err(Error::Readings { have, need });
            assert_eq!(classifier.classify_bytes(&bytes[1..]), miscounted(need - 1));
            let longer = [&floats[..], &[0.0; 70]].concat();
            assert_eq!(classifier.classify_floats(&longer), miscounted(need + 70));
            let longer = [&values[..], &[0; 70]].concat();
            assert_eq!(classifier.classify_integers(&longer), miscounted(need + 70));
        }
        let cores = devices.iter_mut().filter(|(name, _)| name.contains("Qemu"));
        for (name, device) in cores.filter(|_| index < 10) {
            device.flash(&trained, &Default::default(), &()).unwrap();
            let there = device.bench_bytes(&model, &byte_rows).unwrap();
            let there = Vec::from_iter(there.iter().map(|(decision, _)| *decision));
            assert_eq!(there, answers, "{index} on {name}");
        }
    }
}

#[test]
fn the_file_and_the_scratch_may_lie_at_any_offset() {
    for seed in 0..20 {
        let random = &mut Random::new(seed, "offsets", 0);
        let trained = Sizes::random(random).model(random);
        let data = rows(&trained, 12, random);
        let expected = trained.decide(&data).unwrap();
        for offset in 0..8 {
            let flash = [&vec![0xFF; offset], trained.bytes(), &[0xFF; 9]].concat();
            let model = Model::load(&flash[offset..]).unwrap();
            // Dirty, and exactly as large as stated.
            let mut ram = vec![0x80; offset + scratch_size(&model)];
            self_test(&model, &mut ram[offset..]).unwrap();
            ram.fill(0x80);
            let mut classifier = Classifier::new(&model, &mut ram[offset..]).unwrap();
            for (row, expected) in data.rows().zip(&expected) {
                let readings: Vec<Reading> = data.schema.readings(row).collect();
                assert_eq!(
                    classifier.classify(&readings).unwrap(),
                    *expected,
                    "seed {seed}, offset {offset}"
                );
            }
        }
    }
}
