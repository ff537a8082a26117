//! The cycles from a signal's samples to the features or the spectrogram of a window.

use super::cpu::Cycles;
use tinyvote_format::layout::signal::{Feature, Measure, Signal};

/// Taking a sample, and each of its values. As in `bench`, that includes reading it from the link.
const SAMPLE: Cycles = Cycles(120.0, 69.0);
const VALUE: Cycles = Cycles(163.0, 78.0);
/// The share of windows that start a recording, and so take all their samples and not a hop.
const FIRST_WINDOWS: f64 = 0.4;
/// A frame's spectrum: the call, each sample, and each sample in each stage that joins DFTs.
const SPECTRUM: [Cycles; 3] = [Cycles(500.0, 350.0), Cycles(68.0, 25.0), Cycles(11.4, 4.1)];
/// Looking whether a feature is a channel's band, a band's power, and its logarithm.
const LOOK: Cycles = Cycles(75.0, 45.0);
const BAND: Cycles = Cycles(125.0, 85.0);
const LEVEL: Cycles = Cycles(190.0, 95.0);
/// A channel's mean and spread: the divisions and the root, and each sample.
const MOMENTS: [Cycles; 2] = [Cycles(1500.0, 500.0), Cycles(17.0, 19.0)];

/// The cycles of a window or a slice of `signal`, which makes a `spectrogram` or else a row.
pub fn window(signal: &Signal<'_>, spectrogram: bool) -> Cycles {
    let (channels, features) = (signal.channels().len(), Vec::from_iter(signal.features()));
    let firsts = signal.slices.map_or(FIRST_WINDOWS, |_| 0.0);
    let samples = signal.hop as f64 + firsts * (signal.window - signal.hop) as f64;
    let taking = (SAMPLE + VALUE * channels) * samples;
    let stages = usize::from(signal.order).saturating_sub(3);
    let spectrum = SPECTRUM[0] + (SPECTRUM[1] + SPECTRUM[2] * stages) * signal.frame();
    if spectrogram {
        return taking + (spectrum + (BAND + LEVEL) * features.len()) * signal.frames();
    }
    let channel = |channel: usize| {
        let own = || (features.iter()).filter(|it| usize::from(it.channel) == channel);
        let bands = own().filter(|it| it.measure.is_band()).count();
        let frame = spectrum + LOOK * features.len() + BAND * bands;
        let moments = MOMENTS[0] + MOMENTS[1] * signal.window;
        frame * (signal.frames() * bands.min(1))
            + LOOK * features.len()
            + moments * usize::from(own().any(|it| needs_moments(it.measure)))
            + own().map(|it| measure(it, signal.window, moments)).sum()
    };
    taking + (0..channels).map(channel).sum()
}

fn needs_moments(measure: Measure) -> bool {
    !measure.is_band() && !matches!(measure, Measure::Least | Measure::Most | Measure::Change)
}

/// What `feature` adds, for a `window` of so many samples whose `moments` take these cycles.
fn measure(feature: &Feature, window: usize, moments: Cycles) -> Cycles {
    match feature.measure {
        Measure::Mean | Measure::Spread => Cycles::default(),
        Measure::Least | Measure::Most => Cycles(13.0, 12.0) * window,
        Measure::Change => Cycles(14.0, 11.0) * window,
        Measure::Crossings => Cycles(22.0, 17.0) * window,
        Measure::Skew | Measure::Kurtosis => Cycles(92.0, 18.0) * window,
        Measure::Correlation => moments + Cycles(34.0, 19.0) * window,
        Measure::Lead => moments + Cycles(72.0, 46.0) * window,
        Measure::Energy => LEVEL,
        Measure::Share => LEVEL * 2,
    }
}
