//! Audacity's label files: a line for each label, with its start and its end in seconds, and its name.

use crate::base::error::{Error, Result, SignalFault};
use crate::base::file::{has_ending, read_file, start_of};
use crate::data::names;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A point stands for this many seconds on either side, and a label may be off by as many.
pub(crate) const SLACK: f64 = 0.5;
/// The bytes that tell a file of labels from other text, such as a transcript.
const LOOKED_AT: u64 = 4096;

/// One label.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub seconds: Range<f64>,
    /// It may be empty.
    pub name: String,
}

/// The label file of the recording, video or folder of frames at `path`: `x.txt` beside `x.wav`.
pub(crate) fn beside(path: &Path) -> Option<PathBuf> {
    let path = &Path::new(path.parent()?).join(path.file_name()?);
    let holds_labels = |file: &PathBuf| {
        start_of(file, LOOKED_AT).is_ok_and(|bytes| {
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let labels = lines(&text).filter(|(_, line)| parse(line).is_some());
            2 * labels.count() >= lines(&text).count()
        })
    };
    let named = |ending| {
        [
            path.with_extension(ending),
            path.with_added_extension(ending),
        ]
    };
    let files = ["txt", "TXT"].into_iter().flat_map(named);
    files
        .filter(|_| !has_ending(path, &["txt"]))
        .find(holds_labels)
}

/// The labels in `file`, by their starts, for a recording of so many `seconds`.
pub(crate) fn read(file: &Path, seconds: f64) -> Result<Vec<Label>> {
    let bytes = read_file(file)?;
    let (text, mut all) = (encoding_rs::UTF_8.decode(&bytes).0, Vec::new());
    for (line, text) in lines(&text) {
        let fail = |fault| Error::read(file, fault);
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(fail(SignalFault::LabelEncoding(line)));
        }
        let mut label = parse(text).ok_or_else(|| fail(SignalFault::Label(line, text.into())))?;
        let Range { mut start, mut end } = label.seconds;
        if start > seconds + SLACK {
            return Err(fail(SignalFault::LabelBeyond { line, seconds }));
        } else if start == end {
            (start, end) = (start - SLACK, end + SLACK);
        }
        label.seconds = start.clamp(0.0, seconds)..end.clamp(0.0, seconds);
        all.push(label);
    }
    all.sort_by(|a, b| a.seconds.start.total_cmp(&b.seconds.start));
    Ok(all)
}

/// The numbered lines of `text`, but for empty ones and those with a label's frequencies.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    let all = (1..).zip(text.split(end).map(names::trim));
    all.filter(|(_, line)| !line.is_empty() && !line.starts_with('\\'))
}

/// The time that `text` starts with, and the rest. Audacity never groups thousands.
fn time(text: &str) -> Option<(f64, &str)> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let seconds: f64 = first.replace(',', ".").parse().ok()?;
    seconds.is_finite().then_some((seconds, rest.trim_start()))
}

fn parse(line: &str) -> Option<Label> {
    // A spreadsheet that has decimal commas saves the same with semicolons.
    let line = &line.replacen(';', "\t", if line.contains('\t') { 0 } else { 2 });
    let (start, rest) = time(line)?;
    let has_tabs = line.contains('\t');
    // A transcript may start with numbers too, but with whole ones and no tab.
    let has_decimals = line
        .split(' ')
        .take(2)
        .any(|time| time.contains(['.', ',']));
    let (end, name) = match time(rest) {
        Some(both) if has_tabs || has_decimals => both,
        None if has_tabs => (start, rest),
        _ => return None,
    };
    (start <= end && !name.contains('\t')).then(|| Label {
        seconds: start..end,
        name: names::tidy(name).into(),
    })
}
