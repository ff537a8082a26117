//! Recordings as loggers and sound programs save them.

use super::{csv, motion, put, put_motions, tone, wav};
use tinyvote_tests::{Shell, shell};

const QUICK: &str = "--window 64 --max-bytes 3K -o m.tvm";

/// A model of two pitches at 100 Hz, and a recording with its answers.
fn motions() -> (Shell, Vec<[i32; 2]>, String) {
    let (shell, samples) = (shell!(), motion(20, 300, 9));
    put_motions(&shell, "train", &[5, 20]);
    shell.ok(&format!("train train --rate 100 {QUICK}"));
    put(&shell, "a.csv", csv(&samples));
    let answers = shell.ok("predict m.tvm a.csv --windows");
    (shell, samples, answers)
}

fn table(header: &str, samples: &[[i32; 2]], line: impl Fn(usize, i32, i32) -> String) -> String {
    let lines = samples
        .iter()
        .enumerate()
        .map(|(at, &[x, y])| line(at, x, y) + "\n");
    format!("{header}\n{}", String::from_iter(lines))
}

#[test]
fn times_counts_labels_and_the_order_of_columns_change_nothing() {
    let (shell, samples, expected) = motions();
    for text in [
        table("timestamp,x,y", &samples, |at, x, y| {
            format!("{},{x},{y}", 1_700_000_000_000 + 10 * at)
        }),
        table("Time (s);y;x", &samples, |at, x, y| {
            format!("{},{:02};{y};{x}", at / 100, at % 100)
        }),
        table("when,x,y,state", &samples, |at, x, y| {
            format!(
                "2024-05-01 12:00:{:02}.{:02}0,{x},{y},on",
                at / 100,
                at % 100
            )
        }),
        table("t [µs],x,y", &samples, |at, x, y| {
            format!("{},{x},{y}", 10_000 * at)
        }),
        table("timestamp,x,y", &samples, |at, x, y| {
            format!("{},{x},{y}", 1_700_000_000 + (at + 30) / 100)
        }),
        table("when,x,y", &samples, |at, x, y| {
            let second = ["01T23:59:59", "02T00:00:00", "02T00:00:01"][at / 100];
            format!("2024-05-{second}.{:02}Z,{x},{y}", at % 100)
        }),
        table(",micros,x,y", &samples, |at, x, y| {
            format!("{at},{},{x},{y}", 10_000 * at + at % 7)
        }),
    ] {
        shell.write("a.csv", &text);
        assert_eq!(
            shell.ok("predict m.tvm a.csv --windows"),
            expected,
            "{text:.60}"
        );
    }
}

