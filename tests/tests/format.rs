//! The model file: its worked example, what is refused, and its limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;
use tinyvote::Trained;
use tinyvote::error::ModelFault;
use tinyvote::testing::{Random, Sections};
use tinyvote_firmware::{ClassId, Classifier, Reading, Step, scratch_size, self_test};
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::layout::header::{File, tag};
use tinyvote_format::layout::networks::Activation;
use tinyvote_format::layout::rules::Test;
use tinyvote_format::layout::vote::{NoRule, Policy, Shape};
use tinyvote_format::write::{self, Layer, Neuron, Rule, Vote};
use tinyvote_format::{Error, Model, Part, limits};
use tinyvote_tests::odd_models::{Sizes, rows};
use tinyvote_tests::{reference::Reference, root};

/// A fan that is on when it is hot and the door is open, with the vote that `change` leaves.
fn fan(change: impl FnOnce(&mut Vote)) -> Trained {
    let mut columns = Vec::new();
    write::numeric_column(&mut columns, FEATURE, &[(0.0, 0), (40.0, 254)]);
    write::nominal_column(&mut columns, FEATURE, 2);
    let layer = |activation, shift, weights: &[i8], bias| Layer {
        activation,
        shift,
        neurons: vec![Neuron {
            weights: weights.to_vec(),
            scale: 200,
            bias,
        }],
    };
    let test = |operand, bound| Test { operand, bound };
    let mut vote = Vote {
        layers: vec![
            layer(Activation::Sigmoid, 6, &[63, 20], -8192),
            layer(Activation::Output, 7, &[63], 0),
        ],
        rules: vec![
            Rule {
                class: 1,
                weight: 3,
                tests: vec![test(0, 178), test(2, 1)],
            },
            Rule {
                class: 0,
                weight: 2,
                tests: vec![test(1, 127)],
            },
        ],
        ..Vote::default()
    };
    change(&mut vote);
    Sections::default()
        .with(
            tag::NAMES,
            write::names("fan", ["off", "on"], ["temp", "door", "shut", "open"]),
        )
        .with(tag::COLUMNS, columns)
        .with(
            tag::VOTE,
            vote.to_bytes(Shape {
                features: 2,
                operands: 4,
                classes: 2,
            }),
        )
        .finish()
        .unwrap()
}

/// `trained` with its sections changed and its checksum repaired.
fn edited(trained: &Trained, edit: impl FnOnce(&mut BTreeMap<u8, Vec<u8>>)) -> Vec<u8> {
    let mut sections = BTreeMap::new();
    File::check(trained.bytes())
        .unwrap()
        .sections(|tag, payload| {
            sections.insert(tag, payload.to_vec());
            Ok(())
        })
        .unwrap();
    edit(&mut sections);
    write::file(&sections)
}

fn decide(trained: &Trained, readings: &[Reading]) -> (u16, i32, bool) {
    let decision = Classifier::new(&trained.model(), &mut [0; 512])
        .unwrap()
        .classify(readings)
        .unwrap();
    (
        decision.class.0,
        decision.score.to_bits(),
        decision.rule_fired,
    )
}

const HOT_AND_OPEN: [Reading; 2] = [Reading::Number(31.0), Reading::Category(1)];

