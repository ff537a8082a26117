//! Tiny valid models of every kind. In a trained one, most changes would only hit a weight.

use std::{collections::BTreeMap, sync::LazyLock};
use tinyvote::model::{SecretKey, Trained};
use tinyvote_firmware::scratch_size;
use tinyvote_firmware::trainer::{Draws, self_test_answer};
use tinyvote_format::layout::cascade::{Settings, Shortcuts, Source, Stage};
use tinyvote_format::layout::columns::{Columns, FEATURE, MISSING_FEATURE};
use tinyvote_format::layout::judge::{CORRECTIONS, Judge};
use tinyvote_format::layout::signal::{Channel, Feature, Measure};
use tinyvote_format::layout::vote::{NoRule, Shape};
use tinyvote_format::layout::{header::tag, networks::Activation, rules::Test};
use tinyvote_format::write::{self, Layer, Neuron, Rule, Vote};
use tinyvote_format::{Model, Provenance};

type Sections = BTreeMap<u8, Vec<u8>>;

/// The files.
pub static MODELS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    use Source::{Half, Scores, Window};
    let mut sparse = detector(&[(Half, &[0], 0), (Window, &[2], 0)]);
    let shortcuts = Shortcuts {
        follow: 1,
        enough: 9,
    };
    sparse.insert(tag::SHORTCUTS, write::shortcuts(shortcuts));
    let models = [
        table(2, &[1], 0),
        table(3, &[], 4),
        table(3, &[13, 2], 3),
        image(),
        detector(&[(Half, &[0], 0)]),
        detector(&[(Half, &[4], 0), (Window, &[2], 0), (Scores, &[], 2)]),
        detector(&[(Window, &[1], 2), (Half, &[1, 1], 0)]),
        sparse,
        judged(),
        number(),
        marked(),
        novelty(),
        signal(),
    ];
    let many_rules = finish(table(3, &[], 40));
    let indexed = write::with_index(&Model::load(&many_rules).unwrap(), &[], usize::MAX);
    let models = models.into_iter().map(finish);
    models
        .chain([indexed.expect("40 rules are worth an index")])
        .chain([include_bytes!("../../tests/frozen/v1-added/single-shot.tvm").to_vec()])
        .collect()
});

fn marked() -> Sections {
    let mut sections = table(2, &[1], 3);
    sections.insert(tag::MARKERS, write::markers([&[-999.0, 0.0][..]]));
    sections
}

fn number() -> Sections {
    let mut sections = table(2, &[1], 3);
    sections.insert(tag::NUMBER, write::number(5.0, 0.01));
    sections
}

/// One class and "none of these", with an empty vote.
fn novelty() -> Sections {
    let mut sections = table(2, &[], 0);
    let operands = Columns(&sections[&tag::COLUMNS])
        .check()
        .unwrap()
        .1
        .operands;
    let boxes = [0, 1, 100].map(|bound| vec![bound; operands]);
    sections.insert(
        tag::NOVELTY,
        write::novelty((5000, 2), &vec![[30, 900]; operands], &boxes),
    );
    sections
}

/// Each measure, as the columns of a model that has only a tie to give.
fn signal() -> Sections {
    let features = Measure::ALL.map(|measure| Feature {
        measure,
        channel: 1,
        first: 0,
        last: 3,
    });
    let mut columns = Vec::new();
    (features.iter())
        .for_each(|_| write::numeric_column(&mut columns, FEATURE, &[(0.0, 0), (900.0, 254)]));
    let channels = ["x", "y"].map(|name| (name, Channel::default()));
    Sections::from([
        (
            tag::NAMES,
            write::names("", ["a", "b"], features.map(|_| "")),
        ),
        (tag::COLUMNS, columns),
        (tag::VOTE, Vote::default().to_bytes(Shape::default())),
        (
            tag::SIGNAL,
            write::signal((50.0, [40, 9, 8], 4), &channels, &features, None),
        ),
    ])
}

/// The key of a store that has one.
pub(crate) fn key() -> SecretKey {
    SecretKey::from_seed([1; 32]).unwrap()
}

/// The files, and then each again with a signature. Some share a release number.
pub(crate) static UPLOADS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let signed = (0..)
        .zip(MODELS.iter())
        .map(|(index, file)| sign(file, index / 2));
    MODELS.iter().cloned().chain(signed).collect()
});

pub(crate) fn sign(file: &[u8], release: u32) -> Vec<u8> {
    let trained = Trained::from_bytes(file.into()).unwrap();
    key().sign(&trained, release).unwrap().bytes().into()
}

