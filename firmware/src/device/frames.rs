//! The jobs on a frame. Their input is a [`Header`] and then the frame's buffer.
//! `Job::DetectTilted` has the tilt before both.

use super::board::{Board, counted};
use super::error::Error;
use super::work::{Output, split};
use crate::events::presence::{Presence, PresenceOptions};
use crate::input::frame::{Frame, Layout, PixelFormat, Rect, Turn};
use crate::math::scratch::Arena;
use crate::run::classifier::Classifier;
use crate::run::detector::{any::Detector, boxes::Detections, options::Options};
use crate::run::lesson::teach;
use core::hint::black_box;
use serde::{Deserialize, Serialize};
use tinyvote_format::proved::Proved;
use tinyvote_format::{Decision, Kind, Model, Score};

/// The most bytes of a job's first result, and of each box.
const RESULT_SIZE: usize = 17;
/// The most bytes of the class that follows a box.
const CLASS_SIZE: usize = 3;

/// A [`Layout`] as the link has it: that may grow, and this may not.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LinkLayout {
    width: u16,
    height: u16,
    stride: u32,
    format: PixelFormat,
    turn: Turn,
    mirror: bool,
}

impl From<Layout> for LinkLayout {
    fn from(layout: Layout) -> Self {
        Self {
            width: layout.width,
            height: layout.height,
            stride: layout.stride,
            format: layout.format,
            turn: layout.turn,
            mirror: layout.mirror,
        }
    }
}

impl From<LinkLayout> for Layout {
    fn from(sent: LinkLayout) -> Self {
        Self {
            width: sent.width,
            height: sent.height,
            stride: sent.stride,
            format: sent.format,
            turn: sent.turn,
            mirror: sent.mirror,
        }
    }
}

/// A frame's layout, and [`Options`] as the link has them, which may not grow either.
#[derive(Serialize, Deserialize)]
pub struct Header {
    layout: LinkLayout,
    min_width: u16,
    max_width: u16,
    region: Option<Rect>,
    threshold: Option<i32>,
    max_boxes: u16,
}

impl Header {
    /// Describes a frame, and how to scan it.
    pub fn new(layout: &Layout, options: &Options) -> Self {
        Self {
            layout: (*layout).into(),
            min_width: options.min_width,
            max_width: options.max_width,
            region: options.region,
            threshold: options.threshold.map(Score::to_bits),
            max_boxes: options.max_boxes,
        }
    }
}

/// What `Job::ClassifyFrame` puts out for each answer: the decision, and its instructions if they are counted.
pub type Classified = (Decision, Option<u32>);
/// What `Job::Detect` puts out first: whether boxes were dropped, and the instructions.
pub type Scanned = (bool, Option<u32>);
/// What follows for each box: its place, and the bits of its score. `Job::DetectTilted` then
/// puts out its class's number.
pub type Found = (Rect, i32);

/// The frame and the options in the input of a job.
#[inline(never)]
pub fn parse(input: &[u8]) -> Result<(Frame<'_>, Options), Error> {
    let (header, pixels): (Header, _) =
        postcard::take_from_bytes(input).map_err(|_| Error::InputShape)?;

    let options = Options {
        min_width: header.min_width,
        max_width: header.max_width,
        region: header.region,
        threshold: header.threshold.map(Score::from_bits),
        max_boxes: header.max_boxes,
        tilt: 0,
    };
    Ok((Frame::new(pixels, header.layout.into())?, options))
}

/// The input's place, made long enough for the results that will replace it, and the scratch.
fn divide(
    work: &mut [u8],
    input: usize,
    output: usize,
    scratch: usize,
) -> Result<(&mut [u8], &mut [u8]), Error> {
    let front = input.max(output);
    split(work, front.saturating_add(scratch))?;
    split(work, front)
}

/// The input is a frame, or else a tensor. A trunk's outputs follow each answer. The answers for
/// regions lie after the frame, which the next still needs. Returns their offset and length.
#[inline(never)]
pub(super) fn classify(
    model: &Model,
    input: usize,
    is_frame: bool,
    [work, lesson]: [&mut [u8]; 2],
    board: &mut dyn Board,
) -> Result<(usize, usize), Error> {
    let (has_trunk, scratch) = (
        cfg!(feature = "conv") && matches!(model.kind(), Kind::Trunk { .. }),
        Classifier::scratch_size(model),
    );
    let results = 1 + usize::from(has_trunk) * model.output_count().div_ceil(RESULT_SIZE);
    let (start, answers) = match model.regions().count() {
        count @ 1.. if is_frame => (input, count),
        _ => (0, 1),
    };
    let output = start.saturating_add(answers * results * RESULT_SIZE);
    let (front, scratch) = divide(work, input, output, scratch)?;
    let classifier = &mut Classifier::new(model, scratch);
    let classifier = classifier.as_mut().map_err(|error| *error)?;
    let mut end = start;
    for index in 0..answers {
        let bytes = front.get(..input).proved();
        let frame = (is_frame || !cfg!(feature = "conv"))
            .then(|| shown(model, bytes, index))
            .transpose()?;
        let (decision, count) = counted(board, || match &frame {
            Some(frame) => classifier.classify_frame(frame),
            None => classifier.classify_tensor(bytemuck::try_cast_slice(bytes).ok().proved()),
        });
        let classified: Classified = (decision.ok_or(Error::NoCounter)??, count);
        let mut output = Output::new(front.get_mut(end..).proved());
        let length = output.push(&classified);
        end +=
            (classifier.outputs().iter()).fold(length, |_, &value| output.push(&(value as u8)))?;
        teach(lesson, classifier)?;
    }
    Ok((start, end - start))
}

