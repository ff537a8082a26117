//! The front end for a stream of samples, run by the firmware's own code.

use super::recording::Window;
use crate::base::error::{OptionFault, Result};
use crate::data::trunk::Trunk;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tinyvote_firmware::Input;
use tinyvote_firmware::trainer::{spectrogram, window_features, window_words};
use tinyvote_format::layout::signal::{self, Channel, Feature, Slices};
use tinyvote_format::write;

/// From this rate a signal is sound or vibration, which rests in silence.
const SOUND: f32 = 2000.0;
/// The windows that one thread streams at a time. Each part has to fill its first window anew.
const STREAMED: usize = 2000;

/// How a stream of samples is cut into windows, and what is measured in each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signal {
    /// The bits of the rate, which is zero if it is not known.
    rate: u32,
    pub(crate) channels: Vec<(String, Channel)>,
    /// It and all below are zero or empty until training has chosen them.
    pub(crate) window: usize,
    pub(crate) hop: usize,
    pub(crate) step: usize,
    pub(crate) order: u8,
    /// The frames that its trunk takes at once, if that is a streaming one.
    pub(crate) slice: Option<usize>,
    pub(crate) features: Vec<Feature>,
    pub(crate) trunk: Option<Trunk>,
}

impl Signal {
    pub(super) fn new(rate: Option<f32>, channels: Vec<(String, Channel)>) -> Self {
        Self {
            rate: rate.unwrap_or(0.0).to_bits(),
            channels,
            ..Self::default()
        }
    }

    /// The signal of a model file, before this `trunk`.
    pub(crate) fn of(stored: signal::Signal<'_>, trunk: Option<Trunk>) -> Self {
        Self {
            rate: stored.rate.to_bits(),
            channels: stored
                .names()
                .map(String::from)
                .zip(stored.channels())
                .collect(),
            window: stored.decisions()[0],
            hop: stored.decisions()[1],
            slice: stored.slices.map(|_| stored.frames()),
            step: stored.step,
            order: stored.order,
            features: stored.features().collect(),
            trunk,
        }
    }

    pub(crate) fn section(&self) -> Vec<u8> {
        let [window, hop] = match self.slice {
            Some(frames) => [self.samples_of(frames), frames * self.step],
            None => [self.window, self.hop],
        };
        let lengths = [window, hop, self.step].map(|length| length as u16);
        let channels = Vec::from_iter(
            self.channels
                .iter()
                .map(|(name, channel)| (&**name, *channel)),
        );
        write::signal(
            (f32::from_bits(self.rate), lengths, self.order),
            &channels,
            &self.features,
            self.slices(),
        )
    }

    /// The slices in a window and in a hop, before a streaming trunk.
    fn slices(&self) -> Option<Slices> {
        self.slice.map(|frames| Slices {
            window: (self.frames() / frames) as u16,
            hop: (self.hop / (frames * self.step)) as u16,
        })
    }

    /// The samples that so many `frames` span.
    pub(crate) fn samples_of(&self, frames: usize) -> usize {
        (1 << self.order) + (frames - 1) * self.step
    }

    /// Refuses a `hop` that it cannot have.
    pub(crate) fn check_hop(&self, hop: usize) -> Result<(), OptionFault> {
        let (least, most) = (self.slice.map_or(1, |it| it * self.step), self.window);
        let expected = match least {
            1 => format!("from 1 to the window, {most} samples"),
            _ => format!("a multiple of {least} samples, up to the window of {most}"),
        };
        let valid = (least..=most).contains(&hop) && hop.is_multiple_of(least);
        OptionFault::check(valid, "hop", expected)
    }

    /// Samples a second, if that is known.
    pub fn rate(&self) -> Option<f32> {
        Some(f32::from_bits(self.rate)).filter(|&rate| rate > 0.0)
    }

    /// The name of each channel, and what its readings are multiplied by for a device.
    pub fn channels(&self) -> impl Iterator<Item = (&str, f64)> {
        self.channels
            .iter()
            .map(|(name, channel)| (&**name, gain(channel.decimals)))
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.rate().is_some_and(|rate| rate >= SOUND)
    }

