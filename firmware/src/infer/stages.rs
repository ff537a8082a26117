//! Runs a window through the stages of a cascade.

use super::dense::{self, Input};
use super::trace::Silent;
use super::vote::Ballot;
use crate::input::codes::Codes;
use crate::math::contrast::{Contrast, GAIN_BITS, normalise};
use crate::math::kernel::{self, Rectifiers};
use crate::math::scratch::Arena;
use tinyvote_format::layout::cascade::{self, Cascade, Settings, Source};
use tinyvote_format::layout::networks::{Activation, Layer, Layers, Shallow};
use tinyvote_format::layout::vote::{MAX_OUTPUT, Vote};
use tinyvote_format::limits::STAGES;
use tinyvote_format::proved::{Proved, broken};

/// A stage, parsed once.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub source: Source,
    pub threshold: i32,
    /// The layers of a direct stage, or else its whole vote.
    bytes: &'a [u8],
    form: Form,
}

/// How a stage is run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// As a whole vote.
    Vote,
    /// As a direct network of any shape.
    Direct,
    /// As a direct network whose only hidden layer has this many rectifiers.
    Shallow(u8),
}

impl<'a> Stage<'a> {
    /// About the multiplications that it takes.
    pub fn effort(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Its only layer, if it is a single neuron over the half-size window.
    pub fn as_gate(&self, settings: &Settings) -> Option<(Layer<'a>, i32)> {
        let layer = Layers::new(self.bytes, settings.shape(Source::Half, 0).features).next()?;
        (self.form == Form::Direct
            && self.source == Source::Half
            && layer.activation == Activation::Output)
            .then_some((layer, self.threshold))
    }
}

/// The pixels of a window, with what normalises them.
#[derive(Default)]
pub(crate) struct Pixels<'s> {
    pub words: &'s mut [u32],
    pub count: usize,
    pub sum: i32,
    pub gain: i32,
}

impl<'s> Pixels<'s> {
    fn new((width, height): (usize, usize), arena: &mut Arena<'s>) -> Self {
        let words = arena.take((width * height).div_ceil(4));
        words.fill(0);
        Self {
            words,
            count: width * height,
            sum: 0,
            gain: 0,
        }
    }

    pub fn values(&self) -> &[i8] {
        bytemuck::cast_slice(self.words).get(..self.count).proved()
    }

    /// Sets the sum and the gain from the pixels.
    #[inline(never)]
    pub fn measure(&mut self, contrast: &Contrast) {
        let squares;
        (self.sum, squares) = kernel::sums(self.words);
        self.gain = contrast.gain(contrast.spread(self.sum, squares));
    }
}

/// The stages, and the window that they are looking at.
#[derive(Default)]
pub(crate) struct Stages<'a> {
    pub list: heapless::Vec<Stage<'a>, STAGES>,
    pub half: Pixels<'a>,
    pub window: Pixels<'a>,
    pub scores: [i32; STAGES],
    widest: usize,
    /// The words that [`score`](Self::score) needs.
    pub scratch_words: usize,
}

impl<'a> Stages<'a> {
    #[inline(never)]
    pub fn prepare(&mut self, cascade: &Cascade<'a>, arena: &mut Arena<'a>) {
        let settings = &cascade.settings;
        self.half = Pixels::new(settings.half(), arena);
        self.window = Pixels::new(settings.window(), arena);
        (self.widest, self.scratch_words) = (1, 0);
        self.list.clear();
        for (index, stage) in cascade.stages().enumerate() {
            let Some(vote) = stage.vote(settings.shape(stage.source, index)) else {
                return broken();
            };
            let direct = stage.is_direct(&vote);
            let words = if direct {
                self.widest = self.widest.max(vote.widest);
                self.widest + self.widest.div_ceil(4)
            } else {
                let mut arena = Arena::new(&mut []);
                Codes::new(&vote, &mut arena);
                Ballot::new(&vote, &mut arena);
                arena.words()
            };
            self.scratch_words = self.scratch_words.max(words);
            let pushed = self.list.push(Stage {
                source: stage.source,
                threshold: stage.threshold,
                bytes: if direct {
                    vote.stored.networks
                } else {
                    stage.vote
                },
                form: if direct {
                    match Shallow::hidden(vote.layers()) {
                        Some((Activation::Relu, neurons)) => Form::Shallow(neurons),
                        _ => Form::Direct,
                    }
                } else {
                    Form::Vote
                },
            });
            pushed.ok().proved();
        }
    }

