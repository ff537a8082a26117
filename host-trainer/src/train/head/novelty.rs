//! The head for novelty: boxes around the ordinary, and a threshold on the distance from them.

use super::describe::{describe, max_bytes, names, too_small};
use super::outcome::Outcome;
use super::plan::INNER_FOLDS;
use super::threshold::OperatingPoint;
use crate::base::error::{Result, TrainFault};
use crate::data::{Dataset, FrontEnd, Schema};
use crate::learn::{random::Random, rules::boxes, split};
use crate::measure::Warning;
use crate::model::quantize::encoding::{self, Encoded};
use crate::model::quantize::{knots, network::ONE};
use crate::model::sections::Sections;
use crate::train::options::Options;
use rayon::prelude::*;
use std::collections::BTreeSet;
use tinyvote_firmware::trainer::anomaly_score;
use tinyvote_format::layout::columns::{Columns, MISSING};
use tinyvote_format::layout::head::Boxes;
use tinyvote_format::layout::{header::tag, vote::Shape};
use tinyvote_format::write;

/// The share of ordinary examples that are called novel, unless another is asked for.
const FALSE_ALARMS: f64 = 0.01;
/// More boxes than this only slow a device down.
const MOST_BOXES: usize = 128;
/// A distance is the mean over one in this many of a class's boxes, the nearest.
const NEAREST_ONE_IN: usize = 5;
/// The most rows of a fold that the threshold is set on.
const MOST_ROWS: usize = 10_000;
/// The least spread of a column's codes, so that one that hardly changes does not drown the rest.
const LEAST_SPREAD: f32 = 12.0;
/// The spreads that a category or a missing value costs for each nat of its surprise.
const SURPRISE: f64 = 0.4;
/// The class that a classifier gains, and the bytes of that and of the section's own fields.
const NONE_OF_THESE: (&str, usize) = ("none of these", 32);

/// A model that knows only the rows of class 0 in `all`.
pub fn fit(all: &Dataset, options: &Options, front_end: &FrontEnd) -> Result<Outcome> {
    all.check()?;
    options.check(&all.schema)?;
    let data = &all.select(&all.to_learn_from());
    let columns = encoding::standard(data);
    let encoded = Encoded::new(&columns, encoding::shape(&columns, 1)?, data);
    let sections = describe(data, options, front_end.into())
        .with(tag::COLUMNS, columns.clone())
        .with(tag::VOTE, write::Vote::default().to_bytes(encoded.shape));
    let max_bytes = max_bytes(&data.schema, options, front_end);
    let smallest = sections.size() + least_bytes(encoded.shape);
    if smallest > max_bytes {
        return Err(too_small(max_bytes, smallest));
    }
    let share = options.false_alarms.unwrap_or(FALSE_ALARMS);
    let (section, point) = Guard::new(data, &encoded, &columns, options)
        .section(max_bytes - sections.size(), share)?;
    let model = sections.with(tag::NOVELTY, section).finish()?;
    Ok(Outcome {
        warnings: Vec::from_iter(too_few(&point, share)),
        threshold: Some(point),
        ..Outcome::of(model)
    })
}

/// The bytes of the costs and of one box.
fn least_bytes(shape: Shape) -> usize {
    NONE_OF_THESE.1 + 5 * shape.operands
}

/// What a classifier's boxes get of the `bytes` of its head.
pub fn share_of(bytes: usize, shape: Shape) -> usize {
    least_bytes(shape) + (bytes / 4).min(MOST_BOXES * shape.operands)
}

/// The warning that `point` was set on too few rows to hold false alarms to this `share`, if so.
pub fn too_few(point: &OperatingPoint, share: f64) -> Option<Warning> {
    let rows = point.negatives;
    (share * (rows + 1) as f64 + 1e-9 < 1.0).then_some(Warning::CoarseThreshold { rows })
}

/// Learns boxes around some rows.
pub struct Guard<'a> {
    data: &'a Dataset,
    encoded: &'a Encoded,
    columns: Columns<'a>,
    seed: u64,
}

impl<'a> Guard<'a> {
    /// For `data`, as `encoded` by the section `columns`.
    pub fn new(
        data: &'a Dataset,
        encoded: &'a Encoded,
        columns: &'a [u8],
        options: &Options,
    ) -> Self {
        Self {
            data,
            encoded,
            columns: Columns(columns),
            seed: options.seed,
        }
    }

    /// A classifier's `sections`, with one more class that takes about this `share` of its rows.
    pub fn added(
        &self,
        sections: Sections,
        bytes: usize,
        share: f64,
    ) -> Result<(Sections, OperatingPoint)> {
        let mut schema: Schema = self.data.schema.clone();
        schema.classes.push(NONE_OF_THESE.0.into());
        let (section, point) = self.section(bytes, share)?;
        Ok((
            sections
                .with(tag::NAMES, names(&schema))
                .with(tag::NOVELTY, section),
            point,
        ))
    }

