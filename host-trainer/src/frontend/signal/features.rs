//! The features that a signal might have, and the choice among them.

use crate::data::{Dataset, Targets, signals::Signal};
use crate::model::quantize::knots::moments;
use rayon::prelude::*;
use tinyvote_format::layout::signal::{Feature, Measure};

/// The bands of even width over all channels together, and the fewest of one channel.
const EVEN_BANDS: (usize, usize) = (32, 4);
/// The mel bands that are tried for sound.
const MEL_BANDS: usize = 16;
/// A number's rows are sorted into this many classes, to rate a feature by.
const GRADES: usize = 8;
/// Ranks with a deviation of one span just under this.
const RANK_RANGE: f32 = 3.5;
/// What the part of a feature that a chosen one already tells is still worth.
const REPEATED: f32 = 0.15;

/// Bands of this `measure`, each from one of the bins `edges` up to the next.
fn bands(measure: Measure, channel: u8, edges: &[usize]) -> impl Iterator<Item = Feature> {
    let pairs = edges.windows(2).filter(|pair| pair[0] < pair[1]);
    pairs.map(move |pair| Feature {
        measure,
        channel,
        first: pair[0] as u8,
        last: (pair[1] - 1) as u8,
    })
}

/// Up to `count` bands of the first channel, evenly spaced on the mel scale.
pub fn mel_bands(signal: &Signal, count: usize) -> Vec<Feature> {
    let (bins, top) = (
        1 << (signal.order - 1),
        signal.rate().unwrap_or(8000.0) / 2.0,
    );
    let mut edges = vec![1];
    for band in 1..=count {
        let hertz = 700.0 * (libm::powf(1.0 + top / 700.0, band as f32 / count as f32) - 1.0);
        let edge = (hertz / top * bins as f32).round() as usize;
        edges.push(edge.max(edges[band - 1] + 1).min(bins));
    }
    bands(Measure::Energy, 0, &edges).collect()
}

/// Each statistic of each channel, and its bands: octaves, even ones, and for sound mel ones.
pub fn candidates(signal: &Signal) -> Vec<Feature> {
    let (channels, bins) = (signal.channels.len(), 1usize << (signal.order - 1));
    let even = (EVEN_BANDS.0 / channels).max(EVEN_BANDS.1);
    let even = Vec::from_iter((0..=even).map(|band| (band * bins / even).max(1)));
    let octaves = Vec::from_iter((0..signal.order).map(|power| 1 << power));
    let mut all = Vec::new();
    for channel in 0..channels as u8 {
        for measure in Measure::ALL {
            let of = |first| Feature {
                measure,
                channel,
                first,
                last: 0,
            };
            match measure {
                Measure::Correlation | Measure::Lead => all.extend((0..channel).map(of)),
                _ if measure.is_band() => {
                    all.extend(
                        bands(measure, channel, &octaves).chain(bands(measure, channel, &even)),
                    );
                    let mel = mel_bands(signal, MEL_BANDS)
                        .into_iter()
                        .filter(|_| signal.is_sound());
                    all.extend(mel.map(|band| Feature {
                        measure,
                        channel,
                        ..band
                    }));
                }
                _ => all.push(of(0)),
            }
        }
    }
    let firsts = (0..all.len()).filter(|&at| !all[..at].contains(&all[at]));
    firsts.map(|at| all[at]).collect()
}

/// Up to `count` columns of `data`, in their own order. Each in turn is the one that tells most of
/// the label, counting less what it shares with one already chosen.
pub fn choose(data: &Dataset, count: usize) -> Vec<usize> {
    let columns = 0..data.schema.columns.len();
    let ranks: Vec<_> = columns
        .into_par_iter()
        .map(|at| ranked(&Vec::from_iter(data.rows().map(|row| row[at]))))
        .collect();
    let classes: Option<Vec<usize>> = match &data.targets {
        Targets::None => None,
        Targets::Classes(labels) => Some(labels.iter().map(|&label| label.into()).collect()),
        Targets::Values(values) => {
            let grade = |&rank: &f32| ((rank / RANK_RANGE + 0.5) * GRADES as f32) as usize;
            Some(ranked(values).iter().map(grade).collect())
        }
    };
    let relevance = |ranks: &Vec<f32>| match &classes {
        // With no label to go by, any feature that changes may show a fault.
        None => f32::from(ranks.iter().any(|&rank| rank != 0.0)),
        // A class may lie at both ends, as a movement of the left arm and of the right does.
        Some(classes) => {
            let from_middle = Vec::from_iter(ranks.iter().map(|rank| rank.abs()));
            explained(ranks, classes) + explained(&ranked(&from_middle), classes)
        }
    };
    let relevances = Vec::from_iter(ranks.iter().map(relevance));
    let (mut shared, mut chosen) = (vec![0.0f32; ranks.len()], Vec::new());
    while chosen.len() < count {
        let merit =
            |&at: &usize| relevances[at] * (REPEATED + (1.0 - REPEATED) * (1.0 - shared[at]));
        let open = (0..ranks.len()).rev().filter(|at| !chosen.contains(at));
        let best = open.max_by(|a, b| merit(a).total_cmp(&merit(b)));
        let Some(best) = best.filter(|&at| relevances[at] > 0.0 || chosen.is_empty()) else {
            break;
        };
        shared.par_iter_mut().zip(&ranks).for_each(|(shared, own)| {
            let together = own
                .iter()
                .zip(&ranks[best])
                .map(|(a, b)| a * b)
                .sum::<f32>()
                / own.len() as f32;
            *shared = shared.max(together * together);
        });
        chosen.push(best);
    }
    chosen.sort_unstable();
    chosen
}

/// The rank of each of `values`, with a mean of zero and, unless all are equal, a deviation of one.
fn ranked(values: &[f32]) -> Vec<f32> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let rank = |value: &f32| {
        sorted.partition_point(|it| it < value) + sorted.partition_point(|it| it <= value)
    };
    let ranks = Vec::from_iter(values.iter().map(|value| rank(value) as f32));
    let (mean, deviation) = moments(&ranks);
    ranks
        .iter()
        .map(|rank| (rank - mean) / deviation.max(1e-6))
        .collect()
}

/// The share of the variance of `ranks` that lies between `classes`.
fn explained(ranks: &[f32], classes: &[usize]) -> f32 {
    let mut sums = vec![(0.0, 0.0f32); classes.iter().max().map_or(0, |last| last + 1)];
    for (rank, &class) in ranks.iter().zip(classes) {
        sums[class] = (sums[class].0 + rank, sums[class].1 + 1.0);
    }
    sums.iter()
        .map(|(sum, count)| sum * sum / count.max(1.0))
        .sum::<f32>()
        / ranks.len() as f32
}
