//! One run: find the words, hold some sound out, train, quantize, and set the threshold.

use super::learn::{Training, WORDS_A_BATCH};
use super::scenes::{Material, STEP};
use super::sounds::{self, BANDS, FRAMES_A_SECOND, Frame, Sound, Word};
use super::threshold::Tuning;
use crate::base::error::{OptionFault, Result, TrainFault};
use crate::data::signals::{Recording, Signal};
use crate::data::{Examples, FrontEnd, MOSTLY};
use crate::frontend::{self, mel_bands};
use crate::learn::nn::temporal::{Network, Stage, reach};
use crate::learn::{random::Random, split::Splitter};
use crate::model::quantize::temporal::{peaks, quantized};
use crate::model::sections::Sections;
use crate::task::{describe::describe, learner::Context, outcome::Outcome, warning::Warning};
use rayon::prelude::*;
use std::{collections::BTreeMap, ops::RangeInclusive};
use tinyvote_format::layout::{header::tag, signal::ORDERS, vote::Shape};
use tinyvote_format::write;

/// The rates at which speech fits a frame, and a frame spans the step to the next.
const RATES: RangeInclusive<f32> = 8000.0..=24_000.0;
/// A frame lasts at least this many seconds, where the FFT is that long.
const FRAME: f32 = 0.025;
/// The frames that the network takes at once.
const SLICE: usize = 2;
/// The fewest words, and seconds of other sound.
const LEAST: (usize, usize) = (10, 30);
/// The most frames of a word.
const LONGEST_WORD: usize = 2 * FRAMES_A_SECOND;
/// Other sound is drawn in pieces of about so many frames.
const PIECE: usize = 10 * FRAMES_A_SECOND;
/// One part in this many is held out, of the words and of each long recording.
const FOLDS: usize = 7;
/// The channels of the layers across the bands and of those after them, from the largest network.
const WIDTHS: [(usize, usize); 6] = [(16, 64), (16, 48), (16, 32), (8, 24), (8, 16), (8, 8)];
/// The epochs, unless they are given, and the range of batches that they are held to.
const EPOCHS: (usize, RangeInclusive<usize>) = (900, 3000..=9000);
/// The bytes that a threshold and a trigger add to a model.
const TUNED_BYTES: usize = 16;

/// Learns the word that is the second class of `examples`, for so many `false_events` an hour.
pub fn fit(
    examples: &Examples,
    false_events: f64,
    options: &frontend::Options,
    context: &Context<'_>,
) -> Result<Outcome> {
    options.check(examples)?;
    let fixed = [
        ("window", options.window.is_some()),
        ("budget", options.budget.is_some()),
    ];
    OptionFault::refuse(
        fixed,
        "other models than a wake word's, whose network follows the word and the bytes",
    )?;
    let mut signal = framed(examples)?;
    let sounds = Sounds::new(examples, &signal, context)?;
    let (learnt, held) = sounds.split(context.seed);
    let mut lengths = Vec::from_iter(sounds.words.iter().map(|it| it.0.spoken.len()));
    lengths.sort_unstable();
    if lengths[lengths.len() / 2] > LONGEST_WORD {
        Err(TrainFault::LongWords(
            lengths[lengths.len() / 2] as f32 / FRAMES_A_SECOND as f32,
        ))?;
    }
    let shapes = WIDTHS.map(|widths| stages(widths, lengths[lengths.len() * 9 / 10]));
    signal.window = signal.samples_of(reach(&shapes[0]).0);
    signal.hop = options.hop.unwrap_or(signal.hop);
    signal.check_hop(signal.hop)?;
    let sections = |network: &Network, peaks: &[f32]| {
        let mut whole = signal.clone();
        whole.trunk = Some(
            quantized(network, STEP, peaks)
                .ok_or_else(|| TrainFault::Malformed("a layer's sums must fit 32 bits".into()))?,
        );
        Ok::<_, TrainFault>(sections(examples, whole, context))
    };
    let (mut chosen, mut smallest) = (None, 0);
    for stages in &shapes {
        let untrained = Network::new(BANDS, stages, &mut Random::new(0, "size", 0));
        smallest = sections(&untrained, &vec![1.0; stages.len()])?.size() + TUNED_BYTES;
        chosen = chosen.or((smallest <= context.max_bytes).then_some(stages));
    }
    let batches = |epochs: usize| (epochs * learnt.words.len()).div_ceil(WORDS_A_BATCH);
    let usual = batches(EPOCHS.0).clamp(*EPOCHS.1.start(), *EPOCHS.1.end());
    let training = Training {
        material: &learnt,
        stages: chosen.ok_or(TrainFault::too_small(context.max_bytes, smallest))?,
        batches: context.epochs.map_or(usual, batches),
        seed: context.seed,
    };
    context
        .progress
        .begin("training convolutions", training.batches);
    let (network, scenes) = training.run(context.progress);
    let tuning = Tuning {
        trained: sections(&network, &peaks(&network, &scenes, training.rows()))?.finish()?,
        held: &held,
        false_events,
        effort: (training.batches as f64 / *EPOCHS.1.start() as f64).min(1.0),
        seed: context.seed,
    };
    let mut outcome = tuning.run(context.progress)?;
    (outcome.warnings).extend((sounds.silent > 0).then_some(Warning::SilentClips(sounds.silent)));
    Ok(outcome)
}

