//! A second implementation of table models, from `docs/format.md` alone.
//!
//! It shares no code with the product: it parses the bytes itself, works in wide integers, builds
//! its tables from the standard library's `exp` and `ln`, and takes no short cuts.

use std::collections::BTreeMap;

/// A cursor over bytes.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).unwrap()
    }

    fn unsigned(&mut self, size: usize) -> i64 {
        self.take(size)
            .iter()
            .rev()
            .fold(0, |n, &byte| n * 256 + i64::from(byte))
    }

    fn count(&mut self, size: usize) -> usize {
        self.unsigned(size) as usize
    }

    fn signed(&mut self) -> i64 {
        (self.unsigned(4) as i32).into()
    }

    fn prefixed(&mut self) -> Self {
        let digits = self.0.iter().position(|&byte| byte < 128).unwrap() + 1;
        let length = self
            .take(digits)
            .iter()
            .rev()
            .fold(0, |n, &byte| n * 128 + usize::from(byte % 128));
        Self(self.take(length))
    }

    fn each<T>(mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        std::iter::from_fn(|| (!self.0.is_empty()).then(|| item(&mut self))).collect()
    }
}

struct Column {
    flags: i64,
    categories: i64,
    knots: Vec<(f32, i64)>,
}

struct Layer {
    activation: i64,
    shift: i64,
    /// Scale, bias and weights.
    neurons: Vec<(i64, i64, Vec<i64>)>,
}

struct Rule {
    class: usize,
    weight: i64,
    tests: Vec<(usize, i64)>,
}

/// A parsed model.
pub struct Reference {
    classes: usize,
    columns: Vec<Column>,
    /// Network gain, rule gain, rule prior, no-rule policy, tie class, unsure threshold.
    policy: [i64; 6],
    offsets: Vec<i64>,
    layers: Vec<Layer>,
    rules: Vec<Rule>,
}

/// Class, score bits, whether a rule fired, and whether the answer is unsure.
pub type Answer = (u16, i32, bool, bool);

impl Reference {
    /// Parses a valid file.
    pub fn parse(file: &[u8]) -> Self {
        let mut sections = BTreeMap::from_iter(
            Bytes(&file[16..]).each(|bytes| (bytes.unsigned(1), bytes.prefixed())),
        );
        let mut names = sections.remove(&1).unwrap();
        names.prefixed();
        let classes = names.prefixed().each(|bytes| {
            let length = bytes.count(1);
            bytes.take(length)
        });
        let columns = sections.remove(&2).unwrap().each(|bytes| {
            let (flags, count) = (bytes.unsigned(1), bytes.unsigned(1));
            let (categories, knots) = if flags % 2 == 1 {
                (count, 0)
            } else {
                (0, count)
            };
            let knots = (0..knots)
                .map(|_| (f32::from_bits(bytes.unsigned(4) as u32), bytes.unsigned(1)))
                .collect();
            Column {
                flags,
                categories,
                knots,
            }
        });
        let mut vote = sections.remove(&4).unwrap();
        let policy = [2, 2, 2, 1, 2, 4].map(|size| vote.unsigned(size));
        let offsets = vote.prefixed().each(Bytes::signed);
        let mut model = Self {
            classes: classes.len(),
            columns,
            policy,
            offsets,
            layers: Vec::new(),
            rules: Vec::new(),
        };

        let (features, operands) = model.encode(&vec![f32::NAN; model.columns.len()]);
        let mut inputs = features.len();
        model.layers = vote.prefixed().each(|bytes| {
            let layer = Layer::parse(bytes, inputs);
            inputs = if layer.activation == 0 {
                features.len()
            } else {
                layer.neurons.len()
            };
            layer
        });
        let index = if operands.len() > 256 || model.classes > 256 {
            2
        } else {
            1
        };
        let groups = vote.prefixed().each(|bytes| {
            let (operand, length) = (bytes.count(index), bytes.count(2));
            Bytes(bytes.take(length)).each(|bytes| {
                let mut tests = vec![(operand, bytes.unsigned(1))];
                let (weight, class, count) =
                    (bytes.unsigned(1), bytes.count(index), bytes.count(index));
                tests.extend((0..count).map(|_| (bytes.count(index), bytes.unsigned(1))));
                Rule {
                    class,
                    weight,
                    tests,
                }
            })
        });
        model.rules = groups.into_iter().flatten().collect();
        model
    }

