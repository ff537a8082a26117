//! `track`, and the watching of frames that `events` shares with it.

use super::reading::PictureArgs;
use super::scan::ScanArgs;
use super::terminal::{note, notes, title};
use crate::base::error::OptionFault;
use crate::base::text::printable;
use crate::data::pictures::{FOLDERS_DO_NOT_SAY, Footage, FrameClock, boxes::read_detections};
use crate::model::tracks::{Sighting, follow};
use crate::model::{Event, ScanOptions, Trained, Watcher};
use crate::report::{Drawings, mot_line};
use anyhow::Result;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tinyvote_firmware::events::MAX_TRACKS;

/// The flags of frames in the order of time.
#[derive(clap::Args)]
pub struct FootageArgs {
    /// The frames, or the rows of a table, a second [default: a video's own]
    #[arg(long, value_name = "N")]
    pub fps: Option<f64>,
    /// Write each frame to this folder, with its tracks, lines, zones and counts
    #[arg(long, value_name = "DIR")]
    pub draw: Option<PathBuf>,
}

impl FootageArgs {
    /// Has `trained` watch the frames at `input`, and prints the `lines` of each: they are given
    /// its number from 1, its events, and the watcher. The counts come last, as notes.
    pub fn watch(
        &self,
        trained: &Trained,
        input: &Path,
        options: &ScanOptions,
        lines: impl Fn(usize, &[Event], &Watcher) -> String,
    ) -> Result<()> {
        let mut footage = Footage::open(input, &trained.opening(options))?;
        let fps = footage.clock(self.fps, FOLDERS_DO_NOT_SAY)?.fps;
        let mut watcher = Watcher::new(trained, fps, options)?;
        let drawings = |folder: &PathBuf| Drawings::new(folder, footage.files.clone());
        let drawings = self.draw.as_ref().map(drawings).transpose()?;
        let (mut printed, mut was_crowded) = (Ok(()), false);
        for (taken, number) in footage.by_ref().zip(1..) {
            let taken = taken?;
            notes(taken.picture.notes());
            let events = watcher.watch_taken(&taken)?;
            was_crowded |= watcher.dropped;
            let lines = lines(number, &events, &watcher);
            printed = printed.and_then(|()| io::stdout().write_all(lines.as_bytes()));
            match &drawings {
                // Drawings are finished even if nobody reads the lines any more.
                Some(drawings) => drawings.write_tracks(trained, &taken, &watcher)?,
                None if printed.is_err() => break,
                None => {}
            }
        }
        printed?;
        notes(&footage.notes());
        crowded(input, was_crowded);
        (watcher.counts().iter()).for_each(|it| note(printable(&it.to_string())));
        Ok(())
    }
}

fn crowded(input: &Path, was_crowded: bool) {
    if was_crowded {
        note(format_args!(
            "note: {} has crowded frames, and only their best boxes were followed: {MAX_TRACKS} at most",
            printable(&title(input))
        ));
    }
}

#[derive(clap::Args)]
pub struct Track {
    /// A detector's .tvm file, or "face"
    #[arg(required_unless_present = "detections")]
    model: Option<PathBuf>,
    /// A Y4M video or - for one on standard input, or a folder of frames
    #[arg(required_unless_present = "detections")]
    video: Option<PathBuf>,
    /// Follow another detector's boxes, in MOTChallenge's text; their scores, and --threshold, are from 0 to 1
    #[arg(long, value_name = "DET.txt", requires = "fps", conflicts_with_all = [
        "model", "draw", "min_width", "max_width", "region", "max_boxes", "tilt",
    ])]
    detections: Option<PathBuf>,
    #[command(flatten)]
    footage: FootageArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    pictures: PictureArgs,
}

impl Track {
    pub fn run(self) -> Result<()> {
        let options = self.scan.options(self.pictures.options());
        if let Some((model, video)) = self.model.zip(self.video) {
            let trained = Trained::load(model)?;
            trained.threshold()?;
            return self
                .footage
                .watch(&trained, &video, &options, |frame, _, watcher| {
                    let tracks = watcher.tracks();
                    (tracks.iter().map(|it| mot_line(&Sighting::new(frame, it)))).collect()
                });
        }
        OptionFault::refuse(options.pictures.given(), "pictures")?;
        let path = self
            .detections
            .expect("clap has asked for one or the other");
        let clock = FrameClock::new(self.footage.fps, "")?;
        let threshold = options.threshold.map(|it| it.to_num());
        let mut out = io::BufWriter::new(io::stdout().lock());
        let mut is_empty = true;
        let was_crowded = follow(&read_detections(&path)?, clock, threshold, |it| {
            is_empty = false;
            anyhow::Ok(out.write_all(mot_line(&it).as_bytes())?)
        })?;
        crowded(&path, was_crowded);
        if is_empty {
            note("note: no track was started; that takes boxes that score over --threshold");
        }
        Ok(out.flush()?)
    }
}
