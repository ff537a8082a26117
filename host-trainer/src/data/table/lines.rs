//! Numbered lines of bounded length from a text file.

use super::{options::ROW_BYTES, row::Result};
use crate::base::error::RowFault;
use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::{
    fs::File,
    io::{BufRead, BufReader, Seek},
};

/// What a card or flash memory holds where a logger has not yet written.
const PADDING: [u8; 2] = [0, 0xFF];
/// Text in UTF-16 or UTF-32 has shorter runs of zeros than this.
const LEAST_PADDING: usize = 4;

/// A line, without its LF, CRLF or CR.
pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
    /// Whether the file ends before the line does.
    pub unfinished: bool,
}

pub(super) struct Lines<'a> {
    reader: BufReader<DecodeReaderBytes<&'a File, Vec<u8>>>,
    line: Vec<u8>,
    number: usize,
    after_return: bool,
}

impl<'a> Lines<'a> {
    /// Starts at the top of `file`.
    pub fn new(mut file: &'a File, encoding: Option<&'static Encoding>) -> Result<Self> {
        file.rewind()?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(file);
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, decoded),
            line: Vec::new(),
            number: 0,
            after_return: false,
        })
    }

    /// Passes `count` lines, which need not be text.
    pub fn skip(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            self.start_line()?;
            while let Some(0) = self.read_to_stop()? {}
            if self.reader.fill_buf()?.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// The next line.
    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        self.start_line()?;
        let number = self.number;
        if let Some(&byte) = self
            .reader
            .fill_buf()?
            .first()
            .filter(|b| PADDING.contains(b))
            && self.pass_run(byte)? < LEAST_PADDING
            && !self.reader.fill_buf()?.is_empty()
        {
            let fault = if byte == 0 {
                RowFault::ZeroByte
            } else {
                RowFault::NotUtf8
            };
            return Err(fault.at(number));
        }
        let stop = self.read_to_stop()?;
        if stop == Some(0) {
            self.pass_run(0)?;
            if !self.reader.fill_buf()?.is_empty() {
                return Err(RowFault::ZeroByte.at(number));
            }
        }
        if stop.is_none() && self.line.is_empty() {
            return Ok(None);
        }
        Ok(Some(Line {
            number,
            text: str::from_utf8(&self.line).map_err(|_| RowFault::NotUtf8.at(number))?,
            unfinished: matches!(stop, None | Some(0)),
        }))
    }

    fn start_line(&mut self) -> Result<()> {
        self.number += 1;
        self.line.clear();
        if self.after_return && self.reader.fill_buf()?.first() == Some(&b'\n') {
            self.reader.consume(1);
        }
        Ok(())
    }

    /// Adds to the line up to an LF, a CR or a zero, and returns which, unless the file ends.
    fn read_to_stop(&mut self) -> Result<Option<u8>> {
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let taken = end.unwrap_or(buffer.len());
            let stop = end.map(|end| buffer[end]);
            self.line.extend_from_slice(&buffer[..taken]);
            self.reader.consume(taken + usize::from(end.is_some()));
            if self.line.len() > ROW_BYTES {
                return Err(RowFault::TooLong(ROW_BYTES).at(self.number));
            }
            if stop.is_some() || taken == 0 {
                self.after_return = stop == Some(b'\r');
                return Ok(stop);
            }
        }
    }

    /// Passes each `byte` that comes next, and returns how many did.
    fn pass_run(&mut self, byte: u8) -> Result<usize> {
        let mut total = 0;
        loop {
            let run = self
                .reader
                .fill_buf()?
                .iter()
                .take_while(|&&b| b == byte)
                .count();
            if run == 0 {
                return Ok(total);
            }
            self.reader.consume(run);
            total += run;
        }
    }
}
