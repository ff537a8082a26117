//! Seeded models that no trainer would make: odd sizes, and every number at its extreme.

use tinyvote::Trained;
use tinyvote::data::{Dataset, Schema};
use tinyvote::testing::{Random, Sections};
use tinyvote_format::layout::columns::{Columns, FEATURE, MISSING_FEATURE, knot};
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::networks::{Activation, MAX_BIAS, headroom};
use tinyvote_format::layout::rules::Test;
use tinyvote_format::layout::vote::{
    MAX_NETWORK_GAIN, MAX_OFFSET, MAX_RULE_GAIN, NoRule, Policy, Shape,
};
use tinyvote_format::write::{self, Layer, Neuron, Rule, Vote};

/// The counts of a model.
#[derive(Clone, Debug)]
pub struct Sizes {
    /// Numeric columns.
    pub numeric: usize,
    /// The number of categories in each nominal column.
    pub nominal: Vec<u8>,
    /// Classes.
    pub classes: usize,
    /// The hidden layers of each network.
    pub networks: Vec<Vec<usize>>,
    /// Rules.
    pub rules: usize,
    /// The ends of the one line that all numeric columns share, if they do.
    pub line: Option<(f32, f32)>,
}

impl Default for Sizes {
    fn default() -> Self {
        Self {
            numeric: 2,
            nominal: vec![3],
            classes: 3,
            networks: vec![vec![2]],
            rules: 3,
            line: None,
        }
    }
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

impl Sizes {
    /// Small random sizes, around every edge of the kernels' blocks and unrolling.
    pub fn random(random: &mut Random) -> Self {
        let layers =
            |random: &mut Random| (0..random.below(3)).map(|_| 1 + random.below(30)).collect();
        Self {
            numeric: 1 + random.below(40),
            nominal: (0..random.below(4))
                .map(|_| pick(random, &[1, 2, 3, 4, 9, 255]))
                .collect(),
            classes: pick(random, &[2, 2, 3, 4, 5, 13]),
            networks: (0..pick(random, &[0, 1, 1, 2, 3]))
                .map(|_| layers(random))
                .collect(),
            rules: pick(random, &[0, 1, 5, 60]),
            line: None,
        }
    }

    /// The sections of a model of these sizes, which need not be within the limits.
    pub fn sections(&self, random: &mut Random) -> Sections {
        let mut columns = Vec::new();
        let flags =
            |random: &mut Random| pick(random, &[FEATURE, FEATURE, FEATURE | MISSING_FEATURE]);
        for _ in 0..self.numeric {
            let (flags, knots) = match self.line {
                Some((low, high)) => (FEATURE, vec![(low, 0), (high, 254)]),
                None => (flags(random), knots(random, self.numeric > 100)),
            };
            write::numeric_column(&mut columns, flags, &knots);
        }
        for &categories in &self.nominal {
            write::nominal_column(&mut columns, flags(random), categories);
        }
        let (features, operands) = Columns(&columns).fold((0, 0), |(f, s), column| {
            (f + column.features(), s + column.operands())
        });
        let shape = Shape {
            features,
            operands,
            classes: self.classes,
        };
        let named = self.numeric
            + self
                .nominal
                .iter()
                .map(|&count| 1 + usize::from(count))
                .sum::<usize>();
        // The label's length moves all that follows it to every alignment.
        let names = write::names(
            &"y".repeat(1 + random.below(8)),
            vec!["k"; self.classes],
            vec![""; named],
        );
        let vote = self.vote(shape, random).to_bytes(shape);
        Sections::default()
            .with(tag::NAMES, names)
            .with(tag::COLUMNS, columns)
            .with(tag::VOTE, vote)
    }

    /// A model of these sizes.
    pub fn model(&self, random: &mut Random) -> Trained {
        self.sections(random).finish().unwrap()
    }

