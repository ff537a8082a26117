//! The file, and each section that every reader needs.

use crate::layout::cascade::{Cascade, Settings, Shortcuts, Stage};
use crate::layout::columns::NOMINAL;
use crate::layout::header::{self, CHECKSUM, FORMAT_VERSION, LENGTH, MAGIC, VERSION};
use crate::layout::names::NameLists;
use crate::layout::networks::{Activation, ZERO_POINT, block_size};
use crate::layout::rules::Test;
use crate::layout::self_test::SelfTest;
use crate::layout::signal::{Channel, Feature, SLICED, Slices};
use crate::layout::signature::{self, Signed};
use crate::layout::vote::{Policy, Shape, Stored};
use alloc::{collections::BTreeMap, vec::Vec};
use core::ops::Range;
use serde::Serialize;

/// The postcard bytes of a record.
pub fn record(record: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(record).expect("records hold no sequence of unknown length")
}

/// A file of these sections, by tag.
pub fn file(sections: &BTreeMap<u8, Vec<u8>>) -> Vec<u8> {
    let mut bytes = alloc::vec![0; header::SIZE];
    bytes[..MAGIC.len()].copy_from_slice(&MAGIC);
    bytes[VERSION].copy_from_slice(&FORMAT_VERSION.to_le_bytes());
    for (&tag, section) in sections {
        let is_cascade = tag == header::tag::CASCADE;
        let aligned = is_cascade.then(|| super::align::aligned(section, bytes.len()));
        bytes.extend(record(&(
            tag,
            aligned.flatten().as_ref().unwrap_or(section),
        )));
    }
    seal(&mut bytes);
    bytes
}

/// A file of these sections, which ends with what `sign` makes of it.
pub fn signed_file(
    mut sections: BTreeMap<u8, Vec<u8>>,
    release: u32,
    sign: impl FnOnce(&[u8]) -> [u8; 64],
) -> Vec<u8> {
    let mut payload = release.to_le_bytes().to_vec();
    payload.resize(signature::SIZE, 0);
    sections.insert(header::tag::SIGNATURE, payload);
    let mut bytes = file(&sections);
    let draft = Signed::of(&bytes).expect("no section comes after the signature");
    let signature = sign(&draft.message.concat());
    bytes.truncate(bytes.len() - signature.len());
    bytes.extend(signature);
    seal(&mut bytes);
    bytes
}

/// Sets the length and checksum in a file's header, if it is long enough to have one.
pub fn seal(bytes: &mut [u8]) {
    let length = bytes.len() as u32;
    if let Some((header, body)) = bytes.split_first_chunk_mut::<{ header::SIZE }>() {
        header[LENGTH].copy_from_slice(&length.to_le_bytes());
        let checksum = header::checksum(header, body);
        header[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    }
}

/// The names section. `columns` gives each column followed by its categories.
///
/// A name over [`NAME_BYTES`](crate::limits::NAME_BYTES) is the caller's error to report.
pub fn names<'a>(
    label: &str,
    classes: impl IntoIterator<Item = &'a str>,
    columns: impl IntoIterator<Item = &'a str>,
) -> Vec<u8> {
    record(&NameLists {
        label: &list([label]),
        classes: &list(classes),
        columns: &list(columns),
    })
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    names
        .into_iter()
        .flat_map(|name| [name.len() as u8].into_iter().chain(name.bytes()))
        .collect()
}

/// The signal section, with its window, hop and step in that order.
pub fn signal(
    (rate, lengths, order): (f32, [u16; 3], u8),
    channels: &[(&str, Channel)],
    features: &[Feature],
    slices: Option<Slices>,
) -> Vec<u8> {
    let mut bytes = rate.to_le_bytes().to_vec();
    bytes.extend(lengths.iter().flat_map(|length| length.to_le_bytes()));
    bytes.extend([order | slices.map_or(0, |_| SLICED), channels.len() as u8]);
    bytes.extend((features.len() as u16).to_le_bytes());
    for (_, channel) in channels {
        bytes.extend(channel.offset.to_le_bytes());
        bytes.extend([channel.shift, channel.decimals]);
    }
    for feature in features {
        bytes.extend([
            feature.measure as u8,
            feature.channel,
            feature.first,
            feature.last,
        ]);
    }
    if let Some(Slices { window, hop }) = slices {
        bytes.extend([window, hop].map(u16::to_le_bytes).as_flattened());
    }
    bytes.extend(list(channels.iter().map(|&(name, _)| name)));
    bytes
}

