//! Comma-separated text and its kin.
//!
//! `csv_core` is fed a line at a time, which keeps row numbers true across blank lines and CRLF,
//! bounds a row's size, and shows a quote that is never closed.

use super::{
    lines::{Line, Lines},
    options::ROW_BYTES,
    row::{Result, Row, Visitor},
};
use crate::base::error::{RowFault, TableFault};
use csv_core::{ReadRecordResult, ReaderBuilder};

/// The delimiters that are found unaided. The last wins a tie: commas also occur in numbers.
pub(super) const USUAL: [u8; 4] = *b",|;\t";

/// Shows `visit` each row that is not blank.
pub(super) fn scan(mut lines: Lines, delimiter: u8, visit: Visitor) -> Result<()> {
    let mut parser = ReaderBuilder::new().delimiter(delimiter).build();
    let mut row = Row::default();
    let (mut input, mut text, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    // How much of an unfinished row has been read, and how much of `text` and `ends` it fills.
    let (mut bytes, mut written, mut cells) = (0, 0, 0);
    while let Some(Line {
        number,
        text: mut line,
        unfinished,
    }) = lines.next()?
    {
        let in_quotes = bytes > 0;
        row.unfinished = unfinished;
        if !in_quotes {
            row.restart(number);
            let rest = after_monitor_time(line);
            (row.timed, line) = (rest.is_some(), rest.unwrap_or(line));
            row.hashed = is_hashed(line);
            if row.hashed && line.trim_start().starts_with("# ") && has_odd_quotes(line) {
                // A remark's quote must not swallow the rows below it.
                line = line.split('"').next().unwrap_or(line);
            }
        }
        unpad(line, delimiter, in_quotes, &mut input);
        if input.is_empty() && !in_quotes {
            continue;
        }
        input.push(b'\n');
        if bytes + line.len() > ROW_BYTES {
            return Err(RowFault::OpenQuote.at(row.number));
        }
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
        let whole = str::from_utf8(&text[..written]).map_err(|_| TableFault::Delimiter)?;
        let mut start = 0;
        for &end in &ends[..cells] {
            row.push(whole.get(start..end).ok_or(TableFault::Delimiter)?)?;
            start = end;
        }
        (bytes, written, cells) = (0, 0, 0);
        if !row.is_blank() && visit(&row)?.is_break() {
            return Ok(());
        }
    }
    match bytes {
        0 => Ok(()),
        _ => Err(RowFault::OpenQuote.at(row.number)),
    }
}

/// Counts, up to `most`, the lines from number `first` that plainly start a row of data under the
/// header `names`. It does not split them, and so is many times quicker than [`scan`].
pub(super) fn count(
    mut lines: Lines,
    first: usize,
    names: &[String],
    most: usize,
) -> Result<usize> {
    let (mut rows, mut in_quotes) = (0, false);
    while rows < most
        && let Some(Line { number, text, .. }) = lines.next()?
    {
        let line = after_monitor_time(text).unwrap_or(text);
        if number < first || (!in_quotes && is_hashed(line)) {
            continue;
        }
        let filled = line.bytes().any(|byte| byte.is_ascii_alphanumeric());
        let header = || names.iter().all(|name| line.contains(name));
        rows += usize::from(!in_quotes && filled && !header());
        in_quotes ^= has_odd_quotes(line);
    }
    Ok(rows)
}

fn is_hashed(line: &str) -> bool {
    line.trim_ascii_start().starts_with('#')
}

fn has_odd_quotes(line: &str) -> bool {
    memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1
}

/// The rest of a line that starts with a serial monitor's time: `12:00:01.123 -> ` from the Arduino
/// IDE, `12:00:01.123 > ` from PlatformIO, or `[2024-03-01 12:00:01.123] ` from a terminal.
fn after_monitor_time(line: &str) -> Option<&str> {
    let in_time = |byte: &u8| matches!(byte, b'0'..=b'9' | b':' | b'.' | b'-' | b'/' | b' ' | b'T');
    let bracketed = line.strip_prefix('[');
    let line = bracketed.unwrap_or(line);
    let (time, rest) = line.split_at(line.bytes().take_while(in_time).count());
    let rest = rest.strip_prefix(if bracketed.is_some() { ']' } else { '>' })?;
    // Before a delimiter, the time is a column of the table.
    let is_cell = rest
        .bytes()
        .next()
        .is_some_and(|next| USUAL.contains(&next));
    (time.matches(':').count() == 2 && !is_cell).then(|| rest.strip_prefix(' ').unwrap_or(rest))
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
