//! The integer features, against their definitions in floats.

use super::tone;
use std::f64::consts::TAU;
use tinyvote::testing::Random;
use tinyvote_firmware::trainer::{spectrogram, window_features, window_words};
use tinyvote_format::layout::signal::{Channel, Feature, Measure, Signal};
use tinyvote_format::write;

const FRAME: usize = 64;

fn section(window: usize, features: &[Feature]) -> Vec<u8> {
    let channels = ["a", "b"].map(|name| (name, Channel::default()));
    write::signal((0.0, [window as u16, 1, 40], 6), &channels, features, None)
}

fn each_measure() -> [Feature; 12] {
    Measure::ALL.map(|measure| Feature {
        measure,
        channel: 0,
        first: if measure.is_band() { 4 } else { 1 },
        last: 9,
    })
}

fn measured(a: &[i32], b: &[i32]) -> Vec<i32> {
    let (section, mut values) = (
        section(a.len(), &each_measure()),
        vec![0; Measure::ALL.len()],
    );
    let signal = Signal::check(&section).unwrap();
    let window = Vec::from_iter(a.iter().chain(b).map(|&sample| sample as i16));
    window_features(
        &signal,
        &window,
        &mut vec![!0; window_words(&signal)],
        &mut values,
    );
    values
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The power in these `bins` of a plain DFT, summed over the frames.
fn power(samples: &[f64], bins: std::ops::Range<usize>) -> f64 {
    let of = |frame: &[f64], bin: usize| {
        let centre = mean(frame.iter().copied());
        let part = |wave: fn(f64) -> f64| {
            let angle = |at: usize| TAU * at as f64 / FRAME as f64;
            mean((0..FRAME).map(|at| {
                (frame[at] - centre) * (0.5 - 0.5 * angle(at).cos()) * wave(angle(at * bin))
            }))
        };
        part(f64::sin).powi(2) + part(f64::cos).powi(2)
    };
    samples
        .windows(FRAME)
        .step_by(40)
        .flat_map(|frame| bins.clone().map(move |bin| of(frame, bin)))
        .sum()
}

/// What `measure` should give, and how near.
fn defined(measure: Measure, a: &[f64], b: &[f64]) -> (f64, f64) {
    let centre = |x: &[f64]| mean(x.iter().copied());
    let spread = |x: &[f64]| mean(x.iter().map(|value| (value - centre(x)).powi(2))).sqrt();
    let change = |x: &[f64]| mean(x.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let standard =
        |x: &[f64]| Vec::from_iter(x.iter().map(|value| (value - centre(x)) / spread(x)));
    let (za, zb) = (standard(a), standard(b));
    let below = |value: f64| value < centre(a).round();
    match measure {
        Measure::Mean => (16.0 * centre(a), 1.0),
        Measure::Least => (16.0 * a.iter().copied().fold(f64::MAX, f64::min), 0.0),
        Measure::Most => (16.0 * a.iter().copied().fold(f64::MIN, f64::max), 0.0),
        Measure::Spread => (16.0 * spread(a), 1.5),
        Measure::Change => (16.0 * change(a), 1.0),
        Measure::Crossings => (
            a.windows(2)
                .filter(|it| below(it[0]) != below(it[1]))
                .count() as f64,
            0.0,
        ),
        Measure::Skew => (1024.0 * mean(za.iter().map(|z| z.powi(3))), 40.0),
        Measure::Kurtosis => (1024.0 * mean(za.iter().map(|z| z.powi(4))), 80.0),
        Measure::Correlation => (1024.0 * mean(za.iter().zip(&zb).map(|(a, b)| a * b)), 20.0),
        Measure::Lead => {
            let area = mean((1..a.len()).map(|at| za[at - 1] * zb[at] - za[at] * zb[at - 1]));
            (2048.0 * area / (change(&za) + change(&zb)), 50.0)
        }
        // A tenth of a decibel.
        Measure::Energy => (4096.0 * (65536.0 * power(a, 4..10)).ln(), 95.0),
        Measure::Share => (
            4096.0 * (power(a, 4..10) / power(a, 0..FRAME / 2)).ln(),
            95.0,
        ),
    }
}

#[test]
fn each_feature_is_its_definition_for_quiet_and_loud_signals() {
    for seed in 0..30 {
        let (size, offset) = [(60.0, -30_000), (900.0, 5000), (25_000.0, 0)][seed % 3];
        let [a, b] = [0, 100].map(|more| {
            Vec::from_iter(
                tone(0.1, size, 200 + seed, seed + more)
                    .iter()
                    .map(|it| it + offset),
            )
        });
        let [fa, fb] = [&a, &b].map(|all| Vec::from_iter(all.iter().copied().map(f64::from)));
        for (measure, value) in Measure::ALL.into_iter().zip(measured(&a, &b)) {
            let (wanted, near) = defined(measure, &fa, &fb);
            assert!(
                (f64::from(value) - wanted).abs() <= near,
                "{seed}, {measure:?}: {value}, not {wanted}"
            );
        }
    }
}

/// Overflow is a panic in these tests.
#[test]
fn the_longest_window_of_the_worst_samples_overflows_nothing() {
    let shapes: [fn(usize) -> i32; 6] = [
        |_| -32768,
        |_| 32767,
        |at| [-32768, 32767][at % 2],
        |at| if at == 9 { 32767 } else { -32768 },
        |at| i32::from(at == 9),
        |at| 31 * i32::from(at == 9),
    ];
    for (shape, mean) in shapes.into_iter().zip([-32768, 32767, -1, -32767, 0, 0]) {
        let samples = Vec::from_iter((0..65_535).map(shape));
        assert_eq!(measured(&samples, &samples)[0] / 16, mean);
    }
}

#[test]
fn a_picture_is_the_same_at_any_volume_and_brightest_at_its_tone() {
    let band = |first| Feature {
        measure: Measure::Energy,
        channel: 0,
        first,
        last: first + 3,
    };
    let section = section(200, &[4, 8, 12, 16].map(band));
    let signal = Signal::check(&section).unwrap();
    let random = &mut Random::new(0, "hiss", 0);
    let quiet = Vec::from_iter(
        tone(14.0 / 64.0, 40.0, 400, 0)
            .iter()
            .map(|it| it + random.below(5) as i32),
    );
    let [quiet, loud] = [1, 512].map(|gain| {
        let (window, mut pixels) = (
            Vec::from_iter(quiet.iter().map(|it| (it * gain) as i16)),
            [0; 16],
        );
        spectrogram(
            &signal,
            &window,
            &mut vec![!0; window_words(&signal)],
            &mut pixels,
        );
        pixels
    });
    assert!(
        quiet.iter().zip(loud).all(|(a, b)| a.abs_diff(b) <= 2),
        "{quiet:?} {loud:?}"
    );
    assert!(
        quiet.chunks(4).all(|row| row[2] > 120 && row[0] < 50),
        "{quiet:?}"
    );
}
