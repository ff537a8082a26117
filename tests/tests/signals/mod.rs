//! Models of sound, motion and vibration.

mod features;
mod logs;
pub mod parity;
mod reading;
mod streams;
mod training;
mod wake;

use std::f64::consts::TAU;
use std::fs;
use tinyvote::Trained;
use tinyvote::testing::Random;
use tinyvote_firmware::{Classifier, Decision, scratch_size};
use tinyvote_tests::Shell;

/// A sine of so many `cycles` a sample, in noise of a tenth its size.
fn tone(cycles: f64, size: f64, length: usize, seed: usize) -> Vec<i32> {
    let random = &mut Random::new(0, "tone", seed);
    let phase = f64::from(random.between(0.0, 6.0));
    let sample =
        |at: usize| (phase + TAU * cycles * at as f64).sin() + f64::from(random.between(-0.1, 0.1));
    (0..length)
        .map(sample)
        .map(|value| (size * value) as i32)
        .collect()
}

/// Two channels: a tone of so many `hertz` at 100 samples a second, and noise.
fn motion(hertz: u32, length: usize, seed: usize) -> Vec<[i32; 2]> {
    let noise = tone(0.0, 300.0, length, 1000 + seed);
    let pairs = tone(f64::from(hertz) / 100.0, 900.0, length, seed)
        .into_iter()
        .zip(noise);
    pairs.map(Into::into).collect()
}

fn csv(samples: &[[i32; 2]]) -> String {
    samples
        .iter()
        .fold("x,y\n".into(), |text, [x, y]| text + &format!("{x},{y}\n"))
}

fn put(shell: &Shell, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(shell.path(name).parent().unwrap()).unwrap();
    shell.write(name, bytes);
}

/// Six recordings of each of these `pitches`, in a subfolder of `folder` for each.
pub fn put_motions(shell: &Shell, folder: &str, pitches: &[u32]) {
    for (&hertz, take) in pitches
        .iter()
        .flat_map(|it| (0..6).map(move |take| (it, take)))
    {
        let samples = motion(hertz, 400 + 30 * take, folder.len() * 100 + take);
        put(
            shell,
            &format!("{folder}/{hertz}/{take}.csv"),
            csv(&samples),
        );
    }
}

/// A WAV file of samples on the scale of 16 bits, in each of its `channels`.
fn wav(samples: &[i32], (rate, channels): (u32, u16), bits: u16) -> Vec<u8> {
    let sample_format =
        [hound::SampleFormat::Int, hound::SampleFormat::Float][usize::from(bits == 32)];
    let spec = hound::WavSpec {
        channels,
        sample_rate: rate,
        bits_per_sample: bits,
        sample_format,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    for &sample in samples
        .iter()
        .flat_map(|it| std::iter::repeat_n(it, channels.into()))
    {
        match bits {
            32 => writer.write_sample(sample as f32 / 32768.0),
            _ => writer.write_sample(sample << (bits - 16)),
        }
        .unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// What a device decides as it is given `samples` one by one.
fn pushed<const N: usize>(trained: &Trained, samples: &[[i32; N]]) -> Vec<Decision> {
    let model = trained.model();
    let scratch = &mut vec![0xA5; 1 + scratch_size(&model)][1..];
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    samples
        .iter()
        .filter_map(|sample| classifier.push(sample).unwrap())
        .collect()
}

/// The files of `firmware/c-api/checks/signals.c`.
pub fn write_for_c(shell: &Shell) {
    put_motions(shell, "motions", &[5, 20]);
    let samples = motion(20, 200, 0);
    shell.write(
        "samples.bin",
        Vec::from_iter(samples.iter().flatten().flat_map(|it| it.to_ne_bytes())),
    );
    for (task, folder) in [("number", "motions"), ("novelty", "motions/5")] {
        shell.ok(&format!(
            "train {folder} --task {task} --window 64 --max-bytes 3K -o {task}.tvm"
        ));
        let trained = Trained::load(shell.path(&format!("{task}.tvm"))).unwrap();
        let answer = |said: Decision| {
            let signed = said.score.to_num::<f32>() * if said.class.0 == 1 { 1.0 } else { -1.0 };
            trained.model().value(&said).unwrap_or(signed).to_ne_bytes()
        };
        shell.write(
            &format!("{task}.bin"),
            Vec::from_iter(pushed(&trained, &samples).into_iter().flat_map(answer)),
        );
    }
}
