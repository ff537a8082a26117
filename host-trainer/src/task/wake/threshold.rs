//! Sets the smoothing and the threshold of the integer model, on sound that it did not learn.
//!
//! A few held-out minutes cannot show a rate of one an hour. So they are played for hours, in other
//! voices and noise, and the threshold follows the tail of their peaks.

use super::scenes::{Material, STEP};
use super::sounds::{BANDS, FRAMES_A_SECOND, Frame};
use crate::base::error::{ModelFault, Result};
use crate::base::progress::Progress;
use crate::learn::{random::Random, tail};
use crate::model::{Settings, Trained, quantize::temporal::LOGIT_GAIN};
use crate::task::events::{FalseEvents, led_by, starts};
use crate::task::outcome::{HeldOut, OperatingPoint, Outcome};
use crate::task::warning::Warning;
use rayon::prelude::*;
use tinyvote_format::Score;

/// The scenes without the word, at full effort and at least, and the frames of each: three hours.
const SCENES: (usize, usize, usize) = (540, 16, 1000);
/// One in this many of them is spliced, so that the same few sentences are not all that is heard.
const SPLICED_ONE_IN: usize = 3;
/// The scenes with the word, for each one without.
const WORD_SCENES: usize = 2;
/// The least log-odds for one false wake an hour. Strangers say things that no held-out minute
/// holds, and their rate falls about e-fold with each nat.
const STRANGERS: f64 = 2.5;
/// The frames that a word is followed by, in which it may still wake the model.
const AFTER: usize = 24;
/// The slices that answers may be smoothed over, the usual number first.
const SMOOTHINGS: [usize; 5] = [3, 2, 4, 6, 1];
/// Another smoothing must leave at most this share of the misses, since the held-out words are few.
const GAIN: f64 = 0.85;
/// A wake ends after so many slices without the word, so that one saying wakes once.
const RELEASE: usize = 10;
/// It is worth a warning if more than one held-out word in this many is missed.
const MISSED_ONE_IN: usize = 4;

/// A model whose threshold is zero, and what to set it by.
pub struct Tuning<'a> {
    pub trained: Trained,
    pub held: &'a Material<'a>,
    /// The rate that is wanted, an hour.
    pub false_events: f64,
    /// The share of the usual number of scenes to play.
    pub effort: f64,
    pub seed: u64,
}

