//! Runs the model on what a PC has loaded.
//!
//! ```text
//! work buffer: | input | output | ... | scratch |
//! ```

use super::{Board, Error, split};
use crate::{Classifier, scratch_size};
use core::hint::black_box;
use serde::Serialize;
use tinyvote_format::Model;
use tinyvote_format::link::{Job, MAX_ROW_OUTPUT, Reply, RowCost, Span, unpack};

pub(super) fn run(
    job: &Job,
    model: &Model,
    input: Span,
    work: &mut [u8],
    board: &mut impl Board,
) -> Result<Reply<'static>, Error> {
    let offset = input.length as usize;
    if Span::of(split(work, offset)?.0) != input {
        return Err(Error::InputChanged);
    }
    let length = match job {
        Job::ClassifyRows => rows(model, offset, work, None),
        Job::BenchRows => rows(model, offset, work, Some(board)),
        _ => Err(Error::UnknownRequest),
    }?;
    Ok(Reply::Output {
        offset: input.length,
        span: Span::of(&work[offset..][..length]),
    })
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
    let output_size = input_size / (4 * columns) * MAX_ROW_OUTPUT;
    let (input, mut output, scratch) = divide(work, input_size, output_size, scratch_size(model))?;
    let mut classifier = Classifier::new(model, scratch).map_err(Error::Input)?;
    for row in input.as_chunks().0.chunks_exact(columns) {
        let mut encoded = Ok(());
        let mut encode = || encoded = classifier.encode(row.iter().copied().map(unpack));
        if let Some(board) = counter.as_deref_mut() {
            let encode = count(board, &mut encode)?;
            encoded.map_err(Error::Input)?;
            let decide = count(board, &mut || {
                black_box(classifier.decide());
            })?;
            output.push(&RowCost { encode, decide })?;
        } else {
            encode();
            encoded.map_err(Error::Input)?;
            output.push(&classifier.decide())?;
        }
    }
    Ok(output.length)
}

pub(super) fn count(board: &mut dyn Board, task: &mut dyn FnMut()) -> Result<u32, Error> {
    board.count_instructions(task).ok_or(Error::NoCounter)
}

/// The work buffer as input, output and scratch.
pub(super) fn divide(
    work: &mut [u8],
    input: usize,
    output: usize,
    scratch: usize,
) -> Result<(&[u8], Output<'_>, &mut [u8]), Error> {
    split(work, input.saturating_add(output).saturating_add(scratch))?;
    let (input, rest) = split(work, input)?;
    let (buffer, scratch) = split(rest, output)?;
    Ok((input, Output { buffer, length: 0 }, scratch))
}

/// A job's results so far.
pub(super) struct Output<'a> {
    buffer: &'a mut [u8],
    pub length: usize,
}

impl Output<'_> {
    pub fn push(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let written = postcard::to_slice(value, &mut self.buffer[self.length..]);
        self.length += written.map_err(|_| Error::InputShape)?.len();
        Ok(())
    }
}