/// The section of a head that gives a number.
pub fn number(centre: f32, unit: f32) -> Vec<u8> {
    [centre.to_le_bytes(), unit.to_le_bytes()].concat()
}

/// The section of a head that finds novelty.
pub fn novelty((threshold, nearest): (u32, u8), costs: &[[u16; 2]], boxes: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = threshold.to_le_bytes().to_vec();
    bytes.push(nearest);
    bytes.extend(
        costs
            .as_flattened()
            .iter()
            .flat_map(|cost| cost.to_le_bytes()),
    );
    bytes.extend(boxes.concat());
    bytes
}

/// The same `section` with another `threshold`.
pub fn novelty_beyond(section: &[u8], threshold: u32) -> Vec<u8> {
    let rest = section.iter().copied().skip(size_of::<u32>());
    threshold.to_le_bytes().into_iter().chain(rest).collect()
}

/// Appends a numeric column to a columns section.
pub fn numeric_column(section: &mut Vec<u8>, flags: u8, knots: &[(f32, u8)]) {
    section.extend([flags, knots.len() as u8]);
    for &(value, code) in knots {
        section.extend(value.to_le_bytes());
        section.push(code);
    }
}

/// Appends a nominal column to a columns section.
pub fn nominal_column(section: &mut Vec<u8>, flags: u8, categories: u8) {
    section.extend([flags | NOMINAL, categories]);
}

/// The markers section, from those of each column. It is empty if no column has any.
pub fn markers<'a>(columns: impl IntoIterator<Item = &'a [f32]>) -> Vec<u8> {
    // Each value's runs of columns, so that one marker of a whole table takes one entry.
    let mut runs: BTreeMap<u32, Vec<Range<u16>>> = BTreeMap::new();
    for (column, values) in (0..).zip(columns) {
        for value in values {
            let runs = runs.entry((value + 0.0).to_bits()).or_default();
            match runs.last_mut() {
                Some(run) if run.end >= column => run.end = column + 1,
                _ => runs.push(column..column + 1),
            }
        }
    }
    let mut bytes = Vec::new();
    for (bits, runs) in runs {
        for run in runs {
            bytes.extend(
                [run.start, run.end - run.start]
                    .map(u16::to_le_bytes)
                    .as_flattened(),
            );
            bytes.extend(bits.to_le_bytes());
        }
    }
    bytes
}

/// The regions section, from the name and the left, top, width and height of each.
pub fn regions<'a>(
    frame: Option<(u16, u16)>,
    regions: impl IntoIterator<Item = (&'a str, [u16; 4])>,
) -> Vec<u8> {
    let (width, height) = frame.unwrap_or((0, 0));
    let mut bytes = [width, height].map(u16::to_le_bytes).concat();
    for (name, place) in regions {
        bytes.extend(place.map(u16::to_le_bytes).as_flattened());
        bytes.extend(list([name]));
    }
    bytes
}

/// The cascade section.
pub fn cascade<'a>(
    settings: Settings,
    steps: &[u8],
    stages: impl IntoIterator<Item = Stage<'a>>,
) -> Vec<u8> {
    let stages = stages.into_iter().flat_map(|stage| record(&stage));
    record(&Cascade {
        settings,
        steps,
        stages: &stages.collect::<Vec<_>>(),
    })
}

/// The section of a detector's shortcuts.
pub fn shortcuts(shortcuts: Shortcuts) -> Vec<u8> {
    let [low, high] = shortcuts.enough.to_le_bytes();
    alloc::vec![shortcuts.follow, low, high]
}

/// The self-test section.
pub fn self_test(seed: u32, answers: impl IntoIterator<Item = (u16, i32)>) -> Vec<u8> {
    let bytes =
        |(class, score): (u16, i32)| class.to_le_bytes().into_iter().chain(score.to_le_bytes());
    record(&SelfTest {
        seed,
        answers: &answers.into_iter().flat_map(bytes).collect::<Vec<_>>(),
    })
}

/// A neuron to be written.
#[derive(Clone, Debug)]
pub struct Neuron {
    /// From -64 to 63, one for each input.
    pub weights: Vec<i8>,
    /// Multiplies the dot product.
    pub scale: u8,
    /// The bits of a score.
    pub bias: i32,
}

