//! The one place that chooses between a classifier and a detector.

use super::classifier::Classifier;
use super::detector::{self, any::Detector, options::Options, single_shot};
use super::self_test::compare;
use crate::error::Error;
use crate::input::draws::Draws;
use crate::input::frame::check_region;
use crate::input::front_end::{takes_colour, takes_frames};
use tinyvote_format::{Body, Model};

/// The bytes of scratch that a [`Classifier`] for `model`, and its self-test, need.
///
/// The answer is the same on a PC and on a device, and holds at any alignment. For a detector it
/// covers the self-test alone: see [`Detector::scratch_size`](crate::scan::Detector::scratch_size).
pub fn scratch_size(model: &Model<'_>) -> usize {
    match model.body() {
        Body::Classifier(_) => Classifier::scratch_size(model),
        Body::Detector(_) if model.is_single_shot() => single_shot::self_test::scratch_size(model),
        Body::Detector(_) => detector::self_test::scratch_size(model),
    }
}

/// The bytes of scratch in which `model` looks at frames of `size`, if it takes frames.
pub fn frame_scratch_size(
    model: &Model<'_>,
    size: (u16, u16),
    options: &Options,
) -> Result<usize, Error> {
    match model.body() {
        Body::Classifier(front_end) if takes_frames(front_end) => {
            model
                .regions()
                .try_for_each(|region| check_region(&region, size))?;
            Ok(Classifier::scratch_size(model))
        }
        Body::Classifier(_) => Err(Error::WrongModel),
        Body::Detector(_) => Detector::scratch_size(model, size, options),
    }
}

/// Whether `model` reads the colours of a frame.
pub fn wants_colour(model: &Model<'_>) -> bool {
    match model.body() {
        Body::Classifier(front_end) => takes_colour(front_end),
        Body::Detector(_) => model.single_shot().is_some_and(|shot| shot.takes_colour()),
    }
}

/// The RAM for a camera's frame of `size`, with two bytes a pixel in colour, and for `model` to look at it.
pub fn camera_bytes(model: &Model<'_>, size: (u16, u16)) -> Result<usize, Error> {
    let frame = (usize::from(size.0) * usize::from(size.1)) << usize::from(wants_colour(model));
    Ok(frame + frame_scratch_size(model, size, &Options::default())?)
}

/// Whether `model` finds boxes in a frame, and does not classify it whole.
pub fn finds_boxes(model: &Model<'_>) -> bool {
    match model.body() {
        Body::Classifier(_) => false,
        Body::Detector(_) => true,
    }
}

/// Runs the model on the inputs of its stored self-test and compares the answers.
///
/// `scratch` needs [`scratch_size`](crate::scratch_size) bytes.
pub fn self_test(model: &Model<'_>, scratch: &mut [u8]) -> Result<(), Error> {
    compare(model.self_test(), |draws| answer(model, scratch, draws))
}

/// The answer to the next input that `draws` gives: for a classifier, its class and score bits.
pub fn answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    match model.body() {
        Body::Classifier(_) => classifier_answer(model, scratch, draws),
        Body::Detector(_) if model.is_single_shot() => {
            single_shot::self_test::answer(model, scratch, draws)
        }
        Body::Detector(_) => detector::self_test::answer(model, scratch, draws),
    }
}

/// Apart, so that a classifier and a detector's self-test are never on the stack together.
#[inline(never)]
fn classifier_answer(
    model: &Model<'_>,
    scratch: &mut [u8],
    draws: &mut Draws,
) -> Result<(u16, i32), Error> {
    let classifier = &mut Classifier::new(model, scratch);
    classifier.as_mut().map_err(|error| *error)?.answer(draws)
}
