//! Runs a window through the stages of a cascade.

use super::contrast::{Contrast, GAIN_BITS, normalise};
use super::kernel;
use crate::network::{self, Input};
use crate::scratch::Arena;
use crate::vote::Ballot;
use tinyvote_format::layout::cascade::{self, Cascade, Settings, Source};
use tinyvote_format::layout::networks::{Activation, Layer, Layers};
use tinyvote_format::layout::vote::{MAX_OUTPUT, Vote};
use tinyvote_format::limits::STAGES;

/// A stage, parsed once.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub source: Source,
    pub threshold: i32,
    /// The layers of a direct stage, or else its whole vote.
    bytes: &'a [u8],
    direct: bool,
}

impl<'a> Stage<'a> {
    /// About the multiplications that it takes.
    pub fn work(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Its only layer, if it is a single neuron over the half-size window.
    pub fn as_gate(&self, settings: &Settings) -> Option<(Layer<'a>, i32)> {
        let layer = Layers::new(self.bytes, settings.shape(Source::Half, 0).features).next()?;
        (self.direct && self.source == Source::Half && layer.activation == Activation::Output)
            .then_some((layer, self.threshold))
    }
}

/// The pixels of a window, with what normalises them.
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
        bytemuck::cast_slice(self.words)
            .get(..self.count)
            .unwrap_or_default()
    }

    /// Sets the sum and the gain from the pixels.
    pub fn measure(&mut self, contrast: &Contrast) {
        let squares;
        (self.sum, squares) = kernel::sums(self.words);
        self.gain = contrast.gain(contrast.spread(self.sum, squares));
    }
}

/// The stages, and the window that they are looking at.
pub(crate) struct Stages<'a> {
    pub list: heapless::Vec<Stage<'a>, STAGES>,
    pub half: Pixels<'a>,
    pub window: Pixels<'a>,
    pub scores: [i32; STAGES],
    widest: usize,
    /// The words that [`score`](Self::score) works in.
    pub work_words: usize,
}

impl<'a> Stages<'a> {
    pub fn new(cascade: &Cascade<'a>, arena: &mut Arena<'a>) -> Self {
        let settings = &cascade.settings;
        let mut stages = Self {
            list: heapless::Vec::new(),
            half: Pixels::new(settings.half(), arena),
            window: Pixels::new(settings.window(), arena),
            scores: [0; STAGES],
            widest: 1,
            work_words: 0,
        };
        for (index, stage) in cascade.stages().enumerate() {
            let Some(vote) = stage.vote(settings.shape(stage.source, index)) else {
                break;
            };
            let direct = stage.is_direct(&vote);
            let words = if direct {
                stages.widest = stages.widest.max(vote.widest);
                stages.widest + stages.widest.div_ceil(4)
            } else {
                let mut arena = Arena::new(&mut []);
                Ballot::new(&vote, &mut arena);
                arena.needed() / 4
            };
            stages.work_words = stages.work_words.max(words);
            // Loading has proved that there is room.
            let _ = stages.list.push(Stage {
                source: stage.source,
                threshold: stage.threshold,
                bytes: if direct {
                    vote.stored.networks
                } else {
                    stage.vote
                },
                direct,
            });
        }
        stages
    }

    /// The bits of the score that `stage`, number `index`, gives the window.
    #[inline]
    pub fn score(
        &self,
        stage: &Stage<'_>,
        index: usize,
        settings: &Settings,
        work: &mut [u32],
    ) -> i32 {
        let pixels = match stage.source {
            Source::Half => &self.half,
            _ => &self.window,
        };
        if stage.direct {
            return direct(stage.bytes, pixels, work, self.widest);
        }
        let stored = cascade::Stage {
            source: stage.source,
            threshold: stage.threshold,
            vote: stage.bytes,
        };
        let Some(vote) = stored.vote(settings.shape(stage.source, index)) else {
            return -MAX_OUTPUT;
        };
        if stage.source == Source::Scores {
            return general(
                &vote,
                &mut self.scores.iter().map(|&score| score_feature(score)),
                work,
            );
        }
        let mean = (pixels.sum << 4).div_euclid(pixels.count.max(1) as i32);
        let normalised = |&pixel: &i8| {
            (((i32::from(pixel) * 16 - mean) * pixels.gain) >> (GAIN_BITS + 4)).clamp(-127, 127)
                as i8
        };
        general(&vote, &mut pixels.values().iter().map(normalised), work)
    }
}

/// What a later stage sees of a score: eighths, rounded down, from -127 to 127.
pub fn score_feature(score: i32) -> i8 {
    (score >> 9).clamp(-127, 127) as i8
}

/// One network over raw pixels.
#[inline(never)]
fn direct(layers: &[u8], pixels: &Pixels<'_>, work: &mut [u32], widest: usize) -> i32 {
    let (dots, hidden) = work.split_at_mut_checked(widest).unwrap_or_default();
    let dots: &mut [i32] = bytemuck::cast_slice_mut(dots);
    let mut input = Input {
        words: pixels.words,
        sum: pixels.sum,
    };
    let mut first = true;
    for layer in Layers::new(layers, pixels.count) {
        let dots = dots.get_mut(..layer.neurons.len()).unwrap_or_default();
        network::dots(&layer, input, dots);
        if core::mem::take(&mut first) {
            dots.iter_mut()
                .for_each(|dot| *dot = normalise(*dot, pixels.gain));
        }
        if let (Activation::Output, [neuron], [dot]) = (layer.activation, layer.neurons, &*dots) {
            return network::scaled(&layer, neuron, *dot).clamp(-MAX_OUTPUT, MAX_OUTPUT);
        }
        input = network::activate(&layer, dots, hidden);
    }
    -MAX_OUTPUT
}

/// Any vote, over `values` as a table's numeric columns would give them.
#[inline(never)]
fn general(vote: &Vote<'_>, values: &mut dyn Iterator<Item = i8>, work: &mut [u32]) -> i32 {
    let mut ballot = Ballot::new(vote, &mut Arena::new(bytemuck::cast_slice_mut(work)));
    let features: &mut [i8] = bytemuck::cast_slice_mut(ballot.features);
    let slots = ballot.slots.as_chunks_mut::<2>().0;
    for (index, value) in values.take(vote.shape.features).enumerate() {
        if let Some(feature) = features.get_mut(index) {
            *feature = value;
        }
        if let Some(slots) = slots.get_mut(index) {
            let code = 127u8.wrapping_add_signed(value);
            *slots = [code, 254 - code];
        }
    }
    let decision = ballot.decide(vote, &mut |_| {});
    let score = decision.score.to_bits().min(MAX_OUTPUT);
    if decision.class.0 == 1 { score } else { -score }
}