/// The signal of `examples` as frames of mel bands, with a window of one slice.
fn framed(examples: &Examples) -> Result<Signal, TrainFault> {
    let signal = examples
        .front_end
        .signal()
        .filter(|it| it.channels.len() == 1);
    let mut signal = signal.ok_or(TrainFault::NotSpeech)?.clone();
    let rate = (signal.rate().filter(|it| RATES.contains(it))).ok_or(TrainFault::NotSpeech)?;
    signal.order = (((FRAME * rate) as usize).next_power_of_two().ilog2() as u8).min(*ORDERS.end());
    (signal.step, signal.slice) = (rate as usize / FRAMES_A_SECOND, Some(SLICE));
    (signal.window, signal.hop) = (signal.samples_of(SLICE), SLICE * signal.step);
    (signal.features, signal.trunk) = (mel_bands(&signal, BANDS), None);
    Ok(signal)
}

/// The layers for words of up to so many frames. The first three slide along the bands too, so that
/// what they learn of one voice serves a higher one. The dilated ones span the word and a third more.
fn stages((narrow, wide): (usize, usize), word: usize) -> Vec<Stage> {
    let stage = |channels, taps, dilation, across| Stage {
        channels,
        taps,
        stride: 1,
        dilation,
        across,
    };
    let mut stages = vec![
        Stage {
            stride: SLICE,
            ..stage(narrow, 4, 1, Some((4, 2)))
        },
        stage(narrow, 3, 1, Some((3, 2))),
        stage(narrow, 1, 1, Some((3, 2))),
        stage(wide, 1, 1, None),
    ];
    // A step of dilation adds two taps of a slice each.
    let steps = (word * 4 / 3)
        .saturating_sub(reach(&stages).0)
        .div_ceil(2 * SLICE)
        .clamp(9, 30);
    let dilations = [steps / 6, steps / 3, steps - steps / 6 - steps / 3];
    stages.extend(dilations.map(|dilation| stage(wide, 3, dilation, None)));
    stages
}

/// The model of `examples` that `signal` and its trunk are, with a threshold of zero.
fn sections(examples: &Examples, signal: Signal, context: &Context<'_>) -> Sections {
    let (mut data, mut column) = (examples.dataset.clone(), Vec::new());
    data.schema.columns = signal.columns();
    write::numeric_column(&mut column, 0, &[]);
    describe(&data, &FrontEnd::Signal(signal), "wake", context)
        .with(tag::COLUMNS, column)
        .with(tag::VOTE, write::Vote::default().to_bytes(Shape::default()))
}