/// A layer to be written.
#[derive(Clone, Debug)]
pub struct Layer {
    /// What follows the sums.
    pub activation: Activation,
    /// From 1 to 31.
    pub shift: u8,
    /// Its neurons, which all have the same number of weights.
    pub neurons: Vec<Neuron>,
}

impl Layer {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.neurons.len() as u16).to_le_bytes());
        bytes.extend([self.activation as u8, self.shift]);
        for neuron in &self.neurons {
            bytes.push(neuron.scale);
            bytes.extend(neuron.bias.to_le_bytes());
        }
        let mut rest = self.neurons.as_slice();
        while let Some(block) = rest.split_off(..block_size(rest.len())) {
            for start in (0..block[0].weights.len()).step_by(4) {
                for neuron in block {
                    // Inputs past the last have a weight of zero.
                    let weight = |at| neuron.weights.get(at).copied().unwrap_or(0);
                    bytes.extend(
                        (start..start + 4).map(|at| ZERO_POINT.wrapping_add_signed(weight(at))),
                    );
                }
            }
        }
    }
}

/// The bytes of `layers`, end to end.
pub fn layers(layers: &[Layer]) -> Vec<u8> {
    let mut bytes = Vec::new();
    layers.iter().for_each(|layer| layer.append_to(&mut bytes));
    bytes
}

/// A rule to be written.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The class that it votes for.
    pub class: u16,
    /// The size of its vote.
    pub weight: u8,
    /// Its tests in the order in which they run, at most one on each operand.
    pub tests: Vec<Test>,
}

impl Rule {
    /// The bytes that a rule of `tests` tests takes, apart from its group's header.
    pub fn size(tests: usize, wide: bool) -> usize {
        let index = 1 + usize::from(wide);
        2 + 2 * index + tests.saturating_sub(1) * (index + 1)
    }

    /// A rule without tests is stored with one that always passes.
    fn first(&self) -> Test {
        self.tests.first().copied().unwrap_or(Test {
            operand: 0,
            bound: 0,
        })
    }
}

/// A vote to be written.
#[derive(Clone, Debug, Default)]
pub struct Vote {
    /// Its settings.
    pub policy: Policy,
    /// The bits of a score for each class, or nothing.
    pub offsets: Vec<i32>,
    /// The layers of all its networks, end to end.
    pub layers: Vec<Layer>,
    /// Its rules, in any order.
    pub rules: Vec<Rule>,
}

impl Vote {
    /// The payload of a vote section.
    pub fn to_bytes(&self, shape: Shape) -> Vec<u8> {
        let mut offsets = Vec::new();
        if self.offsets.iter().any(|&offset| offset != 0) {
            offsets.extend(self.offsets.iter().flat_map(|offset| offset.to_le_bytes()));
        }
        let mut networks = Vec::new();
        self.layers
            .iter()
            .for_each(|layer| layer.append_to(&mut networks));
        let rules = self.grouped_rules(shape.is_wide());
        record(&Stored {
            policy: self.policy,
            offsets: &offsets,
            networks: &networks,
            rules: &rules,
        })
    }

    fn grouped_rules(&self, wide: bool) -> Vec<u8> {
        let index = |value: usize| {
            (value as u16)
                .to_le_bytes()
                .into_iter()
                .take(1 + usize::from(wide))
        };
        let mut sorted: Vec<&Rule> = self.rules.iter().collect();
        sorted.sort_by_key(|rule| rule.first());
        let mut groups: Vec<(usize, Vec<u8>)> = Vec::new();
        for rule in sorted {
            let (first, others) = (rule.first(), &rule.tests[rule.tests.len().min(1)..]);
            let mut bytes = alloc::vec![first.bound, rule.weight];
            bytes.extend(index(rule.class.into()).chain(index(others.len())));
            bytes.extend(
                others
                    .iter()
                    .flat_map(|test| index(test.operand).chain([test.bound])),
            );
            match groups.last_mut() {
                Some((operand, group))
                    if *operand == first.operand && group.len() + bytes.len() <= 0xFFFF =>
                {
                    group.extend(bytes);
                }
                _ => groups.push((first.operand, bytes)),
            }
        }
        let header = |operand, length: usize| index(operand).chain((length as u16).to_le_bytes());
        groups
            .into_iter()
            .flat_map(|(operand, group)| header(operand, group.len()).chain(group))
            .collect()
    }
}