    fn encode(&self, cells: &[f32]) -> (Vec<i64>, Vec<i64>) {
        let (mut features, mut operands) = (Vec::new(), Vec::new());
        for (column, &cell) in self.columns.iter().zip(cells) {
            let (code, k) = (column.code(cell), column.categories);
            if column.flags & 2 != 0 {
                match k {
                    0 => features.push(code.map_or(0, |code| code - 127)),
                    1 | 2 => features.push(code.map_or(0, |code| 128 * code - 64)),
                    _ => features.extend((0..k).map(|j| 127 * i64::from(code == Some(j)))),
                }
            }
            if column.flags & 4 != 0 {
                features.push(127 * i64::from(code.is_none()));
            }
            match k {
                0 => operands.extend(code.map_or([255; 2], |code| [code, 254 - code])),
                _ => operands
                    .extend((0..k).map(|j| code.map_or(255, |code| (code - j).rem_euclid(k)))),
            }
        }
        (features, operands)
    }

    /// The answer for a row whose cells are numbers, category indices or NaN.
    pub fn classify(&self, cells: &[f32]) -> Answer {
        let [
            network_gain,
            rule_gain,
            prior,
            no_rule,
            tie_class,
            unsure_below,
        ] = self.policy;
        let (features, operands) = self.encode(cells);
        let networks: Vec<Vec<i64>> = (self.layers.split_inclusive(|layer| layer.activation == 0))
            .map(|layers| {
                layers
                    .iter()
                    .fold(features.clone(), |input, layer| layer.run(&input))
            })
            .collect();

        let shortfalls = |rule: &Rule| {
            Vec::from_iter(
                rule.tests
                    .iter()
                    .map(|&(operand, bound)| bound - operands[operand])
                    .filter(|&short| short > 0),
            )
        };
        let alive = operands.iter().any(|&operand| operand != 255);
        let fired: Vec<&Rule> = self
            .rules
            .iter()
            .filter(|rule| alive && shortfalls(rule).is_empty())
            .collect();
        let nearest = self
            .rules
            .iter()
            .min_by_key(|rule| shortfalls(rule).iter().map(|short| 16 + short).sum::<i64>());
        let nearest = nearest.filter(|_| alive && fired.is_empty() && no_rule == 1);

        let evidence_for = |class: usize| {
            let output = if self.classes == 2 {
                class.checked_sub(1)
            } else {
                Some(class)
            };
            let log_odds = match (output, networks.as_slice()) {
                (None, _) | (_, []) => 0,
                (Some(output), [alone]) => alone[output],
                (Some(output), _) => {
                    let sum: i64 = networks
                        .iter()
                        .map(|outputs| fine_sigmoid(outputs[output]))
                        .sum();
                    ln(sum) - ln(65536 * networks.len() as i64 - sum)
                }
            };
            let votes = fired
                .iter()
                .filter(|rule| rule.class == class)
                .map(|rule| rule.weight)
                .sum::<i64>()
                + i64::from(nearest.is_some_and(|rule| rule.class == class));
            let log_votes = if self.rules.is_empty() {
                0
            } else {
                ln(votes + prior)
            };
            (log_odds * network_gain).div_euclid(256)
                + log_votes * rule_gain / 256
                + self.offsets.get(class).unwrap_or(&0)
        };
        let mut ranked: Vec<(i64, usize)> = (0..self.classes)
            .map(|class| (evidence_for(class), class))
            .collect();
        ranked.sort_by_key(|&(evidence, class)| (-evidence, class as i64 != tie_class, class));
        let score = ranked[0].0 - ranked[1].0;
        (
            ranked[0].1 as u16,
            score.try_into().unwrap(),
            !fired.is_empty(),
            score < unsure_below,
        )
    }
}

