//! Runs the model on what a PC has loaded.
//!
//! ```text
//! rows, or a frame with regions: | input | output | scratch ...
//! any other frame:               | input, and then the output in its place | scratch ...
//! ```

use super::board::{Board, counted};
use super::error::Error;
use super::frames;
use super::work::{Output, split};
use crate::run::{classifier::Classifier, lesson::teach};
use core::hint::black_box;
use tinyvote_format::link::{
    Job, MAX_ROW_OUTPUT, MAX_WINDOW_OUTPUT, MAX_WINDOWS, RowCost, Span, take_sample,
};
use tinyvote_format::proved::Proved;
use tinyvote_format::{Kind, Model, limits};

/// Returns where the output lies. Each input also goes to the `lesson` in that memory, unless it is empty.
pub(super) fn run(
    job: Job,
    model: Option<&Model>,
    model_id: u32,
    input: Span,
    [work, lesson]: [&mut [u8]; 2],
    board: &mut dyn Board,
) -> Result<(u32, Span), Error> {
    let model = model.ok_or(Error::NoModel)?;
    if model.id() != model_id {
        return Err(Error::OtherModel { held: model.id() });
    }
    let size = input.length as usize;
    if Span::of(split(work, size)?.0) != input {
        return Err(Error::InputChanged);
    }
    let (offset, length) = match job {
        Job::ClassifyRows => (size, rows(model, size, [work, lesson], None)?),
        Job::BenchRows => (size, rows(model, size, [work, &mut []], Some(board))?),
        Job::BenchBytes => (size, bytes(model, size, work, board)?),
        Job::ClassifyFrame => frames::classify(model, size, true, [work, lesson], board)?,
        Job::ClassifyTensor if cfg!(feature = "conv") => {
            frames::classify(model, size, false, [work, lesson], board)?
        }
        Job::Detect | Job::DetectTilted => {
            let tilted = job == Job::DetectTilted;
            (0, frames::detect(model, size, tilted, work, board)?)
        }
        Job::ClassifySamples if cfg!(feature = "signal") => {
            (size, samples(model, size, [work, lesson], board)?)
        }
        Job::BenchStill => (0, frames::still(size, work, board)?),
        _ => return Err(Error::UnknownRequest),
    };
    Ok((
        offset as u32,
        Span::of(work.get(offset..offset + length).proved()),
    ))
}

/// Classifies each row or, given a board to count on, measures it. Returns the output's length.
#[inline(never)]
fn rows(
    model: &Model,
    input_size: usize,
    [work, lesson]: [&mut [u8]; 2],
    mut counter: Option<&mut dyn Board>,
) -> Result<usize, Error> {
    let columns = model.column_count();
    let (input, mut output, scratch) = divide(model, input_size, 4 * columns, work)?;
    let (mut classifier, mut length) = (Classifier::new(model, scratch)?, 0);
    for row in input.as_chunks().0.chunks_exact(columns.max(1)) {
        let mut encoded = Ok(());
        let mut encode = || encoded = classifier.encode_packed(row);
        length = if let Some(board) = counter.as_deref_mut() {
            let encode = board.count_instructions(&mut encode);
            encoded?;
            let decide = board.count_instructions(&mut || _ = black_box(classifier.decide()));
            let (encode, decide) = encode.zip(decide).ok_or(Error::NoCounter)?;
            output.push(&RowCost { encode, decide })?
        } else {
            encode();
            encoded?;
            output.push(&classifier.decide())?
        };
        teach(lesson, &mut classifier)?;
    }
    Ok(length)
}

/// Classifies and measures each row of bytes. Returns the output's length.
#[inline(never)]
fn bytes(
    model: &Model,
    input_size: usize,
    work: &mut [u8],
    board: &mut dyn Board,
) -> Result<usize, Error> {
    let columns = model.column_count();
    let (input, mut output, scratch) = divide(model, input_size, columns, work)?;
    let (mut classifier, mut length) = (Classifier::new(model, scratch)?, 0);
    for row in input.chunks_exact(columns.max(1)) {
        let (decision, count) = counted(board, || classifier.classify_bytes(row));
        let (decision, count) = decision.zip(count).ok_or(Error::NoCounter)?;
        length = output.push(&(decision?, count))?;
    }
    Ok(length)
}

/// Gives the model each sample in turn, and classifies and measures each window. Returns the
/// output's length.
#[inline(never)]
fn samples(
    model: &Model,
    size: usize,
    [work, lesson]: [&mut [u8]; 2],
    board: &mut dyn Board,
) -> Result<usize, Error> {
    let Kind::Signal { channels, .. } = model.kind() else {
        return Err(crate::error::Error::WrongModel.into());
    };
    let (mut input, mut output, scratch) =
        place(model, size, MAX_WINDOWS * MAX_WINDOW_OUTPUT, work)?;
    let classifier = &mut Classifier::new(model, scratch);
    let classifier = classifier.as_mut().map_err(|error| *error)?;
    let (mut sample, mut length) = ([0; limits::CHANNELS], 0);
    let sample = sample.get_mut(..channels.into()).proved();
    while !input.is_empty() {
        let (is_full, encode) = counted(board, || {
            while !input.is_empty() {
                for value in &mut *sample {
                    *value = take_sample(&mut input).ok_or(Error::InputShape)?;
                }
                if classifier.encode_sample(sample.iter().copied())? {
                    return Ok(true);
                }
            }
            Ok::<_, Error>(false)
        });
        if is_full.ok_or(Error::NoCounter)?? {
            let (decision, decide) = counted(board, || classifier.decide());
            let cost = encode
                .zip(decide)
                .map(|(encode, decide)| RowCost { encode, decide });
            length = output.push(&(decision.ok_or(Error::NoCounter)?, cost))?;
            teach(lesson, classifier)?;
        }
    }
    Ok(length)
}

/// The input of `size` bytes in rows of `row_size`, the place for their output, and the scratch.
fn divide<'w>(
    model: &Model,
    size: usize,
    row_size: usize,
    work: &'w mut [u8],
) -> Result<(&'w [u8], Output<'w>, &'w mut [u8]), Error> {
    if row_size == 0 || !size.is_multiple_of(row_size) {
        return Err(Error::InputShape);
    }
    place(model, size, size / row_size * MAX_ROW_OUTPUT, work)
}

/// The input of `size` bytes, the place for so much `output`, and the scratch.
fn place<'w>(
    model: &Model,
    size: usize,
    output: usize,
    work: &'w mut [u8],
) -> Result<(&'w [u8], Output<'w>, &'w mut [u8]), Error> {
    let front = size + output;
    split(work, front + Classifier::scratch_size(model))?;
    let (front, scratch) = split(work, front)?;
    let (input, output) = split(front, size)?;
    Ok((input, Output::new(output), scratch))
}
