//! The events of a model of frames, in a video or a folder of frames that has a label file.

use super::figures::{EventFigures, Matching, Stream};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::data::pictures::{FOLDERS_DO_NOT_SAY, Footage};
use crate::data::signals::labels::{self, SLACK};
use crate::data::{Names, Note, Schema, classes_of};
use crate::model::{ScanOptions, Trained, Watcher};
use std::path::Path;
use tinyvote_firmware::events::EventKind;

/// Measures the events of `trained` in the frames at `path`, against the Audacity labels in `file`.
/// `fps` is by default a video's own. Also gives what the user should know.
pub fn on_footage(
    trained: &Trained,
    (path, file): (&Path, &Path),
    fps: Option<f64>,
    options: &ScanOptions,
    progress: &dyn Progress,
) -> Result<(EventFigures, Vec<Note>)> {
    let (trigger, mut schema) = (trained.model().trigger()?, Schema::of(&trained.model()));
    // A detector's first class is the background.
    schema.idle = trigger
        .idle
        .map(|it| it.0)
        .or(trained.is_detector().then_some(0));
    let mut footage = Footage::open(path, &trained.opening(options))?;
    let fps = footage.clock(fps, FOLDERS_DO_NOT_SAY)?.fps;
    let (mut watcher, mut stream) = (Watcher::new(trained, fps, options)?, Stream::default());
    let names = Names::new(&schema.classes);
    progress.begin("watching", footage.length());
    for (frame, taken) in footage.by_ref().enumerate() {
        let events = watcher.watch_taken(&taken?)?;
        let starts = events.iter().filter(|it| it.kind == EventKind::Start);
        let classes = starts.filter_map(|it| names.find(&it.class));
        stream
            .starts
            .extend(classes.map(|class| (frame as f64 / fps, class as u16)));
        stream.length = (frame + 1) as f64 / fps;
        progress.step();
    }
    let all = labels::read(file, stream.length)?;
    let (classes, note) = classes_of(
        file,
        &Vec::from_iter(all.iter().map(|it| &*it.name)),
        &schema,
    )?;
    stream.labels = all.into_iter().map(|it| it.seconds).zip(classes).collect();
    let matching = Matching {
        slack: [SLACK, SLACK + f64::from(trigger.of) / fps],
        idle: schema.idle,
        has_seconds: true,
    };
    matching.check(!stream.labels.is_empty())?;
    let notes = footage.notes().into_iter().chain(note).collect();
    Ok((EventFigures::new(&[stream], matching), notes))
}