/// The region with this `index` of the frame in `input`, or all of it if `model` has none.
#[inline(never)]
fn shown<'a>(model: &Model, input: &'a [u8], index: usize) -> Result<Frame<'a>, Error> {
    let frame = frame_of(input)?;
    match model.regions().nth(index) {
        Some(region) => Ok(frame.region(&region)?),
        None => Ok(frame),
    }
}

/// Its parts are not inlined, so that little but the detector lies on the stack under a scan.
#[inline(never)]
pub(super) fn detect(
    model: &Model,
    input: usize,
    tilted: bool,
    work: &mut [u8],
    board: &mut dyn Board,
) -> Result<usize, Error> {
    let detector = &mut Detector::blank();
    let front = prepare(detector, model, input, tilted, work)?;
    let pixels = front.get(usize::from(tilted)..input).proved();
    let frame = &frame_of(pixels);
    let frame = frame.as_ref().map_err(|error| *error)?;
    let (boxes, count) = counted(board, move || read({ detector }.detect(frame)));
    put_out(&boxes, count, tilted, front)
}

#[inline(never)]
fn frame_of(input: &[u8]) -> Result<Frame<'_>, Error> {
    Ok(parse(input)?.0)
}

/// Prepares `detector` in the back of `work`, and returns the front.
#[inline(never)]
fn prepare<'a>(
    detector: &mut Detector<'a>,
    model: &Model<'a>,
    input: usize,
    tilted: bool,
    work: &'a mut [u8],
) -> Result<&'a mut [u8], Error> {
    let start = usize::from(tilted);
    let (tilt, rest) =
        (work.get(..input).proved().split_at_checked(start)).ok_or(Error::InputShape)?;
    let (frame, mut options) = parse(rest)?;
    options.tilt = tilt.first().copied().unwrap_or(0);
    let (size, mut counter) = (frame.size(), Arena::new(&mut []));
    detector.prepare(model, size, &options, &mut counter)?;
    let output = (1 + usize::from(options.max_boxes)) * (RESULT_SIZE + start * CLASS_SIZE);
    let (front, scratch) = divide(work, input, output, counter.needed())?;
    detector.prepare(model, size, &options, &mut Arena::new(scratch))?;
    Ok(front)
}

type Scan<'a> = Result<Detections<'a>, crate::error::Error>;

/// Boxes are worked out as they are read, which is part of the cost.
#[inline(never)]
fn read(scan: Scan<'_>) -> Scan<'_> {
    scan.inspect(|boxes| boxes.iter().for_each(|found| _ = black_box(found)))
}

#[inline(never)]
fn put_out(
    scan: &Option<Scan<'_>>,
    count: Option<u32>,
    tilted: bool,
    front: &mut [u8],
) -> Result<usize, Error> {
    let boxes = scan.ok_or(Error::NoCounter)??;
    let mut output = Output::new(front);
    let mut length = output.push::<Scanned>(&(boxes.dropped(), count))?;
    for found in boxes.iter() {
        length = output.push::<Found>(&(found.rect, found.score.to_bits()))?;
        if tilted {
            length = output.push(&found.class.0)?;
        }
    }
    Ok(length)
}

/// Puts out the instructions that a frame takes when it is seen again, with skipping on.
#[inline(never)]
pub(super) fn still(input: usize, work: &mut [u8], board: &mut dyn Board) -> Result<usize, Error> {
    let (front, _) = divide(work, input, RESULT_SIZE, 0)?;
    let (frame, _) = parse(front.get(..input).proved())?;
    let mut presence = Presence::new(PresenceOptions {
        skip_still: 1,
        ..PresenceOptions::default()
    })?;
    if presence.look(&frame) {
        presence.scanned(false);
    }
    let (scan, count) = counted(board, || presence.look(&frame));
    // A frame that still wants a scan has not been skipped, and its count would mislead.
    let count = count.filter(|_| scan == Some(false));
    Output::new(front).push(&count.ok_or(Error::NoCounter)?)
}