impl Tuning<'_> {
    pub fn run(&self, progress: &dyn Progress) -> Result<Outcome> {
        let front_end = self.trained.inputs()?.front_end;
        let (signal, trunk) = front_end
            .signal()
            .zip(front_end.trunk())
            .ok_or(ModelFault::NoTrunk)?;
        let (window, frames) = (signal.frames(), signal.hop / signal.step);
        let scores = |levels: &[i8]| {
            let logits = signal.outputs(trunk, levels)?.into_iter();
            Ok(Vec::from_iter(logits.map(|it| {
                Score::from_bits(it as i32 * i32::from(LOGIT_GAIN))
            })))
        };
        let played =
            |purpose: &str,
             count: usize,
             scene: &(dyn Fn(usize, &mut Random) -> Vec<f32> + Sync)| {
                let one = |number: usize| {
                    progress.step();
                    let scene = scene(number, &mut Random::new(self.seed, purpose, number));
                    scores(&Vec::from_iter(
                        scene.iter().map(|it| (it / STEP).round() as i8),
                    ))
                };
                (0..count)
                    .into_par_iter()
                    .map(one)
                    .collect::<Result<Vec<_>>>()
            };
        let (held, count) = (
            self.held,
            ((SCENES.0 as f64 * self.effort) as usize).max(SCENES.1),
        );
        progress.begin("setting the threshold", count * (1 + WORD_SCENES));
        let others = played("held others", count, &|number, random| {
            held.other(SCENES.2, number % SPLICED_ONE_IN == 0, random)
        })?;
        let words = played("held words", count * WORD_SCENES, &|number, random| {
            held.word(
                number % held.words.len(),
                window + 2 * AFTER,
                window + AFTER,
                random,
            )
        })?;
        let hours = (count * (SCENES.2 - window)) as f64 / FRAMES_A_SECOND as f64 / 3600.0;
        let answers = |slices: usize| (slices * signal.slice.unwrap_or(1) / frames).max(1);
        let (mut chosen, mut fewest) = ((1, Score::ZERO), f64::INFINITY);
        for smooth in SMOOTHINGS.map(answers) {
            let mut all = Vec::from_iter(
                others
                    .iter()
                    .flat_map(|it| peaks(&smoothed(it, smooth), answers(RELEASE))),
            );
            all.sort_by(|a, b| b.total_cmp(a));
            let best = |scores: &Vec<Score>| {
                smoothed(scores, smooth)
                    .into_iter()
                    .fold(f64::MIN, f64::max)
            };
            let mut said = Vec::from_iter(words.iter().map(best));
            said.sort_by(f64::total_cmp);
            let threshold = self.threshold(&all, hours, said[said.len() / 2]);
            let missed = said.partition_point(|&it| it <= threshold) as f64;
            if missed < GAIN * fewest {
                (chosen, fewest) = ((smooth, Score::from_num(threshold)), missed);
            }
        }
        let model = self.trained.configured(&Settings {
            threshold: Some(chosen.1),
            smooth: Some(chosen.0 as u8),
            needed: Some(1),
            of: Some(1),
            release: Some(answers(RELEASE) as u16),
            ..Settings::default()
        })?;
        let wakes = |sound: &[Frame]| {
            let scores = scores(amid_quiet(sound, window).as_flattened())?;
            Ok(starts(
                &model.model(),
                scores.iter().map(|&it| led_by(1, it - chosen.1)),
            )?
            .len())
        };
        self.report(model.clone(), &wakes)
    }

    /// The threshold over the `falling` peaks of so many `hours` without the word, whose `usual` score is this.
    fn threshold(&self, falling: &[f64], hours: f64, usual: f64) -> f64 {
        let (expected, rarer) = (self.false_events * hours, -libm::log(self.false_events));
        let seen = falling[(expected as usize).min(falling.len() - 1)];
        let guessed = tail::threshold(falling, expected)
            .unwrap_or(seen)
            .max(STRANGERS + rarer);
        // What is only guessed must not take the threshold up among the words.
        guessed.min(seen.midpoint(usual) + rarer.max(0.0)).max(seen)
    }

    /// The outcome of `model`, with the `wakes` that it gives on each held-out sound as it was recorded.
    fn report(
        &self,
        model: Trained,
        wakes: &(dyn Fn(&[Frame]) -> Result<usize> + Sync),
    ) -> Result<Outcome> {
        let Material { words, others, .. } = self.held;
        let found = words
            .par_iter()
            .map(|it| Ok(wakes(&it.sound.frames)?.min(1)))
            .sum::<Result<usize>>()?;
        let false_alarms = others
            .par_iter()
            .map(|it| wakes(&it.frames))
            .sum::<Result<usize>>()?;
        let frames: usize = others.iter().map(|it| it.frames.len()).sum();
        let point = OperatingPoint {
            class: model.model().classes().last().unwrap_or_default().into(),
            positives: words.len(),
            found,
            negatives: others.len(),
            false_alarms,
        };
        let wakes = FalseEvents::new(false_alarms, Some(frames as f64 / FRAMES_A_SECOND as f64));
        Ok(Outcome {
            warnings: Vec::from_iter(
                (MISSED_ONE_IN * (words.len() - found) > words.len())
                    .then_some(Warning::WakeMisses),
            ),
            held_out: Some(HeldOut::Wake { point, wakes }),
            ..Outcome::of(model)
        })
    }
}

/// `sound` after a `window` of its quietest frame, and before some more.
fn amid_quiet(sound: &[Frame], window: usize) -> Vec<Frame> {
    let quiet = sound
        .iter()
        .min_by_key(|frame| frame.iter().copied().map(i32::from).sum::<i32>());
    let quiet = quiet.copied().unwrap_or([i8::MIN; BANDS]);
    [&vec![quiet; window], sound, &[quiet; AFTER]].concat()
}

/// The mean of each `count` of `scores` in a row, which is what a trigger's smoothing decides by.
fn smoothed(scores: &[Score], count: usize) -> Vec<f64> {
    let mean = |some: &[Score]| some.iter().sum::<Score>().to_num::<f64>() / count as f64;
    scores.windows(count).map(mean).collect()
}

/// Those of `scores` that are the highest within this `reach`: one for each wake that a threshold could give.
fn peaks(scores: &[f64], reach: usize) -> Vec<f64> {
    let is_peak = |&at: &usize| {
        let (before, after) = (
            &scores[at.saturating_sub(reach)..at],
            &scores[at..scores.len().min(at + reach + 1)],
        );
        before.iter().all(|&it| it < scores[at]) && after.iter().all(|&it| it <= scores[at])
    };
    (0..scores.len())
        .filter(is_peak)
        .map(|at| scores[at])
        .collect()
}
