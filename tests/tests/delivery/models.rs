//! Seeded models of any size, and rows for them.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use tinyvote::{Trained, testing::Sections};
use tinyvote_firmware::{Classifier, Decision, Reading, scratch_size};
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::layout::{header::tag, networks::Activation, vote::Shape};
use tinyvote_format::write::{self, Layer, Neuron, Vote};

pub type Random = Xoshiro256PlusPlus;

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// A model of a few hundred bytes. Each seed gives other weights under the same fingerprint.
pub fn small(seed: u64) -> Trained {
    network(seed, 5, 3)
}

/// One hidden layer over `columns` inputs, of which the first is nominal.
pub fn network(seed: u64, columns: usize, hidden: usize) -> Trained {
    let sections = sections(seed, columns, hidden, ["off", "on"]);
    sections.finish().unwrap()
}

pub fn sections(seed: u64, columns: usize, hidden: usize, classes: [&str; 2]) -> Sections {
    let mut random = random(seed);
    let mut names = vec!["kind".to_owned(), "a".into(), "b".into()];
    let mut encoding = Vec::new();
    write::nominal_column(&mut encoding, FEATURE, 2);
    for column in 1..columns {
        names.push(format!("x{column}"));
        write::numeric_column(&mut encoding, FEATURE, &[(-1.0, 0), (1.0, 254)]);
    }
    let mut layer = |inputs, count, activation| Layer {
        activation,
        shift: 3,
        neurons: (0..count)
            .map(|_| Neuron {
                weights: (0..inputs).map(|_| random.random_range(-64..64)).collect(),
                scale: 1,
                bias: random.random_range(-4096..4096),
            })
            .collect(),
    };
    let vote = Vote {
        layers: vec![
            layer(columns, hidden, Activation::Sigmoid),
            layer(hidden, 1, Activation::Output),
        ],
        ..Vote::default()
    };
    let shape = Shape {
        features: columns,
        operands: 2 * columns,
        classes: 2,
    };
    let names = write::names("state", classes, names.iter().map(String::as_str));
    Sections::default()
        .with(tag::NAMES, names)
        .with(tag::COLUMNS, encoding)
        .with(tag::VOTE, vote.to_bytes(shape))
}

/// Rows for a model from [`network`], some readings missing.
pub fn rows(trained: &Trained, count: usize) -> Vec<Vec<Reading>> {
    let (mut random, columns) = (random(7), trained.model().column_count());
    let mut reading = |column| match column {
        _ if random.random_ratio(1, 20) => Reading::Missing,
        0 => Reading::Category(random.random_range(0..2)),
        _ => Reading::Number(random.random_range(-1.2..1.2)),
    };
    (0..count)
        .map(|_| (0..columns).map(&mut reading).collect())
        .collect()
}

/// The decisions that the PC makes.
pub fn decisions(trained: &Trained, rows: &[Vec<Reading>]) -> Vec<Decision> {
    let model = trained.model();
    let mut scratch = vec![0; scratch_size(&model)];
    let mut classifier = Classifier::new(&model, &mut scratch).unwrap();
    let decide = |row: &Vec<_>| classifier.classify(row).unwrap();
    rows.iter().map(decide).collect()
}
