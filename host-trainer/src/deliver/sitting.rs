//! The files of one run of `capture`. Other runs may be adding to the same folder meanwhile.

use crate::base::error::{Result, WriteFault};
use crate::base::file::{cannot_write, make_folder, with_temporary};
use crate::base::text::{quoted, spreadsheet_cell};
use crate::data::{CAPTURED, SITTING};
use csv::StringRecord;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// The frames or recordings of a sitting, in the folder of their class.
pub(super) struct Files<'a> {
    folder: &'a Path,
    ending: &'a str,
    /// It has a number once its first file is saved.
    sitting: Option<u64>,
    saved: u64,
}

impl<'a> Files<'a> {
    pub fn new(folder: &'a Path, ending: &'a str) -> Self {
        Self {
            folder,
            ending,
            sitting: None,
            saved: 0,
        }
    }

    /// The sitting's number is the first past all others under which its first file can be saved.
    pub fn add(&mut self, bytes: &[u8]) -> Result<()> {
        make_folder(self.folder)?;
        let mut sitting = self.sitting.unwrap_or_else(|| self.last() + 1);
        loop {
            let name = format!(
                "{SITTING}-{sitting:04}-{:06}.{}",
                self.saved + 1,
                self.ending
            );
            let path = self.folder.join(name);
            match with_temporary(|| create_whole(self.folder, &path, bytes)) {
                Ok(()) => break,
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                    return Err(cannot_write(&path, cause));
                }
                Err(_) if self.sitting.is_none() => sitting += 1,
                Err(_) => self.saved += 1,
            }
        }
        (self.sitting, self.saved) = (Some(sitting), self.saved + 1);
        Ok(())
    }

    /// The highest number of a sitting in the folder, or 0.
    fn last(&self) -> u64 {
        let number = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            name.strip_prefix(SITTING)?
                .split('-')
                .nth(1)?
                .parse::<u32>()
                .ok()
        };
        let files = fs::read_dir(self.folder).into_iter().flatten().flatten();
        files.filter_map(number).max().unwrap_or(0).into()
    }
}

/// Makes the file `path` in `folder`, whole or not at all, unless it exists.
fn create_whole(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    // With the permissions of any new file, which a temporary one does not get by itself.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist_noclobber(path).map(drop)?)
}

/// The rows of a sitting, in the table of all classes.
pub(super) struct Rows<'a> {
    table: &'a Path,
    label: &'a str,
    /// Known once the first row is saved.
    begun: Option<Begun>,
}

struct Begun {
    /// The names of the sensors.
    sensors: Vec<String>,
    /// The sitting's number, unless the table has no column for it.
    sitting: Option<u64>,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a Path, label: &'a str) -> Self {
        Self {
            table,
            label,
            begun: None,
        }
    }

    /// Adds a whole row or nothing.
    pub fn add(&mut self, readings: &[(String, f32)]) -> Result<()> {
        let table = self.table;
        let names = readings
            .iter()
            .map(|(name, _)| spreadsheet_cell(name).into_owned());
        let sensors = Vec::from_iter(names);
        if let Some(name) = sensors
            .iter()
            .find(|name| [SITTING, CAPTURED.1].contains(&name.as_str()))
        {
            let why = format!(
                "a sensor is called {}, as one of the table's own columns is",
                quoted(name)
            );
            return Err(cannot_write(table, io::Error::other(why)));
        }
        make_folder(&table.with_file_name(""))?;
        self.append(sensors, readings)
            .map_err(|fault| cannot_write(table, fault))
    }

    fn append(
        &mut self,
        sensors: Vec<String>,
        readings: &[(String, f32)],
    ) -> Result<(), WriteFault> {
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.table)?;
        // Until it is closed, so that no other sitting takes the same number, or is cut with this row.
        file.lock()?;
        let mut bytes = Vec::new();
        let begun = match self.begun.take() {
            Some(begun) if file.metadata()?.len() > 0 => {
                check_columns(&StringRecord::from(begun.sensors.clone()), &sensors)?;
                begun
            }
            _ => begin(&mut file, sensors, &mut bytes)?,
        };
        let cell = |&(_, value): &(_, f32)| match value.is_finite() {
            true => value.to_string(),
            false => String::new(),
        };
        let cells = begun
            .sitting
            .iter()
            .map(u64::to_string)
            .chain(readings.iter().map(cell));
        bytes.extend(line(cells.chain([self.label.into()])));
        self.begun = Some(begun);
        // So that Ctrl-C waits for the end of the row.
        Ok(with_temporary(|| append_whole(&mut file, &bytes))?)
    }
}

/// Checks that the table in `file` is for these `sensors`, and puts in `bytes` what must go before
/// the first row.
fn begin(file: &mut File, sensors: Vec<String>, bytes: &mut Vec<u8>) -> Result<Begun, WriteFault> {
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .from_reader(&old[..]);
    let header = reader.byte_headers().cloned().unwrap_or_default();
    let header = StringRecord::from_byte_record_lossy(header);
    let has_sittings = old.is_empty() || header.get(0) == Some(SITTING);
    let first = has_sittings.then(|| SITTING.to_owned());
    let names = Vec::from_iter(
        first
            .into_iter()
            .chain(sensors.clone())
            .chain([CAPTURED.1.into()]),
    );
    if old.is_empty() {
        bytes.extend(line(names.clone()));
    } else {
        check_columns(&header, &names)?;
    }

    let (mut last_sitting, mut last_width) = (0, names.len());
    for row in reader.byte_records().flatten() {
        let number = row
            .get(0)
            .and_then(|cell| str::from_utf8(cell).ok()?.trim().parse::<u32>().ok());
        (last_sitting, last_width) = (last_sitting.max(number.unwrap_or(0)), row.len());
    }
    // An editor may drop the last line's end. A row that was cut would spoil the table from within.
    if old.last().is_some_and(|&last| last != b'\n') {
        if last_width < names.len() {
            Err(io::Error::other(
                "its last row is cut short; delete that line first",
            ))?;
        }
        bytes.push(b'\n');
    }
    Ok(Begun {
        sensors,
        sitting: has_sittings.then_some(u64::from(last_sitting) + 1),
    })
}

/// Takes back what a full disk has taken of `bytes`. A second write after a short one could end the process, at a limit on the size of files.
fn append_whole(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let length = file.seek(SeekFrom::End(0))?;
    if file.write(bytes)? < bytes.len() {
        file.set_len(length)?;
        return Err(ErrorKind::StorageFull.into());
    }
    Ok(())
}

fn line(cells: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut line = csv::Writer::from_writer(Vec::new());
    line.write_record(cells).expect("memory takes any write");
    line.into_inner().expect("memory takes any write")
}

fn check_columns(header: &StringRecord, names: &[String]) -> Result<(), WriteFault> {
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
