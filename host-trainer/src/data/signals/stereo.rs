//! Whether the two channels of WAV files are one sound or two.

use super::take::Take;
use crate::base::error::{Error, Result, SignalFault};
use crate::data::note::FileNote;

/// Channels are alike if their difference has at most this share of the power of their sum.
const ALIKE: f64 = 0.1;
/// With this share they cancel each other. Unrelated channels have 1.
const OPPOSED: f64 = 3.0;
/// A channel with this share of the other's power, 40 dB less, has no microphone.
const SILENT: f64 = 1e-4;

/// How a file's channels stand to each other.
#[derive(Clone, Copy, PartialEq)]
enum Pair {
    Alike,
    /// Only the channel of this index has sound.
    Only(usize),
    Unrelated,
    Opposed,
}

impl Pair {
    fn of(take: &Take) -> Self {
        let samples = take.samples.values.as_chunks::<2>().0;
        let power = |left: f32, right: f32| {
            let mixed = samples
                .iter()
                .map(|pair| f64::from(left * pair[0] + right * pair[1]));
            let mean = mixed.clone().sum::<f64>() / samples.len() as f64;
            mixed
                .map(|value| (value - mean) * (value - mean))
                .sum::<f64>()
        };
        let (left, right, sum, difference) = (
            power(1.0, 0.0),
            power(0.0, 1.0),
            power(1.0, 1.0),
            power(1.0, -1.0),
        );
        if difference <= ALIKE * sum {
            Self::Alike
        } else if left.min(right) <= SILENT * left.max(right) {
            Self::Only(usize::from(right > left))
        } else if difference >= OPPOSED * sum {
            Self::Opposed
        } else {
            Self::Unrelated
        }
    }
}

/// Makes the stereo files among `takes` mono, if that loses nothing, or if other files or a model
/// of so many `channels` leave no choice.
pub(super) fn settle(takes: &mut [Take], channels: Option<usize>) -> Result<()> {
    let has_mono = takes.iter().any(|take| take.samples.channels == 1);
    let stereo = takes
        .iter_mut()
        .filter(|take| take.is_wav && take.samples.channels == 2);
    let pairs = Vec::from_iter(stereo.map(|take| (Pair::of(take), take)));
    let is_one_sound = pairs
        .iter()
        .all(|(pair, _)| matches!(pair, Pair::Alike | Pair::Only(_)) && *pair == pairs[0].0);
    let is_mono = channels.map_or(has_mono || is_one_sound, |channels| channels == 1);
    for (pair, take) in pairs {
        if !is_mono {
            take.notes.extend(
                channels
                    .is_none()
                    .then(|| FileNote::BothChannels.on(&take.path)),
            );
            continue;
        }
        let mono = |both: &[f32]| match pair {
            Pair::Only(index) => Ok(both[index]),
            Pair::Opposed => Err(Error::read(&take.path, SignalFault::Cancels)),
            _ => Ok(both[0].midpoint(both[1]).round()),
        };
        take.samples.values = take
            .samples
            .values
            .chunks(2)
            .map(mono)
            .collect::<Result<_>>()?;
        take.samples.channels = 1;
        take.notes.push(FileNote::Stereo.on(&take.path));
    }
    Ok(())
}
