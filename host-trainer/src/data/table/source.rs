//! An open file of any format, which can be scanned many times.

use super::{
    Options, arff,
    cell::quoted,
    delimited, layout,
    lines::Lines,
    row::{Row, Visitor},
    workbook,
};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;
use std::{
    fs::File,
    io::{self, Read, Seek},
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
    Workbook(workbook::Sheet),
}

pub(super) struct Source {
    pub format: Format,
    file: File,
    encoding: Option<&'static Encoding>,
    skip: usize,
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Source {
    /// Opens `path` and tells its format by its content.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let encoding = options.encoding.as_deref().map(encoding).transpose()?;
        let mut file = open_seekable(path)?;
        let mut magic = Vec::new();
        file.rewind()?;
        (&file).take(4).read_to_end(&mut magic)?;
        let sheet = options.sheet.as_deref();
        let format = match magic[..] {
            [b'P', b'K', 3, 4] => Format::Workbook(workbook::Sheet::choose(&file, sheet)?),
            [0xd0, 0xcf, 0x11, 0xe0] => {
                bail!("this is an .xls or password-protected workbook; save it as .xlsx or CSV")
            }
            [0x1f, 0x8b, ..] => bail!("this file is compressed with gzip; unpack it first"),
            [0xff, 0xd8, 0xff, _] | [0x89, b'P', b'N', b'G'] => {
                bail!("this is a picture, not a table")
            }
            _ if magic == MAGIC => bail!("this is a model, not a table"),
            _ if arff::is_arff(Lines::new(&file, encoding)?)? => {
                Format::Arff(arff::header(&mut Lines::new(&file, encoding)?)?)
            }
            _ => Format::Delimited(options.delimiter.unwrap_or(b',')),
        };
        let mut source = Self {
            format,
            file,
            encoding,
            skip: options.skip_rows.unwrap_or(0),
        };
        if matches!(source.format, Format::Delimited(_)) && options.delimiter.is_none() {
            source.find_delimiter();
        }
        Ok(source)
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
        let mut bytes = 0;
        self.scan(&mut |row| {
            rows.push(row.clone());
            bytes += row.cells().map(str::len).sum::<usize>();
            Ok(if rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })
    }

    /// Shows `visit` each row from the top, titles and header included.
    pub fn scan(&self, visit: Visitor) -> Result<()> {
        let lines = || Lines::new(&self.file, self.encoding);
        match &self.format {
            Format::Delimited(delimiter) => delimited::scan(lines()?, *delimiter, self.skip, visit),
            Format::Arff(_) => arff::scan(lines()?, visit),
            Format::Workbook(sheet) => sheet.scan(&self.file, &mut |row| {
                if row.number > self.skip {
                    visit(row)
                } else {
                    Ok(ControlFlow::Continue(()))
                }
            }),
        }
    }

    /// The size of the file.
    pub fn bytes(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

fn encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).with_context(|| {
        let name = quoted(name);
        format!("--encoding {name} is unknown; try utf-8, utf-16le, windows-1252, shift_jis or gbk")
    })
}

pub(super) fn open_seekable(path: &Path) -> Result<File> {
    if is_stdin(path) {
        return spool(io::stdin().lock());
    }
    ensure!(!path.is_dir(), "it is a folder");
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
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    let copied = io::copy(&mut pipe.take(PIPE_BYTES + 1), &mut file)
        .context("cannot copy it to a temporary file")?;
    ensure!(
        copied <= PIPE_BYTES,
        "a pipe may carry at most 2 GiB; save the table as a file"
    );
    Ok(file)
}
