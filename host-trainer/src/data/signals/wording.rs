//! A signal and its features, in the user's own names and units.

use super::signal::{Signal, gain};
use crate::base::text::{counted, rounded};
use crate::data::{dataset::Column, trunk::Trunk};
use std::fmt;
use tinyvote_format::layout::signal::{Feature, Measure};

/// The decibels in one bit of a logarithm's score.
const DECIBELS: f64 = 10.0 / std::f64::consts::LN_10 / 4096.0;

impl Signal {
    /// A column for each feature, or for each output of its trunk.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let named = || {
            self.features
                .iter()
                .map(|it| Column::numeric(self.name(it)))
                .collect()
        };
        self.trunk.as_ref().map_or_else(named, Trunk::columns)
    }

    /// The frequencies of the bins from `first` to `last`.
    fn band(&self, first: u8, last: u8) -> String {
        let width = self.rate().map_or(1.0, f64::from) / f64::from(1 << self.order);
        let edges = [f64::from(first) - 0.5, f64::from(last) + 0.5];
        let [low, high] = edges.map(|edge| rounded(edge.max(0.0) * width, 3));
        format!(
            "from {low} to {high} {}",
            self.rate().map_or("cycles a sample", |_| "Hz")
        )
    }

    /// Each channel with the features that are measured in it, if there are several.
    pub(crate) fn channel_groups(&self) -> Vec<(String, Vec<usize>)> {
        let each = (0..)
            .zip(&self.channels)
            .filter(|_| self.channels.len() > 1)
            .map(|(channel, (name, _))| {
                let is_paired = |it: &Feature| {
                    matches!(it.measure, Measure::Correlation | Measure::Lead)
                        && it.first == channel
                };
                let own = self
                    .features
                    .iter()
                    .enumerate()
                    .filter(|(_, it)| it.channel == channel || is_paired(it));
                (
                    format!("{name}, the whole channel"),
                    Vec::from_iter(own.map(|(at, _)| at)),
                )
            });
        each.filter(|(_, features)| !features.is_empty()).collect()
    }

    /// The bands of a spectrogram in about `count` groups of neighbours, with the bands of each.
    pub(crate) fn band_groups(&self, count: usize) -> Vec<(String, Vec<usize>)> {
        let all = Vec::from_iter(self.features.iter().enumerate());
        let channels = all.chunk_by(|a, b| a.1.channel == b.1.channel);
        let groups = channels.flat_map(|own| own.chunks(all.len().div_ceil(count)));
        let named = groups.map(|group| {
            let (low, high) = (group[0].1, group[group.len() - 1].1);
            let channel = &self.channels[usize::from(low.channel)].0;
            (
                format!("{channel}, {}", self.band(low.first, high.last)),
                group.iter().map(|it| it.0).collect(),
            )
        });
        named.collect()
    }

    fn name(&self, feature: &Feature) -> String {
        let channel = |index: u8| &self.channels[usize::from(index)].0;
        let band = || self.band(feature.first, feature.last);
        let what = match feature.measure {
            Measure::Mean => "mean".into(),
            Measure::Least => "minimum".into(),
            Measure::Most => "maximum".into(),
            Measure::Spread => "deviation".into(),
            Measure::Change => "mean step".into(),
            Measure::Crossings => "crossings of its mean".into(),
            Measure::Skew => "skew".into(),
            Measure::Kurtosis => "kurtosis".into(),
            Measure::Correlation => format!("correlation with {}", channel(feature.first)),
            Measure::Lead => format!("lead over {}", channel(feature.first)),
            Measure::Energy => format!("energy {} (dB)", band()),
            Measure::Share => format!("share {} (dB)", band()),
        };
        format!("{}, {what}", channel(feature.channel))
    }

    /// Whether `column` is a channel's mean or deviation.
    pub(crate) fn is_level(&self, column: usize) -> bool {
        let feature = self.features.get(column).filter(|_| self.trunk.is_none());
        feature.is_some_and(|it| matches!(it.measure, Measure::Mean | Measure::Spread))
    }

    /// A `cell` of `column` in the units of the recordings, to five digits.
    pub(crate) fn in_units(&self, column: usize, cell: f32) -> f32 {
        let (Some(feature), None) = (self.features.get(column), &self.trunk) else {
            return cell;
        };
        let (channel, cell) = (
            self.channels[usize::from(feature.channel)].1,
            f64::from(cell),
        );
        let count = libm::exp2(channel.shift.into()) / gain(channel.decimals);
        let value = match feature.measure {
            Measure::Mean | Measure::Least | Measure::Most => {
                cell / 16.0 * count + f64::from(channel.offset) / gain(channel.decimals)
            }
            Measure::Spread | Measure::Change => cell / 16.0 * count,
            Measure::Crossings => cell,
            Measure::Skew | Measure::Kurtosis | Measure::Correlation | Measure::Lead => {
                cell / 1024.0
            }
            // The taper keeps 3/8 of the power, and the bins hold half of that.
            Measure::Energy => {
                let scale = count * count * 16.0 / 3.0 / 65536.0 / self.frames() as f64;
                cell * DECIBELS + 10.0 * libm::log10(scale)
            }
            Measure::Share => cell * DECIBELS,
        };
        rounded(value, 5) as f32
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let channel = |(name, gain): (&str, f64)| match gain > 1.0 {
            true => format!("{name} times {gain}"),
            false => name.into(),
        };
        let channels = Vec::from_iter(self.channels().map(channel)).join(", ");
        write!(
            f,
            "samples of {} ({channels})",
            counted(self.channels.len(), "whole number")
        )?;
        if let Some(rate) = self.rate() {
            write!(f, " at {rate} Hz")?;
        }
        match self.window {
            0 => Ok(()),
            window => write!(f, ", in windows of {window} at a hop of {}", self.hop),
        }
    }
}
