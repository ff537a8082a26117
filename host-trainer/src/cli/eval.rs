//! `eval`.

use super::device::DeviceArgs;
use super::predict::{read_as, remark_on};
use super::reading::InputArgs;
use super::scan::ScanArgs;
use super::terminal::{Bar, crowded, notes, report, title, warn};
use crate::base::error::{Error, OptionFault};
use crate::base::file::{check_destination, make_folder, replace_file};
use crate::data::{self, pictures::is_video, signals::labels, table::Labels};
use crate::measure::{self, BoxOptions, Remarks, WakeOptions};
use crate::model::{Runner, Scanned, Settings, Trained};
use crate::report::{Drawings, page};
use crate::{task::learner::Learner, train::Task};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::slice;

#[derive(clap::Args)]
pub struct Eval {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// A CSV, ARFF or xlsx file with the label column, or - for standard input; a folder with a subfolder of pictures or recordings for each class; recordings or a video with an Audacity label file beside each; for a detector, a CSV of file,x,y,w,h, a COCO JSON file, a Pascal VOC or YOLO folder, or a recording without the object: a folder of frames or a Y4M video
    #[arg(value_name = "INPUT")]
    table: PathBuf,
    /// Write an HTML report, with curves and margins, or a detector's misses and false boxes
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures, with the curves, as JSON
    #[arg(long)]
    json: bool,
    /// For novelty, the label that is not novel [default: the one that the model learnt from]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    ordinary: Option<String>,
    /// For a detector, count only the boxes of this class (repeat for more) [default: the model's classes where the boxes have them, or else all]
    #[arg(long, value_name = "NAME")]
    class: Vec<String>,
    /// For a detector, write each photo with its objects and boxes to this folder; of a recording, the frames with a box; for defects, each picture under its map
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    wake: WakeArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

/// How a stream of answers becomes events.
#[derive(clap::Args)]
#[command(next_help_heading = "Sequence")]
struct WakeArgs {
    /// The frames a second of the recording [default: a video's own]
    #[arg(long, value_name = "RATE")]
    fps: Option<f64>,
    /// Start an event when this many answers gave it... [default: the model's]
    #[arg(long, value_name = "K")]
    needed: Option<u8>,
    /// ...among the last this many [default: the model's]
    #[arg(long, value_name = "N")]
    of: Option<u8>,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, self.device.files().chain([&self.model, &self.table]))?;
        }
        self.device.run(&self.model, |trained, runner| {
            OptionFault::refuse(
                [("ordinary", self.ordinary.is_some() && trained.is_detector())],
                "the task novelty",
            )?;
            let WakeArgs { fps, needed, of } = self.wake;
            let (wake, trigger) = (
                WakeOptions { fps, needed, of },
                Settings {
                    needed,
                    of,
                    ..Settings::default()
                },
            );
            if let Some(labels) = labels::beside(&self.table).filter(|_| self.is_footage(trained)) {
                return self.footage(&trained.configured(&trigger)?, &labels);
            }
            if trained.is_detector() && wake.is_recording(&self.table) {
                return self.recording(trained, &wake, runner);
            }
            match trained.is_detector() {
                true => self.photos(trained, runner),
                false => self.classifier(trained, &trigger, runner),
            }
        })
    }

    /// Refuses the flags of a stream, but for the trigger's if the input `has_events`.
    fn refuse_stream(&self, has_events: bool) -> Result<(), OptionFault> {
        let WakeArgs { fps, needed, of } = self.wake;
        let given = [
            ("fps", fps.is_some()),
            ("needed", needed.is_some() && !has_events),
            ("of", of.is_some() && !has_events),
        ];
        OptionFault::refuse(
            given,
            "a detector on a video or a folder of frames, or a stream with a label file",
        )
    }

    /// Whether the input is frames in order, and not a folder of classes or of boxes.
    fn is_footage(&self, trained: &Trained) -> bool {
        trained.takes_frames()
            && (is_video(&self.table) || self.table.is_dir() && self.wake.fps.is_some())
    }

    fn footage(&self, trained: &Trained, labels: &Path) -> Result<()> {
        if !trained.is_detector() {
            self.scan.refuse("detectors")?;
        }
        let given = [
            ("report", self.report.is_some()),
            ("class", !self.class.is_empty()),
            ("draw", self.draw.is_some()),
            ("ordinary", self.ordinary.is_some()),
            ("device", self.device.device.is_some()),
        ];
        OptionFault::refuse(given, "other input than frames with a label file")?;
        let (paths, options) = (
            (&*self.table, labels),
            self.scan.options(self.input.options().pictures),
        );
        let (figures, said) =
            measure::on_footage(trained, paths, self.wake.fps, &options, &Bar::new())?;
        notes(&said);
        report(self.json, &figures, &figures)
    }

    fn classifier(
        &self,
        trained: &Trained,
        trigger: &Settings,
        runner: &mut dyn Runner,
    ) -> Result<()> {
        self.scan.refuse("detectors")?;
        trained.check_answers().map_err(Error::from)?;
        OptionFault::refuse(
            [
                ("class", !self.class.is_empty()),
                (
                    "draw",
                    self.draw.is_some() && trained.model().patches().is_none(),
                ),
            ],
            "detectors",
        )?;
        let (mut inputs, options) = (trained.inputs()?, self.input.options());
        if let Some(name) = &self.ordinary {
            let Task::Anomaly(mut anomaly) = Task::of(&trained.model()) else {
                return Ok(OptionFault::refuse(
                    [("ordinary", true)],
                    "the task novelty",
                )?);
            };
            anomaly.ordinary = Some(name.clone());
            anomaly.follow(&mut inputs.schema)?;
        }
        let streams = data::for_streams(&self.table, &options, &inputs)?;
        self.refuse_stream(streams.is_some())?;
        let (mut events, mut stretches) = (None, None);
        if let Some(streams) = streams {
            remark_on(trained, &streams.examples);
            let figures = measure::on_streams(trained, &streams, trigger, runner, &Bar::new())?;
            if streams.stretches.is_none() && self.report.is_none() {
                return report(self.json, &figures, &figures);
            }
            (events, stretches) = (Some(figures), streams.stretches);
        }
        let read = || {
            read_as(
                trained,
                &inputs,
                slice::from_ref(&self.table),
                &options,
                Labels::Required,
            )
        };
        let examples = stretches.map_or_else(read, Ok)?;
        if let Some(folder) = &self.draw {
            Drawings::write_maps(folder, trained, &examples)?;
        }
        let mut evaluation = measure::evaluate(trained, &examples, runner, &Bar::new())?;
        evaluation.events = events.or(evaluation.events);
        self.write_page(|title| page::of_evaluation(title, trained, &evaluation, &examples))?;
        warn(&evaluation.warning);
        report(self.json, &evaluation, &evaluation)
    }

    fn photos(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        self.refuse_stream(false)?;
        let input = self.input.options();
        let reading = BoxOptions {
            table: input.table,
            classes: self.class.clone(),
        };
        let (boxes, options) = ((&*self.table, &reading), self.scan.options(input.pictures));
        self.draw.as_deref().map(make_folder).transpose()?;
        let figures = measure::on_photos(trained, boxes, &options, runner, &Bar::new())?;
        self.write_page(|title| page::of_photos(title, &figures))?;
        if let Some(folder) = &self.draw {
            Drawings::write_photos(folder, &figures)?;
        }
        show(&figures.remarks);
        report(self.json, &figures, &figures)
    }

    fn recording(
        &self,
        trained: &Trained,
        wake: &WakeOptions,
        runner: &mut dyn Runner,
    ) -> Result<()> {
        OptionFault::refuse(
            [
                ("report", self.report.is_some()),
                ("class", !self.class.is_empty()),
            ],
            "photos with boxes, not a video or a folder of frames without labels",
        )?;
        let options = self.scan.options(self.input.options().pictures);
        let drawings = |folder: &PathBuf| match is_video(&self.table) {
            true => Drawings::new(folder, vec![self.table.clone()]),
            false => Drawings::new(
                folder,
                options.pictures.list(slice::from_ref(&self.table))?.0,
            ),
        };
        let drawings = self.draw.as_ref().map(drawings).transpose()?;
        let draw = |file: &Path, scanned: &Scanned| {
            (drawings.as_ref()).map_or(Ok(()), |drawings| drawings.write(trained, file, scanned))
        };
        let figures = measure::on_recording(
            trained,
            (&self.table, wake),
            &options,
            runner,
            &Bar::new(),
            draw,
        )?;
        show(&figures.remarks);
        report(self.json, &figures, &figures)
    }

    fn write_page(&self, page: impl FnOnce(&str) -> Result<String, Error>) -> Result<(), Error> {
        let Some(path) = &self.report else {
            return Ok(());
        };
        let title = format!("{} on {}", title(&self.model), title(&self.table));
        replace_file(path, page(&title)?.as_bytes())
    }
}

fn show(remarks: &Remarks) {
    notes(&remarks.notes);
    remarks.crowded.iter().for_each(|path| crowded(path));
}
