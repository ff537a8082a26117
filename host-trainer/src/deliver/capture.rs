//! Saves what a device sees, under a label, in the layout that training reads.

use super::connection::Connection;
use crate::base::error::{Error, OptionFault, Result, WriteFault};
use crate::base::file::{cannot_write, make_folder, read_file, replace_file, with_temporary};
use crate::base::{progress::Progress, text::quoted, text::spreadsheet_cell};
use crate::data::{CAPTURED, is_missing, pictures::Picture};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io::Write, thread};
use tinyvote_firmware::device;

/// What to capture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaptureOptions {
    /// How many frames or rows; 20 by default.
    pub count: usize,
    /// The least time from one to the next; none by default.
    pub interval: Duration,
    /// Frames in colour.
    pub colour: bool,
    /// Readings, also from a device that has a camera.
    pub readings: bool,
}

impl Default for CaptureOptions {
    fn default() -> Self {
        Self {
            count: 20,
            interval: Duration::ZERO,
            colour: false,
            readings: false,
        }
    }
}

/// Where the examples went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Captured {
    /// Into this folder, a PNG file each.
    Frames(PathBuf),
    /// Onto the end of this table, a row each.
    Readings(PathBuf),
}

impl Connection {
    /// Adds examples of the class `label` to `folder`: frames as `LABEL/000001.png` and so on, or
    /// readings as rows of `readings.csv`. Each is saved as it comes, and none is replaced.
    pub fn capture(
        &mut self,
        (folder, label): (&Path, &str),
        options: &CaptureOptions,
        progress: &dyn Progress,
    ) -> Result<Captured> {
        let expected = "a name that a folder can have, of letters, digits, spaces and -_.+, that starts with a letter or digit, and that does not mean a missing value, as NA does";
        OptionFault::check(is_plain(label), "label", expected)?;
        if options.colour && options.readings {
            Err(OptionFault::Conflict("colour", "readings"))?;
        }
        let (class, table) = (folder.join(label), folder.join(CAPTURED.0));
        let (mut frames, mut number) = (!options.readings, last_number(&class));
        progress.begin("capturing", options.count);
        let mut last: Option<Instant> = None;
        for _ in 0..options.count {
            let first = last.is_none();
            let waited = last.map_or(Duration::MAX, |last| last.elapsed());
            thread::sleep(options.interval.saturating_sub(waited));
            last = Some(Instant::now());
            match frames.then(|| self.frame(options.colour)) {
                Some(Err(error))
                    if first && !options.colour && error.is_refusal(device::Error::NoCamera) =>
                {
                    frames = false;
                    let neither = |fault: Error| match fault.is_refusal(device::Error::NoSensors) {
                        true => error,
                        false => fault,
                    };
                    add_row(&table, label, &self.readings().map_err(neither)?, first)?;
                }
                Some(frame) => save_frame(&class, &mut number, &frame?)?,
                None => add_row(&table, label, &self.readings()?, first)?,
            }
            progress.step();
        }
        Ok(match frames {
            true => Captured::Frames(class),
            false => Captured::Readings(table),
        })
    }

    /// Without colour there is no need to wait for a scan.
    fn frame(&mut self, colour: bool) -> Result<Picture> {
        match colour {
            true => Ok(self.look(true)?.picture),
            false => self.snapshot()?.into_picture(),
        }
    }
}

/// Whether `label` is the same text as a folder on any system and as a cell of any spreadsheet.
fn is_plain(label: &str) -> bool {
    label.starts_with(char::is_alphanumeric)
        && !label.ends_with([' ', '.'])
        && !is_missing(label)
        && label.len() <= 100
        && !label
            .contains(|c: char| c.is_control() || c.is_ascii_punctuation() && !"-_.+".contains(c))
}

fn last_number(class: &Path) -> u64 {
    let files = fs::read_dir(class).into_iter().flatten().flatten();
    let numbers = files.filter_map(|file| file.path().file_stem()?.to_str()?.parse::<u32>().ok());
    numbers.max().unwrap_or(0).into()
}

fn save_frame(class: &Path, number: &mut u64, picture: &Picture) -> Result<()> {
    make_folder(class)?;
    loop {
        *number += 1;
        let path = class.join(format!("{number:06}.png"));
        if path.symlink_metadata().is_err() {
            return replace_file(&path, &picture.png());
        }
    }
}

/// Before the `first` row, the table is made, or checked to have these columns.
fn add_row(table: &Path, label: &str, readings: &[(String, f32)], first: bool) -> Result<()> {
    let mut lines = csv::Writer::from_writer(Vec::new());
    let mut line = |cells: Vec<String>| lines.write_record(cells).expect("rows are of one length");
    let mut start = Vec::new();
    if first {
        make_folder(&table.with_file_name(""))?;
        let names = readings
            .iter()
            .map(|(name, _)| spreadsheet_cell(name).into_owned());
        let names = Vec::from_iter(names.chain([CAPTURED.1.into()]));
        let old = if table.exists() {
            read_file(table)?
        } else {
            Vec::new()
        };
        match old.last() {
            None => line(names),
            Some(&last) => {
                check_columns(&old, &names).map_err(|fault| cannot_write(table, fault))?;
                start.extend((last != b'\n').then_some(b'\n'));
            }
        }
    }
    let cell = |(_, value): &(_, f32)| {
        if value.is_finite() {
            value.to_string()
        } else {
            String::new()
        }
    };
    line(readings.iter().map(cell).chain([label.into()]).collect());
    start.extend(lines.into_inner().expect("memory takes any write"));
    let file = fs::File::options().append(true).create(true).open(table);
    // So that Ctrl-C waits for the end of the row.
    with_temporary(|| file?.write_all(&start)).map_err(|cause| cannot_write(table, cause))
}

fn check_columns(table: &[u8], names: &[String]) -> Result<(), WriteFault> {
    let header = csv::Reader::from_reader(table).byte_headers().cloned();
    let header = csv::StringRecord::from_byte_record_lossy(header.unwrap_or_default());
    let pair = |at: usize| (header.get(at), names.get(at).map(String::as_str));
    let said = |name: Option<&str>| name.map_or("absent".into(), quoted);
    match (0..=names.len()).find(|&at| pair(at).0 != pair(at).1) {
        None => Ok(()),
        Some(at) => Err(WriteFault::OtherColumns {
            column: at + 1,
            found: said(pair(at).0),
            expected: said(pair(at).1),
        }),
    }
}