fn layer(inputs: usize, count: usize, activation: Activation) -> Layer {
    let neuron = |neuron: usize| Neuron {
        weights: (0..inputs)
            .map(|at| ((at * 37 + neuron * 11) % 128) as i8 - 64)
            .collect(),
        scale: 1,
        bias: 100,
    };
    Layer {
        activation,
        shift: 3,
        neurons: (0..count).map(neuron).collect(),
    }
}

/// A network for each count in `hidden`, where 0 is no hidden layer, and `rules` rules.
fn vote(shape: Shape, hidden: &[usize], rules: usize) -> Vec<u8> {
    let mut vote = Vote::default();
    for &count in hidden {
        let mut inputs = shape.features;
        if count > 0 {
            let activation = [Activation::Relu, Activation::Sigmoid][count % 2];
            vote.layers.push(layer(inputs, count, activation));
            inputs = count;
        }
        let outputs = layer(inputs, shape.outputs(), Activation::Output);
        vote.layers.push(outputs);
    }
    for index in 0..rules {
        let test = |operand, bound| Test { operand, bound };
        vote.rules.push(Rule {
            class: (index % shape.classes) as u16,
            weight: 3,
            tests: vec![test(index / 2 % 3, (60 * index % 251) as u8), test(3, 100)],
        });
        vote.policy.no_rule = NoRule::Nearest;
        vote.offsets = (0..shape.classes as i32).collect();
    }
    vote.to_bytes(shape)
}

fn table(classes: usize, hidden: &[usize], rules: usize) -> Sections {
    let mut columns = Vec::new();
    let knots = [(-1.0, 0), (0.5, 90), (1e9, 254)];
    write::numeric_column(&mut columns, FEATURE | MISSING_FEATURE, &knots);
    write::nominal_column(&mut columns, FEATURE, 3);
    let shape = Shape {
        features: 5,
        operands: 5,
        classes,
    };
    let classes = ["p", "q", "r"].into_iter().take(classes);
    let names = write::names("y", classes, ["x", "k", "a", "b", "c"]);
    Sections::from([
        (tag::NAMES, names),
        (tag::COLUMNS, columns),
        (tag::VOTE, vote(shape, hidden, rules)),
        (tag::PROVENANCE, write::record(&Provenance::default())),
    ])
}

fn image() -> Sections {
    let (pixels, mut columns) = (["a", "b", "c", "d"], Vec::new());
    for _ in pixels {
        write::numeric_column(&mut columns, FEATURE, &[(0.0, 0), (255.0, 254)]);
    }
    let shape = Shape {
        features: 4,
        operands: 8,
        classes: 2,
    };
    Sections::from([
        (tag::NAMES, write::names("y", ["p", "q"], pixels)),
        (tag::COLUMNS, columns),
        (tag::IMAGE, vec![2, 2]),
        (tag::VOTE, vote(shape, &[2], 1)),
    ])
}

fn detector(stages: &[(Source, &[usize], usize)]) -> Sections {
    let settings = Settings {
        width: 6,
        height: 7,
        flat: 1,
        revisit: 1,
        box_gain: 256,
        box_offset: 0,
        threshold: 0,
    };
    let votes: Vec<_> = (stages.iter().enumerate())
        .map(|(at, &(source, hidden, rules))| vote(settings.shape(source, at), hidden, rules))
        .collect();
    let stages = stages.iter().zip(&votes).map(|(stage, vote)| Stage {
        source: stage.0,
        threshold: -4096,
        vote,
    });
    Sections::from([
        (tag::NAMES, write::names("y", ["p", "q"], [])),
        (tag::CASCADE, write::cascade(settings, &[0, 100], stages)),
    ])
}

/// A detector of two objects, with a judge and a cascade for tilted ones.
fn judged() -> Sections {
    let mut sections = detector(&[(Source::Half, &[0], 0)]);
    let mut layers = vec![layer(36, 4, Activation::Relu); 4];
    layers.push(layer(4, CORRECTIONS + 2, Activation::Output));
    let judge = write::record(&Judge {
        span: 340,
        gain: 256,
        pools: 15,
        layers: &write::layers(&layers),
        ..Judge::default()
    });
    let tilted = [&[45], &sections[&tag::CASCADE][..]].concat();
    let names = write::names("y", ["p", "q", "r"], []);
    sections.extend([
        (tag::NAMES, names),
        (tag::JUDGE, judge),
        (tag::TILTED, tilted),
    ]);
    sections
}

/// The file, with a self-test of one vector.
fn finish(mut sections: Sections) -> Vec<u8> {
    let mut file = |answer| {
        sections.insert(tag::SELF_TEST, write::self_test(1, [answer]));
        write::file(&sections)
    };
    let draft = file((0, 0));
    let model = Model::load(&draft).unwrap();
    let mut scratch = vec![0; scratch_size(&model)];
    file(self_test_answer(&model, &mut scratch, &mut Draws(1)).unwrap())
}
