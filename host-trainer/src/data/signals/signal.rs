//! The front end for a stream of samples, run by the firmware's own code.

use super::recording::Window;
use crate::base::error::Result;
use crate::data::trunk::Trunk;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tinyvote_firmware::Input;
use tinyvote_firmware::trainer::{spectrogram, window_features, window_words};
use tinyvote_format::layout::signal::{self, Channel, Feature};
use tinyvote_format::write;

/// From this rate a signal is sound or vibration, which rests in silence.
const SOUND: f32 = 2000.0;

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
            window: stored.window,
            hop: stored.hop,
            step: stored.step,
            order: stored.order,
            features: stored.features().collect(),
            trunk,
        }
    }

    pub(crate) fn section(&self) -> Vec<u8> {
        let lengths = [self.window, self.hop, self.step].map(|length| length as u16);
        let channels = Vec::from_iter(
            self.channels
                .iter()
                .map(|(name, channel)| (&**name, *channel)),
        );
        write::signal(
            (f32::from_bits(self.rate), lengths, self.order),
            &channels,
            &self.features,
        )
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
        self.each(windows, picture)
    }

    /// The row that it makes of each of `windows`, end to end.
    pub(crate) fn cells(&self, windows: &[Window]) -> Result<Vec<f32>> {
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
