//! Comma-separated text and its kin.
//!
//! `csv_core` is fed a line at a time, which keeps row numbers true across blank lines and CRLF,
//! bounds a row's size, and shows a quote that is never closed.

use super::{
    ROW_BYTES,
    lines::Lines,
    row::{Row, Visitor},
};
use anyhow::{Context, Result, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};

/// The delimiters that are found unaided. The last wins a tie: commas also occur in numbers.
pub(super) const USUAL: [u8; 4] = *b",|;\t";

/// Shows `visit` each row that is not blank, after the first `skip` lines.
pub(super) fn scan(mut lines: Lines, delimiter: u8, skip: usize, visit: Visitor) -> Result<()> {
    for _ in 0..skip {
        if lines.next()?.is_none() {
            break;
        }
    }
    let mut parser = ReaderBuilder::new().delimiter(delimiter).build();
    let mut row = Row::default();
    let (mut input, mut text, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    // How much of an unfinished row has been read, and how much of `text` and `ends` it fills.
    let (mut bytes, mut written, mut cells) = (0, 0, 0);
    while let Some((number, line)) = lines.next()? {
        let in_quotes = bytes > 0;
        if !in_quotes {
            row.restart(number);
        }
        unpad(line, delimiter, in_quotes, &mut input);
        if input.is_empty() && !in_quotes {
            continue;
        }
        input.push(b'\n');
        ensure!(bytes + line.len() <= ROW_BYTES, unclosed(&row));
        bytes += line.len() + 1;
        text.resize(text.len().max(bytes + 1), 0);
        ends.resize(ends.len().max(cells + input.len() + 1), 0);
        let (state, _, more_text, more_cells) =
            parser.read_record(&input, &mut text[written..], &mut ends[cells..]);
        written += more_text;
        cells += more_cells;
        if state != ReadRecordResult::Record {
            continue;
        }
        let whole = str::from_utf8(&text[..written])?;
        let mut start = 0;
        for &end in &ends[..cells] {
            row.push(
                whole
                    .get(start..end)
                    .context("the delimiter is not ASCII")?,
            )?;
            start = end;
        }
        (bytes, written, cells) = (0, 0, 0);
        if !row.is_blank() && visit(&row)?.is_break() {
            return Ok(());
        }
    }
    ensure!(bytes == 0, unclosed(&row));
    Ok(())
}

fn unclosed(row: &Row) -> String {
    format!("row {} opens a quote (\") that is not closed", row.number)
}

/// Copies `line` without the spaces that open a cell, which would hide a quote after them.
fn unpad(line: &str, delimiter: u8, mut in_quotes: bool, output: &mut Vec<u8>) {
    output.clear();
    let spaced = delimiter == b' ';
    if !spaced && !line.contains('"') {
        output.extend_from_slice(line.as_bytes());
        return;
    }
    let line = if spaced { line.trim_end() } else { line };
    let (mut cell_start, mut quoted_cell) = (!in_quotes, in_quotes);
    for mut byte in line.bytes() {
        if spaced && byte == b'\t' && !in_quotes {
            byte = b' ';
        }
        if cell_start {
            if byte == b' ' {
                continue;
            }
            quoted_cell = byte == b'"';
        }
        in_quotes ^= quoted_cell && byte == b'"';
        cell_start = !in_quotes && byte == delimiter;
        output.push(byte);
    }
}
