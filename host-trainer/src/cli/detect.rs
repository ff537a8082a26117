//! `detect`.

use super::device::DeviceArgs;
use super::reading::PictureArgs;
use super::scan::ScanArgs;
use super::terminal::{crowded, notes};
use crate::base::file::replace_file;
use crate::model::{self, Runner, Trained};
use crate::report;
use anyhow::Result;
use std::io::{self, Write};
use std::path::PathBuf;
use tinyvote_firmware::Score;

#[derive(clap::Args)]
pub struct Detect {
    /// A .tvm file, "face" for the built-in detector, or "held" for the device's own
    model: PathBuf,
    /// Picture files, raw frames, or folders of them
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Keep weak boxes too, for curves
    #[arg(long, conflicts_with = "threshold")]
    all: bool,
    /// Write each picture, as the model saw it and with its boxes, to this folder
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    pictures: PictureArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Detect {
    pub fn run(self) -> Result<()> {
        self.device.run(&self.model, |trained, runner| {
            self.scan_all(trained, runner)
        })
    }

    fn scan_all(&self, trained: &Trained, runner: &mut dyn Runner) -> Result<()> {
        trained.threshold()?;
        let mut options = self.scan.options(self.pictures.options());
        options.threshold = self.all.then_some(Score::MIN).or(options.threshold);
        let (paths, said) = options.pictures.list(&self.images)?;
        notes(&said);
        let drawings = self
            .draw
            .as_ref()
            .map(|folder| report::drawing_paths(folder, &paths))
            .transpose()?;
        // The drawings are finished even if nobody reads the boxes any more.
        let mut printed = io::stdout().write_all(report::BOXES_HEADER.as_bytes());
        for (index, path) in paths.iter().enumerate() {
            if printed.is_err() && drawings.is_none() {
                break;
            }
            let model::Scanned { picture, found } = model::detect(trained, path, &options, runner)?;
            notes(picture.notes());
            if found.dropped {
                crowded(path);
            }
            printed =
                printed.and_then(|()| io::stdout().write_all(&report::boxes(path, &found.boxes)));
            if let Some(drawings) = &drawings {
                replace_file(&drawings[index], &report::drawing(&picture, &found.boxes))?;
            }
        }
        Ok(printed?)
    }
}
