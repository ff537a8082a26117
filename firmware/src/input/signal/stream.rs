//! The samples that a device has been given, kept in the caller's scratch.

use super::window;
use crate::error::Error;
use tinyvote_format::layout::signal::Signal;
use tinyvote_format::proved::{Proved, broken, paired};

/// A signal with its memory.
///
/// ```text
/// | samples held: a word | window: 16 bits a value | work | features or spectrogram | slices done |
/// ```
pub struct Stream<'a> {
    /// What is measured.
    pub signal: Signal<'a>,
    /// The memory, which is all zero while no sample is held.
    pub memory: &'a mut [u32],
}

impl<'a> Stream<'a> {
    /// The words of memory for `signal`, which makes a `spectrogram` or else a row.
    pub fn words(signal: &Signal<'_>, spectrogram: bool) -> usize {
        let made = signal.features().len() * if spectrogram { signal.frames() } else { 4 };
        let counts = 1 + usize::from(signal.slices.is_some());
        counts + window_words(signal) + window::work_words(signal) + made.div_ceil(4)
    }

    /// Counts a slice. Returns whether it completes a window.
    pub fn count_slice(self) -> bool {
        let (Some(slices), [.., done]) = (self.signal.slices, self.memory) else {
            return broken();
        };
        *done += 1;
        let is_whole = *done >= u32::from(slices.window);
        if is_whole {
            *done -= u32::from(slices.hop);
        }
        is_whole
    }

    /// Keeps one `sample`, a value for each channel. Returns whether the window is now full.
    #[inline(always)]
    pub fn push(self, sample: impl ExactSizeIterator<Item = i32>) -> Result<bool, Error> {
        let (channels, length) = (self.signal.channels(), self.signal.window);
        if sample.len() != channels.len() {
            return Err(Error::Readings {
                have: sample.len().min(u16::MAX.into()) as u16,
                need: channels.len() as u16,
            });
        }
        let [held, rest @ ..] = self.memory else {
            return Ok(broken());
        };
        let (window, mut at) = (bytemuck::cast_slice_mut(rest), *held as usize);
        for (value, channel) in paired(sample, channels) {
            match window.get_mut(at) {
                Some(kept) => *kept = channel.kept(value),
                None => broken(),
            }
            at += length;
        }
        *held += 1;
        Ok(*held as usize == length)
    }

    /// The features of a full window, which then moves on by a hop.
    pub fn features(self) -> &'a [i32] {
        self.measured(|signal, samples, work, made| {
            let values = bytemuck::cast_slice_mut(made);
            window::features(signal, samples, work, values);
            values
        })
    }

    /// The spectrogram of a full window, which then moves on by a hop.
    pub fn spectrogram(self) -> &'a [i8] {
        self.measured(|signal, samples, work, made| {
            let size = signal.features().len() * signal.frames();
            let pixels = bytemuck::cast_slice_mut(made).get_mut(..size).proved();
            window::spectrogram(signal, samples, work, pixels);
            pixels
        })
    }

    #[inline(always)]
    fn measured<T>(
        self,
        measure: impl FnOnce(&Signal<'_>, &[i16], &mut [u32], &'a mut [u32]) -> &'a [T],
    ) -> &'a [T] {
        let (signal, [held, rest @ ..]) = (&self.signal, self.memory) else {
            return broken();
        };
        let (samples, rest) = rest.split_at_mut_checked(window_words(signal)).proved();
        let (work, made) = rest
            .split_at_mut_checked(window::work_words(signal))
            .proved();
        let samples: &mut [i16] = bytemuck::cast_slice_mut(samples);
        let made = measure(signal, samples, work, made);
        // One move serves all channels: what slides in from the next is overwritten in time.
        if signal.hop < signal.window.min(samples.len()) {
            samples.copy_within(signal.hop.., 0);
        }
        *held = (signal.window - signal.hop) as u32;
        made
    }
}

fn window_words(signal: &Signal<'_>) -> usize {
    (signal.window * signal.channels().len()).div_ceil(2)
}
