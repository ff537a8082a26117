//! Runs the model on what a PC has loaded.
//!
//! ```text
//! rows:  | input | output | scratch ...
//! frame: | input, and then the output in its place | scratch ...
//! ```

use super::board::Board;
use super::error::Error;
use super::frames;
use super::work::{Output, split};
use crate::run::classifier::Classifier;
use core::hint::black_box;
use tinyvote_format::Model;
use tinyvote_format::link::{Job, MAX_ROW_OUTPUT, RowCost, Span, unpack};
use tinyvote_format::proved::Proved;

/// Returns where the output lies.
pub(super) fn run(
    job: Job,
    model: Option<&Model>,
    model_id: u32,
    input: Span,
    work: &mut [u8],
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
        Job::ClassifyRows => (size, rows(model, size, work, None)?),
        Job::BenchRows => (size, rows(model, size, work, Some(board))?),
        Job::ClassifyFrame => (0, frames::classify(model, size, work, board)?),
        Job::Detect => (0, frames::detect(model, size, work, board)?),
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
    work: &mut [u8],
    mut counter: Option<&mut dyn Board>,
) -> Result<usize, Error> {
    let columns = model.column_count();
    if columns == 0 || !input_size.is_multiple_of(4 * columns) {
        return Err(Error::InputShape);
    }
    let front = input_size + input_size / (4 * columns) * MAX_ROW_OUTPUT;
    split(work, front + Classifier::scratch_size(model))?;
    let (front, scratch) = split(work, front)?;
    let (input, output) = split(front, input_size)?;
    let (mut output, mut length) = (Output::new(output), 0);
    let mut classifier = Classifier::new(model, scratch)?;
    for row in input.as_chunks().0.chunks_exact(columns) {
        let mut encoded = Ok(());
        let mut encode = || encoded = classifier.encode(row.iter().copied().map(unpack));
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
    }
    Ok(length)
}
