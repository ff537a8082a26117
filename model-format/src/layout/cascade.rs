//! A detector: a window, the levels of a pyramid, and the stages that a window must pass.

use super::head::Head;
use super::networks::{Activation, Layers};
use super::record::record;
use super::vote::{MAX_OFFSET, MAX_RULE_GAIN, Shape, Stored as StoredVote, UNIT_GAIN, Vote};
use crate::error::{Error, Part};
use crate::limits;
use crate::proved::broken;
use serde::{Deserialize, Serialize};

/// The geometry of a detector and the scoring of its boxes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// The window's width.
    pub width: u8,
    /// The window's height.
    pub height: u8,
    /// A window whose half-size copy deviates by fewer grey levels is skipped; at least one.
    pub flat: u8,
    /// The stage at which the four neighbours of a hit start. Past the last, they are not tried.
    pub revisit: u8,
    /// Multiplies the logarithm of a box's weight, in 256ths.
    pub box_gain: u16,
    /// Is then added, as the bits of a score.
    pub box_offset: i32,
    /// The least score of a box that is reported by default, as its bits.
    pub threshold: i32,
}

impl Settings {
    /// The window's width and height.
    #[inline]
    pub fn window(&self) -> (usize, usize) {
        (self.width.into(), self.height.into())
    }

    /// Those of the half-size window, which covers the window.
    #[inline]
    pub fn half(&self) -> (usize, usize) {
        let (width, height) = self.window();
        (width.div_ceil(2), height.div_ceil(2))
    }

    /// What the vote of stage `index` is given if it reads `source`.
    pub fn shape(&self, source: Source, index: usize) -> Shape {
        let (width, height) = match source {
            Source::Half => self.half(),
            Source::Window => self.window(),
            Source::Scores => (index, 1),
        };
        Shape {
            features: width * height,
            operands: 2 * width * height,
            classes: 2,
        }
    }
}

/// What a scan may leave out. The default leaves out nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shortcuts {
    /// If not 0, only every second window is tried at first, as on a chessboard. One that passes
    /// this many stages has those to its left and right and below it tried too.
    pub follow: u8,
    /// If not 0, a hit that joins a box of this weight has no neighbours tried. It counts
    /// [`LONE_HIT`] times instead.
    pub enough: u16,
}

/// About how many hits a hit and its neighbours come to, on an object that is plain to see.
pub const LONE_HIT: u16 = 4;

/// The degrees of roll that every detector is trained for.
pub const UPRIGHT_TILT: u8 = 15;

/// What a stage reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The half-size window.
    Half,
    /// The window.
    Window,
    /// The scores of the stages before it.
    Scores,
}

/// One stage, as it is stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stage<'a> {
    /// What it reads.
    pub source: Source,
    /// The bits of the least score that passes.
    pub threshold: i32,
    /// A vote between background and object.
    pub vote: &'a [u8],
}

impl<'a> Stage<'a> {
    /// The vote of a stage of a checked cascade, without the cost of checking it again.
    #[inline(never)]
    pub fn vote(&self, shape: Shape) -> Option<Vote<'a>> {
        let stored: StoredVote = record(self.vote, Part::Vote).ok().or_else(broken)?;
        let (mut network_count, mut widest) = (0, 0);
        for layer in Layers::new(stored.networks, shape.features) {
            if layer.activation == Activation::Output {
                network_count += 1;
            } else {
                widest = layer.neurons.len().max(widest);
            }
        }
        Some(Vote {
            stored,
            shape,
            network_count,
            widest,
            index: None,
            head: Head::Classes,
            learnt: Default::default(),
        })
    }

    /// Whether `vote`, its vote, is one bare network over pixels. Such a network is given the
    /// pixels as they are, and its first layer's dot products are normalised instead.
    pub fn is_direct(&self, vote: &Vote<'_>) -> bool {
        self.source != Source::Scores
            && vote.network_count == 1
            && vote.stored.rules.is_empty()
            && vote.stored.offsets.is_empty()
            && vote.stored.policy.network_gain == UNIT_GAIN
    }
}

/// The cascade section.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cascade<'a> {
    /// Its settings.
    pub settings: Settings,
    /// The levels of each octave: a byte `s` shrinks the frame by `1 + s / 256`.
    pub steps: &'a [u8],
    /// Its stages, end to end.
    pub stages: &'a [u8],
}

impl<'a> Cascade<'a> {
    pub(crate) fn check(bytes: &'a [u8]) -> Result<Self, Error> {
        let cascade: Self = record(bytes, Part::Cascade)?;
        let settings = cascade.settings;
        let (width, height) = settings.window();
        let bounded = |bits: i32| (-MAX_OFFSET..=MAX_OFFSET).contains(&bits);
        Part::Cascade.require(
            limits::WINDOW_SIDE.contains(&width)
                && limits::WINDOW_SIDE.contains(&height)
                && width * height <= limits::WINDOW_PIXELS
                && settings.flat > 0
                && settings.box_gain <= MAX_RULE_GAIN
                && bounded(settings.box_offset)
                && (1..=8).contains(&cascade.steps.len()),
        )?;
        let (mut stages, mut count) = (cascade.stages(), 0);
        for stage in stages.by_ref() {
            Part::Cascade.require(
                count < limits::STAGES
                    && bounded(stage.threshold)
                    && (count > 0 || stage.source != Source::Scores),
            )?;
            Vote::check(stage.vote, settings.shape(stage.source, count))?;
            count += 1;
        }
        Part::Cascade.require(stages.0.is_empty() && count > 0)?;
        Ok(cascade)
    }

    /// Its stages, in the order in which they run.
    pub fn stages(&self) -> Stages<'a> {
        Stages(self.stages)
    }
}

/// An iterator over the stages of a cascade.
#[derive(Clone, Debug)]
pub struct Stages<'a>(&'a [u8]);

impl<'a> Iterator for Stages<'a> {
    type Item = Stage<'a>;

    fn next(&mut self) -> Option<Stage<'a>> {
        let stage;
        (stage, self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(stage)
    }
}
