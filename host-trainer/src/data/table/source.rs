//! An open file of any format, which can be scanned many times.

#[cfg(feature = "workbooks")]
use super::workbook::Sheet;
use super::{
    arff, delimited,
    layout::{self, Layout},
    lines::Lines,
    memory::Memory,
    options::Options,
    row::{Result, Row, Visitor},
};
use crate::base::error::TableFault;
use encoding_rs::Encoding;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    ops::ControlFlow,
    path::Path,
};
use tinyvote_format::layout::header::MAGIC;

/// How much of the top of a file decides its delimiter and header.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 8 << 20;

pub(super) enum Format {
    Delimited(u8),
    Arff(Vec<arff::Attribute>),
    #[cfg(feature = "workbooks")]
    Workbook(Sheet),
    Memory(Memory),
}

pub(super) struct Source {
    pub format: Format,
    /// Every format has one, but memory.
    file: Option<File>,
    encoding: Option<&'static Encoding>,
    skip: usize,
}

impl Source {
    /// Opens `path` and tells its format by its content.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let encoding = options.encoding.as_deref().map(encoding).transpose()?;
        let mut file = open_seekable(path)?;
        let mut magic = Vec::new();
        file.rewind()?;
        (&file).take(4).read_to_end(&mut magic)?;
        if let Some(fault) = other_format(&magic) {
            return Err(fault.into());
        }
        let format = match magic[..] {
            #[cfg(feature = "workbooks")]
            [b'P', b'K', 3, 4] => Format::Workbook(Sheet::choose(&file, options.sheet.as_deref())?),
            #[cfg(not(feature = "workbooks"))]
            [b'P', b'K', 3, 4] => return Err(TableFault::NoWorkbookReader.into()),
            _ if arff::is_arff(Lines::new(&file, encoding)?) => {
                Format::Arff(arff::header(&mut Lines::new(&file, encoding)?)?)
            }
            _ => Format::Delimited(options.delimiter.unwrap_or(b',')),
        };
        let mut source = Self {
            format,
            file: Some(file),
            encoding,
            skip: options.skip_rows.unwrap_or(0),
        };
        if matches!(source.format, Format::Delimited(_)) && options.delimiter.is_none() {
            source.find_delimiter();
        }
        Ok(source)
    }

    pub fn of(memory: Memory) -> Self {
        Self {
            format: Format::Memory(memory),
            file: None,
            encoding: None,
            skip: 0,
        }
    }

    fn file(&self) -> &File {
        self.file.as_ref().expect("memory is not read as a file")
    }

    /// Takes the delimiter that cuts the most rows into one same number of cells.
    fn find_delimiter(&mut self) {
        let mut best = (1, b',');
        for delimiter in delimited::USUAL {
            self.format = Format::Delimited(delimiter);
            // An error may come of the wrong delimiter. A true one comes again with the right one.
            let mut rows = Vec::new();
            let _ = self.sample_into(&mut rows);
            let (_, agreeing) = layout::usual_length(&rows);
            if agreeing >= best.0 {
                best = (agreeing, delimiter);
            }
        }
        self.format = Format::Delimited(best.1);
    }

    /// The first rows.
    pub fn sample(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.sample_into(&mut rows)?;
        Ok(rows)
    }

    fn sample_into(&self, rows: &mut Vec<Row>) -> Result<()> {
        let (mut plain, mut bytes) = (0, 0);
        self.scan(&mut |row| {
            rows.push(row.clone());
            // A long run of comments must not fill the sample.
            plain += usize::from(!row.hashed);
            bytes += row.cells().map(str::len).sum::<usize>();
            Ok(
                if plain < SAMPLE_ROWS && bytes < SAMPLE_BYTES && rows.len() < 10 * SAMPLE_ROWS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                },
            )
        })
    }

    /// Shows `visit` each row from the top, titles and header included.
    pub fn scan(&self, visit: Visitor) -> Result<()> {
        match &self.format {
            Format::Delimited(delimiter) => delimited::scan(self.lines()?, *delimiter, visit),
            Format::Arff(_) => arff::scan(self.lines()?, visit),
            Format::Memory(memory) => memory.scan(visit),
            #[cfg(feature = "workbooks")]
            Format::Workbook(sheet) => sheet.scan(self.file(), &mut |row| {
                if row.number > self.skip {
                    visit(row)
                } else {
                    Ok(ControlFlow::Continue(()))
                }
            }),
        }
    }

    fn lines(&self) -> Result<Lines<'_>> {
        let mut lines = Lines::new(self.file(), self.encoding)?;
        if matches!(self.format, Format::Delimited(_)) {
            lines.skip(self.skip)?;
        }
        Ok(lines)
    }

    /// Whether it is a workbook's sheet, whose rows end at their last value.
    pub fn is_sheet(&self) -> bool {
        !matches!(
            self.format,
            Format::Delimited(_) | Format::Arff(_) | Format::Memory(_)
        )
    }

    /// Whether a quick look shows more than `most` rows of data. If not, there may still be.
    pub fn plainly_exceeds(&self, most: usize, layout: &Layout) -> Result<bool> {
        if self.is_sheet() || !self.has_more_lines(most)? {
            return Ok(false);
        }
        let rows = match self.format {
            Format::Arff(_) => arff::count(self.lines()?, most + 1)?,
            _ => delimited::count(self.lines()?, layout.first_row, &layout.names, most + 1)?,
        };
        Ok(rows > most)
    }

    fn has_more_lines(&self, most: usize) -> io::Result<bool> {
        if self.file().metadata()?.len() < 2 * most as u64 {
            return Ok(false);
        }
        let mut file = BufReader::with_capacity(1 << 16, self.file());
        file.rewind()?;
        let (mut feeds, mut returns) = (0, 0);
        while feeds.max(returns) < most {
            let bytes = file.fill_buf()?;
            let length = bytes.len();
            if length == 0 {
                return Ok(false);
            }
            feeds += memchr::memchr_iter(b'\n', bytes).count();
            returns += memchr::memchr_iter(b'\r', bytes).count();
            file.consume(length);
        }
        Ok(true)
    }
}

