//! Numbered lines of bounded length from a text file.

use super::ROW_BYTES;
use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::{
    fs::File,
    io::{BufRead, BufReader, Seek},
};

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

    /// The next line's number and text, without its LF, CRLF or CR.
    pub fn next(&mut self) -> Result<Option<(usize, &str)>> {
        self.number += 1;
        self.line.clear();
        let number = self.number;
        if self.after_return && self.reader.fill_buf()?.first() == Some(&b'\n') {
            self.reader.consume(1);
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                if self.line.is_empty() {
                    return Ok(None);
                }
                break;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let taken = end.unwrap_or(buffer.len());
            let ending = end.map(|end| buffer[end]);
            self.line.extend_from_slice(&buffer[..taken]);
            self.reader.consume(taken + usize::from(end.is_some()));
            ensure!(
                ending != Some(0),
                "row {number} holds a zero byte, so this is not a text table; \
                 if it is UTF-16, pass --encoding utf-16le"
            );
            ensure!(
                self.line.len() <= ROW_BYTES,
                "row {number} is longer than {ROW_BYTES} bytes, the limit"
            );
            if ending.is_some() {
                self.after_return = ending == Some(b'\r');
                break;
            }
        }
        let Ok(text) = str::from_utf8(&self.line) else {
            bail!(
                "row {number} is not UTF-8 text; name the file's encoding, \
                 for example --encoding windows-1252"
            );
        };
        Ok(Some((number, text)))
    }
}
