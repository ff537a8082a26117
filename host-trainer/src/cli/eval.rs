//! `eval`.

use super::device::DeviceArgs;
use super::predict::read;
use super::reading::InputArgs;
use super::scan::ScanArgs;
use super::terminal::{Bar, crowded, notes, report, title, warn};
use crate::base::error::{Error, OptionFault};
use crate::base::file::{check_destination, replace_file};
use crate::data::{pictures::boxes, table::Labels};
use crate::measure::{self, Remarks, WakeOptions};
use crate::model::{Runner, Trained};
use crate::report::page;
use anyhow::Result;
use std::{path::PathBuf, slice};

#[derive(clap::Args)]
pub struct Eval {
    /// A .tvm file, "face", or "held" for the device's own
    model: PathBuf,
    /// A CSV, ARFF or xlsx file with the label column, or - for standard input; a folder with a subfolder of pictures for each class; for a detector, a CSV of file,x,y,w,h or a folder of frames without the object
    #[arg(value_name = "INPUT")]
    table: PathBuf,
    /// Write an HTML report, with curves and margins
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print the figures, with the curves, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    wake: WakeArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

/// How a sequence of frames becomes a wake signal.
#[derive(clap::Args)]
#[command(next_help_heading = "Sequence")]
struct WakeArgs {
    /// The frames a second of the recording
    #[arg(long, value_name = "RATE")]
    fps: Option<f64>,
    /// Wake when this many frames had a box... [default: 2]
    #[arg(long, value_name = "K")]
    needed: Option<u8>,
    /// ...among the last this many [default: 3]
    #[arg(long, value_name = "N")]
    of: Option<u8>,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, [&self.model, &self.table])?;
        }
        self.device.run(&self.model, |trained, runner| {
            if trained.is_detector()
                && self.table.is_dir()
                && (self.wake.fps.is_some() || !boxes::is_labelled(&self.table))
            {
                return self.recording(trained, runner);
            }
            let WakeArgs { fps, needed, of } = self.wake;
            let wake = [
                ("fps", fps.is_some()),
                ("needed", needed.is_some()),
                ("of", of.is_some()),
            ];
            OptionFault::refuse(wake, "a detector on a folder of frames")?;
            match trained.is_detector() {
                true => self.photos(trained, runner),
                false => self.classifier(trained, runner),
            }
        })
    }

    fn classifier(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        self.scan.refuse()?;
        let examples = read(
            trained,
            slice::from_ref(&self.table),
            &self.input.options(),
            Labels::Required,
        )?;
        let evaluation = measure::evaluate(trained, &examples, runner, &Bar::new())?;
        self.write_page(|title| page::of_evaluation(title, trained, &evaluation, &examples))?;
        warn(&evaluation.warning());
        report(self.json, &evaluation, &evaluation)
    }

    fn photos(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        let input = self.input.options();
        let (boxes, options) = (
            (&*self.table, &input.table),
            self.scan.options(input.pictures),
        );
        let figures = measure::on_photos(trained, boxes, &options, runner, &Bar::new())?;
        self.write_page(|title| Ok(page::of_photos(title, &figures)))?;
        show(&figures.remarks);
        report(self.json, &figures, &figures)
    }

    fn recording(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        OptionFault::refuse(
            [("report", self.report.is_some())],
            "a CSV of photos with boxes, not a folder of frames",
        )?;
        let WakeArgs { fps, needed, of } = self.wake;
        let frames = (&*self.table, &WakeOptions { fps, needed, of });
        let options = self.scan.options(self.input.options().pictures);
        let figures = measure::on_recording(trained, frames, &options, runner, &Bar::new())?;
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