    fn vote(&self, shape: Shape, random: &mut Random) -> Vote {
        let mut layers = Vec::new();
        for hidden in &self.networks {
            let mut inputs = shape.features;
            for &size in hidden {
                layers.push(layer(
                    inputs,
                    size,
                    pick(random, &[Activation::Sigmoid, Activation::Relu]),
                    random,
                ));
                inputs = size;
            }
            layers.push(layer(inputs, shape.outputs(), Activation::Output, random));
        }
        // So many rules are there to be indexed, which needs weights above zero.
        let many = self.rules > 60;
        let rule = |random: &mut Random| {
            let test = |random: &mut Random| Test {
                operand: random.below(shape.operands),
                bound: match many && random.below(4) > 0 {
                    true => random.below(200) as u8,
                    false => pick(random, &[0, 1, 2, 60, 127, 200, 254, 255]),
                },
            };
            let tests = (0..random.below(6)).map(|_| test(random)).collect();
            Rule {
                class: random.below(shape.classes) as u16,
                weight: pick(random, &[u8::from(many), 1, 1, 255]),
                tests,
            }
        };
        let policy = Policy {
            network_gain: pick(random, &[77, 256, MAX_NETWORK_GAIN]),
            rule_gain: pick(random, &[77, 256, MAX_RULE_GAIN]),
            rule_prior: pick(random, &[1, 9, u16::MAX]),
            no_rule: pick(random, &[NoRule::Abstain, NoRule::Nearest]),
            tie_class: random.below(shape.classes) as u16,
            unsure_below: pick(random, &[0, 4096, u32::MAX]),
        };
        let reach = pick(random, &[0, 0, 999, MAX_OFFSET]);
        let offsets = (0..shape.classes)
            .map(|_| pick(random, &[-reach, 0, reach]))
            .collect();
        Vote {
            policy,
            offsets,
            layers,
            rules: (0..self.rules).map(|_| rule(random)).collect(),
        }
    }
}

/// A number of any size, or one of the awkward ones.
fn number(random: &mut Random) -> f32 {
    match random.below(4) {
        0 => pick(
            random,
            &[
                0.0,
                -0.0,
                1e-45,
                -1e-40,
                f32::MIN_POSITIVE,
                f32::MAX,
                f32::MIN,
                1e9,
                1e9 + 64.0,
            ],
        ),
        1 => f32::from_bits(random.bits() as u32 & 0xFEFF_FFFF),
        _ => random.between(-3.0, 3.0),
    }
}

fn knots(random: &mut Random, plain: bool) -> Vec<(f32, u8)> {
    if plain {
        return vec![(-1.0, 0), (1.0, 254)];
    }
    let mut values: Vec<f32> = (0..random.below(7)).map(|_| number(random)).collect();
    values.sort_by(f32::total_cmp);
    values.dedup();
    let mut codes: Vec<u8> = values
        .iter()
        .map(|_| random.between(-60.0, 314.0).min(254.0) as u8)
        .collect();
    codes.sort_unstable();
    values.into_iter().zip(codes).collect()
}

/// Most layers keep their sums in the range where a wrong dot product would show.
fn layer(inputs: usize, size: usize, activation: Activation, random: &mut Random) -> Layer {
    let telling = 7 + inputs.max(1).ilog2() / 2 - headroom(inputs.div_ceil(4));
    let shift = pick(
        random,
        &[
            1, 31, 17, telling, telling, telling, telling, telling, telling,
        ],
    ) as u8;
    let neuron = |random: &mut Random| {
        let same = pick(random, &[Some(-64), Some(63), None, None, None, None]);
        Neuron {
            weights: (0..inputs)
                .map(|_| same.unwrap_or((random.below(128) as i16 - 64) as i8))
                .collect(),
            scale: pick(random, &[255, 255, 131, 1]),
            bias: if random.below(20) == 0 {
                pick(random, &[-MAX_BIAS, MAX_BIAS])
            } else {
                random.below(8000) as i32 - 4000
            },
        }
    };
    Layer {
        activation,
        shift,
        neurons: (0..size).map(|_| neuron(random)).collect(),
    }
}

/// Rows for `trained`: all lowest, all highest, all missing, and then random ones that sit on
/// its knots, a step either side of them, between them and anywhere else.
pub fn rows(trained: &Trained, count: usize, random: &mut Random) -> Dataset {
    let model = trained.model();
    let mut cells = Vec::new();
    for row in 0..count {
        for column in model.encoding() {
            let knots: Vec<f32> = column
                .knots
                .iter()
                .map(|k| f32::from_bits(knot(k).0))
                .collect();
            let [a, b] = [(); 2].map(|()| {
                if knots.is_empty() {
                    0.0
                } else {
                    pick(random, &knots)
                }
            });
            let (share, any) = (random.between(0.0, 1.0), number(random));
            let between = a * share + b * (1.0 - share);
            cells.push(match (row, column.categories()) {
                (0, 0) => f32::NEG_INFINITY,
                (1, 0) => f32::INFINITY,
                (2, _) => f32::NAN,
                _ if random.below(12) == 0 => f32::NAN,
                (_, 0) => pick(
                    random,
                    &[
                        a,
                        a.next_up(),
                        a.next_down(),
                        any,
                        between,
                        between,
                        between,
                    ],
                ),
                (_, categories) => random.below(categories + 1) as f32,
            });
        }
    }
    Dataset::new(Schema::of(&model), cells, Vec::new())
}