    fn pixels(&self, stage: &Stage<'_>) -> &Pixels<'a> {
        match stage.source {
            Source::Half => &self.half,
            Source::Window | Source::Scores => &self.window,
        }
    }

    /// The bits of the score that `stage`, number `index`, gives the window.
    #[inline]
    pub fn score(
        &self,
        stage: &Stage<'_>,
        index: usize,
        settings: &Settings,
        scratch: &mut [u32],
    ) -> i32 {
        match stage.form {
            Form::Shallow(neurons) => {
                shallow(stage.bytes, neurons, self.pixels(stage), scratch).proved()
            }
            Form::Direct => direct(stage.bytes, self.pixels(stage), scratch, self.widest),
            Form::Vote => self.score_vote(stage, index, settings, scratch),
        }
    }

    /// Runs the stages from `first` on, whatever their thresholds, and returns all the scores.
    pub fn score_all(&mut self, first: usize, settings: &Settings, scratch: &mut [u32]) -> &[i32] {
        for (index, stage) in self.list.iter().enumerate().skip(first) {
            self.scores[index % STAGES] = self.score(stage, index, settings, scratch);
        }
        self.scores.get(..self.list.len()).proved()
    }

    /// As [`score`](Self::score), for a stage that is not direct.
    #[inline(never)]
    fn score_vote(
        &self,
        stage: &Stage<'_>,
        index: usize,
        settings: &Settings,
        scratch: &mut [u32],
    ) -> i32 {
        let pixels = self.pixels(stage);
        let stored = cascade::Stage {
            source: stage.source,
            threshold: stage.threshold,
            vote: stage.bytes,
        };
        let Some(vote) = &stored.vote(settings.shape(stage.source, index)) else {
            return broken();
        };
        if stage.source == Source::Scores {
            return general(
                vote,
                &mut self.scores.iter().map(|&score| score_feature(score)),
                scratch,
            );
        }
        let mean = (pixels.sum << 4)
            .checked_div_euclid(pixels.count as i32)
            .proved();
        let normalised = |&pixel: &i8| {
            (((i32::from(pixel) * 16 - mean) * pixels.gain) >> (GAIN_BITS + 4)).clamp(-127, 127)
                as i8
        };
        general(vote, &mut pixels.values().iter().map(normalised), scratch)
    }
}

/// What a later stage sees of a score: eighths, rounded down, from -127 to 127.
pub fn score_feature(score: i32) -> i8 {
    (score >> 9).clamp(-127, 127) as i8
}

/// One network over raw pixels.
#[inline(never)]
fn direct(layers: &[u8], pixels: &Pixels<'_>, scratch: &mut [u32], widest: usize) -> i32 {
    let (dots, hidden) = scratch.split_at_mut_checked(widest).proved();
    let dots: &mut [i32] = bytemuck::cast_slice_mut(dots);
    let mut input = Input {
        words: pixels.words,
        sum: pixels.sum,
    };
    let mut first = true;
    for layer in Layers::new(layers, pixels.count) {
        let dots = dots.get_mut(..layer.neurons.len()).proved();
        dense::dots(&layer, input, dots);
        if core::mem::take(&mut first) {
            dots.iter_mut()
                .for_each(|dot| *dot = normalise(*dot, pixels.gain));
        }
        if let (Activation::Output, [neuron], [dot]) = (layer.activation, layer.neurons, &*dots) {
            return dense::scaled(layer.shift, neuron, *dot).clamp(-MAX_OUTPUT, MAX_OUTPUT);
        }
        input = dense::activate(&layer, dots, hidden);
    }
    broken()
}

/// As [`direct`], for one hidden layer of `neurons` rectifiers. These stages see most windows.
#[inline(never)]
fn shallow(layers: &[u8], neurons: u8, pixels: &Pixels<'_>, scratch: &mut [u32]) -> Option<i32> {
    let network = Shallow::new(layers, (Activation::Relu, neurons), pixels.words.len())?;
    let hidden = network.hidden;
    let dots = bytemuck::cast_slice_mut(scratch.get_mut(..neurons.into())?);
    dense::dots(
        &hidden,
        Input {
            words: pixels.words,
            sum: pixels.sum,
        },
        dots,
    );
    let layer = Rectifiers {
        neurons: hidden.neurons,
        shift: hidden.shift,
        weights: network.output_weights,
    };
    let sum = kernel::rectify(&layer, dots, pixels.gain);
    Some(dense::clamped(dense::scaled(
        network.output_shift,
        network.output,
        sum,
    )))
}

/// Any vote, over `values` as a table's numeric columns would give them.
#[inline(never)]
fn general(vote: &Vote<'_>, values: &mut dyn Iterator<Item = i8>, scratch: &mut [u32]) -> i32 {
    let room = scratch.len();
    let mut arena = Arena::new(bytemuck::cast_slice_mut(scratch));
    let (mut codes, mut ballot) = (Codes::new(vote, &mut arena), Ballot::new(vote, &mut arena));
    debug_assert!(arena.words() <= room);
    // A form that the vote does not read is empty.
    let features: &mut [i8] = bytemuck::cast_slice_mut(codes.features);
    let operands = codes.operands.as_chunks_mut::<2>().0;
    for (index, value) in values.take(vote.shape.features).enumerate() {
        if let Some(feature) = features.get_mut(index) {
            *feature = value;
        }
        if let Some(operands) = operands.get_mut(index) {
            let code = 127u8.wrapping_add_signed(value);
            *operands = [code, 254 - code];
        }
    }
    codes.seal();
    let decision = ballot.decide(vote, &codes, &mut Silent);
    let score = decision.score.to_bits().min(MAX_OUTPUT);
    if decision.class.0 == 1 { score } else { -score }
}
