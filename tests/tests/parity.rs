//! The host, an independent reference, the simulator and every emulated core give the same
//! integers on every row.

use crate::checked::devices;
use tinyvote::dataset::Dataset;
use tinyvote::deliver::Device;
use tinyvote::testing::Random;
use tinyvote::train::{Method, Options, Weights, train};
use tinyvote::{Trained, read, samples};
use tinyvote_firmware::{Classifier, Model, Reading, scratch_size, self_test};
use tinyvote_tests::odd_models::{Sizes, rows};
use tinyvote_tests::{reference::Reference, sample};

fn assert_parity(what: &str, trained: &Trained, data: &Dataset, devices: &mut [(String, Device)]) {
    let host = trained.classify(data).unwrap();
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
            .flash(&trained.model())
            .unwrap_or_else(|error| panic!("{what} on {name}: {error:#}"));
        assert_eq!(
            device.classify(&trained.model(), &readings).unwrap(),
            host,
            "{what} on {name}"
        );
    }
}

fn options(method: Method, change: fn(&mut Options)) -> Options {
    let mut options = Options::default();
    options.method = method;
    change(&mut options);
    options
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
    let wine = read::training(
        &sample("wine.csv"),
        &Default::default(),
        &Default::default(),
        None,
    )
    .unwrap()
    .dataset;
    for (training, unseen) in [samples::table().unwrap(), (wine.clone(), wine)] {
        for options in &kinds {
            let trained = train(&training, options, &()).unwrap().model;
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
    let trained = train(
        &training,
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
                .classify(&data)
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
fn the_file_and_the_scratch_may_lie_at_any_offset() {
    for seed in 0..20 {
        let random = &mut Random::new(seed, "offsets", 0);
        let trained = Sizes::random(random).model(random);
        let data = rows(&trained, 12, random);
        let expected = trained.classify(&data).unwrap();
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