impl Column {
    fn code(&self, cell: f32) -> Option<i64> {
        if cell.is_nan() || self.categories > 0 {
            return Some(cell as i64).filter(|&index| !cell.is_nan() && index < self.categories);
        }
        let (first, last) = (self.knots.first()?, self.knots.last()?);
        let Some(&[(low, from), (high, to)]) = self
            .knots
            .windows(2)
            .find(|pair| pair[0].0 <= cell && cell < pair[1].0)
        else {
            return Some(if cell < first.0 { first.1 } else { last.1 });
        };
        // The gap between `f32`s at the larger end.
        let larger = low.abs().max(high.abs());
        let gap = (-149..=104)
            .map(|power| 2f64.powi(power))
            .find(|gap| f64::from(larger) < gap * 16_777_216.0)
            .unwrap();
        let [low, high, value] = [low, high, cell].map(|x| (f64::from(x) / gap).trunc() as i64);
        let coarse = if high - low >= 1 << 23 { 4 } else { 1 };
        let (span, part) = ((high - low) / coarse, (value - low) / coarse);
        Some(from + (part * (to - from) + span / 2) / span)
    }
}

impl Layer {
    fn parse(bytes: &mut Bytes<'_>, inputs: usize) -> Self {
        let (size, activation, shift) = (bytes.count(2), bytes.unsigned(1), bytes.unsigned(1));
        let mut neurons: Vec<_> = (0..size)
            .map(|_| (bytes.unsigned(1), bytes.signed(), Vec::new()))
            .collect();
        let mut first = 0;
        while first < size {
            let block = [8, 4, 1]
                .into_iter()
                .find(|block| first + block <= size)
                .unwrap();
            for _ in 0..inputs.div_ceil(4) {
                for (_, _, weights) in &mut neurons[first..first + block] {
                    weights.extend(bytes.take(4).iter().map(|&byte| i64::from(byte) - 64));
                }
            }
            first += block;
        }
        Self {
            activation,
            shift,
            neurons,
        }
    }

    fn run(&self, input: &[i64]) -> Vec<i64> {
        let headroom = (0..).find(|bits| input.len() <= 1024 << bits).unwrap();
        let neuron = |(scale, bias, weights): &(i64, i64, Vec<i64>)| {
            let dot: i64 = weights
                .iter()
                .zip(input)
                .map(|(weight, value)| weight * value)
                .sum();
            let z = (dot.div_euclid(1 << headroom) * scale).div_euclid(1 << self.shift) + bias;
            let step = (z + 64).div_euclid(128);
            match self.activation {
                0 => z.clamp(-1 << 19, 1 << 19),
                1 => (254.0 * sigmoid(step.clamp(-256, 255) as f64 / 32.0)).round() as i64 - 127,
                _ => step.clamp(0, 254) - 127,
            }
        };
        self.neurons.iter().map(neuron).collect()
    }
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// `table` at `position / steps`, interpolated and rounded down.
fn interpolate(table: impl Fn(f64) -> f64, position: i64, steps: i64) -> i64 {
    let entry = |index: i64| (65536.0 * table(index as f64)).round() as i64;
    let (index, part) = (position / steps, position % steps);
    (entry(index) * (steps - part) + entry(index + 1) * part) / steps
}

fn fine_sigmoid(z: i64) -> i64 {
    let tail = interpolate(|i| sigmoid(-i / 8.0), z.abs().min(11 * 4096), 512);
    if z < 0 { tail } else { 65536 - tail }
}

fn ln(n: i64) -> i64 {
    let octave = (0..).find(|octave| n < 2 << octave).unwrap();
    let fraction = n * 32768 / (1 << octave) - 32768;
    (45426 * octave + interpolate(|i| (1.0 + i / 32.0).ln(), fraction, 1024) + 8) / 16
}