    /// The section, in `bytes`, whose threshold leaves about this `share` of new ordinary rows outside.
    fn section(&self, bytes: usize, share: f64) -> Result<(Vec<u8>, OperatingPoint)> {
        let (data, shape) = (self.data, self.encoded.shape);
        let count = (1 + (bytes - least_bytes(shape)) / shape.operands).min(MOST_BOXES);
        let random = &mut Random::new(self.seed, "inner folds", 0);
        let folds = split::stratified(&data.labels, data.groups.as_deref(), INNER_FOLDS, random);
        let held_out = |fold: usize| {
            let (training, held) = split::apart(&folds, |other| other == fold);
            if training.is_empty() {
                return Vec::new();
            }
            let random = &mut Random::new(self.seed, "boxes", fold);
            let section = self.learn(&training, count, random)(0);
            let boxes = Boxes::new(&section, shape.operands).unwrap_or_default();
            let (rows, ranks) = (self.encoded.rows(), &mut vec![0; boxes.nearest]);
            let distance = |&row: &usize| anomaly_score(&boxes, rows.row(row), ranks);
            random
                .sample(&held, MOST_ROWS)
                .iter()
                .map(distance)
                .collect()
        };
        let mut distances: Vec<u32> = (0..INNER_FOLDS)
            .into_par_iter()
            .flat_map_iter(held_out)
            .collect();
        distances.sort_unstable_by(|a, b| b.cmp(a));
        // A new row is as likely to fall in any gap between these.
        let gaps = (share * (distances.len() + 1) as f64 + 1e-9) as usize;
        let threshold = distances.get(gaps.saturating_sub(1)).or(distances.last());
        let threshold = *threshold.ok_or(TrainFault::FewOrdinary(1))?;
        let point = OperatingPoint {
            class: data.schema.classes[1].clone(),
            positives: 0,
            found: 0,
            negatives: distances.len(),
            false_alarms: distances.partition_point(|&distance| distance > threshold),
        };
        let (all, random) = (
            Vec::from_iter(0..folds.len()),
            &mut Random::new(self.seed, "boxes", INNER_FOLDS),
        );
        Ok((self.learn(&all, count, random)(threshold), point))
    }

    /// Up to `count` boxes around the rows `training`, which make a section once given a threshold.
    fn learn(
        &self,
        training: &[usize],
        count: usize,
        random: &mut Random,
    ) -> impl Fn(u32) -> Vec<u8> + use<> {
        let (costs, highest) = self.costs(training);
        let steps = Vec::from_iter(costs.iter().map(|cost| u32::from(cost[0])));
        let boxes = boxes::grow(
            self.encoded.rows(),
            training,
            (&steps, &highest),
            count,
            random,
        );
        let classes = BTreeSet::from_iter(training.iter().map(|&row| self.data.labels[row])).len();
        let nearest = (boxes.len() / classes / NEAREST_ONE_IN).max(1) as u8;
        move |threshold| write::novelty((threshold, nearest), &costs, &boxes)
    }

    /// For each operand, the costs of a step outside and of a missing value, and its highest bound.
    ///
    /// A number costs one for each spread. A category, or a missing value, costs more the rarer
    /// it is; a category that training never saw arrives as missing.
    fn costs(&self, training: &[usize]) -> (Vec<[u16; 2]>, Vec<u8>) {
        let (rows, mut costs, mut highest) = (self.encoded.rows(), Vec::new(), Vec::new());
        let surprise =
            |count: usize| -libm::log((count as f64 + 0.5) / (training.len() + 1) as f64);
        for column in self.columns {
            for place in 0..column.operands() {
                let all = training.iter().map(|&row| rows.row(row)[costs.len()]);
                let codes = Vec::from_iter(all.filter(|&code| code != MISSING).map(f32::from));
                let (step, bound) = match column.categories() {
                    0 => (
                        1.0 / f64::from(knots::spread(&codes).1.max(LEAST_SPREAD)),
                        MISSING,
                    ),
                    // A bound of one rules out this operand's own category.
                    _ => (
                        SURPRISE
                            * (0.5 + surprise(codes.iter().filter(|&&code| code == 0.0).count())),
                        1,
                    ),
                };
                let missing = if place == 0 {
                    SURPRISE * surprise(training.len() - codes.len())
                } else {
                    0.0
                };
                costs.push([step, missing].map(|cost| (cost * ONE).round() as u16));
                highest.push(bound);
            }
        }
        (costs, highest)
    }
}
