//! Columns that give a label away, and numbers that are no readings.

use super::*;
use crate::learn::random::Random;

const ROWS: usize = 300;

/// Whether a column of this `name` and these `values` is an input.
fn is_kept(name: &str, values: &[f64], flags: &str) -> bool {
    let row = |at: usize| format!("{},{}", values[at], at % 7);
    let data = dataset(
        generated(&format!("{name},level"), values.len(), row),
        flags,
    );
    assert_eq!(data.row(3).last(), Some(&3.0));
    names(&data).contains(&name)
}

fn drawn(seed: usize, value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let random = &mut Random::new(0, "column", seed);
    Vec::from_iter((0..ROWS).map(|at| value(at as f64, random.between(0.0, 1.0).into())))
}

fn shuffled(mut values: Vec<f64>) -> Vec<f64> {
    Random::new(0, "order", 0).shuffle(&mut values);
    values
}

#[test]
fn clocks_and_counters_are_known_by_their_values() {
    type Kind = fn(f64, f64) -> f64;
    let in_any_order: [Kind; 6] = [
        |at, _| at + 1.0,
        |at, noise| (100.0 * at + 30.0 * noise).round(),
        |at, _| 100.0 * at + 60_000.0 * (at / 70.0).floor(),
        |at, noise| (3.0 * at + 3.0 * noise).floor(),
        |at, _| 1.7e12 + 10.0 * at,
        |at, _| 20_240_101.0 + 100.0 * (at / 28.0).floor() + at % 28.0,
    ];
    let in_order: [Kind; 5] = [
        |at, noise| (100.0 * (at % 60.0) + 3.0 * noise).round(),
        |at, _| (700.0 * at) % 65536.0,
        |at, _| 0.02 * at,
        |at, _| (at / 7.5).floor(),
        |at, _| 5000.0 - at,
    ];
    for (seed, kind) in in_any_order.into_iter().chain(in_order).enumerate() {
        let values = drawn(seed, kind);
        assert!(!is_kept("a", &values, ""), "{seed}");
        assert!(is_kept("a", &values, "include=a"), "{seed}");
        assert!(
            seed >= in_any_order.len() || !is_kept("a", &shuffled(values), ""),
            "{seed}"
        );
    }
    assert!(!is_kept(
        "userId",
        &drawn(0, |_, noise| (1e6 * noise).round()),
        ""
    ));
    assert!(!is_kept(
        "time",
        &drawn(0, |at, noise| (at + noise).powi(4)),
        ""
    ));
}

#[test]
fn measurements_stay_even_when_they_are_sorted() {
    for seed in 0..20 {
        for scale in [10.0, 30.0, 100.0, 300.0, 1e3, 1e4, 1e6] {
            for power in [1, 3] {
                let mut values = drawn(seed, |_, noise| (scale * noise.powi(power)).round());
                assert!(is_kept("reaction_time", &values, ""), "{seed} {scale}");
                values.sort_by(f64::total_cmp);
                assert!(is_kept("weight", &values, ""), "{seed} {scale}");
            }
        }
    }
    assert!(is_kept("hour", &drawn(0, |at, _| at % 24.0), ""));
    assert!(is_kept(
        "warming",
        &drawn(0, |at, noise| 0.01 * at + 0.1 * noise),
        ""
    ));
}

#[test]
fn a_usual_marker_far_from_its_column_is_missing_and_is_stored() {
    let read = |marker: f32, (low, step): (f32, f32), flags: &str| {
        let row = |at: usize| {
            if at == 5 {
                marker
            } else {
                low + step * (at * 7 % 11) as f32
            }
            .to_string()
        };
        let data = dataset(generated("x", 40, row), flags);
        assert_eq!(
            data.row(5)[0].is_nan(),
            data.schema.columns[0].markers == [marker]
        );
        data.row(5)[0].is_nan()
    };
    for marker in [-999.0, -9999.0, 9999.0, 65535.0, -32768.0, -127.0] {
        assert!(
            read(marker, (0.0, 130.0), "") && read(marker, (-20.0, 6.0), ""),
            "{marker}"
        );
        assert!(!read(marker, (0.0, 130.0), "include=x"), "{marker}");
    }
    assert!(!read(-127.0, (-100.0, 7.0), "") && !read(65535.0, (0.0, 5000.0), ""));
}