#[test]
fn the_worked_example_is_what_the_writer_writes_and_the_firmware_computes() {
    let trained = fan(|_| {});
    let manual = std::fs::read_to_string(root().join("docs/format.md")).unwrap();
    let block = |kind: &str| {
        manual
            .split(&format!("```text {kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let digits = block("bytes")
        .lines()
        .flat_map(|line| line.split('#').next().unwrap().split_whitespace());
    assert_eq!(
        digits
            .map(|byte| u8::from_str_radix(byte, 16).unwrap())
            .collect::<Vec<_>>(),
        trained.bytes()
    );
    assert_eq!(
        std::fs::read(root().join("firmware/example.tvm")).unwrap(),
        trained.bytes()
    );

    let (mut scratch, mut trace) = ([0; 512], String::new());
    let mut classifier = Classifier::new(&trained.model(), &mut scratch).unwrap();
    classifier.encode(HOT_AND_OPEN).unwrap();
    classifier.decide_traced(|step: Step<'_>| trace += &format!("{step:?}\n"));
    assert_eq!(trace, block("trace"));
}

#[test]
fn every_truncation_and_every_bit_flip_is_refused() {
    for trained in [
        fan(|_| {}),
        Sizes::default().model(&mut Random::new(1, "small", 0)),
    ] {
        let bytes = trained.bytes();
        for length in 0..bytes.len() {
            assert!(
                matches!(Model::load(&bytes[..length]), Err(Error::Truncated { .. })),
                "cut to {length}"
            );
        }
        for bit in 0..8 * bytes.len() {
            // Followed by erased flash, a longer length is not refused merely for being too long.
            let mut flash = [bytes, &[0xFF; 4096]].concat();
            flash[bit / 8] ^= 1 << (bit % 8);
            assert!(
                Model::load(&flash).is_err() && Model::load(&flash[..bytes.len()]).is_err(),
                "bit {bit}"
            );
        }
    }
}

#[test]
fn unknown_optional_sections_are_skipped_and_required_ones_refused() {
    let trained = fan(|_| {});
    let with = |tag| {
        edited(&trained, |sections| {
            drop(sections.insert(tag, vec![1, 2, 3]))
        })
    };
    assert_eq!(
        decide(&Trained::from_bytes(with(200)).unwrap(), &HOT_AND_OPEN),
        decide(&trained, &HOT_AND_OPEN)
    );
    assert_eq!(
        Model::load(&with(100)).err(),
        Some(Error::UnknownSection(100))
    );
    for tag in [tag::NAMES, tag::COLUMNS, tag::VOTE, tag::SELF_TEST] {
        let without = edited(&trained, |sections| drop(sections.remove(&tag)));
        assert!(
            matches!(Model::load(&without), Err(Error::Malformed(_))),
            "without {tag}"
        );
    }
    let mut newer = trained.bytes().to_vec();
    newer[4] = 2;
    write::seal(&mut newer);
    assert_eq!(Model::load(&newer).err(), Some(Error::Version(2)));
}

#[test]
fn a_damaged_vector_makes_the_self_test_name_its_index() {
    for vector in 0..8 {
        let bytes = edited(&fan(|_| {}), |sections| {
            *sections
                .get_mut(&tag::SELF_TEST)
                .unwrap()
                .iter_mut()
                .nth_back(6 * (7 - vector) + 3)
                .unwrap() ^= 1
        });
        let error = self_test(&Model::load(&bytes).unwrap(), &mut [0; 512]).unwrap_err();
        assert_eq!(
            error,
            tinyvote_firmware::Error::SelfTest {
                vector: vector as u8
            }
        );
    }
}

#[test]
fn one_byte_less_scratch_is_an_error_that_gives_the_size() {
    for seed in 0..30 {
        let random = &mut Random::new(seed, "scratch", 0);
        let trained = Sizes::random(random).model(random);
        let need = scratch_size(&trained.model()) as u32;
        let error = Classifier::new(&trained.model(), &mut vec![0; need as usize - 1]).err();
        assert_eq!(
            error,
            Some(tinyvote_firmware::Error::Scratch {
                have: need - 1,
                need
            })
        );
    }
}

#[test]
fn a_row_of_the_wrong_length_or_kind_is_an_error() {
    use tinyvote_firmware::Error::{Readings, WrongKind};
    let (trained, mut scratch) = (fan(|_| {}), [0; 512]);
    let mut classifier = Classifier::new(&trained.model(), &mut scratch).unwrap();
    assert_eq!(
        classifier.classify(&HOT_AND_OPEN[..1]),
        Err(Readings { have: 1, need: 2 })
    );
    assert_eq!(
        classifier.classify(&[Reading::Missing; 3]),
        Err(Readings { have: 3, need: 2 })
    );
    assert_eq!(
        classifier.classify(&[Reading::Number(1.0); 2]),
        Err(WrongKind { column: 1 })
    );
    assert!(
        classifier
            .encode(std::iter::repeat(Reading::Missing))
            .is_err()
    );
}

#[test]
fn ties_silent_rules_and_a_dead_sensor_follow_the_stored_policy() {
    let rules_only = |no_rule, tie_class| {
        fan(|vote| {
            vote.layers.clear();
            vote.policy = Policy {
                no_rule,
                tie_class,
                ..Policy::default()
            };
        })
    };
    let warm = [Reading::Number(27.0), Reading::Category(1)];
    for tie_class in [0, 1] {
        assert_eq!(
            decide(&rules_only(NoRule::Abstain, tie_class), &warm),
            (tie_class, 0, false)
        );
        // One vote against none is ln 2.
        assert_eq!(
            decide(&rules_only(NoRule::Nearest, tie_class), &warm),
            (1, 2839, false)
        );
        assert_eq!(
            decide(
                &rules_only(NoRule::Nearest, tie_class),
                &[Reading::Missing; 2]
            ),
            (tie_class, 0, false)
        );
    }
    // A missing value, or a category never seen, meets any condition.
    for door in [Reading::Missing, Reading::Category(2)] {
        assert_eq!(
            decide(&rules_only(NoRule::Abstain, 0), &[HOT_AND_OPEN[0], door]),
            (1, 5678, true)
        );
    }
}

#[test]
fn the_fingerprint_follows_the_meaning_and_not_the_weights() {
    let trained = fan(|_| {});
    let renamed = |label: &str, classes: [&'static str; 2], columns: [&'static str; 4]| {
        let names = write::names(label, classes, columns);
        Model::load(&edited(&trained, |sections| {
            drop(sections.insert(tag::NAMES, names))
        }))
        .unwrap()
        .fingerprint()
    };
    let fingerprint = trained.model().fingerprint();
    assert_eq!(
        fan(|vote| vote.rules.clear()).model().fingerprint(),
        fingerprint
    );
    assert_eq!(
        renamed("other", ["off", "on"], ["temp", "door", "shut", "open"]),
        fingerprint
    );
    assert_ne!(
        renamed("fan", ["on", "off"], ["temp", "door", "shut", "open"]),
        fingerprint
    );
    assert_ne!(
        renamed("fan", ["off", "on"], ["temp", "door", "open", "shut"]),
        fingerprint
    );
    assert_ne!(
        renamed("fan", ["off", "on"], ["heat", "door", "shut", "open"]),
        fingerprint
    );
    assert_eq!(trained.model().class_name(ClassId(2)), None);
}

#[test]
fn each_count_works_at_its_limit_and_is_refused_one_past_it() {
    type Make = fn(usize) -> Sizes;
    let cases: [(usize, Part, Make); 5] = [
        (limits::COLUMNS, Part::Inputs, |n| Sizes {
            numeric: n - 1,
            ..Sizes::default()
        }),
        (limits::INPUTS, Part::Inputs, |n| Sizes {
            numeric: 1,
            nominal: [vec![255; 64], vec![(n - 2 - 64 * 255) as u8]].concat(),
            ..Sizes::default()
        }),
        (limits::CLASSES, Part::Names, |classes| Sizes {
            classes,
            ..Sizes::default()
        }),
        (limits::NEURONS, Part::Networks, |n| Sizes {
            networks: vec![vec![n]],
            ..Sizes::default()
        }),
        (limits::NETWORKS, Part::Networks, |n| Sizes {
            networks: vec![vec![1]; n],
            ..Sizes::default()
        }),
    ];
    let random = &mut Random::new(1, "limits", 0);
    for (limit, part, make) in cases {
        let trained = make(limit).model(random);
        let (data, reference) = (rows(&trained, 5, random), Reference::parse(trained.bytes()));
        for (row, decision) in data.rows().zip(trained.decide(&data).unwrap()) {
            assert_eq!(
                decision.score.to_bits(),
                reference.classify(row).1,
                "{limit}"
            );
        }
        let error = make(limit + 1).sections(random).finish().unwrap_err();
        let tinyvote::Error::Model(ModelFault::Format(error)) = error else {
            panic!("{limit}: {error}")
        };
        assert_eq!(error, Error::Malformed(part), "{limit}");
    }
}

#[test]
fn the_largest_file_sums_its_votes_and_one_byte_more_is_refused() {
    let rules = 4_100_000;
    let trained = fan(|vote| {
        (vote.layers, vote.rules) = (
            Vec::new(),
            vec![
                Rule {
                    class: 1,
                    weight: 255,
                    tests: Vec::new()
                };
                rules
            ],
        )
    });
    let score = f64::from(decide(&trained, &HOT_AND_OPEN).1) / 4096.0;
    assert!((score - (255.0 * rules as f64).ln()).abs() < 1e-3);

    // A tag and a three-byte length come with the padding.
    let padded = |size: usize| {
        edited(&trained, |sections| {
            drop(sections.insert(255, vec![0; size - trained.bytes().len() - 4]))
        })
    };
    assert_eq!(
        Model::load(&padded(limits::MODEL_BYTES))
            .unwrap()
            .bytes()
            .len(),
        limits::MODEL_BYTES
    );
    assert!(Model::load(&padded(limits::MODEL_BYTES + 1)).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Overflow checks are on in tests, so an unproved bound would panic here.
    #[test]
    fn whatever_loads_after_damage_runs_and_agrees_with_the_reference(seed in 0u64..8, damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let random = &mut Random::new(seed, "damage", 0);
        let mut bytes = Sizes::default().model(random).bytes().to_vec();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        write::seal(&mut bytes);
        if let Ok(trained) = Trained::from_bytes(bytes) {
            let (data, reference) = (rows(&trained, 6, random), Reference::parse(trained.bytes()));
            for (row, ours) in data.rows().zip(trained.decide(&data).unwrap()) {
                prop_assert_eq!((ours.class.0, ours.score.to_bits(), ours.rule_fired, ours.unsure), reference.classify(row));
            }
        }
    }
}