#[test]
fn training_takes_the_rate_from_the_time_and_leaves_out_what_gives_the_class_away() {
    let shell = shell!();
    for (hertz, take) in [5, 20]
        .into_iter()
        .flat_map(|it| (0..4).map(move |take| (it, take)))
    {
        let line = |at, x: i32, y| {
            let x = if (at, take) == (7, 0) {
                65_535.0
            } else {
                f64::from(x) / 100.0
            };
            format!("{at},{},{},{x:.2},{y},{hertz}", at % 256, 10 * at)
        };
        put(
            &shell,
            &format!("train/{hertz}/{take}.csv"),
            table("n,seq,time_ms,x,y,state", &motion(hertz, 300, take), line),
        );
    }
    let said = shell.notes(&format!("train train {QUICK}"));
    assert!(
        said.contains("the rate 100 Hz")
            && said.contains(r#""n", "seq", "state""#)
            && said.contains("0.csv and 1 more: samples are far outside"),
        "{said}"
    );
    let signal = &shell.json("inspect m.tvm")["signal"];
    assert_eq!(signal["channels"], serde_json::json!(["x", "y"]));
    assert_eq!(signal["gains"], serde_json::json!([100.0, 1.0]));
}

#[test]
fn no_window_spans_a_gap_and_a_lost_value_is_held() {
    let (shell, samples, _) = motions();
    let starts = |text: String, note: &str| {
        shell.write("a.csv", text);
        assert!(shell.notes("predict m.tvm a.csv").contains(note), "{note}");
        let lines = shell.ok("predict m.tvm a.csv --windows");
        Vec::from_iter(
            lines
                .lines()
                .skip(1)
                .map(|line| line.rsplit(',').next().unwrap().to_owned()),
        )
        .join(" ")
    };
    let jump = table("ms,x,y", &samples, |at, x, y| {
        format!("{},{x},{y}", 10 * at + 5000 * usize::from(at >= 100))
    });
    assert_eq!(starts(jump, "gaps"), "0 32 100 132 164 196 228");
    let dropped = table("ms,x,y", &samples[..280], |at, x, y| {
        format!("{},{x},{y}", 10 * (at + at / 10))
    });
    assert_eq!(
        starts(dropped, "repeats the one before"),
        "0 32 64 96 128 160 192 224"
    );
    let lost = |gone: std::ops::Range<usize>| {
        table("x,y", &samples, |at, x, y| {
            if gone.contains(&at) {
                format!("NaN,{y}")
            } else {
                format!("{x},{y}")
            }
        })
    };
    assert_eq!(starts(lost(90..200), "gaps"), "0 200 232");
    assert_eq!(
        starts(lost(90..92), "repeats the one before"),
        "0 32 64 96 128 160 192 224"
    );
    assert_eq!(starts(csv(&samples[..40]), "shorter than the window"), "0");
    assert!(shell.ok("predict m.tvm a.csv").contains("\n20,"));
}

#[test]
fn what_does_not_suit_the_model_is_named() {
    let (shell, samples, _) = motions();
    shell.write(
        "slow.csv",
        table("ms,x,y", &samples, |at, x, y| {
            format!("{},{x},{y}", 20 * at)
        }),
    );
    shell.fails(
        "predict m.tvm slow.csv",
        "its rate is 50 Hz, and that of the model is 100 Hz",
    );
    shell.write(
        "other.csv",
        table("x,z", &samples, |_, x, y| format!("{x},{y}")),
    );
    shell.fails(
        "predict m.tvm other.csv",
        r#"lacks the channel "y", which the model has"#,
    );
    shell.write(
        "large.csv",
        table("x,y", &samples, |_, x, y| format!("{x}000,{y}")),
    );
    assert!(
        shell
            .notes("predict m.tvm large.csv")
            .contains("check their units")
    );
    shell.write(
        "scaled.csv",
        table("x,y", &samples, |_, x, y| format!("{},{}", 9 * x, 9 * y)),
    );
    shell.ok("train train --rate 100 --window 64 -o all.tvm");
    assert!(
        shell
            .notes("predict all.tvm scaled.csv")
            .contains("check its units")
    );
    assert!(!shell.notes("predict all.tvm a.csv").contains("note"));
    shell.write(
        "clipped.csv",
        table("x,y", &samples, |_, x, y| format!("{},{y}", x.min(600))),
    );
    assert!(
        shell
            .notes("predict m.tvm clipped.csv")
            .contains("as if clipped")
    );
    assert!(!shell.notes("predict m.tvm a.csv").contains("note"));
    shell.write("empty.csv", "x,y\n1,\n,\n");
    shell.fails("predict m.tvm empty.csv", "lacks the channel \"y\"");
    shell.write(
        "empty.csv",
        format!("x,y\n1,\n{},2\n", "NaN,NaN\n".repeat(4)),
    );
    shell.fails("predict m.tvm empty.csv", "no sample");
    shell.fails(
        "train train --window 8 -o n.tvm",
        "--window must be from 16",
    );
    shell.fails("train train --window 64 --hop 65 -o n.tvm", "--hop must be");
    shell.fails("train wine.csv --window 64 -o n.tvm", "only for recordings");
}

/// A WAV file of one channel at 8 kHz, with a chunk of odd length, and perhaps a wrong `size`.
fn riff((format, bits): (u16, u16), extension: &[u8], size: Option<u32>, data: &[u8]) -> Vec<u8> {
    let fields = [format, 1, 8000, 0, 1000 * bits, 0, bits / 8, bits].map(u16::to_le_bytes);
    let lengths = [
        16 + extension.len() as u32,
        size.unwrap_or(data.len() as u32),
    ]
    .map(u32::to_le_bytes);
    let body = [
        b"WAVEJUNK\x03\0\0\0abc\0fmt ",
        &lengths[0][..],
        fields.as_flattened(),
        extension,
        b"data",
        &lengths[1],
        data,
    ]
    .concat();
    [b"RIFF", &(body.len() as u32).to_le_bytes()[..], &body].concat()
}

#[test]
fn wavs_of_any_depth_and_stereo_give_the_same_answers_and_other_rates_are_named() {
    let shell = shell!();
    for (class, take) in (1..3).flat_map(|class| (0..4).map(move |take| (class, take))) {
        put(
            &shell,
            &format!("train/{class}/{take}.wav"),
            wav(&tone(0.1 * class as f64, 5e3, 500, take), (8000, 1), 16),
        );
    }
    shell.ok(&format!("train train {QUICK}"));
    let samples = tone(0.2, 5e3, 300, 9);
    let answers = |bytes: &[u8], note: &str| {
        shell.write("a.wav", bytes);
        assert!(shell.notes("predict m.tvm a.wav").contains(note), "{note}");
        shell.ok("predict m.tvm a.wav --windows")
    };
    let plain = wav(&samples, (8000, 1), 16);
    let expected = answers(&plain, "");
    assert_eq!(answers(&wav(&samples, (8000, 2), 16), "stereo"), expected);
    assert_eq!(
        answers(&wav(&samples, (8000, 1), 24), "scaled to 16 bits"),
        expected
    );
    assert_eq!(
        answers(&wav(&samples, (8000, 1), 32), "scaled to 16 bits"),
        expected
    );
    assert_eq!(answers(&plain[..plain.len() - 3], "cut short"), expected);
    let wide = Vec::from_iter(
        samples
            .iter()
            .flat_map(|sample| (sample << 16).to_le_bytes()),
    );
    let doubles = |gain: f64| {
        Vec::from_iter(
            samples
                .iter()
                .flat_map(|&sample| (f64::from(sample) * gain).to_le_bytes()),
        )
    };
    let extension = b"\x16\0\x18\0\x04\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71";
    assert_eq!(
        answers(&riff((0xFFFE, 32), extension, None, &wide), "scaled"),
        expected
    );
    assert_eq!(
        answers(&riff((3, 64), b"", None, &doubles(1.0 / 32768.0)), "scaled"),
        expected
    );
    assert_eq!(
        answers(&riff((1, 32), b"", Some(u32::MAX), &wide), "scaled"),
        expected
    );
    assert_eq!(
        answers(&riff((3, 64), b"", None, &doubles(1.0)), ""),
        expected
    );
    for gain in [0.01, 1e-9] {
        shell.write("a.wav", riff((3, 64), b"", None, &doubles(gain)));
        shell.fails("predict m.tvm a.wav", "times full scale");
    }
    for stated in [0, 400] {
        assert_eq!(
            answers(&riff((1, 32), b"", Some(stated), &wide), "was not stopped"),
            expected
        );
    }
    let with_bits = |mut file: Vec<u8>, bits: u8| {
        file[46] = bits;
        file
    };
    let low = Vec::from_iter(
        samples
            .iter()
            .flat_map(|sample| (sample << 8 & 0xFF_FFFF).to_le_bytes()),
    );
    let short = Vec::from_iter(
        samples
            .iter()
            .flat_map(|&sample| (sample as i16).to_le_bytes()),
    );
    assert_eq!(
        answers(&with_bits(riff((1, 32), b"", None, &low), 24), ""),
        expected
    );
    assert_eq!(
        answers(&with_bits(riff((1, 32), b"", None, &wide), 24), ""),
        expected
    );
    assert_eq!(
        answers(&with_bits(riff((1, 16), b"", None, &short), 12), ""),
        expected
    );
    assert_eq!(
        answers(&[&plain[..], b"LIST\x04\0\0\0INFO"].concat(), ""),
        expected
    );
    assert_eq!(answers(&stereo(&samples, |it| [0, it]), "stereo"), expected);
    shell.write("a.wav", stereo(&samples, |it| [it, -it]));
    shell.fails("predict m.tvm a.wav", "would cancel");
    shell.write("train/1/lengths.csv", "file,frames\n0.wav,500\n1.wav,400\n");
    shell.fails(
        &format!("train train {QUICK}"),
        "lengths.csv: it is among WAV files",
    );
    std::fs::remove_file(shell.path("train/1/lengths.csv")).unwrap();
    shell.write("a.wav", "");
    shell.fails("predict m.tvm a.wav", "it is empty");

    put(&shell, "train/2/fast.wav", wav(&samples, (16_000, 1), 16));
    shell.fails(
        &format!("train train {QUICK}"),
        "fast.wav: its rate is 16000 Hz",
    );
    shell.write("train/2/fast.wav", "RIFF");
    shell.fails(&format!("train train {QUICK}"), "fast.wav");
    shell.write("a.mp3", "ID3");
    shell.fails("predict m.tvm a.mp3", "convert it");
}

fn stereo(samples: &[i32], both: impl Fn(i32) -> [i32; 2]) -> Vec<u8> {
    let mut file = wav(samples, (8000, 2), 16);
    file.truncate(file.len() - 4 * samples.len());
    file.extend(
        samples
            .iter()
            .flat_map(|&it| both(it))
            .flat_map(|it| (it as i16).to_le_bytes()),
    );
    file
}

#[test]
fn stereo_whose_channels_differ_keeps_both() {
    let shell = shell!();
    for take in 0..4 {
        let samples = tone(0.1, 5e3, 500, take);
        put(
            &shell,
            &format!("train/left/{take}.wav"),
            stereo(&samples, |it| [it, it / 4]),
        );
        put(
            &shell,
            &format!("train/right/{take}.wav"),
            stereo(&samples, |it| [it / 4, it]),
        );
    }
    assert!(
        shell
            .notes(&format!("train train {QUICK}"))
            .contains("both are kept")
    );
    assert!(shell.ok("eval m.tvm train").contains("error: 0.00%"));
}

#[test]
fn every_recording_has_a_say_in_the_channels() {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 20]);
    let (samples, train) = (motion(5, 400, 0), format!("train train {QUICK}"));
    shell.write(
        "train/20/0.csv",
        table("x", &samples, |_, x, _| x.to_string()),
    );
    shell.fails(&train, "20/0.csv: it lacks the channel \"y\"");
    shell.ok(&format!("{train} --ignore y"));
    shell.fails(&format!("{train} --ignore z"), "check --ignore");
    shell.write(
        "train/20/0.csv",
        table("x,y", &samples, |_, x, _| format!("{x},")),
    );
    assert!(
        shell
            .notes(&train)
            .contains("\"y\" is empty in train/20/0.csv")
    );
    assert_eq!(
        shell.json("inspect m.tvm")["signal"]["channels"],
        serde_json::json!(["x"])
    );
}

#[test]
fn a_time_without_a_likely_unit_stops_training_and_follows_a_model() {
    let (shell, samples, expected) = motions();
    let text = table("time,x,y", &samples, |at, x, y| {
        format!("{},{x},{y}", 10_000 * at)
    });
    shell.write("a.csv", &text);
    assert_eq!(shell.ok("predict m.tvm a.csv --windows"), expected);
    shell.write("train/5/0.csv", &text);
    shell.fails(
        &format!("train train {QUICK}"),
        "\"time\" rises by 10000 a row",
    );
    shell.ok(&format!("train train --rate 100 {QUICK}"));
}
