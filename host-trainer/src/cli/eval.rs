//! `eval`.

use super::device::DeviceArgs;
use super::predict::{classify, read_rows};
use super::terminal::report;
use super::train::{RULES_LOSE_NOTHING, sizes};
use super::unused::{refuse, refuse_for};
use super::vision::measure::{Measure, WakeArgs};
use super::vision::{pictures::PictureArgs, scan::ScanArgs};
use crate::deliver::Device;
use crate::output::{check_destination, replace_file};
use crate::read::{self, Labels};
use crate::report::evaluation::{Answers, Evaluation};
use crate::report::page::Page;
use crate::trained::Trained;
use crate::vision::folders;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use tinyvote_format::Kind;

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
    reading: read::Options,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    wake: WakeArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.report {
            check_destination(path, [&self.model, &self.table])?;
        }
        let (trained, device) = self.device.ready(&self.model)?;
        let kind = trained.model().kind();
        refuse_for(kind, &self.reading, &self.pictures, &self.scan)?;
        if !(matches!(kind, Kind::Detector { .. }) && self.table.is_dir()) {
            refuse(&self.wake, "a detector on a folder of frames")?;
        }
        let (data, paths) = match kind {
            Kind::Detector { .. } => return self.detector(&trained, device),
            Kind::Image { width, height } => {
                let files = folders::labelled(&self.table)?;
                let paths: Vec<_> = files.iter().map(|(path, _)| path.clone()).collect();
                let mut data = self.pictures.rows(&trained, (width, height), &paths)?;
                data.labels = folders::labels(&data.schema, &files)?;
                (data, paths)
            }
            _ => (
                read_rows(&trained, &self.table, &self.reading, Labels::Required)?,
                Vec::new(),
            ),
        };
        let mut answers = Answers::new(&trained, &data)?;
        if let Some(mut device) = device {
            answers.decisions = match &paths[..] {
                [] => classify(&trained, Some(device), &data)?,
                paths => self.pictures.classify_on(&mut device, &trained, paths)?,
            };
        }
        let evaluation = &Evaluation::new(&answers, &data.schema.classes);
        if let Some(path) = &self.report {
            let page = Page {
                title: self.title(),
                basis: "The integer model's answers.".into(),
                evaluation,
                answers: &answers,
                quantization: Err(match trained.model().vote().network_count {
                    0 => RULES_LOSE_NOTHING,
                    _ => {
                        "A model file holds integers only; the reports of train and cv compare them with the float networks."
                    }
                }),
                sizes: sizes(&trained),
            };
            replace_file(path, page.html()?.as_bytes())?;
        }
        report(self.json, evaluation, evaluation)
    }

    fn title(&self) -> String {
        format!("{} on {}", self.model.display(), self.table.display())
    }

    fn detector(&self, trained: &Trained, device: Option<Device>) -> Result<()> {
        let measure = Measure {
            trained,
            pictures: &self.pictures,
            scan: &self.scan,
        };
        if self.table.is_dir() {
            ensure!(
                self.report.is_none(),
                "--report plots a CSV of photos with boxes, not a folder of frames"
            );
            let figures = measure.sequence(device, &self.table, &self.wake)?;
            return report(self.json, &figures, &figures);
        }
        let figures = measure.photos(device, &self.table, &self.reading)?;
        if let Some(path) = &self.report {
            replace_file(path, figures.html(&self.title())?.as_bytes())?;
        }
        report(self.json, &figures, &figures)
    }
}