/// The recordings as words and pieces of other sound, each with the group that no split parts.
struct Sounds {
    words: Vec<(Word, u32)>,
    others: Vec<(Sound, u32)>,
    hiss: Sound,
    /// The clips in which no word was found.
    silent: usize,
}

impl Sounds {
    fn new(
        examples: &Examples,
        signal: &Signal,
        context: &Context<'_>,
    ) -> Result<Self, TrainFault> {
        let (data, (recordings, _)) = (
            &examples.dataset,
            examples.recordings().ok_or(TrainFault::NotSpeech)?,
        );
        let heard = |values: &[i32]| -> Vec<Frame> { signal.levels(values).as_chunks().0.into() };
        context.progress.begin("listening", recordings.len());
        let frames = |it: &Recording| {
            context.progress.step();
            Vec::from_iter(
                it.runs
                    .iter()
                    .flat_map(|run| heard(&it.values[run.clone()])),
            )
        };
        let all: Vec<_> = recordings.par_iter().map(|it| frames(it)).collect();
        let (mut words, mut others, mut silent) = (Vec::new(), Vec::new(), 0);
        for (row, (frames, label)) in all.iter().zip(data.targets.strata(all.len())).enumerate() {
            let group = FOLDS as u32 * data.groups.as_ref().map_or(row as u32, |it| it[row]);
            if label == 1 {
                let found = sounds::words(frames);
                silent += usize::from(found.is_empty());
                words.extend(found.into_iter().map(|word| (word, group)));
            } else if !frames.is_empty() {
                // Each long recording is a kind of sound to learn, so only stretches of it are held out.
                let count = frames.len().div_ceil(PIECE);
                let pieces = frames.chunks(frames.len().div_ceil(count)).enumerate();
                others.extend(
                    pieces.map(|(at, it)| {
                        (Sound::new(it.into()), group + (at * FOLDS / count) as u32)
                    }),
                );
            }
        }
        let seconds = others.iter().map(|it| it.0.frames.len()).sum::<usize>() / FRAMES_A_SECOND;
        if words.len() < LEAST.0 || seconds < LEAST.1 {
            return Err(TrainFault::TooLittleSound {
                words: words.len(),
                seconds,
                least: LEAST,
            });
        }
        let random = &mut Random::new(context.seed, "hiss", 0);
        let white = Vec::from_iter((0..PIECE * signal.step).map(|_| random.peaked(3000.0) as i32));
        Ok(Self {
            words,
            others,
            hiss: Sound::new(heard(&white)),
            silent,
        })
    }

    /// What is learnt from, and what is held out.
    fn split(&self, seed: u64) -> (Material<'_>, Material<'_>) {
        let ([words, held_words], [others, held_others]) =
            (split(&self.words, seed), split(&self.others, seed));
        let material = |words, others| Material {
            words,
            others,
            hiss: &self.hiss,
        };
        (material(words, others), material(held_words, held_others))
    }
}

/// The most of `items`, and a few from other groups. If one group has most, each item is its own.
fn split<T>(items: &[(T, u32)], seed: u64) -> [Vec<&T>; 2] {
    let (mut groups, mut sizes) = (Vec::from_iter(items.iter().map(|it| it.1)), BTreeMap::new());
    groups
        .iter()
        .for_each(|&group| *sizes.entry(group).or_insert(0.0) += 1.0);
    if sizes
        .values()
        .any(|&size| size > MOSTLY * items.len() as f64)
    {
        groups = (0..items.len() as u32).collect();
    }
    let folds = Splitter::of_groups(vec![0; items.len()], &groups)
        .folds(FOLDS, &mut Random::new(seed, "threshold", 0));
    // The first fold has the largest group, so the second leaves more to learn from.
    let split = folds.apart(1);
    [split.training, split.held].map(|rows| rows.iter().map(|&row| &items[row].0).collect())
}
