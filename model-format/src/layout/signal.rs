//! How a stream of samples is cut into windows, and what is measured in each.
//!
//! ```text
//! signal:  | rate: f32 | window: u16 | hop: u16 | step: u16 | order: u8 | channels: u8 |
//!          | features: u16 | channel * channels | feature * features | slices | names of the channels |
//! slices:  | in a window: u16 | in a hop: u16 |, only if the order has the bit `SLICED`
//! channel: | offset: i32 | shift: u8 | decimals: u8 |
//! feature: | measure | channel | first | last |
//! ```

use super::header::CRC;
use super::names::Names;
use crate::error::{Error, Part};
use crate::limits;
use crate::proved::Proved;
use core::ops::RangeInclusive;
use serde::{Deserialize, Serialize};

/// The powers of two that a frame, the part of a window that one FFT takes, may have as its length.
pub const ORDERS: RangeInclusive<u8> = 4..=9;

/// The bit of the order's byte that says that a signal has [`Slices`].
pub const SLICED: u8 = 0x80;

/// The pace of a streaming trunk, which keeps its layers' rows and makes only the new ones. The
/// signal's own window and hop are then those of a *slice*: the frames that the trunk takes at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slices {
    /// Those that a decision is made from.
    pub window: u16,
    /// Those from one decision to the next.
    pub hop: u16,
}

/// What a feature says of its channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    /// The mean, in sixteenths.
    #[default]
    Mean,
    /// The least sample, in sixteenths.
    Least,
    /// The greatest sample, in sixteenths.
    Most,
    /// The standard deviation, in sixteenths.
    Spread,
    /// The mean size of a step from one sample to the next, in sixteenths.
    Change,
    /// How often it passes its mean.
    Crossings,
    /// The third standard moment, in 1024ths.
    Skew,
    /// The fourth, in 1024ths.
    Kurtosis,
    /// The correlation with the channel `first`, in 1024ths.
    Correlation,
    /// How far it runs ahead of the channel `first`: about 1024 for a sine beside its own integral.
    Lead,
    /// The logarithm of the power in the bins `first` to `last`, summed over the frames, as a score.
    Energy,
    /// The same, less that of all bins.
    Share,
}

impl Measure {
    /// Each, at the place of its byte.
    pub const ALL: [Self; 12] = [
        Self::Mean,
        Self::Least,
        Self::Most,
        Self::Spread,
        Self::Change,
        Self::Crossings,
        Self::Skew,
        Self::Kurtosis,
        Self::Correlation,
        Self::Lead,
        Self::Energy,
        Self::Share,
    ];

    /// Whether it is taken from the spectrum.
    pub fn is_band(self) -> bool {
        matches!(self, Self::Energy | Self::Share)
    }
}

/// One thing that is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feature {
    /// What it is.
    pub measure: Measure,
    /// The channel that it is of.
    pub channel: u8,
    /// The first bin of a band, or the other channel.
    pub first: u8,
    /// The last bin of a band.
    pub last: u8,
}

impl Feature {
    #[inline(always)]
    fn read(&[measure, channel, first, last]: &[u8; 4]) -> Option<Self> {
        Some(Self {
            measure: *Measure::ALL.get(usize::from(measure))?,
            channel,
            first,
            last,
        })
    }
}

/// How one channel's samples are brought into 16 bits: less the offset, shifted down, and clipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// The sample that becomes zero.
    pub offset: i32,
    /// The bits that are dropped.
    pub shift: u8,
    /// A sample is a reading of the training files times ten to this power.
    pub decimals: u8,
}

impl Channel {
    /// `sample` as a window keeps it.
    #[inline(always)]
    pub fn kept(&self, sample: i32) -> i16 {
        (sample.saturating_sub(self.offset) >> (self.shift & 31)).clamp(-32768, 32767) as i16
    }
}

/// The signal section.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signal<'a> {
    /// Samples a second, or zero if that is not known. It is for people: nothing is computed from it.
    pub rate: f32,
    /// The samples in a window.
    pub window: usize,
    /// The samples from one window to the next.
    pub hop: usize,
    /// The samples from one frame of a window to the next.
    pub step: usize,
    /// A frame has two to this power of samples.
    pub order: u8,
    /// Its slices, if it feeds a streaming trunk.
    pub slices: Option<Slices>,
    channels: &'a [[u8; 6]],
    features: &'a [[u8; 4]],
    names: &'a [u8],
}