/// What a file that starts with these four bytes is, if it is no table that can be read.
fn other_format(magic: &[u8]) -> Option<TableFault> {
    Some(match magic {
        [0xd0, 0xcf, 0x11, 0xe0] => TableFault::OldWorkbook,
        [0x1f, 0x8b, ..] => TableFault::Compressed("gzip"),
        [0xff, 0xd8, 0xff, _] | b"\x89PNG" => TableFault::NotATable("a picture"),
        [b'{', b'"', ..] | [b'[', b'{', ..] => TableFault::NotATable("JSON"),
        b"<!DO" | b"<!do" | b"<htm" => TableFault::NotATable("a web page"),
        _ if magic == MAGIC => TableFault::NotATable("a model"),
        _ => return None,
    })
}

fn encoding(name: &str) -> Result<&'static Encoding, TableFault> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or_else(|| TableFault::UnknownEncoding(name.into()))
}

pub(super) fn open_seekable(path: &Path) -> Result<File> {
    if path == Path::new("-") {
        return spool(io::stdin().lock());
    }
    if path.is_dir() {
        return Err(TableFault::NotATable("a folder").into());
    }
    let file = File::open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        spool(file)
    }
}

/// Copies a pipe to a nameless temporary file.
fn spool(pipe: impl Read) -> Result<File> {
    const PIPE_BYTES: u64 = 2 << 30;
    let mut file = tempfile::tempfile().map_err(TableFault::Spool)?;
    let copied = io::copy(&mut pipe.take(PIPE_BYTES + 1), &mut file).map_err(TableFault::Spool)?;
    if copied > PIPE_BYTES {
        return Err(TableFault::LongPipe.into());
    }
    Ok(file)
}
