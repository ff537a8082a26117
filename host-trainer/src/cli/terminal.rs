//! Reports on standard output; notes and progress on standard error.

use super::advice;
use crate::base::error::{Error, OptionFault};
use crate::base::{progress::Progress, text::shown};
use crate::data::Note;
use crate::measure::Warning;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Prints a report: `json` on one line if that was asked for, or else `text`.
pub fn report(as_json: bool, json: &impl Serialize, text: impl Display) -> Result<()> {
    let text = if as_json {
        serde_json::to_string(json)?
    } else {
        text.to_string()
    };
    Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
}

/// Prints a note. Work goes on even if nobody is listening.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{text}").ok();
}

/// Prints `text` as a remark of this `kind`, with any `advice`.
pub fn remark(kind: &str, text: impl Display, advice: Option<String>) {
    let advice = advice.map(|advice| format!("; {advice}"));
    note(format_args!("{kind}: {text}{}", advice.unwrap_or_default()));
}

/// The message of `error`, with the command's advice.
pub fn message(error: &anyhow::Error) -> String {
    match (error.downcast_ref(), error.downcast_ref::<OptionFault>()) {
        (Some(error), _) => advice::explained(error),
        (_, Some(fault)) => advice::explained(&fault.clone().into()),
        _ => format!("{error:#}"),
    }
}

/// The exit code for `error`: 3 if a device was out of reach, 4 if it refused, otherwise 1.
pub fn exit_code(error: &anyhow::Error) -> u8 {
    let mut typed = error.downcast_ref();
    if let Some(Error::Scan { error, .. }) = typed {
        typed = Some(error);
    }
    match typed {
        Some(Error::Device(fault)) if fault.is_unreachable() => 3,
        Some(Error::Device(fault)) if fault.is_refusal() => 4,
        _ => 1,
    }
}

/// Prints what a reader has to say.
pub fn notes(notes: &[Note]) {
    for said in &Note::merged(notes.iter().cloned()) {
        remark("note", said, advice::note(said));
    }
}

/// Prints why a model should not be trusted.
pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Warning>) {
    for warning in warnings {
        remark("warning", warning, advice::warning(warning));
    }
}

/// Says that some boxes in the picture at `path` were dropped.
pub fn crowded(path: &Path) {
    note(format_args!(
        "note: {} is crowded, and only its best boxes were kept; raise --max-boxes",
        if path == "-" {
            title(path)
        } else {
            shown(path)
        }
    ));
}

/// What a page calls the file at `path`. The folders above it are no business of the page's readers.
pub fn title(path: &Path) -> String {
    if path == "-" {
        return "standard input".into();
    }
    let whole = path.canonicalize().unwrap_or_default();
    path.file_name()
        .or(whole.file_name())
        .unwrap_or_default()
        .display()
        .to_string()
}

/// How IDs and fingerprints are shown.
pub fn hex(id: u32) -> String {
    format!("{id:08x}")
}

/// A progress bar or, where standard error is a file, a line every few seconds.
pub struct Bar {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Bar {
    const QUIET: Duration = Duration::from_secs(5);

    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg} {wide_bar} {pos}/{len} {elapsed}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self {
            bar: bar.with_finish(ProgressFinish::AndClear),
            last_line: Mutex::new(Instant::now()),
        }
    }

    fn log(&self) {
        if self.bar.is_hidden()
            && let Ok(mut last) = self.last_line.try_lock()
            && last.elapsed() > Self::QUIET
        {
            *last = Instant::now();
            let of = self.bar.length().map(|steps| format!("/{steps}"));
            note(format_args!(
                "{}: {}{}",
                self.bar.message(),
                self.bar.position(),
                of.unwrap_or_default()
            ));
        }
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &str, steps: usize) {
        self.bar.set_message(stage.to_string());
        match steps {
            0 => self.bar.unset_length(),
            _ => self.bar.set_length(steps as u64),
        }
        self.bar.set_position(0);
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
        self.log();
    }

    fn step(&self) {
        self.bar.inc(1);
        self.log();
    }
}