    /// The values that a device is given for `count` windows in a row, of which this is the `first`.
    pub(crate) fn stream(&self, first: &Window, count: usize) -> Vec<i32> {
        first.values(self.window + (count - 1) * self.hop, self.is_sound())
    }

    /// What `measure` makes of each of `windows`, as a device keeps them.
    fn each<T: Send>(
        &self,
        windows: &[Window],
        measure: impl Fn(&signal::Signal<'_>, &[i16], &mut [u32]) -> T + Sync,
    ) -> Vec<T> {
        let section = self.section();
        let stored = signal::Signal::checked(&section);
        let one = |window: &Window| {
            let values = self.stream(window, 1);
            let kept = stored.channels().enumerate().flat_map(|(index, channel)| {
                let own = values[index..].iter().step_by(self.channels.len());
                own.map(move |&value| channel.kept(value))
            });
            measure(
                &stored,
                &Vec::from_iter(kept),
                &mut vec![0; window_words(&stored)],
            )
        };
        windows.par_iter().map(one).collect()
    }

    /// The picture of each of `windows`, as a trunk takes it.
    pub(crate) fn pictures(&self, windows: &[Window]) -> Vec<Vec<i8>> {
        let sliced = |window: &Window| self.levels(&self.stream(window, 1));
        match self.slice {
            Some(_) => windows.par_iter().map(sliced).collect(),
            None => self.each(windows, picture),
        }
    }

    /// The frames that a streaming trunk is given for these `values`, in whole slices.
    pub(crate) fn levels(&self, values: &[i32]) -> Vec<i8> {
        let (section, channel) = (self.section(), self.channels[0].1);
        let stored = signal::Signal::checked(&section);
        let own = values.iter().step_by(self.channels.len());
        let kept = Vec::from_iter(own.map(|&value| channel.kept(value)));
        let work = &mut vec![0; window_words(&stored)];
        let slices = kept.windows(stored.window).step_by(stored.hop);
        Vec::from_iter(slices.flat_map(|samples| picture(&stored, samples, work)))
    }

    /// What `trunk` makes of the `picture` of one window or, if it streams, of each window in it.
    pub(crate) fn outputs(&self, trunk: &Trunk, picture: &[i8]) -> Result<Vec<f32>> {
        let Some(Slices { window, hop }) = self.slices() else {
            return trunk.outputs(Input::Tensor(picture));
        };
        let all = trunk.stream(picture)?;
        let each = all.chunks(trunk.view().output().size.values());
        let decided = each.skip(usize::from(window) - 1).step_by(hop.into());
        Ok(decided.flatten().copied().map(f32::from).collect())
    }

    /// The row that it makes of each of `windows`, end to end.
    pub(crate) fn cells(&self, windows: &[Window]) -> Result<Vec<f32>> {
        if let (Some(_), Some(trunk)) = (self.slice, &self.trunk) {
            let streams = windows.chunk_by(|a, b| a.leads_to(b, self.hop));
            let parts = Vec::from_iter(streams.flat_map(|stream| stream.chunks(STREAMED)));
            let rows = parts
                .par_iter()
                .map(|part| self.outputs(trunk, &self.levels(&self.stream(&part[0], part.len()))));
            return Ok(rows.collect::<Result<Vec<_>>>()?.concat());
        }
        let rows = self.each(windows, |stored, samples, work| match &self.trunk {
            Some(trunk) => trunk.outputs(Input::Tensor(&picture(stored, samples, work))),
            None => {
                let mut values = vec![0; self.features.len()];
                window_features(stored, samples, work, &mut values);
                Ok(values.iter().map(|&value| value as f32).collect())
            }
        });
        Ok(rows.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// The frames in a window.
    pub(crate) fn frames(&self) -> usize {
        (self.window - (1 << self.order)) / self.step + 1
    }
}

fn picture(stored: &signal::Signal<'_>, samples: &[i16], work: &mut [u32]) -> Vec<i8> {
    let mut pixels = vec![0; stored.features().len() * stored.frames()];
    spectrogram(stored, samples, work, &mut pixels);
    pixels
}

/// Ten to the power of `decimals`.
pub(super) fn gain(decimals: u8) -> f64 {
    (0..decimals).fold(1.0, |gain, _| 10.0 * gain)
}