impl<'a> Signal<'a> {
    #[inline(always)]
    fn read(section: &'a [u8]) -> Option<Self> {
        let (head, rest) = section.split_first_chunk::<14>()?;
        let half = |at: usize| usize::from(u16::from_le_bytes([head[at], head[at + 1]]));
        let (channels, rest) = rest.split_at_checked(6 * usize::from(head[11]))?;
        let (features, mut names) = rest.split_at_checked(4 * half(12))?;
        let (mut order, mut slices) = (head[10], None);
        if cfg!(feature = "conv") && order & SLICED != 0 {
            let (&[a, b, c, d], rest) = names.split_first_chunk()?;
            let [window, hop] = [[a, b], [c, d]].map(u16::from_le_bytes);
            (order, slices, names) = (order - SLICED, Some(Slices { window, hop }), rest);
        }
        Some(Self {
            rate: f32::from_le_bytes(*head.first_chunk()?),
            window: half(4),
            hop: half(6),
            step: half(8),
            order,
            slices,
            channels: channels.as_chunks().0,
            features: features.as_chunks().0,
            names,
        })
    }

    /// Proves that every feature lies within its window and its spectrum.
    pub fn check(section: &'a [u8]) -> Result<Self, Error> {
        let signal = Self::read(section).ok_or(Part::Inputs)?;
        let channels = signal.channels.len();
        let is_sound = |bytes| {
            Feature::read(bytes).is_some_and(|feature| {
                let (first, last) = (usize::from(feature.first), usize::from(feature.last));
                usize::from(feature.channel) < channels
                    && match feature.measure.is_band() {
                        true => first <= last && last < signal.frame() / 2,
                        false => first < channels,
                    }
            })
        };
        Part::Inputs.require(
            ORDERS.contains(&signal.order)
                && signal.frame() <= signal.window
                && (1..=signal.window).contains(&signal.hop)
                && signal.step > 0
                && (signal.slices).is_none_or(|it| (1..=it.window).contains(&it.hop))
                && signal.decisions()[0] <= limits::WINDOW_SAMPLES
                && (1..=limits::CHANNELS).contains(&channels)
                && signal.features.iter().all(is_sound)
                && Names::check(signal.names)? == channels,
        )?;
        Ok(signal)
    }

    /// The signal in a `section` that has been checked.
    #[inline(always)]
    pub fn checked(section: &'a [u8]) -> Self {
        Self::read(section).proved()
    }

    /// Only its window and channels, which are all that keeping a sample needs.
    #[inline(always)]
    pub fn inlet(section: &'a [u8]) -> Option<Self> {
        let (head, rest) = section.split_first_chunk::<14>()?;
        Some(Self {
            window: u16::from_le_bytes([head[4], head[5]]).into(),
            channels: rest.get(..6 * usize::from(head[11]))?.as_chunks().0,
            ..Self::default()
        })
    }

    /// The samples that a decision is made from, and those from one decision to the next.
    #[inline(always)]
    pub fn decisions(&self) -> [usize; 2] {
        match self.slices {
            Some(Slices { window, hop }) => [
                self.window + usize::from(window.saturating_sub(1)) * self.hop,
                usize::from(hop) * self.hop,
            ],
            None => [self.window, self.hop],
        }
    }

    /// The samples in a frame.
    pub fn frame(&self) -> usize {
        1 << (self.order & 15)
    }

    /// The frames in a window.
    pub fn frames(&self) -> usize {
        (self.window - self.frame()).checked_div(self.step).proved() + 1
    }

    /// Its channels, in the order in which samples are given.
    #[inline(always)]
    pub fn channels(&self) -> impl ExactSizeIterator<Item = Channel> + use<'a> {
        self.channels
            .iter()
            .map(|&[offset @ .., shift, decimals]| Channel {
                offset: i32::from_le_bytes(offset),
                shift,
                decimals,
            })
    }

    /// Their names.
    pub fn names(&self) -> Names<'a> {
        Names(self.names)
    }

    /// The columns that it makes or, before a trunk, the columns of a picture whose rows are frames.
    #[inline(always)]
    pub fn features(&self) -> impl ExactSizeIterator<Item = Feature> + use<'a> {
        (self.features.iter()).map(|bytes| Feature::read(bytes).proved())
    }

    /// A checksum of `classes`, and of all that firmware must know in order to give it samples.
    pub(crate) fn fingerprint(&self, classes: u32) -> u32 {
        let mut digest = CRC.digest();
        digest.update(&classes.to_le_bytes());
        digest.update(&self.rate.to_le_bytes());
        digest.update(self.names);
        (self.channels()).for_each(|channel| digest.update(&[channel.decimals]));
        digest.finalize()
    }
}
